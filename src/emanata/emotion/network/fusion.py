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
            self.familiarity = Familiarity(sizes["voice"] // (2 * settings.voice.pooled_layers))
        self.calibration = Calibration(len(SOURCES))

    def forward(self, inputs: Inputs, trust: Tensor | None = None) -> Outputs:
        """`trust` in each row's speaker mean overrides the gate's."""
        embeddings = self._embeddings(inputs, trust)
        weights = self.heads.weight.view(OUTPUTS, len(SOURCES), WIDTH)
        terms = torch.einsum("rsw,osw->rso", self.dropout(embeddings), weights)
        terms, bias = self.calibration(
            terms, self.heads.bias, inputs.present["voice"], inputs.present["face"]
        )
        strangeness = terms.new_zeros(len(terms))
        if self.familiarity and "voice" in inputs.vectors and not self.training:
            familiarity = self.familiarity(inputs.vectors["voice"])
            terms, bias = self._doubted(terms, bias, familiarity, inputs.present)
            alone = inputs.present["voice"] & ~inputs.present["text"]
            strangeness = alone * (1 - ((familiarity - LEAST_WEIGHT) / (1 - LEAST_WEIGHT)) ** 2)
        return Outputs(embeddings, terms, terms.sum(dim=1) + bias, strangeness)

    def _doubted(
        self, terms: Tensor, bias: Tensor, familiarity: Tensor, present: dict[str, Tensor]
    ) -> tuple[Tensor, Tensor]:
        """An unfamiliar voice gives way to the words. Without words, it gives way to `UNDECIDED`."""
        weight = torch.where(present["voice"], familiarity, 1)[:, None]
        wordless = (~present["text"] & self.tempered)[:, None]
        doubted = torch.tensor([source in self.doubted for source in SOURCES], device=terms.device)
        terms = terms * torch.where(doubted | wordless, weight, 1)[..., None]
        if self.tempered:  # a lecturer's raised eyebrows are no surprise, so the rare emotions yield twice
            rare = torch.tensor([label in RARE for label in (*LABELS, "sentiment")], device=terms.device)
            terms = terms * torch.where((doubted & ~wordless)[..., None] & rare, weight[..., None], 1)
        return terms, torch.where(wordless, torch.lerp(bias.new_tensor(UNDECIDED), bias, weight), bias)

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
        turns = [found.pop(name, nothing) for name in HISTORY]
        if self.history:
            found["context"] = found["context"] + self.history(torch.cat(turns, dim=1))
        return torch.stack(list(found.values()), dim=1)
