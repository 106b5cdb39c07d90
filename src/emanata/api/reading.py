"""`read`, `feel` and `undo`: from sources to a script, and back."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

from emanata import batch, comic, emotion, recording
from emanata.batch.sources import reasons_unused
from emanata.comic.pages import keeping_open
from emanata.comic.pairing import lines_on_no_page
from emanata.errors import InputError, SourceErrors
from emanata.options import PathLike, ReadOptions, changing, check
from emanata.project import Project, account, open_script
from emanata.project.edition import Edition
from emanata.project.edits import give_cast
from emanata.project.importing import is_export
from emanata.project.merge import Outcome
from emanata.project.voices import number_voices, without_numbers
from emanata.script import Scene, Script
from emanata.script.cast import load_cast

Sources = PathLike | Sequence[PathLike] | Script

_MOST_SCORINGS = 3


def read(
    source: Sources,
    out: PathLike | None = None,
    *,
    add: bool = False,
    force: bool = False,
    **options: Unpack[ReadOptions],
) -> Script:
    """Read comics, recordings, clip tables and scripts into one script.

    >>> script = emanata.read("pages/", "out", cast="cast.yaml")
    >>> [(line.speaker, line.text) for line in script.lines()]

    Args:
        source: A file or folder, a list of those, or a `Script`.
        out: A folder in which to write `script.json`, `index.html` and pictures. Corrections that a person
            has made there are kept.
        add: Keep the scenes that `out` already holds.
        force: Let the report replace a page that Emanata did not write.
        **options: The options of `emanata read`, such as `cast` and `language`. See `ReadOptions`.

    Raises:
        SourceErrors: If any source fails. The others are finished first, and are in its `script`.
    """
    with keeping_open():
        run = gather(source, out, options, add, force)
        run.save("read")
        return run.finish()


def feel(
    source: Sources,
    out: PathLike | None = None,
    *,
    model: PathLike | None = None,
    without: Collection[emotion.Part] = (),
    add: bool = False,
    force: bool = False,
    **options: Unpack[ReadOptions],
) -> Script:
    """Read as `read` does, and give every spoken line its emotions and sentiment.

    >>> script = emanata.feel("interview.mp4", "out", without=["face"])
    >>> [(line.text, line.feeling.top) for line in script.scenes[0].dialogue]

    Args:
        source: A file or folder, a list of those, or a `Script`, which is not changed.
        out: An output folder, as for `read`.
        model: The folder of a model from `emanata train emotion`. The default is the shipped one.
            A model that was trained with `--label` also fills in each line's `labels`.
        without: The inputs to leave out, such as `"voice"` and `"face"`.
        add: Keep the scenes that `out` already holds.
        force: Let the report replace a page that Emanata did not write.
        **options: The options of `read`.

    Raises:
        SourceErrors: If any source fails. The others are finished first, and are in its `script`.
    """
    model_path = _existing(model)
    with keeping_open():
        run = gather(source, out, options, add, force, without)
        scenes = [scene for scene in run.script.scenes if not scene.gone or scene.kind == "comic"]
        if not {"voice", "face"} <= set(without):
            scenes = with_media(scenes, run.errors)
        if "face" not in without:
            scenes = _with_faces(scenes, run.errors, options)
        scorable = {scene.id for scene in scenes}
        for _ in range(_MOST_SCORINGS):  # words that a person corrects meanwhile are scored again
            emotion.score_script(
                run.script.model_copy(update={"scenes": scenes}), model=model_path, without=without
            )
            has_merged = run.save("feel")
            scenes = [scene for scene in run.script.scenes if scene.id in scorable]
            if not (has_merged and any(_lacks_scores(scene) for scene in scenes)):
                break
        return run.finish()


def undo(folder: PathLike, *, redo: bool = False) -> Script:
    """Put an output folder's script back as it was before the last run or edit, and return it.

    >>> script = emanata.undo("out")

    Args:
        folder: The output folder, or its `script.json`.
        redo: Take back the last undo instead.
    """
    action, script = Project(Path(folder).parent if Path(folder).is_file() else Path(folder)).undo(redo)
    account.log.info(
        "Took back %s.", "the last undo" if redo else action if " " in action else f"the last {action}"
    )
    account.tell(script, Outcome(script), (), 0)
    script.remember()
    return script


@dataclass
class Run:
    """A script on its way from its sources to its folder."""

    script: Script
    project: Project | None
    started: Edition | None
    """What the folder held when the script was merged with it."""
    outcome: Outcome
    force: bool
    sources: int
    errors: list[InputError] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    is_as_started: bool = False
    """Whether nothing was read or merged, so that `script` began as just what the folder held."""

    @classmethod
    def of_folder(cls, folder: Path) -> "Run":
        """An output folder's script as it stands."""
        project = Project(folder)
        project.check()
        script = (started := project.read()).script()
        return cls(script, project, started, Outcome(script), False, 1, is_as_started=True)

    def save(self, action: str, changed: Scene | None = None) -> bool:
        """True if somebody else has saved meanwhile, so that `script` now holds their work too.

        `changed` is the one scene that the caller has changed, if there is only one.
        """
        if not (self.project and self.started):
            return False
        made = self.script
        only = self.started.ids.index(changed.id) if changed and self.is_as_started else None
        self.script = self.project.save(made, self.started, action, self.force, only)
        self.started = Edition.of(self.script, self.project.path) if self.script is not made else None
        return self.script is not made

    def tell_unused(self) -> None:
        for sentence in self.unused:
            account.log.warning("%s", sentence)

    def finish(self) -> Script:
        account.tell(self.script, self.outcome, self.unused, self.sources)
        self.script.remember()
        if self.errors:
            raise SourceErrors(self.errors, self.script)
        return self.script


def gather(
    source: Sources,
    out: PathLike | None,
    options: ReadOptions,
    add: bool = False,
    force: bool = False,
    without: Collection[emotion.Part] = (),
) -> Run:
    """Read the sources, merge them with what `out` holds, and name their speakers. Nothing is saved yet."""
    check(options)
    project = None if out is None else Project(Path(out))
    if project:
        project.check(force)
    before = project.read() if project else None
    # A reading replaces the folder's, so it may leave out only what the folder does not hold.
    held = {"text": "words", "face": "face"}.items()
    unread = [
        part for part, name in held if part in without and not (before and any(before.scenes_with(name)))
    ]
    reader = _reader(options, project, unread)
    examples = _examples(options.get("examples"))
    others: list[Path] = []
    sources: list[batch.Source] = []
    if isinstance(source, Script):
        script = source.model_copy(deep=True)
    else:
        _refuse_exports(source_paths(source), before)
        sources, reader.errors = batch.find_sources(source_paths(source), others)
        script = _read_sources(sources, reader, project)
    if project and before:
        failed = [Path(error.where) for error in reader.errors] + reader.failed
        outcome = project.merge(script, before, add, failed, reader.comics.cast)
    else:
        script = open_script(script)
        give_cast(script, reader.comics.cast)
        number_voices(script.scenes, script.cast)
        outcome = Outcome(script)
    count = len({one.path.absolute() for one in sources} - {path.absolute() for path in reader.failed})
    run = Run(outcome.script, project, before, outcome, force, count, reader.errors)
    if any(one.kind != "script" for one in sources):
        _note_unused(run, sources, others, options)
    elif sources:
        run.unused = account.idle_options(options)
    _name_speakers(run.script, examples, options)
    return run


def _note_unused(run: Run, sources: list[batch.Source], others: list[Path], options: ReadOptions) -> None:
    scenes, named = run.script.scenes, [one.path for one in sources]
    # `read film.mp4 film.srt` names a transcript as a source, which is no fault once it has been used.
    paired = {path.resolve() for scene in scenes for path in scene.transcripts} - set(
        map(Path.resolve, named)
    )
    run.errors[:] = [error for error in run.errors if Path(os.path.realpath(error.where)) not in paired]
    reasons = reasons_unused(
        others,
        _existing(options.get("transcripts")),
        [*_named_files(options), *_drawn_on(run.script), *named],
        run.project.folder if run.project else None,
        failed=[Path(error.where) for error in run.errors],
        transcribed=[scene.source for scene in scenes if scene.transcripts],
    )
    run.unused = account.unused_files(reasons) + _lines_left_over(run.script) + account.shared_times(scenes)
    run.script.warnings = run.unused + account.failed_files(run.errors)


def _refuse_exports(paths: list[Path], held: Edition | None) -> None:
    """Read as a clip table, an export would take the place of the pages that it came from."""
    for path in paths:
        if is_export(path, held.ids if held else []):
            remedy = (
                "bring it back with `emanata import TABLE --into DIR`, adding --language for a translation"
            )
            raise InputError(path, f"this is an export of a script, and not a source; {remedy}")


def _read_sources(sources: list[batch.Source], reader: batch.Reader, project: Project | None) -> Script:
    earlier = project.transcripts() if project else {}
    sources = [replace(one, transcripts=earlier.get(one.path.resolve())) for one in sources]
    with project.working() if project and sources else nullcontext():
        script = reader.read(sources)
    if script is None:
        raise SourceErrors(reader.errors)
    read = {one.path.absolute() for one in sources if one.kind == "comic"}
    if pages := [scene for scene in script.scenes if scene.source in read]:
        # Before the merge, so that a word mended alike each time leaves its line's feeling standing.
        comic.respell([*pages, *(project.read().scenes_with("corrected") if project else ())])
    return script


def _lines_left_over(script: Script) -> list[str]:
    """Loose pages that share a transcript are read apart, so none of them knows what no page took."""
    sharing = defaultdict(list)
    for scene in script.scenes:
        for path in scene.transcripts if scene.kind == "comic" and scene.page is None else ():
            sharing[path].append(scene)
    shared = ((path, scenes) for path, scenes in sharing.items() if len(scenes) > 1 and path.is_file())
    return [sentence for path, scenes in shared for sentence in lines_on_no_page(path, scenes)]


def _drawn_on(script: Script) -> Iterator[Path]:
    yield from (path for scene in script.scenes for path in (scene.source, *scene.transcripts))
    yield from (path for character in script.cast.values() for path in character.pictures)


def _named_files(options: ReadOptions) -> Iterator[Path]:
    for given in (options.get("cast"), options.get("examples"), options.get("panel_model")):
        if isinstance(given, str | os.PathLike):
            yield from (Path(given), *Path(given).glob("*"))


def _examples(given: PathLike | Script | None) -> list[Scene]:
    if given is None:
        return []
    return open_script(given if isinstance(given, Script) else Path(given)).scenes


def _name_speakers(script: Script, examples: list[Scene], options: ReadOptions) -> None:
    """After the merge, so that the speakers whom a person has named serve as examples too."""
    find, threshold = options.get("find_speakers", False), options.get("speaker_threshold")
    if options.get("examples") is not None:
        recording.name_voices([scene for scene in script.scenes if not scene.gone], examples, threshold)
    pages = [scene for scene in script.scenes if scene.kind == "comic" and not scene.gone]
    # Pictures that the script merely carries must not undo names that were learnt from examples as well.
    is_guessed = any(line.speaker_confidence is not None for page in pages for line in page.lines)
    has_pictures = any(character.pictures for character in script.cast.values())
    if pages and (examples or find or (has_pictures and (options.get("cast") or not is_guessed))):
        from emanata.comic.speakers import THRESHOLD, name_speakers

        least = THRESHOLD if threshold is None else threshold
        name_speakers(pages, examples=examples, cast=script.cast, find=find, threshold=least)


def _lacks_scores(scene: Scene) -> bool:
    return any("feeling" in line.stale or not (line.feeling and line.feeling.used) for line in scene.dialogue)


def with_media(scenes: list[Scene], errors: list[InputError]) -> list[Scene]:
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
        recording.add_silent_face_lines(scene)
    return usable


def _reader(options: ReadOptions, project: Project | None, without: Collection[str]) -> batch.Reader:
    cast = options.get("cast") or {}
    cast = cast if isinstance(cast, dict) else load_cast(Path(cast))
    given = dict(options) | {
        "cast": cast,
        "transcripts": _existing(options.get("transcripts")),
        "panel_model": _existing(options.get("panel_model")),
    }
    return batch.Reader(
        comic.ComicOptions(**changing("comic", given)),
        recording.RecordingOptions(
            **changing("recording", given | {"cast": without_numbers(cast)}), faces="face" not in without
        ),
        options.get("series"),
        project.folder if project else None,
        pool=_pool(options),
        columns=options.get("columns") or {},
        transcribes_clips="text" not in without,
    )


def _pool(options: ReadOptions) -> batch.PoolOptions:
    return batch.PoolOptions(options.get("workers"), options.get("ray"), options.get("timeout"))


def source_paths(source: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(source)] if isinstance(source, str | os.PathLike) else [Path(path) for path in source]


def _existing(path: PathLike | None) -> Path | None:
    if path is not None and not Path(path).exists():
        raise InputError(Path(path), "no such file or folder")
    return None if path is None else Path(path)
