"""A balloon's rows as one text."""

import re

from emanata.comic.lettering.language import is_east_asian
from emanata.comic.lettering.words import Words, words_in


def join_rows(rows: list[str], words: Words | None = None) -> str:
    """Join rows into one text, and rejoin words that were hyphenated. `words` are English unless given."""
    text = rows[0]
    for row in rows[1:]:
        broken = re.search(r"([^\W\d_]+)[-‐]$", text)
        rest = re.match(r"[^\W\d_]+", row)
        if broken and rest and not (broken[1].islower() and rest[0][0].isupper()):
            compound = _is_compound(broken[1].lower(), rest[0].lower(), words or words_in("en"))
            text = (text if compound else text[:-1]) + row
        else:
            text += row if is_east_asian(text + row) else " " + row
    return text


def _is_compound(first: str, second: str, words: Words) -> bool:
    stutter = len(first) == 1 and second.startswith(first)
    return stutter or (first + second not in words and first in words and second in words)
