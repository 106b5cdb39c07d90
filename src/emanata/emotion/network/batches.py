"""Batches for the network. What a row takes from its speaker and its video is worked out for all rows first,
so that no result depends on which rows share a batch."""

from collections.abc import Collection
from dataclasses import replace

import torch
from torch import Tensor

from emanata.emotion.features import Column, Features, Groups
from emanata.emotion.network.fusion import HISTORY, SENSES, STYLES, Fusion, Inputs
from emanata.emotion.network.speaker import variety
from emanata.emotion.settings import OUTPUTS, SENTIMENT, Part
from emanata.emotion.topics import NO_TOPIC
from emanata.script import MODALITIES


def scaled(features: Features, network: Fusion) -> Features:
    """The columns that the network knows, standardised."""
    columns = {
        name: Column(network.scalers[name](column.values), column.index)
        for name, column in features.columns.items()
        if name in network.scalers
    }
    return replace(features, columns=columns)


class Batches:
    """Draws batches from scaled features, under one grouping into speakers and videos."""

    def __init__(
        self, network: Fusion, features: Features, groups: Groups, without: Collection[Part]
    ) -> None:
        self.network, self.features, self.without = network, features, without
        self.device = network.heads.weight.device
        columns = features.columns
        speakers = torch.arange(len(features)) if "speaker" in without else groups.speaker
        self.means = {
            name: column.group_means(speakers)[0] for name, column in columns.items() if name != "text"
        }
        self.senses = [sense for sense in SENSES if sense in columns and sense not in without]
        logits = self._first_impressions()
        self.variety = {sense: variety(logits, features.has(sense), speakers) for sense in self.senses}
        has_context = "text" in columns and "context" not in without
        self.context = columns["text"].group_means(groups.context) if has_context else None
        self.preceding = features.preceding() if has_context and network.history else None

    def inputs(self, words: Tensor, delivery: Tensor, hidden: Tensor | None = None) -> Inputs:
        """The words of some rows with the voice and face of others; outside training, the same rows.

        `hidden` has a column for each of text, voice and face, to leave out per row.
        """
        shown = dict(
            zip(MODALITIES, torch.ones(3, len(words)) > 0 if hidden is None else ~hidden.T, strict=True)
        )
        columns, nobody = self.features.columns, torch.zeros(len(words), dtype=torch.bool)
        vectors: dict[str, Tensor] = {}
        present: dict[str, Tensor] = dict.fromkeys((*MODALITIES, "context", "dialogue"), nobody)
        for name in MODALITIES:
            if name in columns and name not in self.without:
                rows = words if name == "text" else delivery
                vectors[name], present[name] = (
                    columns[name].take(rows),
                    columns[name].present[rows] & shown[name],
                )
        if self.context:
            means, counts = self.context
            # Drawn towards the average video when there are few lines to go by.
            vectors["context"] = means.take(words) * (1 - 1 / counts[words].clamp(min=1))[:, None]
            present["context"] = (counts[words] > 1) & shown["text"]
            present["dialogue"] = self.features.dialogue[words] & present["context"] & present["text"]
        if self.preceding is not None:
            for turn, rows in zip(HISTORY, self.preceding[words].unbind(1), strict=True):
                vectors[turn], present[turn] = columns["text"].take(rows), (rows >= 0) & present["context"]
        topic = torch.where(
            shown["text"] & ("topic" not in self.without), self.features.topic[words], NO_TOPIC
        )
        style = self._style(delivery, {"face_style": shown["face"], "voice_style": shown["voice"]})
        return Inputs(
            self._moved(vectors),
            self._moved(present),
            self._moved({sense: self._departure(sense, delivery) for sense in self.senses}),
            self._moved({sense: self.variety[sense][delivery] for sense in self.senses}),
            topic.to(self.device),
            style.to(self.device),
        )

    def _departure(self, sense: str, rows: Tensor) -> Tensor:
        parts = [
            self.features.columns[name].take(rows) - self.means[name].take(rows) for name in SENSES[sense]
        ]
        return torch.cat(parts, dim=1)

    def _style(self, rows: Tensor, shown: dict[str, Tensor]) -> Tensor:
        """The mean of the codes of the speaker's lines."""
        codes = [
            self.means[name].take(rows) * shown[name][:, None]
            if name in self.means and "style" not in self.without
            else torch.zeros(len(rows), self.network.sizes[name])
            for name in STYLES
            if name in self.network.sizes
        ]
        return torch.cat(codes, dim=1) if codes else torch.zeros(len(rows), 1)

    @torch.no_grad()
    def _first_impressions(self) -> Tensor:
        scores = torch.zeros(len(self.features), OUTPUTS) + self.network.heads.bias.cpu()
        for sense in self.senses:
            column = self.features.columns[sense]
            terms = self.network.first_impression(sense, column.values.to(self.device)).cpu()
            scores += Column(terms, column.index).take(torch.arange(len(scores)))
        return scores[:, :SENTIMENT]

    def _moved(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: tensor.to(self.device) for name, tensor in tensors.items()}
