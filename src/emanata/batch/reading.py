"""Read sources one at a time. Each is saved as it finishes, and a failure costs only its own file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from emanata import cache, comic, recording
from emanata.batch.corrections import load_with_edits
from emanata.batch.sources import STATE_FOLDER, Source, unique
from emanata.errors import EmanataError, InputError, ModelError
from emanata.progress import track
from emanata.recording.table import load_table, table_script
from emanata.script import Scene, Script

log = logging.getLogger(__name__)


@dataclass
class Reader:
    comics: comic.ComicOptions
    recordings: recording.RecordingOptions
    series: str | None = None
    out: Path | None = None
    errors: list[InputError] = field(default_factory=list)

    def read(self, sources: Sequence[Source]) -> Script | None:
        """One script of all that could be read, or `None` if nothing could. See `errors` for the rest."""
        parts = []
        for source in track(sources, "Reading", unit="file"):
            try:
                parts.append(self._read(source))
            except InputError as error:
                self.errors.append(error)
            except ModelError:
                raise  # every other file would fail alike
            except Exception as error:
                log.debug("Reading %s failed", source.path, exc_info=True)
                expected = isinstance(error, EmanataError | OSError)
                self.errors.append(
                    InputError(source.path, str(error) if expected else f"unexpected {error!r}")
                )
        scenes = [scene for part in parts for scene in part.scenes]
        if self.errors and not scenes:
            return None
        taken: set[str] = set()
        for scene in scenes:
            scene.id = unique(scene.id, taken)
            scene.series = self.series or scene.series
        cast = {name: character for part in parts for name, character in part.cast.items()}
        return Script(scenes=scenes, cast=cast | dict(self.comics.cast))

    def _read(self, source: Source) -> Script:
        if source.kind == "script":
            return load_with_edits(source.path)
        if source.kind == "table":
            return table_script(source.path, load_table(source.path, labels=False), self.recordings)
        part = self._saved_or_read(source)
        for scene in part.scenes:
            scene.source = source.path.absolute()
            by_folder = source.series if scene.kind == "comic" else None
            scene.series = scene.series or by_folder
        return part

    def _saved_or_read(self, source: Source) -> Script:
        if self.out is None:
            return Script(scenes=self._read_media(source))
        # One file per name: a new reading replaces the pictures that an older one points at.
        folder = self.out / STATE_FOLDER / "read" / cache.key(source.name)
        saved = folder / f"{self._fingerprint(source)}.json"
        if saved.is_file() and _has_its_pictures(part := Script.load(saved)):
            for scene in part.scenes:
                for warning in scene.warnings:
                    log.warning("%s: %s", source.path, warning)
            return part
        folder.mkdir(parents=True, exist_ok=True)  # before any picture, so that none passes for a source
        for outdated in folder.glob("*.json"):
            outdated.unlink()
        failures = len(self.errors)
        part = Script(scenes=self._read_media(source))
        if len(self.errors) == failures:
            part.save(saved)
        return part

    def _read_media(self, source: Source) -> list[Scene]:
        if source.kind == "recording":
            frames = self.out and self.out / "frames" / source.name
            scenes = [recording.read_recording(source.path, self.recordings, frames)]
        else:
            masked = self.out and self.out / "masked" / (
                "" if source.name == source.path.stem else source.name
            )
            results = list(comic.read_comic(source.path, self.comics, masked))
            self.errors += [result for result in results if isinstance(result, InputError)]
            scenes = [result for result in results if isinstance(result, Scene)]
        for scene in scenes:
            scene.id = source.name + scene.id.removeprefix(source.path.stem)
        return scenes

    def _fingerprint(self, source: Source) -> str:
        """Changes whenever reading the source again could give another result."""
        if source.kind == "recording":
            inputs = recording.transcript_files(source.path, self.recordings)
            options = repr(replace(self.recordings, transcripts=None))
        else:
            inputs = comic.transcript_files(source.path, self.comics)
            inputs += _files(self.comics.panel_model)
            options = repr(replace(self.comics, transcripts=None, panel_model=None))
        files = [(path.name, cache.file_digest(path)) for path in (source.path, *inputs)]
        return cache.key(version("emanata"), options, files)


def _files(path: Path | None) -> list[Path]:
    return [] if path is None else [file for file in (path, *sorted(path.glob("*"))) if file.is_file()]


def _has_its_pictures(part: Script) -> bool:
    pictures = [scene.masked for scene in part.scenes]
    pictures += [panel.image for scene in part.scenes for panel in scene.panels]
    return all(picture.is_file() for picture in pictures if picture)
