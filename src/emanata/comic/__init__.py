"""Comics to scripts: `pages`, `panels`, `ocr`, `lettering`, `transcripts`, `alignment` and `masking`."""

from emanata.comic.reader import ComicOptions, read_comic, separate_pages, transcript_files

__all__ = ["ComicOptions", "read_comic", "separate_pages", "transcript_files"]
