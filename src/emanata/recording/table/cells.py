"""One cell of a clip table, as people and spreadsheets write it. A bad cell raises `ValueError`."""

import math
import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from emanata.script import Emotion

Label = Emotion | Literal["neutral"]

_SPELLINGS: dict[Label, str] = {
    "happy": "happy happiness hap joy joyful",
    "sad": "sad sadness",
    "angry": "angry anger ang",
    "surprise": "surprise surprised sur",
    "disgust": "disgust disgusted dis",
    "fear": "fear fearful fea afraid scared",
    "neutral": "neutral neu calm",
}
LABELS: dict[str, Label] = {word: label for label, words in _SPELLINGS.items() for word in words.split()}

SECONDS = re.compile(r"s|secs?\.?|seconds?|(h+:)?m+:s+(\.\w+)?", re.IGNORECASE)
TIME_UNIT = re.compile(rf"{SECONDS.pattern}|ms|msecs?|milliseconds?|mins?|minutes?|frames?|samples?", re.I)
TIME_WITH_UNIT = re.compile(r"(start|end)(?:_?time)?[_(\[]+(?:in_)?(.+?)[)\]]?")
POLARITIES = {"negative": -1.0, "neg": -1.0, "neutral": 0.0, "neu": 0.0, "positive": 1.0, "pos": 1.0}

_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(["valid", "val", "validation", "dev"], "valid")
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—", "?"}
_FORMULA_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#ERROR!", "#DIV/0!"}
FORMULA_GUARD = re.compile(r"^'(?=[-+=@])")  # as `emanata export` writes it
_THOUSANDS = re.compile(r"[1-9]\d?([.,])\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):([0-5]\d(?:[.,]\d+)?)")


def is_unknown(cell: str) -> bool:
    return cell.casefold() in _UNKNOWN and cell not in ("Na", "Nan")  # those are names


def is_formula_error(cell: str) -> bool:
    return cell in _FORMULA_ERRORS


def words(cell: str) -> str:
    """Text or a name, on one row."""
    if is_formula_error(cell):
        raise ValueError("is a spreadsheet's error; it takes a cell that starts with - or = for a formula")
    return " ".join(unicodedata.normalize("NFC", FORMULA_GUARD.sub("", cell)).split())


def number(cell: str) -> float:
    """With a decimal point or comma."""
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("is not a number")
    return value


def decimal_mark(times: Iterable[str], separator: str) -> str | None:
    """The mark that a table's times show to be decimal. The other one may then part thousands."""
    if separator == ",":
        return "."
    plain = "".join(cell for cell in times if not _THOUSANDS.fullmatch(cell) and ":" not in cell)
    marks = [mark for mark in ".," if mark in plain]
    return marks[0] if len(marks) == 1 else None


def decimal_among(numbers: Collection[str]) -> str | None:
    """As `decimal_mark`, for any numbers. Beside whole hundreds alone, neither mark is taken as decimal."""
    has_hundreds = any(cell.isdecimal() and len(cell) > 2 for cell in numbers)
    return decimal_mark(numbers, "") or ("neither" if has_hundreds else None)


def plain_number(cell: str, *, decimal: str | None) -> float:
    """A number whose mark cannot be one that parts thousands."""
    if decimal and (grouped := _THOUSANDS.fullmatch(cell)) and grouped[1] != decimal:
        raise ValueError(f"may be thousands or a decimal; write it without the {grouped[1]!r}")
    return number(cell)


def seconds(cell: str, *, decimal: str | None) -> float:
    """A number, or a clock time such as 1:02:03.5."""
    if clock := _CLOCK.fullmatch(cell):
        return round(int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + number(clock[3]), 6)
    if (value := plain_number(cell, decimal=decimal)) < 0:
        raise ValueError("is negative")
    return value


def file(cell: str, folder: Path) -> Path:
    path = os.path.normpath(folder / cell.replace("\\", "/"))
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise ValueError("does not exist")
    return Path(path)


def polarity(cell: str) -> float:
    if cell.casefold() not in POLARITIES:
        raise ValueError("is not negative, neutral or positive")
    return POLARITIES[cell.casefold()]


def sentiment(cell: str) -> float:
    if cell.casefold() in POLARITIES:
        return polarity(cell)
    if abs(value := number(cell)) > 3:
        raise ValueError("is outside -3 to 3")
    return value


def intensity(cell: str) -> float:
    return _TRUTH[cell.casefold()] if cell.casefold() in _TRUTH else number(cell)


def emotion(cell: str) -> Label:
    if cell.casefold() not in LABELS:
        raise ValueError(f"is not one of {', '.join(_SPELLINGS)}")
    return LABELS[cell.casefold()]


def split(cell: str) -> str:
    if cell.casefold() not in _SPLITS:
        raise ValueError("is not train, valid or test")
    return _SPLITS[cell.casefold()]
