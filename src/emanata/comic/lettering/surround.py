"""What is drawn around a block of lettering: a balloon, a caption's box, or just the art."""

from dataclasses import dataclass

import cv2
import numpy as np

from emanata.comic.lettering.balloon import Balloon
from emanata.comic.ocr import unlike

_LETTER = 12  # letters are scaled to this height, so that the measures hold at any resolution


@dataclass(frozen=True)
class Surround:
    clear: float
    """The share of a narrow ring around the letters that is bare paper."""
    closed: bool
    """Whether the paper ends near the letters on all sides."""
    boxed: bool
    """Whether it is a rectangle that hugs them, with no tail."""
    white: bool


def surround(image: np.ndarray, balloon: Balloon) -> Surround:
    x0, y0, x1, y1 = balloon.box
    reach = round(4 * balloon.size + 0.25 * max(x1 - x0, y1 - y0))
    left, top = max(0, x0 - reach), max(0, y0 - reach)
    scale = _LETTER / max(balloon.size, _LETTER)
    view = image[top : y1 + reach, left : x1 + reach]
    view = cv2.resize(
        view, [max(1, round(side * scale)) for side in view.shape[1::-1]], interpolation=cv2.INTER_AREA
    )
    letters = np.zeros(view.shape[:2], np.uint8)
    for row in balloon.rows:
        cv2.fillConvexPoly(letters, ((row.ink.corners(1 / scale) - (left, top)) * scale).astype(np.int32), 1)
    ring = cv2.dilate(letters, np.ones((7, 7), np.uint8)) > letters
    if not ring.any():
        return Surround(clear=1.0, closed=False, boxed=False, white=False)
    papers = [row.strip.paper for row in balloon.rows if row.strip.paper]
    paper = np.median(papers or view[ring], axis=0)
    bare = unlike(view, paper) < 24
    count, labels = cv2.connectedComponents((bare | (letters > 0)).view(np.uint8), connectivity=4)
    inside = (np.bincount(labels[letters > 0], minlength=count) > 0)[labels.astype(np.intp)]
    edge = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
    lettered = cv2.boundingRect(letters)
    hugs = height < lettered[3] + 3.5 * _LETTER and width < 1.3 * lettered[2] + 5 * _LETTER
    boxed = hugs and inside[y : y + height, x : x + width].mean() > 0.93 and edge.mean() < 0.02
    return Surround(float(bare[ring].mean()), bool(edge.mean() < 0.12), bool(boxed), bool(paper.min() > 225))
