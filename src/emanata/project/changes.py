"""A correction, as the value that a person saw and the value that they want.

Stating both lets two tabs change one page without either undoing the other, makes a change safe to send
twice, and gives its undo: the same change with the values swapped.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import AfterValidator, BaseModel, ConfigDict, NonNegativeInt, StringConstraints, TypeAdapter

from emanata.errors import EmanataError
from emanata.project import marks
from emanata.project.edits import with_rename
from emanata.script import Cast, Character, Label, Line, Panel, Scene, Unread
from emanata.script.cast import resolve

SCRIPT_FIELDS = ("title", "renamed", "warnings")
SCENE_FIELDS = ("panels", "warnings", "unread")

_STRUCTURED = (
    "feeling",
    "labels",
    "replaced",
    "words",
    "face",
    "box",
    "figure",
    "translations",
    "typesetting",
)
_SHAPES: dict[str, TypeAdapter[Any]] = {
    **{name: TypeAdapter(get_type_hints(Line)[name]) for name in _STRUCTURED},
    "line": TypeAdapter(Line | None),
    "panel_words": TypeAdapter(Panel),
    "panels": TypeAdapter(list[Panel]),
    "unread": TypeAdapter(list[Unread]),
    "character": TypeAdapter(Character | None),
    "order": TypeAdapter(list[str]),
    "place": TypeAdapter(NonNegativeInt | None),
    "renamed": TypeAdapter(dict[str, str]),
}
_LABEL: TypeAdapter[Any] = TypeAdapter(Label | None)
_PANEL_PLACE = {"box", "start", "end", "time", "image", "confidence"}


def label_name(field: str) -> str:
    """The label that a field such as `labels.stance` stands for, or else nothing."""
    return field.removeprefix("labels.") if field.startswith("labels.") else ""


def _changeable(name: str) -> str:
    known = (*marks.LINE_FIELDS, "outdated", *SCENE_FIELDS, *SCRIPT_FIELDS, *_SHAPES)
    if name not in known and not label_name(name):
        raise ValueError(f"{name!r} is not a field that can be changed")
    return name


class Change(BaseModel):
    """One edit: a field, the value that its author saw, and the value that they want."""

    model_config = ConfigDict(extra="forbid")

    field: Annotated[str, AfterValidator(_changeable)]
    """A field of a line, a scene or the script, or one of these:

    - `line` or `character`: a whole one, which `None` adds or removes.
    - `labels.NAME`: one of a line's labels, or `None`. A model's guess gives way to it without a conflict.
    - `order`: the ids of a scene's lines.
    - `panel_words`: what is said of the panel at `index`, as a panel with no place.
    - `place`: a scene's index in the script, or `None` while it is taken out.
    """
    scene: str = ""
    id: str = ""
    """Of the line, or the character's name, or the key in `removed` of a scene that was taken out."""
    before: Any
    after: Any
    index: NonNegativeInt = 0
    """Where an added line goes, or which panel is meant."""
    corrected: bool = True
    """Whether the field is a person's afterwards. An undo can hand it back."""
    labels: list[Annotated[str, StringConstraints(pattern=r"^\w+\..")]] = []
    """The parts of the field that are a person's afterwards, such as `feeling.top`."""


class Conflict(EmanataError):
    """What a change would replace is no longer what its author saw."""

    def __init__(self, change: Change, current: Any, *, gone: bool = False) -> None:
        super().__init__("That was removed elsewhere." if gone else "That was changed elsewhere.")
        self.change, self.current, self.gone = change, current, gone


def same(field: str, one: Any, other: Any) -> bool:
    one, other = complete(field, one), complete(field, other)
    if field == "line" and one and other:
        return _is_same_line(Line.model_validate(one), Line.model_validate(other))
    return one == other


def _is_same_line(one: Line, other: Line) -> bool:
    """Whether two lines are equal, ignoring a feeling or a name that a model has given one since."""
    names = {"id", "text", "box", "start", "end", *marks.owned(one), *marks.owned(other)}
    return (one.with_labels(None), one.marked) == (other.with_labels(None), other.marked) and all(
        getattr(one, name) == getattr(other, name) for name in names - {"replaced", "feeling", "labels"}
    )


def complete(field: str, value: Any) -> Any:
    """As plain data with the defaults filled in, so that two spellings of one value compare equal."""
    if not (shape := _LABEL if label_name(field) else _SHAPES.get(field)):
        return value
    left_out = _PANEL_PLACE if field == "panel_words" else None
    return shape.dump_python(shape.validate_python(value), mode="json", exclude=left_out)


def setting(scene: Scene, line: Line, values: dict[str, Any], corrected: bool = True) -> list[Change]:
    """Give a line these values, where it has others. A field that is a person's stays so."""
    return [
        Change(
            field=name,
            scene=scene.id,
            id=line.id,
            before=getattr(line, name),
            after=value,
            corrected=corrected or name in line.corrected,
        )
        for name, value in values.items()
        if value != getattr(line, name)
    ]


def labelling(scene: Scene, line: Line, name: str, label: Label | None, is_mark: bool = True) -> Change:
    """Give a line one label, or take it away."""
    before = line.labels.get(name)
    return Change(
        field=f"labels.{name}", scene=scene.id, id=line.id, before=before, after=label, corrected=is_mark
    )


def known_name(name: str, cast: Cast, speakers: Iterable[str]) -> str:
    """The character whom a name or an alias stands for in any case, or else the name as it is."""
    everybody = {speaker: Character() for speaker in speakers} | cast
    return name if name in everybody else resolve(name, everybody, exact=True) or name


def renaming(
    old: str, new: str, cast: Cast, scenes: Iterable[Scene], renamed: dict[str, str] | None = None
) -> Iterator[Change]:
    """Call `old` by the name `new` everywhere. If that is somebody already, the two become one."""
    if renamed is not None:
        yield Change(field="renamed", before=renamed, after=with_rename(renamed, old, new))
    for scene in scenes:
        for line in scene.lines:
            if line.speaker == old:
                yield Change(field="speaker", scene=scene.id, id=line.id, before=old, after=new)
        if any(one.speaker == old for one in scene.unread):
            unread = [
                one.model_copy(update={"speaker": new}) if one.speaker == old else one for one in scene.unread
            ]
            yield Change(field="unread", scene=scene.id, before=scene.unread, after=unread, corrected=False)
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


def casting(characters: Cast, cast: Cast, speakers: Iterable[str]) -> Iterator[Change]:
    """Add characters to a cast. One that goes by a known name or alias adds to that character."""
    cast, speakers = dict(cast), list(speakers)
    for name, character in characters.items():
        yield (change := joining(known_name(name, cast, speakers), character, cast))
        cast[change.id] = Character.model_validate(change.after)
