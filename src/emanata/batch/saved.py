"""Readings kept in the output folder, so that a run goes on where the last one stopped."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from emanata import cache
from emanata.errors import InputError
from emanata.script import Scene, Script, storage


@dataclass(frozen=True)
class Saved:
    """One source's reading: whole, or page by page while a book is unfinished."""

    folder: Path
    fingerprint: str
    """Changes whenever reading the source again could give another result."""

    @property
    def pictures(self) -> Path:
        """Where its cleaned pages and key frames are made. The project puts them in place when it saves."""
        return self.folder / f"{self.fingerprint}.pictures"

    def load(self, page: int | None = None) -> list[Scene] | None:
        """`None` if the reading is absent, damaged, or has lost a picture."""
        try:
            scenes = storage.load(Script, self._path(page)).scenes
        except InputError:
            return None
        return scenes if all(picture.is_file() for picture in _pictures(scenes)) else None

    def save(self, scenes: list[Scene], page: int | None = None) -> None:
        Script(scenes=scenes).save(self._path(page))
        if page is None:
            shutil.rmtree(self.folder / self.fingerprint, ignore_errors=True)

    def forget(self, page: int | None) -> None:
        """Have one page, or the whole source, read afresh next time."""
        others = [scene for scene in self.load() or () if page is not None and scene.page != page]
        for scene in others:
            self.save([scene], scene.page)
        self._path(None).unlink(missing_ok=True)

    def discard_others(self) -> None:
        """Delete this source's readings under other fingerprints."""
        for path in self.folder.glob("[!.]*"):
            if path.stem != self.fingerprint:
                shutil.rmtree(path, ignore_errors=True)
                path.unlink(missing_ok=True)

    def _path(self, page: int | None) -> Path:
        return self.folder / (
            f"{self.fingerprint}.json" if page is None else f"{self.fingerprint}/{page}.json"
        )


def saved_folder(out: Path, name: str) -> Path:
    """Where an output folder keeps the reading of the source of this name."""
    return out / storage.STATE_FOLDER / "read" / cache.key(name)


def forget_reading(out: Path, scene: Scene) -> None:
    """Have a scene's page or recording read afresh by the next run."""
    for path in saved_folder(out, scene.source.stem).glob("*.json"):
        Saved(path.parent, path.stem).forget(scene.page)


def _pictures(scenes: list[Scene]) -> Iterator[Path]:
    for scene in scenes:
        yield from filter(None, (scene.masked, *(panel.image for panel in scene.panels)))
