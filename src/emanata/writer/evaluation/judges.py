"""Measures of written lines by pretrained networks. Stand-ins for BLEURT and MaUde keep their own names."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, AutoModelForNextSentencePrediction, AutoTokenizer

from emanata.errors import ModelError
from emanata.pretrained.devices import best_device
from emanata.pretrained.loading import pretrained
from emanata.writer.evaluation.statistics import Values
from emanata.writer.mpdialog.model import PairJudge
from emanata.writer.turn import Turn

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
NEXT_SENTENCE = "google-bert/bert-base-uncased"
CONTEXT_LINES = 3
BATCH = 32


class Judges:
    """`bleurt` and `maude` name sequence-classification checkpoints, which then replace the stand-ins."""

    def __init__(self, bleurt: str | None = None, maude: str | None = None) -> None:
        self.device = best_device()
        self.bleurt = _named_judge(bleurt, self.device, outputs=(1,))
        self.maude = _named_judge(maude, self.device, outputs=(1, 2))

    def __call__(self, turns: Sequence[Turn], written: Sequence[str]) -> dict[str, Values]:
        contexts = [" ".join(text for _, text in turn.history[-CONTEXT_LINES:]) for turn in turns]
        scores = (
            self._similarity([turn.line for turn in turns], written),
            self._coherence(list(zip(contexts, written, strict=True))),
        )
        return {name: Values.of(turns, values.numpy()) for name, values in scores}

    def _similarity(self, true: Sequence[str], written: Sequence[str]) -> tuple[str, Tensor]:
        if self.bleurt:
            return "bleurt", self.bleurt.logits(list(zip(true, written, strict=True)))[:, 0]
        return "minilm_similarity", torch.cosine_similarity(self._embed(true), self._embed(written))

    def _coherence(self, pairs: Sequence[tuple[str, str]]) -> tuple[str, Tensor]:
        if self.maude:
            logits = self.maude.logits(pairs)
            return "maude", logits[:, 0].sigmoid() if logits.shape[1] == 1 else logits.softmax(-1)[:, 1]
        return "bert_next_sentence", self._next_sentence.logits(pairs).softmax(-1)[:, 0]

    @torch.no_grad()
    def _embed(self, texts: Sequence[str]) -> Tensor:
        tokenizer, model = self._embedder
        sums = []
        for start in range(0, len(texts), BATCH):
            inputs = tokenizer(
                texts[start : start + BATCH], padding=True, truncation=True, return_tensors="pt"
            )
            states = model(**inputs.to(self.device)).last_hidden_state
            sums.append((states * inputs["attention_mask"][..., None]).sum(1).cpu())
        return torch.cat(sums)

    @functools.cached_property
    def _embedder(self) -> tuple[Any, Any]:
        tokenizer, model = (
            pretrained(kind, EMBEDDER, "a text encoder") for kind in (AutoTokenizer, AutoModel)
        )
        return tokenizer, model.to(self.device)

    @functools.cached_property
    def _next_sentence(self) -> PairJudge:
        return PairJudge(NEXT_SENTENCE, self.device, AutoModelForNextSentencePrediction)


def _named_judge(name: str | None, device: torch.device, outputs: tuple[int, ...]) -> PairJudge | None:
    if not name:
        return None
    judge = PairJudge(name, device)
    if (found := judge.model.config.num_labels) not in outputs:
        raise ModelError(f"{name}: it has {found} outputs, not {' or '.join(map(str, outputs))}")
    return judge
