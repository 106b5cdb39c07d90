"""A clip table of the lines that a person corrected. Only what they set becomes a label."""

import logging

from emanata.errors import EmanataError
from emanata.export.destination import relative
from emanata.export.job import Job
from emanata.export.markup import csv_text
from emanata.export.outline import plain, span
from emanata.files import write_text
from emanata.recording.table.columns import OURS, column_name
from emanata.script import Line, Scene

log = logging.getLogger(__name__)

_COLUMNS = ("file", "start", "end", "video", "speaker", "text", "emotion", "sentiment")


def write(job: Job) -> None:
    chosen = [(scene, line) for scene in job.script.scenes for line in scene.lines if _is_wanted(scene, line)]
    if not chosen:
        raise EmanataError(
            "no line has been corrected or labelled, and a model's own scores are no labels. "
            "Label some in `emanata studio`, or export every line with --to csv"
        )
    for source in dict.fromkeys(scene.source for scene, line in chosen if _times(scene, line)):
        if not source.is_file():
            log.warning("%s: no such file; training will need it", source)
    several = len({scene.series or scene.id for scene, _ in chosen}) > 1
    own = sorted({name for _, line in chosen for name in _marks(line)})
    rows = (_row(scene, line, job, several) for scene, line in chosen)
    write_text(job.out, csv_text([*_COLUMNS, *own], rows))
    if not (own or any(_labels(line) for _, line in chosen)):
        log.warning("no corrected line has a label yet; fill in the emotion or sentiment column to train")


def _is_wanted(scene: Scene, line: Line) -> bool:
    is_said = line.kind in ("speech", "narration") and not line.generated
    is_corrected = bool({*line.corrected} - {"translations", "typesetting"})
    return is_said and is_corrected and bool(plain(line.text) or _times(scene, line))


def _times(scene: Scene, line: Line) -> tuple[int, int] | None:
    return span(scene, line) if scene.kind == "recording" else None


def _row(scene: Scene, line: Line, job: Job, several_series: bool) -> dict[str, object]:
    # In a table one name is one person, but one recording's "Speaker 1" is not another's.
    within = f"{scene.series or scene.id}/" if several_series else ""
    row: dict[str, object] = {
        "video": within + line.video if line.video else scene.id,
        "speaker": line.speaker and within + line.speaker,
        "text": line.text,
    }
    if times := _times(scene, line):
        file = relative(scene.source, job.out)
        file = file if file[0].isalnum() or file[0] == "." else f"./{file}"  # or `-a.mp4` is a formula
        row |= {"file": file, "start": times[0] / 1000, "end": times[1] / 1000}
    return row | _labels(line) | _marks(line)


def _marks(line: Line) -> dict[str, object]:
    """A user's own labels, under headings that a clip table does not take for its own."""
    return {"labels." * (column_name(name) in OURS) + name: one.value for name, one in line.marked.items()}


def _labels(line: Line) -> dict[str, object]:
    if not line.feeling or "feeling" not in line.corrected:
        return {}
    parts = {mark.removeprefix("feeling.") for mark in line.corrected if mark.startswith("feeling.")}
    # Where nothing says which part was set, a sentiment that a model once scored is taken to be its own.
    parts = parts or ({"top"} if line.feeling.used else {"top", "sentiment"})
    labels = {"top": ("emotion", line.feeling.top), "sentiment": ("sentiment", line.feeling.sentiment)}
    return dict(labels[part] for part in labels if part in parts)
