"""CBZ, CBR, CB7 and CBT archives: which entries are pages, their order, and ComicInfo.xml."""

import io
import logging
from contextlib import closing
from pathlib import Path, PurePosixPath

import numpy as np
from defusedxml import ElementTree
from natsort import natsort_keygen, ns

from emanata.comic.pages import picture
from emanata.comic.pages.book import HARMLESS_BYTES, MAX_ENTRY_BYTES, MAX_EXPANSION, Book
from emanata.comic.pages.unpack import Member, StreamReader, ZipReader
from emanata.errors import InputError

log = logging.getLogger(__name__)

SUFFIXES = {".cbz", ".cbr", ".cb7", ".cbt", ".zip", ".rar", ".7z"}
_SIGNATURES = {
    "zip": (0, b"PK"),
    "rar": (0, b"Rar!\x1a\x07"),
    "7z": (0, b"7z\xbc\xaf"),
    "tar": (257, b"ustar"),
}
_OFFICE_FILES = {"[Content_Types].xml", "content.xml"}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir"}  # the second holds a Synology drive's thumbnails
_MAX_INFO_BYTES = 4 * 2**20
_natural = natsort_keygen(alg=ns.IGNORECASE)


def kind(path: Path) -> str | None:
    """The archive format that the file's first bytes announce."""
    with path.open("rb") as file:
        head = file.read(512)
    return next((name for name, (at, mark) in _SIGNATURES.items() if head.startswith(mark, at)), None)


def holds_pictures(path: Path) -> bool:
    """Tell a comic from the many other files that are zips inside, such as spreadsheets."""
    if kind(path) != "zip":
        return kind(path) in ("rar", "7z")
    try:
        with closing(ZipReader(path)) as zipped:
            names = [member.name for member in zipped.members]
    except InputError:
        return False
    return _OFFICE_FILES.isdisjoint(names) and any(map(_is_page, names))


class Archive(Book):
    """Entries are read into memory and never unpacked by name, so a name cannot reach the disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reader = ZipReader(path) if kind(path) == "zip" else StreamReader(path, kind(path) or "all")
        try:
            _refuse_bomb(path, self._reader.members)
            self._pages = sorted((m for m in self._reader.members if _is_page(m.name)), key=_place)
            if self._pages and all(member.encrypted for member in self._pages):
                raise InputError(path, "the archive is encrypted; unpack it with its password first")
            self._read_info()
        except InputError:
            self.close()
            raise
        self.entries = [member.name for member in self._pages]

    def page(self, index: int) -> np.ndarray:
        member = self._pages[index]
        where = f"{self._path}, {member.name}"
        if member.size > MAX_ENTRY_BYTES:
            raise InputError(where, f"the entry is larger than the limit of {MAX_ENTRY_BYTES // 2**20} MB")
        return picture.decode(io.BytesIO(self._reader.read(member, where)), where)

    def close(self) -> None:
        self._reader.close()

    def _read_info(self) -> None:
        found = [m for m in self._reader.members if PurePosixPath(m.name).name.lower() == "comicinfo.xml"]
        if not found:
            return
        member = min(found, key=lambda member: len(member.name))
        try:
            if member.size > _MAX_INFO_BYTES:
                raise ValueError(f"larger than the limit of {_MAX_INFO_BYTES // 2**20} MB")
            info = ElementTree.fromstring(self._reader.read(member, member.name).lstrip())
        except (InputError, ElementTree.ParseError, ValueError, LookupError) as error:
            log.warning("%s: ComicInfo.xml is ignored (%s); pass --rtl for manga", self._path, error)
            return
        self.rtl = (info.findtext("{*}Manga") or "").strip().lower() == "yesandrighttoleft"
        self.series = (info.findtext("{*}Series") or "").strip() or None


def _is_page(name: str) -> bool:
    path = PurePosixPath(name)
    hidden = any(part in _SYSTEM_FOLDERS or (part.startswith(".") and part != "..") for part in path.parts)
    return not hidden and path.suffix.lower() in picture.SUFFIXES


def _place(member: Member) -> list[object]:
    """Natural order, folder by folder. Without its suffix, `5.png` comes before `5-extra.png`."""
    return [_natural(part) for part in PurePosixPath(member.name).with_suffix("").parts]


def _refuse_bomb(path: Path, members: list[Member]) -> None:
    unpacked, packed = sum(member.size for member in members), path.stat().st_size
    if unpacked > max(HARMLESS_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            path,
            f"the archive unpacks to {unpacked // packed:,} times its size; the limit is {MAX_EXPANSION}",
        )
