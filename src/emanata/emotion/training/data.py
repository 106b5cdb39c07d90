"""The rows that training uses, and their splits."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from emanata.emotion.features import Features, numbered
from emanata.emotion.settings import OUTPUTS
from emanata.emotion.training.sampling import Labelled
from emanata.emotion.utterances import LineInScene, is_labelled, label_rows, table_utterances
from emanata.errors import InputError
from emanata.recording.table import Columns, Row, columns_by_table, load_table

log = logging.getLogger(__name__)

VALID_SHARE = 0.15


def training_utterances(
    tables: Sequence[Path], seed: int, columns: Columns | None = None
) -> list[LineInScene]:
    """The `train` and `valid` rows. Every table is checked before any clip is opened, and `test` never is."""
    rows = {table: load_table(table, columns=own) for table, own in columns_by_table(tables, columns).items()}
    for table, own in rows.items():
        only_valid = len(tables) > 1 and all(row.split == "valid" for row in own)
        rows[table] = own if only_valid else _split(table, own, seed)
    return [utterance for table, own in rows.items() for utterance in table_utterances(table, own)]


def ordinary_utterances(tables: Sequence[Path]) -> list[LineInScene]:
    """The voices of these tables, but for `test`. Their words and labels play no part."""
    utterances = []
    for table in tables:
        rows = [row for row in load_table(table) if row.file and row.split != "test"]
        if not rows:
            raise InputError(table, "has no recordings to take ordinary speech from")
        utterances += table_utterances(table, rows, transcribe=False)
    unknown = np.full(OUTPUTS, np.nan)
    return [replace(each, text="", labels=unknown, split="train", ordinary=True) for each in utterances]


def labelled_splits(utterances: Sequence[LineInScene], features: Features) -> tuple[Labelled, Labelled]:
    """`train` and `valid`, less the rows that have no input at all."""
    labels = torch.from_numpy(label_rows(utterances))
    ordinary = torch.tensor([each.ordinary for each in utterances])
    data = Labelled(features, labels, numbered(each.table for each in utterances), ordinary)
    usable = features.has("text") | features.has("voice") | features.has("face")
    splits = []
    for name in ("train", "valid"):
        rows = usable & torch.tensor([each.split == name for each in utterances])
        if not rows.any():
            tables = ", ".join(dict.fromkeys(each.table for each in utterances))
            raise InputError(tables, f"no {name} row has a text, voice or face to learn from")
        splits.append(data.subset(rows))
    return splits[0], splits[1]


def _split(table: Path, rows: list[Row], seed: int) -> list[Row]:
    rows = [replace(row, split=row.split or "train") for row in rows if row.split != "test"]
    if not any(row.split == "train" and is_labelled(row) for row in rows):
        raise InputError(table, "no row to train on has a label: add an emotion or a sentiment column")
    if any(row.split == "valid" and is_labelled(row) for row in rows):
        return rows
    owners = [row.speaker or row.video or str(row.file or row.number) for row in rows]
    if len({owner for owner, row in zip(owners, rows, strict=True) if is_labelled(row)}) < 2:
        owners = [str(row.number) for row in rows]
    candidates = sorted({owner for owner, row in zip(owners, rows, strict=True) if is_labelled(row)})
    if len(candidates) < 2:
        raise InputError(table, "too few labelled rows to train on some and choose on others")
    count = max(1, round(VALID_SHARE * len(candidates)))
    held = set(np.random.default_rng(seed).choice(candidates, count, replace=False))
    log.info("%s has no valid split: holding out %d of its speakers, videos or rows", table, count)
    return [
        replace(row, split="valid" if owner in held else "train")
        for owner, row in zip(owners, rows, strict=True)
    ]
