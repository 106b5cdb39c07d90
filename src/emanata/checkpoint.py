"""Training's progress on disk, so that a killed run carries on and ends with the same weights."""

import io
import shutil
import time
from pathlib import Path
from typing import Any

import torch

from emanata.files import atomic

SECONDS_BETWEEN_SAVES = 30
SAVING_SHARE = 0.05  # of the time, at most: a fully tuned model's checkpoint is gigabytes


class Checkpoints:
    """The saved states of one training run, in a folder that holds nothing else.

    `run` stands for the run's data and options, so that a different run does not resume from it. A run that
    has several stages keeps a file for each.
    """

    def __init__(self, folder: Path, run: str) -> None:
        self.folder, self.run = folder, run
        self._next_save = time.monotonic() + SECONDS_BETWEEN_SAVES

    def load(self, stage: str = "") -> dict[str, Any] | None:
        """The state last saved, with its tensors on the CPU, or `None` if there is none."""
        path = self._path(stage)
        return torch.load(path, map_location="cpu", weights_only=True) if path.is_file() else None

    def save(self, state: dict[str, Any], stage: str = "") -> None:
        started = time.monotonic()
        torch.save(state, buffer := io.BytesIO())  # torch's own writer would hide a full disk's error
        with atomic(self._path(stage)) as scratch:
            scratch.write_bytes(buffer.getbuffer())
        took = time.monotonic() - started
        self._next_save = started + max(SECONDS_BETWEEN_SAVES, took / SAVING_SHARE)

    @property
    def due(self) -> bool:
        """Whether it is time to save again."""
        return time.monotonic() >= self._next_save

    def clear(self) -> None:
        """Delete the folder, once the model is saved."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, stage: str) -> Path:
        return self.folder / (f"{self.run}-{stage}.pt" if stage else f"{self.run}.pt")
