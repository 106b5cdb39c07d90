"""Reading order: tiers from the top, then across each tier, and the same again inside each piece."""

from collections.abc import Sequence

from emanata.script import Box

# How much of each panel's side is ignored when looking for a clear line between panels. A clean cut is
# tried first; slanted and overlapping panels only come apart once their boxes have shrunk.
_SHRINKS = (0.04, 0.1, 0.17, 0.25, 0.33, 0.42)
_ACROSS, _DOWN = 0, 1


def reading_order(boxes: Sequence[Box], *, rtl: bool = False) -> list[int]:
    """Indices into `boxes`, in the order that a reader meets them."""
    if rtl:
        boxes = [(-x1, y0, -x0, y1) for x0, y0, x1, y1 in boxes]
    return _order(boxes, list(range(len(boxes))))


def _order(boxes: Sequence[Box], group: list[int]) -> list[int]:
    if len(group) < 2:
        return group
    for shrink in _SHRINKS:
        for axis in (_DOWN, _ACROSS):
            first, rest = _first_cut(boxes, group, axis, shrink)
            if rest:
                return _order(boxes, first) + _order(boxes, rest)
    first = [min(group, key=lambda index: boxes[index][0] + boxes[index][1])]
    return first + _order(boxes, [index for index in group if index not in first])


def _first_cut(
    boxes: Sequence[Box], group: list[int], axis: int, shrink: float
) -> tuple[list[int], list[int]]:
    spans = []
    for index in group:
        start, end = boxes[index][axis], boxes[index][axis + 2]
        spans.append((start + shrink * (end - start), end - shrink * (end - start), index))
    spans.sort()
    ranked, reach = [index for _, _, index in spans], spans[0][1]
    for count, (start, end, _) in enumerate(spans):
        if count and start >= reach:
            return ranked[:count], ranked[count:]
        reach = max(reach, end)
    return ranked, []
