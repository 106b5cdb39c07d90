"""What every file of several pages offers, and the limits on input."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

MAX_PIXELS = 80_000_000
MAX_PAGES = 5_000
MAX_ENTRY_BYTES = 512 * 2**20
MAX_EXPANSION = 100
# Blank bitmaps honestly shrink a thousandfold, so an archive this small when unpacked is never refused.
HARMLESS_BYTES = 64 * 2**20
# What programs put for a title when nobody gave one.
_NO_TITLE = re.compile(
    r"(untitled|unknown|unnamed|no title|scanned document|document|layout|print)[\W\d]*|microsoft \w+ - .*"
    r"|.*\.(docx?|odt|rtf|indd|qx[dp]|sla|pdf|psd|ai|eps|cdr|clip|kra|svg|jpe?g|png|tiff?|cb[zr7])",
    re.IGNORECASE,
)


def stated_title(text: str | None) -> str | None:
    """A title from a book's metadata, on one row, unless it only stands in for one."""
    title = " ".join((text or "").split())
    return None if not title or _NO_TITLE.fullmatch(title) else title


class Book(ABC):
    """A file of several pages: an archive, a PDF or a TIFF."""

    entries: Sequence[str | None]
    """An item per page, in reading order: its name, where pages have names."""
    rtl: bool = False
    series: str | None = None
    title: str | None = None
    warnings: Sequence[str] = ()
    """What the file holds that is not read."""

    def texts(self) -> dict[str, bytes]:
        """The files beside the pages that may be transcripts, by name."""
        return {}

    def label(self, index: int) -> str | None:
        """A page's number or name, where the book states one."""
        return None

    @abstractmethod
    def page(self, index: int) -> np.ndarray:
        """Upright RGB, or `InputError` naming the page."""

    @abstractmethod
    def close(self) -> None: ...
