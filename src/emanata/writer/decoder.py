"""A pretrained causal language model that continues a prompt up to the closing quote."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from emanata.pretrained.loading import folder_of, loading, pretrained, pretrained_config
from emanata.progress import track
from emanata.writer.networks import POSITIONS, Parts, load_network
from emanata.writer.speech import has_open_quotation, quotation
from emanata.writer.turn import Turn, one_row

DEFAULT_DECODER = "HuggingFaceTB/SmolLM3-3B"
SMALL_DECODER = "HuggingFaceTB/SmolLM2-360M-Instruct"
CAUSAL = "a causal language model"
MAX_NEW_TOKENS = 40
TEMPERATURE = 0.85
MIN_P = 0.05  # of the likeliest token's probability
USUAL_TOKENS = 16  # past this, the last quarter of a batch is not waited for


@dataclass(frozen=True)
class Sample:
    text: str
    log_chance: float
    """The mean log-probability of its tokens."""
    finished: bool
    """It ended by itself, and was not cut off."""


class PretrainedWriter:
    reads_prompt = True

    def __init__(self, name: str) -> None:
        config = decoder_config(name)
        from transformers import AutoTokenizer

        self.tokenizer = pretrained(AutoTokenizer, name, CAUSAL)
        with loading(name, CAUSAL):
            self.network = load_network(folder_of(name), name, config.model_type)
        self.name = name
        self.room = min(getattr(config, "max_position_embeddings", POSITIONS), POSITIONS) - MAX_NEW_TOKENS

    def encode(self, text: str) -> list[int]:
        """Token ids in which a user's `<|endoftext|>` is plain text. A long prompt keeps its end."""
        return list(self.tokenizer(text, split_special_tokens=True)["input_ids"][-self.room :])

    def drafts(self, turn: Turn, at_once: int, seed: int) -> Iterator[list[Sample]]:
        prompt, rng = self.parts(turn.text(), turn.opening), np.random.default_rng(seed)
        while True:
            yield self._batch(prompt, at_once, rng, turn.max_length or math.inf)

    def parts(self, text: str, opening: str, spare: int = 0) -> Parts:
        """Its tokens, cut after the fixed `opening`, after each paragraph and before the last row."""
        tokens, fixed = self.encode(text)[spare - self.room :], self.encode(opening)
        if is_whole := tokens[: len(fixed) - 1] == fixed[:-1]:
            fixed = fixed if tokens[: len(fixed)] == fixed else fixed[:-1]  # it may merge with what follows
            self.network.preload(tuple(fixed))
        start = len(fixed) if is_whole else 0
        pieces = {
            at: self.tokenizer.decode(tokens[max(0, at - 2) : at]) for at in range(start + 1, len(tokens))
        }
        rows = [at for at, piece in pieces.items() if piece.endswith("\n")]
        cuts = {0, start, *(at for at in rows if pieces[at].endswith("\n\n")), *rows[-1:], len(tokens)}
        return [tuple(tokens[one:other]) for one, other in pairwise(sorted(cuts))]

    def log_probabilities(self, turns: Sequence[Turn], label: str = "Scoring") -> np.ndarray:
        """Of each turn's line and its closing quote, after the prompt that `drafts` continues."""
        return np.array([self._log_probability(turn) for turn in track(turns, label, unit="line")])

    def _log_probability(self, turn: Turn) -> float:
        from scipy.special import log_softmax, logsumexp

        text = one_row(turn.line, len(turn.line)) + '"'
        line = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        line = line[-self.room // 2 :]
        prompt = self.parts(turn.text(), turn.opening, spare=max(0, len(line) - MAX_NEW_TOKENS))
        rows = log_softmax(self.network.follow(prompt, line), axis=1)
        return float(
            rows[range(len(line) - 1), line[:-1]].sum() + logsumexp(rows[-1, self._endings(line[-1])])
        )

    def _endings(self, token: int) -> list[int]:
        """The tokens that end a line just as this one does. Many vocabularies join a newline to `."`."""
        return self._quoting.get(self.tokenizer.decode([token]).partition('"')[0], [token])

    @functools.cached_property
    def _quoting(self) -> dict[str, list[int]]:
        """The tokens that hold a quotation mark, by what comes before it."""
        found = defaultdict(list)
        for piece, token in self.tokenizer.get_vocab().items():
            if '"' in piece:
                found[self.tokenizer.decode([token]).partition('"')[0]].append(token)
        return found

    def _batch(self, prompt: Parts, count: int, rng: np.random.Generator, max_length: float) -> list[Sample]:
        """The prompt is run once, and so is a beginning that several drafts have in common."""
        branches = self.network.branch(prompt)
        tokens: list[list[int]] = [[] for _ in range(count)]
        totals, samples = [0.0] * count, [Sample("", 0.0, finished=False)] * count
        rows = dict.fromkeys(range(count), 0)  # the branch of each draft that is still growing
        for step in track(range(1, MAX_NEW_TOKENS + 1), "Writing", unit="token"):
            for draft, row in rows.items():
                token, log_probability = _draw(branches.logits[row], rng)
                tokens[draft].append(token)
                totals[draft] += log_probability
                samples[draft] = self._sample(tokens[draft], totals[draft] / step)
            growing = {
                draft: (row, tokens[draft][-1])
                for draft, row in rows.items()
                if not samples[draft].finished and len(samples[draft].text) <= max_length
            }
            if step == MAX_NEW_TOKENS or len(growing) <= (count // 4 if step > USUAL_TOKENS else 0):
                break
            distinct = list(dict.fromkeys(growing.values()))
            branches.step([row for row, _ in distinct], [token for _, token in distinct])
            rows = {draft: distinct.index(branch) for draft, branch in growing.items()}
        return samples

    def _sample(self, tokens: list[int], log_probability: float) -> Sample:
        row, row_end, _ = self.tokenizer.decode(tokens, skip_special_tokens=True).partition("\n")
        text, rest = quotation(row)
        finished = bool(row_end) or rest is not None or tokens[-1] in self.tokenizer.all_special_ids
        if finished and has_open_quotation(text):
            text = text.rstrip().removesuffix('"')
        return Sample(text.strip(), log_probability, finished)


def _draw(logits: np.ndarray, rng: np.random.Generator) -> tuple[int, float]:
    """A token by min-p sampling, and its log-probability."""
    logits = logits - logits.max()
    allowed = np.flatnonzero(logits >= np.log(MIN_P))
    weights = np.exp(logits[allowed].astype(float) / TEMPERATURE)
    token = int(rng.choice(allowed, p=weights / weights.sum()))
    return token, float(logits[token] - np.log(np.exp(logits).sum()))


def decoder_config(name: str) -> Any:
    """A model's configuration. One that could not be run is refused before its weights are downloaded."""
    config = pretrained_config(name, CAUSAL)
    from emanata.writer.networks.floats import check_config

    with loading(name, CAUSAL):
        check_config(config, name)
    return config


@functools.lru_cache(maxsize=2)
def load_decoder(name: str) -> PretrainedWriter:
    """A decoder by its Hugging Face name or folder."""
    return PretrainedWriter(name)
