"""Cast files: who the characters are, what else they are called, and what is true of them."""

import logging
import re
import unicodedata
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError
from rapidfuzz.distance import OSA

from emanata.errors import InputError
from emanata.files import read_text
from emanata.script.cards import CARD_SUFFIXES, load_card
from emanata.script.first_person import first_person
from emanata.script.model import Cast, Character
from emanata.script.storage import describe
from emanata.script.text import fold

log = logging.getLogger(__name__)

MAX_CAST_BYTES = 4 * 2**20
_NOTHING = ("", "null", "~")  # how people and programs leave a value out
_YAML_SUFFIXES = (".yaml", ".yml")
_COMMENT = re.compile(r"[ ]*#.*|\s*#\d.*")  # a long fact may wrap just before its "#1"


def load_cast(path: str | Path) -> Cast:
    """Load a YAML cast, a character card, or a folder of those. Facts come back in the first person."""
    path = Path(path)
    cast = _load_folder(path) if path.is_dir() else _load_file(path)
    owners: dict[str, str] = {}
    for name, character in cast.items():
        for spelling in (name, *character.aliases):
            if fold(spelling) and (first := owners.setdefault(fold(spelling), name)) != name:
                meant = resolve(spelling, cast)
                log.warning(
                    "%s: %r names both %s and %s, and is read as %s", path, spelling, first, name, meant
                )
    return cast


def _load_file(path: Path) -> Cast:
    cast = load_card(path) if path.suffix.lower() in CARD_SUFFIXES else _load_yaml(path)
    # With accents composed, as in transcripts and clip tables, one name has one spelling.
    cast = {_composed(name): character for name, character in cast.items()}
    for name, character in cast.items():
        character.aliases = list(map(_composed, character.aliases))
        character.facts = first_person(list(map(_composed, character.facts)), (name, *character.aliases))
    return cast


def _load_folder(folder: Path) -> Cast:
    """A character whom several files describe gets what all of them say."""
    files = sorted(folder.glob("[!.]*"))
    casts = {file: _load_file(file) for file in files if file.suffix.lower() in _YAML_SUFFIXES}
    pictures = [one.resolve() for cast in casts.values() for who in cast.values() for one in who.pictures]
    others = [file for file in files if not any(one.is_relative_to(file.resolve()) for one in pictures)]
    casts |= {file: _load_file(file) for file in others if file.suffix.lower() in CARD_SUFFIXES}
    if not casts:
        raise InputError(folder, "the folder holds no cast file or character card")
    if unused := [file.name for file in others if file not in casts]:
        log.warning("%s: not casts or cards, and so not used: %.200s", folder, ", ".join(unused))
    merged: Cast = {}
    for file in sorted(casts):
        for name, character in casts[file].items():
            if (first := merged.setdefault(name, character)) is not character:
                log.warning("%s: another file describes %s too, and the two are joined", file, name)
                for field in ("aliases", "facts", "pictures"):
                    setattr(
                        first, field, list(dict.fromkeys(getattr(first, field) + getattr(character, field)))
                    )
    return merged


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
    """Whether a spelling is a typing slip for a name.

    Tom is not Tim, nor Guard 2 Guard 1, nor Woman Roman: such neighbours are other people.
    """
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
            spelling = _composed(str(key.value))
            spelling = spelling.lower() if spelling.lower() in Character.model_fields else spelling
            if spelling in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(spelling)
        return super().construct_mapping(node, deep)


def _load_yaml(path: Path) -> Cast:
    try:
        entries = yaml.load(text := read_text(path, MAX_CAST_BYTES).expandtabs(4), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(path, f"not valid YAML at line {line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(path, "not a YAML text file") from None
    if not isinstance(entries, dict):
        raise InputError(path, "a cast lists each character's name, with `aliases` and `facts` under it")
    _warn_of_lost_words(path, text)
    try:
        characters = {name: _fields(entry) for name, entry in entries.items()}
        return TypeAdapter(Cast).validate_python(characters, context={"folder": path.parent.resolve()})
    except ValidationError as error:
        raise InputError(path, describe(error)) from None


def _warn_of_lost_words(path: Path, text: str) -> None:
    """Outside quotes, YAML gives `#`, `!`, `&` and commas meanings that somebody typing a fact does not."""
    events = list(yaml.parse(text, _Loader))
    referred_to = {event.anchor for event in events if isinstance(event, yaml.AliasEvent)}
    lost: dict[str, list[int]] = defaultdict(list)
    for before, event in pairwise(events):
        if not isinstance(event, yaml.ScalarEvent) or event.style or not (start := event.start_mark):
            continue
        after = _COMMENT.match(text, event.end_mark.index if event.end_mark else 0)
        comment = after[0].strip() if after else ""
        if comment and (comment[1:2].strip() or (event.value and event.value[-1] not in ".!?")):
            lost["YAML takes what follows a # for a comment, and leaves it out"].append(start.line + 1)
        if event.tag or (event.anchor and event.anchor not in referred_to):
            lost["YAML leaves out a first word that starts with ! or &"].append(start.line + 1)
        if _is_cut_at_a_comma(text, before, event):
            lost["YAML cuts a sentence in brackets at each comma"].append(start.line + 1)
    for cause, (first, *others) in lost.items():
        more = f" and {len(others)} more" if others else ""
        log.warning("%s: line %d%s: %s. To keep the text whole, put it in quotes", path, first, more, cause)


def _is_cut_at_a_comma(text: str, before: Any, event: Any) -> bool:
    """An unfinished sentence is followed by an item that starts in lower case."""
    if not isinstance(before, yaml.ScalarEvent) or before.style or not before.end_mark:
        return False
    is_unfinished = len(before.value.split()) > 2 and before.value[-1] not in ".!?"
    is_parted = text[before.end_mark.index : event.start_mark.index].strip() == ","
    return is_unfinished and is_parted and event.value[:1].islower()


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
    """A fact as text again, where YAML has read one such as `My motto: never` as a mapping."""
    if isinstance(item, dict) and len(item) == 1:
        ((before, after),) = item.items()
        if isinstance(after, str):
            return f"{before}: {after}"
    return item
