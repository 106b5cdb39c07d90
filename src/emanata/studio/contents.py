"""A book's files: what became of each, and moving or removing one with its pages."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from emanata import cache
from emanata.errors import EmanataError
from emanata.project.changes import Change
from emanata.studio.book import OpenBook
from emanata.studio.naming import CASTS, MEDIA
from emanata.studio.uploads import Uploads

State = Literal["read", "not read", "used", "not used", "removed"]


@dataclass(frozen=True)
class File:
    path: Path
    state: State
    is_upload: bool
    scenes: tuple[int, ...] = ()
    """The indexes of the scenes that were read from it, or with it."""

    @property
    def key(self) -> str:
        """A request names a file by this, and never by a path."""
        return cache.key(self.path)[:12]


class Contents:
    def __init__(self, book: OpenBook, uploads: Uploads) -> None:
        self._book, self._uploads = book, uploads

    def files(self) -> list[File]:
        """The sources in the book's order, then the other files, then those that were removed."""
        view, uploads = self._book.read(), dict.fromkeys(self._uploads.files())
        sources: dict[Path, list[int]] = defaultdict(list)
        transcripts: dict[Path, list[int]] = defaultdict(list)
        for index, outline in enumerate(view.outlines):
            sources[outline.source].append(index)
            for path in outline.transcripts:
                transcripts[path].append(index)
        emptied = {one.file for one in view.edition.head.removed.values()}
        files = [File(path, "read", path in uploads, tuple(at)) for path, at in sources.items()]
        for path in (path for path in transcripts | uploads if path not in sources):
            state: State = "used" if path in transcripts else "not used"
            if path.suffix.lower() in MEDIA:
                state = "read" if path.name in emptied else "not read"
            elif path.suffix.lower() in CASTS and self._uploads.is_used(path):
                state = "used"
            files.append(File(path, state, path in uploads, tuple(transcripts.get(path, ()))))
        return files + [File(path, "removed", True) for path in self._uploads.removed()]

    def file(self, key: str) -> File:
        for file in self.files():
            if file.key == key:
                return file
        raise EmanataError("That file was removed elsewhere.")

    def moving(self, file: File, step: int) -> list[Change]:
        """Put a file's pages together before those of the file before it, or after those of the next."""
        sources = [one for one in self.files() if one.state == "read" and one.scenes]
        if file not in sources or not 0 <= (at := sources.index(file) + step) < len(sources):
            return []
        first, second = (file, sources[at]) if step < 0 else (sources[at], file)
        ids, start = self._book.read().edition.ids, second.scenes[0]
        return [
            Change(field="place", scene=ids[index], before=index, after=start + count)
            for count, index in enumerate(first.scenes)
        ]

    def remove(self, file: File) -> None:
        """A file that was not dropped here stays where it is, and only its pages leave the book."""
        ids = self._book.read().edition.ids
        if file.state == "read" and file.scenes:
            self._book.change(
                [Change(field="place", scene=ids[at], before=at, after=None) for at in reversed(file.scenes)]
            )
        if file.is_upload and file.state != "removed":
            self._uploads.remove(file.path)

    def put_back(self, name: str, keys: list[str]) -> None:
        """Bring back a file, if it was set aside, and those of its scenes that have these keys."""
        aside = [path for path in self._uploads.removed() if path.name == name]
        if aside and not (keys and (self._uploads.folder / name).exists()):
            self._uploads.put_back(aside[-1])
        edition = self._book.read().edition
        end = len(edition.ids)
        scenes = [(key, one) for key, one in edition.head.removed.items() if key in keys]
        if scenes:  # they were taken out from the last to the first
            self._book.change(
                [Change(field="place", scene=one.id, id=key, before=None, after=end) for key, one in scenes]
            )
