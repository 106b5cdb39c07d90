"""The art that pages are composed from: panels of the `train` splits, redrawn in several styles."""

import json
from dataclasses import dataclass, field

import cv2
import numpy as np

from emanata.comic.pages import load_page

PAINTED, CARTOON, NEWSPRINT = "pepper-carrot", "mimi-eunice", "golden-age"


@dataclass
class Art:
    pages: dict = field(default_factory=lambda: {PAINTED: [], CARTOON: [], NEWSPRINT: []})
    """Per set, whole pages with their true boxes."""
    panels: dict = field(
        default_factory=lambda: {"paint": [], "inked": [], "manga": [], "line": [], "flat": []}
    )
    figures: list = field(default_factory=list)
    """Cartoon characters cut from their backgrounds, as (picture, mask)."""


def load_art(comics, rng, lettered=True):
    """Without `lettered`, the panels come from each set's `clean/` pictures."""
    art = Art()
    for name, shrink in ((PAINTED, 0.7), (CARTOON, 0.8), (NEWSPRINT, 1)):
        rows = map(json.loads, (comics / name / "truth.jsonl").read_text(encoding="utf-8").splitlines())
        for number, row in enumerate(row for row in rows if row["split"] == "train" and row["panels"]):
            boxes = np.array(row["panels"]) * shrink
            cleaned = list((comics / name / "clean").glob(row["page"][:-3] + "*"))
            if not lettered and (not cleaned or (name == CARTOON and number % 4)):
                continue
            page = _load(comics / name / "pages" / row["page"] if lettered else cleaned[0], shrink)
            art.pages[name].append((page, boxes))
            if name == PAINTED:
                for panel in _crops(page, boxes):
                    _add_painted(art, panel, rng)
            elif name == NEWSPRINT:  # its boxes are loose, so borders are cut away
                art.panels["inked"] += _crops(page, boxes + np.array([14, 14, -14, -14]))
            else:
                art.panels["flat"] += _crops(page, boxes)
                for clean in cleaned if number % 4 == 0 else ():
                    art.figures += _cut_out(rng.choice(_crops(_load(clean, shrink), boxes)))
    return art


def _load(path, shrink):
    return cv2.resize(load_page(path, None), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


def _crops(page, boxes):
    return [page[y0 + 4 : y1 - 4, x0 + 4 : x1 - 4] for x0, y0, x1, y1 in boxes.astype(int)]


def _add_painted(art, panel, rng):
    art.panels["paint"].append(panel)
    for _ in range(2):
        grey = cv2.equalizeHist(np.ascontiguousarray(panel[..., rng.randrange(3)])).astype(np.float32) / 255
        lines = _lines(grey, rng)
        vivid = np.clip((panel - panel.mean()) * rng.uniform(1, 2.2) + rng.uniform(100, 210), 0, 255)
        art.panels["inked"].append((vivid * lines[..., None]).astype(np.uint8))
        art.panels["manga"].append((255 * lines * _tones(grey, rng)).astype(np.uint8))
    art.panels["line"].append((255 * _lines(grey, rng)).astype(np.uint8))


def _lines(grey, rng):
    """Pen lines from a difference of Gaussians: 0 on a line, 1 on paper."""
    sigma = rng.uniform(0.6, 1.3)
    ridge = cv2.GaussianBlur(grey, (0, 0), sigma) - cv2.GaussianBlur(grey, (0, 0), sigma * 1.8)
    return np.clip(1 + (ridge + rng.uniform(0.004, 0.02)) * rng.uniform(20, 60), 0, 1)


def _tones(grey, rng):
    """Solid black, one flat tone and much bare paper."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1.2)
    if rng.chance(0.3):
        smooth = 1 - smooth
    black = rng.uniform(-0.1, 0.35)
    white = black + rng.uniform(0.05, 0.45)
    tone = rng.uniform(0.4, 0.85) if rng.chance(0.6) else (smooth - black) / (white - black)
    return np.where(smooth < black, 0.03, np.where(smooth > white, 1, tone))


def _cut_out(panel):
    ink = cv2.morphologyEx((panel.max(axis=2) < 70).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    figures = []
    for outline in cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if 0.06 < cv2.contourArea(outline) / ink.size < 0.5:
            x, y, width, height = cv2.boundingRect(outline)
            mask = cv2.drawContours(np.zeros_like(ink), [outline], 0, 255, -1)
            figures.append((panel[y : y + height, x : x + width], mask[y : y + height, x : x + width]))
    return figures
