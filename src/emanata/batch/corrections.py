"""Keep what a person changed when a script is made again."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from emanata.batch.marks import changed_fields, changed_scene_fields
from emanata.batch.sources import unique
from emanata.batch.stored import StoredScript
from emanata.script import Line, Scene, Script

log = logging.getLogger(__name__)

Record = TypeVar("Record", Scene, Line)
_GUESSED_SPEAKER = ("speaker", "speaker_confidence", "figure", "off_panel")


def load_with_edits(path: Path) -> Script:
    """Load a script, naming in `corrected` every field that differs from what Emanata wrote."""
    stored = StoredScript(path)
    return Script(scenes=[scene for scene, _ in stored.scenes()], cast=stored.cast)


def keep_corrected(
    new: Sequence[Scene], old: Sequence[Scene], edited: Collection[str], before_edits: Mapping[str, Scene]
) -> list[Scene]:
    """The scenes of `new`, with each of the corrected `old` in its counterpart's place or at the end.

    `edited` names the scenes that were corrected in `old` itself. Its other corrections were copied from
    another script, so they yield to a corrected counterpart, which is their later version.
    `before_edits` holds the earlier state of those in `new` that were edited in memory.
    """
    corrected: dict[object, list[Scene]] = {}
    sources = {_likeness(scene): scene.source for scene in new} if old else {}
    for scene in old:
        if not scene.source.exists():  # it may have moved
            scene = scene.model_copy(update={"source": sources.get(_likeness(scene), scene.source)})
        corrected.setdefault(_identity(scene), []).append(scene)
    taken = {scene.id.casefold() for scene in old}
    scenes, replaced = [], []
    for scene in new:
        if not (old and (waiting := corrected.get(_identity(scene)))):
            name = unique(scene.id, taken)
            scenes.append(scene if name == scene.id else scene.model_copy(update={"id": name}))
            continue
        kept = waiting.pop(0)
        if scene.id in before_edits:
            scenes.append(_with_memory_edits(kept, scene, before_edits[scene.id]))
        elif scene.is_corrected and kept.id not in edited:
            scenes.append(scene.model_copy(update={"id": kept.id}))
        else:
            scenes.append(kept)
            replaced += [kept.id] if kept != scene else []
    if replaced:
        log.warning(
            "kept your corrected %s. To read a scene afresh, delete it from script.json.",
            f"scene {replaced[0]}" if len(replaced) == 1 else f"scenes ({len(replaced)}, from {replaced[0]})",
        )
    return scenes + [scene for group in corrected.values() for scene in group]


def take_results(kept: Scene, made: Scene) -> None:
    """Give a scene corrected during a run the feelings and speakers found for its untouched lines."""
    results = {_what_is_said(line): line for line in made.lines}
    for line in kept.lines:
        if result := results.get(_what_is_said(line)):
            if "feeling" not in line.corrected + result.corrected:
                line.feeling = result.feeling or line.feeling
            if "speaker" not in line.corrected + result.corrected and result.speaker_confidence is not None:
                for name in _GUESSED_SPEAKER:
                    setattr(line, name, getattr(result, name))


def _with_memory_edits(kept: Scene, edited: Scene, before: Scene) -> Scene:
    """`kept`, with what changed from `before` to `edited` done to it as well."""
    was, theirs = ({line.id: line for line in scene.lines} for scene in (before, kept))
    mine = {line.id: line for line in edited.lines}
    for name in mine.keys() & was.keys() & theirs.keys():
        theirs[name] = _updated(theirs[name], mine[name], changed_fields(mine[name], was[name]))
    if list(mine) == list(was):
        lines = list(theirs.values())
    else:
        lines = [theirs.get(name, line) if name in was else line for name, line in mine.items()]
        lines += [line for name, line in theirs.items() if name not in was and name not in mine]
    merged = _updated(kept, edited, changed_scene_fields(edited, before))
    return merged.model_copy(update={"lines": lines})


def _updated(record: Record, other: Record, fields: list[str]) -> Record:
    marks = list(dict.fromkeys(record.corrected + other.corrected))
    return record.model_copy(update={name: getattr(other, name) for name in fields} | {"corrected": marks})


def _what_is_said(line: Line) -> object:
    return line.id, line.text, line.box, line.start, line.end


def _identity(scene: Scene) -> object:
    return scene.source.resolve(), scene.page, scene.id if scene.kind == "text" else None


def _likeness(scene: Scene) -> object:
    """What two readings of one file have in common, wherever it lies."""
    return scene.source.name, scene.page, scene.size, scene.duration, str(scene.regions[:1])
