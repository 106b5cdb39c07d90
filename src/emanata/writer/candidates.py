"""From the decoder's samples to a few whole, distinct lines."""

import logging
import random
import re
from itertools import islice

from rapidfuzz import fuzz

from emanata.errors import EmanataError
from emanata.progress import track
from emanata.script import NARRATOR, Line
from emanata.script.text import fold, printable
from emanata.writer.decoder import Decoder, Sample
from emanata.writer.prompt import Prompt

log = logging.getLogger(__name__)

MAX_COUNT = 50
MAX_ROUNDS = 4
SPARE = 5
TOO_ALIKE = 70  # of 100, by edit distance
_WHOLE_SENTENCES = re.compile(r".*[.!?…]['’)]?(?=\s|$)")
_NOT_SPEECH = re.compile(r"[\[\]<>{}|_\\\ufffd]|https?:")


def write_lines(prompt: Prompt, decoder: Decoder, count: int, seed: int | None = None) -> list[Line]:
    """Up to `count` lines, likeliest first, that repeat neither each other nor the prompt."""
    if not 1 <= count <= MAX_COUNT:
        raise EmanataError(f"the number of lines must be from 1 to {MAX_COUNT}, not {count}")
    batches = decoder.samples(prompt.text(), count + SPARE, random.Random(seed).getrandbits(31))
    samples: list[Sample] = []
    with track(None, "Writing", total=count, unit="line") as bar:
        for batch in islice(batches, MAX_ROUNDS):
            samples += batch
            texts = choose(samples, [text for _, text in prompt.history] + list(prompt.facts))[:count]
            bar.update(len(texts) - bar.n)
            if len(texts) == count:
                break
        else:
            log.warning(
                "only %d of %d lines were usable; try another seed or a larger model", len(texts), count
            )
    return [
        Line(
            id=prompt.line_id,
            kind="narration" if prompt.speaker == NARRATOR else "speech",
            speaker=prompt.speaker,
            text=text.upper() if prompt.capitals else text,
            panel=prompt.panel,
            generated=True,
        )
        for text in texts
    ]


def choose(samples: list[Sample], already_said: list[str]) -> list[str]:
    """The usable samples as whole lines, best first."""
    chosen: list[str] = []
    # A word or two is always likely and seldom worth offering, so those come last.
    for sample in sorted(samples, key=lambda sample: (len(sample.text.split()) < 3, -sample.log_chance)):
        text = _whole_line(sample)
        if text and not any(_alike(text, other) for other in already_said + chosen):
            chosen.append(text)
    return chosen


def _whole_line(sample: Sample) -> str | None:
    text = re.sub(r",$", ".", printable(sample.text))  # prose ends a quotation on a comma
    if not sample.finished:
        sentences = _WHOLE_SENTENCES.match(text)
        text = sentences[0] if sentences else ""
    return text if any(map(str.isalpha, text)) and not _NOT_SPEECH.search(text) else None


def _alike(one: str, other: str) -> bool:
    one, other = fold(one), fold(other)
    quotes = min(len(one), len(other)) >= 20 and fuzz.partial_ratio(one, other) >= 90
    return quotes or fuzz.ratio(one, other) >= TOO_ALIKE
