"""Sources into one script. A file or page is saved as it finishes, and its failure costs only itself."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from emanata import comic, recording
from emanata.batch.clips import transcribe_clips
from emanata.batch.media import MediaReader
from emanata.batch.pool import Pool, PoolOptions, WorkItem, attempt
from emanata.batch.saved import Saved
from emanata.batch.sources import Source
from emanata.errors import InputError
from emanata.progress import track
from emanata.project import open_script
from emanata.project.edits import give_cast
from emanata.script import Scene, Script
from emanata.script.names import unique
from emanata.script.storage import STATE_FOLDER

log = logging.getLogger(__name__)

Page = int | None
"""A book's page, or `None` for a whole source."""


@dataclass
class _SourceProgress:
    """How far one source has come. Scenes that are on disk stay there until the workers have gone."""

    source: Source
    media: MediaReader
    saved: Saved | None = None
    pages: Sequence[Page] = (None,)
    held: dict[Page, list[Scene | InputError]] = field(default_factory=dict)
    head: Script | None = None
    """Of a source that is a script, all but the scenes."""

    def where(self, page: Page = None) -> str:
        return str(self.source.path) if page is None else f"{self.source.path}, page {page + 1}"

    def find_saved(self) -> Saved | None:
        self.media = self.media.for_source(self.source)
        return self.media.saved(self.source)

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
                if not all(one.exists() for one in scene.transcripts):  # they moved after it was saved
                    inputs = {one.name: one.absolute() for one in (path, *self.media.inputs(self.source))}
                    scene.transcripts = [inputs.get(one.name, one) for one in scene.transcripts]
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
    """Reads many sources into one script, on workers, and resumes from the readings saved in `out`."""

    comics: comic.ComicOptions
    recordings: recording.RecordingOptions
    series: str | None = None
    out: Path | None = None
    errors: list[InputError] = field(default_factory=list)
    pool: PoolOptions = field(default_factory=PoolOptions)
    columns: Mapping[str, str] = field(default_factory=dict)
    failed: list[Path] = field(default_factory=list)
    """The sources that `errors` are about."""
    transcribes_clips: bool = True

    def read(self, sources: Sequence[Source]) -> Script | None:
        """One script of all that could be read, or `None` if nothing could. See `errors` for the rest."""
        media = MediaReader(self.comics, self.recordings, self.out and self.out.resolve(), self.columns)
        readings = [_SourceProgress(source, media) for source in sources]
        unread = [one for one in track(readings, "Checking", unit="file") if _needs_work(one)]
        if unread:
            if self.out:
                (self.out / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
            self._work(unread, alone=len(sources) == 1)
        scenes = []
        for reading in track(readings, "Gathering", unit="file"):
            found, errors = reading.gather()
            scenes += found
            self.errors += errors
            self.failed += [reading.source.path] * bool(errors)
        if self.errors and not scenes:
            return None
        taken: set[str] = set()
        for scene in scenes:
            scene.id = unique(scene.id, taken)
            scene.series = self.series or scene.series
        heads = [reading.head for reading in readings if reading.head]
        script = heads[0] if len(heads) == 1 else Script(scenes=[])
        script.cast = {name: one for head in heads for name, one in head.cast.items()}
        give_cast(script, self.comics.cast)
        script.scenes = scenes
        return script

    def _work(self, unread: list[_SourceProgress], alone: bool) -> None:
        books = [one for one in unread if one.source.may_be_book]
        tables = [one for one in unread if one.source.kind == "table"]
        with closing(Pool(self.pool, None if books or tables else len(unread))) as pool:
            jobs = [WorkItem(book.where(), partial(book.media.count_pages, book.source)) for book in books]
            for number, count in pool.run(jobs, "Opening", "file", alone):
                if isinstance(count, InputError):
                    books[number].keep(None, count)
                elif count > 1:
                    books[number].pages = range(count)

            wanted = [(one, page) for one in unread for page in one.pages if not one.has(page)]
            jobs = [
                WorkItem(one.where(page), partial(one.media.read, one.source, page, one.saved))
                for one, page in wanted
            ]
            alone = alone and len(unread[0].pages) == 1
            for number, result in pool.run(jobs, "Reading", "page" if books else "file", alone):
                reading, page = wanted[number]
                reading.keep(page, result)

            for table in tables if self.transcribes_clips else ():
                transcribe_clips(table.held[None], self.recordings, pool, alone)


def _needs_work(reading: _SourceProgress) -> bool:
    """Whether a source must go to a worker. A script or a saved reading is loaded here instead."""
    source, media = reading.source, reading.media
    is_script = source.kind == "script"
    call = partial(open_script, source.path, media.out) if is_script else reading.find_saved
    found = attempt(WorkItem(reading.where(), call))
    if isinstance(found, InputError):
        reading.keep(None, found)
    elif is_script:
        folder = source.path.parent.resolve()
        if media.out not in (None, folder) and (found.revision is None or (folder / STATE_FOLDER).is_dir()):
            found.revision = None  # it is another folder's
            for scene in found.scenes:
                scene.copied = scene.is_corrected
        reading.keep(None, found.scenes)
        reading.head = found.model_copy(update={"scenes": []})
    else:
        reading.saved = found
    return not reading.has(None)
