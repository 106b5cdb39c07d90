"""A font, measured in heights of its capitals, which is how lettering on a page is measured too.

Rows are shaped by the HarfBuzz and bidirectional layout that come inside Matplotlib. Pillow has them only
where the system has FriBiDi.
"""

import functools
import logging
import re
import unicodedata
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont

from emanata.errors import InputError
from emanata.files import require_file

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on harmless flaws in free fonts

_SHIPPED = Path(__file__).parent / "fonts"
_WEIGHTS = {"ComicNeue-Regular.otf": 0.095, "ComicNeue-Bold.otf": 0.15}  # stroke width over capital height
_SHARPER = 1.12  # a crisp font looks lighter than scanned strokes of the same width
_MOST_THICKENING = 0.05
_THINNEST = 1.5  # pixels. A thinner stroke never reaches its ink's colour, and looks grey
_MEASURED_AT = 200
_MAX_BYTES = 128 * 2**20
_PLAINER = dict.fromkeys("‘’‚", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("–‐‑−", "-")
_PLAINER |= {"—": "--", "…": "...", "‽": "?!", "\u202f": "\u00a0", "！": "!", "？": "?", "～": "~"}
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufe0e\ufe0f\ufeff]")
_NO_GLYPH = "\u00ad\u200c\u200d"  # a soft hyphen, and joiners, which only shape their neighbours


class Typeface:
    """A font that measures and draws rows. It caches the last row, so each page needs its own."""

    def __init__(self, path: Path) -> None:
        from matplotlib.ft2font import FT2Font

        require_file(path, _MAX_BYTES)
        try:
            self.characters = _characters(path, path.stat().st_mtime_ns)
            self._font = FT2Font(str(path))
            self.name = self._font.family_name or path.name
            self._capital = (self._set("H")[1] if "H" in self.characters else 0) or 0.7 * _MEASURED_AT
        except Exception:  # a damaged table can fail in any way
            raise InputError(path, "not a TrueType or OpenType font with Unicode outlines") from None
        self._widths: dict[str, float] = {}

    def spelt(self, text: str) -> str:
        """With plainer marks in place of the quotes and dashes that the font lacks."""
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
        return "".join(char if char in self.characters else _PLAINER.get(char, char) for char in text)

    def lacking(self, text: str) -> list[str]:
        needed = (
            char for char in dict.fromkeys(self.spelt(text)) if not (char.isspace() or char in _NO_GLYPH)
        )
        return [char for char in needed if char not in self.characters]

    def width(self, text: str) -> float:
        if text not in self._widths:
            self._widths[text] = self._set(text)[0] / self._capital
        return self._widths[text]

    def reach(self, text: str) -> tuple[float, float]:
        """How far the text goes above and below its baseline."""
        _, above, below = self._set(text)
        return max(1, above / self._capital), max(0, below / self._capital)

    def drawn(self, text: str, height: float, rtl: bool) -> tuple[np.ndarray, float]:
        """A row's ink with capitals of this height, and how far down in it the baseline lies."""
        mark = "\u200f" if rtl else ""  # or a row that starts with a Latin name would run the other way
        _, above, _ = self._set(mark + text, _MEASURED_AT * height / self._capital)
        self._font.draw_glyphs_to_bitmap(antialiased=True)
        ink = np.array(self._font.get_image())
        columns = np.flatnonzero(ink.any(axis=0))
        return (ink[:, columns[0] : columns[-1] + 1] if len(columns) else ink), above + 1

    def _set(self, text: str, size: float = _MEASURED_AT) -> tuple[float, float, float]:
        """Its width, and its reach above and below, in pixels."""
        from matplotlib.ft2font import LoadFlags

        self._font.set_size(size, 72)
        self._font.set_text(text.replace("\u00a0", " "), 0, flags=LoadFlags.NO_HINTING)
        (width, height), below = self._font.get_width_height(), self._font.get_descent()
        return width / 64, (height - below) / 64, below / 64


class Fonts:
    """The user's font as it is, or else the shipped one that is nearest in weight."""

    def __init__(self, own: Path | None) -> None:
        self._own, self._load = own, functools.cache(Typeface)

    def choose(self, weight: float, height: float) -> tuple[Typeface, float]:
        """A typeface, and by how much to thicken it."""
        if self._own:
            return self._load(self._own), 0.0
        weight = max(weight * _SHARPER, _THINNEST / height)
        name = min(_WEIGHTS, key=lambda name: abs(_WEIGHTS[name] - weight))
        return self._load(_SHIPPED / name), min(max(0.0, weight - _WEIGHTS[name]), _MOST_THICKENING)

    def spare(self) -> Typeface:
        """Plain, but it has Greek, Cyrillic, Arabic, Hebrew, Vietnamese and many symbols."""
        from matplotlib import get_data_path

        return self._load(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


def check_font(path: Path) -> None:
    """Raise `InputError` unless `path` is a font that can letter."""
    Typeface(path)


def listed(characters: list[str]) -> str:
    shown = " ".join(char if char.isprintable() else f"U+{ord(char):04X}" for char in characters[:12])
    return shown + " and more" * (len(characters) > 12)


@functools.lru_cache(maxsize=8)
def _characters(path: Path, _modified: int) -> frozenset[str]:
    with path.open("rb") as file:
        return frozenset(map(chr, TTFont(file, fontNumber=0, lazy=True).getBestCmap()))
