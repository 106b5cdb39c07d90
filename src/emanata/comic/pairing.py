"""Giving each page of a source its utterances: from a file of its own, or its part of a longer one."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from emanata.comic.alignment import BookTranscript, page_spelling
from emanata.comic.alignment.doubts import likeness
from emanata.comic.lettering import Balloon
from emanata.comic.pages import Page
from emanata.comic.pages.filenames import listed
from emanata.comic.pages.opening import opened
from emanata.comic.transcripts import finding
from emanata.comic.transcripts.finding import TranscriptFile
from emanata.errors import InputError
from emanata.script import Cast, Scene
from emanata.script.transcripts import Utterance, load_described, load_transcript, spelling


@dataclass
class Pairing:
    """What the transcripts have for one page."""

    file: TranscriptFile | None = None
    utterances: list[Utterance] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Transcripts:
    """The transcripts of one source. Ask for its pages in order."""

    def __init__(self, source: Path, given: Path | None, cast: Cast, language: str | None = None) -> None:
        self._source, self._given, self._cast, self._language = source, given, cast, language
        shared = finding.of_source(source, given)
        with opened(source) as book:
            pages, self._texts = (book.entries, book.texts()) if book else ([None], {})
        self._last = len(pages) - 1
        self._inside, packed = finding.in_archive(source, pages, self._texts)
        self._unpaired = set(self._texts) - {
            one.entry for own in (packed, *self._inside.values()) for one in own
        }
        self._books: dict[TranscriptFile, BookTranscript] = {}
        self.error: InputError | None = None
        """Why the whole source's transcript cannot be used. Its pages are then read without it."""
        for file in (*shared, *packed):
            try:
                self._books[file] = BookTranscript(self._load(file))
            except InputError as error:
                if file.expected or file.entry:
                    self.error = self.error or error
        self._taken: dict[TranscriptFile, list[Utterance]] = {}

    def of_page(self, page: Page, scene_id: str, balloons: list[Balloon]) -> Pairing:
        """Of several files, the one in the language that was asked for, or else the one that is lettered."""
        lettering = page_spelling(balloons)
        options = self._own(page, scene_id, lettering)
        if not any(file.expected for file in options):
            options |= {file: self._part(file, page, lettering) for file in self._books}
        pairing = self._chosen(options, lettering)
        if pairing.file in self._books:
            self._taken.setdefault(pairing.file, []).extend(pairing.utterances)
        elif pairing.file and pairing.file.expected:  # the page may also be in the book's transcript
            for file in self._books:
                self._taken.setdefault(file, []).extend(pairing.utterances)
        unused = [one.name for one in self._inside.get(page.entry or "", []) if one != pairing.file]
        if unused := unused + ([] if page.index else sorted(self._unpaired)):
            pairing.warnings.append(f"{self._source.name}: text files not used: {listed(unused)}")
        if page.index in (None, self._last):
            pairing.warnings += self._left_over()
        return pairing

    def _own(self, page: Page, scene_id: str, lettering: str) -> dict[TranscriptFile, list[Utterance]]:
        if page.index is None:
            return {}
        files = finding.of_page(self._source, page.entry, scene_id, self._given)
        options, errors = {}, []
        for file in files or self._inside.get(page.entry or "", []):
            try:
                options[file] = _whole(self._load(file), lettering)
            except InputError as error:
                errors += [error] if file.expected else []
        if errors and not options:
            raise errors[0]
        return options

    def _part(self, file: TranscriptFile, page: Page, lettering: str) -> list[Utterance]:
        if page.index is None and file.whole:
            return _whole(self._books[file].utterances, lettering)
        return self._books[file].take(lettering, is_last=page.index in (None, self._last))

    def _chosen(self, options: dict[TranscriptFile, list[Utterance]], lettering: str) -> Pairing:
        lettered = {file: _lettered(utterances, lettering) for file, utterances in options.items()}
        matching = [file for file in options if lettered[file] > 0.25 * len(lettering)]
        files = matching or [file for file in options if file.expected]
        files = [file for file in files if self._language and file.language == self._language] or files
        if not files:
            return Pairing()
        if not any(map(lettered.get, files)) and len({file.language for file in files}) > 1:
            names = listed([file.name for file in files])
            return Pairing(
                warnings=[f"the lettering matches none of {names}; give its language to choose one"]
            )
        # A post about a page may quote all of it, and is still not its transcript.
        best = max(files, key=lambda file: (file.expected, lettered[file]))
        return Pairing(best, options[best])

    def _left_over(self) -> list[str]:
        warnings = []
        for file, book in self._books.items():
            if not self._taken.get(file):
                warnings += [f"{self._source.name}: {file.name} matches no page"] if file.entry else []
            elif file.whole or (self._last and file.expected):
                warnings += _on_no_page(file.name, book.utterances, (one.text for one in self._taken[file]))
        return warnings

    def _load(self, file: TranscriptFile) -> list[Utterance]:
        if file.entry is None:
            return load_described(file.path, self._cast, finding.neighbours(file.path, self._given))
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, f"transcript{PurePosixPath(file.entry).suffix}")
            copy.write_bytes(self._texts[file.entry])
            try:
                return load_described(copy, self._cast)
            except InputError as error:
                raise InputError(f"{file.path}, {file.entry}", error.cause) from None


def _whole(utterances: list[Utterance], lettering: str) -> list[Utterance]:
    """A page's own transcript, unless it is so long that it must be a whole book's."""
    if sum(len(one.text) for one in utterances if not one.bare) < 3 * len(lettering) + 1000:
        return utterances
    return BookTranscript(utterances).take(lettering, is_last=True)


def _lettered(utterances: list[Utterance], lettering: str) -> float:
    """How many letters of what is said stand on the page."""
    texts = [spelling(one.text) for one in utterances if not one.bare]
    return sum(len(text) * alike for text in texts if (alike := likeness(text, lettering)) >= 0.75)


def _on_no_page(name: str, utterances: list[Utterance], texts: Iterable[str]) -> list[str]:
    used = "".join(map(spelling, texts))
    said = (one.text for one in utterances if not one.bare and one.kind in ("speech", "narration"))
    missing = [text for text in said if spelling(text) not in used and likeness(spelling(text), used) < 0.85]
    if not missing:
        return []
    return [f'{len(missing)} of the lines in {name} were found on no page; the first is "{missing[0][:60]}"']


def lines_on_no_page(transcript: Path, scenes: Sequence[Scene]) -> list[str]:
    """A warning, if the separate pictures that share a transcript leave some of its lines over."""
    texts = (line.text for scene in scenes for line in scene.lines)
    return _on_no_page(transcript.name, load_transcript(transcript, {}), texts)


def independent_pages(source: Path, given: Path | None) -> int:
    """How many pages a book has, or 0 if they share a transcript and so must be read in order."""
    if finding.of_source(source, given):
        return 0
    with opened(source) as book:
        return (
            0 if not book or finding.in_archive(source, book.entries, book.texts())[1] else len(book.entries)
        )


def possible_transcripts(source: Path, given: Path | None) -> list[Path]:
    """Every file from which `Transcripts` may take lines, without opening the source."""
    files = [file.path for file in finding.of_source(source, given)] + finding.of_pages(source, given)
    return [file for file in dict.fromkeys(files) if file.is_file()]


def transcript_speakers(source: Path, given: Path | None, cast: Cast) -> list[tuple[str, bool]]:
    """The names in a source's transcripts, and whether each is a guess.

    Other pages' transcripts change a reading only through these, so a saved result can be checked against
    them without going out of date whenever another page's file is edited.
    """
    speakers = []
    for file in finding.of_source(source, given):
        with suppress(InputError):  # reported when the source is read
            utterances = load_transcript(file.path, cast, finding.neighbours(file.path, given))
            speakers += [(one.speaker, one.guessed) for one in utterances if one.speaker]
    return list(dict.fromkeys(speakers))
