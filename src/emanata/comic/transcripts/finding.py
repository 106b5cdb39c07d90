"""Which transcript goes with a page."""

import functools
from pathlib import Path, PurePosixPath

from emanata.errors import InputError

_MOST_NEIGHBOURS = 500


def for_source(source: Path, transcripts: Path | None) -> Path | None:
    """The transcript of a picture, or of a whole book."""
    if transcripts is not None and not transcripts.is_dir():
        if not transcripts.exists():
            raise InputError(transcripts, "no such transcript or folder")
        return transcripts
    folders = [transcripts / source.parent.name, transcripts] if transcripts else []
    return _first([(folder, source.stem) for folder in (*folders, source.parent)])


def for_page(source: Path, entry: str | None, scene_id: str, transcripts: Path | None) -> Path | None:
    """The transcript of one page of a book, named after its entry or its scene."""
    if transcripts is None or not transcripts.is_dir():
        return None
    places = [(transcripts / source.stem, scene_id), (transcripts, scene_id)]
    if entry:
        name = PurePosixPath(entry)
        chapter = name.parent.name if name.parent.name != ".." else ""
        books = (transcripts / source.stem, transcripts)
        places += [(folder, name.stem) for book in books for folder in (book / chapter, book)]
    return _first(places)


def neighbours(path: Path, transcripts: Path | None) -> tuple[Path, ...]:
    """Other transcripts of the same comic, among which a rare name can be seen to be a slip."""
    if path == transcripts:
        return ()
    return _neighbours(path.parent, _changed(path.parent), transcripts is None)


@functools.lru_cache(maxsize=8)
def _neighbours(folder: Path, changed: int, beside_pages: bool) -> tuple[Path, ...]:
    texts = _texts(folder, changed)
    if beside_pages:
        pages = {file.stem.casefold() for file in folder.iterdir() if file.suffix.lower() != ".txt"}
        texts = {stem: file for stem, file in texts.items() if stem in pages}
    files = list(texts.values())
    return tuple(files[:: len(files) // _MOST_NEIGHBOURS + 1])


def _first(places: list[tuple[Path, str]]) -> Path | None:
    for folder, stem in places:
        if (exact := folder / f"{stem}.txt").is_file():
            return exact
        if folder.is_dir() and (found := _texts(folder, _changed(folder)).get(stem.casefold())):
            return found
    return None


def _changed(folder: Path) -> int:
    return folder.stat().st_mtime_ns


@functools.lru_cache(maxsize=64)
def _texts(folder: Path, changed: int) -> dict[str, Path]:
    """A folder's text files by stem. It is listed once, not once for each of thousands of pages."""
    files = (file for file in sorted(folder.iterdir()) if file.suffix.lower() == ".txt")
    return {file.stem.casefold(): file for file in files if not file.name.startswith(".")}
