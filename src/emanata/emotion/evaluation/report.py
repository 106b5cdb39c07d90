"""A model's figures on one clip table, each beside a constant answer's and with an interval."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from emanata.emotion.evaluation import metrics
from emanata.emotion.evaluation.metrics import Figures
from emanata.emotion.features import Features, numbered
from emanata.emotion.model import EmotionModel, Predictions
from emanata.emotion.settings import CLEAR, NEUTRAL, SENTIMENT, Part, Thresholds
from emanata.emotion.utterances import LineInScene, is_labelled, label_rows, table_name, table_utterances
from emanata.errors import InputError
from emanata.recording.table import Columns, Row, load_table
from emanata.script import MODALITIES

log = logging.getLogger(__name__)

RESAMPLES = 200
MOST_GROUPS = 6  # a numeric column with more values than this is cut into thirds
# The constant answer that suits each F1: always absent, and always present.
CONSTANT_THRESHOLDS = Thresholds(weighted=[2.0] * NEUTRAL, positive=[0.0] * NEUTRAL)


@dataclass(frozen=True)
class Metric:
    """`None` where a figure is undefined, such as a constant's correlation."""

    value: float | None
    low: float | None
    high: float | None
    constant: float | None


@dataclass(frozen=True)
class Report:
    table: str
    split: str
    rows: int
    used: dict[str, int]
    """How many rows were scored from each modality."""
    thresholds_from: str
    resampled: str
    """What the 95% intervals resample."""
    figures: dict[str, Metric]
    speakers: dict[str, Figures]
    """The choice of label under different knowledge of the speaker."""
    groups: dict[str, Figures]


@dataclass(frozen=True)
class EncodedRows:
    """Rows of a table with their features."""

    utterances: list[LineInScene]
    features: Features
    labels: np.ndarray

    @classmethod
    def of(
        cls, model: EmotionModel, table: Path, rows: list[Row], without: Collection[Part]
    ) -> "EncodedRows":
        utterances = table_utterances(table, rows, transcribe="text" not in without)
        return cls(utterances, model.features(utterances, without), label_rows(utterances))


def evaluate(
    model: EmotionModel,
    table: Path,
    split: str = "test",
    without: Collection[Part] = (),
    by: Sequence[str] = (),
    columns: Columns | None = None,
) -> Report:
    """Thresholds are chosen on the table's own `valid` rows if it has any, since sets label differently."""
    rows = load_table(table, columns=columns)
    split, chosen = split_rows(table, rows, split)
    for column in by:
        if not any(
            column in row.extra or (column in ("speaker", "video") and getattr(row, column)) for row in chosen
        ):
            raise InputError(table, f"has no column {column!r} to group by")
    if split == "all" and table_name(table) in model.settings.trained_on:
        log.warning("%s has no splits, and the model was trained on a table of that name", table)
    without = {*without, *model.settings.without}
    sample = EncodedRows.of(model, table, chosen, without)
    valid = [row for row in rows if row.split == "valid"] if split in ("train", "test") else []
    reference = EncodedRows.of(model, table, valid, without) if any(map(is_labelled, valid)) else None
    thresholds = model.settings.thresholds
    if reference:
        thresholds = metrics.best_thresholds(
            model.predict(reference.features, without).probabilities, reference.labels
        )
    predictions = model.predict(sample.features, without)
    resampled, units = _units(sample.utterances)
    return Report(
        table_name(table),
        split,
        len(chosen),
        used=dict(zip(MODALITIES, predictions.used.sum(axis=0).tolist(), strict=True)),
        thresholds_from="valid" if reference else "the model",
        resampled=resampled,
        figures=_with_intervals(predictions, sample.labels, thresholds, units, (reference or sample).labels),
        speakers=_speaker_figures(model, sample, without) if "speaker" not in without else {},
        groups={
            name: figures(predictions, sample.labels, thresholds, members)
            for column in by
            for name, members in _groups(sample.utterances, column).items()
        },
    )


def split_rows(table: Path, rows: list[Row], split: str) -> tuple[str, list[Row]]:
    """The rows of a split, and its name. A table without splits is taken whole."""
    split = split if any(row.split for row in rows) else "all"
    chosen = [row for row in rows if split in (row.split, "all")]
    if not any(map(is_labelled, chosen)):
        raise InputError(table, "has no labelled rows" + ("" if split == "all" else f" in the {split} split"))
    return split, chosen


def figures(
    predictions: Predictions, labels: np.ndarray, thresholds: Thresholds, weights: np.ndarray | None = None
) -> Figures:
    """Every figure that the labels allow."""
    weights = np.ones(len(labels)) if weights is None else weights.astype(float)
    found = (
        metrics.sentiment_figures(predictions.sentiment, labels[:, SENTIMENT], weights)
        | metrics.choice_figures(predictions.top, predictions.confidence, labels, weights)
        | metrics.presence_figures(predictions.probabilities, labels, weights, thresholds)
    )
    return {name: value for name, value in found.items() if not np.isnan(value)}


def _with_intervals(
    predictions: Predictions,
    labels: np.ndarray,
    thresholds: Thresholds,
    units: np.ndarray,
    reference: np.ndarray,
) -> dict[str, Metric]:
    constant = figures(_constant(predictions, reference), labels, CONSTANT_THRESHOLDS)
    count = units.max() + 1
    draws = np.random.default_rng(0).multinomial(
        count, np.full(count, 1 / count), RESAMPLES if count > 1 else 0
    )
    resamples = [figures(predictions, labels, thresholds, draw[units]) for draw in draws]
    result = {}
    for name, value in figures(predictions, labels, thresholds).items():
        values = [each[name] for each in resamples if name in each]
        low, high = np.percentile(values, [2.5, 97.5]).tolist() if values else (None, None)
        result[name] = Metric(value, low, high, constant.get(name))
    return result


def _constant(like: Predictions, reference: np.ndarray) -> Predictions:
    """Each label's share of the reference rows, and their median sentiment."""
    intensities, sentiment = reference[:, :SENTIMENT], reference[:, SENTIMENT]
    shares = (intensities >= CLEAR).sum(axis=0) / np.maximum((~np.isnan(intensities)).sum(axis=0), 1)
    median = 0.0 if np.isnan(sentiment).all() else np.nanmedian(sentiment)
    count = len(like.sentiment)
    return replace(
        like,
        probabilities=np.tile(shares, (count, 1)),
        sentiment=np.full(count, median),
        top=np.full(count, shares.argmax()),
        confidence=np.full(count, shares.max()),
    )


def _units(utterances: list[LineInScene]) -> tuple[str, np.ndarray]:
    """Lines of one speaker or video are not independent, so they are resampled together."""
    units = numbered(each.speaker or each.context for each in utterances).numpy()
    count = units.max() + 1
    kind = "rows" if count == len(units) else "speakers" if utterances[0].speaker else "videos"
    return f"{count} {kind}", units


def _speaker_figures(
    model: EmotionModel, sample: EncodedRows, without: Collection[Part]
) -> dict[str, Figures]:
    features, labels = sample.features, sample.labels
    speakers = features.groups.speaker
    if len(speakers.unique()) == len(speakers) or not (features.has("voice") | features.has("face")).any():
        return {}
    label = np.nan_to_num(labels[:, :SENTIMENT]).argmax(axis=1).tolist()
    known = {
        "one clip": torch.arange(len(speakers)),
        "all their clips": speakers,
        "only clips of the same emotion": numbered(zip(speakers.tolist(), label, strict=True)),
    }
    result = {}
    for name, speaker in known.items():
        regrouped = replace(features, groups=replace(features.groups, speaker=speaker))
        predicted = model.predict(regrouped, without)
        result[name] = metrics.choice_figures(
            predicted.top, predicted.confidence, labels, np.ones(len(labels))
        )
    return {name: own for name, own in result.items() if "recall" in own}


def _groups(utterances: list[LineInScene], column: str) -> dict[str, np.ndarray]:
    cells = [each.columns.get(column, "") for each in utterances]
    values = sorted(set(cells) - {""})
    if len(values) > MOST_GROUPS and all(value.replace(".", "", 1).isdecimal() for value in values):
        numbers = np.array([float(cell or "nan") for cell in cells])
        third = np.where(np.isnan(numbers), -1, np.digitize(numbers, np.nanquantile(numbers, [1 / 3, 2 / 3])))
        bands = [third == number for number in sorted(set(third) - {-1})]
        return {f"{column} {numbers[band].min():g} to {numbers[band].max():g}": band for band in bands}
    return {f"{column} {value}": np.array(cells) == value for value in values}


Figure = Metric  # its released name
Sample = EncodedRows  # its released name
