"""A pretrained causal language model that continues a prompt up to the closing quote."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emanata.pretrained.loading import folder_of, loading, pretrained, pretrained_config
from emanata.progress import track
from emanata.writer.networks import POSITIONS, load_network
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
        return self.samples(turn.text(), at_once, seed, turn.max_length)

    def samples(
        self, prompt: str, at_once: int, seed: int, max_length: int | None = None
    ) -> Iterator[list[Sample]]:
        """Endless batches of continuations."""
        tokens, rng = self.encode(prompt), np.random.default_rng(seed)
        while True:
            yield self._batch(tokens, at_once, rng, max_length or math.inf)

    def log_probabilities(self, turns: Sequence[Turn], label: str = "Scoring") -> np.ndarray:
        """Of each turn's line and its closing quote, after the prompt that `drafts` continues."""
        return np.array([self._log_probability(turn) for turn in track(turns, label, unit="line")])

    def _log_probability(self, turn: Turn) -> float:
        from scipy.special import log_softmax, logsumexp

        text = one_row(turn.line, len(turn.line)) + '"'
        line = self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        line = line[-self.room // 2 :]
        prompt = self.encode(turn.text())[len(line) - self.room - MAX_NEW_TOKENS :]
        rows = log_softmax(self.network.follow(tuple(prompt[:-1]), [prompt[-1], *line[:-1]]), axis=1)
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

    def _batch(
        self, prompt: list[int], count: int, rng: np.random.Generator, max_length: float
    ) -> list[Sample]:
        """The prompt is run once, and its state shared among the continuations."""
        branches = self.network.branch(tuple(prompt[:-1]), count)
        tokens, totals = [prompt[-1:] for _ in range(count)], [0.0] * count
        samples, rows = [Sample("", 0.0, finished=False)] * count, list(range(count))
        for step in track(range(MAX_NEW_TOKENS), "Writing", unit="token"):
            for row, logits in zip(rows, branches.step(rows, [tokens[row][-1] for row in rows]), strict=True):
                token, log_probability = _draw(logits, rng)
                tokens[row].append(token)
                totals[row] += log_probability
                samples[row] = self._sample(tokens[row][1:], totals[row] / (step + 1))
            rows = [row for row in rows if not samples[row].finished and len(samples[row].text) <= max_length]
            if len(rows) <= (count // 4 if step >= USUAL_TOKENS else 0):
                break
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
