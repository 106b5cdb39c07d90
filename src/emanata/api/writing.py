"""`write`: from a script to the lines that might come next."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from emanata import batch, emotion, writer
from emanata.api.reading import PathLike, ReadOptions, Sources, read, source_paths
from emanata.errors import EmanataError, InputError
from emanata.script import Feeling, Line, Scene, Script
from emanata.writer import mpdialog
from emanata.writer.candidates import Drafter, check_count
from emanata.writer.endpoint import TIMEOUT, Endpoint
from emanata.writer.pictures import with_pictures
from emanata.writer.place import Place
from emanata.writer.trained import Trained


def write(
    source: Sources,
    speaker: str,
    *,
    scene: str | None = None,
    after: int | None = None,
    model: PathLike = writer.DEFAULT_DECODER,
    count: int = 3,
    seed: int | None = None,
    feeling: str | None = None,
    max_length: int | None = None,
    pictures: bool = True,
    endpoint: str | None = None,
    endpoint_timeout: float = TIMEOUT,
    into: PathLike | None = None,
    pick: int = 1,
    replace: bool = False,
    on_line: Callable[[Line], None] | None = None,
    **options: Unpack[ReadOptions],
) -> list[Line]:
    """Up to `count` different lines that `speaker` might say next, best first.

    The history is the first `after` lines (default: all) of `scene` (default: the last one). `max_length` is
    in characters. With `endpoint`, `model` is that server's name for one. With `into`, an output folder, line
    number `pick` joins the script there, or with `replace` takes the next line's balloon. `on_line` is given
    each usable line as it arrives, before the ranking.
    """
    _check_choice(count, into, pick, replace)
    server = None if endpoint is None else Endpoint(endpoint, os.fspath(model), endpoint_timeout)
    folder = None if into is None else _folder(Path(into))
    script = read(source, **options) if folder is None else _read_into(folder, source, options)
    try:
        place = Place.find(script, scene, after)
        if replace:
            place.replaced()
        prompt = writer.build_prompt(script, speaker, scene, after, feeling=feeling, max_length=max_length)
    except EmanataError as error:
        if isinstance(source, Script) or type(error) is not EmanataError:
            raise
        raise InputError(", ".join(map(str, source_paths(source))), str(error)) from None
    drafter = server or _drafter(model)
    if pictures and not isinstance(drafter, Trained):
        prompt = with_pictures(prompt)
    lines = writer.write_lines(prompt, drafter, count, seed, scorer=text_feelings, on_line=on_line)
    if folder is not None:
        if pick > len(lines):
            raise InputError(folder, f"nothing was added, since only {len(lines)} lines were usable")
        _save(lines[pick - 1], place, folder / "script.json", replace)
    return lines


def text_feelings(texts: Sequence[str]) -> list[Feeling | None]:
    """What the emotion model makes of each text on its own."""
    lines = [Line(id="0", text=text) for text in texts]
    scenes = [Scene(id=str(n), source=Path(), kind="text", lines=[line]) for n, line in enumerate(lines)]
    emotion.score_script(Script(scenes=scenes), without=("voice", "face"))
    return [line.feeling for line in lines]


def _check_choice(count: int, into: PathLike | None, pick: int, replace: bool) -> None:
    check_count(count)
    if into is None and (replace or pick != 1):
        raise EmanataError("--pick and --replace need --into, the folder whose script takes the line")
    if not 1 <= pick <= count:
        raise EmanataError(f"cannot pick line {pick} of {count}")


def _drafter(model: PathLike) -> Drafter:
    if mpdialog.is_trained(Path(model)):
        return Trained(mpdialog.load_trained(Path(model)))
    return writer.load_decoder(os.fspath(model))


def _folder(into: Path) -> Path:
    if into.suffix.lower() == ".json" and into.name != "script.json":
        raise InputError(into, "a line goes into an output folder, or the script.json in one")
    folder = into.parent if into.name == "script.json" else into
    batch.Output(folder)  # refuses an unusable folder before any slow work
    return folder


def _read_into(folder: Path, source: Sources, options: ReadOptions) -> Script:
    """The source as the folder holds it, saved there first if need be. No scene of the folder is dropped."""
    path = folder / "script.json"
    if path.is_file():
        script = read(source, **options)
        if not isinstance(source, Script) and [one.resolve() for one in source_paths(source)] == [
            path.resolve()
        ]:
            return script
        pages = {(scene.source.resolve(), scene.page) for scene in script.scenes}
        if any((scene.source.resolve(), scene.page) not in pages for scene in read(path).scenes):
            raise InputError(path, "holds other scenes; give it as the source, or choose another folder")
    return read(source, folder, **options)


def _save(line: Line, place: Place, path: Path, replace: bool) -> None:
    """The script is opened afresh, since a person may have saved it while the line was written."""
    script = read(path)
    scene = script.scene(place.scene.id)
    if [one.id for one in scene.lines] != [one.id for one in place.scene.lines]:
        raise InputError(
            path, f"scene {scene.id!r} has changed meanwhile, so this was not added: {line.text}"
        )
    Place(script, scene, place.after).put(line, replace)
    read(script, path.parent)
