"""Mending misread English.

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

from emanata.comic.lettering.joining import join_rows as join_rows  # programs import it from here
from emanata.comic.lettering.language import english, is_english, is_noise
from emanata.comic.ocr import PLAIN, Letter, Row
from emanata.script.text import is_capitals

_UNLISTED = -15.0  # the log-chance of a word of four letters that is not in the list
_PER_LETTER = -0.6
_ANYTHING = 1e-5  # the recogniser is surer than it should be
_LOOKALIKES = "vy uv do dp cg sg rz rp il ul pf oq mw"
_DIGITS = str.maketrans("0159|", "oisgi")
_BORROWED = ("cafe", "cliche", "fiance", "fiancee", "naive", "resume", "jose")
_ADDRESS = re.compile(r"://|www\.|\w@\w|\w\.(com|org|net)\b", re.IGNORECASE)
_NUMERAL = re.compile(r"[234678]|\d{3}|\d(st|th|am|pm)$")
_COUNTING = re.compile(
    r"\b(number|no\.|page|chapter|episode|part|vol\.?|step|level|day|room) ?1\b|[02-9]\W+1\b|^1\. "
    r"|\b1 (second|minute|hour|day|week|month|year|hundred|thousand|million|billion|percent|more|of|out|\d)",
    re.IGNORECASE,
)
_WIDE_MARKS = str.maketrans("，。！？：；（）“”‘’_", ",.!?:;()\"\"'' ")


def mend(rows: list[Row]) -> list[Row]:
    """A balloon's rows, with each misread word replaced."""
    capitals = is_capitals(" ".join(row.text for row in rows))
    return [
        row
        if _ADDRESS.search(row.text)
        else _mended(row, capitals, index > 0 and rows[index - 1].text.endswith("-"))
        for index, row in enumerate(rows)
    ]


def _mended(row: Row, capitals: bool, continued: bool) -> Row:
    letters = [replace(letter, text=letter.text.translate(_WIDE_MARKS)) for letter in row.letters]
    runs = [list(run) for _, run in groupby(letters, lambda one: one.text.isalnum() or one.text in "'|")]
    texts = ["", *("".join(letter.text for letter in run) for run in runs), "", ""]
    mended: list[Letter] = []
    for index, run in enumerate(runs):
        before, lettered, after, next_word = texts[index : index + 4]
        start = runs[index - 1][-1].step + 1 if index else 0
        end = runs[index + 1][0].step if after else len(row.plain)
        text = lettered
        if lettered == "1":
            text = "1" if _is_number(before, after + next_word, row.text) else "I"
        elif not any(map(str.isalnum, lettered)):
            text += " " if _lacks_space(before, lettered, after) else ""
        elif (next_word or after != "-") and (before or not continued):  # part of a word is in no list
            text = _word(lettered, row.plain[start:end])
        if capitals and is_capitals(row.text):
            text = text.upper()
        chance = sum(letter.chance for letter in run) / len(run)
        mended += run if text == lettered else [Letter(char, chance, run[0].step) for char in text]
    return replace(row, letters=tuple(mended))


def _is_number(before: str, after: str, row: str) -> bool:
    """In most lettering I and 1 are the same stroke, and I is far commoner."""
    return bool(before[-1:] not in ' ".(' or re.match(r"[^\s.,!?…-]|\W\d", after) or _COUNTING.search(row))


def _lacks_space(before: str, marks: str, after: str) -> bool:
    words = before[-2:].isalpha() and len(before) > 1 and after[:1].isalpha()
    return words and " " not in marks and marks[-1] in ",.!?…;:"


def _word(lettered: str, chances: np.ndarray) -> str:
    plain = "".join(
        char for char in unicodedata.normalize("NFKD", lettered) if not unicodedata.combining(char)
    )
    word = plain.lower()
    if re.fullmatch(r"[1l|]('(m|ll|ve|d))?", word):
        return "I" + lettered[1:]
    if word.strip("'") in english():
        return plain if word not in _BORROWED else lettered
    if _NUMERAL.search(word) or is_noise(word):
        return lettered
    # What the reading has in its favour: short forms, numbers and names are often in no list.
    prior = _UNLISTED + _PER_LETTER * (len(word) - 4)
    prior += 3 * (is_english(word) or len(word) < 3 or plain.istitle()) + 2 * word.isdigit()
    space = np.log(chances[2:-2, 1].max(initial=0) + 0.001) + 4.5
    scores = {text: _fit(chances, text) + chance for text, chance in _candidates(word, space).items()}
    for text in {word.replace("u", fused) for fused in ("li", "ll", "'l")} & english().keys():
        scores[text] = _fit(chances, word) + english()[text] - 3  # two strokes that touch
    best = max(scores, key=lambda text: scores[text], default=None)
    if best is None or scores[best] < np.log(chances.max(axis=1).clip(0.3)).sum() + prior:
        return lettered
    return _recased(best, plain)


def _candidates(word: str, space: float) -> dict[str, float]:
    """Listed words within two edits, and listed words that lost the spaces between them.

    `space` is what each such space adds to the log-chance.
    """
    known = english()
    word = word.translate(_DIGITS)
    edits = 1 if len(word) < 4 else 2
    near = process.extract(
        word, _near_length(len(word)), scorer=Levenshtein.distance, score_cutoff=edits, limit=12
    )
    found = {text: known[text] for text, _, _ in near}
    splits: dict[int, tuple[float, str]] = {0: (-space, "")}
    for end in range(1, len(word) + 1):
        pieces = ((splits[start], word[start:end]) for start in list(splits) if end - start <= 20)
        options = [
            (score + known[piece] + space, f"{text} {piece}")
            for (score, text), piece in pieces
            if piece in known
        ]
        if options:
            splits[end] = max(options)
    score, text = splits.get(len(word), (0, ""))
    return found | {text.strip(): score} if text else found


@functools.cache
def _near_length(length: int) -> list[str]:
    return [word for word in english() if abs(len(word) - length) <= 2]


def _fit(chances: np.ndarray, text: str) -> float:
    """The log-chance that the recogniser's steps spell `text`, by the forward pass of CTC."""
    letters = [PLAIN.index(char) for char in text if char.isalpha() and char in PLAIN]
    states = np.zeros(2 * len(letters) + 1, int)
    states[1::2] = letters
    may_skip = np.r_[False, False, (states[2:] != 0) & (states[2:] != states[:-2])]
    reached = np.zeros(len(states) + 2)
    reached[2] = 1
    for step in (chances @ _doubts())[:, states] + _ANYTHING:
        reached[2:] = (reached[2:] + reached[1:-1] + reached[:-2] * may_skip) * step
    return float(np.log(reached[-2:].sum() + 1e-300))


@functools.cache
def _doubts() -> np.ndarray:
    """Lends some of each letter's chance to those that it resembles. A space counts as no letter."""
    doubts = np.eye(len(PLAIN))
    doubts[1, 0] = 1
    for pair in _LOOKALIKES.split():
        one, other = map(PLAIN.index, pair)
        doubts[one, other] = doubts[other, one] = 0.01
    return doubts


def _recased(word: str, lettered: str) -> str:
    if not any(map(str.islower, lettered)) or is_capitals(lettered):
        return word.upper()
    word = re.sub(r"\bi\b", "I", word)
    return word[0].upper() + word[1:] if lettered[0].isupper() else word
