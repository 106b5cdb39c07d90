"""Sources into one script. A file or page is saved as it finishes, and its failure costs only itself."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from emanata import comic, recording
from emanata.batch.clips import transcribe_clips
from emanata.batch.corrections import load_with_edits
from emanata.batch.media import MediaReader
from emanata.batch.pool import Job, Pool, PoolOptions, attempt
from emanata.batch.saved import Saved
from emanata.batch.sources import PICTURE_FOLDERS, STATE_FOLDER, Source, unique
from emanata.errors import InputError
from emanata.files import remove_scratch
from emanata.progress import track
from emanata.script import Cast, Scene, Script

log = logging.getLogger(__name__)

Page = int | None
"""A book's page, or `None` for a whole source."""


@dataclass
class _Reading:
    """How far one source has come. Scenes that are on disk stay there until the workers have gone."""

    source: Source
    saved: Saved | None = None
    pages: Sequence[Page] = (None,)
    held: dict[Page, list[Scene | InputError]] = field(default_factory=dict)
    cast: Cast = field(default_factory=dict)

    def where(self, page: Page = None) -> str:
        return str(self.source.path) if page is None else f"{self.source.path}, page {page + 1}"

    def has(self, page: Page) -> bool:
        if page in self.held:
            return True
        scenes = self.saved.load(page) if self.saved else None
        for warning in (warning for scene in scenes or () for warning in scene.warnings):
            log.warning("%s: %s", self.where(page), warning)
        return scenes is not None

    def keep(self, page: Page, result: list[Scene | InputError] | InputError) -> None:
        results: list[Scene | InputError] = [result] if isinstance(result, InputError) else result
        scenes = [one for one in results if isinstance(one, Scene)]
        if self.saved and len(scenes) == len(results):
            self.saved.save(scenes, page)
        else:
            self.held[page] = results

    def gather(self) -> tuple[list[Scene], list[InputError]]:
        results = [one for page in self.pages for one in self._results(page)]
        scenes = [one for one in results if isinstance(one, Scene)]
        errors = [one for one in results if isinstance(one, InputError)]
        if self.saved and None not in self.pages and not errors:
            self.saved.save(scenes)
        if self.source.kind in ("comic", "recording"):
            path, series = self.source.path.absolute(), self.source.series
            for scene in scenes:
                scene.source = path
                scene.series = scene.series or (series if scene.kind == "comic" else None)
        return scenes, errors

    def _results(self, page: Page) -> Sequence[Scene | InputError]:
        if page in self.held:
            return self.held[page]
        scenes = self.saved.load(page) if self.saved else None
        lost = "its reading or a picture left the output folder during the run; run again"
        return [InputError(self.where(page), lost)] if scenes is None else scenes


@dataclass
class Reader:
    comics: comic.ComicOptions
    recordings: recording.RecordingOptions
    series: str | None = None
    out: Path | None = None
    errors: list[InputError] = field(default_factory=list)
    pool: PoolOptions = field(default_factory=PoolOptions)

    def read(self, sources: Sequence[Source]) -> Script | None:
        """One script of all that could be read, or `None` if nothing could. See `errors` for the rest."""
        media = MediaReader(self.comics, self.recordings, self.out and self.out.absolute())
        readings = [_Reading(source) for source in sources]
        unread = [one for one in track(readings, "Checking", unit="file") if _needs_work(one, media)]
        if unread:
            self._prepare_folder()
            self._work(unread, media, alone=len(sources) == 1)
        scenes = []
        for reading in track(readings, "Gathering", unit="file"):
            found, errors = reading.gather()
            scenes += found
            self.errors += errors
        if self.errors and not scenes:
            return None
        taken: set[str] = set()
        for scene in scenes:
            scene.id = unique(scene.id, taken)
            scene.series = self.series or scene.series
        cast = {name: character for reading in readings for name, character in reading.cast.items()}
        return Script(scenes=scenes, cast=cast | dict(self.comics.cast))

    def _work(self, unread: list[_Reading], media: MediaReader, alone: bool) -> None:
        books = [one for one in unread if one.source.may_be_book]
        tables = [one for one in unread if one.source.kind == "table"]
        with closing(Pool(self.pool, None if books or tables else len(unread))) as pool:
            jobs = [Job(book.where(), partial(media.count_pages, book.source)) for book in books]
            for number, count in pool.run(jobs, "Opening", "file", alone):
                if isinstance(count, InputError):
                    books[number].keep(None, count)
                elif count > 1:
                    books[number].pages = range(count)

            wanted = [(one, page) for one in unread for page in one.pages if not one.has(page)]
            jobs = [
                Job(one.where(page), partial(media.read, one.source, page, one.saved)) for one, page in wanted
            ]
            alone = alone and len(unread[0].pages) == 1
            for number, result in pool.run(jobs, "Reading", "page" if books else "file", alone):
                reading, page = wanted[number]
                reading.keep(page, result)

            for table in tables:
                transcribe_clips(table.held[None], self.recordings, pool, alone)

    def _prepare_folder(self) -> None:
        if self.out:
            # Before any picture, so that none passes for a source.
            (self.out / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
            ours = (STATE_FOLDER, *PICTURE_FOLDERS, "report")
            hidden = chain(self.out.glob(".*"), *((self.out / name).rglob(".*") for name in ours))
            remove_scratch(hidden, before=time.time())


def _needs_work(reading: _Reading, media: MediaReader) -> bool:
    """Take up what needs no worker: a script, or a saved reading."""
    source = reading.source
    is_script = source.kind == "script"
    call = partial(load_with_edits, source.path) if is_script else partial(media.saved, source)
    found = attempt(Job(reading.where(), call))
    if isinstance(found, InputError):
        reading.keep(None, found)
    elif is_script:
        reading.keep(None, found.scenes)
        reading.cast = found.cast
    else:
        reading.saved = found
    return not reading.has(None)
