"""PDF pages, drawn by PDFium."""

import threading
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from emanata.comic.pages.book import MAX_PIXELS, Book
from emanata.errors import InputError

SHORT_SIDE = 1400
"""Pixels across a page that is not a plain scan: enough for the smallest lettering in print."""

_PDFIUM = threading.RLock()  # it is not safe in two threads at once, even on different documents


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return head.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in head)


class Pdf(Book):
    def __init__(self, path: Path) -> None:
        import pypdfium2

        self._path = path
        try:
            with _PDFIUM:
                self._document = pypdfium2.PdfDocument(path)
                self.entries = [None] * len(self._document)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise InputError(path, "the PDF is encrypted; save a copy without the password") from None
            raise InputError(path, "the PDF is damaged or cut short") from None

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
    scale = SHORT_SIDE / min(width, height)
    objects = list(islice(page.get_objects(), 10_000))
    for scan in (item for item in objects if isinstance(item, pypdfium2.PdfImage)):
        across, down = scan.get_px_size()
        if across * down > MAX_PIXELS:
            limit = f"the limit is {MAX_PIXELS // 10**6} million pixels a page"
            raise InputError(where, f"holds a picture of {across:,} × {down:,}; {limit}")
        left, bottom, right, top = scan.get_bounds()
        area = (right - left) * (top - bottom)
        if len(objects) == 1 and area > width * height / 4:
            scale = (across * down / area) ** 0.5
    return min(scale, 0.99 * (MAX_PIXELS / (width * height)) ** 0.5)
