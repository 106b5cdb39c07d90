"""A book's folder, and the long work that can be done in it."""

import os
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from emanata import api
from emanata.errors import EmanataError
from emanata.export import FORMATS
from emanata.export.outline import plain
from emanata.files import atomic, write_text
from emanata.progress import track
from emanata.project.changes import Change
from emanata.project.history import stamp
from emanata.script.names import unique
from emanata.script.storage import SCRIPT_NAME, STATE_FOLDER
from emanata.studio import Writing
from emanata.studio.book import OpenBook
from emanata.studio.codebook import Codebook
from emanata.studio.contents import Contents
from emanata.studio.jobs import BackgroundJob, Task
from emanata.studio.naming import safe_name
from emanata.studio.reading import Reading
from emanata.studio.uploads import Uploads


@dataclass(frozen=True)
class Shared:
    """What the books of one shelf have in common."""

    models: threading.Lock
    """Held by whichever book is using the models."""
    locate: Callable[[str, str], Path]
    writing: Writing


class StudioFolder:
    def __init__(self, folder: Path, shared: Shared) -> None:
        self.folder, self._writing = folder, shared.writing
        self.state = folder / STATE_FOLDER / "studio"
        self._first_title = self.state / "title.txt"  # until there is a script to hold it
        self.book = OpenBook(folder / SCRIPT_NAME)
        self.uploads = Uploads(folder, self.state / "uploads", self._is_read)
        self.contents = Contents(self.book, self.uploads)
        self.reading = Reading(self.book, self.uploads, self.state, shared.locate)
        self.codebook = Codebook(self.book, self.state)
        self.work = BackgroundJob(self.state / "work.json", shared.models, self._work)
        self.export = BackgroundJob(self.state / "export.json", threading.Lock(), self._export)

    @property
    def title(self) -> str:
        with suppress(OSError):
            return self._first_title.read_text("utf-8")
        return self.book.title

    def start(self, title: str) -> None:
        """Make the folder of a new book."""
        self.uploads.ledger.mkdir(parents=True)
        if title := plain(title):
            write_text(self._first_title, title)

    @property
    def exported_state(self) -> str:
        """Differs after any change that an export would show."""
        return f"{self.book.revision()} {self.font and stamp(self.font)}"

    @property
    def font(self) -> Path | None:
        return self.book.project.font

    def _is_read(self, path: Path) -> bool:
        return any(path in (one.source, *one.transcripts) for one in self.book.read().outlines)

    def _work(self, task: Task) -> None:
        if task.kind == "read":
            try:
                self.reading.run(task)
            finally:
                self._save_title()
        elif task.kind == "feel":
            api.feel(self.book.path, self.folder)
        elif task.kind == "describe":
            self._describe(task)
        elif task.kind == "label":
            self.codebook.train(task.label)
        else:
            self._name_speakers(task.options.get("find_speakers", False))

    def _save_title(self) -> None:
        """A file's name, which the form offers, must not hide the title that the file itself states."""
        if not (self._first_title.exists() and self.book.revision()):
            return
        view, title = self.book.read(), self.title
        is_offered = any(title == one.source.stem for one in view.outlines)
        if not (view.edition.head.title or is_offered):
            self.book.project.change([Change(field="title", before=None, after=title)], "giving the title")
        self.book.read()  # the shelf shows the title that was last read
        self._first_title.unlink()

    def _describe(self, task: Task) -> None:
        if not (endpoint := self._writing.endpoint):
            raise EmanataError("This studio was started without a server that could draft descriptions.")
        if not task.send_pictures:
            raise EmanataError("Drafting sends the pictures to that server. Tick the box to allow it.")
        scenes = [task.scene] if task.scene else []
        api.describe(
            self.folder, endpoint=endpoint, model=self._writing.model, send_pictures=True, scenes=scenes
        )

    def _name_speakers(self, find: bool) -> None:
        has_names = self.book.read().has_names
        if not (find or has_names):
            raise EmanataError("Name the speakers of a few lines first, as examples.")
        examples = self.book.path if has_names else None
        api.read(self.book.path, self.folder, examples=examples, find_speakers=find)

    def _export(self, task: Task) -> str:
        """Each export gets a new folder, as a person may have gone on to edit the last."""
        if task.to not in FORMATS:
            raise EmanataError(f"There is no format called {task.to!r}.")
        form, script, exports = FORMATS[task.to], self.book.read().script(), self.folder / "exports"
        folder = exports / unique(task.to, {path.name.casefold() for path in exports.glob("*")})
        name = safe_name(" ".join(filter(None, (self.title, task.translation)))) or "export"
        is_many = form.per_scene and sum(scene.kind in form.kinds for scene in script.scenes) > 1
        linked: list[Path] = []
        files = api.export_script(
            script,
            task.to,
            folder if is_many else folder / f"{name}{form.suffix}",
            art=task.art if form.shows_art else None,
            font=self.font if form.shows_art and task.art == "relettered" else None,
            language=task.translation,
            on_link=linked.append,
        )
        files += dict.fromkeys(linked)
        result = files[0] if len(files) == 1 else _zipped(files, folder / f"{name}.zip")
        return result.relative_to(self.folder).as_posix()


def _zipped(files: list[Path], path: Path) -> Path:
    """The files keep their places relative to each other, as they refer to each other so."""
    root = os.path.commonpath([file.parent for file in files])
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive:
        for file in track(files, "Packing", unit="file"):
            archive.write(file, file.relative_to(root))
    return path


Project = StudioFolder  # its released name
