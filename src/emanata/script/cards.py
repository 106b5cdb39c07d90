"""Character cards, versions 2 and 3, as JSON, inside a PNG or in a CHARX archive."""

import base64
import json
import logging
import lzma
import random
import re
import zipfile
import zlib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from emanata.errors import InputError
from emanata.files import read_text, require_file
from emanata.script.model import Cast, Character
from emanata.script.storage import describe
from emanata.script.text import printable

log = logging.getLogger(__name__)


CARD_SUFFIXES = (".json", ".png", ".apng", ".charx")
MAX_CARD_BYTES = 32 * 2**20
_UNUSED = (
    *("scenario", "mes_example", "first_mes", "alternate_greetings", "group_only_greetings"),
    *("system_prompt", "post_history_instructions", "character_book", "assets"),
)
_SENTENCE_BREAK = re.compile(r"(?<!\b[DM]r\.)(?<!\b[MS][st]\.)(?<!\bMrs\.)(?<=[.!?])\s+(?=[A-Z])|\n+")
_Name = Annotated[str, BeforeValidator(lambda name: printable(name) if isinstance(name, str) else name)]

_INNERMOST = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*+)\}\}", re.DOTALL)
_OLDER = re.compile(r"<(char|bot|user)>", re.IGNORECASE)
_DEEPEST = 20
_READER = "the reader"


class _CharacterCard(BaseModel):
    name: _Name = Field(min_length=1)
    nickname: _Name | None = None
    description: str | None = None
    personality: str | None = None


def load_card(path: Path) -> Cast:
    """The card's character, with its description and personality as facts."""
    try:
        whole = json.loads(_content(path))
        data = whole.get("data", whole) if isinstance(whole, dict) else whole
        card = _CharacterCard.model_validate(data)
    except ValidationError as error:
        raise InputError(path, f"not a character card: {describe(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"the card is not valid JSON: {error}") from None
    description, unknown = expand(card.description or "", card.nickname or card.name)
    personality, more_unknown = expand(card.personality or "", card.nickname or card.name)
    facts = _sentences(description)
    for trait in _sentences(personality):
        facts.append(trait if trait[-1] in ".!?" else f"My personality: {trait}.")

    if macros := dict.fromkeys("{{" + name + "}}" for name in unknown + more_unknown):
        log.warning("%s: macros that the specification lacks are left out: %.200s", path, ", ".join(macros))
    if unused := [field for field in _UNUSED if _says_something(data.get(field))]:
        log.warning(
            "%s: facts come from the description and personality, not from %s", path, ", ".join(unused)
        )
    elif not facts:
        log.warning("%s: the card has no description or personality, and so gives no facts", path)
    if (version := re.fullmatch(r"\d+(\.\d+)?", str(whole.get("spec_version")))) and float(version[0]) > 3:
        log.warning("%s: a card of version %s is read as one of version 3", path, version[0])
    return {card.name: Character(aliases=[card.nickname] if card.nickname else [], facts=facts)}


def _says_something(field: Any) -> bool:
    if isinstance(field, dict) and isinstance(entries := field.get("entries"), list):  # a lorebook
        return any(entry.get("content") for entry in entries if isinstance(entry, dict))
    if isinstance(field, list):  # greetings, or assets, of which the default icon is no more than a stand-in
        return any(item.get("uri") != "ccdefault:" if isinstance(item, dict) else item for item in field)
    return isinstance(field, str) and bool(field.strip())


def _content(path: Path) -> str | bytes:
    if path.suffix.lower() == ".charx":
        return _zipped(path)
    return read_text(path, MAX_CARD_BYTES) if path.suffix.lower() == ".json" else _embedded(path)


def _zipped(path: Path) -> bytes:
    require_file(path)
    try:
        with zipfile.ZipFile(path) as archive, archive.open("card.json") as card:
            content = card.read(MAX_CARD_BYTES + 1)
    except KeyError:
        raise InputError(path, "the archive has no card.json at its top") from None
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError):
        raise InputError(
            path, "not a readable zip archive: it is damaged, encrypted or of another kind"
        ) from None
    if len(content) > MAX_CARD_BYTES:
        raise InputError(path, f"its card.json is larger than the limit of {MAX_CARD_BYTES / 2**20:g} MB")
    return content


def _embedded(path: Path) -> bytes:
    from PIL import Image, PngImagePlugin

    require_file(path, MAX_CARD_BYTES)
    try:
        with Image.open(path, formats=["PNG"]) as image:
            assert isinstance(image, PngImagePlugin.PngImageFile)
            chunks = {name.lower(): text for name, text in image.text.items()}
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(path, "not a readable PNG picture") from None
    encoded = chunks.get("ccv3") or chunks.get("chara")
    if not encoded:
        raise InputError(path, "the picture holds no character card")
    return base64.b64decode(encoded)


def _sentences(text: str) -> list[str]:
    return [part for sentence in _SENTENCE_BREAK.split(text) if (part := printable(sentence).strip(" -*•"))]


def expand(text: str, name: str) -> tuple[str, list[str]]:
    """The text as a prompt may have it, and the names of macros that are unknown, and so were left out.

    Chance is seeded by the text, so that a card gives the same facts on every run.
    """
    rng, unknown = random.Random(text.encode(errors="replace")), []

    def value(macro: re.Match[str]) -> str:
        word, _, argument = macro[1].partition(":")
        word = word.strip().lower()
        if word.startswith("//") or word in ("comment", "hidden_key"):
            return ""
        if word in ("char", "bot", "user"):
            return _READER if word == "user" else name
        if word in ("random", "pick") and argument:
            return rng.choice(_choices(argument.removeprefix(":")))
        if word == "roll" and (die := re.fullmatch(r"[: ]*[dD]?([1-9]\d{0,8}) *", argument)):
            return str(rng.randint(1, int(die[1])))
        if word == "reverse":
            return argument.removeprefix(":")[::-1]
        unknown.append(word[:40])
        return ""

    text = _OLDER.sub(r"{{\1}}", text)
    for _ in range(_DEEPEST):
        text, count = _INNERMOST.subn(value, text)
        if not count:
            break
    return text, unknown


def _choices(argument: str) -> list[str]:
    """The specification parts them with commas. SillyTavern, where many cards are made, also has `::`."""
    parts = argument.split("::") if "::" in argument else re.split(r"(?<!\\),", argument)
    return [part.replace("\\,", ",").strip() for part in parts]
