"""`write`: from a script to the lines that might come next."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from emanata import emotion, writer
from emanata.api.describing import save_drafts
from emanata.api.reading import Run, Sources, gather, source_paths
from emanata.comic.pages import keeping_open
from emanata.errors import EmanataError, InputError, SourceErrors
from emanata.options import PathLike, ReadOptions, check
from emanata.project import Project
from emanata.project.marks import settle
from emanata.script import Feeling, Line, Scene, Script
from emanata.script.storage import SCRIPT_NAME, STATE_FOLDER, script_file
from emanata.writer.candidates import COUNT, check_count
from emanata.writer.descriptions import with_drafts
from emanata.writer.endpoint import NEEDS_ENDPOINT, TIMEOUT, Endpoint
from emanata.writer.mpdialog import is_trained, load_trained
from emanata.writer.place import Place

log = logging.getLogger(__name__)


def write(
    source: Sources,
    speaker: str,
    *,
    scene: str | None = None,
    after: int | None = None,
    model: PathLike = writer.DEFAULT_DECODER,
    count: int = COUNT,
    seed: int | None = None,
    feeling: str | None = None,
    max_length: int | None = None,
    about: str | None = None,
    pictures: bool | None = None,
    endpoint: str | None = None,
    endpoint_timeout: float = TIMEOUT,
    send_pictures: bool = False,
    reasoning_effort: str | None = None,
    into: PathLike | None = None,
    pick: int = 1,
    replace: bool = False,
    on_line: Callable[[Line], None] | None = None,
    **options: Unpack[ReadOptions],
) -> list[Line]:
    """Up to `count` different lines that `speaker` might say next, best first.

    >>> [line.text for line in emanata.write("out", "Juno", feeling="angry", seed=1)]

    Args:
        source: A script, an output folder, or whatever `read` takes.
        speaker: Who speaks, by name or alias.
        scene: The id of the scene to continue. The default is the last.
        after: How many of its lines come before the new one. The default is all.
        model: A Hugging Face name or a folder. With `endpoint`, it is that server's name for a model.
        count: How many lines to give.
        seed: Repeats the lines on the same machine.
        feeling: An emotion that the line should show.
        max_length: The most characters in a line.
        about: Your direction for the line, such as `"blames the cat"`.
        pictures: Have a model describe the panels that you have not. An output folder keeps what it says.
        endpoint: The address of an OpenAI-compatible server.
        endpoint_timeout: The seconds to wait for each reply.
        send_pictures: Allow the panels to go to the server, with their lettering blanked.
        reasoning_effort: How hard the server's model may think, such as `"low"`.
        into: An output folder, whose script takes one of the lines.
        pick: Which line it takes, from 1.
        replace: Put that line in the next line's balloon.
        on_line: Is given each usable line as it arrives, before the ranking.
        **options: The options of `read`.
    """
    _check_choice(count, into, pick, replace)
    if endpoint is None and (send_pictures or reasoning_effort):
        raise EmanataError(NEEDS_ENDPOINT)
    if send_pictures and pictures is False:
        raise EmanataError("choose one of --send-pictures and --no-pictures")
    server = None
    if endpoint is not None:
        server = Endpoint(endpoint, os.fspath(model), endpoint_timeout, reasoning_effort, send_pictures)
    folder = None if into is None else _folder(Path(into))
    run = _gathered(source, folder, options)
    script = run.script
    scene = scene or (run.outcome.named[-1].id if run.outcome.named else None)
    try:
        place = Place.find(script, scene, after)
        if replace:
            place.replaced()
        turn = writer.build_prompt(
            script, speaker, scene, after, feeling=feeling, max_length=max_length, about=about
        )
    except EmanataError as error:
        if isinstance(source, Script) or type(error) is not EmanataError:
            raise
        raise InputError(", ".join(map(str, source_paths(source))), str(error)) from None
    run.tell_unused()
    chosen, drafts = server or writer.load_writer(model), dict[int, str]()
    if not server and is_trained(Path(model)):
        if turn.about:
            log.warning("a trained model takes no direction, so yours only helps to choose among its lines")
        if load_trained(Path(model)).is_stranger(turn):
            log.warning("%s was trained on another comic, so its training counts only in part", model)
    elif pictures and not send_pictures:
        turn, drafts = with_drafts(turn)
    lines = writer.write_lines(turn, chosen, count, seed, scorer=text_feelings, on_line=on_line)
    if folder is not None:
        if pick > len(lines):
            raise InputError(folder, f"nothing was added, since only {len(lines)} lines were usable")
        _save(lines[pick - 1], place, run, replace)
    if drafts and (home := folder or _output_folder(source)):
        save_drafts(Project(home), [(place.scene, panel, text) for panel, text in drafts.items()])
    return lines


def text_feelings(texts: Sequence[str]) -> list[Feeling | None]:
    """What the emotion model makes of each text on its own."""
    lines = [Line(id="0", text=text) for text in texts]
    scenes = [Scene(id=str(n), source=Path(), kind="text", lines=[line]) for n, line in enumerate(lines)]
    emotion.score_script(Script(scenes=scenes), without=("voice", "face"))
    return [line.feeling for line in lines]


def _gathered(source: Sources, folder: Path | None, options: ReadOptions) -> Run:
    home = _output_folder(source)
    if folder and home and home.resolve() == folder.resolve() and not any(options.values()):
        check(options)
        return Run.of_folder(folder)  # merging a long script with itself would take minutes
    with keeping_open():
        run = gather(_as_written(source), folder, options, add=True)
    if run.errors:
        raise SourceErrors(run.errors)
    if run.started and run.started.ids and {one.id for one in run.outcome.named}.isdisjoint(run.started.ids):
        raise InputError(
            run.started.path, "holds other scenes; give it as the source, or choose another folder"
        )
    return run


def _check_choice(count: int, into: PathLike | None, pick: int, replace: bool) -> None:
    check_count(count)
    if into is None and (replace or pick != 1):
        raise EmanataError("--pick and --replace need --into, the folder whose script takes the line")
    if not 1 <= pick <= count:
        raise EmanataError(f"cannot pick line {pick} of {count}")


def _folder(into: Path) -> Path:
    if into.suffix.lower() == ".json" and into.name != SCRIPT_NAME:
        raise InputError(into, "a line goes into an output folder, or the script.json in one")
    return into.parent if into.name == SCRIPT_NAME else into


def _output_folder(source: Sources) -> Path | None:
    """The folder whose script is the source, if it is one."""
    scripts = [] if isinstance(source, Script) else list(map(script_file, source_paths(source)))
    if len(scripts) == 1 and scripts[0].name == SCRIPT_NAME and scripts[0].with_name(STATE_FOLDER).is_dir():
        return scripts[0].parent if scripts[0].is_file() else None
    return None


def _as_written(source: Sources) -> Sources:
    """An output folder is continued from its script, even where its pages lie in it too."""
    if isinstance(source, Script):
        return source
    scripts = ((path, script_file(path)) for path in source_paths(source))
    return [file if file.is_file() and (path / STATE_FOLDER).is_dir() else path for path, file in scripts]


def _save(line: Line, place: Place, run: Run, replace: bool) -> None:
    before = place.scene.model_copy(deep=True)
    place.put(line, replace)
    settle(place.scene, before)
    run.save("write", place.scene)
