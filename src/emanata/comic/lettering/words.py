"""Word lists: how likely a word is in a language, and how it is accented."""

import functools
import gzip
import json
import math
import re
import unicodedata
from dataclasses import dataclass
from importlib.resources import files

from emanata.pretrained import shipped
from emanata.script.text import is_capitals

LISTED = ("en", "fr", "de", "es", "it", "pt", "nl")
"""The languages that have a list."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHORT = {
    "fr": """a à y ah ai an as au bu ça çà ce ci de do du dû eh en es et eu ex fi ha hé ho il je la là le lu
    ma me mi ne ni nu oh on or os ou où pu ri sa se si su ta te tu un va vu""",
    "es": """a e o u y ah al ay da de di eh el él en es fe ha he ir la le lo me mi mí ni no oh os se sé si sí
    su te té ti tu tú un va ve vi ya yo""",
}
_ELIDED = {
    "fr": "c d j l m n s t qu jusqu lorsqu puisqu quelqu presqu",
    "it": "c d l un all dell nell sull",
}
_SUGGESTED = 40_000  # rarer words are left as they are read, but never put in another's place


@dataclass(frozen=True, eq=False)
class Words:
    """A language's word list, with frequencies and accents."""

    language: str
    log_probabilities: dict[str, float]
    """The log-probability of each common word, in lower case and without its accents."""
    spellings: dict[str, str]
    """The commonest way to accent each of those."""
    always_accented: frozenset[str]
    """Those of them that are no word without their accents."""
    known: frozenset[str]
    """Every word, common or rare, both with and without its accents."""

    def __contains__(self, word: str) -> bool:
        word = word.removeprefix(self.elision(word))
        if word in self.known or self.language != "en":
            return word in self.known
        stems = (
            word.removesuffix(ending) for ending in ("'s", "'ll", "'ve", "'d", "s", "ed", "d", "ing", "ly")
        )
        return any(len(stem) > 3 and stem in self.log_probabilities for stem in stems)

    def elision(self, word: str) -> str:
        """The `l'` of `l'eau`, or nothing."""
        head, mark, _ = word.partition("'")
        return head + mark if mark and head in _ELIDED.get(self.language, "").split() else ""

    @functools.cache  # noqa: B019 (there is one list for a language, and it lives as long as the process)
    def near_length(self, length: int) -> list[str]:
        return [word for word in self.log_probabilities if abs(len(word) - length) <= 2]


def unaccented(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.replace("œ", "oe").replace("Œ", "OE")))


def has_accents(text: str) -> bool:
    return bool(_ACCENTS.search(unicodedata.normalize("NFD", text)))


def recased(word: str, lettered: str) -> str:
    """A word in the case of the one that it replaces."""
    if not any(map(str.islower, lettered)) or is_capitals(lettered):
        return word.upper()
    word = re.sub(r"\bi\b", "I", word)
    return word[0].upper() + word[1:] if lettered[0].isupper() else word


@functools.cache
def english() -> dict[str, float]:
    """Each common word's log-probability, from its rank by Zipf's law."""
    return _by_rank(shipped("english-words.txt").read_text(encoding="utf-8").split())


@functools.cache
def words_in(language: str) -> Words:
    """A language's word list, from pyspellchecker. Its counts are from subtitles, which resemble balloons."""
    packed = (files("spellchecker") / "resources" / f"{language}.json.gz").read_bytes()
    counts = json.loads(gzip.decompress(packed))
    short = _SHORT.get(language, "").split()
    # Nearly any short string is somebody's abbreviation, and would pass a misreading off as a word.
    ranked = [
        word
        for rank, word in enumerate(sorted(counts, key=counts.get, reverse=True))
        if len(word) > 3 or (rank < 9000 if len(word) == 3 else word in short if short else rank < 150)
    ]
    if language == "en":
        return Words(language, english(), {}, frozenset(), frozenset(ranked) | english().keys())
    ranked += short
    plain = unaccented(" ".join(ranked)).split(" ")
    spellings: dict[str, str] = {}
    for bare, word in zip(plain[:_SUGGESTED], ranked, strict=False):
        spellings.setdefault(bare, word)
    # The counts are of what people typed, so a rare bare spelling is a slip.
    accented = frozenset(
        bare for bare, word in spellings.items() if 8 * counts.get(bare, 0) < counts.get(word, 0)
    )
    return Words(language, _by_rank(list(spellings)), spellings, accented, frozenset(ranked + plain))


def _by_rank(words: list[str]) -> dict[str, float]:
    return {word: math.log(0.1 / (rank + 3)) for rank, word in enumerate(words)}
