"""What a user named, as a list of files with a kind, a name and a series each."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from natsort import natsorted, ns

from emanata.comic.pages import is_comic, picture
from emanata.errors import InputError
from emanata.files import require_file
from emanata.recording import is_recording
from emanata.recording.table import is_clip_table

Kind = Literal["comic", "recording", "table", "script"]

STATE_FOLDER = ".emanata"
PICTURE_FOLDERS = ("masked", "frames", "previews", "exports")  # of an output folder
MAX_FOLDER_DEPTH = 64
# Folders that sort a comic's files without naming it.
_GENERIC_FOLDER = re.compile(
    r"(pages?|images?|imgs?|scans?|strips?|ch(apter)?|vol(ume)?|issue|ep(isode)?)?[\W\d_]*"
)
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")  # as Python holds it in a file's name; JSON cannot


@dataclass(frozen=True)
class Source:
    path: Path
    kind: Kind
    name: str
    """The file's stem, with its folder and suffix too if another source has that stem."""

    @property
    def may_be_book(self) -> bool:
        """Whether it is worth opening to count its pages."""
        return self.kind == "comic" and self.path.suffix.lower() not in picture.SUFFIXES - {".tif", ".tiff"}

    @property
    def series(self) -> str | None:
        """The nearest folder whose name says which comic this is."""
        names = (folder.name for folder in _parents(self.path))
        return next((name for name in names if not _GENERIC_FOLDER.fullmatch(name.lower())), None)


def find_sources(paths: Sequence[Path]) -> tuple[list[Source], list[InputError]]:
    """The usable files in the order given, a folder's in natural order, and what was wrong with the rest."""
    found: dict[Path, tuple[Path, Kind]] = {}
    errors: list[InputError] = []
    for given in paths:
        try:
            for path, kind in _expand(given, errors):
                if _UNDECODED_BYTE.search(str(path.absolute())):
                    errors.append(InputError(path, "its name or its folder's is not UTF-8; rename it"))
                else:
                    found.setdefault(path.resolve(), (path, kind))
        except InputError as error:
            errors.append(error)
        except OSError as error:
            errors.append(_unreadable(given, error))
    stems = Counter(path.stem.casefold() for path, _ in found.values())
    taken: set[str] = set()
    sources = []
    for path, kind in found.values():
        name = path.stem if stems[path.stem.casefold()] == 1 else f"{_parents(path)[0].name}-{path.name}"
        sources.append(Source(path, kind, unique(name, taken)))
    return sources, errors


def unique(name: str, taken: set[str]) -> str:
    """Claim `name`, or `name-2` and so on. Case is ignored, as it is by many file systems."""
    candidate, number = name, 1
    while candidate.casefold() in taken:
        number += 1
        candidate = f"{name}-{number}"
    taken.add(candidate.casefold())
    return candidate


def _parents(path: Path) -> Sequence[Path]:
    return Path(os.path.normpath(path.absolute())).parents


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(error.filename or path, error.strerror or str(error))


def _expand(path: Path, errors: list[InputError]) -> list[tuple[Path, Kind]]:
    if not path.is_dir():
        require_file(path)
    if is_clip_table(path):
        return [(path, "table")]
    if path.is_dir():
        media = [(file, kind) for file in _files_under(path, errors) if (kind := _media_kind(file))]
        if media:
            return media
        raise InputError(path, "the folder holds no comic or recording")
    if path.suffix.lower() == ".json":
        return [(path, "script")]
    if kind := _media_kind(path):
        return [(path, kind)]
    raise InputError(path, "unsupported file: not a picture, archive, PDF, recording, clip table or script")


def _media_kind(path: Path) -> Kind | None:
    return "comic" if is_comic(path) else "recording" if is_recording(path) else None


def _files_under(folder: Path, errors: list[InputError], depth: int = 0) -> Iterator[Path]:
    """Hidden files and earlier runs' pictures are passed over, and links to folders are not followed."""
    if depth > MAX_FOLDER_DEPTH:
        errors.append(InputError(folder, f"folders nest deeper than the limit of {MAX_FOLDER_DEPTH}"))
        return
    skipped = {"__MACOSX", "@eaDir", *(PICTURE_FOLDERS if (folder / STATE_FOLDER).is_dir() else ())}
    for path in natsorted(folder.iterdir(), key=lambda path: (path.stem, path.suffix), alg=ns.IGNORECASE):
        if path.name.startswith(".") or path.name in skipped:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            try:
                yield from _files_under(path, errors, depth + 1)
            except OSError as error:
                errors.append(_unreadable(path, error))
        elif not path.exists() and _media_kind(path):
            errors.append(InputError(path, "the link leads to no file"))
