"""Mending misread English, and joining rows into a balloon's text.

A word that is not in the list is replaced only if the recogniser itself found a listed one nearly as
likely, so names and made-up words that it read with confidence stay as they are lettered.
"""

import functools
import re
import unicodedata
from dataclasses import replace
from itertools import groupby

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from emanata.comic.lettering.language import english, is_east_asian, is_english
from emanata.comic.ocr import PLAIN, Letter, Row
from emanata.script.text import is_capitals

_UNLISTED = -15.0  # the log-chance of a word of four letters that is not in the list
_PER_LETTER = -0.6
_LOOKALIKES = str.maketrans("015|", "oisi")
_WIDE_MARKS = str.maketrans("，。！？：；（）“”‘’", ",.!?:;()\"\"''")


def mend(row: Row, capitals: bool) -> Row:
    """The row with each misread word replaced. `capitals` is how the page is lettered."""
    letters = [replace(letter, text=letter.text.translate(_WIDE_MARKS)) for letter in row.letters]
    runs = [list(run) for _, run in groupby(letters, lambda one: one.text.isalnum() or one.text in "'|")]
    mended: list[Letter] = []
    for index, run in enumerate(runs):
        start = runs[index - 1][-1].step + 1 if index else 0
        end = runs[index + 1][0].step if index + 1 < len(runs) else len(row.plain)
        beside = "".join(other.text for near in runs[max(0, index - 1) : index + 2] for other in near)
        lettered = "".join(letter.text for letter in run)
        if any(map(str.isalnum, lettered)) and not re.search(
            r"-|\w[./@]\w|^[./]\w", beside.replace("..", "")
        ):
            lettered = _word(lettered, row.plain[start:end], len(runs) > 2)
        if capitals and is_capitals(row.text):
            lettered = lettered.upper()
        chance = sum(letter.chance for letter in run) / len(run)
        unchanged = lettered == "".join(letter.text for letter in run)
        mended += run if unchanged else [Letter(char, chance, run[0].step) for char in lettered]
    return replace(row, letters=tuple(mended))


def join_rows(rows: list[str]) -> str:
    """Rows as one text, with words that a row's end broke made whole again."""
    text = rows[0]
    for row in rows[1:]:
        broken = re.search(r"([^\W\d_]+)[-‐]$", text)
        rest = re.match(r"[^\W\d_]+", row)
        if broken and rest:
            text = (text if _is_compound(broken[1].lower(), rest[0].lower()) else text[:-1]) + row
        else:
            text += row if is_east_asian(text + row) else " " + row
    return text


def _is_compound(first: str, second: str) -> bool:
    stutter = len(first) == 1 and second.startswith(first)
    return stutter or (not is_english(first + second) and is_english(first) and is_english(second))


def _word(lettered: str, chances: np.ndarray, in_sentence: bool) -> str:
    plain = "".join(
        char for char in unicodedata.normalize("NFKD", lettered) if not unicodedata.combining(char)
    )
    word = plain.lower()
    if word.strip("'") in english() and plain == lettered:
        return lettered
    if sum(map(str.isdigit, word)) >= len(word) / 2:
        return _recased("i", lettered) if word == "1" and in_sentence and _may_be(chances, "i") else lettered
    if re.fullmatch(r"[1l|]('(m|ll|ve|d))?", word):
        return "I" + lettered[1:]
    scores = {text: _fit(chances, text) + prior for text, prior in _candidates(word).items()}
    as_read = np.log(chances.max(axis=1).clip(0.3)).sum() + _UNLISTED + _PER_LETTER * (len(word) - 4)
    best = max(scores, key=lambda text: scores[text], default=None)
    if best is None or scores[best] < as_read + (3 if is_english(word) else 0):
        return lettered
    return plain if best == word else _recased(best, lettered)


def _may_be(chances: np.ndarray, letter: str) -> bool:
    return bool(chances[:, PLAIN.index(letter)].max() > 0.02)


def _candidates(word: str) -> dict[str, float]:
    """Listed words within two edits, and pairs of listed words that lost their space."""
    known = english()
    word = word.translate(_LOOKALIKES)
    edits = 1 if len(word) < 4 else 2
    near = process.extract(
        word, _near_length(len(word)), scorer=Levenshtein.distance, score_cutoff=edits, limit=12
    )
    found = {text: known[text] for text, _, _ in near}
    for cut in range(1, len(word)):
        if word[:cut] in known and word[cut:] in known:
            found[f"{word[:cut]} {word[cut:]}"] = known[word[:cut]] + known[word[cut:]] + 3
    return found


@functools.cache
def _near_length(length: int) -> list[str]:
    return [word for word in english() if abs(len(word) - length) <= 2]


def _fit(chances: np.ndarray, text: str) -> float:
    """The log-chance that the recogniser's steps spell `text`, by the forward pass of CTC."""
    states = np.zeros(2 * len(text.replace("'", "")) + 1, int)
    states[1::2] = [PLAIN.index(char) for char in text if char != "'"]
    may_skip = np.r_[False, False, (states[2:] != 0) & (states[2:] != states[:-2])]
    steps = chances.astype(float)[:, states] + np.where(states == 0, chances[:, 1:2], 0)
    steps += np.where(states == 1, 3e-3, 2e-4)  # the recogniser is surer than it should be
    reached = np.zeros(len(states) + 2)
    reached[2] = 1
    for step in steps:
        reached[2:] = (reached[2:] + reached[1:-1] + reached[:-2] * may_skip) * step
    return float(np.log(reached[-2:].sum() + 1e-300))


def _recased(word: str, lettered: str) -> str:
    if not any(map(str.islower, lettered)) or is_capitals(lettered):
        return word.upper()
    word = re.sub(r"\bi\b", "I", word)
    return word[0].upper() + word[1:] if lettered[0].isupper() else word
