"""Finding a phrase in words that may have been misread.

Texts are compared as bare letters, so case, accents, punctuation, hyphens and spacing never matter. A match
starts and ends where a word does, and may differ from the phrase by one letter in five.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Container, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from emanata.errors import EmanataError

LONGEST_PHRASE = 500
_LETTERS_AN_EDIT = 5
_SHORT = 10  # letters; one edit turns a shorter phrase into other real words
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")  # Hebrew's and Arabic's vowels too
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_ASCII_WORD = re.compile("[a-z0-9]+")
_LOOKALIKES = str.maketrans("015", "ois")


class PhraseMatch(NamedTuple):
    """Where a phrase was found."""

    first: int
    last: int
    """The indexes of the texts in which the match starts and ends."""
    edits: int
    """How many letters differ."""


class Phrase:
    """A phrase to search for, allowing for misread letters."""

    def __init__(self, text: str, exact: bool = False, real_words: Container[str] = ()) -> None:
        """With `exact`, no letter may differ. `real_words` are never taken for a short phrase misread."""
        if len(text) > LONGEST_PHRASE:
            raise EmanataError(f"the phrase has {len(text):,} characters; the limit is {LONGEST_PHRASE}")
        self._letters, self._count = "".join(_words(text)), len(_words(text))
        self._shape = self._letters.translate(_LOOKALIKES)
        self._exact, self._real_words = exact or self._letters.isdecimal(), real_words
        self._most_edits = 0 if self._exact else len(self._letters) // _LETTERS_AN_EDIT
        # However the edits fall, one of these pieces is left whole, so only its surroundings are compared.
        cuts = [len(self._shape) * at // (self._most_edits + 1) for at in range(self._most_edits + 2)]
        self._pieces = [(start, self._shape[start:end]) for start, end in pairwise(cuts)]

    def __bool__(self) -> bool:
        return bool(self._letters)

    def find(self, texts: Sequence[str]) -> list[PhraseMatch]:
        """The best match that starts in each text. It may run on into the next."""
        words = _words(" ".join(texts))
        shape = "".join(words).translate(_LOOKALIKES)
        likely = {at - offset for offset, piece in self._pieces for at in _places(piece, shape)}
        if not likely:
            return []
        bounds = list(accumulate(map(len, words), initial=0))
        owners = [index for index, text in enumerate(texts) for _ in _words(text)]
        spans = {
            (first, end)
            for start in likely
            for first in self._near(bounds, start)
            for end in self._near(bounds, start + len(self._shape))
            if first < end
        }
        scored = (
            (edits, owners[end - 1] - owners[first], first, end)
            for first, end in spans
            if (edits := self._edits(words[first:end], shape[bounds[first] : bounds[end]])) is not None
        )
        found: dict[int, PhraseMatch] = {}
        taken: set[int] = set()
        for edits, more_texts, first, end in sorted(scored):
            # One word is never spread over two balloons, but letters that meet there can spell anything.
            is_coincidence = (
                more_texts and len(self._letters) < _SHORT and (edits or end - first > self._count)
            )
            if taken.isdisjoint(range(first, end)) and not is_coincidence:
                taken.update(range(first, end))
                found.setdefault(owners[first], PhraseMatch(owners[first], owners[end - 1], edits))
        return sorted(found.values())

    def _near(self, bounds: list[int], at: int) -> range:
        return range(bisect_left(bounds, at - self._most_edits), bisect_right(bounds, at + self._most_edits))

    def _edits(self, words: list[str], shape: str) -> int | None:
        """`None` if these words are not the phrase."""
        if Levenshtein.distance(shape, self._shape, score_cutoff=self._most_edits) > self._most_edits:
            return None
        letters = "".join(words)
        if letters == self._letters:
            return 0
        is_other = len(self._letters) < _SHORT and all(word in self._real_words for word in words)
        if self._exact or (is_other and letters != f"{self._letters}s"):
            return None
        return Levenshtein.distance(letters, self._letters)


def _words(text: str) -> list[str]:
    """Where no spaces are written, or endings are joined on as in Korean, each character is a word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(text.casefold().replace("œ", "oe").replace("æ", "ae"))


def _places(piece: str, text: str) -> list[int]:
    places = []
    at = text.find(piece) if piece else -1
    while at >= 0:
        places.append(at)
        at = text.find(piece, at + 1)
    return places
