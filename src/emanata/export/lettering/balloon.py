"""A new balloon or caption box: its shape, the emptiest place for it, and its tail."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from emanata.comic.lettering.balloon import around, share_inside
from emanata.export.lettering.blocks import bounds, centre, corners, covered, view
from emanata.export.lettering.drawing import paint, smoothing
from emanata.export.lettering.layout import Pen, TextLayout, fit
from emanata.export.lettering.room import Room, room_in
from emanata.script import Box, Line, Polygon, Scene

Point = tuple[float, float]

_SQUARENESS = 2.5  # between an ellipse, at 2, and a box
_PADDING = 0.55
_PROPORTIONS = (1.0, 1.8, 3.0, 5.0)
_SIZES = (1, 0.85, 0.72)
_BUSY = 0.25


@dataclass(frozen=True)
class Site:
    """Where a new balloon may go, and what it should avoid, follow and point at."""

    frame: Box
    lettering: list[Polygon]
    """Never covered."""
    wish: Point
    pull: float
    """What it costs to stray from `wish` by one letter's height, where covering busy art costs about 1."""
    speaker: Point | None = None
    """What the tail aims at."""
    figures: list[Box] = field(default_factory=list)
    follows: Box | None = None
    """The lettering that is read just before it in the same panel."""
    rtl: bool = False


@dataclass(frozen=True)
class NewBalloon:
    """A balloon or caption box to draw, with its words."""

    layout: TextLayout
    outline: np.ndarray
    """The points of its edge."""
    hides_art: bool

    @property
    def polygon(self) -> Polygon:
        return [(round(x), round(y)) for x, y in self.outline]


def place(canvas: np.ndarray, words: list[str], pen: Pen, site: Site, boxed: bool) -> NewBalloon | None:
    """The shape and place that hide least of the art. `None` if the frame has no room at all."""
    unit = pen.style.height
    window = view(site.frame, -0.2 * unit, canvas)
    if min(canvas[window].shape[:2]) < 2 * unit:
        return None
    busy = cv2.integral(_edge_density(canvas, window, site, unit))
    rim = np.ones((round(1.2 * unit) | 1,) * 2, np.uint8)
    taken = cv2.integral(cv2.dilate(covered(site.lettering, window).view(np.uint8), rim))
    least, best = np.inf, None
    for layout in _blocks(words, pen, window):
        outline, size = _outline(layout, boxed), layout.height / unit
        width, height = np.ceil(np.ptp(outline, axis=0)).astype(int)
        if height >= len(busy) or width >= busy.shape[1]:
            continue
        hidden = _sums(busy, width, height) / (width * height)
        ys, xs = np.ogrid[: hidden.shape[0], : hidden.shape[1]]
        xs, ys = xs + window[1].start + width / 2, ys + window[0].start + height / 2
        cost = hidden * size + site.pull * np.hypot(xs - site.wish[0], ys - site.wish[1]) / unit
        cost += _out_of_order(xs, ys, site) + 1.5 * (1 - size) + 0.1 * abs(np.log(width / height / 1.7))
        if site.speaker:  # not over them, nor under
            cost += (abs(xs - site.speaker[0]) < width / 2 + unit) & (
                ys + height / 2 + unit > site.speaker[1]
            )
        cost[_sums(taken, width, height) > 0] = np.inf
        down, across = np.unravel_index(cost.argmin(), cost.shape)
        if cost[down, across] < least:
            shift = np.array([xs[0, across] - width / 2, ys[down, 0] - height / 2]) - outline.min(axis=0)
            least = cost[down, across]
            best = NewBalloon(layout.moved(*shift), outline + shift, bool(hidden[down, across] > _BUSY))
    return best


def round_text(layout: TextLayout, boxed: bool) -> NewBalloon:
    return NewBalloon(layout, _outline(layout, boxed), hides_art=False)


def shape_in(box: Box, boxed: bool) -> np.ndarray:
    """The outline of a balloon that fills a box."""
    return (
        np.array(corners(box), float)
        if boxed
        else _oval(np.array(centre(box)), np.subtract(box[2:], box[:2]) / 2)
    )


def draw_balloon(
    canvas: np.ndarray, balloon: NewBalloon, pen: Pen, site: Site, joins: Room | None = None
) -> None:
    """Where it crosses the paper of the balloon that it `joins`, it has no edge, so the old tail serves."""
    height, scale = balloon.layout.height, smoothing(balloon.layout.height)
    shapes = [balloon.outline, *([_tail(balloon, site.speaker)] if site.speaker else [])]
    window = view(bounds([[(x, y) for shape in shapes for x, y in shape]]), height, canvas)
    mask = np.zeros(np.multiply(canvas[window].shape[:2], scale), np.uint8)
    for shape in shapes:
        cv2.fillPoly(mask, [((shape - (window[1].start, window[0].start)) * scale).astype(np.int32)], 255)
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(scale * max(1, 0.12 * height)) + 1,) * 2)
    before = canvas.copy()
    paint(canvas, window, cv2.dilate(mask, nib), pen.style.ink)
    if joins:
        np.copyto(canvas[joins.window], before[joins.window], where=joins.clearance[..., None] > 0)
    paint(canvas, window, mask, pen.style.paper)
    # A tail passes under other lettering.
    np.copyto(canvas[window], before[window], where=covered(site.lettering, window)[..., None])


def _blocks(words: list[str], pen: Pen, window: tuple[slice, slice]) -> Iterator[TextLayout]:
    """The words set in several sizes and shapes."""
    height, width = (side.stop - side.start for side in window)
    room = room_in(np.ones((height, width), bool), window, (0, 0, 0, 0))
    x, y = window[1].start + width // 2, window[0].start + height // 2
    for size in _SIZES:
        smaller = replace(pen, style=replace(pen.style, height=size * pen.style.height))
        for proportions in _PROPORTIONS:
            home = x - round(10 * proportions), y - 10, x + round(10 * proportions), y + 10
            if layout := fit(words, replace(room, home=home), smaller, smaller.style.height):
                yield layout


def _outline(layout: TextLayout, boxed: bool) -> np.ndarray:
    middle, padding = np.array(centre(around(layout.boxes))), _PADDING * layout.height
    reach = abs(np.array([corners(box) for box in layout.boxes]).reshape(-1, 2) - middle) + padding
    radii = reach.max(axis=0)
    if boxed:
        return middle + (radii + 0.3 * padding) * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    radii = radii + np.array([0, 0.08 * radii[0]])  # or a single row gets a sausage
    radii *= (((reach / radii) ** _SQUARENESS).sum(axis=1) ** (1 / _SQUARENESS)).max()
    return _oval(middle, radii)


def _oval(middle: np.ndarray, radii: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    circle = np.c_[np.cos(angles), np.sin(angles)]
    return middle + radii * np.sign(circle) * abs(circle) ** (2 / _SQUARENESS)


def _tail(balloon: NewBalloon, toward: Point) -> np.ndarray:
    """The three corners of a tail, which points at the speaker and stops short of them."""
    height, middle = balloon.layout.height, balloon.outline.mean(axis=0)
    along = (toward - middle) / max(1e-6, np.linalg.norm(toward - middle))
    offsets = balloon.outline - middle
    root = balloon.outline[(offsets @ along / np.linalg.norm(offsets, axis=1)).argmax()]
    length = np.clip(0.5 * np.linalg.norm(toward - root), 1.3 * height, 3.5 * height)
    side = 0.6 * height * np.array([-along[1], along[0]])
    base = root - 0.7 * height * along
    return np.array([base + side, root + length * along, base - side])


def _edge_density(canvas: np.ndarray, window: tuple[slice, slice], site: Site, height: float) -> np.ndarray:
    """From 0 where the art is flat to 1 among its lines, and more on the figures that speak."""
    grey = cv2.GaussianBlur(cv2.cvtColor(canvas[window], cv2.COLOR_RGB2GRAY), (0, 0), max(1, height / 10))
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((round(height) | 1,) * 2, np.uint8))
    return (edges / 100).clip(0, 1) + 0.5 * covered([corners(box) for box in site.figures], window)


def _sums(integral: np.ndarray, width: int, height: int) -> np.ndarray:
    """The total within a rectangle, for every place that it can take."""
    columns = integral[height:] - integral[:-height]
    return columns[:, width:] - columns[:, :-width]


def _out_of_order(xs: np.ndarray, ys: np.ndarray, site: Site) -> np.ndarray | float:
    if not site.follows:
        return 0
    _, top, _, bottom = site.follows
    behind = (xs > centre(site.follows)[0]) if site.rtl else (xs < centre(site.follows)[0])
    return 0.4 * ((ys < top) | (behind & (ys < bottom)))


def panel_around(scene: Scene, box: Box) -> Box | None:
    frames = (panel.box for panel in scene.panels if panel.box and share_inside(box, panel.box) > 0.5)
    return max(frames, key=lambda frame: share_inside(box, frame), default=None)


def site_at_box(scene: Scene, box: Box, page: Box, lettering: list[Polygon]) -> Site:
    panel = panel_around(scene, box)
    return Site(around([panel, box]) if panel else page, lettering, centre(box), pull=0.2)


def site_for_line(scene: Scene, line: Line, page: Box, lettering: list[Polygon]) -> tuple[Site, str | None]:
    """The site of a line that has no balloon, and what is doubtful about its tail."""
    site = (
        site_at_box(scene, line.box, page, lettering) if line.box else _anywhere(scene, line, page, lettering)
    )
    if line.kind != "speech":
        return site, None
    speaker, doubt = _speaker_place(scene, line, site.frame)
    wish = site.wish if line.box else ((speaker or centre(site.frame))[0], site.frame[1])
    return replace(site, speaker=speaker, wish=wish), doubt


def _anywhere(scene: Scene, line: Line, page: Box, lettering: list[Polygon]) -> Site:
    """In the line's panel, or that of the line before: high up, and after what is read before it."""
    earlier, rtl = scene.lines[: [one.id for one in scene.lines].index(line.id)], scene.direction == "rtl"
    panels = [one.panel for one in (*earlier, line) if one.panel is not None] or [0]
    frame = (scene.panels[panels[-1]].box if scene.panels else None) or page
    boxes = (one.box for one in earlier if one.box and one.kind != "sign")
    spoken = [box for box in boxes if share_inside(box, frame) > 0.5]
    return Site(
        frame,
        lettering,
        wish=(frame[2] if rtl else frame[0], frame[1]),
        pull=0.05 if line.kind == "narration" else 0.012,  # a caption belongs in its corner
        figures=[one.figure for one in scene.lines if one.figure],
        follows=spoken[-1] if spoken else None,
        rtl=rtl,
    )


def _speaker_place(scene: Scene, line: Line, frame: Box) -> tuple[Point | None, str | None]:
    same = [one for one in scene.lines if line.speaker and one.speaker == line.speaker and not one.off_panel]
    in_frame = (one.figure for one in same if one.figure and share_inside(one.figure, frame) > 0.5)
    if figure := line.figure or next(in_frame, None):
        return (centre(figure)[0], 0.7 * figure[1] + 0.3 * figure[3]), None
    # Characters mostly keep to their side of the panel, under their balloons.
    sides = [
        (share_inside(panel, frame), (centre(one.figure or one.box)[0] - panel[0]) / (panel[2] - panel[0]))
        for one in same
        if one.id != line.id and one.box and (panel := panel_around(scene, one.box))
    ]
    if not sides:
        return None, "its new balloon has no tail, as the script does not show where the speaker stands"
    side = np.median([side for here, side in sides if here == max(sides)[0]])
    place = frame[0] + (frame[2] - frame[0]) * float(np.clip(0.5 + 1.4 * (side - 0.5), 0.2, 0.8))
    doubt = f"check its new balloon's tail, which is aimed by where {line.speaker}'s other balloons are"
    return (place, 0.4 * frame[1] + 0.6 * frame[3]), doubt
