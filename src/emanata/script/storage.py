"""The script's JSON on disk: relative paths, a layout that people can edit, and readable errors."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)

from emanata.errors import InputError
from emanata.files import read_text, write_text

VERSION = 1
Model = TypeVar("Model", bound=BaseModel)

# Written even when null, so that a program can index them without a check.
_ALWAYS_WRITTEN = {"speaker", "panel", "panels", "lines", "scenes", "used", "times", "boxes", "emotions"}
_NUMBER_LIST = re.compile(r"\[\n[-+\d.e,\s\[\]]*\]")


def _absolute(path: Path, info: ValidationInfo) -> Path:
    return Path(os.path.normpath((info.context or {}).get("folder", Path.cwd()) / path))


def _relative(path: Path, info: SerializationInfo) -> str:
    folder = (info.context or {}).get("folder")
    if folder is None or folder.drive != path.absolute().drive:
        return path.as_posix()
    return Path(os.path.relpath(_real(path), folder)).as_posix()


def _real(path: Path) -> Path:
    """`..` follows real folders, so links above the file are resolved; the file keeps its own name."""
    return path.parent.resolve() / path.name


StoredPath = Annotated[Path, AfterValidator(_absolute), PlainSerializer(_relative, when_used="json")]


def load(model: type[Model], path: Path) -> Model:
    try:
        data = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(path, f"not valid JSON at {place}: {error.msg}") from None
    if not isinstance(data, dict) or data.get("format") != "emanata.script":
        raise InputError(path, 'not an Emanata script: it lacks "format": "emanata.script"')
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        raise InputError(path, f"version {data['version']} needs a newer Emanata; this one reads {VERSION}")
    try:
        return model.model_validate(data, context={"folder": path.parent.resolve()})
    except ValidationError as error:
        raise InputError(path, describe(error)) from None


def save(script: BaseModel, path: Path) -> None:
    data = script.model_dump(mode="json", context={"folder": path.parent.resolve()})
    text = json.dumps(_without_blanks(data) | {"cast": data["cast"]}, indent=1, ensure_ascii=False)
    write_text(path, _NUMBER_LIST.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n")


def describe(error: ValidationError) -> str:
    """The first mistake as `field: cause`, and how many follow."""
    first = error.errors()[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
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
            if name in _ALWAYS_WRITTEN or not (item is None or item is False or item == [])
        }
    return value
