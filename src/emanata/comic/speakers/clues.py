"""The clues to each line's speaker, and how they are weighed into probabilities.

The clues are the figure, who else is in the panel, turn-taking, the words and the layout. Cross-validation on
the lines whose speakers are known shows how far each clue can be trusted.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax

from emanata.comic.speakers.book import SpokenLine, SurveyedBook
from emanata.comic.speakers.recognition import familiarity, recognise, recognise_in_company, votes
from emanata.script import Cast
from emanata.script.text import fold

# The weight of each clue before a comic's own examples adjust it, rounded from fits to held-back pages.
WEIGHTS = {
    "looks": 0.7,
    "in_company": 0.5,
    "looks_along_tail": 0.4,
    "colours": 0.25,
    "nearest": 2.7,
    "talkative": -0.45,
    "present": 0.8,
    "present_unseen": 0.6,
    "same_figure": 0.2,
    "other_figure": -1.2,
    "runs_on": 0.2,
    "answers": -0.4,
    "named": -2.0,
    "named_nearby": 0.6,
    "words": 0.6,
    "side": 0.6,
    "balloon": 0.1,
    "lettering": 1.0,
    "place": 1.3,
    "stranger": -2.0,
    "stranger_seen": 0.5,
}
_NEARBY = 8  # lines each way that tell who is in the scene
_SAME_DRAWING = 0.06  # how far the thumbnails' correlation may fall short of 1
_SAME_SPOT = 0.1  # of a panel's width
_MOST_PLACES = 600
_RUNS_ON = re.compile(r"(\.\.|…|[,\-–—:])\s*$")

_FOLDS = 5
# A few pages show only some of the cast, in some of their moods, and nothing in them reveals that.
_FIRST_TRUST, _ENOUGH_PAGES = 0.6, 10
_FIRMLY, _LOOSELY = 80.0, 10.0  # how the weights keep to their usual values


def clues(
    book: SurveyedBook, voted: np.ndarray, teachers: Sequence[SpokenLine], names: list[str], cast: Cast
) -> np.ndarray:
    """An array by line, name and clue. One more name, the last, stands for anybody else."""
    turns = book.turns
    counts = Counter(turn.name for turn in teachers)
    usual = np.array([counts[name] + 1.0 for name in names]) / (len(teachers) + len(names))
    shown = np.array([[sum(turn.links.values())] for turn in turns])
    has_tail = np.array([[turn.seen.has_tail] for turn in turns])
    looks = _through_links(turns, recognise(book.looks, voted))
    in_company = _through_links(turns, recognise_in_company(book, voted)) + (1 - shown) * usual
    colours = _through_links(turns, recognise(book.colours, voted))
    beliefs = looks + (1 - shown) * usual
    found = {
        "looks": np.log(beliefs),
        "in_company": np.log(in_company / beliefs).clip(-3, 3),
        "looks_along_tail": np.log(beliefs / beliefs.max(1, keepdims=True)) * has_tail,
        "colours": np.log((colours + (1 - shown) * usual) / usual),
        "nearest": _through_links(turns, familiarity(book.looks, voted)),
        "talkative": np.log(usual) * np.ones_like(shown),
    }
    taught = {id(turn) for turn in teachers}
    for index, turn in enumerate(turns):
        if id(turn) in taught:
            looks[index] = beliefs[index] = np.array(names) == turn.name
    present = np.log(_company(turns, looks, usual) / usual)
    found |= {"present": present * shown, "present_unseen": present * (1 - shown)}
    found |= _turn_taking(turns, beliefs) | _mentions(turns, names, cast)
    found |= {
        "words": _habits(turns, teachers, names, [set(fold(turn.line.text).split()) for turn in turns]),
        "side": _habits(turns, teachers, names, [_side(turn) for turn in turns]),
        "balloon": _habits(turns, teachers, names, [_balloon(turn) for turn in turns]),
        "lettering": _lettering(turns, taught, names),
        "place": np.log(_by_place(turns, taught, names, usual) / usual),
    }
    table = np.zeros((len(turns), len(names) + 1, len(WEIGHTS)), np.float32)
    for column, clue in enumerate(WEIGHTS):
        if clue in found:
            table[:, :-1, column] = found[clue]
    table[:, -1, -2:] = np.hstack([np.ones_like(shown), shown])
    return _pooled_over_joins(turns, table)


def _through_links(turns: list[SpokenLine], by_figure: np.ndarray) -> np.ndarray:
    return np.array([np.array(list(turn.links.values())) @ by_figure[list(turn.links)] for turn in turns])


def _company(turns: list[SpokenLine], looks: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Each name's share of the speakers in the panels around."""
    company = np.tile(usual, (len(turns), 1))
    for index, turn in enumerate(turns):
        for other in range(max(0, index - _NEARBY), min(len(turns), index + _NEARBY + 1)):
            if not _same_panel(turn, turns[other]):
                company[index] += (
                    looks[other] * 0.8 ** abs(other - index) * 0.5 ** abs(turns[other].page - turn.page)
                )
    return company / company.sum(1, keepdims=True)


def _turn_taking(turns: list[SpokenLine], beliefs: np.ndarray) -> dict[str, np.ndarray]:
    """Each clue sums the beliefs about the lines that stand in one relation to this one."""
    found = {clue: np.zeros_like(beliefs) for clue in ("same_figure", "other_figure", "runs_on", "answers")}
    for second, turn in enumerate(turns):
        for first in range(max(0, second - 3), second):
            for clue in _relations(turns[first], turn, is_next=second == first + 1):
                found[clue][first] += beliefs[second]
                found[clue][second] += beliefs[first]
    return {clue: np.minimum(sums, 1) for clue, sums in found.items()}


def _relations(first: SpokenLine, second: SpokenLine, is_next: bool) -> list[str]:
    if first.page != second.page or _leader(first) == _leader(second):
        return []
    relations = []
    if _same_panel(first, second) and (first.figure, second.figure) != (None, None):
        relations.append("same_figure" if first.figure == second.figure else "other_figure")
    before, after = first.line.text.strip(), second.line.text.strip()
    if is_next and (_RUNS_ON.search(before) or after.startswith(("..", "…"))):
        relations.append("runs_on")
    elif is_next and re.search(r"[?？]\W*$", before):
        relations.append("answers")
    return relations


def _mentions(turns: list[SpokenLine], names: list[str], cast: Cast) -> dict[str, np.ndarray]:
    """Clues from the names that occur in the lines.

    People seldom say their own name, and often that of whoever speaks before or after them.
    """
    called = [[fold(one) for one in (name, *(cast[name].aliases if name in cast else ()))] for name in names]
    texts = [f" {fold(turn.line.text)} " for turn in turns]
    named = np.array([[any(f" {one} " in text for one in ways) for ways in called] for text in texts], float)
    nearby = np.zeros_like(named)
    for index in range(1, len(turns)):
        if turns[index].page == turns[index - 1].page:
            nearby[index] += named[index - 1]
            nearby[index - 1] += named[index]
    return {"named": named, "named_nearby": np.minimum(nearby, 1)}


def _habits(
    turns: list[SpokenLine], teachers: Sequence[SpokenLine], names: list[str], traits: list[set[str]]
) -> np.ndarray:
    """Naive Bayes: how much likelier each name is on the examples that share a line's traits."""
    taught = {id(turn) for turn in teachers}
    counts: dict[str, np.ndarray] = {}
    for turn, own in zip(turns, traits, strict=True):
        for trait in ("", *own) if id(turn) in taught else ():
            counts.setdefault(trait, np.zeros(len(names)))[names.index(turn.name or "")] += 1
    usual = counts.pop("", np.zeros(len(names))) + 1
    usual /= usual.sum()
    lifts = {trait: np.log((count / usual + 6) / (count.sum() + 6)) for trait, count in counts.items()}
    nothing = np.zeros(len(names))
    return np.array(
        [sum((lifts.get(one, nothing) for one in own), nothing) / max(1, len(own)) ** 0.5 for own in traits]
    )


def _side(turn: SpokenLine) -> set[str]:
    """Which side of the panel the speaker is on. In many strips each character keeps to one."""
    return {"left" if turn.side < 0 else "right"} if abs(turn.side) > 0.1 else set()


def _balloon(turn: SpokenLine) -> set[str]:
    """A balloon's colour and tail, as features.

    A character may have balloons of its own colour, or be an announcer who is seldom shown.
    """
    seen = turn.seen
    colour = seen.paper and tuple(round(channel / 64) for channel in seen.paper)
    return {f"{colour}", f"{colour} {seen.has_tail} {seen.off_panel}"}


def _lettering(turns: list[SpokenLine], taught: set[int], names: list[str]) -> np.ndarray:
    """How much likelier each name is to be lettered as a line is. An unseen voice is known by little else."""
    styles, which = np.unique([turn.style for turn in turns], return_inverse=True)
    counts = np.zeros((len(styles), len(names)))
    for turn, style in zip(turns, which, strict=True):
        if id(turn) in taught:
            counts[style, names.index(turn.name or "")] += 1
    common = (counts.sum(1, keepdims=True) + 1) / (counts.sum() + len(styles))
    return np.log((counts / common + 2) / (counts.sum(0) + 2)).clip(-3)[which]


def _by_place(turns: list[SpokenLine], taught: set[int], names: list[str], usual: np.ndarray) -> np.ndarray:
    """Where a strip uses one drawing again and again: who spoke in it, and from that spot, before."""
    known = [index for index, turn in enumerate(turns) if id(turn) in taught and turn.seen.backdrop]
    ours = [index for index, turn in enumerate(turns) if turn.seen.backdrop]
    probabilities = np.tile(usual, (len(turns), 1))
    if not known:
        return probabilities
    known = known[:: 1 + len(known) // _MOST_PLACES]
    colours = np.array([turns[index].seen.backdrop for index in ours], np.float32).reshape(len(ours), -1, 3)
    pictures = (colours - np.median(colours, axis=1, keepdims=True)).reshape(len(ours), -1)
    pictures /= np.linalg.norm(pictures, axis=1, keepdims=True) + 1
    theirs = np.searchsorted(ours, known)
    same = np.exp(-(((1 - pictures @ pictures[theirs].T) / _SAME_DRAWING) ** 2))
    styles = np.unique([turns[index].style for index in ours], return_inverse=True)[1]
    same *= np.where(styles[:, None] == styles[theirs], 1, 0.05)
    spots = np.array([turns[index].seen.target or turns[index].seen.place for index in ours]) * (1, 0.5)
    near = np.exp(-cdist(spots, spots[theirs], "sqeuclidean") / (2 * _SAME_SPOT**2))
    said = np.array([np.array(names) == turns[index].name for index in known])
    for likeness in (same, same * near):
        probabilities[ours] = (likeness @ said + probabilities[ours]) / (likeness.sum(1, keepdims=True) + 1)
    return probabilities


def _pooled_over_joins(turns: list[SpokenLine], table: np.ndarray) -> np.ndarray:
    """Pool the clues of joined balloons, so that they get the same speaker."""
    groups: dict[tuple[int, str], list[int]] = {}
    for index, turn in enumerate(turns):
        groups.setdefault(_leader(turn), []).append(index)
    for members in groups.values():
        table[members] = table[members].mean(0)
    return table


def _leader(turn: SpokenLine) -> tuple[int, str]:
    return turn.page, turn.seen.joined_to or turn.line.id


def _same_panel(one: SpokenLine, other: SpokenLine) -> bool:
    return (one.page, one.line.panel) == (other.page, other.line.panel)


def name_probabilities(
    book: SurveyedBook, names: list[str], cast: Cast, guessed: np.ndarray | None = None
) -> np.ndarray:
    """The probability of each name on each line. `guessed` adds votes for looks that no person has named."""
    teachers = [turn for turn in book.turns if turn.name and not turn.seen.is_caption]
    weights = np.array(list(WEIGHTS.values()))
    voted = votes(book, teachers, names)
    pages, trust = len({turn.page for turn in teachers}), 1.0
    if guessed is None and not book.portraits:
        trust = min(1.0, _FIRST_TRUST + (1 - _FIRST_TRUST) * pages / _ENOUGH_PAGES)
    if guessed is not None:
        voted = np.where(voted.any(1, keepdims=True), voted, guessed)
    elif pages >= _FOLDS:
        weights = _adjusted(*_held_out(book, teachers, names, cast), weights)
    return trust * softmax(clues(book, voted, teachers, names, cast) @ weights, axis=1)[:, :-1]


def _held_out(
    book: SurveyedBook, teachers: list[SpokenLine], names: list[str], cast: Cast
) -> tuple[np.ndarray, np.ndarray]:
    """The clues for each example as they would be if its run of pages were unnamed, and the right answers."""
    tables, answers = [], []
    taught = {id(turn) for turn in teachers}
    for pages in np.array_split(sorted({turn.page for turn in teachers}), _FOLDS):
        others = [turn for turn in teachers if not pages[0] <= turn.page <= pages[-1]]
        known = {turn.name for turn in others} | set(book.portraits.values())
        part = replace(book, turns=[turn for turn in book.turns if id(turn) in taught])
        table = clues(part, votes(book, others, names), others, names, cast)
        for turn, row in zip(teachers, table, strict=True):
            if pages[0] <= turn.page <= pages[-1]:
                tables.append(row)
                answers.append(names.index(turn.name or "") if turn.name in known else len(names))
    return np.array(tables), np.array(answers)


def _adjusted(table: np.ndarray, answers: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Refit the weights to this book's examples.

    Each clue's weight stays near its `usual` one. The overall scale and the terms for an unknown speaker,
    which a few examples estimate well, move more freely.
    """
    known = _fitted(table, answers, usual, _FIRMLY)[:-2]
    summed = np.dstack([table[..., :-2] @ known, table[..., -2:]])
    scale, *stranger = _fitted(summed, answers, np.array([1, *usual[-2:]]), _LOOSELY)
    return np.array([*max(scale, 0.1) * known, *stranger])


def _fitted(table: np.ndarray, answers: np.ndarray, usual: np.ndarray, pull: float) -> np.ndarray:
    """Fit a conditional logit model, regularised towards the usual weights."""
    right = np.eye(table.shape[1])[answers]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(table @ weights, axis=1)
        drift = weights - usual
        slope = np.tensordot(np.exp(logs) - right, table) + pull * drift
        return pull / 2 * drift @ drift - np.sum(logs * right), slope

    return minimize(loss, usual, jac=True, method="L-BFGS-B").x
