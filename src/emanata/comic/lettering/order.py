"""Which panel a balloon belongs to, and the order in which balloons are read."""

import math

from emanata.comic.lettering.balloon import Balloon, overlap, share_inside
from emanata.script import Box


def panel_of(box: Box, panels: list[Box]) -> int | None:
    """The panel that holds most of a box, an inset before the panel around it; failing that the nearest."""

    def claim(index: int) -> tuple[float, float, float]:
        panel = panels[index]
        gap = math.hypot(*(min(0, side) for side in overlap(box, panel)))
        return round(share_inside(box, panel), 1), -gap, -(panel[2] - panel[0]) * (panel[3] - panel[1])

    return max(range(len(panels)), key=claim, default=None)


def in_reading_order(balloons: list[Balloon], panels: list[Box], rtl: bool) -> list[Balloon]:
    """By panel, then within it. A caption above or below all the panels comes first or last."""
    top, bottom = min((box[1] for box in panels), default=0), max((box[3] for box in panels), default=0)
    places: dict[float, list[Balloon]] = {}
    for balloon in balloons:
        box = balloon.box
        place = -1 if box[3] <= top else math.inf if box[1] >= bottom else balloon.panel or 0
        places.setdefault(place, []).append(balloon)
    return [balloon for place in sorted(places) for balloon in _within_panel(places[place], rtl)]


def _within_panel(balloons: list[Balloon], rtl: bool) -> list[Balloon]:
    """Take, again and again, the highest balloon that the fewest others must come before.

    Balloons that are joined are read to the end of their chain first.
    """
    boxes = [balloon.box for balloon in balloons]
    if rtl:
        boxes = [(-x1, y0, -x0, y1) for x0, y0, x1, y1 in boxes]
    if columns := _columns_of_prose(balloons):
        return [
            one
            for column in columns[:: -1 if rtl else 1]
            for one in sorted(column, key=lambda one: one.box[1])
        ]
    left = list(range(len(boxes)))
    earlier = [
        {other for other in left if other != one and _precedes(boxes[other], boxes[one])} for one in left
    ]
    ordered: list[Balloon] = []
    while left:
        joined = [one for one in left if ordered and _are_joined(ordered[-1], balloons[one])]
        first = min(joined or left, key=lambda one: (len(earlier[one].intersection(left)), boxes[one][1]))
        left.remove(first)
        ordered.append(balloons[first])
    return ordered


def _columns_of_prose(balloons: list[Balloon]) -> list[list[Balloon]]:
    """The two columns of a page of letters or an interview, which are each read to their foot."""
    middle = (min(one.box[0] for one in balloons) + max(one.box[2] for one in balloons)) / 2
    columns = [[one for one in balloons if (one.box[0] + one.box[2] > 2 * middle) == side] for side in (0, 1)]
    long_rows = (sum(len(row.text) > 32 for one in column for row in one.rows) for column in columns)
    return columns if min(long_rows) >= 15 else []


def _are_joined(a: Balloon, b: Balloon) -> bool:
    """Whether two balloons touch. A long bridge does not count, as it lets a reply come between."""
    if not (a.block and b.block and a.block.chain == b.block.chain and a.kind == b.kind == "speech"):
        return False
    return min(overlap(a.box, b.box)) > -2.5 * a.block.size and not (a.block.tail and b.block.tail)


def _precedes(a: Box, b: Box) -> bool:
    across, down = overlap(a, b)
    stacked = across > 0.5 * min(a[2] - a[0], b[2] - b[0])
    if stacked:
        return a[1] + a[3] < b[1] + b[3]
    if a[0] + a[2] < b[0] + b[2]:
        return a[1] < b[1] or down > 0.3 * min(a[3] - a[1], b[3] - b[1])
    return not _precedes(b, a) if a[0] + a[2] > b[0] + b[2] else a[1] < b[1]
