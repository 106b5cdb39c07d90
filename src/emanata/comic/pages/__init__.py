"""Pages out of whatever a comic comes in: a picture, a CBZ, CBR or CB7 archive, or a PDF."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emanata.comic.pages import archive, pdf, picture
from emanata.comic.pages.book import MAX_PAGES, Book
from emanata.errors import InputError
from emanata.files import require_file

__all__ = ["Page", "count_pages", "is_comic", "load_page", "open_pages"]

SUFFIXES = picture.SUFFIXES | archive.SUFFIXES | {".pdf"}


@dataclass
class Page:
    source: Path
    index: int | None
    """The place within an archive or PDF, from 0. None for a plain picture."""
    entry: str | None
    """The name within an archive."""
    image: np.ndarray
    """Upright RGB, 8 bits a channel."""
    rtl: bool = False
    series: str | None = None


def is_comic(path: Path) -> bool:
    """Whether `path` is a picture, an archive of pictures or a PDF, by its suffix or its first bytes."""
    if path.suffix.lower() in SUFFIXES:
        return not path.is_dir()
    try:
        return pdf.is_pdf(path) or archive.holds_pictures(path) or picture.is_picture(path)
    except OSError:
        return False


def open_pages(path: Path) -> Iterator[Page | InputError]:
    """Decode a file's pages one at a time. A bad page is yielded as an error; a bad file raises."""
    book = _open(path)
    if book is None:
        yield Page(path, None, None, picture.decode(path, path))
        return
    with closing(book):
        for index, entry in enumerate(book.entries):
            try:
                yield Page(path, index, entry, book.page(index), book.rtl, book.series)
            except InputError as error:
                yield error


def count_pages(path: Path) -> int:
    """How many items `open_pages` will yield, without decoding any."""
    book = _open(path)
    if book is None:
        return 1
    with closing(book):
        return len(book.entries)


def load_page(source: Path, index: int | None) -> np.ndarray:
    """One page again, by the `index` that `open_pages` gave it."""
    book = _open(source)
    if book is None:
        return picture.decode(source, source)
    with closing(book):
        index = index or 0
        if not 0 <= index < len(book.entries):
            raise InputError(source, f"has no page {index + 1}; its last is {len(book.entries)}")
        return book.page(index)


def _open(path: Path) -> Book | None:
    """The book in `path`, chosen by content, or None for a plain picture."""
    require_file(path)
    try:
        book = _book(path)
    except OSError as error:
        raise InputError(path, f"cannot be read ({error.strerror or error})") from None
    if book is not None and not 0 < len(book.entries) <= MAX_PAGES:
        book.close()
        too_many = f"has {len(book.entries):,} pages; the limit is {MAX_PAGES:,}"
        raise InputError(path, too_many if book.entries else "holds no pictures")
    return book


def _book(path: Path) -> Book | None:
    if archive.kind(path):
        return archive.Archive(path)
    if pdf.is_pdf(path):
        return pdf.Pdf(path)
    if picture.is_multipage_tiff(path):
        return picture.Tiff(path)
    if path.suffix.lower() in SUFFIXES - picture.SUFFIXES and not picture.is_picture(path):
        raise InputError(path, "not a zip, RAR, 7z or PDF file, or its start is damaged")
    return None
