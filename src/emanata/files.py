"""Reading people's text files, and writing ours so that a crash never leaves half of one."""

import errno
import logging
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from emanata.errors import InputError

MAX_TEXT_BYTES = 256 * 2**20
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.part(\.\w+)?")

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # `read_text` names the file; it does not


def require_file(path: Path, max_bytes: int | None = None) -> None:
    """Refuse a path that is missing, a folder, empty or larger than `max_bytes`."""
    if not path.is_file():
        raise InputError(path, "is a folder, not a file" if path.is_dir() else "no such file")
    size = path.stat().st_size
    if size == 0:
        raise InputError(path, "the file is empty")
    if max_bytes is not None and size > max_bytes:
        raise InputError(path, f"the file is larger than the limit of {max_bytes / 2**20:g} MB")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file, without a BOM and with `\\n` line ends."""
    from bs4.dammit import UnicodeDammit

    require_file(path, max_bytes)
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup
    if not text or "\0" in text or decoded.contains_replacement_characters:
        raise InputError(path, "not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if is_disk_full(error):
            error.filename = str(path)  # a failed write names no file
        raise
    finally:
        scratch.unlink(missing_ok=True)


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def remove_scratch(paths: Iterable[Path], before: float) -> None:
    """Delete those of `paths` that a killed `atomic` left behind, last written before the time `before`."""
    for path in paths:
        with suppress(OSError):
            if _SCRATCH.fullmatch(path.name) and path.stat().st_mtime < before:
                path.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically. Half an emoji, which JSON can hold and UTF-8 cannot, stays an escape."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
