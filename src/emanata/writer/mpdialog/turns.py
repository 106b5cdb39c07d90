"""The task's unit: one line, with its speaker's persona and what came before it."""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from emanata import cache
from emanata.script import Line, Scene, Script
from emanata.script.text import fold, ordinary_case, printable
from emanata.writer.mpdialog.panels import View, views_of
from emanata.writer.mpdialog.settings import MAX_HISTORY
from emanata.writer.place import Place
from emanata.writer.prompt import MAX_FACTS

MAX_CHARACTERS = 400

Personas = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Said:
    speaker: str | None
    text: str
    """In ordinary case, on one row."""
    view: View | None


@dataclass(frozen=True)
class Turn:
    comic: str
    scene: str
    """The scene's fingerprint."""
    place: str
    """The scene's id and the line's, for people."""
    facts: tuple[str, ...]
    earlier: tuple[Said, ...]
    line: Said
    anonymous: bool = False
    """Whether the persona goes without its owner's name."""

    def saying(self, text: str) -> "Turn":
        return replace(self, line=replace(self.line, text=text))

    def nameless(self, facts: Sequence[str], owner: str) -> "Turn":
        """Under `owner`'s facts, with the speakers called A, B, C in the order in which they first speak."""
        order = list(dict.fromkeys(said.speaker for said in (*self.earlier, self.line)))
        *earlier, line = (
            replace(said, speaker=string.ascii_uppercase[order.index(said.speaker) % 26])
            for said in (*self.earlier, self.line)
        )
        name = re.compile(rf"(?<!\w){re.escape(owner)}(?!\w)", re.IGNORECASE)
        hidden = tuple(name.sub("someone", fact) if owner else fact for fact in _facts(facts))
        return replace(self, facts=hidden, earlier=tuple(earlier), line=line, anonymous=True)


def turns_of(scene: Scene, personas: Personas) -> list[Turn]:
    """A turn for every line that somebody says, leaving out what a model wrote."""
    lines = [line for line in scene.dialogue if not line.generated]
    said = _said(scene, lines, personas)
    comic, known_as = scene.series or "", fingerprint(scene)
    return [
        Turn(
            comic,
            known_as,
            place=f"{scene.id}/{line.id}",
            facts=_facts(personas.get(line.speaker or "", ())),
            earlier=said[max(0, n - MAX_HISTORY) : n],
            line=said[n],
        )
        for n, line in enumerate(lines)
    ]


def next_turn(scene: Scene, after: int, speaker: str, personas: Personas) -> Turn:
    """An empty line after the scene's first `after`, in the panel where it would be lettered."""
    place = Place(Script(scenes=[scene]), scene, after)
    blank = Line(id="", speaker=speaker, text="", panel=place.panel)
    said = _said(scene, [*place.earlier, blank], personas)
    facts = _facts(personas.get(speaker, ()))
    return Turn(scene.series or "", fingerprint(scene), scene.id, facts, said[:-1], said[-1])


def fingerprint(scene: Scene) -> str:
    """Names a scene by what is said in it, so that it is known again in another script or corpus."""
    return cache.key(scene.id, [fold(line.text) for line in scene.dialogue if not line.generated])[:16]


def _said(scene: Scene, lines: Sequence[Line], personas: Personas) -> tuple[Said, ...]:
    speakers = dict.fromkeys([*personas, *(line.speaker for line in lines if line.speaker)])
    names = tuple(name for name in speakers if not name.isupper())
    views, panel, said = views_of(scene), 0, []
    for line in lines:
        panel = panel if line.panel is None else line.panel
        said.append(Said(line.speaker, _row(ordinary_case(line.text, names)), views[panel]))
    return tuple(said)


def _facts(facts: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(_row, facts[:MAX_FACTS]))


def _row(text: str) -> str:
    return printable(text).encode(errors="replace").decode()[:MAX_CHARACTERS].strip()
