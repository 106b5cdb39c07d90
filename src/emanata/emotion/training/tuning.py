"""Stage one: tune an encoder's adapters on the labels, through a linear head that is then thrown away."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from emanata import cache
from emanata.emotion.encoders import extraction
from emanata.emotion.encoders.base import STATES, Encoder
from emanata.emotion.encoders.text import TextEncoder
from emanata.emotion.encoders.voice import VoiceEncoder
from emanata.emotion.settings import OUTPUTS
from emanata.emotion.training.loop import Stage, TrainingRun, run_stage
from emanata.emotion.training.losses import label_loss, prior
from emanata.emotion.utterances import LineInScene, label_rows
from emanata.errors import EmanataError

BATCH = 24
BATCHES_SORTED_TOGETHER = 25
ADAPTER_RATE, HEAD_RATE = 5e-4, 3e-4
SAMPLE = 480  # rows per table that judge a pass, and twice those that scale the head's inputs
REPEATS_OF_A_PROMPT = 20


@dataclass(frozen=True)
class TuningExample:
    key: str
    length: int
    utterance: LineInScene


def text_examples(encoder: TextEncoder, utterances: Sequence[LineInScene]) -> list[TuningExample]:
    """Sentences that actors repeat in every emotion are left out: their labels are not about the words."""
    spoken = Counter(each.text for each in utterances if each.scene.kind == "recording")
    own_words = [each for each in utterances if spoken[each.text] < REPEATS_OF_A_PROMPT]
    pieces = (extraction.text_pieces(encoder, each) for each in own_words)
    return _examples(encoder, own_words, pieces, extraction.TEXTS_AT_ONCE)


def voice_examples(encoder: VoiceEncoder, utterances: Sequence[LineInScene]) -> list[TuningExample]:
    recorded = [each for each in utterances if each.scene.kind == "recording"]
    heard = extraction.signals(recorded, voice=True, face=False)
    pieces = (extraction.voice_pieces(encoder, each) for each in heard)
    return _examples(encoder, recorded, pieces, extraction.SOUNDS_AT_ONCE)


def tune(
    name: str,
    encoder: Encoder,
    examples: list[TuningExample],
    epochs: int,
    most: int | None,
    run: TrainingRun,
) -> None:
    """`most` caps the rows of one table in a pass."""
    train = [example for example in examples if example.utterance.split == "train"]
    valid = [example for example in examples if example.utterance.split == "valid"]
    if not train:
        return
    rng = np.random.default_rng(run.seed)
    head = _Head(encoder, _batches(train, SAMPLE // 2, rng)).to(encoder.device)
    judges = _batches(valid or train, SAMPLE, rng)

    def loss(batch: list[TuningExample]) -> Tensor:
        return label_loss(head(_pooled(encoder, batch)), _labels(batch).to(encoder.device)).mean()

    adapters = [parameter for parameter in encoder.upper.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(
        [{"params": adapters, "lr": ADAPTER_RATE}, {"params": head.parameters(), "lr": HEAD_RATE}]
    )
    stage = Stage(
        name,
        epochs,
        optimizer,
        batches=lambda rng: _batches(train, most, rng),
        loss=loss,
        valid_loss=lambda: float(np.mean([loss(batch).item() for batch in judges])),
    )
    run_stage(stage, run)


class _Head(nn.Module):
    """Linear on standardised inputs, and zero at first so that its early errors do not bend the encoder."""

    mean: Tensor
    deviation: Tensor

    @torch.no_grad()
    def __init__(self, encoder: Encoder, batches: list[list[TuningExample]]) -> None:
        super().__init__()
        sample = torch.cat([_pooled(encoder, batch) for batch in batches])
        deviation = sample.std(dim=0, correction=0)
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("deviation", (deviation + deviation.median()) / 2 + 1e-4)
        self.weight = nn.Parameter(torch.zeros(sample.shape[1], OUTPUTS))
        self.bias = nn.Parameter(prior(torch.cat([_labels(batch) for batch in batches])))

    def forward(self, pooled: Tensor) -> Tensor:
        return (pooled - self.mean) / self.deviation @ self.weight + self.bias


def _examples(
    encoder: Encoder, utterances: Sequence[LineInScene], pieces: Iterator[list[np.ndarray]], at_once: int
) -> list[TuningExample]:
    examples = []
    for chunk in extraction.chunks(utterances, at_once, "Running the frozen layers"):
        cut = zip(chunk, islice(pieces, len(chunk)), strict=True)
        pairs = [(utterance, piece) for utterance, own in cut for piece in own]
        lengths = encoder.store_states([piece for _, piece in pairs])
        for (utterance, piece), length in zip(pairs, lengths, strict=True):
            examples.append(TuningExample(encoder.key(piece), length, utterance))
    return examples


def _batches(
    examples: list[TuningExample], most: int | None, rng: np.random.Generator
) -> list[list[TuningExample]]:
    """Shuffled batches, each of examples of like length."""
    taken: Counter[str] = Counter()
    chosen = []
    for index in rng.permutation(len(examples)):
        table = examples[index].utterance.table
        taken[table] += 1
        if most is None or taken[table] <= most:
            chosen.append(examples[index])
    chosen = [chosen[index] for index in rng.permutation(len(chosen))]
    span = BATCH * BATCHES_SORTED_TOGETHER
    for first in range(0, len(chosen), span):
        chosen[first : first + span] = sorted(chosen[first : first + span], key=lambda each: each.length)
    return [chosen[first : first + BATCH] for first in rng.permutation(range(0, len(chosen), BATCH))]


def _labels(batch: list[TuningExample]) -> Tensor:
    return torch.from_numpy(label_rows([example.utterance for example in batch]))


def _pooled(encoder: Encoder, batch: list[TuningExample]) -> Tensor:
    states = []
    for example in batch:
        arrays = cache.load(STATES, example.key)
        if arrays is None:
            raise EmanataError("the cache was cleared during training; run the same command to carry on")
        states.append(arrays["states"])
    # A batch is sorted by length, and its longest rows can be far longer than the rest.
    long = sum(len(each) > 1.25 * len(states[len(states) // 2]) for each in states)
    parts = [states[: len(states) - long], states[len(states) - long :]]
    return torch.cat([encoder.tuned(part)[1] for part in parts if part])


Example = TuningExample  # its released name
