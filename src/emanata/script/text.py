"""Comparing and recasing what people say."""

import re
import unicodedata

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SENTENCE_START = re.compile(r"(^\W*|(?<!\.\.)[.!?][\"'”’)]*\s+\W*)(\w)")


def fold(text: str) -> str:
    """Letters, digits and single spaces in one case: the form in which texts are compared."""
    kept = (
        char for char in unicodedata.normalize("NFKC", text).casefold() if char.isalnum() or char.isspace()
    )
    return " ".join("".join(kept).split())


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
    return " ".join(_CONTROL.sub(" ", text).split())
