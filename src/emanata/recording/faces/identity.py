"""Knowing a face again after a cut. This goes by a small portrait, so a new angle may count as new."""

from collections import defaultdict

import cv2
import numpy as np

from emanata.recording.footage import Track

SAME_FACE = 0.2  # cosine distance between portraits


class FaceGallery:
    """Numbers the faces of one recording in the order that they are shown to it."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, int], int] = {}
        self._portraits: list[np.ndarray] = []

    def by_face(self, tracks: list[Track]) -> dict[int, list[Track]]:
        """Tracks in time order under their face's number. Two that are seen at once are two faces."""
        for track in sorted(tracks, key=lambda track: -len(track.times)):
            if track.id not in self._numbers:
                beside = {self._numbers.get(other.id) for other in tracks if _at_once(track, other)}
                self._numbers[track.id] = self._number(_portrait(track.look), beside)
        faces = defaultdict(list)
        for track in sorted(tracks, key=lambda track: track.times[0]):
            faces[self._numbers[track.id]].append(track)
        return dict(faces)

    def _number(self, face: np.ndarray, ruled_out: set[int | None]) -> int:
        distances = 1 - np.reshape(self._portraits, (-1, len(face))) @ face
        for number in np.argsort(distances).tolist():
            if distances[number] < SAME_FACE and number not in ruled_out:
                return number
        self._portraits.append(face)
        return len(self._portraits) - 1


def _portrait(look: np.ndarray) -> np.ndarray:
    """A unit vector that ignores brightness and contrast, and plays down broad shading."""
    detail = look - 0.7 * cv2.GaussianBlur(look, (0, 0), 3)
    values = (detail - detail.mean()).ravel()
    return values / (np.linalg.norm(values) + 1e-6)


def _at_once(one: Track, other: Track) -> bool:
    return bool(one.times[0] <= other.times[-1] and other.times[0] <= one.times[-1])
