"""A balloon's rows as one text."""

import re

from emanata.comic.lettering.language import is_east_asian, is_english


def join_rows(rows: list[str]) -> str:
    """A word that a row's end broke is made whole again."""
    text = rows[0]
    for row in rows[1:]:
        broken = re.search(r"([^\W\d_]+)[-‐]$", text)
        rest = re.match(r"[^\W\d_]+", row)
        if broken and rest and not (broken[1].islower() and rest[0][0].isupper()):
            text = (text if _is_compound(broken[1].lower(), rest[0].lower()) else text[:-1]) + row
        else:
            text += row if is_east_asian(text + row) else " " + row
    return text


def _is_compound(first: str, second: str) -> bool:
    stutter = len(first) == 1 and second.startswith(first)
    return stutter or (not is_english(first + second) and is_english(first) and is_english(second))
