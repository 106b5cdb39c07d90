"""Finding the faces in a frame, and measuring each: expression, head pose and landmarks.

The detector misses faces under a tenth of its view, so it is also shown tiles of the frame.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from emanata.recording.faces.models import FaceModels

MARGIN = 1.5  # the mesh model expects a crop this many times the face's size
SMALLEST_TILE = 160

_DETECTOR_SIDE = 128

# The mesh points that the blendshape model takes, in its order.
LANDMARKS = (
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66, 67, 70,
    78, 80, 81, 82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144, 145, 146, 148, 149,
    150, 152, 153, 154, 155, 157, 158, 159, 160, 161, 162, 163, 168, 172, 173, 176, 178, 181, 185, 191, 195,
    197, 234, 246, 249, 251, 263, 267, 269, 270, 276, 282, 283, 284, 285, 288, 291, 293, 295, 296, 297, 300,
    308, 310, 311, 312, 314, 317, 318, 321, 323, 324, 332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375,
    377, 378, 379, 380, 381, 382, 384, 385, 386, 387, 388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454,
    466, *range(468, 478),
)  # fmt: skip
FACE_WIDTH = 15.0  # centimetres, of the neutral face

# Points that speech and expression hardly move: the nose, eye corners, forehead and temples.
_RIGID = [4, 5, 6, 168, 195, 197, 33, 133, 263, 362, 10, 67, 297, 21, 251, 127, 356, 234, 454]
_OUTER_EYE_CORNERS = [33, 263]
_SIDE = 256
_SETTLED = 0.08  # the crop is redone while the face it shows is further off than this share of it


@dataclass(frozen=True)
class Region:
    """A turned square around a face, in pixels and radians."""

    x: float
    y: float
    side: float
    angle: float

    def to_image(self, pixels: int) -> np.ndarray:
        """The affine map from a crop of `pixels` a side to the image."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        turn = np.array([[cos, -sin], [sin, cos]]) * self.side / pixels
        return np.column_stack([turn, [self.x, self.y] - turn.sum(axis=1) * pixels / 2])

    def crop(self, image: np.ndarray, pixels: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            image, self.to_image(pixels), (pixels, pixels), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    def distance(self, other: "Region") -> float:
        """Between the centres, as a share of the larger side."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def same_place(self, other: "Region") -> bool:
        return self.distance(other) < 0.25


def detect_faces(models: FaceModels, image: np.ndarray, *, tiled: bool) -> list[Region]:
    """The likely faces, surest first."""
    found = [hit for view in _views(image, tiled) for hit in _detect(models, image, *view)]
    kept: list[Region] = []
    for _, region in sorted(found, key=lambda hit: -hit[0]):
        if not any(region.same_place(other) for other in kept):
            kept.append(region)
    return kept


def _views(image: np.ndarray, tiled: bool) -> Iterator[tuple[int, int, int]]:
    """Left, top and side of each square to search."""
    height, width = image.shape[:2]
    yield 0, 0, max(width, height)
    for side in (max(width, height) // 2, max(width, height) // 4) if tiled else ():
        if side >= SMALLEST_TILE:
            yield from ((left, top, side) for top in _starts(height, side) for left in _starts(width, side))


def _starts(length: int, side: int) -> list[int]:
    spare = max(0, length - side)
    return np.linspace(0, spare, math.ceil(spare / (0.75 * side)) + 1).astype(int).tolist()


def _detect(
    models: FaceModels, image: np.ndarray, left: int, top: int, side: int
) -> Iterator[tuple[float, Region]]:
    view, scale = image[top : top + side, left : left + side], side / _DETECTOR_SIDE
    height, width = (max(1, round(length / scale)) for length in view.shape[:2])
    square = np.zeros((_DETECTOR_SIDE, _DETECTOR_SIDE, 3), np.float32)
    square[:height, :width] = cv2.resize(view, (width, height), interpolation=cv2.INTER_AREA)
    shapes, logits = models.detector(square / 127.5 - 1)
    for index in np.flatnonzero(logits > 0):
        x, y = (shapes[index, :2] + _anchors()[index]) * scale
        across, down = shapes[index, 6:8] - shapes[index, 4:6]  # from one eye to the other
        size = float(shapes[index, 2:4].max()) * scale
        yield float(logits[index]), Region(left + x, top + y, size * MARGIN, math.atan2(down, across))


@functools.cache
def _anchors() -> np.ndarray:
    """The point that each of the detector's outputs is measured from."""
    return np.array(
        [
            ((column + 0.5) * stride, (row + 0.5) * stride)
            for stride, per_cell in ((8, 2), (16, 6))
            for row in range(_DETECTOR_SIDE // stride)
            for column in range(_DETECTOR_SIDE // stride)
            for _ in range(per_cell)
        ]
    )


@dataclass(frozen=True)
class Measurement:
    """What is measured of one face in one frame."""

    region: Region
    """Where to look in the next frame."""
    box: np.ndarray
    expression: np.ndarray
    """The 52 blendshapes, from 0 to 1."""
    rotation: np.ndarray
    """Pitch, yaw and roll in radians."""
    position: np.ndarray
    """The head's x and y and the face's width, in pixels."""
    landmarks: np.ndarray
    """The points of `LANDMARKS` with the head's pose taken out, in face widths."""


def measure_face(models: FaceModels, image: np.ndarray, region: Region) -> Measurement | None:
    """The face in or near a region, or `None` if there is none."""
    for _ in range(3):
        points = _mesh(models, image, region)
        if points is None:
            return None
        shown, region = region, _region_around(points)
        if max(region.distance(shown), abs(math.log(region.side / shown.side))) < _SETTLED:
            break
    assert points is not None
    chosen = points[list(LANDMARKS)]
    turn, centre, scale = _pose(models.neutral_face[_RIGID], points[_RIGID])
    return Measurement(
        region=region,
        box=np.concatenate([points[:, :2].min(axis=0), points[:, :2].max(axis=0)]),
        expression=models.blendshapes(chosen[:, :2])[0],
        rotation=_angles(turn),
        position=np.array([centre[0], centre[1], scale * FACE_WIDTH]),
        landmarks=(chosen - centre) @ turn / (scale * FACE_WIDTH),
    )


def _mesh(models: FaceModels, image: np.ndarray, region: Region) -> np.ndarray | None:
    coordinates, presence, _ = models.mesh(region.crop(image, _SIDE).astype(np.float32) / 255)
    if presence < 0:
        return None
    points, to_image = coordinates.reshape(-1, 3), region.to_image(_SIDE)
    flat = points[:, :2] @ to_image[:, :2].T + to_image[:, 2]
    return np.column_stack([flat, points[:, 2] * region.side / _SIDE])


def _region_around(points: np.ndarray) -> Region:
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    across, down = np.diff(points[_OUTER_EYE_CORNERS, :2], axis=0)[0]
    x, y = (low + high) / 2
    return Region(x, y, MARGIN * (high - low).max(), math.atan2(down, across))


def _pose(neutral: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The rotation matrix, centre and scale that best lay the neutral face on the one seen (Kabsch).

    SciPy's `Rotation` gives the same, but takes a twentieth of the time spent on a face to check its input.
    """
    centre = seen.mean(axis=0)
    neutral, seen = neutral - neutral.mean(axis=0), seen - centre
    left, _, right = np.linalg.svd(seen.T @ neutral)
    left[:, -1] *= np.sign(np.linalg.det(left @ right))  # never a mirror image
    turn = left @ right
    return turn, centre, float(np.sum(neutral @ turn.T * seen) / np.sum(neutral**2))


def _angles(turn: np.ndarray) -> np.ndarray:
    """A rotation matrix as angles about x, then y, then z."""
    yaw = math.atan2(-turn[2, 0], math.hypot(turn[0, 0], turn[1, 0]))
    return np.array([math.atan2(turn[2, 1], turn[2, 2]), yaw, math.atan2(turn[1, 0], turn[0, 0])])
