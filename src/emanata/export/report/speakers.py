"""Speakers that were sought in the pictures: the link to each figure, and the lines to check."""

from dataclasses import dataclass

import numpy as np

from emanata.script import Box, Line, Scene
from emanata.script.doubts import has_doubtful_speaker


@dataclass(frozen=True)
class Doubt:
    scene: Scene
    line: Line
    anchor: str


def doubts(scenes: list[Scene]) -> list[Doubt]:
    """The doubtful lines of one page of the report, least sure first."""
    found = [
        Doubt(scene, line, f"line-{scene_number}-{number}")
        for scene_number, scene in enumerate(scenes, 1)
        for number, line in enumerate(scene.lines, 1)
        if has_doubtful_speaker(line)
    ]
    return sorted(found, key=lambda doubt: doubt.line.speaker_confidence or 0)


def link(balloon: Box, figure: Box) -> list[int]:
    """Both ends of a line from the edge of the words to the edge of the figure, so that it hides neither."""
    start = np.clip(np.add(figure[:2], figure[2:]) // 2, balloon[:2], balloon[2:])
    return [*start.tolist(), *np.clip(start, figure[:2], figure[2:]).tolist()]
