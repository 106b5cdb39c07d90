"""Drawn pages for the real networks, and made-up rows for everything after them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from emanata.comic.lettering import Balloon
from emanata.comic.ocr import PLAIN, Letter, Row, Strip

WHITE = (255, 255, 255)


def draw_balloon(image, centre, text, size=20, shape="ellipse", paper="white", ink="black"):
    """Letter `text` in a balloon, and return the box of the letters."""
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(size)
    style = {"font": font, "anchor": "mm", "align": "center", "spacing": size // 4}
    x0, y0, x1, y1 = pen.multiline_textbbox(centre, text, **style)
    if shape == "ellipse":
        wide, high = 0.25 * (x1 - x0) + size / 2, 0.25 * (y1 - y0) + size / 2
        pen.ellipse((x0 - wide, y0 - high, x1 + wide, y1 + high), paper, "black", max(2, size // 10))
    elif shape == "box":
        pen.rectangle((x0 - size / 2, y0 - size / 2, x1 + size / 2, y1 + size / 2), paper, "black", 2)
    pen.multiline_text(centre, text, ink, **style)
    return x0, y0, x1, y1


def draw_strip(*panels):
    """A row of panels, each given as its balloons from top to bottom."""
    image = Image.new("RGB", (320 * len(panels) + 10, 290), "white")
    for number, texts in enumerate(panels):
        left = 10 + 320 * number
        pen = ImageDraw.Draw(image)
        pen.rectangle((left, 10, left + 308, 280), (150, 190, 170), "black", 3)
        pen.polygon([(left + 90, 277), (left + 150, 205), (left + 220, 277)], (190, 110, 70), "black", 2)
        for place, text in enumerate(texts):
            draw_balloon(image, (left + 154, 62 + 96 * place), text)
    return image


def make_row(text, x=0, y=0, size=12, doubts=None):
    """A row as if read with confidence at (x, y). `doubts` gives a runner-up letter by index."""
    plain = np.zeros((2 * len(text) + 2, len(PLAIN)), np.float32)
    plain[:, 0] = 1
    for index, char in enumerate(text.lower()):
        if char in PLAIN:
            step = plain[2 * index + 1]
            step[0], step[PLAIN.index(char)] = 0, 1
            if other := (doubts or {}).get(index):
                step[PLAIN.index(char)], step[PLAIN.index(other)] = 0.7, 0.3
    width = 0.7 * size * len(text)
    letters = tuple(Letter(char, 0.99, 2 * index + 1) for index, char in enumerate(text))
    return Row(Strip(x + width / 2, y + size / 2, width, size, paper=WHITE), letters, plain)


def make_balloons(*panels):
    """Balloons in reading order from a list of texts for each panel. A slash parts rows."""
    return [
        Balloon(
            [
                make_row(row, 300 * panel, 100 * place + 16 * index)
                for index, row in enumerate(text.split("/"))
            ],
            panel,
        )
        for panel, texts in enumerate(panels)
        for place, text in enumerate(texts)
    ]
