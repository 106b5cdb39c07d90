"""Gathering a turn from a script: the scene so far, what went before it, who is there, and how they talk.

A line to be written and a true line to be scored go through the same code, and no later words are used.
"""

import functools
import heapq
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from emanata import cache
from emanata.errors import EmanataError
from emanata.script import NARRATOR, Cast, Character, Line, Scene, Script
from emanata.script.cast import resolve
from emanata.script.names import is_unnamed
from emanata.script.text import fold, is_capitals, ordinary_case, printable
from emanata.writer.meaning import meaning, meanings
from emanata.writer.moods import MOODS
from emanata.writer.pictures import views_of
from emanata.writer.place import Place
from emanata.writer.turn import (
    MAX_DESCRIPTION,
    MAX_FACTS,
    MAX_ROW_CHARACTERS,
    SOMEONE,
    Spoken,
    Turn,
    first_shown,
    one_row,
)

log = logging.getLogger(__name__)

MIN_LENGTH = 4
MAX_HISTORY = 50  # lines
MAX_CHARACTERS = 400  # of a line or a fact
MAX_DESCRIPTIONS = 2400  # characters in all
OTHERS, OTHERS_FACTS = 3, 3
LINES_BEFORE = 3
LEADS = 3
EXAMPLES = 3
SHORTLIST = 48  # chosen by shared words, so that an archive's lines need not all be encoded
EXAMPLE_WORDS = range(3, 26)  # a shorter line shows no voice, and a longer one is slow to read


def build_prompt(
    script: Script,
    speaker: str,
    scene_id: str | None = None,
    after: int | None = None,
    *,
    feeling: str | None = None,
    max_length: int | None = None,
    about: str | None = None,
) -> Turn:
    """The turn of `speaker` after a scene's first `after` lines; by default, at the script's end."""
    place = Place.find(script, scene_id, after)
    if feeling is not None and feeling not in MOODS:
        raise EmanataError(f"no feeling {feeling!r} (the feelings are: {', '.join(MOODS)})")
    if max_length is not None and max_length < MIN_LENGTH:
        raise EmanataError(f"the length limit must be at least {MIN_LENGTH} characters, not {max_length}")
    if len(about := printable(about or "")) > MAX_ROW_CHARACTERS:
        raise EmanataError(f"a direction may have {MAX_ROW_CHARACTERS} characters, not {len(about)}")
    builder = TurnBuilder(script)
    name = _name(speaker, script.cast, builder.known)
    if not name:
        raise EmanataError("the speaker's name is empty")
    if name not in (*builder.known, NARRATOR) and any(builder.known):
        log.warning("%s is not in the script or its cast, so nothing is known of their voice", name)
    # It stands in brackets itself.
    about = re.sub(r"[)\]]", "", re.sub(r"\s*[(\[]+\s*", ", ", one_row(about))).strip(", ")
    turn = builder.with_examples(builder.next_turn(place, name))
    return replace(turn, feeling=feeling, max_length=max_length, about=about)


@dataclass(frozen=True)
class _Exchange:
    scene: int
    """Its index in the script."""
    lines: tuple[Line, ...]
    """A line of the speaker's, after its cue if that is short."""

    @functools.cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @functools.cached_property
    def words(self) -> set[str]:
        return set(fold(self.text).split())


class TurnBuilder:
    """Makes the turns of one script, which it goes through only once for each thing that they share."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self._positions = {id(scene): position for position, scene in enumerate(script.scenes)}
        self._spoken: dict[str | None, Counter[str]] = defaultdict(Counter)
        for scene in script.scenes:
            self._spoken[scene.series].update(line.speaker for line in scene.lines if line.speaker)
        self.known = {name: Character() for names in self._spoken.values() for name in names} | script.cast
        self._exchanges: dict[str, list[_Exchange]] = {}

    def next_turn(self, place: Place, speaker: str) -> Turn:
        """For a line that is yet to be written."""
        blank = Line(id="", speaker=speaker, text="", panel=place.panel)
        (turn,) = self._turns(place.scene, [*place.earlier, blank], [place])
        return turn

    def true_turns(self, scene: Scene) -> list[Turn]:
        """A turn for every line that somebody says, leaving out what a model wrote."""
        lines = [line for line in scene.dialogue if not line.generated]
        indexes = {line.id: index for index, line in enumerate(scene.lines)}
        return self._turns(scene, lines, [Place(self.script, scene, indexes[line.id]) for line in lines])

    def with_examples(self, turn: Turn) -> Turn:
        """With the speaker's earlier lines that come nearest to this situation."""
        assert turn.place is not None
        situation = " ".join([text for _, text in turn.history[-5:]] or turn.facts)
        found = self._closest(self._past(turn.speaker, turn.place.scene, turn.before), situation)
        found = found[-(EXAMPLES - bool(turn.before)) :]
        examples = tuple(tuple(map(self._said, one.lines)) for one in found)
        if found and not turn.place.scene.dialogue:
            turn = replace(turn, capitals=is_capitals(" ".join(one.text for one in found)))
        return replace(turn, examples=examples)

    def facts(self, name: str) -> tuple[str, ...]:
        return tidy_facts(self.known[name].facts) if name in self.known else ()

    def _turns(self, scene: Scene, lines: Sequence[Line], places: Sequence[Place]) -> list[Turn]:
        """The turns of the last of `lines`, one for each place."""
        if not places:
            return []
        said, panels, views = tuple(map(self._said, lines)), _panels(lines), views_of(scene)
        previous = self._previous(scene)
        named = (name for name, _ in self._spoken[scene.series].most_common() if is_name(name))
        shared = Turn(
            "",
            (),
            (),
            filmed=scene.kind != "comic",
            capitals=is_capitals(" ".join(line.text for line in scene.dialogue or previous)),
            line_id=places[0].fresh_id,
            before=tuple(map(self._said, previous)),
            comic=scene.series or "",
            leads=tuple(named)[:LEADS],
            scene=fingerprint(scene),
        )
        turns = []
        for number, place in enumerate(places, len(lines) - len(places)):
            (speaker, text), first = said[number], max(0, number - MAX_HISTORY)
            turn = replace(
                shared,
                speaker=speaker,
                facts=self.facts(lines[number].speaker or ""),
                history=said[first:number],
                panel=place.panel,
                place=place,
                before=shared.before if number < 2 * LINES_BEFORE else (),  # by then the scene stands alone
                views=tuple(views[panel] for panel in panels[first : number + 1]),
                label=f"{scene.id}/{lines[number].id}",
                line=text,
            )
            turn = replace(turn, pictures=_placed(turn, panels[first:number], told(scene)))
            turns.append(replace(turn, others=self._others(turn)))
        return turns

    def _said(self, line: Line) -> Spoken:
        lowered = line.text.lower() if is_capitals(line.text) else ""
        names = tuple(
            name for name in self.known if lowered and not name.isupper() and name.lower() in lowered
        )
        return line.speaker or SOMEONE, _tidy(ordinary_case(line.text, names))

    def _previous(self, scene: Scene) -> list[Line]:
        """The last lines of the page before. One recording seldom leads on to the next."""
        position = self._positions.get(id(scene), 0)
        if not position or scene.kind != "comic":
            return []
        previous = self.script.scenes[position - 1]
        is_same_comic = (previous.series, previous.kind) == (scene.series, scene.kind)
        return [line for line in previous.dialogue if is_same_comic and not line.generated][-LINES_BEFORE:]

    def _others(self, turn: Turn) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """Those with facts who spoke last, then those whom the scene has named."""
        words = f" {fold(' '.join(text for _, text in (*turn.shown, *turn.pictures)).replace(chr(39), ' '))} "
        spoke = [self._owners.get(fold(speaker)) for speaker, _ in reversed(turn.shown)]
        named = [owner for spelling, owner in self._owners.items() if f" {spelling} " in words]
        there = [name for name in dict.fromkeys(spoke + named) if name and name != turn.speaker]
        return tuple((name, self.facts(name)[:OTHERS_FACTS]) for name in sorted(there[:OTHERS]))

    @functools.cached_property
    def _owners(self) -> dict[str, str]:
        """The characters with facts, by each folded name and alias."""
        cast = self.script.cast.items()
        return {
            fold(one): name for name, who in cast for one in (*who.aliases, name) if who.facts and fold(one)
        }

    def _past(self, speaker: str, scene: Scene, before: Sequence[Spoken]) -> list[_Exchange]:
        """What `speaker` said in earlier scenes: of this series, if they speak in it."""
        if speaker not in self._exchanges:
            self._exchanges[speaker] = self._all_exchanges(speaker)
        position, shown = self._positions.get(id(scene), 0), {fold(text) for _, text in before}
        past = [one for one in self._exchanges[speaker] if one.scene < position]
        past = [one for one in past if one.scene < position - 1 or fold(one.lines[-1].text) not in shown]
        return [one for one in past if self.script.scenes[one.scene].series == scene.series] or past

    def _all_exchanges(self, speaker: str) -> list[_Exchange]:
        spellings = set(map(fold, (speaker, *self.known.get(speaker, Character()).aliases)))
        names, found = {name for name in self.known if fold(name) in spellings}, []
        for position, scene in enumerate(self.script.scenes):
            dialogue = scene.dialogue
            for cue, line in zip([None, *dialogue], dialogue, strict=False):
                if line.speaker in names and not line.generated and len(line.text.split()) in EXAMPLE_WORDS:
                    is_short = cue and len(cue.text.split()) < EXAMPLE_WORDS.stop
                    found.append(_Exchange(position, (cue, line) if cue and is_short else (line,)))
        return found

    @staticmethod
    def _closest(exchanges: list[_Exchange], situation: str) -> list[_Exchange]:
        """The nearest to `situation` in meaning comes last."""
        distinct = {one.lines[-1].text.casefold(): one for one in exchanges}
        words = {word for word in fold(situation).split() if len(word) > 3}
        shortlist = heapq.nlargest(SHORTLIST, reversed(distinct.values()), lambda one: len(words & one.words))
        if not shortlist:
            return []
        likeness = meanings([one.text for one in shortlist]) @ meaning(situation)
        return [shortlist[index] for index in likeness.argsort(kind="stable")]


def with_examples(turns: Sequence[Turn]) -> list[Turn]:
    """True turns, completed as `write` would have them."""
    scripts = {id(turn.place.script): turn.place.script for turn in turns if turn.place}
    builders = {key: TurnBuilder(script) for key, script in scripts.items()}
    return [builders[id(turn.place.script)].with_examples(turn) if turn.place else turn for turn in turns]


def told(scene: Scene) -> dict[int, str]:
    """What a transcript or a person says of each panel."""
    return {
        index: panel.description
        for index, panel in enumerate(scene.panels)
        if panel.description and panel.described_by != "model"
    }


def with_descriptions(turn: Turn, descriptions: Mapping[int, str]) -> Turn:
    """The turn with these descriptions, by panel, in place of its own."""
    assert turn.place is not None
    panels = _panels(turn.place.earlier)[-len(turn.history) :] if turn.history else []
    return replace(turn, pictures=_placed(turn, panels, descriptions))


def fingerprint(scene: Scene) -> str:
    """Names a scene by what is said in it, so that it is known again in another script or corpus."""
    return cache.key(scene.id, [fold(line.text) for line in scene.dialogue if not line.generated])[:16]


def is_name(speaker: str | None) -> bool:
    """Whether this is a character's own name, and not a label that any comic might have."""
    return not is_unnamed(speaker) and speaker not in (NARRATOR, SOMEONE)


def tidy_facts(facts: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(_tidy, facts[:MAX_FACTS]))


def _placed(
    turn: Turn, panels: Sequence[int], descriptions: Mapping[int, str]
) -> tuple[tuple[int, str], ...]:
    """The descriptions from the first line shown up to the turn's own panel. `panels` are the history's."""
    own, skipped = turn.panel or 0, first_shown(turn.history)
    start = min(panels[skipped], own) if skipped or len(panels) == MAX_HISTORY else 0
    placed, room = [], MAX_DESCRIPTIONS
    for panel in sorted((one for one in descriptions if start <= one <= own), reverse=True):
        text = printable(descriptions[panel])[:MAX_DESCRIPTION]
        if (room := room - len(text)) < 0:
            break
        if text:
            placed.append(
                (next((at for at, other in enumerate(panels) if other >= panel), len(panels)), text)
            )
    return tuple(reversed(placed))


def _panels(lines: Sequence[Line]) -> list[int]:
    """A line that has no panel is taken to be in that of the line before."""
    panels = [0]
    for line in lines:
        panels.append(panels[-1] if line.panel is None else line.panel)
    return panels[1:]


def _name(speaker: str, cast: Cast, known: Cast) -> str:
    """The cast's name for `speaker`. Somebody else in the script is not a misspelling of one of them."""
    listed = {fold(name) for owner, character in cast.items() for name in (owner, *character.aliases)}
    others = {name: character for name, character in known.items() if fold(name) not in listed}
    return resolve(speaker, others | cast) or one_row(speaker)


def _tidy(text: str) -> str:
    return printable(text).encode(errors="replace").decode()[:MAX_CHARACTERS].strip()
