"""Measures of the true lines: how likely a system finds them, and what that depends on."""

import functools
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from transformers import AutoTokenizer

from emanata.pretrained import hub_model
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
    """Whether a line scores higher under its speaker's facts than under the other lead's, with no names."""
    leads, turns = _two_leads(comic)
    if not turns:
        return {}
    both = [turn.nameless(comic.personas[name], name) for name in leads for turn in turns]
    first, second = system.log_probabilities(both, "Persona detection").reshape(2, -1)
    chosen = (np.sign(first - second) + 1) / 2
    return _balanced(turns, np.where([turn.speaker == leads[0] for turn in turns], chosen, 1 - chosen))


def turn_order_detection(comic: Comic) -> dict[str, Values]:
    """The better of the two rules that read no words: one lead opens the scenes, and the other does not."""
    leads, turns = _two_leads(comic)
    if not turns:
        return {}
    right = np.array([_opened(turn) == (turn.speaker == leads[0]) for turn in turns])
    backwards = np.average(right, weights=_balance([turn.speaker for turn in turns])) < 0.5
    return _balanced(turns, ~right if backwards else right)


def _two_leads(comic: Comic) -> tuple[list[str], list[Turn]]:
    leads = comic.leads()
    return leads, [turn for turn in comic.turns if turn.speaker in leads and len(leads) == 2]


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
    return AutoTokenizer.from_pretrained(hub_model(GPT2, ("*.json", "*.txt")))
