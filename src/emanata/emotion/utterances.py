"""Lines as the model takes them: who shares a speaker or a context with whom, and the labels."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from emanata.emotion.settings import CLEAR, LABELS, NEUTRAL, NO_TRACE, OUTPUTS, SENTIMENT
from emanata.recording.table import Row, table_script
from emanata.script import EMOTIONS, Line, Scene, Script


@dataclass(frozen=True)
class LineInScene:
    scene: Scene
    line: Line
    text: str
    """Empty where the text model cannot read the line."""
    speaker: Hashable | None
    context: Hashable
    labels: np.ndarray = field(default_factory=lambda: np.full(OUTPUTS, np.nan))
    """NaN is unknown. Emotions are intensities."""
    table: str = ""
    split: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    ordinary: bool = False
    """Whether it is an unlabelled sample of ordinary talking."""


def script_utterances(script: Script) -> list[LineInScene]:
    """The speech and narration of every scene."""
    return [
        _utterance(scene, line)
        for scene in script.scenes
        for line in scene.lines
        if line.kind in ("speech", "narration")
    ]


def table_utterances(path: Path, rows: list[Row], transcribe: bool = True) -> list[LineInScene]:
    """A clip table's rows with their labels. They take the same road through a script as in `feel`."""
    by_number = {row.number: row for row in rows}
    labelled = []
    for utterance in script_utterances(table_script(path, rows, transcribe=transcribe)):
        row = by_number[int(utterance.line.id)]
        labelled.append(
            replace(
                utterance,
                speaker=utterance.speaker and (path, utterance.speaker),
                context=(path, utterance.context),
                labels=row_labels(row),
                table=str(path),
                split=row.split,
                columns={"speaker": row.speaker or "", "video": row.video or ""} | row.extra,
            )
        )
    return labelled


def in_dialogue(utterances: Sequence[LineInScene]) -> list[bool]:
    """Whether each is in a context where two people are known to speak, other than a comic.

    In a transcript an exclamation mark means a raised voice. In a comic it ends most lines.
    """
    speakers = Counter(
        context for context, who in {(each.context, each.speaker) for each in utterances} if who
    )
    return [each.scene.kind != "comic" and speakers[each.context] > 1 for each in utterances]


def table_name(path: Path) -> str:
    """Tables are often all called `labels.csv`, each in a folder of its own."""
    return path.resolve().parent.name if path.stem == "labels" else path.stem


def row_labels(row: Row) -> np.ndarray:
    """A graded table gives intensities, as MOSEI does. Its rows with only faint emotions are neutral."""
    labels = np.full(OUTPUTS, np.nan)
    if row.emotion:
        labels[:NEUTRAL] = [label == row.emotion for label in LABELS[:NEUTRAL]]
    for emotion, intensity in row.emotions.items():
        present, absent = (intensity, NO_TRACE) if row.graded else (CLEAR, 0)
        labels[EMOTIONS.index(emotion)] = present if intensity > 0 else absent
    if (labels[:NEUTRAL] >= CLEAR).any():
        labels[NEUTRAL] = 0
    elif not np.isnan(labels[:NEUTRAL]).any():
        labels[NEUTRAL] = 1
    if row.sentiment is not None:
        labels[SENTIMENT] = row.sentiment
    return labels


def is_labelled(row: Row) -> bool:
    return bool(row.emotion or row.emotions) or row.sentiment is not None


def label_rows(utterances: Sequence[LineInScene]) -> np.ndarray:
    return np.stack([utterance.labels for utterance in utterances], dtype=np.float32)


def is_english(scene: Scene, line: Line) -> bool:
    return (line.language or scene.language or "en").lower().startswith("en")


def _utterance(scene: Scene, line: Line) -> LineInScene:
    place = ("series", scene.series) if scene.series else ("scene", scene.id)
    return LineInScene(
        scene,
        line,
        text=line.text.strip() if is_english(scene, line) else "",
        speaker=(place, line.speaker) if line.speaker else None,
        context=(place, line.video) if line.video else scene.id,
    )


Utterance = LineInScene  # its released name
