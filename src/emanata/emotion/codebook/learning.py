"""Learning one label, and measuring it by nested cross-validation."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from emanata import cache
from emanata.emotion.codebook.definition import LEAST_OF_A_CLASS, Definition, Value, learnable
from emanata.emotion.codebook.folds import DISTINCT, FOLDS, ROWS, Groupings, groupings, make_folds
from emanata.emotion.codebook.heads import INNER_FOLDS, Head, fit_head
from emanata.emotion.codebook.inputs import Blocks, LabelInputReader, take
from emanata.emotion.codebook.report import LabelReport, judge
from emanata.emotion.features import numbered
from emanata.emotion.settings import Part
from emanata.emotion.utterances import LineInScene
from emanata.progress import track
from emanata.recording.table.faults import some
from emanata.script import MODALITIES, Modality
from emanata.script.table import label_text

NEAR = 0.5  # standard deviations, within which a number counts as right
USUAL_SHARE = 0.9
SUREST = 0.999  # only a person is certain

Values = Sequence[Value | None]
"""A label's value for each utterance of a reader, where it has one."""


@dataclass(frozen=True)
class Learnt:
    definition: Definition
    """With only the classes that had enough rows."""
    without: list[Part]
    """The parts that were left out, or that no row had."""
    usual: list[Modality]
    """The inputs that nearly every row had, and so that the figures speak of."""
    near: float | None
    """Of a number, the cross-validated share of guesses within `NEAR` deviations. It is their confidence."""
    report: LabelReport


@dataclass(frozen=True)
class TrainedLabel:
    learnt: Learnt
    head: Head
    seen: np.ndarray
    """The fingerprints of the rows that it was fitted on."""

    def answers(self, blocks: Blocks) -> tuple[list[Value], np.ndarray]:
        """A value and its confidence for each row."""
        return _answers(self.learnt.definition, self.head, blocks, self.learnt.near or 0)


def learn(
    reader: LabelInputReader, label: Definition, values: Values, without: Collection[Part], seed: int
) -> TrainedLabel:
    """Fit a label on all its rows. Its figures come from folds that had no part in choosing the penalty."""
    given_away = [] if label.kind == "number" else _given_away(reader.utterances, values)
    inputs = reader.inputs({*without, *given_away})
    rows, notes = usable_rows(inputs.used, values)
    true = [value for row in rows if (value := values[row]) is not None]
    label = learnable(label, true, "rows with a text, voice or face" if notes else "rows")
    blocks, shares = (
        take(inputs.blocks, rows),
        dict(zip(MODALITIES, inputs.used[rows].mean(axis=0), strict=True)),
    )
    ways = row_groupings([reader.utterances[row] for row in rows], inputs.used[rows], given_away)
    targets = np.array(true, float) if label.kind == "number" else _numbers(true, label.classes)

    def fitted(own: np.ndarray) -> Head:
        own = own if label.kind == "number" else own[targets[own] < len(label.classes)]
        return fit_head(take(blocks, own), targets[own], len(label.classes), take(ways, own), seed)

    folds = make_folds(targets, ways, FOLDS, INNER_FOLDS, seed, len(label.classes))
    said, confidence = np.empty(len(rows), object), np.zeros(len(rows))
    with track(None, f"Learning {label.name}", FOLDS + 1, "fit") as progress:
        for fit_on, scored in folds.splits:
            said[scored], confidence[scored] = _answers(label, fitted(fit_on), take(blocks, scored), 0)
            progress.update()
        head = fitted(np.arange(len(rows)))
        progress.update()
    if rare := [
        label_text(value)
        for value, _ in Counter(true).most_common()
        if label.classes and value not in label.classes
    ]:
        notes.append(
            f"Classes of under {LEAST_OF_A_CLASS} rows are not learnt, and count as mistakes: {some(rare)}."
        )
    if ways.keys() - {DISTINCT} and folds.by in (DISTINCT, ROWS):
        notes.append(
            "There are too few speakers and videos to hold some out, so new ones may do worse than this."
        )
    report = replace(judge(label, true, list(said), confidence, folds.groups, folds.by), notes=notes)
    near = None if label.classes else float((abs(said - targets) <= NEAR * targets.std()).mean())
    lacking = [name for name, share in shares.items() if not share]
    usual = [name for name, share in shares.items() if share >= USUAL_SHARE]
    learnt = Learnt(label, sorted({*without, *given_away, *lacking}), usual, near, report)
    return TrainedLabel(learnt, head, fingerprints([reader.utterances[row] for row in rows]))


def usable_rows(used: np.ndarray, values: Values) -> tuple[np.ndarray, list[str]]:
    """The labelled rows that have an input, and a note if some have none."""
    labelled, readable = np.array([value is not None for value in values]), used.any(axis=1)
    lost = (labelled & ~readable).sum()
    note = f"Labelled rows with no English text, voice or face to go by are left out: {lost:,}."
    return np.flatnonzero(labelled & readable), [note] * bool(lost)


def row_groupings(
    utterances: Sequence[LineInScene], used: np.ndarray, given_away: Collection[Part] = ()
) -> Groupings:
    """One name is one speaker in every table, which errs on the strict side."""
    speakers = [None if "speaker" in given_away else each.line.speaker for each in utterances]
    videos = [None if "context" in given_away else each.context for each in utterances]
    ways = groupings(speakers, videos, is_heard=bool(used[:, 1:].any()))
    # A table may have a row for each coder of a line.
    copies = numbered(map(_content, utterances)).numpy()
    return ways | ({DISTINCT: copies} if copies.max() + 1 < len(copies) else {})


def _content(utterance: LineInScene) -> Hashable:
    scene, line = utterance.scene, utterance.line
    return (scene.source, line.start) if scene.kind == "recording" else line.text.casefold()


def fingerprints(utterances: Sequence[LineInScene]) -> np.ndarray:
    """A number for each row, by which it is known in another table."""

    def key(each: LineInScene) -> str:
        line, clip = each.line, each.scene.source.parts[-2:] if each.scene.kind == "recording" else None
        return cache.key(line.text, line.speaker, line.video, line.start, clip)

    return np.array([int(key(each)[:15], 16) for each in utterances], np.int64)


def _given_away(utterances: Sequence[LineInScene], values: Values) -> list[Part]:
    """If the label is the speaker or the video itself, the model must not be told which rows share one."""
    labelled = [(each, value) for each, value in zip(utterances, values, strict=True) if value is not None]
    owners: dict[Part, list[Hashable]] = {
        "speaker": [each.line.speaker for each, _ in labelled],
        "context": [each.line.video for each, _ in labelled],
    }
    known = [value for _, value in labelled]
    return [
        part
        for part, own in owners.items()
        if None not in own and len(set(zip(own, known, strict=True))) == len(set(own)) == len(set(known))
    ]


def _numbers(values: Sequence[Value], classes: list[Value]) -> np.ndarray:
    """The rare classes share the number after the last."""
    numbers = {value: at for at, value in enumerate(classes)}
    return np.array([numbers.get(value, len(classes)) for value in values])


def _answers(label: Definition, head: Head, blocks: Blocks, near: float) -> tuple[list[Value], np.ndarray]:
    if label.kind == "number":
        numbers = head.scores(blocks)[:, 0].clip(label.low, label.high)
        return [float(f"{number:.6g}") for number in numbers], np.full(len(numbers), min(near, SUREST))
    probabilities = head.probabilities(blocks)
    return [label.classes[at] for at in probabilities.argmax(axis=1)], probabilities.max(axis=1).clip(
        max=SUREST
    )
