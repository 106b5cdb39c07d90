"""Where a line points: its balloon's tail, a trail of thought bubbles, or a bare pointer line."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from emanata.comic.ocr import colour_distance
from emanata.comic.ocr.layout import Block
from emanata.comic.speakers.balloons import (
    Interior,
    PanelView,
    distance_from,
    find_interior,
    opened,
    paper_colour,
)

_LEARNED = 0.6  # the confidence from which the lettering network's tail is used


@dataclass(frozen=True)
class Tail:
    """A balloon's tail, in the pixels of a `PanelView`."""

    root: np.ndarray
    tip: np.ndarray
    heading: np.ndarray
    """A unit vector."""
    length: float
    leaves: bool = False
    """Whether it runs out of the panel, towards a speaker who is not shown."""


@dataclass
class Traced:
    """What is drawn around one line."""

    interior: Interior | None
    tail: Tail | None = None
    joined_to: str | None = None
    """The line whose balloon this one's is joined to, and whose tail it shares."""


def trace(view: PanelView, blocks: Sequence[Block] = ()) -> dict[str, Traced]:
    """The balloon and tail of each line of a view.

    Tails are traced in the pixels. Where that finds none in the panel, the lettering network's `blocks` may.
    """
    away = {line_id: distance_from(rows) for line_id, rows in view.rows.items()}
    traced: dict[str, Traced] = {}
    for line_id in view.rows:
        if line_id in traced:
            continue
        interior = find_interior(view, line_id)
        if interior is None:
            traced[line_id] = Traced(None)
            continue
        inside = [one for one, rows in view.rows.items() if one not in traced and _holds(interior, rows)]
        traced |= _share_out(view, interior, {one: away[one] for one in inside})
    bare = {one: away[one] for one in traced if traced[one].interior is None and view.rows[one].any()}
    for line_id in sorted(bare, key=lambda one: -np.argwhere(view.rows[one])[:, 0].min()):  # lowest first
        traced[line_id] = _follow_pointer(view, line_id, bare, traced)
    for line_id, one in traced.items():
        if (one.tail is None or one.tail.leaves) and (tail := _learned(view, line_id, blocks)):
            one.tail = tail
    return traced


def _learned(view: PanelView, line_id: str, blocks: Sequence[Block]) -> Tail | None:
    x, y, width, height = cv2.boundingRect(view.rows[line_id].view(np.uint8))
    for block in blocks:
        middle = view.in_view(np.reshape(block.box, (2, 2)).mean(0))
        is_own = 0 < middle[0] - x < width and 0 < middle[1] - y < height
        if is_own and block.tail and block.tail.confidence > _LEARNED:
            tip, heading = view.in_view(np.array(block.tail.tip)), np.array(block.tail.direction)
            return Tail(middle, tip, heading, float(np.hypot(*(tip - middle))), _leaves(view, tip, heading))
    return None


def _holds(interior: Interior, rows: np.ndarray) -> bool:
    return bool(rows.any() and interior.whole[rows].mean() > 0.5)


def _share_out(view: PanelView, interior: Interior, away: dict[str, np.ndarray]) -> dict[str, Traced]:
    """Divide the tails of one interior among its lines.

    Touching balloons with a tail each have a speaker each. One without a tail joins its neighbour.
    """
    tails = _tails(view, interior) or _bubbles(view, interior)
    traced = {line_id: Traced(interior) for line_id in away}
    for tail in tails:
        owner = traced[min(away, key=lambda one: _at(away[one], tail.root))]
        owner.tail = owner.tail or tail
    leaders = [line_id for line_id, one in traced.items() if one.tail] or list(traced)[:1]
    for line_id in traced.keys() - leaders:
        leader = min(leaders, key=lambda one: away[one][view.rows[line_id]].min())
        traced[line_id] = Traced(interior, traced[leader].tail, leader)
    return traced


def _tails(view: PanelView, interior: Interior) -> list[Tail]:
    """The narrow parts that stand out from a balloon, longest first."""
    solid = opened(interior.whole, view.letter) | (interior.whole & view.lettered)
    out = distance_from(solid)
    lobes = cv2.dilate(cv2.connectedComponents(solid.view(np.uint8))[1].astype(np.uint16), np.ones((7, 7)))
    tails = []
    for points in _parts(interior.whole & (out > 1.5), least=0.05 * view.letter**2):
        reach = _at(out, points)
        roots, tip = points[reach < 3], points[reach.argmax()]
        joins_lobes = len(set(_at(lobes, roots))) > 1
        is_gutter = np.mean(_at(view.depth, points) < 0.5 * view.letter) > 0.75
        if len(roots) and reach.max() > 0.45 * view.letter and not joins_lobes and not is_gutter:
            near = points[np.hypot(*(points - tip).T) < 2.5 * view.letter]
            heading = _unit(_unit(tip - near.mean(0)) + 0.5 * _unit(tip - roots.mean(0)))
            tails.append(Tail(roots.mean(0), tip, heading, float(reach.max()), _leaves(view, tip, heading)))
    tails.sort(key=lambda tail: -tail.length)
    if len(tails) > 3:  # a shout's spikes
        return [tail for tail in tails[:2] if tail.length > 1.4 * tails[2].length]
    return [tail for tail in tails if tail.length > 0.4 * tails[0].length]


def _leaves(view: PanelView, tip: np.ndarray, heading: np.ndarray) -> bool:
    x, y = (tip + 1.2 * view.letter * heading).astype(int)
    height, width = view.framed.shape
    return not (0 <= x < width and 0 <= y < height and view.framed[y, x])


def _bubbles(view: PanelView, interior: Interior) -> list[Tail]:
    """A thought's trail: round spots of the balloon's colour, each near the last."""
    bare = (colour_distance(view.image, interior.paper) < 30) & view.framed & ~interior.whole
    out = distance_from(interior.whole)
    spots = [
        points.mean(0)
        for points in _parts(bare & (out < 8 * view.letter), least=0.08 * view.letter**2)
        if len(points) < 5 * view.letter**2 and _is_round(points)
    ]
    trail: list[np.ndarray] = []
    for spot in sorted(spots, key=lambda spot: _at(out, spot)):
        if (np.hypot(*(spot - trail[-1])) if trail else _at(out, spot)) < 2 * view.letter:
            trail.append(spot)
    if not trail:
        return []
    edge = np.argwhere(interior.body)[:, ::-1]
    root = edge[np.hypot(*(edge - trail[0]).T).argmin()]
    return [Tail(root, trail[-1], _unit(trail[-1] - root), float(_at(out, trail[-1])))]


def _is_round(points: np.ndarray) -> bool:
    narrow, wide = np.sqrt(np.linalg.eigvalsh(np.cov(points.T)).clip(1e-6))
    return bool(narrow > 0.4 * wide and len(points) > 0.9 * 4 * np.pi * narrow * wide)


def _follow_pointer(
    view: PanelView, line_id: str, away: dict[str, np.ndarray], traced: dict[str, Traced]
) -> Traced:
    """A stroke from one block of words down to another joins them. Any other leads to the speaker."""
    for stroke in _strokes(view, line_id, away[line_id]):
        ahead = np.clip(
            stroke.tip + 0.7 * view.letter * stroke.heading, 0, np.array(view.framed.shape[::-1]) - 1
        )
        ends_at = [one for one in away if one != line_id and _at(away[one], ahead) < 0.6 * view.letter]
        if ends_at and stroke.heading[1] > 0:
            below = traced[ends_at[0]]
            return Traced(None, below.tail, below.joined_to or ends_at[0])
        if not ends_at and min(away, key=lambda one: _at(away[one], stroke.root)) == line_id:
            return Traced(None, stroke)
    return Traced(None)


def _strokes(view: PanelView, line_id: str, away: np.ndarray) -> list[Tail]:
    """The lone strokes that start by a line's words and lead away from them, likeliest first."""
    ink = (
        (colour_distance(view.image, paper_colour(view, view.rows[line_id])) > 60)
        & view.framed
        & ~view.lettered
    )
    strokes = []
    for points in _parts(ink, least=0.4 * view.letter):
        reach = _at(away, points)
        if reach.min() > 1.8 * view.letter or np.median(_at(view.depth, points)) < 0.3 * view.letter:
            continue
        root = points[reach.argmin()]
        tip = points[np.hypot(*(points - root).T).argmax()]
        length = float(np.hypot(*(tip - root)))
        leads_away = np.ptp(reach) > 0.35 * length > 0.15 * view.letter
        is_lone = len(points) < 0.4 * view.letter * length and np.ptp(points, axis=0).max() < 1.2 * length
        if leads_away and is_lone:
            heading = _unit(tip - points[np.hypot(*(points - tip).T) < 3 * view.letter].mean(0))
            strokes.append(Tail(root, tip, heading, length, _leaves(view, tip, heading)))
    return sorted(strokes, key=lambda one: _at(away, one.root) - 0.1 * one.length)


def _parts(mask: np.ndarray, least: float) -> list[np.ndarray]:
    """The x and y of each pixel, for each connected part with enough of them."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return [
        np.argwhere(labels[y : y + height, x : x + width] == label)[:, ::-1] + (x, y)
        for label, (x, y, width, height, area) in enumerate(stats[1:count], 1)
        if area >= max(least, 4)
    ]


def _at(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    return values[points[..., 1].astype(int), points[..., 0].astype(int)]


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(1e-6, float(np.hypot(*vector)))
