"""Compose a training page: choose a style, lay out panels, fill them, letter them, and age the result."""

from dataclasses import dataclass

import cv2
import drawing
import layouts
import numpy as np
import panel_art
from sampling import BLACK, WHITE

from emanata.comic.panels.grid import CELL
from emanata.comic.panels.training import Example

OVERSAMPLE = 2
"""Pages are drawn this much larger, then shrunk as a real page is."""
LETTERING = {"single": (16, 64), "strip": (15, 36), "scroll": (14, 32)}


@dataclass
class Style:
    art: str
    paper: tuple
    ink: tuple
    pen: float
    border: float
    """Width of the panels' outline; 0 for none."""
    gutters: tuple
    lettering: float
    """Height of the rows of filler text; 0 for a page that `balloons` will letter."""
    upright: bool
    plain: float
    """This and the next four are shares of panels or balloons."""
    bare: float
    scenery: float
    people: float
    captions: float
    caption_fill: tuple
    backdrop: tuple
    balloon_outline: tuple | None


def choose_style(kind, rng):
    if kind in ("page", "spread", "scroll"):
        art = rng.weighted(paint=2, inked=3, manga=4, line=0.7, flat=0.5, stick=0.3)
    else:
        art = rng.weighted(paint=0.7, inked=1.3, manga=1, line=1.5, flat=2, stick=3.5)
    drawn = art in ("manga", "line", "stick")
    tone = rng.weighted(white=7, black=0.2 if art == "stick" else 1.3, colour=0.2 if drawn else 1.3)
    paper = {"white": WHITE, "black": rng.grey(0, 25), "colour": rng.colour(0.7 if drawn else 0.15)}[tone]
    ink = rng.grey(0, 60) if tone != "black" or (art != "stick" and rng.chance(0.6)) else WHITE
    border = rng.scale(1, 4.6) if rng.chance(0.96 if drawn else 0.55) else 0
    across = rng.scale(2.5, 14) if art == "manga" else rng.scale(4, 28)
    down = across * (rng.uniform(1.2, 4) if rng.chance(0.7 if art == "manga" else 0.2) else 1)
    gutters = (across + border, min(down, 40) + border)
    if rng.chance(0.3 if kind == "grid" else 0.09):
        gutters, border = (0, 0), max(border, rng.uniform(1.2, 6))
    bare = rng.choice([0, 0, 0.12, 0.25])
    if kind == "scroll":
        bare /= 2
    if kind in ("strip", "grid", "single") and rng.chance(0.25 if kind == "single" else 0.04):
        bare, gutters = 1, (rng.uniform(35, 70),) * 2
    return Style(
        art=art,
        paper=paper,
        ink=ink,
        pen=rng.uniform(1, 6 if kind == "single" else 3.4),
        border=border,
        gutters=gutters,
        lettering=rng.scale(*LETTERING.get(kind, (9, 22))),
        upright=art == "manga" and rng.chance(0.75),
        plain=rng.choice([0.05, 0.2, 0.5]) if art != "paint" else 0.04,
        bare=bare,
        scenery=0.15 if art in ("flat", "paint") else 0.55,
        people=0.05 if art in ("flat", "paint") else 0.55,
        captions=rng.choice([0.05, 0.15, 0.6]),
        caption_fill=WHITE if drawn or rng.chance(0.4) else rng.colour(0.7),
        backdrop=rng.colour(0.5),
        balloon_outline=BLACK if drawn or rng.chance(0.65) else None,
    )


def draw_page(art, kind, size, style, rng):
    """A page with no balloons yet, its panels as polygons, and which of them each pixel shows."""
    width, height = size
    canvas = drawing.flat(height, width, style.paper)
    if kind == "page" and style.art != "stick" and rng.chance(0.025):
        canvas = cv2.addWeighted(canvas, 0.75, panel_art.crop(art, width, height, style, rng), 0.25, 0)
    frame = _frame(canvas, kind, style, rng)
    panels = _arrange(kind, frame, (width, height), style, rng)
    owner = np.zeros((height, width), np.uint8)
    radius = rng.scale(8, 50) if rng.chance(0.08) else 0
    wobble = rng.uniform(0.7, 3) if rng.chance(0.2) else 0
    for number, (polygon, role) in enumerate(panels, 1):
        outline = (
            layouts.rounded(polygon, 999 if rng.chance(0.01) else radius)
            if radius or rng.chance(0.3)
            else polygon
        )
        outline = layouts.wobbly(outline, wobble, rng) if wobble and not radius else outline
        _draw_panel(canvas, art, outline, role, style, rng)
        cv2.fillPoly(owner, [np.int32(outline)], number)
    return canvas, [polygon for polygon, _ in panels], owner


def compose(art, kind, size, rng):
    """A page of `kind` (a key of `layouts.SHAPES`) at the panel network's input `size`."""
    style = choose_style(kind, rng)
    canvas, panels, owner = draw_page(art, kind, (OVERSAMPLE * size[0], OVERSAMPLE * size[1]), style, rng)
    _letter(canvas, art, kind, panels, style, rng)
    image = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA)
    owner = owner[1::OVERSAMPLE, 1::OVERSAMPLE].copy()
    if rng.chance(0.1):
        image, owner = _askew(image, owner, rng)
    if style.art in ("manga", "line") and rng.chance(0.85):
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    found = [cv2.boundingRect((owner == number).view(np.uint8)) for number in range(1, len(panels) + 1)]
    boxes = np.array([(x, y, x + w, y + h) for x, y, w, h in found], float).reshape(-1, 4)
    return Example(aged(image, rng), boxes, owner[CELL // 2 :: CELL, CELL // 2 :: CELL].astype(np.int64))


def _frame(canvas, kind, style, rng):
    """The box left for panels by the margins, a title and a caption, which are drawn."""
    height, width = canvas.shape[:2]
    tight = rng.chance(0.12 if kind in ("page", "spread") else 0.45)
    margin = (
        style.border / 2 + rng.choice([0, 0, 2]) if tight else rng.uniform(8, 60 if kind != "strip" else 25)
    )
    sides = margin * (1 + 0.5 * rng.array(4) * rng.chance(0.5))
    frame = np.array([0, 0, width, height]) + sides * [1, 1, -1, -1]
    ink = BLACK if sum(style.paper) > 300 else WHITE
    for side, often in ((1, 0.13), (3, 0.4 if kind == "single" else 0.13)):
        if kind != "scroll" and rng.chance(often):
            size = (kind == "single" and style.lettering) or rng.uniform(10, 50 if side == 1 else 30)
            depth = size * rng.randint(1, max(1, min(4, int(0.22 * height / size))))
            span = (frame[2] - frame[0]) * rng.uniform(0.6 if depth > size else 0.2, 0.98)
            left, top = rng.uniform(frame[0], frame[2] - span), frame[side] - depth * (side == 3)
            if style.lettering:
                drawing.text(canvas, (left, top, left + span, top + depth), size, ink, rng)
            frame[side] += (depth + rng.uniform(4, 16)) * (1 if side == 1 else -1)
    if rng.chance(0.25) and height - frame[3] > 22 and style.lettering:
        left = rng.uniform(0, width - 40)
        drawing.text(canvas, (left, frame[3] + 8, left + rng.scale(15, 200), frame[3] + 20), 12, ink, rng)
    return frame


def _arrange(kind, frame, size, style, rng):
    """Panels from the bottom of the pile up, each with its role: under, bare, plain or over."""
    polygons = layouts.lay_out(kind, frame, size, style.gutters, rng)
    bleeds = rng.choice([0, 0.2, 0.5]) if kind in ("page", "spread") else 0.3 * (kind == "single")
    loose = rng.chance(0.3 if kind in ("page", "spread") else 0.1) and style.art != "stick"
    if kind == "single" and style.art != "stick" and rng.chance(0.25):  # a cover or a splash page
        return [(layouts.rectangle(-9, -9, size[0] + 9, size[1] + 9), "plain")]
    panels, discs = [], 0.2 * (kind == "page" and rng.chance(0.25))
    for polygon in polygons:
        if (sides := np.ptp(polygon, axis=0)).min() < 36:
            continue
        if sides.max() < min(1.6 * sides.min(), 380) and rng.chance(discs):
            panels.append((layouts.disc(polygon, rng), "over"))
            continue
        role = "bare" if rng.chance(style.bare) else "plain"
        if rng.chance(bleeds):
            polygon = layouts.bleed(polygon, frame, size, rng)
        if loose and role == "plain" and rng.chance(0.45):
            role = rng.weighted(under=1, over=1, plain=1)
            if role == "under":
                polygon = layouts.nudged(layouts.bleed(polygon, frame, size, rng), 0.05, rng, 0.2)
            else:
                polygon = layouts.nudged(polygon, 0.08, rng, 0.07 if role == "over" else -0.09)
        panels.append((polygon, role))
        if (
            np.ptp(polygon, axis=0).min() > 240
            and style.art != "stick"
            and rng.chance(0.3 if loose else 0.08)
        ):
            panels.append((layouts.inset(polygon, rng), "inset"))
    return sorted(panels, key=lambda panel: ("bare", "under", "plain", "over", "inset").index(panel[1]))


def _draw_panel(canvas, art, outline, role, style, rng):
    corner = np.floor(outline.min(axis=0))
    width, height = (int(side) + 2 for side in outline.max(axis=0) - corner)
    if (role in ("over", "inset") and (not style.border or rng.chance(0.5))) or (
        role == "plain" and not style.border
    ):
        drawing.stroke(canvas, outline, style.paper, style.border + min(*style.gutters, 7) * 2, closed=True)
    mask = cv2.fillPoly(np.zeros((height, width), np.uint8), [np.int32(outline - corner)], 255)
    drawing.paste(canvas, panel_art.picture(art, width, height, style, rng, role == "bare"), mask, *corner)
    unframed = (
        role == "bare" or (role == "under" and rng.chance(0.6)) or (style.gutters[0] and rng.chance(0.04))
    )
    if style.border and not unframed:
        drawing.stroke(canvas, outline, style.ink, style.border, closed=True)


def _letter(canvas, art, kind, polygons, style, rng):
    """Balloons, sounds and figures, some of which break out of their panels."""
    spill = rng.choice([0, 0.15, 0.3, 0.6])
    for polygon in polygons:
        low, high = polygon.min(axis=0).clip(0), np.minimum(polygon.max(axis=0), canvas.shape[1::-1])
        span = np.maximum(high - low, 20)
        if rng.chance(spill * 0.2):
            x, top = low + span * [rng.uniform(0.05, 0.95), rng.uniform(-0.25, 0.2)]
            panel_art.figure(canvas, art, x, top, span[1] * rng.uniform(0.7, 1.2), style, rng)
        if style.art != "stick" and rng.chance(0.08):
            start, size = low + span * (0.3 + 0.4 * rng.array(2)), rng.uniform(30, 80)
            drawing.text(
                canvas, (*start, *(start + size * np.array([3, 1]))), size, panel_art.tint(style, rng), rng
            )
        for _ in range(
            rng.choice([0, 1, 1, 2, 2, 3]) if style.art not in ("stick", "flat") else rng.chance(0.12)
        ):
            radii = style.lettering * np.array([rng.uniform(2.5, 7), rng.uniform(1.2, 4)])
            radii = np.minimum(radii[::-1] * 1.15 if style.upright else radii, span * rng.uniform(0.22, 0.42))
            out = radii * rng.uniform(0.1, 0.9) * rng.chance(spill)
            place = np.array([rng.choice([0, 1, rng.random()]), rng.choice([0, 0, 1, rng.random()])])
            room = radii + rng.choice([0, 4, 9]) - out
            if kind == "scroll" and rng.chance(0.35):
                room[1] = -radii[1] * rng.uniform(0, 1.5)
            drawing.balloon(
                canvas, low + room + place * (span - 2 * room), radii, style.lettering, style, rng
            )


def _askew(image, owner, rng):
    """As on a scanner's glass, or photographed on a table."""
    size = image.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.gauss(0, 1.2), rng.uniform(0.88, 1))
    table = rng.choice([tuple(map(int, image[0, 0])), WHITE, rng.grey(), rng.colour()])
    return cv2.warpAffine(image, turn, size, borderValue=table), cv2.warpAffine(
        owner, turn, size, flags=cv2.INTER_NEAREST
    )


def aged(image, rng):
    """Yellowed paper, faded ink, uneven light, grain and blur."""
    if rng.chance(0.3):
        paper = np.array([1, rng.uniform(0.9, 1), rng.uniform(0.7, 1)]) * rng.uniform(205, 255)
        floor = rng.uniform(0, 60)
        curve = floor + np.linspace(0, 1, 256)[:, None] ** rng.scale(0.6, 1.6) * (paper - floor)
        image = cv2.LUT(image, np.uint8(curve)[:, None])
    if rng.chance(0.15):
        noise = np.random.default_rng(rng.getrandbits(32))
        for cells, depth in (((4, 4), 40), ((image.shape[0] // 2, image.shape[1] // 2), 20)):
            shade = cv2.resize(noise.integers(0, rng.randint(2, depth), cells, np.uint8), image.shape[1::-1])
            image = cv2.subtract(image, cv2.cvtColor(shade, cv2.COLOR_GRAY2RGB))
    return cv2.GaussianBlur(image, (3, 3), rng.uniform(0.35, 0.8)) if rng.chance(0.35) else image
