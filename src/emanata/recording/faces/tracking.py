"""Following every face from frame to frame within a shot."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from emanata.cache import Arrays
from emanata.recording.faces.mesh import Measurement, Region, detect_faces, measure_face
from emanata.recording.faces.models import FaceModels
from emanata.recording.shots import change

MAX_FACES = 8
SEARCH_EVERY = 0.5  # seconds between looks for new faces
TILED_SEARCH_EVERY = 2.0
LOST_AFTER = 1.0
LOOK_SIDE = 16
ANOTHER_FACE = 22.0  # a change of look from one frame to the next; one face stays under 10


@dataclass(eq=False)
class _Trail:
    times: list[float] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    looks: list[np.ndarray] = field(default_factory=list)

    @property
    def region(self) -> Region:
        return self.measurements[-1].region


class Tracker:
    """Takes frames in order. A face is sought where it last was, so the detector seldom has to run."""

    def __init__(self, models: FaceModels) -> None:
        self._models = models
        self._trails: list[_Trail] = []
        self._live: list[_Trail] = []
        self._searched = self._tiled = -math.inf

    def cut(self) -> None:
        """The next frame starts another shot."""
        self._live = []
        self._searched = self._tiled = -math.inf

    def add(self, time: float, image: np.ndarray) -> None:
        seen: list[Region] = []
        for trail in list(self._live):
            if found := self._measure(image, trail.region, seen):
                self._follow([trail], time, image, found)
        self._live = [trail for trail in self._live if time - trail.times[-1] < LOST_AFTER]
        if len(seen) < len(self._live) or time - self._searched >= SEARCH_EVERY:
            self._search(time, image, seen)

    def arrays(self, scale: float) -> Arrays:
        """A row per sighting, in pixels multiplied by `scale`, and a `look` per track."""
        rows = [
            (number, time, found)
            for number, trail in enumerate(self._trails)
            for time, found in zip(trail.times, trail.measurements, strict=True)
        ]
        return {
            "track": np.array([number for number, _, _ in rows], np.int32),
            "times": np.array([time for _, time, _ in rows]),
            "boxes": np.array([found.box * scale for _, _, found in rows], np.float32),
            "position": np.array([found.position * scale for _, _, found in rows], np.float32),
            "expression": np.array([found.expression for _, _, found in rows], np.float32),
            "rotation": np.array([found.rotation for _, _, found in rows], np.float32),
            "landmarks": np.array([found.landmarks for _, _, found in rows], np.float16),
            "look": np.array([np.mean(trail.looks, axis=0) for trail in self._trails], np.float32),
        }

    def _search(self, time: float, image: np.ndarray, seen: list[Region]) -> None:
        tiled = time - self._tiled >= TILED_SEARCH_EVERY
        self._searched, self._tiled = time, time if tiled else self._tiled
        regions = detect_faces(self._models, image, tiled=tiled)
        for region in sorted(regions, key=lambda region: -region.side):
            if len(seen) < MAX_FACES and (found := self._measure(image, region, seen)):
                lost = [trail for trail in self._live if trail.times[-1] < time]
                near = [trail for trail in lost if trail.region.distance(found.region) < 0.5]
                self._follow(near, time, image, found)

    def _measure(self, image: np.ndarray, region: Region, seen: list[Region]) -> Measurement | None:
        """The face in a region, unless it is among those `seen` in this frame, which it then joins."""
        if any(map(region.same_place, seen)):
            return None
        found = measure_face(self._models, image, region)
        if found is None or any(map(found.region.same_place, seen)):
            return None
        seen.append(found.region)
        return found

    def _follow(self, near: list[_Trail], time: float, image: np.ndarray, found: Measurement) -> None:
        """Extend the first of the trails `near` that looks like this face, or start one."""
        head = replace(found.region, side=found.region.side * 0.9).crop(image, 4 * LOOK_SIDE)
        look = cv2.resize(head, (LOOK_SIDE, LOOK_SIDE), interpolation=cv2.INTER_AREA)
        for trail in near:
            if change(trail.looks[-1], look, time - trail.times[-1]) < ANOTHER_FACE:
                break
            self._live.remove(trail)  # a cut in one part of the picture, as in a video call
        else:
            trail = _Trail()
            self._trails.append(trail)
            self._live.append(trail)
        trail.times.append(time)
        trail.measurements.append(found)
        trail.looks.append(look)
