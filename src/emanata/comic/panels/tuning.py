"""Tune the shipped detector on a user's own pages."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emanata.comic.pages import load_page
from emanata.comic.panels import detector, find_panels
from emanata.comic.panels.boxes import area, shared
from emanata.comic.panels.grid import input_size, resized
from emanata.comic.panels.labels import LabelledPage, load_labels
from emanata.comic.panels.scoring import PanelScores, score_panels
from emanata.comic.panels.tiles import windows
from emanata.comic.panels.training import Example, Trainer, pace
from emanata.comic.panels.weights import load_network, save_network
from emanata.errors import InputError
from emanata.progress import track

_RATE, _BATCH = 5e-4, 4
_HOLD_OUT_FROM, _MOST_HELD_OUT = 10, 100


@dataclass(frozen=True)
class Tuning:
    """The scores of the detector before and after it was tuned."""

    pages: int
    """How many were learned from."""
    held_out: int
    """How many were kept back for the scores. With 0, the scores are of the pages learned from."""
    before: PanelScores
    after: PanelScores


def tune_panels(data: Sequence[Path], output: Path, *, steps: int = 300, seed: int = 0) -> Tuning:
    """Learn from the boxes in scripts or COCO files, and write a model for `find_panels` to `output`."""
    if output.is_dir() or output.suffix.lower() == ".json":
        raise InputError(output, "the model needs a file of its own, such as panels.onnx")
    output.parent.mkdir(parents=True, exist_ok=True)
    rng = random.Random(seed)
    pages = [page for path in data for page in load_labels(path)]
    rng.shuffle(pages)
    held_out = min(len(pages) // 5, _MOST_HELD_OUT) if len(pages) >= _HOLD_OUT_FROM else 0
    learned, scored = pages[held_out:], pages[:held_out] or pages
    crops = [crop for page in track(learned, "Loading pages", unit="page") for crop in _crops(page)]
    before = _score(scored, None)

    # The network stays in eval mode: a few pages of one comic would skew its batch statistics.
    trainer = Trainer(load_network(detector.SHIPPED), _RATE)
    for step in track(range(steps), "Tuning", unit="step"):
        trainer.step(_batch(crops, rng), pace(step / steps))
    save_network(trainer.network, output)
    return Tuning(len(learned), held_out, before, _score(scored, output))


def _load(page: LabelledPage) -> tuple[np.ndarray, np.ndarray]:
    image = load_page(page.source, page.index)
    height, width = image.shape[:2]
    stated = page.size or (width, height)
    if abs(stated[0] * height / (stated[1] * width) - 1) > 0.02:
        shapes = f"is {width} × {height}, but its boxes were drawn on {stated[0]} × {stated[1]}"
        raise InputError(page.source, f"the upright picture {shapes}")
    boxes = shared(np.array(page.boxes) * width / stated[0], np.array([0, 0, width, height]))
    if (empty := area(boxes) < 4).any():
        raise InputError(page.source, f"its box number {empty.argmax() + 1} is empty or lies outside it")
    return image, boxes


def _crops(page: LabelledPage) -> list[tuple[np.ndarray, np.ndarray]]:
    """The page as the detector would meet it, shrunken, with boxes as shares of its sides."""
    image, boxes = _load(page)
    crops = []
    for window in windows(image.shape[1], image.shape[0]):
        x0, y0, x1, y1 = window
        within = (shared(boxes, window) - [x0, y0, x0, y0]) / np.tile([x1 - x0, y1 - y0], 2)
        small = resized(image[y0:y1, x0:x1], input_size(x1 - x0, y1 - y0, zoom=1.3))
        crops.append((small, within[area(within) > 0]))
    return crops


def _batch(crops: list[tuple[np.ndarray, np.ndarray]], rng: random.Random) -> list[Example]:
    """Pages of about one shape, stretched to one size, and mirrored at random."""
    height, width = rng.choice(crops)[0].shape[:2]
    alike = [crop for crop in crops if 0.75 < crop[0].shape[1] / crop[0].shape[0] * height / width < 1.33]
    size = input_size(width * rng.uniform(0.85, 1.18), height, zoom=rng.uniform(0.85, 1.15))
    examples = []
    for image, boxes in rng.choices(alike, k=_BATCH):
        image = resized(image, size)
        if rng.random() < 0.5:
            image, boxes = image[:, ::-1], np.abs([1, 0, 1, 0] - boxes[:, [2, 1, 0, 3]])
        examples.append(Example.from_boxes(image, boxes * np.tile(size, 2)))
    return examples


def _score(pages: list[LabelledPage], model: Path | None) -> PanelScores:
    truths, founds = [], []
    for page in track(pages, "Scoring", unit="page"):
        image, boxes = _load(page)
        truths.append(boxes.tolist())
        founds.append([panel.box for panel in find_panels(image, model=model) if panel.box])
    return score_panels(truths, founds)
