"""Reading comics into scripts.

`reader` takes each page from `pages` through `panels`, `ocr` and `lettering`. `pairing` finds the page's part
of a transcript, `alignment` places that on the page, `lines` makes the script's lines, and `masking` hides
the lettering. `speakers` names speakers from the pictures, and `evaluation` scores the result.
"""

from emanata.comic.lettering.book import respell
from emanata.comic.reader import ComicOptions, read_comic, separate_pages, transcript_files

__all__ = ["ComicOptions", "read_comic", "respell", "separate_pages", "transcript_files"]
