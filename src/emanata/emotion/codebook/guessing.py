"""A trained label's guesses in lines, and the lines that are most worth a person's mark."""

import logging
import warnings
from collections.abc import Collection

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin_min

from emanata.emotion.codebook.inputs import LabelInputReader
from emanata.emotion.codebook.learning import TrainedLabel
from emanata.emotion.settings import Part
from emanata.emotion.utterances import LineInScene
from emanata.script import MODALITIES, Label

log = logging.getLogger(__name__)

OFFERED, CANDIDATES_EACH = 20, 4


def guess(reader: LabelInputReader, label: TrainedLabel, without: Collection[Part] = ()) -> None:
    """Give the label to every line that no person has marked with it."""
    name, inputs = label.learnt.definition.name, reader.inputs({*without, *label.learnt.without})
    readable = np.asarray(inputs.used.any(axis=1))
    for each, value, confidence, can_say in zip(
        reader.utterances, *label.answers(inputs.blocks), readable, strict=True
    ):
        each.line.guess(name, Label(value=value, confidence=round(float(confidence), 3)) if can_say else None)
    if unread := (~readable).sum():
        log.warning(
            "Lines with no guess for %r, as they have none of the inputs that it learnt from: %d",
            name,
            unread,
        )
    for part in label.learnt.usual:
        if lacking := (readable & ~inputs.used[:, MODALITIES.index(part)]).sum():
            log.warning(
                "%r was learnt with %s, so trust it less on the lines that lack it: %d", name, part, lacking
            )


def worth_marking(reader: LabelInputReader, label: TrainedLabel) -> list[LineInScene]:
    """Unmarked lines of which the model is least sure, and which are unlike each other.

    A number has one confidence for all lines, so there the doubt is the distance from every marked line.
    """
    definition, inputs = label.learnt.definition, reader.inputs(label.learnt.without)
    is_marked = np.array([definition.name in each.line.marked for each in reader.utterances])
    is_said = np.array([not each.line.generated for each in reader.utterances]) & inputs.used.any(axis=1)
    if not len(rows := np.flatnonzero(is_said & ~is_marked)):
        return []
    places = inputs.blocks["embeddings"]
    if definition.kind == "number":
        doubt = pairwise_distances_argmin_min(places[rows], places[is_marked])[1]
    else:
        doubt = 1 - label.answers(inputs.blocks)[1][rows]
    candidates = int(np.clip(len(rows) // CANDIDATES_EACH, OFFERED, OFFERED * CANDIDATES_EACH))
    rows = rows[np.argsort(-doubt, kind="stable")[:candidates]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated lines leave fewer clusters
        clusters = KMeans(min(OFFERED, len(rows)), random_state=0).fit_predict(places[rows])
    return [reader.utterances[row] for row in rows[np.sort(np.unique(clusters, return_index=True)[1])]]
