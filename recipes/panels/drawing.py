"""Things drawn on and across panels: lettering, balloons, figures, and the straight lines of scenery."""

from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from sampling import BLACK, WHITE, Sampler

FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono", "STIXGeneral")
LETTERS = "EEEETTTAAAOOOIIINNNSSHHRRDLLCUMWFGYPBVK'!"


def stroke(canvas, points, colour, width, closed=False):
    cv2.polylines(canvas, [np.int32(points)], closed, colour, max(1, round(width)))


def shape(canvas, points, fill, ink=None, width=1):
    cv2.fillPoly(canvas, [np.int32(points)], fill)
    if ink is not None:
        stroke(canvas, points, ink, width, closed=True)


def oval(centre, radii, roughness=0.0, rng=None, corners=20, power=1.0):
    turns = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    ring = np.stack([np.cos(turns), np.sin(turns)], axis=1)
    ring = np.sign(ring) * np.abs(ring) ** power
    if roughness:
        ring *= 1 + roughness * rng.array(corners, 1)
    return np.asarray(centre) + ring * radii


def paste(canvas, picture, mask, x, y):
    """Copy `picture` where `mask` is set, with its corner at (x, y), which may be off the canvas."""
    x, y = int(x), int(y)
    x0, y0 = max(x, 0), max(y, 0)
    x1, y1 = min(x + mask.shape[1], canvas.shape[1]), min(y + mask.shape[0], canvas.shape[0])
    if x1 > x0 and y1 > y0:
        part = np.s_[y0 - y : y1 - y, x0 - x : x1 - x]
        cv2.copyTo(picture[part], mask[part], canvas[y0:y1, x0:x1])


def flat(height, width, colour):
    return cv2.rectangle(np.empty((height, width, 3), np.uint8), (0, 0), (width, height), colour, -1)


@cache
def _rows(font):
    """Masks of rows of nonsense words, 24 pixels high."""
    rng = Sampler(font)
    face = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf"), 22)
    sheet = Image.new("L", (1600, 24 * 24))
    for row in range(24):
        text = " ".join("".join(rng.choices(LETTERS, k=rng.randint(1, 8))) for _ in range(40))
        ImageDraw.Draw(sheet).text((0, 24 * row), text.lower() if font == FONTS[-1] else text, 255, face)
    return np.array(sheet)


def text(canvas, box, size, colour, rng, upright=False):
    """Fill `box` with ragged rows `size` pixels high, or with columns when `upright`."""
    x0, y0, x1, y1 = box
    length, depth = (y1 - y0, x1 - x0) if upright else (x1 - x0, y1 - y0)
    count = min(24, max(1, int(depth / size)))
    wide = int(np.clip(length * 24 / size * rng.uniform(1, 1.3), 12, 1600))
    left, top = rng.randint(0, 1600 - wide), 24 * rng.randint(0, 24 - count)
    mask = _rows(rng.choice(FONTS))[top : top + 24 * count, left : left + wide].copy()
    centred = rng.chance(0.6)
    for row in range(count):
        cut = int(wide * 0.22 * rng.random() ** 2)
        mask[24 * row : 24 * row + 24, : cut * centred] = 0
        mask[24 * row : 24 * row + 24, wide - cut :] = 0
    mask = cv2.resize(mask, (max(2, int(length)), max(2, int(count * size))))
    mask = cv2.threshold(
        cv2.transpose(mask) if upright else mask, rng.randint(60, 130), 255, cv2.THRESH_BINARY
    )[1]
    paste(canvas, flat(*mask.shape, colour), mask, x0, y0)


def balloon(canvas, centre, radii, size, style, rng):
    """A balloon or a caption box, with its lettering."""
    centre, radii = np.asarray(centre), np.asarray(radii)
    fill, ink = (BLACK, WHITE) if rng.chance(0.03) else (WHITE, BLACK)
    outline = style.balloon_outline
    if rng.chance(style.captions):
        corners = centre + radii * [[-1, -1], [1, -1], [1, 1], [-1, 1]]
        shape(canvas, corners, style.caption_fill if fill == WHITE else fill, ink, rng.randint(1, 3))
        inner = radii * rng.uniform(0.72, 0.9)
    else:
        tip = centre + radii * [rng.uniform(-1, 1), rng.uniform(1.2, 1.7)]
        shape(canvas, [centre - [size, 0], tip, centre + [size, 0]], fill, outline)  # noqa: RUF005 (arrays)
        ring = oval(centre, radii, rng.choice([0, 0, 0.04, 0.18]), rng, 28, rng.uniform(0.55, 1))
        shape(canvas, ring, fill, outline, rng.randint(1, 2))
        inner = radii * rng.uniform(0.5, 0.75)
    text(canvas, (*(centre - inner), *(centre + inner)), size, ink, rng, style.upright)


def stick_figure(canvas, x, top, height, ink, fill, width, rng):
    head = height * rng.uniform(0.1, 0.16)
    neck, hip = (
        np.array([x, top + 2 * head]),
        np.array([x + rng.uniform(-0.04, 0.04) * height, top + 0.65 * height]),
    )
    stroke(canvas, [neck, hip], ink, width)
    for side in (-1, 1):
        elbow = neck + height * np.array([side * rng.uniform(0.04, 0.14), rng.uniform(0.1, 0.2)])
        stroke(canvas, [neck, elbow, elbow + 0.15 * height * rng.array(2)], ink, width)
        stroke(canvas, [hip, [x + side * height * rng.uniform(0.04, 0.16), top + height]], ink, width)
    shape(canvas, oval((x, top + head), (head * 0.9, head), 0.04, rng, 12), fill, ink, width)
    if rng.chance(0.45):
        shape(canvas, oval((x, top + head * 0.5), (head, head * 0.6), 0.3, rng, 10), ink)


def person(canvas, x, top, height, cloth, colours, rng):
    """Head and shoulders or a whole figure, dressed in the picture `cloth`."""
    head = height * rng.uniform(0.09, 0.3)
    across = head * rng.uniform(1.2, 2.0)
    body = np.array(
        [[-0.3, 0], [0.3, 0], [0.9, 0.12], [1.1, 0.55], [0.8, 1], [-0.8, 1], [-1.1, 0.55], [-0.9, 0.12]]
    )
    body = (body + rng.array(8, 2) * [0.25, 0.04]) * [across, height - 1.8 * head] + [x, top + 1.8 * head]
    corner = body.min(axis=0)
    size = np.maximum(np.int32(body.max(axis=0) - corner), 2)
    mask = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [np.int32(body - corner)], 255)
    paste(canvas, cloth(*size), mask, *corner)
    width = rng.randint(1, 3)
    stroke(canvas, body, BLACK, width, closed=True)
    hair = oval(
        (x, top + head * 0.85), (head, head * rng.uniform(0.85, 1.3)), rng.uniform(0.05, 0.3), rng, 30
    )
    shape(canvas, hair, rng.choice([BLACK, colours()]), BLACK, width)
    face = np.array([x + rng.uniform(-0.25, 0.25) * head, top + head * 1.25])
    shape(
        canvas,
        oval(face, (head * 0.7, head * 0.8), 0.07, rng, 12),
        rng.choice([WHITE, colours()]),
        BLACK,
        width,
    )
    for place in ([-0.3, -0.1], [0.3, -0.1], [0, 0.45]):
        shape(
            canvas,
            oval(face + head * np.array(place), head * (0.12 + 0.07 * rng.array(2)), corners=8),
            BLACK,
        )


def scenery(canvas, ink, colours, rng):
    """Windows, shelves, poles and speed lines: straight edges that are not a panel's."""
    size = np.array(canvas.shape[1::-1], float)
    kind, width = rng.weighted(window=4, lines=3, rays=1.5, pole=2, horizon=2), rng.randint(1, 3)
    centre = size * (0.5 + 0.45 * rng.array(2))
    if kind == "window":
        skew = np.eye(2) + rng.array(2, 2) * rng.choice([0, 0, 0.1, 0.35])
        radii = size * (0.2 + 0.15 * rng.array(2))
        unit = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        shape(canvas, centre + unit * radii @ skew, colours(), ink, width)
        panes = np.array([rng.randint(1, 4), rng.randint(1, 4)])
        fill = colours()
        for place in np.ndindex(*panes) if rng.chance(0.7) else ():
            pane = ((2 * np.array(place) + 1 + unit * 0.8) / panes - 1) * radii
            shape(canvas, centre + pane @ skew, fill, ink)
    elif kind == "rays":
        ends = oval(centre, size * 1.5, 0.3, rng, rng.randint(30, 110))
        starts = centre + (ends - centre) * (0.2 + 0.1 * rng.array(len(ends), 1))
        cv2.polylines(canvas, list(np.int32(np.stack([starts, ends], axis=1))), False, ink, 1)
    elif kind == "lines":
        way = np.eye(2)[rng.randrange(2)] + rng.array(2) * rng.choice([0, 0.1, 0.6])
        step = way[::-1] * [1, -1] * rng.scale(3, 30)
        for count in range(rng.randint(2, 14)):
            ends = [centre + count * step + side * way * size * rng.uniform(0.15, 0.6) for side in (-1, 1)]
            stroke(canvas, ends, ink, min(width, 2))
    elif kind == "pole":
        lean, half = rng.choice([0, rng.uniform(-0.3, 0.3)]) * size[1], rng.scale(2, 16)
        foot = size[1] * rng.uniform(0.5, 1.1)
        corners = np.array([[-half, -5], [half, -5], [half + lean, foot], [lean - half, foot]])
        shape(canvas, corners + np.array([centre[0], 0]), colours(), ink)
    else:
        level, tilt = size[1] * rng.uniform(0.55, 0.92), rng.choice([0, rng.uniform(-0.2, 0.2)]) * size[1]
        shape(
            canvas,
            [[-5, level], [size[0] + 5, level + tilt], size + 5, [-5, size[1] + 5]],
            colours(),
            ink,
            width,
        )


def doodles(canvas, centre, size, ink, rng):
    """Hatching, grass, bricks, eyes and scribbles: small repeated marks that are not letters."""
    kind = rng.weighted(hatching=3, scribble=2, dots=1, rings=1.5, bricks=1, curves=3)
    slope, marks = rng.array(2) * size, []
    for row, column in np.ndindex(rng.randint(1, 4), rng.randint(1, 12)):
        place = centre + size * (np.array([0.6 * column, 1.3 * row]) + 0.15 * rng.array(2))
        if kind == "hatching":
            marks.append([place, place + slope * rng.uniform(0.6, 1.3)])
        elif kind == "scribble":
            marks.append(place + 0.4 * size * rng.array(9, 2).cumsum(axis=0))
        elif kind == "curves":
            turns = np.linspace(0, rng.uniform(0.6, 3), 8)[:, None] + rng.uniform(0, 7)
            arc = np.hstack([np.cos(turns), np.sin(turns)]) * rng.scale(0.4, 4)
            marks.append(centre + size * (5 * rng.array(2) + arc))
        elif kind == "bricks":
            corners = np.array([[0, 0], [1.6, 0], [1.6, 0.8], [0, 0.8], [0, 0]])
            marks.append(place + size * (corners + np.array([1.2 * column + row % 2, 0])))
        elif kind == "dots" or (row == 0 and column < 2):
            radii = size * np.array([0.08, 0.08] if kind == "dots" else [0.25, 0.45])
            marks.append(oval(place, radii, corners=10)[[*range(10), 0]])
    cv2.polylines(canvas, [np.int32(mark) for mark in marks], False, ink, rng.choice([1, 1, 2]), cv2.LINE_AA)
