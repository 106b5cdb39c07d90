"""CBZ, CBR, CB7, CBT and EPUB archives: which entries are pages, their order, and ComicInfo.xml."""

import io
import logging
import re
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import numpy as np
from defusedxml import ElementTree
from natsort import natsort_keygen, ns

from emanata.comic.pages import epub, picture
from emanata.comic.pages.book import HARMLESS_BYTES, MAX_ENTRY_BYTES, MAX_EXPANSION, Book, stated_title
from emanata.comic.pages.filenames import is_thumbnail, listed
from emanata.comic.pages.unpack import Member, StreamReader, ZipReader
from emanata.errors import InputError
from emanata.script.names import is_generic
from emanata.script.transcripts import TRANSCRIPT_SUFFIXES

log = logging.getLogger(__name__)

SUFFIXES = {".cbz", ".cbr", ".cb7", ".cbt", ".zip", ".rar", ".7z", ".epub"}
_SIGNATURES = {
    "zip": (0, b"PK"),
    "rar": (0, b"Rar!\x1a\x07"),
    "7z": (0, b"7z\xbc\xaf"),
    "tar": (257, b"ustar"),
}
_OFFICE_FILES = {"[Content_Types].xml", "content.xml"}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir"}  # the second holds a Synology drive's thumbnails
_SYSTEM_FILES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "comicinfo.xml", "mimetype"}
_CHECKSUMS = {".sfv", ".md5", ".sha1", ".sha256", ".par2"}
_COVERS = {"FrontCover": "Cover", "InnerCover": "Inner cover", "BackCover": "Back cover"}
_MAX_INFO_BYTES = 4 * 2**20
_MAX_TEXTS_BYTES = 64 * 2**20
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
    """A comic archive or an EPUB.

    Entries are read into memory and never unpacked by name, so a name cannot reach the disk.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._reader = ZipReader(path) if kind(path) == "zip" else StreamReader(path, kind(path) or "all")
        try:
            _refuse_bomb(path, self._reader.members)
            members = sorted((m for m in self._reader.members if not _is_stray(m.name)), key=_place)
            pictures = [member for member in members if _is_page(member.name)]
            self._pages = _without_thumbnails(pictures)
            if self._pages and all(member.encrypted for member in self._pages):
                raise InputError(path, "the archive is encrypted; unpack it with its password first")
            self.warnings = []
            self._labels: dict[int, str] = {}
            is_epub = self._read_spine(pictures)
            self._read_info()
        except InputError:
            self.close()
            raise
        self.entries = [member.name for member in self._pages]
        self._texts = [] if is_epub else _possible_transcripts(members)
        self._read_texts: dict[str, bytes] | None = None
        used = {*self._pages, *self._texts}
        # An EPUB's other entries are its styles, fonts and contents.
        if unused := [member.name for member in (pictures if is_epub else members) if member not in used]:
            self._warn("pictures outside its spine were not read" if is_epub else "entries not used", unused)

    def texts(self) -> dict[str, bytes]:
        if self._read_texts is None:
            self._read_texts = {}
            for member in sorted(self._texts, key=lambda member: member.position):
                try:
                    self._read_texts[member.name] = self._reader.read(member, member.name)
                except InputError as error:
                    self._warn(error.cause, [member.name])
        return self._read_texts

    def label(self, index: int) -> str | None:
        return self._labels.get(index)

    def page(self, index: int) -> np.ndarray:
        member = self._pages[index]
        where = f"{self._path}, {member.name}"
        if member.size > MAX_ENTRY_BYTES:
            raise InputError(where, f"the entry is larger than the limit of {MAX_ENTRY_BYTES // 2**20} MB")
        return picture.decode(io.BytesIO(self._reader.read(member, where)), where)

    def close(self) -> None:
        self._reader.close()

    def _warn(self, what: str, names: list[str]) -> None:
        self.warnings = [*self.warnings, f"{self._path.name}: {what}: {listed(names)}"]

    def _read_spine(self, pictures: list[Member]) -> bool:
        """Take the pages and their direction from an EPUB's spine. False if there is none to follow."""
        members = {member.name.casefold(): member for member in self._reader.members}
        if epub.CONTAINER.casefold() not in members:
            return False

        def read(name: str) -> bytes:
            member = members[name.casefold()]
            if member.size > _MAX_INFO_BYTES:
                raise LookupError(f"{name} is larger than the limit of {_MAX_INFO_BYTES // 2**20} MB")
            return self._reader.read(member, f"{self._path}, {name}")

        with suppress(LookupError):  # the same file also lists fonts that are merely obfuscated
            locked = read("META-INF/encryption.xml").decode(errors="replace")
            if any(quote(member.name) in locked or member.name in locked for member in pictures):
                raise InputError(self._path, "the EPUB is encrypted (DRM); use a copy without it")
        by_name = {member.name: member for member in pictures}
        try:
            spine = epub.read_spine(read, by_name)
            if not spine.pictures:
                raise ValueError("it shows no picture")
        except (InputError, ElementTree.ParseError, ValueError, LookupError) as error:
            self._warn("its spine cannot be followed, so pages are in the order of their names", [str(error)])
            return True
        self._pages = [by_name[name] for name in spine.pictures]
        self.rtl, self.series = spine.rtl, spine.series
        self.title, self._labels = stated_title(spine.title), spine.labels
        if spine.without_picture:
            self._warn("pages with no picture were not read", spine.without_picture)
        if spine.with_text:
            self._warn("text that is set outside the picture was not read", spine.with_text)
        return True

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
            self._warn("ComicInfo.xml is ignored, so check the reading direction", [str(error)])
            return
        self.rtl |= (info.findtext("{*}Manga") or "").strip().lower() == "yesandrighttoleft"
        self.series = (info.findtext("{*}Series") or "").strip() or self.series
        title, number = (stated_title(info.findtext("{*}" + tag)) for tag in ("Title", "Number"))
        if self.series and (is_generic(title) if title else number):
            title = f"{self.series}, {title}" if title else f"{self.series} #{number}"
        self.title = title or self.title
        for page in info.iterfind("{*}Pages/{*}Page"):
            if page.get("Type") in _COVERS and re.fullmatch(r"[0-9]{1,6}", page.get("Image", "")):
                self._labels.setdefault(int(page.attrib["Image"]), _COVERS[page.attrib["Type"]])


def _is_stray(name: str) -> bool:
    """Whether a program left this entry for its own use."""
    path = PurePosixPath(name)
    hidden = any(part in _SYSTEM_FOLDERS or (part.startswith(".") and part != "..") for part in path.parts)
    return hidden or path.name.lower() in _SYSTEM_FILES or path.suffix.lower() in _CHECKSUMS


def _is_page(name: str) -> bool:
    return not _is_stray(name) and PurePosixPath(name).suffix.lower() in picture.SUFFIXES


def _without_thumbnails(pictures: list[Member]) -> list[Member]:
    return [member for member in pictures if not is_thumbnail(member.name)] or pictures


def _possible_transcripts(members: list[Member]) -> list[Member]:
    texts = [member for member in members if member.name.lower().endswith(TRANSCRIPT_SUFFIXES)]
    return texts if sum(member.size for member in texts) <= _MAX_TEXTS_BYTES else []


def _place(member: Member) -> list[object]:
    """A key for natural order, folder by folder. Suffixes are ignored, so `5.png` precedes `5-b.png`."""
    path = PurePosixPath(member.name)
    return [_natural(part) for part in (*path.parent.parts, path.stem)]


def _refuse_bomb(path: Path, members: list[Member]) -> None:
    unpacked, packed = sum(member.size for member in members), path.stat().st_size
    if unpacked > max(HARMLESS_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            path,
            f"the archive unpacks to {unpacked // packed:,} times its size; the limit is {MAX_EXPANSION}",
        )
