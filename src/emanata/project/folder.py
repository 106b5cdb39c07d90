"""Opening, changing and saving an output folder."""

import logging
import os
import shutil
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from emanata.errors import InputError
from emanata.export.report import foreign_pages, write_report
from emanata.files import remove_scratch, write_text
from emanata.project import pictures
from emanata.project.changes import Change
from emanata.project.draft import Draft
from emanata.project.edition import FIRST_VERSION, Edition
from emanata.project.edits import ORDER, give_cast, mark_edition, mark_memory_edits, mark_order
from emanata.project.history import REDO, UNDO, History, record_path, stamp
from emanata.project.lines import is_tabled
from emanata.project.merge import Merge, Outcome
from emanata.project.migration import from_first_version
from emanata.script import Cast, Script, storage
from emanata.script.names import unique
from emanata.script.storage import SCRIPT_NAME, STATE_FOLDER

log = logging.getLogger(__name__)

BY_HAND = "an edit by hand"


def open_script(script: Path | Script, into: Path | None = None) -> Script:
    """A script, or that in a file or folder, with all that a person has changed named in `corrected`.

    A copy that has been away from its output folder is recognised if `into` is that folder.
    """
    if isinstance(script, Script):
        return _marked(script)[0]
    file = storage.script_file(script)
    is_away = into and not file.with_name(STATE_FOLDER).is_dir()
    return Project(into if into and is_away else file.parent).open(file).script()


def _marked(script: Script) -> tuple[Script, set[str]]:
    """A copy with its edits marked, and the ids and cast marks of those made in memory."""
    marked = script.model_copy(update={"scenes": list(script.scenes)})
    edited = mark_memory_edits(marked)
    if file := script.loaded_from:
        history = History(file.with_name(SCRIPT_NAME))
        if start := history.find(script.revision) or (history.latest() if file.name == SCRIPT_NAME else None):
            marked = mark_edition(Edition.of(marked, file), start, new_is_theirs=False).script()
    return marked, edited


class Project:
    """An output folder. Its `script.json` is the only copy that counts, and edits to it are seen at once."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path, self.state = folder, folder / SCRIPT_NAME, folder / STATE_FOLDER
        self._history = History(self.path)
        self._thread_lock = threading.RLock()
        self._known: tuple[object, Edition] = ((None, None), Edition(self.path))

    @property
    def font(self) -> Path | None:
        """The person's own font for lettering this book."""
        return next((self.state / "studio" / "font").glob("[!.]*"), None)

    def check(self, force: bool = False) -> None:
        """Fail now, before any slow work, if the folder or the script in it cannot be used."""
        existing = next(path for path in (self.folder, *self.folder.absolute().parents) if path.exists())
        if not existing.is_dir():
            raise InputError(existing, "is a file, but the output needs a folder")
        if not os.access(existing, os.W_OK):
            raise InputError(existing, "no permission to write here")
        if not force and (self.folder / "index.html" in foreign_pages(self.folder)):
            remedy = "choose another folder, or allow it with --force"
            raise InputError(self.folder / "index.html", f"the report would replace this file; {remedy}")
        self.read()

    def read(self) -> Edition:
        """The script as it is now, or an empty one."""
        with self._thread_lock:
            now = stamp(self.path), stamp(record_path(self.path))
            if now != self._known[0]:
                self._known = now, self.open(self.path, is_kept=True) if now[0] else Edition(self.path)
            return self._known[1]

    def open(self, file: Path, is_kept: bool = False) -> Edition:
        """The folder's script, or a copy of it, compared with the state from which it started.

        If that is unknown, all of it may be a person's work, provided that it was edited or `is_kept` here.
        """
        saved, is_own = Edition.load(file), file.absolute() == self.path.absolute()
        latest, revision = self._history.latest(), saved.head.revision
        start = (
            self._history.find(revision)
            if is_own or revision != FIRST_VERSION or file.parent == self.folder
            else None
        )
        if start and not is_own:
            saved = Edition.load(file, self.path)
        start = start or (latest if is_own else None)
        is_edited = revision not in (None, FIRST_VERSION, saved.revision) or (
            is_kept and revision != saved.revision
        )
        edition = mark_edition(saved, start, new_is_theirs=is_own if start else is_edited)
        if revision == FIRST_VERSION:
            edition = from_first_version(edition)
        if is_own and latest and start and start is not latest:
            log.warning("%s is an older copy; its changes are kept, and so is all that was done since", file)
            script = edition.script()
            edition = Edition.of(
                _said(Merge(latest, script, start, only_changes=True, later=set(edition.ids))), file
            )
            edition.head.revision = latest.head.revision
        elif not start and file.parent.resolve() != self.folder.resolve():
            edition.head.revision = None
            return edition
        return self._relocated(edition)

    def earlier(self) -> Iterator[Edition]:
        """The states that led to this one, from the newest. Those that were undone are left out."""
        return self._history.in_force()

    def transcripts(self) -> dict[Path, Path]:
        """For each source, the transcript or the folder of them with which it was last read."""
        used: dict[Path, set[Path]] = defaultdict(set)
        for scene in self.read().scenes_with("transcripts"):
            files = (path for path in scene.transcripts if path != scene.source and path.is_file())
            used[scene.source.resolve()].update(() if is_tabled(scene) else files)
        return {source: Path(os.path.commonpath(files)) for source, files in used.items() if files}

    def merge(
        self,
        script: Script,
        held: Edition,
        add: bool = False,
        failed: Collection[Path] = (),
        cast: Cast | None = None,
    ) -> Outcome:
        """`script`, which may be changed, with the work that a state of the folder has on its scenes."""
        script, edited = _marked(script)
        give_cast(script, cast or {})
        ids = [scene.id for scene in script.scenes]
        if base := self._history.find(script.revision):
            mark_order(script, ids, base.ids)
        else:  # another folder's cast is as any cast that is given
            script.corrected = [mark for mark in script.corrected if mark == ORDER or mark in edited]
        return Merge(held, script, base, add, failed=failed, later=set(ids) if base else edited).result()

    def save(
        self, script: Script, started: Edition, action: str, force: bool = False, only: int | None = None
    ) -> Script:
        """Save a script that was made from `started`, and its report. What was saved meanwhile stays.

        `only` is the index of a scene, if nothing else differs from `started`.
        """
        with self._locked():
            if (now := self.read()).revision != started.revision:
                script, only = _said(Merge(now, script, started, only_changes=True)), None
            self._adopt_pictures()
            if only is None:
                pictures.Pictures(self.folder).publish(script.scenes)
                edition = Edition.of(script, self.path)
            else:
                edition = started.with_scenes({only: script.scenes[only]})
            script.revision = self._commit(edition, action).revision
            write_report(script, self.folder, force, edition.texts)
        return script

    def change(self, changes: Sequence[Change], action: str = "an edit in the studio") -> list[Change]:
        """Save all of a person's changes or none, and return those that undo them."""
        with self._locked():
            self._adopt_pictures()
            draft = Draft(self.read(), self.state / "removed")
            undo = [draft.apply(change) for change in changes]
            undo += [draft.apply(change) for change in draft.consequences(changes)]
            edition, also = draft.finish()
            self._commit(edition, action)
        return undo[::-1] + also

    def undo(self, redo: bool = False) -> tuple[str, Script]:
        """Step back through the history, or forward again. Returns what was undone, and the script."""
        if not record_path(self.path).exists():
            raise InputError(self.folder, "is not an output folder, so there is nothing to undo")
        with self._locked():
            if not redo and (latest := self._set_aside_if_broken()):
                action, edition, step = BY_HAND, latest, BY_HAND
            else:
                self._adopt_pictures()
                if self.path.exists():
                    self._history.add(self.read(), BY_HAND)
                if not (found := self._history.step_back(redo)):
                    raise InputError(self.folder, f"there is nothing {'to redo' if redo else 'more to undo'}")
                (action, edition), step = found, REDO if redo else UNDO
            script, published = self._relocated(edition).script(), pictures.Pictures(self.folder)
            for scene in script.scenes:
                published.restore(scene)
            published.publish(script.scenes)
            edition = self._commit(Edition.of(script, self.path), step)
            script.revision = edition.revision
            write_report(script, self.folder, texts=edition.texts)
        return action, script

    @contextmanager
    def working(self) -> Iterator[None]:
        """Prepare for workers to write here. A run that is alone clears away what killed ones left."""
        self.state.mkdir(parents=True, exist_ok=True)
        if self.read().head.revision == FIRST_VERSION:  # while the readings that it draws on are still there
            self.change([])
        running = FileLock(self.state / "running")
        with suppress(Timeout):
            running.acquire(blocking=False)
            ours = (STATE_FOLDER, *pictures.own_folders(self.folder))
            hidden = chain(self.folder.glob(".*"), *((self.folder / name).rglob(".*") for name in ours))
            remove_scratch(hidden, before=time.time())
        try:
            yield
        finally:
            running.release()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Held from reading the script until it is replaced, by commands and studios alike."""
        self.state.mkdir(parents=True, exist_ok=True)
        with FileLock(self.state / "lock"):
            yield

    def _commit(self, edition: Edition, action: str) -> Edition:
        """Write a state to the history and then to `script.json`.

        The history comes first. After a kill the script is then an older copy, which `open` mends.
        """
        with self._thread_lock:
            if self.path.exists():
                self._history.add(self.read(), BY_HAND)
            self._history.add(edition, action)
            edition.save(self.path)
            if self._last_place() != self.folder.resolve():
                write_text(self.state / "place", str(self.folder.resolve()))
            edition = replace(edition, head=edition.head.model_copy(update={"revision": edition.revision}))
            self._known = (stamp(self.path), stamp(record_path(self.path))), edition
            return edition

    def _adopt_pictures(self) -> None:
        if self._last_place() is None:
            published = pictures.Pictures(self.folder)
            published.adopt(self.read().scenes())
            published.claim()

    def _set_aside_if_broken(self) -> Edition | None:
        """What we last wrote, if the script has since been deleted or can no longer be opened."""
        try:
            self.read()
        except InputError:
            name = unique("script-broken", {path.stem.casefold() for path in self.folder.iterdir()})
            if self._history.latest():
                shutil.move(self.path, self.folder / f"{name}.json")
                log.warning("%s could not be opened, and is kept as %s.json", self.path, name)
        return None if self.path.exists() else self._history.latest()

    def _last_place(self) -> Path | None:
        with suppress(OSError, ValueError):
            return Path((self.state / "place").read_text("utf-8"))
        return None

    def _relocated(self, edition: Edition) -> Edition:
        """A folder that has moved without its sources finds them from where it was."""
        if (place := self._last_place()) is None or place == self.folder.resolve():
            return edition
        script, before = edition.script(), replace(edition, path=place / SCRIPT_NAME)
        for scene, earlier in zip(script.scenes, before.scenes(), strict=True):
            if not scene.source.exists() and earlier.source.exists():
                scene.source, scene.transcripts = earlier.source, earlier.transcripts
        then = Edition.from_parts(before.path, edition.parts[:1], "").head.cast
        for name, character in script.cast.items():
            if not all(path.exists() for path in character.pictures):
                character.pictures = then[name].pictures
        return Edition.of(script, edition.path)


def _said(merge: Merge) -> Script:
    if (outcome := merge.result()).conflicts:
        ids = ", ".join(scene.id for scene in outcome.conflicts[:5])
        log.warning(
            "a field of %s was set in two ways; the later one stands, and the history has the other", ids
        )
    return outcome.script
