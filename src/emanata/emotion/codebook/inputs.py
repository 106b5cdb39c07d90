"""What a head reads: the encoders' vectors, and what the emotion model makes of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import logit

from emanata.emotion.model import EmotionModel
from emanata.emotion.settings import Part
from emanata.emotion.utterances import LineInScene

Blocks = dict[str, np.ndarray]
"""Vectors by their kind, with a row per utterance. A row that lacks one has NaN."""


@dataclass(frozen=True)
class LabelInputs:
    blocks: Blocks
    used: np.ndarray
    """Per row, whether it has text, voice and face."""


class LabelInputReader:
    """Reads some utterances, once for each set of parts that is left out."""

    def __init__(self, model: EmotionModel, utterances: Sequence[LineInScene]) -> None:
        self.model, self.utterances = model, utterances
        self._read: dict[frozenset[Part], LabelInputs] = {}

    def inputs(self, without: Collection[Part]) -> LabelInputs:
        left_out = frozenset({*without, *self.model.settings.without})
        if left_out not in self._read:
            self._read[left_out] = self._inputs(left_out)
        return self._read[left_out]

    def _inputs(self, without: frozenset[Part]) -> LabelInputs:
        features, rows = self.model.features(self.utterances, without), torch.arange(len(self.utterances))
        if "speaker" in without:  # or a line's own last turn would still tell who speaks
            features = replace(features, groups=replace(features.groups, speaker=rows))
        predictions = self.model.predict(features, without)
        blocks = {
            name: column.take(rows).masked_fill_(~column.present[:, None], torch.nan).numpy()
            for name, column in features.columns.items()
            if not ("style" in without and name.endswith("_style"))
        }
        logits = logit(predictions.probabilities.clip(1e-4, 1 - 1e-4))
        blocks["scores"] = np.column_stack([logits, predictions.sentiment])
        blocks["embeddings"] = predictions.embeddings.reshape(len(rows), -1)
        return LabelInputs(blocks, predictions.used)


def take(blocks: Blocks, rows: np.ndarray) -> Blocks:
    return {name: values[rows] for name, values in blocks.items()}
