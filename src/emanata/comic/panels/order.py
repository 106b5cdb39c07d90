"""Reading order: tiers from the top, then across each tier, and the same again inside each piece."""

from collections.abc import Sequence

from emanata.script import Box

_ACROSS, _DOWN = 0, 1
# The cuts to try, each with how much of a panel's side is ignored while looking for a clear line. Readers
# follow tiers even when they are a little staggered, so those come before the cleanest column. Slanted and
# overlapping panels only come apart once their boxes have shrunk further.
_CUTS = (
    (_DOWN, 0.04),
    (_DOWN, 0.15),
    (_ACROSS, 0.04),
    (_ACROSS, 0.15),
    *((axis, shrink) for shrink in (0.25, 0.33, 0.42) for axis in (_DOWN, _ACROSS)),
)


def reading_order(boxes: Sequence[Box], *, rtl: bool = False) -> list[int]:
    """Indices into `boxes`, in the order that a reader meets them."""
    if rtl:
        boxes = [(-x1, y0, -x0, y1) for x0, y0, x1, y1 in boxes]
    return _order(boxes, list(range(len(boxes))))


def _order(boxes: Sequence[Box], group: list[int]) -> list[int]:
    if len(group) < 2:
        return group
    for axis, shrink in _CUTS:
        first, rest = _first_cut(boxes, group, axis, shrink)
        if rest:
            return _order(boxes, first) + _order(boxes, rest)
    first = [min(group, key=lambda index: boxes[index][0] + boxes[index][1])]
    return first + _order(boxes, [index for index in group if index not in first])


def _first_cut(
    boxes: Sequence[Box], group: list[int], axis: int, shrink: float
) -> tuple[list[int], list[int]]:
    spans: list[tuple[float, float, int]] = []
    for index in group:
        low, high = boxes[index][axis], boxes[index][axis + 2]
        spans.append((low + shrink * (high - low), high - shrink * (high - low), index))
    spans.sort()
    ranked, reach = [index for _, _, index in spans], spans[0][1]
    for count, (start, end, _) in enumerate(spans):
        if count and start >= reach:
            return ranked[:count], ranked[count:]
        reach = max(reach, end)
    return ranked, []
