"""Correcting misread words from how the rest of a book, and a person's corrections, spell them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from emanata.comic.lettering.language import is_noise
from emanata.comic.lettering.words import LISTED, Words, recased, words_in
from emanata.script import Line, Scene

_WORD = re.compile(r"[^\W_]*[^\W\d_][^\W_]*")
_SURE = 0.85  # a line read this surely has no misread word, however odd its words are
_OFTEN = 3


def respell(scenes: Iterable[Scene]) -> None:
    """Mend misread words in place, from how the rest of their series spells them.

    Only words that are in no word list change, and only in lines that were read off the page. A second call
    changes nothing.
    """
    books = defaultdict(list)
    for scene in scenes:
        if scene.kind == "comic":
            books[scene.series].append(scene)
    for book in books.values():
        languages = Counter(scene.language for scene in book if scene.language)
        usual = max(languages, key=lambda code: languages[code], default=None)
        for language in LISTED:
            lines = [line for scene in book if (scene.language or usual) == language for line in scene.lines]
            # Each change makes a word commoner, which may draw in another of its misreadings.
            while lines and _respell(lines, words_in(language)):
                pass


def _respell(lines: list[Line], listed: Words) -> bool:
    read = [line for line in lines if _is_as_read(line)]
    given = [line.text for line in lines if not _is_as_read(line) and not line.generated]
    trusted = {word for text in given + [line.speaker or "" for line in lines] for word in _words(text)}
    counts = Counter(word for line in read for word in _words(line.text))
    odd = {word for word in counts if word not in trusted and word not in listed and not is_noise(word)}
    doubted = odd - {word for line in read if (line.confidence or 0) >= _SURE for word in _words(line.text)}
    changes = {wrong: right for line in lines for wrong, right in _corrections(line) if wrong in odd}
    changes = changes or _to_commoner(doubted, counts, trusted) or _to_consensus(doubted, counts)
    for line in read if changes else ():
        line.text = _WORD.sub(
            lambda found: (
                recased(changes[key], found[0]) if (key := found[0].lower()) in changes else found[0]
            ),
            line.text,
        )
    return counts != Counter(word for line in read for word in _words(line.text))


def _is_as_read(line: Line) -> bool:
    theirs = "text" in line.corrected or line.added
    return not (theirs or line.generated or line.lettering is not None or line.box is None)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _corrections(line: Line) -> Iterable[tuple[str, str]]:
    """Each word that a person or a transcript has put right, with what it was read as."""
    before = (line.read_as and line.read_as.text) or line.lettering
    if before is None or _is_as_read(line) or line.generated:
        return
    wrong, right = _words(before), _words(line.text)
    for change, start, end, first, last in SequenceMatcher(None, wrong, right, autojunk=False).get_opcodes():
        if change == "replace" and end - start == last - first:
            pairs = zip(wrong[start:end], right[first:last], strict=True)
            yield from (
                pair for pair in pairs if len(pair[0]) > 2 and Levenshtein.normalized_similarity(*pair) >= 0.5
            )


def _near(word: str, others: list[str], edits: int) -> list[tuple[str, int]]:
    """The others that may be this word misread, nearest first. An ending makes a word of its own."""
    found = process.extract(word, others, scorer=Levenshtein.distance, score_cutoff=edits, limit=None)
    return [(one, int(far)) for one, far, _ in found if not one.startswith(word) and not word.startswith(one)]


def _to_commoner(doubted: set[str], counts: Counter[str], trusted: set[str]) -> dict[str, str]:
    established = sorted(trusted | {word for word, count in counts.items() if count >= _OFTEN})
    changes = {}
    for word in doubted:
        near = _near(word, established, (len(word) - 1) // 3) if len(word) > 3 else []
        near = [(one, far) for one, far in near if one in trusted or counts[one] >= _OFTEN * counts[word]]
        if near and (len(near) == 1 or near[0][1] < near[1][1]):
            changes[word] = near[0][0]
    return changes


def _to_consensus(doubted: set[str], counts: Counter[str]) -> dict[str, str]:
    """A word that is misread differently each time is spelt by its readings' vote, letter by letter."""
    left = sorted(word for word in doubted if len(word) > 5 and counts[word] < _OFTEN)
    kin = {word: [one for one, _ in _near(word, left, len(word) // 3)] for word in left}
    changes: dict[str, str] = {}
    for middle in sorted(left, key=lambda word: -len(kin[word])):
        readings = [middle, *kin[middle]]
        if len(readings) > _OFTEN and changes.keys().isdisjoint(readings):
            votes: list[Counter[str]] = [Counter() for _ in middle]
            for reading in readings:
                for vote, letters in zip(votes, _aligned(middle, reading), strict=True):
                    vote[letters] += counts[reading]
            changes |= dict.fromkeys(readings, "".join(vote.most_common(1)[0][0] for vote in votes))
    return changes


def _aligned(word: str, other: str) -> list[str]:
    """What the other has in the place of each of a word's letters."""
    places = list(word)
    for edit in reversed(list(Levenshtein.editops(word, other))):
        if edit.tag != "insert":
            places[edit.src_pos] = (other[edit.dest_pos] if edit.tag == "replace" else "") + places[
                edit.src_pos
            ][1:]
        elif edit.src_pos:
            places[edit.src_pos - 1] = (
                places[edit.src_pos - 1][:1] + other[edit.dest_pos] + places[edit.src_pos - 1][1:]
            )
    return places
