"""What a worker does with one file or page."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from emanata import cache, comic, recording
from emanata.batch.saved import Saved
from emanata.batch.sources import STATE_FOLDER, Source
from emanata.errors import InputError
from emanata.export.report import pictures
from emanata.progress import track
from emanata.recording.table import load_table, table_script
from emanata.script import Scene

_VERSION = version("emanata")


@dataclass(frozen=True)
class MediaReader:
    comics: comic.ComicOptions
    recordings: recording.RecordingOptions
    out: Path | None

    def saved(self, source: Source) -> Saved | None:
        """Where the reading of `source` is kept, if anywhere. A table's clips resume through the cache."""
        if self.out is None or source.kind == "table":
            return None
        return Saved(self.out / STATE_FOLDER / "read" / cache.key(source.name), self._fingerprint(source))

    def count_pages(self, source: Source) -> int:
        """How many pages can be read apart; 0 if the source must be read whole."""
        return comic.separate_pages(source.path, self.comics)

    def read(self, source: Source, page: int | None, saved: Saved | None) -> list[Scene | InputError]:
        if source.kind == "table":
            rows = load_table(source.path, labels=False)
            return list(table_script(source.path, rows, self.recordings, transcribe=False).scenes)
        if self.out and not (self.out / STATE_FOLDER).is_dir():
            raise InputError(source.path, f"its worker cannot see {self.out}; every node must share it")
        if saved:
            saved.discard_others()
        results: list[Scene | InputError]
        if source.kind == "recording":
            frames = self.out and self.out / "frames" / source.name
            results = [recording.read_recording(source.path, self.recordings, frames)]
        else:
            results = self._read_comic(source, page)
        for scene in results:
            if isinstance(scene, Scene):
                scene.id = source.name + scene.id.removeprefix(source.path.stem)
                if self.out and scene.kind == "comic":
                    pictures.page(scene)  # into the cache, so that the report is not left to one core
        return results

    def _read_comic(self, source: Source, page: int | None) -> list[Scene | InputError]:
        masked = self.out and self.out / "masked" / ("" if source.name == source.path.stem else source.name)
        if page is not None:
            return list(comic.read_comic(source.path, self.comics, masked, page))
        pages = comic.read_comic(source.path, self.comics, masked)
        return list(track(pages, f"Reading {source.path.name}", unit="page") if source.may_be_book else pages)

    def _fingerprint(self, source: Source) -> str:
        if source.kind == "recording":
            inputs = recording.transcript_files(source.path, self.recordings)
            options = repr(replace(self.recordings, transcripts=None))
        else:
            inputs = comic.transcript_files(source.path, self.comics)
            inputs += _files(self.comics.panel_model)
            options = repr(replace(self.comics, transcripts=None, panel_model=None))
        files = [(path.name, cache.file_digest(path)) for path in (source.path, *inputs)]
        return cache.key(_VERSION, options, files)


def _files(path: Path | None) -> list[Path]:
    return [] if path is None else [file for file in (path, *sorted(path.glob("*"))) if file.is_file()]
