"""PDF pages, drawn by PDFium."""

import threading
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from emanata.comic.pages.book import MAX_PIXELS, Book, stated_title
from emanata.errors import InputError

SHORT_SIDE = 1400
"""Pixels across a page that is not a plain scan: enough for the smallest lettering in print."""

_STAMP = 0.01  # the share of a scanned page that a page number or a stamp may cover
_PDFIUM = threading.RLock()  # it is not safe in two threads at once, even on different documents


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return head.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in head)


class Pdf(Book):
    """A PDF, whose pages are drawn when they are asked for."""

    def __init__(self, path: Path) -> None:
        import pypdfium2

        self._path = path
        try:
            with _PDFIUM:
                self._document = pypdfium2.PdfDocument(path)
                self.entries = [None] * len(self._document)
                with suppress(UnicodeError):
                    self.title = stated_title(self._document.get_metadata_value("Title"))
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise InputError(path, "the PDF is encrypted; save a copy without the password") from None
            raise InputError(path, "the PDF is damaged or cut short") from None

    def label(self, index: int) -> str | None:
        with _PDFIUM, suppress(UnicodeError):
            return self._document.get_page_label(index).strip() or None
        return None

    def page(self, index: int) -> np.ndarray:
        import pypdfium2

        where = f"{self._path}, page {index + 1}"
        try:
            with _PDFIUM, closing(self._document[index]) as page:
                # PDFium rounds sizes up, so a scale a hair too large would add a row and blur a scan.
                scale = _scale(page, where) * (1 - 1e-6)
                with closing(page.render(scale=scale, rev_byteorder=True)) as bitmap:
                    return bitmap.to_numpy()[..., :3].copy()
        except (pypdfium2.PdfiumError, ValueError):
            raise InputError(where, "the page is damaged") from None

    def close(self) -> None:
        with _PDFIUM:
            self._document.close()


def _scale(page: Any, where: str) -> float:
    """Pixels a point: a scan's own resolution, or else what gives `SHORT_SIDE`."""
    import pypdfium2

    width, height = page.get_size()
    scans: list[tuple[float, int]] = []  # the area and the pixels of each picture
    drawn = 0.0
    for item in islice(page.get_objects(), 10_000):
        if isinstance(item, pypdfium2.PdfImage):
            across, down = item.get_px_size()
            if across * down > MAX_PIXELS:
                limit = f"the limit is {MAX_PIXELS // 10**6} million pixels a page"
                raise InputError(where, f"holds a picture of {across:,} × {down:,}; {limit}")
            scans.append((_area(item), across * down))
            if scans[-1][0] > 0.9 * width * height:
                drawn = 0  # some scanners hide the recognised text under the picture
        elif _is_visible(item):
            drawn += _area(item)
    scale = SHORT_SIDE / min(width, height)
    # A scan may be stored in strips, or as sharp ink over a coarse background. A logo is neither.
    large = [(area, pixels) for area, pixels in scans if area > width * height / 50]
    if sum(area for area, _ in large) > width * height / 4 and drawn < _STAMP * width * height:
        own = max(pixels / area for area, pixels in large) ** 0.5
        scale = max(own, scale) if drawn else own
    return min(scale, 0.99 * (MAX_PIXELS / (width * height)) ** 0.5)


def _is_visible(item: Any) -> bool:
    from pypdfium2 import raw

    if item.type == raw.FPDF_PAGEOBJ_TEXT:
        return raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return item.type != raw.FPDF_PAGEOBJ_FORM  # a form only holds other objects


def _area(item: Any) -> float:
    """An object's area in square points of the page, allowing for the scale of the forms that hold it."""
    left, bottom, right, top = item.get_bounds()
    area = (right - left) * (top - bottom)
    while item := item.container:
        matrix = item.get_matrix()
        area *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return area
