"""What a worker does with one file or page."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self

from emanata import cache, comic, recording
from emanata.batch.saved import Saved, saved_folder
from emanata.batch.sources import Source
from emanata.comic.pairing import transcript_speakers
from emanata.errors import InputError
from emanata.export.report import pictures as report_pictures
from emanata.options import Medium, changing
from emanata.pretrained import shipped
from emanata.progress import track
from emanata.project.identity import identify
from emanata.recording.table import load_table, table_script
from emanata.recording.table.rows import table_file
from emanata.script import Scene
from emanata.script.storage import STATE_FOLDER

_WEIGHTS = {"comic": ("panels.onnx", "lettering.onnx", "english-words.txt"), "recording": ()}


@dataclass(frozen=True)
class MediaReader:
    """Reads one file or page with a run's options. It is pickled and sent to the workers."""

    comics: comic.ComicOptions
    recordings: recording.RecordingOptions
    out: Path | None
    columns: Mapping[str, str] = field(default_factory=dict)
    pictures: Path | None = None
    """Where the reading in hand puts its pictures."""

    def for_source(self, source: Source) -> Self:
        """This reader, or one that falls back on the transcripts with which the source was last read."""
        if source.transcripts is None:
            return self
        is_asked = self.comics.transcripts or self.comics.language
        if any(is_asked or path.stem.startswith(source.path.stem) for path in self.inputs(source)):
            return self
        comics = replace(self.comics, transcripts=source.transcripts)
        return replace(
            self, comics=comics, recordings=replace(self.recordings, transcripts=source.transcripts)
        )

    def saved(self, source: Source) -> Saved | None:
        """Where the reading of `source` is kept, if anywhere. A table's clips resume through the cache."""
        if self.out is None or source.kind == "table":
            return None
        whole = Saved(saved_folder(self.out, source.name), self._fingerprint(source))
        if source.kind != "recording" or self.recordings.faces or whole.load():
            return whole
        return replace(whole, fingerprint=cache.key(whole.fingerprint, "no faces"))

    def count_pages(self, source: Source) -> int:
        """How many pages can be read apart; 0 if the source must be read whole."""
        return comic.separate_pages(source.path, self.comics)

    def read(self, source: Source, page: int | None, saved: Saved | None) -> list[Scene | InputError]:
        if source.kind == "table":
            return list(self._read_table(source))
        if self.out and not (self.out / STATE_FOLDER).is_dir():
            raise InputError(source.path, f"its worker cannot see {self.out}; every node must share it")
        if saved:
            saved.discard_others()
        results: list[Scene | InputError]
        folder = saved.pictures if saved else None
        if source.kind == "recording":
            results = [recording.read_recording(source.path, self.recordings, folder)]
        else:
            results = replace(self, pictures=folder)._read_comic(source, page)
        for scene in (one for one in results if isinstance(one, Scene)):
            scene.id = source.name + scene.id.removeprefix(source.path.stem)
            identify(scene)
            if self.out and scene.kind == "comic":
                report_pictures.page(scene)  # into the cache, so that the report is not left to one core
        return results

    def _read_table(self, source: Source) -> list[Scene]:
        rows = load_table(source.path, labels=False, columns=self.columns)
        scenes = table_script(source.path, rows, self.recordings, transcribe=False).scenes
        for scene in scenes:
            identify(scene)
            scene.transcripts = [table_file(source.path)] * (scene.kind != "text")
        return scenes

    def _read_comic(self, source: Source, page: int | None) -> list[Scene | InputError]:
        if page is not None:
            return list(comic.read_comic(source.path, self.comics, self.pictures, page))
        pages = comic.read_comic(source.path, self.comics, self.pictures)
        return list(track(pages, f"Reading {source.path.name}", unit="page") if source.may_be_book else pages)

    def inputs(self, source: Source) -> list[Path]:
        """The transcripts on which a reading of the source may draw."""
        if source.kind == "recording":
            return recording.transcript_files(source.path, self.recordings)
        return comic.transcript_files(source.path, self.comics)

    def _fingerprint(self, source: Source) -> str:
        medium: Medium = "recording" if source.kind == "recording" else "comic"
        options = vars(self.comics if medium == "comic" else self.recordings)
        inputs = self.inputs(source) + _files(options.get("panel_model"))
        # Files count by their content, and of the cast only the names reach a reading.
        names = {name: character.aliases for name, character in self.comics.cast.items()}
        given = {name: value for name, value in options.items() if not isinstance(value, Path)}
        files = [(path.name, cache.file_digest(path)) for path in (source.path, *inputs)]
        # The transcripts of other pages matter only in how they spell this one's speakers.
        spelt = medium == "comic" and transcript_speakers(
            source.path, self.comics.transcripts, self.comics.cast
        )
        return cache.key(_reader(medium), changing(medium, given | {"cast": names}), files, spelt)


@functools.cache
def _reader(medium: Medium) -> str:
    """A hash of the code and shipped weights that read a medium, so that a change to them reads it again."""
    code = Path(__file__).parents[1] / medium
    weights = map(shipped, _WEIGHTS[medium])
    parts = [*sorted(code.rglob("*.py")), *weights]
    return cache.key(version("emanata"), [cache.file_digest(part) for part in parts])


def _files(path: Path | None) -> list[Path]:
    return [] if path is None else [file for file in (path, *sorted(path.glob("*"))) if file.is_file()]
