"""MPDialog: a decoder tuned to write a line from a persona, the lines before it, and their panels."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from emanata.writer.mpdialog.settings import CARD, is_trained

if TYPE_CHECKING:
    from emanata.writer.mpdialog.model import TrainedWriter

__all__ = ["is_trained", "load_trained"]


def load_trained(path: str | Path) -> "TrainedWriter":
    """The model in a folder that `train writer` made. It stays loaded until the folder changes."""
    card = Path(path) / CARD
    return _load(Path(path).resolve(), card.stat().st_mtime_ns if card.is_file() else 0)


@functools.lru_cache(maxsize=1)
def _load(folder: Path, modified: int) -> "TrainedWriter":
    from emanata.writer.mpdialog.model import TrainedWriter

    return TrainedWriter.load(folder)
