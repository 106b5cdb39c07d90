"""Inking letters and balloons. Both are drawn large and scaled down, for smooth edges at any size."""

import cv2
import numpy as np
from PIL import Image

from emanata.comic.lettering.balloon import around
from emanata.export.lettering.blocks import view
from emanata.export.lettering.layout import Pen, TextLayout
from emanata.export.lettering.style import Colour
from emanata.export.lettering.words import is_right_to_left

_SMOOTH_HEIGHT = 64  # of a capital
_HALO = 0.14


def draw_text(canvas: np.ndarray, layout: TextLayout, pen: Pen) -> None:
    """Over art, the letters get a rim of the opposite tone so that they can be read."""
    window = view(around(layout.boxes), layout.height, canvas)
    if pen.style.on_art:
        rim = (255, 255, 255) if sum(pen.style.ink) < 384 else (0, 0, 0)
        paint(canvas, window, _letters(window, layout, pen, pen.thickening / 2 + _HALO), rim)
    paint(canvas, window, _letters(window, layout, pen, pen.thickening / 2), pen.style.ink)


def paint(canvas: np.ndarray, window: tuple[slice, slice], mask: np.ndarray, colour: Colour) -> None:
    """Lay colour on a window of the canvas through a mask of the same area, at any scale."""
    pixels = canvas[window]
    cover = cv2.resize(mask, pixels.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
    pixels[:] = (pixels + cover * (np.array(colour, np.float32) - pixels)).round()


def smoothing(height: float) -> int:
    """How many times too large to draw."""
    return max(2, round(_SMOOTH_HEIGHT / height))


def _letters(window: tuple[slice, slice], layout: TextLayout, pen: Pen, stroke: float) -> np.ndarray:
    (down, across), scale = window, smoothing(layout.height)
    stretch, height = scale / layout.squeeze, scale * layout.height
    size = round((across.stop - across.start) * stretch), (down.stop - down.start) * scale
    mask = Image.new("L", size)
    rtl = is_right_to_left("".join(row.text for row in layout.rows))
    for row in layout.rows:
        ink, baseline = pen.face.drawn(row.text, height, rtl)
        left = (row.left + row.width / 2 - across.start) * stretch - ink.shape[1] / 2
        top = round(row.baseline - down.start) * scale - baseline  # small letters blur between two pixels
        mask.paste(255, (round(left), round(top)), Image.fromarray(ink))
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(stroke * height) + 1,) * 2)
    return cv2.dilate(np.asarray(mask), nib)
