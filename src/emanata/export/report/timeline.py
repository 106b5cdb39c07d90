"""The time axis of a recording's chart."""

from emanata.script import Scene

_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
MOST_TICKS = 7


def duration(scene: Scene) -> float:
    return max(0.1, scene.duration or 0, *(line.end or line.start or 0 for line in scene.lines))


def ticks(seconds: float) -> range:
    """Round times to label, leaving room for the last label."""
    step = next((step for step in _STEPS if seconds / step <= MOST_TICKS), int(seconds))
    return range(0, int(seconds * 0.93) + 1, step)
