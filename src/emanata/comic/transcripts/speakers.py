"""One name for each speaker, from the cast and from how often each spelling occurs."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from emanata.comic.transcripts.utterance import Utterance
from emanata.script import Cast, Character
from emanata.script.cast import resolve
from emanata.script.text import fold


def count_speakers(utterances: Iterable[Utterance]) -> Counter[str]:
    return Counter(one.speaker for one in utterances if one.speaker and one.kind == "speech" and not one.bare)


def name_speakers(utterances: list[Utterance], cast: Cast, counts: Counter[str]) -> list[Utterance]:
    """`counts` are the speakers of these transcripts and their neighbours, as they were typed."""
    totals: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for name, count in counts.most_common():
        totals[fold(name)] += count
        if fold(name) not in spellings or (_is_cased(name) and not _is_cased(spellings[fold(name)])):
            spellings[fold(name)] = name

    def proper(name: str) -> str:
        if member := resolve(name, cast):
            return member
        # A name that is used several times is meant, however like another it looks.
        count = totals[fold(name)]
        least = 2 if count <= 1 else 10 * count
        frequent = {spellings[other]: Character() for other, total in totals.items() if total >= least}
        usual = resolve(name, frequent) or spellings.get(fold(name), name)
        return resolve(usual, cast) or _cased(usual)

    names = {
        name: proper(name) for name in {one.speaker for one in utterances if one.kind == "speech"} if name
    }
    return [replace(one, speaker=names.get(one.speaker or "", one.speaker)) for one in utterances]


def _is_cased(name: str) -> bool:
    return not name.isupper() and not name.islower()


def _cased(name: str) -> str:
    """ADA and ada as Ada; TV as it is."""
    if _is_cased(name):
        return name

    def word(found: re.Match[str]) -> str:
        text = found[0].lower()
        if found.start() and text in ("and", "at", "from", "in", "of", "on", "the", "with"):
            return text
        initials = not re.search(r"[aeiouy]|[^a-z]", text) and text not in ("mr", "mrs", "ms", "dr")
        return text.upper() if initials else text.capitalize()

    return re.sub(r"[^\W\d_]+(?:'[sS]\b)?", word, name)
