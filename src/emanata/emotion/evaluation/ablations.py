"""The paper's ablations: the fusion network fitted afresh without each part, on the model's encoders."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accelerate import Accelerator

from emanata.emotion.evaluation.metrics import Figures, best_thresholds
from emanata.emotion.evaluation.report import EncodedRows, figures, split_rows
from emanata.emotion.features import Features
from emanata.emotion.model import EmotionModel
from emanata.emotion.network.fusion import Fusion
from emanata.emotion.settings import Part
from emanata.emotion.topics import NO_TOPIC
from emanata.emotion.training.data import labelled_splits, training_utterances
from emanata.emotion.training.fitting import fit
from emanata.emotion.training.loop import TrainingRun
from emanata.emotion.utterances import table_name
from emanata.errors import InputError
from emanata.recording.table import Columns, columns_by_table, load_table

log = logging.getLogger(__name__)

# As in the paper, a modality's ablation removes its own vector and leaves what content draws from it.
ABLATIONS: dict[str, tuple[Part, ...]] = {
    "full": (),
    "without text": ("text",),
    "without voice": ("voice",),
    "without face": ("face",),
    "without content": ("topic", "style", "context"),
    "without context": ("context",),
    "without style": ("style",),
    "without topic": ("topic",),
    "without speaker": ("speaker",),  # ours, not the paper's
}


@dataclass(frozen=True)
class Ablation:
    name: str
    tables: dict[str, Figures]
    """Empty where the data lacks the part, so that there is nothing to remove."""


def ablate(
    model: EmotionModel, tables: Sequence[Path], epochs: int, seed: int = 0, columns: Columns | None = None
) -> list[Ablation]:
    """Fit on the tables' `train`, choose on `valid`, and score each table's `test`."""
    tables = list(dict.fromkeys(tables))
    tests = [_test_sample(model, *pair) for pair in columns_by_table(tables, columns).items()]
    utterances = training_utterances(tables, seed, columns)
    train, valid = labelled_splits(utterances, model.features(utterances))
    available = _available(train.features) - ({"speaker"} if model.settings.paper else set())
    distinct = len(set(map(table_name, tables))) == len(tables)
    results = []
    for name, parts in ABLATIONS.items():
        scores = {}
        if not parts or available & set(parts):
            log.info("Fitting the model: %s", name)
            without = [*parts, *(["speaker"] if model.settings.paper else [])]
            settings = model.settings.model_copy(update={"without": without, "sizes": {}, "confidence": []})
            variant = EmotionModel(settings, Fusion(settings), model.topics)
            fit(variant, train, valid, epochs, TrainingRun(Accelerator(), seed))
            probabilities = variant.predict(valid.features).probabilities
            for number, (table, test) in enumerate(zip(tables, tests, strict=True)):
                own = (valid.table == number).numpy()
                thresholds = best_thresholds(probabilities[own], np.asarray(valid.labels)[own])
                scores[table_name(table) if distinct else str(table)] = figures(
                    variant.predict(test.features), test.labels, thresholds
                )
        results.append(Ablation(name, scores))
    return results


def _test_sample(model: EmotionModel, table: Path, columns: Columns) -> EncodedRows:
    split, rows = split_rows(table, load_table(table, columns=columns), "test")
    if split != "test":
        raise InputError(table, "ablations need a split column with train and test rows")
    return EncodedRows.of(model, table, rows, ())


def _available(features: Features) -> set[str]:
    recorded = bool({"voice", "face"} & set(features.columns))
    found = {
        "topic": bool((features.topic != NO_TOPIC).any()),
        "style": recorded,
        "context": "text" in features.columns and len(features.groups.context.unique()) < len(features),
        "speaker": recorded and len(features.groups.speaker.unique()) < len(features),
    }
    return {*features.columns, *(part for part, there in found.items() if there)}
