"""The steps of naming a book's speakers, and what is written into its lines."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, count, groupby

import numpy as np

from emanata.comic.speakers.book import SpokenLine, SurveyedBook, gather, given_name, is_open, spoken, teaches
from emanata.comic.speakers.clues import name_probabilities
from emanata.script import NARRATOR, Cast, Line, Scene
from emanata.script.cast import resolve

log = logging.getLogger(__name__)


_CAPTION = 0.8  # some artists draw speech in boxes too
_SURE = 0.9
_GUESS = 0.5  # the weight of a figure's place in a cluster, against a person's word

_MOST_FIGURES = 800  # an even sample is grouped, and the rest are recognised from it
_LEAST_LIKENESS = 0.0
_SETTING = 0.03  # how much is left of the direction in which panels differ most
_APART = 2.0  # how much two figures in one panel count against their being one character
_FEWEST_PANELS = 12  # with fewer, what they share is mostly their cast
_NUMBERED = re.compile(r"Character \d+")

_WITHOUT_TAIL, _WITH_TAIL = 6.0, 3.0  # how far that look moves a line from one figure to another
_MERELY_NEAR = 0.3  # the weight of a figure for each line beside it that has no tail


def name_lines(
    scenes: list[Scene], examples: Sequence[Scene], cast: Cast, find: bool, threshold: float
) -> None:
    if not any(is_open(scene, line) for scene in scenes for line in spoken(scene)):
        return
    own = {_labels(scene) for scene in scenes}
    examples = [scene for scene in examples if teaches(scene) and _labels(scene) not in own]
    if not (find or examples or any(map(teaches, scenes)) or any(one.pictures for one in cast.values())):
        log.warning("the examples name no speaker; read them with transcripts, or type the speakers in")
        return
    book = gather(scenes, examples, cast)
    favour_talkers(book)
    found = find_characters(book, cast) if find else {} if examples else _sure_before(book)
    given = {turn.name for turn in book.turns if turn.name and not turn.seen.is_caption}
    names = sorted({*given, *book.portraits.values(), *found.values()})
    table = np.zeros((len(book.turns), 0))
    if names and book.turns:
        table = name_probabilities(book, names, cast, _guesses(book, names, found) if find or found else None)
    narrator, sureness = _narrator(book)
    tailless = Counter(turn.style for turn in book.turns if turn.name and not turn.seen.has_tail)
    for turn, row in zip(book.turns, table, strict=True):
        is_narration = turn.line.kind == "narration" and "kind" in turn.line.corrected
        if turn.is_open and is_narration:
            _write(turn, book, NARRATOR, 1.0, threshold)
        elif turn.is_open and turn.seen.is_caption:
            _write(turn, book, narrator, sureness, threshold)
        elif turn.is_open and turn.line.kind == "narration":
            _write(turn, book, *_taken_for_narration(names, row, tailless[turn.style]), threshold)
        elif turn.is_open:
            _write(turn, book, names[row.argmax()] if names else None, row.max(initial=0), threshold)


def _labels(scene: Scene) -> object:
    """A key for a page and its given names, so that a script used as its own examples counts once."""
    return scene.source.resolve(), scene.page, tuple(given_name(scene, line) for line in scene.lines)


def _sure_before(book: SurveyedBook) -> dict[int, str]:
    """The figures that an earlier run was sure of. They stand in for examples that are not given again."""
    return {
        turn.figure: turn.line.speaker
        for turn in book.turns
        if turn.is_open and turn.figure is not None and turn.line.speaker
        if (turn.line.speaker_confidence or 0) >= _SURE and turn.line.kind == "speech"
    }


def _guesses(book: SurveyedBook, names: list[str], found: dict[int, str]) -> np.ndarray:
    guessed = np.zeros((len(book.looks), len(names)), np.float32)
    for figure, name in found.items():
        guessed[figure, names.index(name)] = _GUESS
    return guessed


def _narrator(book: SurveyedBook) -> tuple[str, float]:
    """Who says what is in a box with no tail: the narrator, unless the examples say otherwise."""
    told = [turn.name for turn in book.turns if turn.name and turn.seen.is_caption]
    weights = {name: float(told.count(name)) for name in set(told)}
    weights[NARRATOR] = weights.get(NARRATOR, 0) + 3 * _CAPTION
    name = max(sorted(weights), key=lambda one: weights[one])
    return name, weights[name] / (len(told) + 3)


def _taken_for_narration(names: list[str], row: np.ndarray, alike: int) -> tuple[str, float]:
    """The reader takes words without a tail for narration. Examples lettered alike may show otherwise."""
    weights = dict(zip(names, alike * row, strict=True))
    weights[NARRATOR] = weights.get(NARRATOR, 0) + 3 * _CAPTION
    name = max(weights, key=lambda one: weights[one])
    return name, weights[name] / (alike + 3)


def _write(
    turn: SpokenLine, book: SurveyedBook, name: str | None, probability: float, threshold: float
) -> None:
    line: Line = turn.line
    speaker = name if probability >= threshold else None
    fields = {
        "speaker": speaker,
        "speaker_confidence": round(float(probability), 3),
        "kind": "narration" if speaker == NARRATOR else "speech",
        "figure": None if turn.figure is None else book.figures[turn.figure].box,
        "off_panel": turn.seen.off_panel and turn.figure is None,
    }
    for field, value in fields.items():
        if field not in line.corrected:
            setattr(line, field, value)


def find_characters(book: SurveyedBook, cast: Cast) -> dict[int, str]:
    """A name for each of some clearly seen figures: a known one, or `Character 1` for the first to speak."""
    seen = list(dict.fromkeys(turn.figure for turn in book.turns if turn.figure is not None))
    known = [(turn.figure, turn.name) for turn in book.turns if turn.name and turn.figure is not None]
    known += book.portraits.items()
    figures = sorted(
        {*seen[:: 1 + len(seen) // _MOST_FIGURES], *(figure for figure, _ in known[:_MOST_FIGURES])}
    )
    groups = _grouped(figures, book)
    least = 1 if len(figures) < 12 else 2 + len(figures) // 60
    names = _inherited(groups, known)
    numbers = (f"Character {number}" for number in count(1))
    for index, group in enumerate(groups):
        if index in names or len(group) >= least:
            name = next(numbers)  # a named group uses up its number, so that a rename shifts no others
            names.setdefault(index, resolve(name, cast) or name)
    return {figure: name for index, name in names.items() for figure in groups[index]}


def _without_setting(book: SurveyedBook) -> np.ndarray:
    """Embeddings with less of what a panel's figures share, such as its light and background."""
    looks = book.looks.astype(float)
    shared = np.array([looks[panel].mean(0) for panel in book.panels if len(panel) > 1])
    if len(shared) >= _FEWEST_PANELS:
        scatter = shared.T @ shared
        damping = _SETTING * np.linalg.norm(shared, 2) ** 2 + 1e-9
        looks = np.linalg.solve(scatter / damping + np.eye(len(scatter)), looks.T).T
    return looks / (np.linalg.norm(looks, axis=1, keepdims=True) + 1e-9)


def _grouped(figures: list[int], book: SurveyedBook) -> list[list[int]]:
    """Cluster figures by average linkage, with a penalty for joining two that speak in one panel."""
    looks = _without_setting(book)[figures]
    likeness = looks @ looks.T
    meetings = np.zeros_like(likeness)
    place = {figure: index for index, figure in enumerate(figures)}
    for _, turns in groupby(book.turns, lambda turn: (turn.page, turn.line.panel)):
        for one, other in combinations({place[turn.figure] for turn in turns if turn.figure in place}, 2):
            meetings[one, other] = meetings[other, one] = 1
    groups = [[figure] for figure in figures]
    sizes = np.ones(len(figures))
    np.fill_diagonal(likeness, -np.inf)
    for _ in figures[1:]:
        scores = likeness / np.outer(sizes, sizes) - _APART * meetings / np.minimum.outer(sizes, sizes)
        kept, gone = sorted(np.unravel_index(scores.argmax(), scores.shape))
        if scores[kept, gone] < _LEAST_LIKENESS:
            break
        for sums in (likeness, meetings):
            sums[kept] += sums[gone]
            sums[:, kept] = sums[kept]
        likeness[gone] = likeness[:, gone] = likeness[kept, kept] = -np.inf
        sizes[kept] += sizes[gone]
        groups[kept], groups[gone] = groups[kept] + groups[gone], []
    return [group for group in groups if group]


def _inherited(groups: list[list[int]], known: list[tuple[int, str]]) -> dict[int, str]:
    """A group takes the name that people gave its figures, unless that name is mostly another group's."""
    group_of = {figure: index for index, group in enumerate(groups) for figure in group}
    tally = Counter((group_of[figure], name) for figure, name in known if figure in group_of)
    names: dict[int, str] = {}
    best: dict[str, int] = {}
    for (index, name), times in tally.most_common():
        # Moving a line from one numbered character to another renames neither.
        if not _NUMBERED.fullmatch(name) and 2 * times >= best.setdefault(name, times):
            names.setdefault(index, name)
    return names


def favour_talkers(book: SurveyedBook) -> None:
    """Move each line's links towards the figures that look as if they were talking."""
    talking = _talking(book)
    for turn in book.turns:
        if turn.links:
            figures, before = list(turn.links), np.array(list(turn.links.values()))
            moved = before * np.exp((_WITH_TAIL if turn.seen.has_tail else _WITHOUT_TAIL) * talking[figures])
            moved *= before.sum() / (moved.sum() + 1e-12)
            turn.links = dict(zip(figures, moved.tolist(), strict=True))


def _talking(book: SurveyedBook) -> np.ndarray:
    """Ridge regression from a figure's look to whether it speaks, both taken against its panel's mean."""
    looks, speaks = book.looks[: len(book.figures)].astype(float), np.zeros(len(book.figures))
    weights = np.array([figure.presence for figure in book.figures]) + 1e-6
    for turn in book.turns:
        speaks[list(turn.links)] += list(turn.links.values())
        weights[list(turn.links)] *= 1 if turn.seen.has_tail else _MERELY_NEAR
    speaks = speaks.clip(max=1)
    for panel in book.panels:
        for values in looks, speaks:
            values[panel] -= np.average(values[panel], axis=0, weights=weights[panel])
    weighted = looks.T * weights
    solved = np.linalg.solve(weighted @ looks + np.eye(looks.shape[1]), weighted)
    talking = looks @ (solved @ speaks)
    for panel in book.panels:  # each panel is judged by what the others teach
        own = looks[panel] @ solved[:, panel]
        talking[panel] = np.linalg.solve(np.eye(len(panel)) - own, talking[panel] - own @ speaks[panel])
    return talking
