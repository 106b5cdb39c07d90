"""The paper's network: modalities, content and context in one space, concatenated, under linear heads.

As the heads are linear, a score is a sum of one term per source. So a voice cannot switch the words off,
a missing modality is a missing term, and each term's share of a result can be read off.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from emanata.emotion.network.familiarity import Familiarity
from emanata.emotion.network.layers import WIDTH, Calibration, Content, Projection, Scaler
from emanata.emotion.network.speaker import Gate, Sense
from emanata.emotion.settings import OUTPUTS, ModelSettings

SOURCES = ("text", "voice", "face", "content", "context")
SENSES = {"voice": ("voice", "levels"), "face": ("face",)}  # what is compared with the speaker's mean
STYLES = ("face_style", "voice_style")
NOISE = {"text": 0.7, "voice": 0.8, "face": 0.7}


@dataclass
class Inputs:
    """A batch. What a row lacks is zero, and what no row has may be left out of the mappings."""

    vectors: dict[str, Tensor]
    """By modality, and the context."""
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


class Fusion(nn.Module):
    def __init__(
        self, sizes: Mapping[str, int], topics: int, voice_layers: int = 2, doubts_face: bool = False
    ) -> None:
        """A voice vector is the mean and the deviation of each of `voice_layers`."""
        super().__init__()
        self.sizes = dict(sizes)
        self.doubted = tuple(SENSES) if doubts_face else ("voice",)
        self.scalers = nn.ModuleDict({name: Scaler(size) for name, size in sizes.items()})
        self.text = Projection(sizes["text"], NOISE["text"]) if "text" in sizes else None
        self.senses = nn.ModuleDict(
            {
                sense: Sense(sizes[sense], sum(sizes[name] for name in compared), NOISE[sense])
                for sense, compared in SENSES.items()
                if sense in sizes
            }
        )
        self.content = Content(topics, sum(sizes.get(name, 0) for name in STYLES))
        self.dropout = nn.Dropout(0.2)
        self.heads = nn.Linear(len(SOURCES) * WIDTH, OUTPUTS)
        self.gate = Gate()
        self.familiarity = Familiarity(sizes["voice"] // (2 * voice_layers)) if "voice" in sizes else None
        self.calibration = Calibration(len(SOURCES))

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(settings.sizes, len(settings.topics), settings.voice.pooled_layers, settings.doubts_face)

    def forward(self, inputs: Inputs, trust: Tensor | None = None) -> Outputs:
        """`trust` in each row's speaker mean overrides the gate's."""
        embeddings = self._embeddings(inputs, trust)
        weights = self.heads.weight.view(OUTPUTS, len(SOURCES), WIDTH)
        terms = torch.einsum("rsw,osw->rso", self.dropout(embeddings), weights)
        terms, bias = self.calibration(
            terms, self.heads.bias, inputs.present["voice"], inputs.present["face"]
        )
        return Outputs(embeddings, terms, terms.sum(dim=1) + bias)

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
        if self.familiarity and "voice" in inputs.vectors and not self.training:
            weight = torch.where(inputs.present["voice"], self.familiarity(inputs.vectors["voice"]), 1)
            found |= {sense: found[sense] * weight[:, None] for sense in self.doubted}
        found["content"] = self.content(
            inputs.topic, inputs.style, found["context"], inputs.present["context"]
        )
        return torch.stack(list(found.values()), dim=1)
