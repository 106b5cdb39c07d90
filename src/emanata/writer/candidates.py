"""From a decoder's samples to a few whole, distinct lines."""

import logging
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from rapidfuzz import fuzz

from emanata.errors import EmanataError, ModelError
from emanata.progress import track
from emanata.script import NARRATOR, Feeling, Line
from emanata.script.text import fold, printable
from emanata.writer.decoder import Sample
from emanata.writer.ranking import Offer, ranked
from emanata.writer.speech import NOT_A_TITLE, has_open_quotation, without_directions, without_repeats
from emanata.writer.turn import Turn

log = logging.getLogger(__name__)

COUNT = 3
MAX_COUNT = 50
MAX_ROUNDS = 4
SPARE = 5
TOO_ALIKE = 70  # of 100, by edit distance
_SENTENCE_END = re.compile(rf"{NOT_A_TITLE}(?<!\.)[.!?]['’\"”)]?(?=\s|$)")
_NOT_SPEECH = re.compile(r"[\[\]<>{}|_\\\ufffd]|https?:|^\(.*\)$")

Scorer = Callable[[Sequence[str]], Sequence[Feeling | None]]
"""The feeling of each text."""


class Writer(Protocol):
    """A pretrained model, a trained one or a server."""

    reads_prompt: bool
    """Whether it is shown descriptions, other scenes and others' facts, which it must not merely copy."""

    def drafts(self, turn: Turn, at_once: int, seed: int) -> Iterator[list[Sample]]:
        """Batches of lines while it has any, of `at_once` where that is quicker than one at a time."""

    def log_probabilities(self, turns: Sequence[Turn], label: str = "Scoring") -> np.ndarray | None:
        """Of each turn's line and its ending, given just what `drafts` reads. `None` if it cannot tell."""


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_COUNT:
        raise EmanataError(f"the number of lines must be from 1 to {MAX_COUNT}, not {count}")


def write_lines(
    prompt: Turn,
    decoder: Writer,
    count: int,
    seed: int | None = None,
    *,
    scorer: Scorer | None = None,
    on_line: Callable[[Line], None] | None = None,
) -> list[Line]:
    """Up to `count` lines, best first, that repeat neither each other nor the prompt."""
    check_count(count)
    arrived = None if on_line is None else lambda one: on_line(_line(one, prompt))
    best = best_offers(prompt, decoder, count, seed, scorer, arrived)
    if len(best) < count:
        log.warning("only %d of %d lines were usable; try another seed or a larger model", len(best), count)
    elif scorer and (met := sum(one.meets(prompt.feeling) for one in best)) < count:
        log.warning("the emotion model finds '%s' in %d of these %d lines", prompt.feeling, met, count)
    return [_line(one, prompt) for one in best]


def best_offers(
    turn: Turn,
    writer: Writer,
    count: int,
    seed: int | None = None,
    scorer: Scorer | None = None,
    arrived: Callable[[Offer], None] | None = None,
) -> list[Offer]:
    """What `write_lines` gives, in ordinary case and without its warnings."""
    turn = turn if writer.reads_prompt else replace(turn, examples=(), before=(), pictures=(), others=())
    wanted, at_once = turn.feeling if scorer else None, count + SPARE
    pool: list[Offer] = []
    drawn = 0
    batches = writer.drafts(turn.saying(""), at_once, random.Random(seed).getrandbits(31))
    with track(None, "Lines", total=count, unit="line") as bar:
        while batch := _next_batch(batches, len(pool)):
            # A small model may only read the direction out.
            drafts = [one for one in batch if fold(one.text) != fold(turn.about)]
            fresh = _usable(drafts, turn.said() + [one.text for one in pool], turn.max_length)
            if scorer and wanted and fresh:
                feelings = scorer([one.text for one in fresh])
                fresh = [replace(one, feeling=feeling) for one, feeling in zip(fresh, feelings, strict=True)]
            if arrived:
                for one in fresh:
                    arrived(one)
            pool, drawn = pool + fresh, drawn + len(batch)
            met = min(count, sum(one.meets(wanted) for one in pool))
            bar.update(met - bar.n)
            if drawn >= at_once * (1 if met == count else MAX_ROUNDS):
                break
    return ranked(pool, turn)[:count]


def choose(samples: list[Sample], already_said: list[str]) -> list[str]:
    """The usable samples as whole lines, likeliest first."""
    return [one.text for one in _usable(samples, already_said, None)]


def _next_batch(batches: Iterator[list[Sample]], usable: int) -> list[Sample]:
    """Empty when there are no more. A server that fails midway does not cost the lines that it gave."""
    try:
        return next(batches, [])
    except ModelError as error:
        if not usable:
            raise
        log.warning("%s; choosing among the %d usable so far", error, usable)
        return []


def _usable(samples: list[Sample], already_said: list[str], max_length: int | None) -> list[Offer]:
    usable: list[Offer] = []
    # A word or two is always likely and seldom worth offering, so those yield to a longer likeness.
    for sample in sorted(samples, key=lambda sample: (len(sample.text.split()) < 3, -sample.log_chance)):
        text = _whole_line(sample, max_length)
        if text and not any(_alike(text, other) for other in already_said + [one.text for one in usable]):
            usable.append(Offer(text, sample.log_chance))
    return usable


def _whole_line(sample: Sample, max_length: int | None) -> str | None:
    """A line that was cut off, or is too long, keeps the whole sentences that fit."""
    text = without_repeats(without_directions(printable(sample.text)))
    if sample.finished:
        text = re.sub(r"(?<=\w)[,;:]?$", ".", text)  # prose ends a quotation on a comma
    starts = [text[: found.end()] for found in _SENTENCE_END.finditer(text)]
    starts = [start for start in starts if not has_open_quotation(start)] + [text] * sample.finished
    fitting = [start for start in starts if max_length is None or len(start.upper()) <= max_length]
    text = max(fitting, key=len, default="")
    return text if any(map(str.isalpha, text)) and not _NOT_SPEECH.search(text) else None


def _alike(one: str, other: str) -> bool:
    one, other = fold(one), fold(other)
    quotes = min(len(one), len(other)) >= 20 and fuzz.partial_ratio(one, other) >= 90
    return quotes or fuzz.ratio(one, other) >= TOO_ALIKE


def _line(offer: Offer, turn: Turn) -> Line:
    return Line(
        id=turn.line_id,
        kind="narration" if turn.speaker == NARRATOR else "speech",
        speaker=turn.speaker,
        text=offer.text.upper() if turn.capitals else offer.text,
        panel=turn.panel,
        feeling=offer.feeling,
        generated=True,
    )
