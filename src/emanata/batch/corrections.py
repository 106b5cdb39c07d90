"""Find what a person changed in a script, by comparing it with the copy that Emanata kept."""

import logging
from collections.abc import Collection
from pathlib import Path

from emanata.batch.sources import STATE_FOLDER, unique
from emanata.script import Line, Scene, Script

log = logging.getLogger(__name__)


def record_path(script_path: Path) -> Path:
    """Where the copy of a script, as Emanata last wrote it, is kept."""
    return script_path.with_name(STATE_FOLDER) / "written" / script_path.name


def load_with_edits(path: Path) -> Script:
    """Load a script, naming in `corrected` every field that differs from what Emanata wrote."""
    script = Script.load(path)
    if record_path(path).is_file():
        written = {scene.id: scene for scene in Script.load(record_path(path)).scenes}
        for scene in script.scenes:
            _mark_scene(scene, written.get(scene.id))
    return script


def keep_corrected(new: Script, old: Script, edited: Collection[str]) -> list[Scene]:
    """The scenes of `new`, with each corrected scene of `old` in its counterpart's place or at the end.

    `edited` names the scenes that were corrected in `old` itself. Its other corrections were copied from
    another script, so they yield to a corrected counterpart, which is their later version.
    """
    corrected: dict[object, list[Scene]] = {}
    sources = {_likeness(scene): scene.source for scene in new.scenes}
    for scene in old.scenes:
        if scene.is_corrected:
            if not scene.source.exists():  # it may have moved
                scene = scene.model_copy(update={"source": sources.get(_likeness(scene), scene.source)})
            corrected.setdefault(_identity(scene), []).append(scene)
    taken = {scene.id.casefold() for group in corrected.values() for scene in group}
    scenes, replaced = [], []
    for scene in new.scenes:
        if waiting := corrected.get(_identity(scene)):
            kept = waiting.pop(0)
            is_outdated = scene.is_corrected and kept.id not in edited
            scenes.append(scene.model_copy(update={"id": kept.id}) if is_outdated else kept)
            if not is_outdated and kept != scene:
                replaced.append(kept.id)
        else:
            scenes.append(scene.model_copy(update={"id": unique(scene.id, taken)}))
    if replaced:
        log.warning(
            "kept your corrected %s. To read a scene afresh, delete it from script.json.",
            f"scene {replaced[0]}" if len(replaced) == 1 else f"scenes ({len(replaced)}, from {replaced[0]})",
        )
    return scenes + [scene for group in corrected.values() for scene in group]


def _identity(scene: Scene) -> object:
    return scene.source.resolve(), scene.page, scene.id if scene.kind == "text" else None


def _likeness(scene: Scene) -> object:
    """What two readings of one file have in common, wherever it lies."""
    return scene.source.name, scene.page, scene.size, scene.duration, str(scene.regions[:1])


def without_marks(scene: Scene) -> Scene:
    lines = [line.model_copy(update={"corrected": []}) for line in scene.lines]
    return scene.model_copy(update={"corrected": [], "lines": lines})


def _mark_scene(scene: Scene, written: Scene | None) -> None:
    if written is None:
        _mark(scene, ["id"])
        return
    changed = _changed_fields(scene, written, ignoring={"lines", "source", "masked", "panels"})
    if _without_pictures(scene) != _without_pictures(written):
        changed.append("panels")
    if [line.id for line in scene.lines] != [line.id for line in written.lines]:
        changed.append("lines")
    _mark(scene, changed)
    lines = {line.id: line for line in written.lines}
    for line in scene.lines:
        if line.id in lines:
            _mark(line, _changed_fields(line, lines[line.id], ignoring=set()))
        elif line.feeling:
            _mark(line, ["feeling"])


def _without_pictures(scene: Scene) -> list[object]:
    return [panel.model_dump(exclude={"image"}) for panel in scene.panels]


def _changed_fields(now: Scene | Line, then: Scene | Line, ignoring: set[str]) -> list[str]:
    return [
        name for name, value in now if name not in ignoring | {"corrected"} and value != getattr(then, name)
    ]


def _mark(record: Scene | Line, fields: list[str]) -> None:
    record.corrected = list(dict.fromkeys(record.corrected + fields))
