"""A corpus as JSON Lines, with a card from which `datasets.load_dataset(folder)` takes splits and types."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from emanata.corpus.build import SPLITS, Corpus
from emanata.corpus.statistics import by_comic, summary, tables
from emanata.errors import InputError
from emanata.files import read_text, write_text
from emanata.script import Character, Scene
from emanata.script.storage import describe

FORMAT = {"format": "emanata.corpus", "version": 1}
MANIFEST = "corpus.json"

# Stated, because a column that is null throughout one split would be given another type there.
_BOX = {"name": "box", "list": "int64"}
_SPAN = [{"name": name, "dtype": "float64"} for name in ("start", "end")]
_FEATURES: list[dict[str, Any]] = [
    *({"name": name, "dtype": "string"} for name in ("id", "comic", "source")),
    {"name": "page", "dtype": "int64"},
    {"name": "regions", "list": {"list": {"list": "int64"}}},
    {"name": "panels", "list": [_BOX, *_SPAN, {"name": "image", "dtype": "string"}]},
    {
        "name": "lines",
        "list": [
            *({"name": name, "dtype": "string"} for name in ("kind", "speaker", "text")),
            {"name": "panel", "dtype": "int64"},
            _BOX,
            *_SPAN,
        ],
    },
]
_FIELDS: dict[str, Any] = dict.fromkeys(("id", "source", "page", "regions"), True) | {
    feature["name"]: {"__all__": {part["name"] for part in feature["list"]}} for feature in _FEATURES[-2:]
}


def save_corpus(corpus: Corpus, folder: str | Path) -> None:
    folder = Path(folder)
    if not (folder / MANIFEST).exists():
        for name in ("README.md", "personas.jsonl", *(f"{split}.jsonl" for split in corpus.splits)):
            if (folder / name).exists():
                raise InputError(folder / name, "the corpus would replace this file; choose another folder")
    manifest = {
        "summary": summary(corpus),
        "comics": by_comic(corpus),
        "reruns": [
            {"removed": _name(rerun), "repeats": _name(original)} for rerun, original in corpus.reruns
        ],
    }
    write_text(folder / MANIFEST, json.dumps(FORMAT | manifest, indent=1, ensure_ascii=False) + "\n")
    for name, strips in corpus.splits.items():
        _write_rows(folder / f"{name}.jsonl", (_row(strip, folder) for strip in strips))
    _write_rows(
        folder / "personas.jsonl",
        (
            {"comic": comic, "character": name, "facts": facts}
            for comic, characters in corpus.personas.items()
            for name, facts in characters.items()
        ),
    )
    write_text(folder / "README.md", _card(corpus))


def load_corpus(folder: str | Path) -> Corpus:
    """The splits and personas of a saved corpus. Its reruns are gone, and its lines are numbered afresh."""
    folder = Path(folder).resolve()
    splits = {
        split: _read_rows(folder / f"{split}.jsonl", lambda row: _strip(row, folder)) for split in SPLITS
    }
    personas: dict[str, dict[str, list[str]]] = {}
    for comic, name, character in _read_rows(folder / "personas.jsonl", _persona):
        personas.setdefault(comic, {})[name] = character.facts
    return Corpus(splits, personas, [])


def _read_rows(path: Path, parse: Callable[[Any], Any]) -> list[Any]:
    parsed = []
    for number, row in enumerate(read_text(path).split("\n") if path.exists() else (), 1):
        try:
            parsed += [parse(json.loads(row))] if row.strip() else []
        except ValidationError as error:
            raise InputError(f"{path}, row {number}", describe(error)) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path}, row {number}", "not a row that `emanata corpus` wrote") from None
    return parsed


def _strip(row: dict[str, Any], folder: Path) -> Scene:
    timed = any(part.get("start") is not None for part in row["panels"] + row["lines"])
    fields = {name: row[name] for name in _FIELDS} | {
        "series": row["comic"],
        "kind": "recording" if timed else "comic",
        "lines": [line | {"id": number} for number, line in enumerate(row["lines"])],
    }
    return Scene.model_validate(fields, context={"folder": folder})


def _persona(row: dict[str, Any]) -> tuple[str, str, Character]:
    return str(row["comic"]), str(row["character"]), Character(facts=row["facts"])


def _name(strip: Scene) -> str:
    return f"{strip.series}/{strip.id}"


def _row(strip: Scene, folder: Path) -> dict[str, Any]:
    return {"comic": strip.series} | strip.model_dump(
        mode="json", include=_FIELDS, context={"folder": folder.resolve()}
    )


def _write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    """Write JSON Lines. With no rows there is no file, as loaders refuse an empty one."""
    if text := "".join(json.dumps(row) + "\n" for row in rows):
        write_text(path, text)
    else:
        path.unlink(missing_ok=True)


def _card(corpus: Corpus) -> str:
    files = [{"split": name, "path": f"{name}.jsonl"} for name, strips in corpus.splits.items() if strips]
    header = {
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": _FEATURES},
    }
    header = json.loads(json.dumps(header))  # unshared, since `datasets` trips over YAML aliases
    return (
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n"
        f"# Comic dialogue corpus\n\nMade by `emanata corpus`. A row is a strip.\n\n{tables(corpus)}\n"
    )
