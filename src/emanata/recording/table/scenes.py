"""A clip table as a script."""

import logging
from collections import Counter, defaultdict
from pathlib import Path

from emanata.errors import InputError
from emanata.progress import track
from emanata.recording.media import Media, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.speech.whisper import language_code
from emanata.recording.table.faults import Fault, refuse_rows
from emanata.recording.table.rows import Row, table_file
from emanata.recording.table.words import (
    lacks_words,
    short_row_groups,
    transcribe_rows,
    transcribe_short_rows,
)
from emanata.script import Line, Scene, Script

log = logging.getLogger(__name__)

DEFAULTS = RecordingOptions()


def table_script(
    path: Path, rows: list[Row], options: RecordingOptions = DEFAULTS, transcribe: bool = True
) -> Script:
    """A line per row, whose id is the row's number.

    Rows with the same file are a scene. Without a file, so are those with the same video; the rest
    stand alone. Every file is checked before the rows that lack text are transcribed.
    """
    table = table_file(path)
    media = _probe_files(path, rows)
    groups: dict[Path | str | int, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.file or row.video or row.number].append(row)
    series = f"{table.parent.name}/{table.stem}"  # corpora tend to give their tables the same name
    scenes = []
    for key, group in groups.items():
        lines = [_line(row) for row in sorted(group, key=lambda row: row.start or 0.0)]
        if isinstance(key, Path):
            scene = media[key].scene(lines)
        else:
            name = key if isinstance(key, str) else f"row-{key}"
            scene = Scene(id=name, source=table, kind="text", lines=lines)
        scene.series, scene.language = series, language_code(options.language)
        scenes.append(scene)
        for warning in scene.warnings:
            log.warning("%s: %s", scene.source, warning)
    _make_ids_unique(scenes)
    if transcribe:
        for group in track(short_row_groups(scenes), "Transcribing short clips", unit="group"):
            transcribe_short_rows(group, options)
        for scene in track(list(filter(lacks_words, scenes)), "Transcribing", unit="clip"):
            transcribe_rows(scene, options)
    return Script(scenes=scenes, cast=options.cast)


def _line(row: Row) -> Line:
    return Line(
        id=str(row.number),
        speaker=row.speaker,
        text=row.text or "",
        start=row.start,
        end=row.end,
        video=row.video,
    )


def _probe_files(path: Path, rows: list[Row]) -> dict[Path, Media]:
    media, faults = {}, []
    for row in track(rows, "Checking clips", unit="row"):
        if row.file is None:
            continue
        try:
            media[row.file] = found = probe(row.file)
        except InputError as error:
            faults.append(Fault(row.number, error.cause, str(error), row.line, row.file.name))
            continue
        if row.start is not None and row.start >= found.duration:
            words = f"start ({row.start:g}) is past the end of {row.file.name} ({found.duration:g} s)"
            faults.append(Fault(row.number, "past the end", words, row.line))
    refuse_rows(path, faults)
    return media


def _make_ids_unique(scenes: list[Scene]) -> None:
    """Add the folder's name to ids that repeat, as MMSA's clips are all called 0, 1, 2 and so on."""
    counts = Counter(scene.id for scene in scenes)
    taken: set[str] = set()
    for scene in scenes:
        if counts[scene.id] > 1 and scene.kind == "recording":
            scene.id = f"{scene.source.parent.name}-{scene.id}"
        while scene.id in taken:
            scene.id += f"-{scene.lines[0].id}"
        taken.add(scene.id)
