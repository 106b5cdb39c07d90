"""`writer.json`: all of a trained writer but its weights."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from emanata.errors import InputError
from emanata.files import read_text, write_text
from emanata.script.storage import describe
from emanata.writer.mpdialog.settings import Settings

CARD = "writer.json"
WEIGHTS = "writer.safetensors"


class KnownLine(BaseModel):
    """A line of the training set, kept for retrieval and for each character's vocabulary."""

    scene: str
    """The fingerprint of its scene."""
    comic: str
    speaker: str | None
    prompt: str
    """The line that it answers."""
    text: str


class Card(BaseModel):
    format: Literal["emanata.writer"] = "emanata.writer"
    version: Literal[1] = 1
    settings: Settings
    personas: dict[str, dict[str, list[str]]] = {}
    """Facts, by comic and character."""
    valid_losses: list[float] = []
    """Per token, after each epoch. The weights are those of the lowest."""
    lines: list[KnownLine] = []

    @classmethod
    def load(cls, folder: Path) -> "Card":
        if not is_trained(folder):
            raise InputError(folder, f"not a folder that `emanata train writer` finished: it has no {CARD}")
        try:
            return cls.model_validate_json(read_text(folder / CARD))
        except ValidationError as error:
            raise InputError(folder / CARD, describe(error)) from None

    def save(self, folder: Path) -> None:
        write_text(folder / CARD, self.model_dump_json(indent=1) + "\n")


def is_trained(path: str | Path) -> bool:
    return (Path(path) / CARD).is_file()
