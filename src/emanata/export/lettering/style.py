"""How a block of lettering looks: size, weight, spacing and colours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from emanata.comic.lettering.balloon import Extent
from emanata.comic.ocr import colour_distance
from emanata.comic.strokes import letter_size
from emanata.export.lettering.blocks import Block, bounds, covered, view

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Style:
    """How a block of lettering looks."""

    height: float
    """Of a capital, in pixels. The other measures are multiples of it."""
    pitch: float = 1.45
    """From one baseline to the next."""
    weight: float = 0.14
    """The width of a stroke."""
    ink: Colour = (0, 0, 0)
    paper: Colour = (255, 255, 255)
    flush_left: bool = False
    on_art: bool = False
    """Whether a picture, and not bare paper, lies behind it."""
    in_columns: bool = False


def measure(image: np.ndarray, block: Block, is_square: bool = False) -> Style | None:
    """`None` if there are no letters in the block. Chinese and Japanese characters are square."""
    window = view(bounds(block), 0, image)
    pixels, inside = image[window], covered(block, window)
    if not inside.any():
        return None
    paper = np.median(pixels[inside], axis=0)
    distance = colour_distance(pixels, paper) * inside
    darkest = np.quantile(distance[inside], 0.98)
    size = float(np.median([letter_size(row) for row in block]))
    _, _, shapes, _ = cv2.connectedComponentsWithStats((distance > darkest / 2).view(np.uint8))
    heights = shapes[1:, cv2.CC_STAT_HEIGHT]
    if darkest < 32 or not len(heights):
        return None
    # Dots and commas do not count. A region may hold several rows, so its own size is no guide to them.
    heights = heights[heights >= 0.45 * np.median(np.repeat(heights, shapes[1:, cv2.CC_STAT_AREA]))]
    # Small, close letters blur into their paper, so it is judged away from them, and by tone alone.
    away = inside & (cv2.dilate((distance > darkest / 2).view(np.uint8), np.ones((3, 3), np.uint8)) == 0)
    ground = away if away.any() else inside
    tones = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[ground]
    paper = np.median(pixels[ground], axis=0)
    boxes = [bounds([row]) for row in block]
    in_columns = sum(x1 - x0 for x0, _, x1, _ in boxes) < 0.7 * sum(y1 - y0 for _, y0, _, y1 in boxes)
    height = min(size, float(np.quantile(heights, 0.85)))
    if in_columns or is_square:  # such a character fills its square, which a capital does not
        inks = [(distance > darkest / 2) & covered([row], window) for row in block]
        square = float(np.median([np.count_nonzero(ink.any(axis=0 if in_columns else 1)) for ink in inks]))
        height = (0.74 if in_columns else 0.8) * max(4.0, square)
    elif size < 2 * height:  # in "come on over", hardly a letter is as tall as a capital
        height = max(height, 0.72 * size)
    stroke = _stroke_width(distance / darkest)
    return Style(
        height=height,
        pitch=1.4 if in_columns else _pitch(boxes, height),
        weight=stroke / height,
        ink=_full_ink(np.median(pixels[distance >= darkest], axis=0), paper, stroke),
        paper=_colour(paper),
        flush_left=not in_columns and _is_flush_left(boxes, height),
        on_art=bool(np.median(abs(tones - np.median(tones))) > 10),
        in_columns=in_columns,
    )


def typical(styles: Sequence[Style], page: np.ndarray) -> Style:
    """The page's middling lettering, or a plain one in proportion to a page that has none."""
    if not (plain := [style for style in styles if not style.on_art]):
        return Style(height=max(8, page.shape[1] / 75))
    middling = sorted(plain, key=lambda style: style.height)[(len(plain) - 1) // 2]
    return replace(
        middling,
        weight=float(np.median([style.weight for style in plain])),
        flush_left=False,
        in_columns=False,
    )


def in_keeping(style: Style, usual: Style, is_new: bool) -> Style:
    """Bring a block's size and weight into line with the page's usual ones.

    A small difference from the page's usual is noise. A large one is a shout, which new words are not.
    """
    ratio = style.height / usual.height
    ratio **= 0.6 if style.in_columns else 1  # manga changes size more freely than its translations do
    height = usual.height * (1 if 0.8 < ratio < 1.12 else min(max(ratio, 0.85), 1.2) if is_new else ratio)
    is_stressed = not is_new and style.weight > 1.4 * usual.weight
    return replace(style, height=height, weight=style.weight if is_stressed else usual.weight)


def in_new_balloon(style: Style) -> Style:
    """The style for a new balloon.

    Dark letters may have stood on one panel's background, whose colour would not suit another.
    """
    return replace(style, paper=Style.paper) if sum(style.ink) < sum(style.paper) else style


def on_paper(style: Style, pixels: np.ndarray) -> Style:
    """The style, for a blank area of these pixels."""
    paper = _colour(np.median(pixels, axis=(0, 1))) if pixels.size else style.paper
    plain = (0, 0, 0) if sum(paper) > 384 else (255, 255, 255)
    return replace(style, paper=paper, ink=style.ink if abs(sum(style.ink) - sum(paper)) > 250 else plain)


def _full_ink(seen: np.ndarray, paper: np.ndarray, stroke: float) -> Colour:
    """Estimate the ink's true colour.

    A thin stroke shows only a blend of its ink and the paper, so the ink lies further that way.
    """
    way = seen - paper
    left = np.where(way < 0, paper, 255 - paper) / np.maximum(abs(way), 1)
    furthest = left[abs(way) > 0.5 * abs(way).max()].min()
    ink = (paper + way * min(furthest, np.clip(4 / stroke, 1.1, 2))).clip(0, 255)
    return _colour(np.full(3, ink.min()) if ink.max() < 56 else ink)  # JPEG tints black letters


def _stroke_width(strength: np.ndarray) -> float:
    """Ink's area over half its edge, which stays true for strokes thinner than a pixel."""
    ink = np.pad(((strength - 0.1) / 0.9).clip(0, 1), 1)
    edge = np.hypot(np.diff(ink, axis=0)[:, 1:], np.diff(ink, axis=1)[1:]).sum()
    return float(2 * ink.sum() / edge)


def _pitch(boxes: Sequence[Extent], height: float) -> float:
    steps = np.diff(sorted((box[1] + box[3]) / 2 for box in boxes)) / height
    return float(np.clip(np.median(steps[steps > 0.8]), 1.25, 1.8)) if (steps > 0.8).any() else Style.pitch


def _is_flush_left(boxes: Sequence[Extent], height: float) -> bool:
    lefts, _, rights, _ = np.transpose(boxes)
    return bool(np.ptp(lefts) < 0.5 * height and np.ptp(rights) > 1.5 * height)


def _colour(values: np.ndarray) -> Colour:
    red, green, blue = map(int, values)
    return red, green, blue
