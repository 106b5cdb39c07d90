"""Comics to scripts: `pages`, `panels`, `ocr`, `lettering`, `transcripts`, `alignment` and `masking`."""

from emanata.comic.reader import ComicOptions, read_comic, transcript_files

__all__ = ["ComicOptions", "read_comic", "transcript_files"]
