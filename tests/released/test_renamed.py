"""Classes and fields that have since been renamed still answer to their released names."""

from importlib import import_module

import numpy as np
import pytest

from emanata.emotion.model import Predictions
from emanata.emotion.topics import Topics

RENAMED = [
    ("comic.speakers.book", "Book", "SurveyedBook"),
    ("emotion.evaluation.report", "Figure", "Metric"),
    ("emotion.evaluation.report", "Sample", "EncodedRows"),
    ("emotion.training.loop", "Run", "TrainingRun"),
    ("emotion.training.tuning", "Example", "TuningExample"),
    ("emotion.utterances", "Utterance", "LineInScene"),
    ("studio.book", "Book", "OpenBook"),
    ("studio.jobs", "Job", "BackgroundJob"),
    ("studio.outline", "Row", "OutlineRow"),
    ("studio.project", "Project", "StudioFolder"),
    ("writer.evaluation.statistics", "Figure", "Statistic"),
    ("writer.evaluation.tally", "Key", "RatingsKey"),
    ("writer.mpdialog.layout", "Example", "TokenExample"),
    ("writer.mpdialog.vision", "Projection", "PanelProjection"),
]


@pytest.mark.parametrize(("module", "old", "new"), RENAMED)
def test_a_renamed_class_is_importable_where_it_was(module, old, new):
    found = import_module(f"emanata.{module}")
    assert getattr(found, old) is getattr(found, new)


def test_probabilities_are_still_chances():
    values = np.zeros((1, 1))
    assert Topics(["cactus"], values).log_chances is values
    assert Predictions(values, *[None] * (len(Predictions.__dataclass_fields__) - 1)).chances is values
