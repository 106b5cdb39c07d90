"""Things that a character has said before, in situations like the present one."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from emanata.script import Line
from emanata.script.text import fold
from emanata.writer.meaning import meaning, meanings
from emanata.writer.place import Place

EXAMPLES = 3
SHORTLIST = 48  # chosen by shared words, so that an archive's lines need not all be encoded
WORDS = range(3, 26)  # a shorter line shows no voice, and a longer one is slow to read


@dataclass(frozen=True)
class Exchange:
    cue: Line | None
    """The line before."""
    line: Line


def past_lines(place: Place, names: set[str]) -> list[Exchange]:
    """What was said under these folded names in earlier scenes: of this series, if they speak in it."""
    scenes = list(takewhile(lambda scene: scene is not place.scene, place.script.scenes))
    series = [scene for scene in scenes if scene.series == place.scene.series]
    for group in (series, scenes):
        if found := [exchange for scene in group for exchange in _exchanges(scene.dialogue, names)]:
            return found
    return []


def closest(exchanges: list[Exchange], situation: str) -> list[Exchange]:
    """The few that come nearest to `situation` in meaning, the nearest last."""
    latest_first = {fold(one.line.text): one for one in exchanges if len(one.line.text.split()) in WORDS}
    words = {word for word in fold(situation).split() if len(word) > 3}
    shortlist = heapq.nlargest(
        SHORTLIST, reversed(latest_first.values()), lambda one: len(words & set(fold(_text(one)).split()))
    )
    if not shortlist:
        return []
    likeness = meanings([_text(one) for one in shortlist]) @ meaning(situation)
    return [shortlist[index] for index in likeness.argsort(kind="stable")[-EXAMPLES:]]


def _exchanges(dialogue: list[Line], names: set[str]) -> Iterator[Exchange]:
    for cue, line in zip([None, *dialogue], dialogue, strict=False):
        if not line.generated and fold(line.speaker or "") in names:
            yield Exchange(cue if cue and len(cue.text.split()) < WORDS.stop else None, line)


def _text(exchange: Exchange) -> str:
    return f"{exchange.cue.text} {exchange.line.text}" if exchange.cue else exchange.line.text
