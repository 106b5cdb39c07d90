"""The paper's network: modalities, content and context in one space, concatenated, under linear heads.

As the heads are linear, a score is a sum of one term per source. So a voice cannot switch the words off,
a missing modality is a missing term, and each term's share of a result can be read off.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from emanata.emotion.network.familiarity import LEAST_WEIGHT, Familiarity
from emanata.emotion.network.layers import WIDTH, Calibration, Content, Projection, Scaler
from emanata.emotion.network.speaker import Gate, Sense
from emanata.emotion.settings import LABELS, OUTPUTS, SENTIMENT, ModelSettings

SOURCES = ("text", "voice", "face", "content", "context")
SENSES = {"voice": ("voice", "levels"), "face": ("face",)}  # what is compared with the speaker's mean
HISTORY = ("last turn", "own last turn")
STYLES = ("face_style", "voice_style")
NOISE = {"text": 0.7, "voice": 0.8, "face": 0.7}
DIALOGUE_GAIN = 3.0  # few rows are dialogue, so its layer has to learn faster than the shared ones
# The scores of a voice that tells nothing. Actors show these three far more often than life does, and an
# unfamiliar sound is easily taken for them.
RARE, RARITY = ("surprise", "disgust", "fear"), 2.0
UNDECIDED = [-math.log(SENTIMENT - 1) - RARITY * (label in RARE) for label in LABELS] + [0.0]


@dataclass
class Inputs:
    """A batch. What a row lacks is zero, and what no row has may be left out of the mappings."""

    vectors: dict[str, Tensor]
    """By modality, the context, and the turns of `HISTORY`."""
    present: dict[str, Tensor]
    departures: dict[str, Tensor]
    """By sense: the difference from the speaker's mean."""
    variety: dict[str, Tensor]
    topic: Tensor
    style: Tensor


@dataclass(frozen=True)
class Outputs:
    embeddings: Tensor
    """(rows, sources, width), in the common space."""
    terms: Tensor
    """(rows, sources, outputs)"""
    scores: Tensor
    """(rows, outputs): logits, then sentiment."""
    strangeness: Tensor
    """From 0 to 1, how far a row rests on an unfamiliar voice with no words."""
    trust: Tensor
    """From 0 to 1, how far the gate lets a row be read against its speaker's mean."""


class Fusion(nn.Module):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.sizes = sizes = dict(settings.sizes)
        self.doubted = tuple(SENSES) if settings.doubts_face else ("voice",)
        self.tempered = settings.version > 1
        noise = dict.fromkeys(NOISE, 0.0) if settings.paper else NOISE
        self.scalers = nn.ModuleDict({name: Scaler(size) for name, size in sizes.items()})
        self.text = Projection(sizes["text"], noise["text"]) if "text" in sizes else None
        self.history = nn.Linear(len(HISTORY) * WIDTH, WIDTH, bias=False) if settings.history else None
        if self.history:
            nn.init.zeros_(self.history.weight)  # a model that had none goes on from where it was
        self.dialogue = nn.Linear(sizes["text"], WIDTH) if settings.dialogue and "text" in sizes else None
        for weight in self.dialogue.parameters() if self.dialogue else ():
            nn.init.zeros_(weight)
        self.senses = nn.ModuleDict(
            {
                sense: Sense(sizes[sense], sum(sizes[name] for name in compared), noise[sense])
                for sense, compared in SENSES.items()
                if sense in sizes
            }
        )
        self.content = Content(len(settings.topics), sum(sizes.get(name, 0) for name in STYLES))
        self.dropout = nn.Dropout(0.2)
        self.heads = nn.Linear(len(SOURCES) * WIDTH, OUTPUTS)
        self.gate = Gate()
        self.familiarity = None
        if "voice" in sizes and not settings.paper:
            # A voice vector is the mean and the deviation of each pooled layer.
            self.familiarity = Familiarity(
                sizes["voice"] // (2 * settings.voice.pooled_layers), settings.version
            )
        self.calibration = Calibration(len(SOURCES))

    def forward(self, inputs: Inputs, trust: Tensor | None = None) -> Outputs:
        """`trust` in each row's speaker mean overrides the gate's."""
        embeddings = self._embeddings(inputs, trust)
        weights = self.heads.weight.view(OUTPUTS, len(SOURCES), WIDTH)
        raw = torch.einsum("rsw,osw->rso", self.dropout(embeddings), weights)
        voice, face = inputs.present["voice"], inputs.present["face"]
        terms, bias = self.calibration(raw, self.heads.bias, voice, face)
        strangeness = terms.new_zeros(len(terms))
        if self.familiarity and "voice" in inputs.vectors and not self.training:
            familiarity = self.familiarity(inputs.vectors["voice"])
            by_words = self.calibration(raw, self.heads.bias, voice & False, face & False)
            terms, bias = self._doubted(terms, bias, by_words, familiarity, inputs.present)
            alone = inputs.present["voice"] & ~inputs.present["text"]
            strangeness = alone * (1 - ((familiarity - LEAST_WEIGHT) / (1 - LEAST_WEIGHT)) ** 2)
        gates = [self.gate(inputs.variety[sense]) * inputs.present[sense] for sense in inputs.variety]
        gated = torch.stack([torch.zeros_like(strangeness), *gates]).amax(dim=0)
        return Outputs(embeddings, terms, terms.sum(dim=1) + bias, strangeness, gated)

    def _doubted(
        self,
        terms: Tensor,
        bias: Tensor,
        by_words: tuple[Tensor, Tensor],
        familiarity: Tensor,
        present: dict[str, Tensor],
    ) -> tuple[Tensor, Tensor]:
        """An unfamiliar voice gives way to the words. Without words, it gives way to `UNDECIDED`.

        `by_words` are the terms and the bias as they are calibrated for text alone.
        """
        weight = torch.where(present["voice"], familiarity, 1)[:, None]
        doubted = torch.tensor([source in self.doubted for source in SOURCES], device=terms.device)[:, None]
        if not self.tempered:
            return terms * torch.where(doubted, weight[..., None], 1), bias
        # A lecturer's raised eyebrows are no surprise, and no voice had a true sentiment to learn from.
        # So beside words, the rare emotions and sentiment yield twice.
        weak = torch.tensor([*(label in RARE for label in LABELS), True], device=terms.device)
        has_words = present["text"][:, None]
        trusted = torch.where(has_words & weak, weight**2, weight)[:, None]
        fallback = by_words[0] * (has_words[..., None] & ~doubted)
        fallback_bias = torch.where(has_words, by_words[1], bias.new_tensor(UNDECIDED))
        return torch.lerp(fallback, terms, trusted), torch.lerp(fallback_bias, bias, weight)

    def fitted_on_valid(self) -> list[nn.Parameter]:
        return [*self.gate.parameters(), *self.calibration.parameters()]

    def first_impression(self, sense: str, values: Tensor) -> Tensor:
        """The uncalibrated term of a voice or a face, heard or seen once."""
        weights = self.heads.weight.view(OUTPUTS, len(SOURCES), WIDTH)[:, SOURCES.index(sense)]
        alone = self.senses[sense].get_submodule("alone")
        return alone(values, values.new_ones(len(values), dtype=torch.bool)) @ weights.T

    def _embeddings(self, inputs: Inputs, trust: Tensor | None) -> Tensor:
        nothing = self.heads.weight.new_zeros(len(inputs.topic), WIDTH)
        found = dict.fromkeys(SOURCES, nothing)
        for name, values in inputs.vectors.items():
            present = inputs.present[name]
            if name in SENSES:
                variety = inputs.variety[name]
                own_trust = self.gate(variety) if trust is None else trust * variety[:, -1]
                found[name] = self.senses[name](values, inputs.departures[name], present, own_trust)
            elif self.text:
                found[name] = self.text(values, present)
        found["content"] = self.content(
            inputs.topic, inputs.style, found["context"], inputs.present["context"]
        )
        if self.dialogue and "text" in inputs.vectors:
            own = DIALOGUE_GAIN * self.dialogue(inputs.vectors["text"])
            found["text"] = found["text"] + own * inputs.present["dialogue"][:, None]
        turns = [found.pop(name, nothing) for name in HISTORY]
        if self.history:
            found["context"] = found["context"] + self.history(torch.cat(turns, dim=1))
        return torch.stack(list(found.values()), dim=1)
