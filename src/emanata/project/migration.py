"""What a corrected scene lacks if it is of version 1 or has lost its record, made up from a reading of it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from emanata import cache
from emanata.errors import InputError
from emanata.project.edition import Edition
from emanata.project.lines import overlap, pair_lines
from emanata.project.marks import ALL, add_marks, keep_trace, trace
from emanata.script import Scene, Script, storage
from emanata.script.names import is_unnamed
from emanata.script.text import fold


def from_first_version(edition: Edition) -> Edition:
    """Work out which lines a person added to or removed from a script of version 1.

    Version 1 noted that lines were added or removed, and not which. Its folder keeps the reading.
    """
    changed = {}
    for index, text in enumerate(edition.texts):
        if '"corrected"' not in text or not (scene := edition.scene(index)).is_corrected:
            continue
        if {"lines", "id"} & set(scene.corrected):
            scene.corrected = [mark for mark in scene.corrected if mark != "id"]
            add_marks(scene, [ALL])
        if reading := next(_readings(scene, edition.path), None):
            mark_against(scene, reading)
        changed[index] = scene
    return edition.with_scenes(changed)


def mark_against(scene: Scene, reading: Scene) -> None:
    """Note what was read in each line. In a scene marked `ALL`, whatever differs is taken for a person's."""
    pairs = pair_lines(scene, reading)
    found = {then: reading.lines[now] for now, then in pairs.items()}
    for index, line in enumerate(scene.lines):
        if (read := found.get(index)) is None:
            line.added |= ALL in scene.corrected and not line.generated
            continue
        if line.generated:
            line.replaced = line.replaced or read
        if ALL in scene.corrected:
            is_named = line.speaker_confidence is None and not is_unnamed(line.speaker)
            differs = {
                "speaker": is_named and line.speaker != read.speaker,
                "text": line.text != read.text and fold(line.text) != fold(read.lettering or ""),
            }
            add_marks(line, (name for name in differs if differs[name]))
        keep_trace(line, trace(read))
    if ALL in scene.corrected:
        missing = (trace(line) for now, line in enumerate(reading.lines) if now not in pairs)
        # One that has no place, or shares it, may only be a transcript's or cut otherwise.
        scene.removed += [
            one
            for one in missing
            if (one.box or one.end) and not any(overlap(one, line) for line in scene.lines)
        ]
        scene.corrected = [mark for mark in dict.fromkeys([*scene.corrected, "lines"]) if mark != ALL]


def _readings(scene: Scene, script_path: Path) -> Iterator[Scene]:
    """The saved readings from which this scene may have been made."""
    folder = script_path.with_name(storage.STATE_FOLDER) / "read"
    for name in dict.fromkeys((scene.source.stem, f"{scene.source.parent.name}-{scene.source.name}")):
        for file in (folder / cache.key(name)).glob("*.json"):
            with suppress(InputError):
                for one in storage.load(Script, file).scenes:
                    if (one.page, one.regions, one.duration) == (scene.page, scene.regions, scene.duration):
                        yield one
