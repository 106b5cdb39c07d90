"""Cast files: who the characters are, what else they are called, and what is true of them."""

import unicodedata
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError
from rapidfuzz.distance import OSA

from emanata.errors import InputError
from emanata.files import read_text
from emanata.script.cards import load_card
from emanata.script.first_person import first_person
from emanata.script.model import Cast
from emanata.script.storage import describe
from emanata.script.text import fold

MAX_CAST_BYTES = 4 * 2**20
_NOTHING = ("", "null", "~")  # how people and programs leave a value out
_CARD_SUFFIXES = (".json", ".png")
_SUFFIXES = (".yaml", ".yml", *_CARD_SUFFIXES)


def load_cast(path: str | Path) -> Cast:
    """Load a YAML cast, a character card, or a folder of those. Facts come back in the first person."""
    path = Path(path)
    if path.is_dir():
        files = sorted(file for file in path.glob("[!.]*") if file.suffix.lower() in _SUFFIXES)
        if not files:
            raise InputError(path, "the folder holds no cast file or character card")
        return {name: character for file in files for name, character in load_cast(file).items()}
    cast = load_card(path) if path.suffix.lower() in _CARD_SUFFIXES else _load_yaml(path)
    # With accents composed, as in transcripts and clip tables, one name has one spelling.
    cast = {_composed(name): character for name, character in cast.items()}
    for name, character in cast.items():
        character.aliases = list(map(_composed, character.aliases))
        character.facts = first_person(list(map(_composed, character.facts)), (name, *character.aliases))
    return cast


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def resolve(name: str, cast: Cast, *, exact: bool = False) -> str | None:
    """The character that a name, an alias or a slight misspelling of either stands for, if just one."""
    wanted = fold(name)
    known = {fold(alias): owner for owner, character in cast.items() for alias in character.aliases}
    known |= {fold(owner): owner for owner in cast}
    if wanted in known:
        return known[wanted] if wanted else None
    if exact:
        return None
    close = {owner for spelling, owner in known.items() if _misspells(wanted, spelling)}
    return close.pop() if len(close) == 1 else None


def _misspells(name: str, spelling: str) -> bool:
    """Tom is not Tim, nor Guard 2 Guard 1, nor Woman Roman: such neighbours are other people."""
    if name[:1] != spelling[:1] or _marks(name) != _marks(spelling):
        return False
    longest = max(len(name), len(spelling))
    edits = OSA.distance(name, spelling)
    if longest == 4:  # Mark and Mary differ; Mimi, Mmii and Mim do not
        return edits == 1 and set(name) == set(spelling)
    return longest > 4 and edits <= (1 if longest < 10 else 2)


def _marks(name: str) -> list[str]:
    """The numbers and short words that tell namesakes apart, as in Guard B or Mrs Lee."""
    words = name.split()
    return [word for word in words if len(words) > 1 and len(word) < 4] + [c for c in name if c.isdigit()]


class _Loader(yaml.BaseLoader):
    """Keeps every scalar a string, so that No and 007 are names, and refuses a key given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _load_yaml(path: Path) -> Cast:
    try:
        entries = yaml.load(read_text(path, MAX_CAST_BYTES).expandtabs(4), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(path, f"not valid YAML at line {line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(path, "not a YAML text file") from None
    if not isinstance(entries, dict):
        raise InputError(path, "a cast lists each character's name, with `aliases` and `facts` under it")
    try:
        characters = {name: _fields(entry) for name, entry in entries.items()}
        return TypeAdapter(Cast).validate_python(characters, context={"folder": path.parent.resolve()})
    except ValidationError as error:
        raise InputError(path, describe(error)) from None


def _fields(entry: Any) -> Any:
    if isinstance(entry, dict):
        return {field.lower(): _items(value) for field, value in entry.items()}
    return {"facts": _items(entry)} if isinstance(entry, list) or entry in _NOTHING else entry


def _items(value: Any) -> Any:
    if value in _NOTHING:
        return []
    if isinstance(value, str):
        return [row.strip() for row in value.splitlines() if row.strip()]
    return [_rejoined(item) for item in value if item] if isinstance(value, list) else value


def _rejoined(item: Any) -> Any:
    """YAML reads the fact `My motto: never` as a mapping."""
    if isinstance(item, dict) and len(item) == 1:
        ((before, after),) = item.items()
        if isinstance(after, str):
            return f"{before}: {after}"
    return item
