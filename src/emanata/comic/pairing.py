"""Giving each page of a source its utterances: from a file of its own, or its part of a longer one."""

from pathlib import Path

from emanata.comic.alignment import BookTranscript, page_spelling
from emanata.comic.lettering import Balloon
from emanata.comic.pages import Page, count_pages, picture
from emanata.comic.transcripts import Utterance, finding, load_transcript
from emanata.script import Cast


class Transcripts:
    """The transcripts of one source. Ask for its pages in order."""

    def __init__(self, source: Path, given: Path | None, cast: Cast) -> None:
        self._source, self._given, self._cast = source, given, cast
        self._shared = finding.for_source(source, given)
        self._book = BookTranscript(self._load(self._shared) if self._shared else [])
        self._last = count_pages(source) - 1 if self._shared else None

    def of_page(
        self, page: Page, scene_id: str, balloons: list[Balloon]
    ) -> tuple[Path, list[Utterance]] | None:
        """The file and the page's utterances in it, which may be none. None if there is no file."""
        if page.index is not None and (
            own := finding.for_page(self._source, page.entry, scene_id, self._given)
        ):
            return own, self._load(own)
        if self._shared is None:
            return None
        if page.index is None and self._shared.stem.casefold() == self._source.stem.casefold():
            return self._shared, self._book.utterances
        part = self._book.take(page_spelling(balloons), is_last=page.index in (None, self._last))
        return self._shared, part

    def _load(self, path: Path) -> list[Utterance]:
        return load_transcript(path, self._cast, finding.neighbours(path, self._given))


def possible_transcripts(source: Path, given: Path | None) -> list[Path]:
    """Every file on which `Transcripts` may draw, without opening the source."""
    shared = finding.for_source(source, given)
    files = [shared] if shared else []
    if given and given.is_dir() and source.suffix.lower() not in picture.SUFFIXES - {".tif", ".tiff"}:
        own = given / source.stem
        files += sorted((own if own.is_dir() else given).rglob("*.[tT][xX][tT]"))
    return list(dict.fromkeys(files))
