"""The output folder: `script.json` and its report, written without undoing a person's work."""

import os
from collections.abc import Iterator
from pathlib import Path

from emanata.batch import stored
from emanata.batch.corrections import keep_corrected, take_results
from emanata.batch.marks import MemoryEdits, without_marks
from emanata.errors import InputError
from emanata.export.report import is_report, write_report
from emanata.script import Cast, Scene, Script


class Output:
    """Of the script that the folder holds, only the cast and the corrected scenes stay in memory."""

    def __init__(self, folder: Path) -> None:
        """Fails now, before any slow work, if the folder or the script in it cannot be used."""
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not existing.is_dir():
            raise InputError(existing, "is a file, but the output needs a folder")
        if not os.access(existing, os.W_OK):
            raise InputError(existing, "no permission to write here")
        if (index := folder / "index.html").exists() and not is_report(index):
            raise InputError(index, "the report would replace this file; choose another folder")
        self.folder = folder
        self.path = folder / "script.json"
        self._memory = MemoryEdits()
        self._kept: dict[str, Scene] = {}
        self._load()

    def merge(self, script: Script, edits: MemoryEdits | None = None) -> Script:
        """`script`, with the corrected scenes and edited characters that the folder already holds."""
        self._memory = edits or self._memory
        if self._stamp != stored.stamp(self.path):
            self._load()
        kept = list(self._kept.values())
        scenes = keep_corrected(script.scenes, kept, self._edited_scenes, self._memory.scenes)
        return Script(scenes=scenes, cast=(script.cast or self._cast) | self._edited_cast | self._memory.cast)

    def write(self, script: Script) -> Script:
        """Save a merged script and its report."""
        with stored.lock(self.path):
            if self._stamp != stored.stamp(self.path):
                script = self._with_late_edits(script)
            stored.save(self.path, script, self._record(script))
        write_report(script, self.folder)
        return script

    def _with_late_edits(self, script: Script) -> Script:
        """A person saved the script while we worked. They keep their changes, and we our results."""
        made, dropped = {scene.id: scene for scene in script.scenes}, self._cast.keys()
        self._load()
        for scene in self._kept.values():
            if scene.id in made and made[scene.id].source == scene.source:
                take_results(scene, made[scene.id])
        cast = {name: one for name, one in script.cast.items() if name in self._cast or name not in dropped}
        return self.merge(script.model_copy(update={"cast": cast}))

    def _record(self, script: Script) -> tuple[Cast, Iterator[Scene]] | None:
        """What was edited here goes on differing from the record, and so stays recognisable as a person's."""
        names = self._edited_cast.keys() | self._memory.cast.keys()
        ids = self._edited_scenes | self._memory.scenes.keys()
        if not names and not ids:
            return None
        cast = {name: one for name, one in script.cast.items() if name not in names}
        return cast, (without_marks(scene) if scene.id in ids else scene for scene in script.scenes)

    def _load(self) -> None:
        self._stamp = stored.stamp(self.path)
        were_kept, self._kept = self._kept.keys(), {}
        self._edited_scenes: set[str] = set()
        self._cast: Cast = {}
        self._edited_cast: Cast = {}
        if self._stamp is None:
            return
        old = stored.StoredScript(self.path)
        self._cast, self._edited_cast = old.cast, old.edited_cast
        for scene, is_edited in old.scenes():
            if not old.has_record:  # we did not write this script, so all of it is somebody's work
                scene.corrected = scene.corrected or ["lines"]
            is_undone = scene.id in were_kept and not scene.is_corrected
            if scene.is_corrected or is_undone:
                self._kept[scene.id] = scene
            if is_edited or is_undone or not old.has_record:
                self._edited_scenes.add(scene.id)
