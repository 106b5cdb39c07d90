"""Any picture as the plain page that a viewer shows: upright, 8-bit RGB, on white."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from emanata.comic.pages import jxl
from emanata.comic.pages.book import MAX_PIXELS, Book
from emanata.errors import InputError
from emanata.script import Box

# Named, because Pillow would also hand EPS to Ghostscript and take an MPEG stream for a picture.
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "GIF", "TIFF", "BMP", "JPEG2000", jxl.FORMAT)
SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".gif", ".tif", ".tiff", ".bmp", ".jp2"}
SUFFIXES |= {".heic", ".heif", ".hif", ".jxl"}

LARGEST_JPEG_SIDE = 65_500
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_TOO_LARGE = f"the limit is {MAX_PIXELS // 10**6} million pixels a page"


def is_picture(path: Path) -> bool:
    try:
        with _opened(path, path):
            return True
    except InputError:
        return False


def is_multipage_tiff(path: Path) -> bool:
    try:
        with _opened(path, path) as image:
            return image.format == "TIFF" and getattr(image, "is_animated", False)
    except InputError:
        return False


def decode(file: Path | IO[bytes], where: str | Path, frame: int = 0) -> np.ndarray:
    """The pixels of `file`. `where` names it in errors."""
    with _opened(file, where) as image:
        if frame:  # a HEIC opens at its main picture, which need not be its first
            image.seek(frame)
        if image.width * image.height > MAX_PIXELS:
            raise InputError(where, f"the picture is {image.width:,} × {image.height:,}; {_TOO_LARGE}")
        ImageOps.exif_transpose(image, in_place=True)
        return np.array(_on_white(_eight_bit(image)))


def cut_out(page: np.ndarray, box: Box | None, most_pixels: int) -> Image.Image | None:
    """A box of a page, or all of it, made smaller if need be. `None` if the box lies off the page."""
    x0, y0, x1, y1 = (max(0, at) for at in box or (0, 0, page.shape[1], page.shape[0]))
    if not (part := page[y0:y1, x0:x1]).size:
        return None
    image = Image.fromarray(part)
    scale = min(1, (most_pixels / (image.width * image.height)) ** 0.5, LARGEST_JPEG_SIDE / max(image.size))
    return image.resize((max(1, int(image.width * scale)), max(1, int(image.height * scale))))


class Tiff(Book):
    """A scanner's file of several pages."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _opened(path, path) as image:
            self.entries = [None] * getattr(image, "n_frames", 1)

    def page(self, index: int) -> np.ndarray:
        return decode(self._path, f"{self._path}, page {index + 1}", index)

    def close(self) -> None:
        """The file is open only while a page is decoded."""


@contextmanager
def _opened(file: Path | IO[bytes], where: str | Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), _identified(file) as image:
            yield image
    except Image.DecompressionBombError:
        raise InputError(where, f"the picture is too large; {_TOO_LARGE}") from None
    except UnidentifiedImageError:
        known = "PNG, JPEG, WebP, AVIF, HEIC, GIF, TIFF, BMP, JPEG 2000 or JPEG XL"
        raise InputError(where, f"not a {known} picture, or its start is damaged") from None
    except ImportError as error:
        package = (error.name or "").replace("_", "-")
        raise InputError(where, f"this kind of picture needs a decoder: `pip install {package}`") from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, TypeError) as error:
        raise InputError(where, f"the picture is damaged or cut short ({error})") from None


def _identified(file: Path | IO[bytes]) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
            stream.seek(4)
            if not stream.read(8).startswith(_HEIF_BRANDS):
                raise
    import pi_heif

    pi_heif.register_heif_opener()
    return Image.open(file, formats=["HEIF"])


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep greys to 8 bits. Pillow would clip them at 255, which turns a 16-bit scan white."""
    if not image.mode.startswith(("I", "F")):
        return image
    values = np.nan_to_num(np.asarray(image, np.float32))
    white = 65535 if image.mode.startswith("I;16") or values.max() > 255 else 255 if values.max() > 1 else 1
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
