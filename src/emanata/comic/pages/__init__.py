"""Pages out of whatever a comic comes in: a picture, a CBZ, CBR or CB7 archive, an EPUB or a PDF."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from emanata.comic.pages import archive, pdf, picture
from emanata.comic.pages.book import Book
from emanata.comic.pages.filenames import fitting_name, is_thumbnail
from emanata.comic.pages.opening import SUFFIXES, keeping_open, opened
from emanata.comic.pages.picture import cut_out
from emanata.errors import InputError

__all__ = [
    "Page",
    "count_pages",
    "cut_out",
    "fitting_name",
    "is_comic",
    "is_thumbnail",
    "keeping_open",
    "load_page",
    "open_pages",
]


@dataclass
class Page:
    """A decoded page, with what its file states about it."""

    source: Path
    index: int | None
    """The place within an archive or PDF, from 0. None for a plain picture."""
    entry: str | None
    """The name within an archive."""
    image: np.ndarray
    """Upright RGB, 8 bits a channel."""
    rtl: bool = False
    series: str | None = None
    warnings: Sequence[str] = ()
    """What of the file was not read. A book says this once, on its first page."""
    title: str | None = None
    label: str | None = None
    """The book's title and the page's number, where the book states them."""


def is_comic(path: Path) -> bool:
    """Whether `path` is a picture, an archive of pictures or a PDF, by its suffix or its first bytes."""
    if path.suffix.lower() in SUFFIXES:
        return not path.is_dir()
    try:
        return pdf.is_pdf(path) or archive.holds_pictures(path) or picture.is_picture(path)
    except OSError:
        return False


def open_pages(path: Path, only: int | None = None) -> Iterator[Page | InputError]:
    """A file's pages in turn, or `only` one. A bad page is yielded as an error; a bad file raises."""
    with opened(path) as book:
        if book is None:
            yield Page(path, None, None, picture.decode(path, path))
            return
        for index in range(len(book.entries)) if only is None else [only]:
            warnings = () if index else book.warnings
            try:
                image = _decoded(path, book, index)
                entry, label = book.entries[index], book.label(index)
                yield Page(path, index, entry, image, book.rtl, book.series, warnings, book.title, label)
            except InputError as error:
                for warning in warnings:
                    logging.getLogger(__name__).warning("%s", warning)
                yield error


def count_pages(path: Path) -> int:
    """How many items `open_pages` will yield, without decoding any."""
    with opened(path) as book:
        return len(book.entries) if book else 1


def load_page(source: Path, index: int | None, size: tuple[int, int] | None = None) -> np.ndarray:
    """One page again, by the `index` that `open_pages` gave it.

    A PDF has no pixels of its own, so its page comes at its scene's `size` if that has the same shape.
    """
    with opened(source) as book:
        image = _decoded(source, book, index or 0) if book else picture.decode(source, source)
    height, width = image.shape[:2]
    if size and isinstance(book, pdf.Pdf) and abs(size[0] * height / (size[1] * width) - 1) < 0.01:
        return np.array(Image.fromarray(image).resize(size))
    return image


def _decoded(path: Path, book: Book, index: int) -> np.ndarray:
    if not 0 <= index < len(book.entries):
        raise InputError(path, f"has no page {index + 1}; its last is {len(book.entries)}")
    return book.page(index)
