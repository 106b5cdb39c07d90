"""Cleaned pages and key frames: made inside the hidden folder, and then put where people look for them."""

import filecmp
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from emanata.cache import Ledger
from emanata.comic.pages import fitting_name
from emanata.errors import InputError
from emanata.files import atomic, write_text
from emanata.project.identity import has_changed
from emanata.script import Panel, Scene
from emanata.script.storage import SCRIPT_NAME, STATE_FOLDER

_PICTURE_FOLDERS = ("masked", "frames")


def own_folders(folder: Path) -> set[str]:
    """The subfolders that Emanata fills, if this is an output folder. They hold no sources."""
    if not (state := folder / STATE_FOLDER).is_dir():
        return set()
    is_first_version = (folder / SCRIPT_NAME).exists() and not (state / "place").exists()
    made = _PICTURE_FOLDERS if is_first_version else (path.name for path in state.glob("made/*"))
    return {"report", "previews", *made, *(["exports"] if (state / "studio").is_dir() else [])}


class Pictures:
    """Puts cleaned pages and key frames in their places in an output folder.

    A picture replaces only one that we wrote, as we wrote it, and that no other scene shows.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._ledger = Ledger(self._folder / STATE_FOLDER / "pictures")

    def claim(self) -> None:
        """Settle where cleaned pages go, before any is made."""
        self._own("masked")

    def publish(self, scenes: Sequence[Scene]) -> None:
        state = self._folder / STATE_FOLDER
        taken = {scene.source.resolve() for scene in scenes}
        taken |= {
            path for scene in scenes for _, _, path in _pictures(scene) if not path.is_relative_to(state)
        }
        for scene in scenes:
            for owner, field, path in _pictures(scene):
                if path.is_relative_to(state) and path.is_file():
                    setattr(
                        owner, field, self._place(path, self._usual_place(scene, owner, path), scene, taken)
                    )

    def adopt(self, scenes: Iterable[Scene]) -> None:
        """Enter the pictures that version 1 wrote, which kept no ledger, and their folders."""
        for scene in scenes:
            for _, _, path in _pictures(scene):
                if path.is_relative_to(self._folder) and path.is_file():
                    self._ledger.add(path)
                    self._note_made(path.relative_to(self._folder).parts[0])

    def restore(self, scene: Scene) -> None:
        """Drop or remake the pictures of a scene that an undo brings back.

        A scene that comes back must not show the pictures of one that has taken its name since.
        """
        from emanata.export.lettering import clean_page

        for owner, field, path in _pictures(scene):
            if self._ledger.note(path) in (None, "", scene.digest):
                continue
            setattr(owner, field, None)
            with suppress(InputError):
                if owner is scene and not has_changed(scene):
                    scene.masked = self._folder / STATE_FOLDER / "read" / f"{scene.digest}{path.suffix}"
                    with atomic(scene.masked) as scratch:
                        clean_page(scene).save(scratch)

    def _usual_place(self, scene: Scene, owner: Scene | Panel, path: Path) -> Path:
        name = scene.id.replace("/", "_").replace("\\", "_")
        if owner is scene:
            return self._own("masked") / fitting_name(name, path.suffix)
        return self._own("frames") / fitting_name(name) / path.name

    def _own(self, name: str) -> Path:
        """Our folder of this name, or one beside it if that is the user's."""
        made = self._folder / STATE_FOLDER / "made"
        if (made / f"emanata-{name}").exists() or (
            (self._folder / name).exists() and not (made / name).exists()
        ):
            name = f"emanata-{name}"
        self._note_made(name)
        return self._folder / name

    def _note_made(self, name: str) -> None:
        if not (note := self._folder / STATE_FOLDER / "made" / name).exists():
            write_text(note, "")

    def _place(self, made: Path, usual: Path, scene: Scene, taken: set[Path]) -> Path:
        others = (
            usual.with_name(fitting_name(usual.stem, f"-{number}{usual.suffix}")) for number in count(2)
        )
        for path in chain([usual], others):
            if path in taken:
                continue
            if path.is_file() and (path.samefile(made) or filecmp.cmp(made, path, shallow=False)):
                break
            if not path.exists() or self._ledger.note(path) is not None:
                self._ledger.add(made, scene.digest or "")
                with atomic(path) as scratch:
                    try:
                        scratch.hardlink_to(made)  # so that an archive's pictures take their room once
                    except OSError:
                        shutil.copyfile(made, scratch)
                break
        taken.add(path)
        return path


def _pictures(scene: Scene) -> Iterator[tuple[Scene | Panel, str, Path]]:
    if scene.masked:
        yield scene, "masked", scene.masked
    yield from ((panel, "image", panel.image) for panel in scene.panels if panel.image)
