"""The text encoder: any model of the BERT family."""

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from emanata import cache
from emanata.emotion.encoders.base import WANTED, Encoder, masked_mean
from emanata.pretrained.loading import pretrained
from emanata.script.text import ordinary_case

MAX_TOKENS = 256


class TextEncoder(Encoder):
    def _load(self) -> None:
        name, frozen = self.settings.name, self.settings.frozen
        self.tokenizer = pretrained(AutoTokenizer, name, WANTED, split_special_tokens=True)
        self.network = model = pretrained(
            AutoModel, name, WANTED, num_hidden_layers=frozen + self.settings.tuned
        )
        self.embeddings, self.lower = model.embeddings, model.encoder.layer[:frozen]
        self.upper = model.encoder.layer[frozen:]

    def pieces(self, text: str) -> list[np.ndarray]:
        """Token ids. All text is recased one way, so that a balloon scores the same in capitals or not."""
        text = ordinary_case(" ".join(text.split()).upper())
        tokens = self.tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_overflowing_tokens=True)
        return [np.array(ids) for ids in tokens["input_ids"]]

    def key(self, piece: np.ndarray) -> str:
        return cache.key("text", self.settings.name, self.settings.frozen, self.bfloat16, piece.tolist())

    def _lower(self, pieces: list[np.ndarray]) -> list[dict[str, Tensor]]:
        ids, mask = self._padded([torch.from_numpy(piece) for piece in pieces], self.tokenizer.pad_token_id)
        hidden = self.embeddings(input_ids=ids)
        for layer in self.lower:
            hidden = self._through(layer, hidden, mask)
        return [{"states": states[: len(piece)]} for states, piece in zip(hidden, pieces, strict=True)]

    def _length(self, piece: np.ndarray) -> int:
        return len(piece)

    def _pool(self, states: Tensor, mask: Tensor) -> Tensor:
        return masked_mean(states, mask)
