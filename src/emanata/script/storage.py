"""The script's JSON on disk: relative paths, a layout that people can edit, and readable errors.

Scenes are read and written one at a time, so a long script is never in memory twice.
"""

import gc
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)

from emanata.errors import InputError
from emanata.files import MAX_TEXT_BYTES, atomic, read_text, require_file
from emanata.script.piecewise import decode_piecewise

FORMAT, VERSION = "emanata.script", 2
SCRIPT_NAME, STATE_FOLDER = "script.json", ".emanata"  # in an output folder
MAX_SCRIPT_BYTES = 4 * 2**30
Model = TypeVar("Model", bound=BaseModel)

# Written even when null, so that a program can index them without a check.
_ALWAYS_WRITTEN = {"speaker", "panel", "panels", "lines", "scenes", "used", "times", "boxes", "emotions"}
_NOT_A_SCRIPT = f'not an Emanata script: it lacks "format": "{FORMAT}"'
_NO_SCENES = "scenes: this field is missing"
_AS_WRITTEN = re.compile(
    rf'{{\n "format": "{FORMAT}",\n "version": {VERSION},\n "revision": "(\w+)",\n '.encode()
)
_AS_WRITTEN_BYTES = 200
_BETWEEN_SCENES = re.compile(r",\n  (?=\{)")
_NUMBER_LIST = re.compile(r"\[\n[-+\d.e,\s\[\]]*\]")


def _absolute(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder") or Path.cwd()
    return Path(os.path.normpath(folder / path))


def _relative(path: Path, info: SerializationInfo) -> str:
    folder = (info.context or {}).get("folder")
    if folder is None or folder.drive != path.absolute().drive:
        return path.as_posix()
    return Path(os.path.relpath(_real(path), folder)).as_posix()


def _real(path: Path) -> Path:
    """`..` follows real folders, so links above the file are resolved; the file keeps its own name."""
    return path.parent.resolve() / path.name


StoredPath = Annotated[Path, AfterValidator(_absolute), PlainSerializer(_relative, when_used="json")]


def script_file(path: Path) -> Path:
    """The script that a path means: the file itself, or the `script.json` in a folder."""
    return path / SCRIPT_NAME if path.is_dir() else path


def migrated(version: Any) -> Any:
    """The current version number for a script of version 1, to which version 2 only adds fields."""
    return VERSION if version == 1 else version


def load(model: type[Model], path: Path, trim: Callable[[dict[str, Any]], None] | None = None) -> Model:
    """Load and check a script.

    `trim` may take fields out of each scene's plain data, for a quick look that is never saved.
    """
    scene_model = get_args(model.model_fields["scenes"].annotation)[0]
    context = _context(path)

    def scene(data: Any, _text: str) -> Any:
        if trim:
            with suppress(AttributeError, TypeError, KeyError):  # what is no scene is refused below
                trim(data)
        try:
            return scene_model.model_validate(data, context=context)
        except ValidationError:
            return data  # the whole script's check then says where it stands

    with uncollected():
        fields = _read(path, scene)
    try:
        return model.model_validate(fields, context=context)
    except ValidationError as error:
        raise InputError(path, describe(error)) from None


def save(script: Any, path: Path) -> None:
    # A revision means something only beside the history that it belongs to.
    revision = script.revision if path.with_name(STATE_FOLDER).is_dir() else None
    write(path, dump_head(script, path), (dump(scene, path) for scene in script.scenes), revision)


def split(path: Path) -> tuple[dict[str, Any], list[str]]:
    """A script's other fields as plain data, and each scene's text as it stands in the file."""
    fields = _read(path, lambda _data, text: text)
    if not isinstance(fields.get("scenes"), list):
        raise InputError(path, "scenes: should be a list" if "scenes" in fields else _NO_SCENES)
    return fields, fields.pop("scenes")


def split_as_written(path: Path) -> tuple[str, list[str]] | None:
    """The revision and the parts of a script in the layout of `write`, found without parsing it.

    They are right only if they hash to that revision. An edited file gives `None`, or parts that do not.
    """
    require_file(path, MAX_SCRIPT_BYTES)
    with path.open("rb") as file:
        if not (start := _AS_WRITTEN.match(file.read(_AS_WRITTEN_BYTES))):
            return None
        file.seek(start.end())
        head, _, scenes = file.read().decode(errors="replace").partition(',\n "scenes": [\n  ')
    texts = _BETWEEN_SCENES.split(scenes)
    texts[-1], end, rest = texts[-1].rpartition("\n ]\n}\n")
    return (start[1].decode(), [head, *texts]) if end and not rest else None


def parse(model: type[Model], text: str, path: Path, index: int) -> Model:
    """The scene that `split` gave as text number `index`."""
    return next(parse_all(model, [text], path, index))


def parse_all(model: type[Model], texts: Iterable[str], path: Path, first: int = 0) -> Iterator[Model]:
    context = _context(path)
    for index, text in enumerate(texts, first):
        try:
            yield model.model_validate(json.loads(text), context=context)
        except ValidationError as error:
            raise InputError(path, describe(error, ("scenes", index))) from None


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the garbage collector, which would go over a long script again and again while it is built."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def dump(scene: BaseModel, path: Path) -> str:
    """A scene's text, as it will stand in the script at `path`."""
    return _laid_out(_without_blanks(scene.model_dump(mode="json", context=_context(path))), depth=2)


def dump_head(script: BaseModel, path: Path) -> str:
    """The text of the fields that stand between a script's revision and its scenes."""
    others = {"format", "version", "revision", "scenes"}
    fields = script.model_dump(mode="json", exclude=others, context=_context(path))
    return ",\n ".join(
        f'"{name}": {_laid_out(value, depth=1)}' for name, value in fields.items() if value or name == "cast"
    )


def join(path: Path, cast: Mapping[str, BaseModel], scenes: Iterable[str]) -> None:
    """Write a script that has only a cast and scenes."""
    characters = {name: one.model_dump(mode="json", context=_context(path)) for name, one in cast.items()}
    write(path, f'"cast": {_laid_out(characters, depth=1)}', scenes)


def write(path: Path, head: str, scenes: Iterable[str], revision: str | None = None) -> None:
    """Write a script from its parts' texts. It reaches the disk before it replaces the old one."""
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        file.write(f'{{\n "format": "{FORMAT}",\n "version": {VERSION},\n')
        file.write(f' "revision": {json.dumps(revision)},\n' if revision else "")
        file.write(f' {head},\n "scenes": [')
        comma = ""
        for text in scenes:
            file.write(f"{comma}\n  {text}")
            comma = ","
        file.write("\n ]\n}\n" if comma else "]\n}\n")
        file.flush()
        if scratch.stat().st_size > MAX_SCRIPT_BYTES:  # what we save, we must be able to load
            limit = f"the limit of {MAX_SCRIPT_BYTES / 2**20:g} MB"
            raise InputError(path, f"the script would pass {limit}; read the sources into several folders")
        os.fsync(file.fileno())


def _context(path: Path) -> dict[str, Path]:
    return {"folder": path.parent.resolve()}


def _laid_out(data: Any, depth: int) -> str:
    text = json.dumps(data, indent=1, ensure_ascii=False).replace("\n", "\n" + " " * depth)
    return _NUMBER_LIST.sub(lambda found: json.dumps(json.loads(found[0])), text)


def _read(path: Path, scene: Callable[[Any, str], Any]) -> dict[str, Any]:
    """A script's fields, with each scene replaced by what `scene` makes of its data and its text."""
    require_file(path, MAX_SCRIPT_BYTES)
    if path.stat().st_size > MAX_TEXT_BYTES and not _mentions_format(path):
        raise InputError(path, _NOT_A_SCRIPT)
    try:
        fields = decode_piecewise(read_text(path, MAX_SCRIPT_BYTES), "scenes", scene)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(path, f"not valid JSON at {place}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(path, "not an Emanata script: it nests too deeply, or a number is endless") from None
    except MemoryError:
        raise InputError(path, "there is not enough memory to load it") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(path, _NOT_A_SCRIPT)
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise InputError(path, f"version {version} needs a newer Emanata; this one reads {VERSION}")
    return fields


def _mentions_format(path: Path) -> bool:
    """Whether a file's start names our format, so that another program's huge JSON is not loaded."""
    with path.open("rb") as file:
        return FORMAT.encode() in file.read(8 * 2**20).replace(b"\0", b"")  # UTF-16 too


def describe(error: ValidationError, within: tuple[str | int, ...] = ()) -> str:
    """The first mistake as `field: cause`, and how many follow."""
    first = error.errors()[0]
    place = (*within, *first["loc"])
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if first["type"] == "extra_forbidden":
        cause = "unknown field"
    elif first["type"] in ("missing", "value_error"):
        cause = first["msg"].removeprefix("Value error, ").replace("Field required", "this field is missing")
    else:
        cause = f"{first['msg'].removeprefix('Input ')}, not {first['input']!r:.40}"
    others = error.error_count() - 1
    return (f"{field}: " if field else "") + cause + (f" (and {others} more)" if others else "")


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if isinstance(value, dict):
        return {
            name: _without_blanks(item)
            for name, item in value.items()
            if name in _ALWAYS_WRITTEN or not (item is None or item is False or item in ([], {}))
        }
    return value
