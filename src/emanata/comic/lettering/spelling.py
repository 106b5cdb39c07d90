"""Mending misread words.

A word that is not in the list is replaced only if the recogniser itself found a listed one nearly as
likely, so names and made-up words that it read with confidence stay as they are lettered.
"""

import functools
import re
from dataclasses import replace
from itertools import groupby

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from emanata.comic.lettering.joining import join_rows as join_rows  # programs import it from here
from emanata.comic.lettering.language import is_noise
from emanata.comic.lettering.words import Words, has_accents, recased, unaccented, words_in
from emanata.comic.ocr import PLAIN, Letter, Row
from emanata.script.text import is_capitals

_UNLISTED = -15.0  # the log-probability of a word of four letters that is not in the list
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
_BEFORE_I = re.compile("am|was|do|did|have|had|can|will|shall|[cw]ould|should|may|must|and|than|as|.+n't")
_NEVER_AFTER_I = re.compile(
    "(the|an?|it|this|that|these|there|how|what|why|who|where|we|you|he|she|they|i|but|and|if|my|from|in)('.+|s)?"
)
_BEFORE_NUMBER = re.compile(
    "is|was|are|were|be|am|m|s|re|at|in|on|for|of|to|by|or|and|the|about|only|over|under|than|age|page|room|.+ed"
)
_COUNTED = re.compile(
    ".+s|men|women|people|children|feet|more|percent|hundred|thousand|[mb]illion|year|minute|of"
)
_WIDE_MARKS = str.maketrans("，。！？：；（）“”‘’_", ",.!?:;()\"\"'' ")


def mend(rows: list[Row], words: Words | None = None, accents: bool = False) -> list[Row]:
    """A balloon's rows, with each misread word replaced. `words` are English unless given.

    `accents` says that the page's capitals have their accents, so that one which is missing was misread.
    """
    words = words or words_in("en")
    capitals = is_capitals(" ".join(row.text for row in rows))
    texts = ["", *(row.text for row in rows), ""]
    accents = accents or not capitals or any(map(has_accents, texts))
    return [
        row if _ADDRESS.search(row.text) else _mended(row, words, capitals, accents, above, below)
        for above, row, below in zip(texts, rows, texts[2:], strict=False)
    ]


def _runs(row: Row, words: Words) -> list[list[Letter]]:
    """Words, and what stands between them. A doubtful space that breaks a listed word is dropped."""
    letters = [replace(letter, text=letter.text.translate(_WIDE_MARKS)) for letter in row.letters]
    runs: list[list[Letter]] = []
    for _, group in groupby(letters, lambda one: one.text.isalnum() or one.text in "'|"):
        runs.append(list(group))
        if len(runs) > 2 and [letter.text for letter in runs[-2]] == [" "]:
            first, second = ("".join(letter.text for letter in run).lower() for run in runs[-3::2])
            doubtful = runs[-2][0].chance < 0.9 and not (first in words and second in words)
            elided = first.endswith("'") and (second not in words or words.elision(first))
            if (doubtful or elided) and first + second in words:
                runs[-3:] = [runs[-3] + runs[-1]]
    return runs


def _mended(row: Row, words: Words, capitals: bool, accents: bool, above: str, below: str) -> Row:
    runs, continued = _runs(row, words), above.endswith("-")
    texts = ["", *("".join(letter.text for letter in run) for run in runs), "", ""]
    mended: list[Letter] = []
    for index, run in enumerate(runs):
        before, lettered, after, next_word = texts[index : index + 4]
        start = runs[index - 1][-1].step + 1 if index else 0
        end = runs[index + 1][0].step if after else len(row.plain)
        text = lettered
        earlier, later = f"{above} {''.join(texts[: index + 1])}", f"{''.join(texts[index + 2 :])} {below}"
        if lettered == "1" and _is_number(before, after + next_word, row.text):
            pass
        elif lettered in ("1", "I", "|"):
            text = "!" if _exclaims(earlier, later, words) else "I"
        elif lettered in ("15", "16") and capitals and words.language == "en" and _is_verb(earlier, later):
            text = "IS"
        elif _ends_in_exclamation(row, run, later, words):
            text = lettered[:-1] + "!"
        elif not any(map(str.isalnum, lettered)):
            text += " " if _lacks_space(before, lettered, after) else ""
        elif (next_word or after != "-") and (before or not continued):  # part of a word is in no list
            text = _word(lettered, row.plain[start:end], words, accents)
        if capitals and is_capitals(row.text):
            text = text.upper()
        probability = sum(letter.chance for letter in run) / len(run)
        mended += run if text == lettered else [Letter(char, probability, run[0].step) for char in text]
    return replace(row, letters=tuple(mended))


def _is_number(before: str, after: str, row: str) -> bool:
    """Whether a stroke is the digit 1, by its context. Most lettering draws I the same, and I is commoner."""
    return bool(before[-1:] not in ' ".(' or re.match(r"[^\s.,!?…-]|\W\d", after) or _COUNTING.search(row))


def _exclaims(earlier: str, later: str, words: Words) -> bool:
    """Whether a stroke that stands alone is an exclamation mark, by the words around it."""
    if words.language not in ("en", "it"):
        return bool(earlier.strip())
    last, following = re.search(r"([\w']+) +$", earlier.lower()), re.match(r" +([\w']+)", later.lower())
    if not last or _BEFORE_I.fullmatch(last[1]):
        return False
    return not later.strip() or (
        words.language == "en" and bool(following and _NEVER_AFTER_I.fullmatch(following[1]))
    )


def _is_verb(earlier: str, later: str) -> bool:
    """Whether what was read as 15 stands between two words that no number would stand between."""
    last, following = re.search(r"([a-z]+) +$", earlier.lower()), re.match(r" +([a-z]+)", later.lower())
    return bool(
        last and following and not _BEFORE_NUMBER.fullmatch(last[1]) and not _COUNTED.fullmatch(following[1])
    )


def _ends_in_exclamation(row: Row, run: list[Letter], later: str, words: Words) -> bool:
    """Whether a listed word in capitals has taken the mark after it for a letter."""
    lettered = "".join(letter.text for letter in run)
    word = lettered.lower()
    if not (lettered[-1] in "I1l|" and lettered[:-1].isupper() and len(word) > 3 and later[0] == " "):
        return False
    if word in words or word[:-1] not in words:
        return False
    apart = row.plain[run[-2].step : run[-1].step + 1, PLAIN.index(" ")].max(initial=0) > 0.2
    return _exclaims(word[:-1] + " ", later, words) if apart else run[-1].chance < 0.95 or not later.strip()


def _lacks_space(before: str, marks: str, after: str) -> bool:
    words = before[-2:].isalpha() and len(before) > 1 and after[:1].isalpha()
    return words and " " not in marks and marks[-1] in ",.!?…;:"


def _word(lettered: str, probabilities: np.ndarray, words: Words, accents: bool) -> str:
    plain = unaccented(lettered)
    word = plain.lower()
    if words.language == "en" and re.fullmatch(r"[1l|]('(m|ll|ve|d))?", word):
        return "I" + lettered[1:]
    if word.strip("'") in words.log_probabilities or word.strip("'") in words:
        return _accented(lettered, words, accents)
    if _NUMERAL.search(word) or is_noise(word):
        return lettered
    # What the reading has in its favour: short forms, numbers and names are often in no list.
    prior = _UNLISTED + _PER_LETTER * (len(word) - 4)
    prior += 3 * (len(word) < 3 or plain.istitle()) + 2 * word.isdigit()
    space = np.log(probabilities[2:-2, 1].max(initial=0) + 0.001) + 4.5
    head = words.elision(word)
    candidates = _candidates(word.removeprefix(head), space, words)
    scores = {
        head + text: _ctc_log_probability(probabilities, head + text) + log_prior
        for text, log_prior in candidates.items()
    }
    for text in {word.replace("u", fused) for fused in ("li", "ll", "'l")} & words.log_probabilities.keys():
        # Two strokes that touch are read as one letter.
        scores[text] = _ctc_log_probability(probabilities, word) + words.log_probabilities[text] - 3
    best = max(scores, key=lambda text: scores[text], default=None)
    if best is None or scores[best] < np.log(probabilities.max(axis=1).clip(0.3)).sum() + prior:
        return lettered
    if accents:
        best = re.sub(r"\w+", lambda found: words.spellings.get(found[0], found[0]), best)
    return recased(best, plain)


def _accented(lettered: str, words: Words, accents: bool) -> str:
    """A listed word with the accents that it can have."""
    head = len(words.elision(lettered.lower()))
    word, plain = lettered[head:].lower(), unaccented(lettered[head:])
    lost = accents and word in words.always_accented and not plain.istitle()
    if not lost and (word == plain.lower() or word in words.known or plain.lower() in _BORROWED):
        return lettered
    return lettered[:head] + recased(words.spellings.get(plain.lower(), plain.lower()), plain)


def _candidates(word: str, space: float, words: Words) -> dict[str, float]:
    """Listed words within two edits, and listed words that lost the spaces between them.

    `space` is what each such space adds to the log-probability.
    """
    known = words.log_probabilities
    word = word.translate(_DIGITS)
    edits = 1 if len(word) < 4 else 2
    near = process.extract(
        word, words.near_length(len(word)), scorer=Levenshtein.distance, score_cutoff=edits, limit=12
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


def _ctc_log_probability(probabilities: np.ndarray, text: str) -> float:
    """The log-probability that the recogniser's steps spell `text`, by the forward pass of CTC."""
    letters = [PLAIN.index(char) for char in text if char.isalpha() and char in PLAIN]
    states = np.zeros(2 * len(letters) + 1, int)
    states[1::2] = letters
    may_skip = np.r_[False, False, (states[2:] != 0) & (states[2:] != states[:-2])]
    reached = np.zeros(len(states) + 2)
    reached[2] = 1
    for step in (probabilities @ _confusions())[:, states] + _ANYTHING:
        reached[2:] = (reached[2:] + reached[1:-1] + reached[:-2] * may_skip) * step
    return float(np.log(reached[-2:].sum() + 1e-300))


@functools.cache
def _confusions() -> np.ndarray:
    """A matrix that shares each letter's probability with its look-alikes. A space counts as no letter."""
    confusions = np.eye(len(PLAIN))
    confusions[1, 0] = 1
    for pair in _LOOKALIKES.split():
        one, other = map(PLAIN.index, pair)
        confusions[one, other] = confusions[other, one] = 0.01
    return confusions
