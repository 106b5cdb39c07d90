"""The `consistency` baseline's check: of several samples, the one that least contradicts the persona."""

from collections.abc import Sequence

import torch

from emanata.errors import ModelError
from emanata.writer.decoder import Sample
from emanata.writer.mpdialog.pairs import PairJudge

DRAWS = 4


class Checker:
    def __init__(self, name: str, device: torch.device) -> None:
        self.judge = PairJudge(name, device)
        labels = {label.lower(): number for number, label in self.judge.model.config.id2label.items()}
        if "contradiction" not in labels:
            raise ModelError(f"{name}: not an entailment model, as none of its labels is `contradiction`")
        self.contradiction = labels["contradiction"]

    def best(self, facts: Sequence[str], samples: Sequence[Sample]) -> Sample:
        if not facts:
            return samples[0]
        logits = self.judge.logits([(fact, sample.text) for sample in samples for fact in facts])
        worst = logits.softmax(-1)[:, self.contradiction].reshape(len(samples), -1).amax(1)
        return samples[int(worst.argmin())]
