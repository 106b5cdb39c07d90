"""One script, open for correcting.

`script.json` is the only copy: every change is written through to it, and a change to it by a command or
an editor is picked up at the next request. A save formats just the scenes that changed.
"""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from emanata.batch import stored
from emanata.errors import EmanataError, InputError
from emanata.script import Cast, Scene, Script, storage
from emanata.studio.changes import Change, Draft, same
from emanata.studio.outline import Outline


class Unreadable(EmanataError):
    """The script has a mistake in it for now, as it may in the middle of a hand edit."""


@dataclass(frozen=True)
class Edition:
    """The script at one moment. It is replaced and never changed, so readers need no lock."""

    path: Path
    revision: str = ""
    cast: Cast = field(default_factory=dict)
    texts: Sequence[str] = ()
    outlines: Sequence[Outline] = ()

    def scene(self, index: int) -> Scene:
        return storage.parse(Scene, self.texts[index], self.path, index)

    def index(self, scene_id: str) -> int | None:
        return next((index for index, outline in enumerate(self.outlines) if outline.id == scene_id), None)

    def find(self, scene_id: str) -> Scene | None:
        index = self.index(scene_id)
        return None if index is None else self.scene(index)

    def scenes_of(self, speaker: str) -> Iterator[Scene]:
        for index, outline in enumerate(self.outlines):
            if any(row.speaker == speaker for row in outline.rows):
                yield self.scene(index)

    def script(self) -> Script:
        return Script(scenes=[self.scene(index) for index in range(len(self.texts))], cast=self.cast)

    @property
    def has_names(self) -> bool:
        return any(outline.has_names for outline in self.outlines)

    @property
    def speakers(self) -> Counter[str]:
        return Counter(row.speaker for outline in self.outlines for row in outline.rows if row.speaker)


class Book:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.overwritten: list[Change] = []
        """Would put back the corrections that some other program has saved an older copy over."""
        self._edition = Edition(path)
        self._mutex = threading.RLock()
        self._history: dict[tuple[str, str, str], list[Change]] = {}

    def read(self) -> Edition:
        """The script as it is on disk now."""
        with self._mutex:
            if (revision := self.revision()) != self._edition.revision:
                try:
                    self._edition = self._load(revision) if revision else Edition(self.path)
                except InputError as error:
                    raise Unreadable(f"{self.path.name}: {error.cause}") from None
                self.overwritten = list(self._find_overwritten())
            return self._edition

    def change(self, changes: Sequence[Change]) -> list[Change]:
        """Save all of the changes or none, and return those that undo them."""
        with stored.lock(self.path), self._mutex:
            edition = self.read()
            if not edition.revision:
                raise Unreadable(f"{self.path.name}: no such file")
            draft = Draft(edition.cast, edition.find)
            undo = [draft.apply(change) for change in changes]
            cast, texts, outlines = draft.cast(), list(edition.texts), list(edition.outlines)
            for scene in draft.scenes():
                index = edition.index(scene.id)
                assert index is not None
                texts[index], outlines[index] = storage.dump(scene, self.path), Outline.of(scene)
            storage.join(self.path, cast, texts)
            self._edition = Edition(self.path, self.revision(), cast, texts, outlines)
            for change in changes:
                self._history.setdefault((change.field, change.scene, change.id), []).append(change)
            self.overwritten = list(self._find_overwritten()) if self.overwritten else []
        return undo[::-1]

    def forget_overwritten(self) -> None:
        with self._mutex:
            for change in self.overwritten:
                del self._history[change.field, change.scene, change.id]
            self.overwritten = []

    def revision(self) -> str:
        return "-".join(map(str, stored.stamp(self.path) or ()))

    def _load(self, revision: str) -> Edition:
        script = stored.StoredScript(self.path)
        texts, outlines = list(script.texts), []
        for index, (scene, is_edited) in enumerate(script.scenes()):
            outlines.append(Outline.of(scene))
            if is_edited:  # a hand edit has no marks in the file yet
                texts[index] = storage.dump(scene, self.path)
        return Edition(self.path, revision, script.cast, texts, outlines)

    def _find_overwritten(self) -> Iterator[Change]:
        """A field that has gone back to a value from before our last change to it."""
        draft = Draft(self._edition.cast, self._edition.find)
        for changes in self._history.values():
            with suppress(EmanataError):  # its line or scene has gone
                last = changes[-1]
                current = draft.current(last)
                is_older = any(same(last.field, current, change.before) for change in changes)
                if is_older and not same(last.field, current, last.after):
                    restore = last.model_copy(update={"before": current})
                    draft.apply(restore)  # an added line must be back before its text can be
                    yield restore
