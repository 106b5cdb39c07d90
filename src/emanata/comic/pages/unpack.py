"""The bytes of an archive's entries: zips through the standard library, the rest through libarchive."""

import logging
import lzma
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from emanata.errors import InputError

MAX_MEMBERS = 100_000
_ENCRYPTED = "encrypted; unpack the archive with its password first"
_LONGEST_USUAL_RECORD = 400  # bytes of a zip's index for one entry
_ZIP_TAIL = 2**17  # bytes, which hold the end records and the longest comment
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800


@dataclass(frozen=True)
class Member:
    """A file within an archive."""

    position: int
    name: str
    size: int
    """As the archive declares it. No more than this is ever read."""
    encrypted: bool = False


class ZipReader:
    """Reads a zip's entries in any order."""

    def __init__(self, path: Path) -> None:
        try:
            _check_entry_count(path, _zip_entries(path))
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise InputError(path, "the archive is damaged or cut short") from None
        self.members = [
            Member(position, _zip_name(info), info.file_size, bool(info.flag_bits & _ZIP_ENCRYPTED))
            for position, info in enumerate(self._zip.infolist())
            if not info.is_dir()
        ]

    def read(self, member: Member, where: str) -> bytes:
        if member.encrypted:
            raise InputError(where, _ENCRYPTED)
        try:
            with self._zip.open(self._zip.infolist()[member.position]) as file:
                return file.read(member.size)
        except NotImplementedError:
            raise InputError(where, "packed by an unsupported method; zip it again with Deflate") from None
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError) as error:
            raise InputError(where, f"the entry is damaged or cut short ({error})") from None

    def close(self) -> None:
        self._zip.close()


class StreamReader:
    """RAR, 7z and tar, which can only be read forwards.

    One page costs one pass up to it. A request that turns back starts a second pass, which sets aside
    what it goes by, so that a solid archive stored out of order is not unpacked once for every page.
    """

    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        self._library = _libarchive(path)
        self.members = self._list()
        self._sizes = {member.position: member.size for member in self.members}
        self._stream, self._next = self._entries(), 0
        self._aside: dict[int, int] = {}
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._passes = 1

    def read(self, member: Member, where: str) -> bytes:
        if member.position in self._aside:
            self._spool.seek(self._aside[member.position])
            return self._spool.read(member.size)
        if member.position < self._next:
            self._rewind()
        try:
            for position, entry in self._stream:
                self._next = position + 1
                if position == member.position:
                    return b"".join(_blocks(entry, member.size))
                if self._passes > 2:  # the first turn back is usually from ComicInfo.xml, stored last
                    self._set_aside(position, entry)
        except self._library.ArchiveError as error:
            self._rewind()
            raise InputError(where, _cause(error)) from None
        raise InputError(where, "the archive is cut short")

    def close(self) -> None:
        self._stream.close()
        self._spool.close()

    def _entries(self) -> Generator[tuple[int, Any], None, None]:
        formats = "all" if self._kind == "rar" else {"7z": "7zip"}.get(self._kind, self._kind)  # RAR is two
        with self._library.file_reader(str(self._path), formats, "none") as entries:
            yield from enumerate(entries)

    def _rewind(self) -> None:
        self._stream.close()
        self._stream, self._next = self._entries(), 0
        self._passes += 1

    def _set_aside(self, position: int, entry: Any) -> None:
        if position in self._sizes and position not in self._aside:
            start = self._spool.seek(0, 2)
            with suppress(self._library.ArchiveError):  # reported when that entry is asked for
                self._spool.writelines(_blocks(entry, self._sizes[position]))
                self._aside[position] = start

    def _list(self) -> list[Member]:
        members: list[Member] = []
        try:
            for position, entry in self._entries():
                _check_entry_count(self._path, position + 1)
                if entry.isfile:
                    name = entry.pathname or ""
                    name = name if isinstance(name, str) else name.decode(errors="replace")
                    members.append(Member(position, name.replace("\\", "/"), entry.size or 0))
        except self._library.ArchiveError as error:
            if not members or "damaged" not in _cause(error):
                raise InputError(self._path, _cause(error)) from None
            logging.getLogger(__name__).warning(
                "%s: the archive is cut short or damaged after %s", self._path, members[-1].name
            )
        return members


def _check_entry_count(path: Path, entries: int) -> None:
    if entries > MAX_MEMBERS:
        raise InputError(path, f"the archive has more than the limit of {MAX_MEMBERS:,} entries")


def _zip_entries(path: Path) -> int:
    """About how many entries a zip has. Opening it to count them takes a kilobyte of memory for each."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _ZIP_TAIL))
        tail = file.read()
    if (end := tail.rfind(b"PK\5\6", 0, max(0, len(tail) - 18))) < 0:  # the end record is 22 bytes long
        return 0
    stated, index_bytes = struct.unpack_from("<HL", tail, end + 10)
    has_zip64 = end >= 76 and tail.startswith(b"PK\6\7", end - 20)
    if has_zip64 and (end := tail.rfind(b"PK\6\6", 0, end - 72)) >= 0:
        stated, index_bytes = struct.unpack_from("<QQ", tail, end + 32)
    return max(stated, index_bytes // _LONGEST_USUAL_RECORD)  # the stated number can be false


def _blocks(entry: Any, size: int) -> Generator[bytes, None, None]:
    for block in entry.get_blocks(2**16):
        yield block[:size]
        size -= len(block)
        if size < 0:
            return


def _cause(error: Any) -> str:
    message = str(error.msg or "no detail")
    if "encrypt" in message.lower() or "passphrase" in message.lower():
        return _ENCRYPTED
    if "solid" in message.lower():
        return "solid RAR 3 archives cannot be opened; repack it as CBZ"
    return f"the archive is damaged or cut short ({message})"


def _libarchive(path: Path) -> ModuleType:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError):  # each platform fails to load it in its own way
        raise InputError(
            path,
            "RAR, 7z and tar archives need the libarchive library: `apt install libarchive13`, "
            "`brew install libarchive` or `conda install libarchive`. CBZ works without it",
        ) from None
    logging.getLogger("libarchive").setLevel(logging.ERROR)
    return libarchive


def _zip_name(info: zipfile.ZipInfo) -> str:
    """An entry's name, repaired: macOS writes UTF-8 without saying so, and old Windows tools backslashes."""
    name = info.filename
    if not info.flag_bits & _ZIP_UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")
