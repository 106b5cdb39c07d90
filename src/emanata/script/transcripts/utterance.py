"""A transcript's utterances, and one spelling for each of their speakers' names."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from emanata.script import NARRATOR, Cast, Character, LineKind
from emanata.script.cast import resolve
from emanata.script.tags import cased, is_cased
from emanata.script.text import fold


@dataclass(frozen=True)
class Utterance:
    """One thing that a transcript says is lettered or drawn on a page."""

    speaker: str | None
    text: str
    kind: LineKind = "speech"
    section: int = 0
    """How many `Page N` headings come before it."""
    # What the text alone cannot settle, the page can:
    with_asides: str | None = None
    """The text with the words in brackets that we took for stage directions."""
    label: str | None = None
    """A `Name:` in the middle of a row, which may be part of the speech before it."""
    bare: bool = False
    """A row with no speaker: a caption or more speech if it is lettered, else a title or a description."""
    tail: str = ""
    """The end of `text` that stood on further rows, and may be a description and not more speech."""
    guessed: bool = False
    """The speaker was worked out from prose or layout, and nothing else confirms the name."""
    # For describing panels:
    describes: bool = False
    """It tells what is drawn and is never spoken."""
    remark: bool = False
    """A title, a credit, a note or a direction: it continues no speech and describes no panel."""
    panel: int | None = None
    """Which of its page's `Panel N` headings it is under, from 0."""
    paragraph: int = 0


def spelling(text: str) -> str:
    """The form in which lettering and transcript are compared. OCR is least sure of spaces and marks."""
    return fold(text).replace(" ", "") or "".join(text.replace("…", "...").split())


def count_speakers(utterances: Iterable[Utterance]) -> Counter[str]:
    return Counter(one.speaker for one in utterances if one.speaker and _is_named(one) and not one.bare)


def _is_named(utterance: Utterance) -> bool:
    return utterance.kind == "speech" or utterance.speaker != NARRATOR


def name_speakers(utterances: list[Utterance], cast: Cast, counts: Counter[str]) -> list[Utterance]:
    """`counts` are the speakers of these transcripts and their neighbours, as they were typed."""
    totals: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for name, count in counts.most_common():
        totals[fold(name)] += count
        if fold(name) not in spellings or (is_cased(name) and not is_cased(spellings[fold(name)])):
            spellings[fold(name)] = name

    def proper(name: str) -> str:
        if member := resolve(name, cast):
            return member
        # A name that is used several times is meant, however like another it looks.
        count = totals[fold(name)]
        least = 2 if count <= 1 else 10 * count
        frequent = {spellings[other]: Character() for other, total in totals.items() if total >= least}
        usual = resolve(name, frequent) or spellings.get(fold(name), name)
        return resolve(usual, cast) or cased(usual)

    names = {name: proper(name) for name in {one.speaker for one in utterances if _is_named(one)} if name}
    rare = {name for name, usual in names.items() if usual not in cast and totals[fold(usual)] < 2}
    return [
        replace(
            one,
            speaker=names.get(one.speaker or "", one.speaker),
            guessed=one.guessed and one.speaker in rare,
        )
        for one in utterances
    ]
