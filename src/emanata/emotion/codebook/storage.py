"""Labels in a folder. They hold only for the weights that they were fitted on, so those lie beside them."""

import json
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from emanata.cache import file_digest
from emanata.emotion.codebook.heads import Head
from emanata.emotion.codebook.learning import Learnt, TrainedLabel
from emanata.emotion.model import SETTINGS_FILE, WEIGHTS_FILE, EmotionModel
from emanata.errors import InputError, ModelError
from emanata.files import atomic
from emanata.pretrained import shipped
from emanata.recording.table.columns import column_name

log = logging.getLogger(__name__)

LABELS_FILE = "labels.safetensors"


class _Header(BaseModel):
    """It is kept in the file of the weights, so that the two change together."""

    version: Literal[1] = 1
    fitted_on: str
    """The digest of the emotion model's weights."""
    labels: list[Learnt]


def load_labels(folder: Path | None) -> dict[str, TrainedLabel]:
    """The labels that a model has learnt, by name."""
    if folder is None or not (path := folder / LABELS_FILE).exists():
        return {}
    remedy = "delete this file, and train them again"
    try:
        with safe_open(path, "numpy") as file:
            header = _Header.model_validate(json.loads(file.metadata()["labels"]))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is no mapping)
        labels = {}
        for at, learnt in enumerate(header.labels):
            own = {name.partition("/")[2]: one for name, one in arrays.items() if name.startswith(f"{at}/")}
            labels[learnt.definition.name] = TrainedLabel(learnt, Head(own), own.pop("seen"))
    except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: the labels are damaged, or are of another version; {remedy}") from error
    if header.fitted_on != _digest(folder):
        raise ModelError(f"{path}: the labels were fitted on other weights than those beside them; {remedy}")
    return labels


@dataclass(frozen=True)
class Destination:
    """A folder for new labels, the model that they are fitted on, and the labels that it already has."""

    folder: Path
    start: Path
    model: EmotionModel
    kept: dict[str, TrainedLabel]

    @classmethod
    def open(cls, folder: Path, start: Path | None = None) -> Self:
        """`start` defaults to the folder's own model, or else the shipped one. No model is replaced."""
        if folder.exists() and not folder.is_dir():
            raise InputError(folder, "is a file, but a model is saved as a folder")
        if start is None and (folder / SETTINGS_FILE).exists():
            log.info("%s holds a model already, so the labels are fitted on that one", folder)
            start = folder
        start = start or shipped("emotion")
        model = EmotionModel.load(start)
        is_taken = any((folder / name).exists() for name in (SETTINGS_FILE, WEIGHTS_FILE))
        if is_taken and _digest(folder) != _digest(start):
            raise InputError(folder, "holds another model; choose an empty folder")
        return cls(folder, start, model, load_labels(start) | load_labels(folder))

    def save(self, labels: list[TrainedLabel]) -> None:
        new = {label.learnt.definition.name: label for label in labels}
        columns = set(map(column_name, new))
        others = {name: one for name, one in self.kept.items() if column_name(name) not in columns}
        if others:
            log.info("The model keeps its other labels: %s", ", ".join(others))
        if again := [name for name in self.kept if name not in others]:
            log.info("Learnt afresh, from these rows alone: %s", ", ".join(again))
        for name in (WEIGHTS_FILE, SETTINGS_FILE):
            if not (self.folder / name).exists():
                with atomic(self.folder / name) as scratch:
                    shutil.copyfile(self.start / name, scratch)
        kept = {name: one for name, one in self.kept.items() if name in others or name in new}
        _save(self.folder, list((kept | new).values()))


def forget_label(folder: Path, name: str) -> None:
    labels = load_labels(folder)
    if labels.pop(name, None):
        _save(folder, list(labels.values()))


def _save(folder: Path, labels: list[TrainedLabel]) -> None:
    header = _Header(fitted_on=_digest(folder) or "", labels=[label.learnt for label in labels])
    arrays = {
        f"{at}/{name}": array
        for at, label in enumerate(labels)
        for name, array in (label.head.arrays | {"seen": label.seen}).items()
    }
    with atomic(folder / LABELS_FILE) as scratch:
        scratch.write_bytes(save(arrays, {"labels": json.dumps(header.model_dump())}))


def check_retraining(folder: Path, start: Path | None) -> None:
    """Before an emotion model is trained into `folder`: labels cannot follow it to its new weights."""
    if (folder / LABELS_FILE).exists():
        raise InputError(folder, "holds labels, which new weights would spoil; choose another folder")
    if start and (start / LABELS_FILE).exists():
        log.warning(
            "%s: its labels are not carried over to new weights; train them again with --label", start
        )


def _digest(folder: Path) -> str | None:
    return file_digest(folder / WEIGHTS_FILE) if (folder / WEIGHTS_FILE).is_file() else None
