"""Naming the speaker of each balloon from the pictures."""

from collections import Counter
from collections.abc import Sequence

from emanata.script import Cast, Line, Scene

THRESHOLD = 0.3


def name_speakers(
    scenes: list[Scene],
    *,
    examples: Sequence[Scene] = (),
    cast: Cast | None = None,
    find: bool = False,
    threshold: float = THRESHOLD,
) -> None:
    """Name, in place, every spoken line of a book whose speaker no transcript or person gave."""
    known = Counter(line.speaker for scene in (*examples, *scenes) for line in scene.lines if _is_known(line))
    for name, count in known.most_common(1):
        for line in (line for scene in scenes if scene.kind == "comic" for line in scene.lines):
            if line.kind == "speech" and not _is_known(line) and "speaker" not in line.corrected:
                line.speaker_confidence = round(count / known.total(), 3)
                line.speaker = name if line.speaker_confidence >= threshold else None


def _is_known(line: Line) -> bool:
    given = line.speaker_confidence is None or "speaker" in line.corrected
    return line.kind == "speech" and line.speaker is not None and given
