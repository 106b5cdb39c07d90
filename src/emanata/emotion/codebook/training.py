"""Training and evaluating a user's own labels on clip tables."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import torch

from emanata.emotion.codebook.definition import Definition, TooFew, learnable
from emanata.emotion.codebook.folds import resampled_groups
from emanata.emotion.codebook.inputs import LabelInputReader, take
from emanata.emotion.codebook.learning import (
    TrainedLabel,
    fingerprints,
    learn,
    row_groupings,
    usable_rows,
)
from emanata.emotion.codebook.report import LabelReport, judge
from emanata.emotion.codebook.storage import Destination, load_labels
from emanata.emotion.codebook.tables import AS_CLASSES, Tables, place
from emanata.emotion.model import EmotionModel
from emanata.emotion.settings import Part
from emanata.errors import InputError
from emanata.recording.table import Columns
from emanata.recording.table.columns import column_name
from emanata.recording.table.faults import some
from emanata.script.table import label_text

log = logging.getLogger(__name__)

MOST_CODES = 12  # whole numbers with no more values than this may be meant as classes


def train_labels(
    tables: Sequence[Path],
    labels: Sequence[str],
    output: Path,
    *,
    start: Path | None = None,
    columns: Columns | None = None,
    without: Collection[Part] = (),
    seed: int = 0,
    cpu: bool = False,
) -> list[LabelReport]:
    """Learn the columns named in `labels` from all but the `test` rows, and return cross-validated figures.

    The folder `output` then serves as a model for `feel`. It holds a copy of the emotion model `start`.
    """
    destination, loaded = Destination.open(output, start), Tables.load(tables, labels, columns)
    if cpu:
        destination.model.device = torch.device("cpu")
    if held := sum(row.split == "test" for rows in loaded.rows.values() for row in rows):
        log.info("The %s rows of the test split are left for `emanata eval emotion`", f"{held:,}")
    training = loaded.only(lambda row: row.split != "test")
    trained = _learn_all(
        destination.model, training, without, seed, "rows outside the test split" if held else "rows"
    )
    destination.save(trained)
    return [label.learnt.report for label in trained]


def evaluate_labels(
    tables: Sequence[Path],
    labels: Sequence[str],
    model: Path | None = None,
    *,
    split: str | None = None,
    columns: Columns | None = None,
    without: Collection[Part] = (),
    seed: int = 0,
) -> list[LabelReport]:
    """Score a model's labels on each table's `split`: by default `test`, or all of a table that has none.

    A label that the model has not learnt is cross-validated on the tables, by default on all their rows.
    """
    base, loaded = EmotionModel.load(model), Tables.load(tables, labels, columns)
    known = {column_name(name): label for name, label in load_labels(model).items()}
    new = [label for label in loaded.labels if column_name(label.name) not in known]
    reports = []
    for column, (path, rows) in product(loaded.labels, loaded.rows.items()):
        if column not in new and column.heading in rows[0].written:
            table = _split(Tables({path: rows}, [column]), split or "test")
            reports.append(_scored(base, known[column_name(column.name)], table, without))
    if not new:
        return reports
    for label in _learn_all(base, _split(replace(loaded, labels=new), split or "all"), without, seed):
        note = (
            "The model has not learnt this label, so it was cross-validated on these rows. Nothing was saved."
        )
        reports.append(replace(label.learnt.report, notes=[note, *label.learnt.report.notes]))
    return reports


def _split(tables: Tables, split: str) -> Tables:
    """Rows with no split are `train`, but a table that has none at all is taken whole."""
    rows = {}
    for path, own in tables.rows.items():
        is_whole = split == "all" or not any(row.split for row in own)
        rows[path] = [row for row in own if is_whole or (row.split or "train") == split]
        if not rows[path]:
            raise InputError(path, f"has no {split} rows; choose others with --split")
    return replace(tables, rows=rows)


def _learn_all(
    model: EmotionModel, tables: Tables, without: Collection[Part], seed: int, noun: str = "rows"
) -> list[TrainedLabel]:
    values = [tables.values(column) for column in tables.labels]
    definitions = [
        Definition.of(column.name, list(own.values()), column.as_classes)
        for column, own in zip(tables.labels, values, strict=True)
    ]
    try:
        for definition, own in zip(definitions, values, strict=True):  # before the slow part
            learnable(definition, list(own.values()), noun)
        reader = LabelInputReader(model, tables.utterances({at for own in values for at in own}))
        trained = [
            learn(reader, definition, [own.get(place(each)) for each in reader.utterances], without, seed)
            for definition, own in zip(definitions, values, strict=True)
        ]
    except TooFew as error:
        raise InputError(tables.names, f"{error}; an empty cell counts as unknown") from None
    for label, own in zip(trained, values, strict=True):
        report, distinct = label.learnt.report, set(own.values())
        report.tables = list(dict.fromkeys(table for table, _ in own))
        report.notes += _blanks(tables, len(own))
        if (
            report.kind == "number"
            and len(distinct) <= MOST_CODES
            and all(float(one).is_integer() for one in distinct)
        ):
            report.notes.append(
                f"If these numbers are codes for classes, use --label {report.label}{AS_CLASSES}."
            )
    return trained


def _scored(
    model: EmotionModel, label: TrainedLabel, table: Tables, without: Collection[Part]
) -> LabelReport:
    definition = label.learnt.definition
    values = table.values(table.labels[0], definition)
    if not values:
        raise InputError(table.names, f"no row that is to be scored has a value for {definition.name!r}")
    reader = LabelInputReader(model, table.utterances(set(values)))
    inputs = reader.inputs({*without, *label.learnt.without})
    rows, notes = usable_rows(inputs.used, [values.get(place(each)) for each in reader.utterances])
    if not len(rows):
        raise InputError(
            table.names, f"no row has any of the inputs that {definition.name!r} was learnt from"
        )
    utterances = [reader.utterances[row] for row in rows]
    true = [values[place(each)] for each in utterances]
    if seen := np.isin(fingerprints(utterances), label.seen).sum():
        notes.append(f"The model was trained on {seen:,} of these rows, so the figures are too high.")
    if strange := [
        label_text(one) for one in dict.fromkeys(true) if definition.classes and one not in definition.classes
    ]:
        notes.append(f"Classes that the model has not learnt count as mistakes: {some(strange)}.")
    groups = resampled_groups(row_groupings(utterances, inputs.used[rows], label.learnt.without), len(rows))
    report = judge(definition, true, *label.answers(take(inputs.blocks, rows)), groups, None)
    return replace(report, tables=[table.names], notes=notes + _blanks(table, len(values)))


def _blanks(tables: Tables, filled: int) -> list[str]:
    blank = sum(map(len, tables.rows.values())) - filled
    return [f"Rows with no value for it are left out: {blank:,}."] * bool(blank)
