"""What a user named, as a list of files with a kind, a name and a series each."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from natsort import natsorted, ns

from emanata import recording
from emanata.comic.pages import is_comic, is_thumbnail
from emanata.comic.pages.opening import may_be_book
from emanata.errors import InputError
from emanata.files import require_file
from emanata.project.pictures import own_folders
from emanata.recording import is_recording
from emanata.recording.table import is_clip_table
from emanata.script.names import is_generic, unique
from emanata.script.storage import SCRIPT_NAME, script_file

Kind = Literal["comic", "recording", "table", "script"]

TRANSCRIPTS = set(recording.TRANSCRIPT_SUFFIXES)
_STRAYS = {"__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini"}  # what file managers leave behind
_OTHER_TEXTS = {".doc", ".odt", ".rtf", ".pages", ".fdx", ".lrc", ".scc", ".stl", ".sup", ".idx"}
MAX_FOLDER_DEPTH = 64
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")  # as Python holds it in a file's name; JSON cannot


@dataclass(frozen=True)
class Source:
    """One file to read."""

    path: Path
    kind: Kind
    name: str
    """The file's stem, with its folder and suffix too if another source has that stem."""
    transcripts: Path | None = None
    """What it was last read with, which serves again if this run finds no transcript for it."""

    @property
    def may_be_book(self) -> bool:
        """Whether it is worth opening to count its pages."""
        return self.kind == "comic" and may_be_book(self.path)

    @property
    def series(self) -> str | None:
        """The nearest folder whose name says which comic this is."""
        names = (folder.name for folder in _absolute(self.path).parents)
        return next((name for name in names if not is_generic(name)), None)


def find_sources(
    paths: Sequence[Path], others: list[Path] | None = None
) -> tuple[list[Source], list[InputError]]:
    """The usable files in the order given, a folder's in natural order, and what was wrong with the rest.

    The files in a folder that are no sources are added to `others`.
    """
    found: dict[Path, tuple[Path, Kind]] = {}
    errors: list[InputError] = []
    for given in paths:
        try:
            for path, kind in _expand(given, errors, [] if others is None else others):
                if _UNDECODED_BYTE.search(str(path.absolute())):
                    errors.append(InputError(path, "its name or its folder's is not UTF-8; rename it"))
                else:
                    found.setdefault(path.resolve(), (path, kind))
        except InputError as error:
            errors.append(error)
        except OSError as error:
            errors.append(_unreadable(given, error))
    names = _names([path for path, _ in found.values()])
    return [
        Source(path, kind, name) for (path, kind), name in zip(found.values(), names, strict=True)
    ], errors


def reasons_unused(
    others: Sequence[Path],
    transcripts: Path | None,
    used: Iterable[Path],
    out: Path | None,
    failed: Collection[Path] = (),
    transcribed: Collection[Path] = (),
) -> dict[Path, str]:
    """Why each of the `others` of `find_sources`, and of the given `transcripts`, had no part in a run.

    `failed` and `transcribed` are the sources that could not be read, and those that had a transcript.
    """
    given = (
        []
        if transcripts is None
        else _files_under(transcripts, [])
        if transcripts.is_dir()
        else [transcripts]
    )
    if out and transcripts and transcripts.resolve() == out.resolve():
        given = (path for path in given if path.suffix.lower() in TRANSCRIPTS)
    ours = [out / name for name in (SCRIPT_NAME, "index.html")] if out else []
    taken = {path.resolve() for path in {*used, *ours}}
    files = [*others, *(path for path in given if path == transcripts or not _media_kind(path))]
    owners = dict.fromkeys((path.stem for path in transcribed), "another transcript was chosen")
    owners |= dict.fromkeys((path.stem for path in failed), "its source could not be read")
    return {
        path: _reason(path, owners)
        for path in {path.resolve(): path for path in files}.values()
        if path.resolve() not in taken
    }


def _reason(path: Path, owners: dict[str, str]) -> str:
    """`owners` has the reason for a transcript that is named after a source, by that source's stem."""
    suffix = path.suffix.lower()
    if path.is_dir():
        return "a link to a folder counts only if it is named itself"
    if suffix in TRANSCRIPTS:
        stems = (path.stem, Path(path.stem).stem)  # `film.de.srt`
        return next((owners[stem] for stem in stems if stem in owners), "as a transcript it matched nothing")
    if suffix in _OTHER_TEXTS:
        return "to serve as a transcript, it must be saved as text, .docx or SRT"
    if is_comic(path):
        return "a thumbnail"
    if suffix in (".yaml", ".yml", ".charx"):
        return "a cast counts only if it is given as one"
    if suffix in (".csv", ".tsv", ".json"):
        return "a table or script counts only if it is named itself"
    return "not a comic, recording or transcript"


def _names(paths: Sequence[Path]) -> list[str]:
    """Each file's stem. Files that share one take their suffix, and as many folders as tell them apart."""
    names = [path.stem for path in paths]
    for depth in range(1, 4):
        counts = Counter(map(str.casefold, names))
        names = [
            name if counts[name.casefold()] == 1 else "-".join(_absolute(path).parts[1:][-depth - 1 :])
            for path, name in zip(paths, names, strict=True)
        ]
    taken: set[str] = set()
    return [unique(name, taken) for name in names]


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(error.filename or path, error.strerror or str(error))


def _expand(path: Path, errors: list[InputError], others: list[Path]) -> list[tuple[Path, Kind]]:
    if not path.is_dir():
        require_file(path)
    if is_clip_table(path):
        return [(path, "table")]
    if path.is_dir():
        kinds = {file: _media_kind(file) for file in _files_under(path, errors)}
        has_more = any(kind and not is_thumbnail(file) for file, kind in kinds.items())
        media = {file: kind for file, kind in kinds.items() if kind and not (has_more and is_thumbnail(file))}
        if media:
            others += [file for file in kinds if file not in media]
            return list(media.items())
        if (script := script_file(path)).is_file():
            return [(script, "script")]
        raise InputError(path, "the folder holds no comic or recording")
    if path.suffix.lower() == ".json":
        return [(path, "script")]
    if kind := _media_kind(path):
        return [(path, kind)]
    if path.suffix.lower() in TRANSCRIPTS:
        remedy = "name the comic or recording, and give this with --transcripts"
        raise InputError(path, f"unsupported as a source, since it is a transcript; {remedy}")
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods", ".numbers"):
        raise InputError(path, "unsupported as a source; to read it as a clip table, save it as CSV")
    raise InputError(path, "unsupported file: not a picture, archive, PDF, recording, clip table or script")


def _media_kind(path: Path) -> Kind | None:
    if path.is_dir():
        return None
    return "comic" if is_comic(path) else "recording" if is_recording(path) else None


def _files_under(folder: Path, errors: list[InputError], depth: int = 0) -> Iterator[Path]:
    """Hidden files and earlier runs' pictures are passed over. A link to a folder is given, not followed."""
    if depth > MAX_FOLDER_DEPTH:
        errors.append(InputError(folder, f"folders nest deeper than the limit of {MAX_FOLDER_DEPTH}"))
        return
    skipped = _STRAYS | own_folders(folder)
    for path in natsorted(folder.iterdir(), key=lambda path: (path.stem, path.suffix), alg=ns.IGNORECASE):
        if path.name.startswith(".") or path.name in skipped or path.name.startswith("~$"):
            continue
        if path.is_file() or (path.is_symlink() and path.is_dir()):
            yield path
        elif path.is_dir():
            try:
                yield from _files_under(path, errors, depth + 1)
            except OSError as error:
                errors.append(_unreadable(path, error))
        elif not path.exists() and _media_kind(path):
            errors.append(InputError(path, "the link leads to no file"))
