"""Training's progress on disk, so that a killed run carries on and ends with the same weights."""

import logging
import shutil
import time
from pathlib import Path
from typing import Any

import torch

from emanata.files import atomic

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 30


class Checkpoints:
    """One file per stage, under a name that stands for the run's data and options."""

    def __init__(self, model_folder: Path, run: str) -> None:
        self.folder = model_folder / "unfinished"
        self.run = run
        self.saved_at = time.monotonic()

    def load(self, stage: str) -> dict[str, Any] | None:
        if not self._path(stage).is_file():
            return None
        log.info("Resuming the %s stage", stage)
        return torch.load(self._path(stage), map_location="cpu", weights_only=True)

    def save(self, stage: str, state: dict[str, Any]) -> None:
        with atomic(self._path(stage)) as scratch:
            torch.save(state, scratch)
        self.saved_at = time.monotonic()

    @property
    def due(self) -> bool:
        return time.monotonic() - self.saved_at >= SECONDS_BETWEEN_SAVES

    def clear(self) -> None:
        if self.folder.is_dir():
            shutil.rmtree(self.folder)

    def _path(self, stage: str) -> Path:
        return self.folder / f"{self.run}-{stage}.pt"
