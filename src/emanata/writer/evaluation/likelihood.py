"""Measures of the true lines: how likely a system finds them, and what that depends on."""

import functools
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from transformers import AutoTokenizer

from emanata.pretrained import hub_model
from emanata.pretrained.loading import loading
from emanata.writer.evaluation.cases import Comic
from emanata.writer.evaluation.statistics import Values
from emanata.writer.evaluation.systems import System
from emanata.writer.mpdialog.settings import GPT2
from emanata.writer.turn import Turn

CHOICES = 10


def perplexity(system: System, turns: Sequence[Turn]) -> Values:
    """Per GPT-2 token, with one end token a line, whatever the system's own tokens are."""
    units = _units(turns)
    return Values.of(turns, -system.log_probabilities(turns, "Perplexity") / units, units, logarithmic=True)


def with_shuffled_panels(turns: Sequence[Turn], seed: int) -> list[Turn]:
    """Each panel gives way to another of the same comic. Where panels change is left as it was."""
    views = list(dict.fromkeys(view for turn in turns for view in turn.views if view))
    random.Random(seed).shuffle(views)
    swap = {None: None} | dict(zip(views, views[1:] + views[:1], strict=True))
    return [replace(turn, views=tuple(swap[view] for view in turn.views)) for turn in turns]


def ranks(system: System, comic: Comic, turns: Sequence[Turn], seed: int) -> dict[str, Values]:
    """The true line among nine others of its comic, by log-probability per token."""
    choices = [
        [turn, *(turn.saying(other.line) for other in comic.strangers(turn, CHOICES - 1, seed))]
        for turn in turns
    ]
    if any(len(row) < CHOICES for row in choices):
        return {}
    flat = [turn for row in choices for turn in row]
    scores = (system.log_probabilities(flat, "Ranking") / _units(flat)).reshape(-1, CHOICES)
    rank = (scores >= scores[:, :1]).sum(1)
    return {"mean_rank": Values.of(turns, rank), "ranked_first": Values.of(turns, rank == 1)}


def persona_detection(system: System, comic: Comic) -> dict[str, Values]:
    """Whether a line scores higher under its speaker's persona than under another lead's, with no names."""
    turns, rivals = _against_rivals(comic)
    if not turns:
        return {}
    owners = [turn.speaker for turn in turns] + rivals
    both = [turn.nameless(comic.personas[name], name) for turn, name in zip(turns * 2, owners, strict=True)]
    own, other = system.log_probabilities(both, "Persona detection").reshape(2, -1)
    return _balanced(turns, (np.sign(own - other) + 1) / 2)


def turn_order_detection(comic: Comic) -> dict[str, Values]:
    """The rule that reads no words: a line by the scene's opener goes to the lead who more often opens."""
    turns, rivals = _against_rivals(comic)
    if not turns:
        return {}
    opens = {
        name: np.mean([_opened(turn) for turn in turns if turn.speaker == name]) for name in comic.leads()
    }
    ahead = np.sign([opens[turn.speaker] - opens[rival] for turn, rival in zip(turns, rivals, strict=True)])
    return _balanced(turns, (np.where(list(map(_opened, turns)), ahead, -ahead) + 1) / 2)


def _against_rivals(comic: Comic) -> tuple[list[Turn], list[str]]:
    """The leads' lines, each with another lead. A speaker meets each of the others in turn."""
    leads = comic.leads()
    others = {name: cycle([other for other in leads if other != name]) for name in leads}
    turns = [turn for turn in comic.turns if turn.speaker in leads and len(leads) > 1]
    return turns, [next(others[turn.speaker]) for turn in turns]


def _balanced(turns: Sequence[Turn], right: np.ndarray) -> dict[str, Values]:
    by_turn = _balance([(turn.speaker, _opened(turn)) for turn in turns])
    return {
        "persona_detection": Values.of(turns, right, _balance([turn.speaker for turn in turns])),
        "persona_detection_beyond_turns": Values.of(turns, right, by_turn),
    }


def _balance(classes: Sequence[Hashable]) -> np.ndarray:
    counts = Counter(classes)
    return np.array([len(classes) / len(counts) / counts[each] for each in classes])


def _opened(turn: Turn) -> bool:
    return turn.speaker == turn.history[0][0]


def _units(turns: Sequence[Turn]) -> np.ndarray:
    tokens = _unit_tokenizer()([turn.line for turn in turns], split_special_tokens=True)["input_ids"]
    return np.array([len(line) + 1 for line in tokens])


@functools.cache
def _unit_tokenizer() -> Any:
    with loading(GPT2, "a model with a tokenizer"):
        return AutoTokenizer.from_pretrained(hub_model(GPT2, ("*.json", "*.txt")))
