"""Comparing, recasing and printing what people say."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NOT_WORDS = re.compile(r"[^\w\s]|_")
_SENTENCE_START = re.compile(r"(^\W*|(?<!\.\.)[.!?][\"'”’)]*\s+\W*)(\w)")


def fold(text: str) -> str:
    """Letters, digits and single spaces in one case: the form in which texts are compared."""
    return " ".join(_NOT_WORDS.sub("", unicodedata.normalize("NFKC", text).casefold()).split())


def is_capitals(text: str) -> bool:
    """Whether text is lettered in capitals, allowing for a few misread letters."""
    upper, lower = sum(map(str.isupper, text)), sum(map(str.islower, text))
    return upper > 1 and upper >= 4 * lower


def ordinary_case(text: str, names: tuple[str, ...] = ()) -> str:
    """Capitals as sentence case, which language models know far better. Other text is unchanged."""
    if not is_capitals(text):
        return text
    text = _SENTENCE_START.sub(lambda found: found[1] + found[2].upper(), text.lower())
    for name in ("I", *names):
        text = re.sub(rf"\b{re.escape(name.lower())}\b", name.replace("\\", r"\\"), text)
    return text


def printable(text: str) -> str:
    """Text on one row, without the control codes that a terminal would obey."""
    return " ".join((text if text.isprintable() else _CONTROL.sub(" ", text)).split())


def format_table(
    rows: Iterable[Iterable[object]], header: Sequence[str] = (), style: str = "simple", numbers: bool = False
) -> str:
    """A table that is safe to print, with each cell just as `str` gives it.

    `style` is one of tabulate's formats. With `numbers`, all columns but the first are aligned right.
    """
    from tabulate import tabulate

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    alignment = ["left", *["right"] * (len(cells[0]) - 1)] if numbers and cells else None
    return tabulate(cells, list(map(printable, header)), style, disable_numparse=True, colalign=alignment)
