"""What a cell says, and whether a person or the spreadsheet made it differ from what was exported."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, get_args

from emanata.export.outline import plain
from emanata.recording.table import cells
from emanata.script import LineKind

NUMBERS = ("panel", "start", "end", "box", "score_sentiment")

_MONTHS = (
    "jan|ene f[eé][bv] m[aä]e?r|mrz a[bpv]r m[ae][iy] jun|juin jul|juil "
    "aug|ago|aoû se[pt] o[cku]t nov d[eéi][csz]"
)
_MONTH = rf"({_MONTHS.replace(' ', '|')})\w*"
_QUANTITY = re.compile(rf"(?=.*\d)([-+\d\s.,:/%$€£()]|[ap]\.?m\b|e(?=[-+]?\d)|{_MONTH})+", re.IGNORECASE)
# The forms in which spreadsheets save a date or a time, and in which people seldom type one.
_SAVED_DATE = re.compile(
    rf"\d+([-/.])\d+\1\d+([ T][\d:]+)?|\d+:\d\d:\d\d( [ap]m)?|\d+(-|\. ){_MONTH}|{_MONTH}-\d+", re.IGNORECASE
)
_DAY_NUMBER = re.compile(r"4\d{4}")  # a date that has lost its format
_DAY_ZERO = date(1899, 12, 30)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]+")
_TRUTHS = {"true": "true wahr vrai verdadero vero waar", "false": "false falsch faux falso onwaar"}
_WESTERN = "af ca da de en es et eu fi fo fr ga gl id is it ms nb nl nn no pt sq sv sw"


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps it from being a formula. A translator's line ends and spaces stay."""
    return unicodedata.normalize("NFC", cells.FORMULA_GUARD.sub("", cell)).strip()


def is_same(field: str, cell: str, value: str) -> bool:
    """Whether a spreadsheet may have saved `value` as `cell` with nobody touching it."""
    text, value = plain(unguarded(cell)), unguarded(value)
    if text == value or not (text and value):
        return text == value
    if field == "box":
        pairs = zip(text.split(), value.split(), strict=False)
        return len(text.split()) == 4 and all(_is_same_number(*pair) for pair in pairs)
    if field in NUMBERS:
        return _is_same_number(text, value)
    if text.casefold() in _TRUTHS.get(value.casefold(), "").split():
        return True
    if _QUANTITY.fullmatch(text) and _QUANTITY.fullmatch(value):  # "007", "1/2" or "10:30" in a balloon
        return _amount(text) == _amount(value) or _is_date_of(text, value)
    return False


def has_become_date(field: str, cell: str, value: str) -> bool:
    """Whether words that were typed over `value` were taken for a date or a time, and so are lost."""
    return field not in NUMBERS and bool(_SAVED_DATE.fullmatch(cell)) and not _is_retyped(cell, value)


def restored(cell: str, original: str) -> str:
    """The original, if a spreadsheet has turned a retyped time or percentage into a number; else the cell.

    A translator who types "10:30" or "5%" again gets "10:30:00" or "0.05". Other forms may be meant.
    """
    is_spoilt = has_become_date("text", cell, original) or ("%" in original and "%" not in cell)
    return original if is_spoilt and is_same("text", cell, original) else cell


def is_garbled(cell: str, value: str) -> bool:
    """Whether a wrong encoding made `cell` of `value`."""
    lost = value.encode("cp1252", "replace").decode("cp1252")
    return cell != value and cell in (lost, value.encode().decode("cp1252", "replace"))


def needs_unicode(language: str) -> bool:
    """A file in another encoding is read as Windows-1252, which has only the letters of western Europe."""
    return language.partition("-")[0] not in _WESTERN.split()


def parsed(field: str, cell: str, decimal: str | None) -> Any:
    """The field's value. Raises `ValueError` with what is wrong."""
    if cells.is_formula_error(cell):
        raise ValueError("is a spreadsheet's error; start the cell with an apostrophe")
    text = unguarded(cell)
    match field:
        case "start" | "end":
            return cells.seconds(text, decimal=decimal)
        case "panel":
            return _whole(text)
        case "box" if len(text.split()) != 4:
            raise ValueError("lacks a corner")
        case "box":
            return tuple(map(_whole, text.split()))
        case "feeling":
            return cells.emotion(text)
        case "score_sentiment":
            return cells.sentiment(text)
        case "kind" if text.casefold() not in get_args(LineKind):
            raise ValueError(f"is not one of {', '.join(get_args(LineKind))}")
        case "kind":
            return text.casefold()
        case "speaker":
            return plain(text)
    return _CONTROL.sub(" ", text)


def _whole(cell: str) -> int:
    if (number := cells.number(cell)) != int(number) or number < 0:
        raise ValueError("is not a whole number")
    return int(number)


def _is_same_number(cell: str, value: str) -> bool:
    """Rounded as it was shown, or with its point taken for the mark between thousands."""
    if _digits(cell) == _digits(value) and (
        len(value.partition(".")[2]) == 3 or re.search(r"\d[,.]\d{3}$", cell)
    ):
        return cell.startswith("-") == value.startswith("-")
    with suppress(ValueError):
        number = cells.seconds(cell, decimal=None) if ":" in cell else cells.number(cell)
        shown = len(re.split("[.,]", cell)[-1]) if re.search("[.,]", cell) else 9
        return abs(number - float(value)) <= 0.5001 * 10**-shown
    return False


def _is_date_of(cell: str, value: str) -> bool:
    """Whether it has all the figures of `value`, in the form of a date or a time."""
    if _DAY_NUMBER.fullmatch(cell):
        cell = str(_DAY_ZERO + timedelta(int(cell)))
    is_date = re.search(rf"\d[-/:]\d|\d\.\d+\.\d|{_MONTH}", cell, re.IGNORECASE)
    return bool(is_date) and not _is_retyped(cell, value) and _figures(value) <= _figures(cell)


def _figures(text: str) -> set[int]:
    """With a month as its number, a year without its century, and an hour as one of 24."""
    numbers = [int(one) % 100 for one in re.findall(r"\d+", text)]
    if numbers and re.search(r"p\.?m\b", text, re.IGNORECASE):
        numbers[0] = numbers[0] % 12 + 12
    months = enumerate(_MONTHS.split(), 1)
    return {*numbers, *(at for at, month in months if re.search(rf"\b({month})", text, re.IGNORECASE))}


def _is_retyped(cell: str, value: str) -> bool:
    """Other figures in the same form, as "10:45" for "10:30". A spreadsheet changes the form."""
    return re.sub(r"\d", "0", cell) == re.sub(r"\d", "0", value)


def _amount(text: str) -> float | str:
    """As in accounts, a number in brackets is negative."""
    with suppress(ValueError):
        plain_number = re.sub(r"^\((.+)\)$", r"-\1", re.sub(r"[$€£%\s]|,(?=\d{3}\b)", "", text))
        return cells.number(plain_number) / (100 if "%" in text else 1)
    return text


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
