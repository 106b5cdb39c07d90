"""Name in `corrected` what a person changed, by comparing a scene with what Emanata gave them."""

from dataclasses import dataclass, field
from typing import Any

from emanata.script import Cast, Character, Line, Scene, Script

# A path reads differently from another folder, and changes when a file moves, with nobody editing it.
_PATHS: dict[str, Any] = {"source": True, "masked": True, "panels": {"__all__": {"image"}}}


@dataclass
class MemoryEdits:
    """What a program changed in a `Script` since Emanata handed it over."""

    scenes: dict[str, Scene] = field(default_factory=dict)
    """Each edited scene as it was before, by its id."""
    cast: Cast = field(default_factory=dict)


def mark_memory_edits(script: Script) -> MemoryEdits:
    edits = MemoryEdits(cast={name: one for name, one in script.cast.items() if one.before_edits()})
    for scene in script.scenes:
        if before := scene.before_edits():
            # Appending the writer's line, or clearing a feeling to have it scored again, corrects nothing.
            known = {line.id for line in before.lines}
            added = [line for line in scene.lines if line.generated and line.id not in known]
            unscored = {line.id for line in scene.lines if line.feeling is None}
            for line in before.lines:
                line.feeling = None if line.id in unscored else line.feeling
            if mark_scene(scene, before.model_copy(update={"lines": before.lines + added})):
                edits.scenes[scene.id] = before
    return edits


def mark_scene(scene: Scene, written: Scene | None) -> bool:
    """Mark the fields that differ. True if any does, or if the marks themselves do."""
    if written is None:
        _mark(scene, ["id"])
        return True
    _mark(scene, changed_scene_fields(scene, written))
    lines = {line.id: line for line in written.lines}
    for line in scene.lines:
        if line.id in lines:
            _mark(line, changed_fields(line, lines[line.id]) + _changed_labels(line, lines[line.id]))
        elif line.feeling and not line.generated:
            _mark(line, ["feeling"])
    return _without_paths(scene) != _without_paths(written)


def changed_scene_fields(scene: Scene, written: Scene) -> list[str]:
    now, then = _without_paths(scene), _without_paths(written)
    for fields in (now, then):
        fields["lines"] = [line["id"] for line in fields["lines"]]
    return [name for name in now if name != "corrected" and now[name] != then[name]]


def changed_fields(now: Line, then: Line) -> list[str]:
    after, before = now.model_dump(mode="json", warnings=False), then.model_dump(mode="json", warnings=False)
    return [name for name in after if name != "corrected" and after[name] != before[name]]


def _changed_labels(now: Line, then: Line) -> list[str]:
    """Setting the emotion does not make the model's sentiment a person's label, nor the reverse."""
    if not (now.feeling and then.feeling):
        return []
    parts = ("top", "sentiment")
    return [f"feeling.{part}" for part in parts if getattr(now.feeling, part) != getattr(then.feeling, part)]


def same_character(one: Character, other: Character | None) -> bool:
    return other is not None and _portable(one) == _portable(other)


def without_marks(scene: Scene) -> Scene:
    lines = [line.model_copy(update={"corrected": []}) for line in scene.lines]
    return scene.model_copy(update={"corrected": [], "lines": lines})


def _without_paths(scene: Scene) -> dict[str, Any]:
    return scene.model_dump(mode="json", exclude=_PATHS, warnings=False)


def _portable(character: Character) -> object:
    return character.model_dump(exclude={"pictures"}), [picture.name for picture in character.pictures]


def _mark(record: Scene | Line, fields: list[str]) -> None:
    record.corrected = list(dict.fromkeys(record.corrected + fields))
