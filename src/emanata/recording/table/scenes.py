"""A clip table as a script."""

import logging
from collections import Counter, defaultdict
from pathlib import Path

from emanata.errors import InputError
from emanata.progress import track
from emanata.recording.media import Media, Sound, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.speech.sentences import spoken_line
from emanata.recording.speech.transcription import Transcriber
from emanata.recording.speech.whisper import language_code
from emanata.recording.table.faults import Fault, refuse_rows
from emanata.recording.table.rows import Row, table_file
from emanata.recording.threads import one_thread_a_call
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
        unwritten = [scene for scene in scenes if scene.kind == "recording" and scene.dialogue != scene.lines]
        for scene in track(unwritten, "Transcribing", unit="clip"):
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


@one_thread_a_call()
def transcribe_rows(scene: Scene, options: RecordingOptions) -> None:
    """Give words, in place, to the lines of a table's recording that have none."""
    media, transcriber = probe(scene.source), Transcriber(options.speech_model, options.language)
    unwritten = [line for line in scene.lines if not line.text]
    with Sound(media) as sound:
        for line in track(unwritten, f"Listening to {media.path.name}", unit="row"):
            found = transcriber.transcribe(sound, *media.span(line))
            if words := [word for _, words in found for word in words]:
                spoken = spoken_line(line.id, line.speaker, words)
                line.text, line.words, line.confidence = spoken.text, spoken.words, spoken.confidence
    scene.language = transcriber.language


def _probe_files(path: Path, rows: list[Row]) -> dict[Path, Media]:
    media, faults = {}, []
    for row in track(rows, "Checking clips", unit="row"):
        if row.file is None:
            continue
        try:
            media[row.file] = found = probe(row.file)
        except InputError as error:
            faults.append(Fault(row.number, error.cause, str(error), value=row.file.name))
            continue
        if row.start is not None and row.start >= found.duration:
            words = f"start ({row.start:g}) is past the end of {row.file.name} ({found.duration:g} s)"
            faults.append(Fault(row.number, "past the end", words))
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
