"""The decoder's input: a page of a script that stops just after the next speaker's name."""

import logging
from dataclasses import dataclass

from emanata.errors import EmanataError
from emanata.script import Cast, Character, Line, Scene, Script
from emanata.script.cast import resolve
from emanata.script.text import fold, is_capitals, ordinary_case, printable

log = logging.getLogger(__name__)

HISTORY_LINES = 5  # as in MPDialog
MAX_FACTS = 12
MAX_ROW_CHARACTERS = 300


@dataclass(frozen=True)
class Prompt:
    speaker: str
    facts: tuple[str, ...]
    history: tuple[tuple[str, str], ...]
    """Who said what, in ordinary case."""
    filmed: bool
    capitals: bool
    """Whether the comic is lettered in capitals."""
    panel: int | None
    line_id: str

    def text(self) -> str:
        rows = [f"The script of a {'film scene' if self.filmed else 'witty comic strip'}.", ""]
        if self.facts:
            rows += [f'About {self.speaker}: "{" ".join(self.facts)}"', ""]
        rows += [f'{speaker}: "{text}"' for speaker, text in self.history]
        return "\n".join([*rows, f'{self.speaker}: "'])


def build_prompt(
    script: Script, speaker: str, scene_id: str | None = None, after: int | None = None
) -> Prompt:
    """The prompt for `speaker` after a scene's first `after` lines. Nothing later in the scene is used."""
    scene = _scene(script, scene_id)
    if after is not None and not 0 <= after <= len(scene.lines):
        raise EmanataError(
            f"scene {scene.id!r} has {len(scene.lines)} lines, so none comes after line {after}"
        )
    known = {line.speaker: Character() for line in script.lines() if line.speaker} | script.cast
    name = _name(speaker, script.cast, known)
    if not name:
        raise EmanataError("the speaker's name is empty")
    if name not in known and any(known):
        log.warning("%s is not in the script or its cast, so nothing is known of their voice", name)
    earlier = scene.model_copy(update={"lines": scene.lines[:after]}).dialogue
    names = tuple(other for other in (*known, name) if not other.isupper())
    return Prompt(
        speaker=name,
        facts=tuple(_row(fact) for fact in known.get(name, Character()).facts[:MAX_FACTS]),
        history=tuple(_turn(line, names) for line in earlier[-HISTORY_LINES:]),
        filmed=scene.kind == "recording",
        capitals=is_capitals(" ".join(line.text for line in scene.dialogue)),
        panel=earlier[-1].panel if earlier else None,
        line_id=str(1 + max((int(line.id) for line in scene.lines if line.id.isdecimal()), default=-1)),
    )


def _name(speaker: str, cast: Cast, known: Cast) -> str:
    """The cast's name for `speaker`. Somebody else in the script is not a misspelling of one of them."""
    listed = {fold(name) for owner, character in cast.items() for name in (owner, *character.aliases)}
    others = {name: character for name, character in known.items() if fold(name) not in listed}
    return resolve(speaker, others | cast) or _row(speaker)


def _scene(script: Script, scene_id: str | None) -> Scene:
    if scene_id is not None:
        return script.scene(scene_id)
    if not script.scenes:
        raise EmanataError("the script has no scenes")
    return script.scenes[-1]


def _turn(line: Line, names: tuple[str, ...]) -> tuple[str, str]:
    return _row(line.speaker or "Someone"), _row(ordinary_case(line.text, names))


def _row(text: str) -> str:
    """On one row and without double quotes, so that a user's text cannot pose as another turn."""
    return printable(text).translate(str.maketrans('"“”', "'''"))[:MAX_ROW_CHARACTERS]
