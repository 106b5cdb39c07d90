"""A model from `train writer` as a source of drafts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from emanata.writer.decoder import Sample
from emanata.writer.prompt import Prompt


@dataclass(frozen=True)
class Trained:
    """It lays out the script as it did in training, so a feeling or a length only chooses among its lines."""

    writer: Any

    def drafts(self, prompt: Prompt, at_once: int, seed: int) -> Iterator[list[Sample]]:
        place = prompt.place
        assert place is not None
        return self.writer.samples(place.script, place.scene, place.after, prompt.speaker, at_once, seed)
