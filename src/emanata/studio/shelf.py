"""The books in the studio's folder. A request names one by a key, and never by a path."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from emanata import cache
from emanata.errors import EmanataError, InputError
from emanata.recording.speech.whisper import SIZES
from emanata.script.names import unique
from emanata.script.storage import STATE_FOLDER
from emanata.studio import Writing
from emanata.studio.jobs import BackgroundJob
from emanata.studio.naming import safe_name
from emanata.studio.project import Shared, StudioFolder

DEEPEST = 3
REMOVED = ".removed"
_OUTPUT_FOLDERS = {"masked", "frames", "previews", "report", "exports"}


class Shelf:
    def __init__(self, folder: Path, writing: Writing | None = None) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(folder, "is a file; give the studio the folder that holds it")
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self._projects: dict[str, StudioFolder] = {}
        self._mutex = threading.RLock()
        self._shared = Shared(threading.Lock(), self._locate, writing or Writing())

    def projects(self) -> dict[str, StudioFolder]:
        """Looks through the folder again, as a command may have added to it."""
        with self._mutex:
            found = {self._key(folder): folder for folder in _book_folders(self.folder, DEEPEST)}
            for key in found.keys() - self._projects.keys():
                self._projects[key] = StudioFolder(found[key], self._shared)
            return {key: self._projects[key] for key in found}

    def project(self, key: str) -> StudioFolder | None:
        return self._projects.get(key) or self.projects().get(key)

    def create(self, title: str) -> str:
        with self._mutex:
            project = StudioFolder(self._free_place(safe_name(title) or "Untitled"), self._shared)
            project.start(title)
            self._projects[key := self._key(project.folder)] = project
            return key

    def discard(self, project: StudioFolder) -> None:
        """Remove a book that never got a script, and so holds nobody's work."""
        if project.book.path.exists() or not project.uploads.ledger.is_dir() or project.work.is_active:
            raise EmanataError("Only a book that was never read can be discarded.")
        with self._mutex:
            for path in project.uploads.files():
                path.unlink()
            for name in (STATE_FOLDER, "masked", "frames"):
                shutil.rmtree(project.folder / name, ignore_errors=True)
            with suppress(OSError):
                project.folder.rmdir()
            del self._projects[self._key(project.folder)]

    def remove(self, project: StudioFolder) -> None:
        """Move a book's whole folder out of sight. Nothing is deleted."""
        if any(job.is_active for job in (project.work, project.export)):
            raise EmanataError("This book is busy. Wait for that work to end, or cancel it.")
        with self._mutex:
            if project.folder == self.folder:
                raise EmanataError(
                    "This book is the studio’s own folder, so it cannot be taken off the shelf."
                )
            if any(project.folder in other.folder.parents for other in self.projects().values()):
                raise EmanataError("This book’s folder holds other books. Remove those first.")
            with suppress(EmanataError, OSError):
                project.book.change([])  # notes where it lies, by which it finds its sources when it is back
            (self.folder / REMOVED).mkdir(exist_ok=True)
            name = unique(project.folder.name, {one.casefold() for one in self.removed()})
            project.folder.rename(self.folder / REMOVED / name)
            del self._projects[self._key(project.folder)]

    def removed(self) -> list[str]:
        return sorted(path.name for path in (self.folder / REMOVED).glob("*") if path.is_dir())

    def put_back(self, name: str) -> None:
        with self._mutex:
            if name not in self.removed():
                raise EmanataError("That book is no longer among the removed ones.")
            (self.folder / REMOVED / name).rename(self._free_place(name))

    def choices(self) -> dict[str, list[str]]:
        """What the page may give for the options that otherwise take a path. Its files are on the shelf."""
        books = [one.folder for one in self.projects().values() if one.book.revision()]
        detectors = [path for pattern in ("*.onnx", "*/*.onnx") for path in self.folder.glob(pattern)]
        return {
            "speech_model": list(SIZES),
            "examples": [path.relative_to(self.folder).as_posix() for path in books],
            "panel_model": sorted(path.relative_to(self.folder).as_posix() for path in detectors),
        }

    def _locate(self, option: str, value: str) -> Path:
        if value not in self.choices()[option]:
            raise InputError(value, "is no longer on the shelf; choose another under “Read again…”")
        return self.folder / value / "script.json" if option == "examples" else self.folder / value

    def _free_place(self, name: str) -> Path:
        taken = {path.name.casefold() for path in self.folder.iterdir()}
        return self.folder / unique(name, taken | _OUTPUT_FOLDERS | {"script.json", "index.html"})

    def jobs(self) -> list[BackgroundJob]:
        return [job for project in self.projects().values() for job in (project.work, project.export)]

    def _key(self, folder: Path) -> str:
        return cache.key(folder.relative_to(self.folder).as_posix())[:12]


def _book_folders(folder: Path, depth: int) -> Iterator[Path]:
    """Links are not followed, so that nothing outside the folder is taken for a book."""
    try:
        entries = [entry for entry in os.scandir(folder) if not entry.is_symlink()]
        names = {entry.name for entry in entries}
        is_book = "script.json" in names or (folder / STATE_FOLDER / "studio" / "uploads").is_dir()
    except OSError:
        return
    if is_book:
        yield folder
    for entry in sorted(entries, key=lambda entry: entry.name) if depth else ():
        if (
            entry.is_dir()
            and not entry.name.startswith(".")
            and not (is_book and entry.name in _OUTPUT_FOLDERS)
        ):
            yield from _book_folders(Path(entry.path), depth - 1)
