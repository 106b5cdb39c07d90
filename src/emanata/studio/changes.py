"""A correction, as the value that a person saw and the value that they want.

Stating both lets two tabs change one page without either undoing the other, makes a change safe to send
twice, and gives its undo: the same change with the values swapped.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter

from emanata.errors import EmanataError
from emanata.script import Cast, Character, Feeling, Line, Panel, Scene

Data = dict[str, Any]
LineField = Literal[
    "text",
    "confidence",
    "lettering",
    "speaker",
    "speaker_confidence",
    "kind",
    "box",
    "panel",
    "start",
    "end",
    "feeling",
    "generated",
]
_SHAPES: dict[str, TypeAdapter[Any]] = {
    "line": TypeAdapter(Line | None),
    "feeling": TypeAdapter(Feeling | None),
    "panels": TypeAdapter(list[Panel]),
    "character": TypeAdapter(Character | None),
    "order": TypeAdapter(list[str]),
}


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    field: LineField | Literal["line", "order", "panels", "warnings", "character"]
    """`line` and `character` are whole ones, which `None` adds or removes. `order` lists the lines' ids."""
    scene: str = ""
    id: str = ""
    """Of the line, or the character's name."""
    before: Any
    after: Any
    index: NonNegativeInt = 0
    """Where an added line goes."""
    corrected: bool = True
    """Whether the field is a person's afterwards. An undo can hand it back."""
    labels: list[Literal["feeling.top", "feeling.sentiment"]] = []
    """The parts of a feeling that are a person's afterwards, and so may be trained on."""


class Conflict(EmanataError):
    """What a change would replace is no longer what its author saw."""

    def __init__(self, change: Change, current: Any, *, gone: bool = False) -> None:
        super().__init__("That was removed elsewhere." if gone else "That was changed elsewhere.")
        self.change, self.current, self.gone = change, current, gone


class Draft:
    """Changes made to copies of the cast and of the scenes that they touch."""

    def __init__(self, cast: Cast, find_scene: Callable[[str], Scene | None]) -> None:
        self._cast = {name: character.model_dump(mode="json") for name, character in cast.items()}
        self._scenes: dict[str, Data] = {}
        self._find_scene = find_scene

    def current(self, change: Change) -> Any:
        if change.field == "character":
            return self._cast.get(change.id)
        scene = self._scene(change)
        if change.field == "order":
            return [line["id"] for line in scene["lines"]]
        if change.field in ("panels", "warnings"):
            return scene[change.field]
        line = _line(scene, change.id)
        if change.field == "line":
            return line
        if line is None:
            raise Conflict(change, None, gone=True)
        return line[change.field]

    def apply(self, change: Change) -> Change:
        """Make a change, and return the one that undoes it."""
        current, after = self.current(change), _complete(change.field, change.after)
        if not (same(change.field, current, change.before) or same(change.field, current, after)):
            raise Conflict(change, current)
        before = current if same(change.field, current, change.before) else change.before
        undo = change.model_copy(update={"before": after, "after": before})
        if change.field != "character":
            scene = self._scene(change)
            if change.field == "line" and current:
                undo.index = scene["lines"].index(current)
            owner, name = _set(scene, change, after)
            undo.corrected = name in owner["corrected"]
            undo.labels = [mark for mark in owner["corrected"] if mark.startswith(f"{name}.")]
            others = [mark for mark in owner["corrected"] if mark.partition(".")[0] != name]
            owner["corrected"] = others + [name, *change.labels] * change.corrected
        elif after is None:
            self._cast.pop(change.id, None)
        else:
            self._cast[change.id] = after
        return undo

    def cast(self) -> Cast:
        return {name: Character.model_validate(data) for name, data in self._cast.items()}

    def scenes(self) -> list[Scene]:
        return [Scene.model_validate(data) for data in self._scenes.values()]

    def _scene(self, change: Change) -> Data:
        if change.scene not in self._scenes:
            if (scene := self._find_scene(change.scene)) is None:
                raise Conflict(change, None, gone=True)
            self._scenes[change.scene] = scene.model_dump(mode="json")
        return self._scenes[change.scene]


def same(field: str, one: Any, other: Any) -> bool:
    one, other = _complete(field, one), _complete(field, other)
    if field == "line" and one and other:
        return one | {"corrected": []} == other | {"corrected": []}
    return one == other


def renaming(old: str, new: str, cast: Cast, scenes: Iterable[Scene]) -> Iterator[Change]:
    """Call `old` by the name `new` everywhere. If that is somebody already, the two become one."""
    for scene in scenes:
        for line in scene.lines:
            if line.speaker == old:
                yield Change(field="speaker", scene=scene.id, id=line.id, before=old, after=new)
    if old in cast:
        yield Change(field="character", id=old, before=cast[old], after=None)
        yield joining(new, cast[old], cast)


def joining(name: str, character: Character, cast: Cast) -> Change:
    """Add a character to the cast, or what is new about them to the one of that name."""
    known = cast.get(name, Character())
    lists: dict[str, list[str | Path]] = {
        field: list(dict.fromkeys(values + getattr(character, field))) for field, values in known
    }
    return Change(field="character", id=name, before=cast.get(name), after=lists)


def _set(scene: Data, change: Change, value: Any) -> tuple[Data, str]:
    """Returns the record and the field that are to be marked."""
    if change.field == "line":
        if value and value["id"] != change.id:
            raise EmanataError("A line cannot take another's id.")
        others = [line for line in scene["lines"] if line["id"] != change.id]
        scene["lines"] = others[: change.index] + ([value] if value else []) + others[change.index :]
        return scene, "lines"
    if change.field == "order":
        if sorted(value) != sorted(line["id"] for line in scene["lines"]):
            raise EmanataError("A new order must hold each line once.")
        scene["lines"].sort(key=lambda line: value.index(line["id"]))
        return scene, "lines"
    if change.field == "panels" and (scene["kind"] != "comic" or any(panel["image"] for panel in value)):
        raise EmanataError("Only the panels of a comic can be changed.")
    owner = scene if change.field in ("panels", "warnings") else _line(scene, change.id)
    assert owner is not None
    owner[change.field] = value
    return owner, change.field


def _line(scene: Data, line_id: str) -> Data | None:
    return next((line for line in scene["lines"] if line["id"] == line_id), None)


def _complete(field: str, value: Any) -> Any:
    """As plain data with the defaults filled in, so that two spellings of one value compare equal."""
    shape = _SHAPES.get(field)
    return shape.dump_python(shape.validate_python(value), mode="json") if shape else value
