"""A font, measured in heights of its capitals, which is how lettering on a page is measured too."""

import functools
import logging
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from fontTools.ttLib import TTFont
from PIL import ImageFont

from emanata.errors import InputError
from emanata.files import require_file

logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on harmless flaws in free fonts

_SHIPPED = Path(__file__).parent / "fonts"
_WEIGHTS = {"ComicNeue-Regular.otf": 0.095, "ComicNeue-Bold.otf": 0.15}  # stroke width over capital height
_SHARPER = 1.12  # a crisp font looks lighter than scanned strokes of the same width
_MOST_THICKENING = 0.05
_MEASURED_AT = 200
_MAX_BYTES = 128 * 2**20
_PLAINER = dict.fromkeys("‘’‚", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("–‐‑−", "-")
_PLAINER |= {"—": "--", "…": "...", "‽": "?!"}
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufe0e\ufe0f\ufeff]")
_JOINERS = "\u200c\u200d"  # they shape their neighbours, and need no glyph


@dataclass(frozen=True)
class Typeface:
    path: Path
    name: str
    characters: frozenset[str]
    font: ImageFont.FreeTypeFont
    capital: float
    """The height of `font`'s capitals in pixels."""

    def spelt(self, text: str) -> str:
        """With plainer marks in place of the quotes and dashes that the font lacks."""
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
        return "".join(char if char in self.characters else _PLAINER.get(char, char) for char in text)

    def fault(self, text: str) -> str | None:
        """Why the text cannot be drawn rightly, if it cannot."""
        lacking = [char for char in dict.fromkeys(text) if not (char in self.characters or _is_blank(char))]
        if lacking:
            listed = " ".join(char if char.isprintable() else f"U+{ord(char):04X}" for char in lacking[:12])
            return f"{self.name} lacks {listed}{' and more' * (len(lacking) > 12)}; give a font that has them"
        shaped = (unicodedata.bidirectional(char) in ("R", "AL", "NSM") for char in text)
        if self.font.layout_engine != ImageFont.Layout.RAQM and any(shaped):
            return "this writing system needs the FriBiDi library, which Pillow did not find"
        return None

    def width(self, text: str) -> float:
        return self.font.getlength(text) / self.capital

    def reach(self, text: str) -> tuple[float, float]:
        """How far the text goes above and below its baseline."""
        _, top, _, bottom = self.font.getbbox(text, anchor="ls")
        return max(1, -top / self.capital), max(0, bottom / self.capital)

    def sized(self, height: float) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.path, _MEASURED_AT * height / self.capital)


def check_font(path: Path) -> None:
    """Raise `InputError` unless `path` is a font that can letter."""
    load(path)


def choose(font: Path | None, weight: float) -> tuple[Typeface, float]:
    """The user's font as it is, or the shipped one that is nearest in weight and how much to thicken it."""
    if font:
        return load(font), 0.0
    weight *= _SHARPER
    name = min(_WEIGHTS, key=lambda name: abs(_WEIGHTS[name] - weight))
    return load(_SHIPPED / name), min(max(0.0, weight - _WEIGHTS[name]), _MOST_THICKENING)


def load(path: Path) -> Typeface:
    require_file(path, _MAX_BYTES)
    return _load(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _load(path: Path, _modified: int) -> Typeface:
    try:
        with path.open("rb") as file:
            characters = frozenset(map(chr, TTFont(file, fontNumber=0, lazy=True).getBestCmap()))
        font = ImageFont.truetype(path, _MEASURED_AT)
        capital = -font.getbbox("H", anchor="ls")[1] if "H" in characters else 0
    except Exception:  # a damaged table can fail in any way
        raise InputError(path, "not a TrueType or OpenType font with Unicode outlines") from None
    return Typeface(path, font.getname()[0] or path.name, characters, font, capital or 0.7 * _MEASURED_AT)


def _is_blank(char: str) -> bool:
    return char.isspace() or char in _JOINERS
