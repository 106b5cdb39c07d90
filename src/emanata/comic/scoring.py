"""Scoring scenes against the true panels and lines of their pages."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError
from rapidfuzz.distance import Levenshtein

from emanata.comic.panels.boxes import iou
from emanata.errors import InputError
from emanata.files import read_text
from emanata.script import Line, Panel, Scene
from emanata.script.storage import describe
from emanata.script.text import fold

Item = TypeVar("Item")


class TrueLine(BaseModel):
    text: str
    speaker: str | None = None
    panel: int | None = None


class TruePage(BaseModel):
    """A row of `truth.jsonl`. What is unknown is `null`, and is not scored."""

    page: str
    lines: list[TrueLine]
    panels: list[tuple[float, float, float, float]] | None = None
    size: tuple[int, int] | None = None
    split: str | None = None


@dataclass(frozen=True)
class Scores:
    """A figure is None where the truth cannot support it."""

    pages: int
    panel_f1: float | None = None
    pages_exact: float | None = None
    page_cer: float | None = None
    line_f1: float | None = None
    speaker: float | None = None
    panel_of_line: float | None = None
    end_to_end: float | None = None


def load_truth(path: Path, split: str | None = None) -> list[TruePage]:
    pages = []
    for number, row in enumerate(read_text(path).split("\n"), 1):
        try:
            pages += [TruePage.model_validate(json.loads(row))] if row.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(path, f"line {number} is not valid JSON: {error.msg}") from None
        except ValidationError as error:
            raise InputError(path, f"line {number}: {describe(error)}") from None
    chosen = [page for page in pages if split in (None, page.split)]
    if not chosen:
        splits = ", ".join(sorted({page.split for page in pages if page.split})) or "none"
        raise InputError(
            path, f"no page has the split {split!r} (its splits: {splits})" if pages else "no pages"
        )
    return chosen


def page_name(scene: Scene) -> str:
    """What the truth calls a scene's page: its file's name, within an archive too."""
    return Path(scene.entry or scene.source).name


def score(scenes: Iterable[Scene], truth: Sequence[TruePage]) -> Scores:
    """Figures pooled over the pages. A page without a scene counts as read empty."""
    by_name = {page_name(scene): scene for scene in scenes}
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for page in truth:
        scene = by_name.get(page.page)
        panels, lines = (scene.panels, scene.dialogue) if scene else ([], [])
        for figure, hit, total in _counts(page, panels, lines):
            hits[figure] += hit
            totals[figure] += total
    return Scores(
        len(truth), **{name: round(hits[name] / total, 4) for name, total in totals.items() if total}
    )


def baseline(truth: Sequence[TruePage]) -> Scores:
    """What is scored without looking: each page one panel, and nothing read."""
    scenes = [
        Scene(id=page.page, source=Path(page.page), kind="comic", panels=[Panel(box=(0, 0, *page.size))])
        for page in truth
        if page.size
    ]
    return score(scenes, truth)


def _counts(page: TruePage, panels: list[Panel], lines: list[Line]) -> Iterable[tuple[str, int, int]]:
    """Each figure's numerator and denominator on one page."""
    frames = _pairs(page.panels or [], [panel.box or (0, 0, 0, 0) for panel in panels], _iou, 0.5)
    if page.panels:
        yield "panel_f1", 2 * len(frames), len(page.panels) + len(panels)
        in_place = sum(true == found for true, found in frames.items())
        yield "pages_exact", in_place == len(page.panels) == len(panels), 1

    true_lines = [line for line in page.lines if fold(line.text)]
    lines = [line for line in lines if fold(line.text)]
    wanted, read = [fold(line.text) for line in true_lines], [fold(line.text) for line in lines]
    yield "page_cer", Levenshtein.distance(" ".join(wanted), " ".join(read)), len(" ".join(wanted))
    paired = _pairs(wanted, read, Levenshtein.normalized_similarity, 0.8)
    yield "line_f1", 2 * len(paired), len(wanted) + len(read)

    for index, true in enumerate(true_lines):
        line = lines[paired[index]] if index in paired else None
        named = line is not None and fold(line.speaker or "") == fold(true.speaker or "")
        if true.speaker:
            yield "speaker", named, 1
        if page.panels and true.panel is not None:
            placed = line is not None and line.panel is not None and frames.get(true.panel) == line.panel
            yield "panel_of_line", placed, 1
            if true.speaker:
                yield "end_to_end", named and placed, 1


def _pairs(
    true: Sequence[Item], found: Sequence[Item], alike: Callable[[Item, Item], float], least: float
) -> dict[int, int]:
    """One to one, the most alike first, and in reading order among equals."""
    likeness = {(i, j): alike(a, b) for i, a in enumerate(true) for j, b in enumerate(found)}
    pairs: dict[int, int] = {}
    for i, j in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[i, j] < least:
            break
        if j not in pairs.values():
            pairs.setdefault(i, j)
    return pairs


def _iou(a: Sequence[float], b: Sequence[float]) -> float:
    return float(iou(np.array(a), np.array(b)))
