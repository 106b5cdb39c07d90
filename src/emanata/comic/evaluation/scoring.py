"""Scoring scenes against the true panels and lines of their pages."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from emanata.comic.evaluation.truth import TruePage
from emanata.comic.panels.scoring import pair_boxes
from emanata.script import Line, Panel, Scene
from emanata.script.text import fold

SAME_LINE = 0.8  # the least similarity


@dataclass(frozen=True)
class Scores:
    """How well pages were read. A score is `None` where the truth lacks what it needs."""

    pages: int
    panel_f1: float | None = None
    pages_exact: float | None = None
    page_cer: float | None = None
    line_f1: float | None = None
    speaker: float | None = None
    panel_of_line: float | None = None
    end_to_end: float | None = None


def score(scenes: Mapping[str, Scene], truth: Sequence[TruePage]) -> Scores:
    """Figures pooled over the pages. `scenes` go by page, and a page without one counts as read empty."""
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    for page in truth:
        scene = scenes.get(page.page)
        panels, lines = (scene.panels, scene.dialogue) if scene else ([], [])
        for figure, hit, total in _counts(page, panels, lines):
            hits[figure] += hit
            totals[figure] += total
    return Scores(
        len(truth), **{name: round(hits[name] / total, 4) for name, total in totals.items() if total}
    )


def baseline(truth: Sequence[TruePage]) -> Scores:
    """What is scored without looking: each page one panel, and nothing read."""
    scenes = {
        page.page: Scene(id=page.page, source=Path(), kind="comic", panels=[Panel(box=(0, 0, *page.size))])
        for page in truth
        if page.size
    }
    return score(scenes, truth)


def _counts(page: TruePage, panels: list[Panel], lines: list[Line]) -> Iterable[tuple[str, int, int]]:
    """Each figure's numerator and denominator on one page."""
    frames = dict(pair_boxes(page.panels or [], [panel.box or (0, 0, 0, 0) for panel in panels]).keys())
    if page.panels:
        yield "panel_f1", 2 * len(frames), len(page.panels) + len(panels)
        in_place = sum(true == found for true, found in frames.items())
        yield "pages_exact", in_place == len(page.panels) == len(panels), 1

    true_lines = [line for line in page.lines if fold(line.text)]
    lines = [line for line in lines if fold(line.text)]
    wanted, read = [fold(line.text) for line in true_lines], [fold(line.text) for line in lines]
    yield "page_cer", Levenshtein.distance(" ".join(wanted), " ".join(read)), len(" ".join(wanted))
    paired = _pair_texts(wanted, read)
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


def _pair_texts(true: list[str], found: list[str]) -> dict[int, int]:
    """One to one, the most alike first, and in reading order among equals."""
    alike = Levenshtein.normalized_similarity
    likeness = {(i, j): alike(a, b) for i, a in enumerate(true) for j, b in enumerate(found)}
    pairs: dict[int, int] = {}
    for i, j in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[i, j] < SAME_LINE:
            break
        if j not in pairs.values():
            pairs.setdefault(i, j)
    return pairs
