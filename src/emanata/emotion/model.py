"""A whole emotion model: encoders' adapters, topics, fusion network and thresholds, in one folder."""

import functools
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pydantic
import torch
from accelerate import PartialState
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from emanata.emotion.confidence import confidence, evidence
from emanata.emotion.encoders import extraction
from emanata.emotion.encoders.text import TextEncoder
from emanata.emotion.encoders.voice import VoiceEncoder
from emanata.emotion.features import Column, Features, Groups, numbered
from emanata.emotion.network.batches import Batches, scaled
from emanata.emotion.network.fusion import Fusion
from emanata.emotion.settings import NEUTRAL, SENTIMENT, ModelSettings, Part
from emanata.emotion.topics import NO_TOPIC, SHOWN_WORDS, Topics
from emanata.emotion.utterances import LineInScene, in_dialogue
from emanata.errors import ModelError
from emanata.files import atomic, read_text, write_text
from emanata.pretrained import shipped
from emanata.recording.signals import SETTINGS
from emanata.script import MODALITIES

log = logging.getLogger(__name__)

SETTINGS_FILE, WEIGHTS_FILE = "model.json", "model.safetensors"
ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Predictions:
    """A row per utterance."""

    probabilities: np.ndarray
    """Of the six emotions and of neutral."""
    sentiment: np.ndarray
    used: np.ndarray
    """Whether text, voice and face were."""
    contributions: np.ndarray
    """Their shares: how far the result moves without each one's term."""
    top: np.ndarray
    """The number of the likeliest label."""
    evidence: np.ndarray
    confidence: np.ndarray | None
    """The chance that `top` is right, if the model was calibrated for it."""
    embeddings: np.ndarray
    """(rows, sources, width): what the linear heads read."""

    chances = property(lambda self: self.probabilities)  # its released name


@dataclass
class EmotionModel:
    settings: ModelSettings
    network: Fusion
    topics: Topics | None = None
    adapters: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    device: torch.device = field(default_factory=lambda: PartialState().device)

    @classmethod
    def load(cls, folder: Path | None = None) -> Self:
        """A saved model, or the shipped one. Its encoders are fetched when first needed."""
        folder = folder or shipped("emotion")
        if not (folder / SETTINGS_FILE).is_file():
            raise ModelError(
                f"{folder}: not an emotion model; give the folder that `emanata train emotion` wrote"
            )
        try:
            settings = ModelSettings.model_validate_json(read_text(folder / SETTINGS_FILE))
            weights = load_file(folder / WEIGHTS_FILE)
            network = Fusion(settings)
            network.load_state_dict(_under("fusion", weights))
            topics = Topics(settings.vocabulary, weights["topics"].numpy()) if settings.topics else None
        except (pydantic.ValidationError, SafetensorError, OSError, RuntimeError, KeyError) as error:
            raise ModelError(f"{folder}: the emotion model is damaged, or is of another version") from error
        if settings.signals != SETTINGS and {"voice", "face"} & set(settings.sizes):
            log.warning(
                "%s was trained with other voice and face settings; train it again for its best", folder
            )
        return cls(settings, network, topics, {name: _under(name, weights) for name in ("text", "voice")})

    def save(self, folder: Path) -> None:
        parts = {"fusion": self.network.state_dict(), **self.adapters}
        weights = {
            f"{part}.{name}": value.cpu() for part, own in parts.items() for name, value in own.items()
        }
        if self.topics:
            weights["topics"] = torch.from_numpy(self.topics.log_probabilities).contiguous()
        with atomic(folder / WEIGHTS_FILE) as scratch:
            scratch.write_bytes(save(weights))
        write_text(folder / SETTINGS_FILE, self.settings.model_dump_json() + "\n")

    @functools.cached_property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(self.settings.text, self.adapters.get("text", {}), self.device)

    @functools.cached_property
    def voice_encoder(self) -> VoiceEncoder:
        return VoiceEncoder(self.settings.voice, self.adapters.get("voice", {}), self.device)

    def features(self, utterances: Sequence[LineInScene], without: Collection[Part] = ()) -> Features:
        """A modality that is left out is not read at all, so topic, context or style get nothing from it."""
        vectors: dict[str, extraction.Vectors] = {}
        topic = np.full(len(utterances), NO_TOPIC)
        if "text" not in without and any(each.text for each in utterances):
            vectors["text"] = extraction.text_vectors(utterances, self.text_encoder)
            if self.topics and "topic" not in without:
                topic = self.topics.assign([each.text for each in utterances])
        if any(each.scene.kind == "recording" for each in utterances):
            encoder = None if "voice" in without else self.voice_encoder
            vectors |= vars(extraction.delivery_vectors(utterances, encoder, face="face" not in without))
        columns = {name: Column.of(own) for name, own in vectors.items() if any(v is not None for v in own)}
        groups = Groups(
            numbered(each.speaker for each in utterances), numbered(each.context for each in utterances)
        )
        return Features(columns, torch.from_numpy(topic), groups, torch.tensor(in_dialogue(utterances)))

    @torch.no_grad()
    def predict(self, features: Features, without: Collection[Part] = ()) -> Predictions:
        network = self.network.to(self.device).eval()
        batches = Batches(
            network, scaled(features, network), features.groups, {*without, *self.settings.without}
        )
        scores, terms, used, embeddings, strangeness, trust = [], [], [], [], [], []
        for rows in torch.arange(len(features)).split(ROWS_AT_ONCE):
            inputs = batches.inputs(rows, rows)
            outputs = network(inputs)
            scores.append(outputs.scores.cpu())
            embeddings.append(outputs.embeddings.cpu())
            strangeness.append(outputs.strangeness.cpu())
            trust.append(outputs.trust.cpu())
            terms.append(outputs.terms[:, : len(MODALITIES)].cpu())
            used.append(torch.stack([inputs.present[name] for name in MODALITIES], dim=1).cpu())
        parts = scores, terms, used, embeddings, strangeness, trust
        return _predictions(self.settings, *map(torch.cat, parts))

    def topic_words(self, texts: Sequence[str]) -> list[list[str]]:
        """The top words of each text's topic, or none where no topic fits it."""
        if not self.topics:
            return [[] for _ in texts]
        return [
            [] if topic == NO_TOPIC else self.settings.topics[topic][:SHOWN_WORDS]
            for topic in self.topics.fitting(texts)
        ]


def _predictions(
    settings: ModelSettings,
    scores: Tensor,
    terms: Tensor,
    used: Tensor,
    embeddings: Tensor,
    strangeness: Tensor,
    trust: Tensor,
) -> Predictions:
    def results(scores: Tensor) -> Tensor:
        return torch.cat(
            [scores[..., :SENTIMENT].sigmoid(), scores[..., SENTIMENT:].clamp(-3, 3) / 3], dim=-1
        )

    whole = results(scores)
    moved = ((whole[:, None] - results(scores[:, None] - terms)).abs().sum(dim=2) + 1e-6) * used
    shares = moved / moved.sum(dim=1, keepdim=True).clamp(min=1e-9)
    logits = scores[:, :SENTIMENT].numpy()
    if not settings.knows_neutral:  # then a line is neutral unless an emotion is likelier than not
        logits = np.column_stack([logits[:, :NEUTRAL], np.zeros(len(logits))])
    clues = evidence(logits, used.numpy(), trust.numpy())
    return Predictions(
        whole[:, :SENTIMENT].numpy(),
        3 * whole[:, SENTIMENT].numpy(),
        used.numpy(),
        shares.numpy(),
        logits.argmax(axis=1),
        clues,
        confidence(clues, settings.confidence, strangeness.numpy()) if settings.confidence else None,
        embeddings.numpy(),
    )


def _under(part: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(f"{part}."): value for name, value in weights.items() if name.startswith(f"{part}.")
    }
