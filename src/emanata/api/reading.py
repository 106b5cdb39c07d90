"""`read` and `feel`: from sources to a script."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from emanata import batch, comic, emotion, recording
from emanata.batch.corrections import load_with_edits
from emanata.batch.marks import mark_memory_edits
from emanata.comic.pages import keeping_open
from emanata.errors import InputError, SourceErrors
from emanata.script import Cast, Scene, Script
from emanata.script.cast import load_cast

PathLike = str | os.PathLike[str]
Sources = PathLike | Sequence[PathLike] | Script


class ReadOptions(TypedDict, total=False):
    """How media is read, by `read`, `feel` and `write` alike."""

    transcripts: PathLike | None
    """A transcript or subtitle file, or a folder of them paired with the sources by stem."""
    cast: PathLike | Cast | None
    """A cast file, a character card, a folder of those, or a loaded cast."""
    series: str | None
    """The comic or show that the sources belong to."""
    rtl: bool
    """Read pages from right to left."""
    panel_model: PathLike | None
    """A detector made by `emanata train panels`."""
    speech_model: str
    """A Whisper size, name or folder."""
    language: str | None
    """The spoken language's code; detected by default."""
    speakers: int | None
    """How many people speak in each recording; found by default."""
    examples: PathLike | Script | None
    """A script whose named lines show who is who, for naming a comic's speakers from its pictures."""
    find_speakers: bool
    """Tell a comic's speakers apart by its pictures, without examples."""
    speaker_threshold: float | None
    """How sure the pictures must make a speaker before a line gets that name, from 0 to 1."""
    workers: int | None
    """How many processes read at once; by default, what the cores and memory allow. 0 starts none."""
    ray: str | None
    """The address of a Ray cluster to read on, in place of local processes."""
    timeout: float | None
    """The seconds without progress after which a worker gives up its file or page."""


def read(source: Sources, out: PathLike | None = None, **options: Unpack[ReadOptions]) -> Script:
    """Read comics, recordings, clip tables and scripts into one script.

    With `out`, also write `script.json`, `index.html` and pictures there, keeping what a person has
    corrected. If any source fails, the rest are finished and `SourceErrors` is raised.
    """
    with keeping_open():
        return _finish(*_gather(source, out, options))


def feel(
    source: Sources,
    out: PathLike | None = None,
    *,
    model: PathLike | None = None,
    without: Collection[emotion.Part] = (),
    **options: Unpack[ReadOptions],
) -> Script:
    """Read as `read` does, and give every spoken line its feeling. A script passed in is not changed."""
    model_path = _existing(model)
    with keeping_open():
        script, output, errors = _gather(source, out, options)
        needs_media = not {"voice", "face"} <= set(without)
        scenes = _with_media(script.scenes, errors) if needs_media else script.scenes
        if "face" not in without:
            scenes = _with_faces(scenes, errors, options)
        emotion.score_script(script.model_copy(update={"scenes": scenes}), model=model_path, without=without)
        return _finish(script, output, errors)


def _gather(
    source: Sources, out: PathLike | None, options: ReadOptions
) -> tuple[Script, batch.Output | None, list[InputError]]:
    output = None if out is None else batch.Output(Path(out))
    reader = _reader(options, output.folder if output else None)
    examples = _examples(options.get("examples"))
    script: Script | None
    if isinstance(source, Script):
        script = source.model_copy(deep=True)
        edits = mark_memory_edits(script)
        script.cast |= reader.comics.cast
    else:
        sources, reader.errors = batch.find_sources(source_paths(source))
        script, edits = reader.read(sources), None
    if script is None:
        raise SourceErrors(reader.errors)
    script = output.merge(script, edits) if output else script
    _name_speakers(script, examples, options)
    return script, output, reader.errors


def _examples(given: PathLike | Script | None) -> list[Scene]:
    if given is None:
        return []
    if isinstance(given, Script):
        return given.scenes
    return load_with_edits(Path(given, "script.json") if Path(given).is_dir() else Path(given)).scenes


def _name_speakers(script: Script, examples: list[Scene], options: ReadOptions) -> None:
    """After the merge, so that the speakers whom a person has named serve as examples too."""
    find, threshold = options.get("find_speakers", False), options.get("speaker_threshold")
    # Pictures that the script merely carries must not undo names that were learnt from examples as well.
    is_named = not options.get("cast") and any(line.speaker_confidence is not None for line in script.lines())
    if examples or find or (not is_named and any(character.pictures for character in script.cast.values())):
        from emanata.comic.speakers import THRESHOLD, name_speakers

        threshold = THRESHOLD if threshold is None else threshold
        name_speakers(script.scenes, examples=examples, cast=script.cast, find=find, threshold=threshold)


def _with_media(scenes: list[Scene], errors: list[InputError]) -> list[Scene]:
    """The scenes that can be scored. A recording that has gone since it was read joins `errors`."""
    usable = []
    for scene in scenes:
        if scene.kind != "recording" or scene.source.is_file():
            usable.append(scene)
        else:
            errors.append(InputError(scene.source, f"no such file, so scene {scene.id!r} was not scored"))
    return usable


def _with_faces(scenes: list[Scene], errors: list[InputError], options: ReadOptions) -> list[Scene]:
    """The scenes whose faces could be watched, with lines for those in which nobody speaks."""
    failures = batch.watch_clips(scenes, _pool(options))
    errors += failures.values()
    usable = [scene for scene in scenes if scene.id not in failures]
    for scene in usable:
        if not scene.is_corrected:
            recording.add_silent_face_lines(scene)
    return usable


def _finish(script: Script, output: batch.Output | None, errors: list[InputError]) -> Script:
    if output:
        script = output.write(script)
    script.remember()
    if errors:
        raise SourceErrors(errors, script)
    return script


def _reader(options: ReadOptions, out: Path | None) -> batch.Reader:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
    given = options.get("cast") or {}
    cast = given if isinstance(given, dict) else load_cast(Path(given))
    transcripts = _existing(options.get("transcripts"))
    comics = comic.ComicOptions(
        rtl=options.get("rtl", False),
        transcripts=transcripts,
        cast=cast,
        panel_model=_existing(options.get("panel_model")),
    )
    recordings = recording.RecordingOptions(
        speech_model=options.get("speech_model", recording.RecordingOptions.speech_model),
        language=options.get("language"),
        speakers=options.get("speakers"),
        transcripts=transcripts,
        cast=cast,
    )
    return batch.Reader(comics, recordings, options.get("series"), out, pool=_pool(options))


def _pool(options: ReadOptions) -> batch.PoolOptions:
    return batch.PoolOptions(options.get("workers"), options.get("ray"), options.get("timeout"))


def source_paths(source: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]


def _existing(path: PathLike | None) -> Path | None:
    if path is not None and not Path(path).exists():
        raise InputError(Path(path), "no such file or folder")
    return None if path is None else Path(path)
