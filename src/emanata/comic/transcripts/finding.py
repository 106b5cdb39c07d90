"""Which files may be the transcript of a page or a book. The page's lettering then chooses among them."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from emanata.comic.pages import is_thumbnail
from emanata.comic.pages.opening import SUFFIXES, may_be_book
from emanata.errors import InputError
from emanata.script.transcripts import TRANSCRIPT_SUFFIXES

_MOST_NEIGHBOURS = 500
_MOST_GUESSES = 50
_TELLING = re.compile(r"(?<![a-z])(?:(?:tran)?script(?:ion)?s?|dialog(?:ue)?)(?![a-z])", re.IGNORECASE)
_TAGGED = re.compile(r"(.+?)[ ._-]+\(?([^\W\d_]+(?:[-_][A-Z]{2})?)\)?")

_NAMES = """ar arabic العربية; ca catalan català; cs czech čeština; da danish dansk; de german deutsch deu;
el greek ελληνικά; en english eng; eo esperanto; es spanish español espanol spa; fa persian فارسی;
fi finnish suomi; fr french français francais fra fre; he hebrew עברית; hi hindi हिन्दी; hu hungarian magyar;
id indonesian indonesia; it italian italiano ita; ja japanese 日本語 jp jpn; ko korean 한국어 kor;
nl dutch nederlands; no norwegian norsk nb; pl polish polski; pt portuguese português portugues;
ro romanian română; ru russian русский rus; sv swedish svenska; th thai ไทย; tl tagalog filipino;
tr turkish türkçe; uk ukrainian українська; vi vietnamese; zh chinese 中文 简体中文 繁體中文 cn"""
_CODES = {name: names[0] for names in map(str.split, _NAMES.split(";")) for name in names}


@dataclass(frozen=True)
class TranscriptFile:
    """A file, or an entry of an archive, that may be a page's or a book's transcript."""

    path: Path
    entry: str | None = None
    """Its name within the archive at `path`."""
    expected: bool = True
    """Its name or the user says that it is this source's, so it is worth a warning if it does not match."""
    whole: bool = True
    """It is of this page or book alone, and not shared with other files."""

    @property
    def name(self) -> str:
        return self.entry or self.path.name

    @property
    def language(self) -> str | None:
        file = PurePosixPath(self.entry) if self.entry else self.path
        tagged = _TAGGED.fullmatch(file.stem)
        names = (file.stem, tagged[2] if tagged else "", file.parent.name)
        return next(filter(None, map(language_named, names)), None)


@dataclass(frozen=True)
class _Folder:
    texts: dict[str, list[Path]]
    """By the page that each is named after."""
    comics: frozenset[str]
    """The stems of its pictures and books."""
    languages: list[Path]
    """Its folders that are named after a language."""

    @functools.cached_property
    def unclaimed(self) -> list[Path]:
        claimed = {file for stem in self.comics for file in self.texts.get(stem, [])}
        return sorted({file for files in self.texts.values() for file in files} - claimed)


def of_source(source: Path, transcripts: Path | None) -> list[TranscriptFile]:
    """The transcripts of a picture, or of a whole book."""
    alone = _folder(source.parent).comics <= {source.stem.casefold()}
    if transcripts is not None and not transcripts.is_dir():
        if not transcripts.exists():
            raise InputError(transcripts, "no such transcript or folder")
        return [
            TranscriptFile(transcripts, whole=alone or transcripts.stem.casefold() == source.stem.casefold())
        ]
    home = source.absolute().parent.name
    folders = [transcripts / home, transcripts] if transcripts else []
    if named := _named([(folder, source.stem) for folder in (*folders, source.parent)]):
        return named
    if transcripts and alone and (named := _named([(transcripts, home)])):
        return named
    # With no file named after the source, one of any name may be its own, in a folder that is its own.
    places = [(transcripts / source.stem, True), (transcripts / home, alone)] if transcripts else []
    places += [(source.parent, alone), *([(transcripts, False)] if transcripts else [])]
    found: dict[Path, TranscriptFile] = {}
    for folder, is_own in places:
        for file in _folder(folder).unclaimed:
            telling = _is_telling(file)
            if telling or (is_own and not may_be_book(source)):
                found.setdefault(
                    file.resolve(), TranscriptFile(file, expected=is_own and telling, whole=is_own)
                )
    return sorted(found.values(), key=lambda one: not one.expected)[:_MOST_GUESSES]


def for_source(source: Path, transcripts: Path | None) -> Path | None:
    """The likeliest transcript of a picture or a whole book, by its name alone."""
    return next((one.path for one in of_source(source, transcripts) if one.expected), None)


def of_page(source: Path, entry: str | None, scene_id: str, transcripts: Path | None) -> list[TranscriptFile]:
    """The transcripts of one page of a book, named after its entry or its scene."""
    if transcripts is None or not transcripts.is_dir():
        return []
    places = [(transcripts / source.stem, scene_id), (transcripts, scene_id)]
    if entry:
        name = PurePosixPath(entry)
        chapter = name.parent.name if name.parent.name != ".." else ""
        books = (transcripts / source.stem, transcripts)
        places += [(folder, name.stem) for book in books for folder in (book / chapter, book)]
    return _named(places)


def of_pages(source: Path, transcripts: Path | None) -> list[Path]:
    """Every file that `of_page` may give, without opening the book."""
    if transcripts is None or not transcripts.is_dir() or not may_be_book(source):
        return []
    return sorted(file for file in transcripts.rglob("*") if _is_text(file) and file.is_file())


def in_archive(
    source: Path, pages: Sequence[str | None], texts: Iterable[str]
) -> tuple[dict[str, list[TranscriptFile]], list[TranscriptFile]]:
    """The entries that go with each page, and those that may be of the whole book."""
    by_stem: dict[str, list[PurePosixPath]] = {}
    by_folder: dict[PurePosixPath, list[PurePosixPath]] = {}
    entries = {PurePosixPath(page): page for page in pages if page}
    for page in entries:
        by_stem.setdefault(page.stem.casefold(), []).append(page)
        by_folder.setdefault(page.parent, []).append(page)
    own: dict[str, list[TranscriptFile]] = {}
    shared = []
    for text in texts:
        file = PurePosixPath(text)
        namesakes = next((by_stem[stem] for stem in _stems(file) if stem in by_stem), [])
        nearest = [page for page in namesakes if page.parent.name == file.parent.name] or namesakes
        beside = by_folder.get(file.parent, [])
        if len(nearest) == 1:
            own.setdefault(entries[nearest[0]], []).append(TranscriptFile(source, text))
        elif len(beside) == 1 and (len(entries) == 1 or file.parent.name):
            own.setdefault(entries[beside[0]], []).append(TranscriptFile(source, text, _is_telling(file)))
        elif _is_telling(file) or source.stem.casefold() in _stems(file):
            shared.append(TranscriptFile(source, text, expected=False))
    return own, shared[:_MOST_GUESSES]


def neighbours(path: Path, transcripts: Path | None) -> tuple[Path, ...]:
    """Other transcripts of the same comic, among which a rare name can be seen to be a slip."""
    if path == transcripts:
        return ()
    if _is_telling(path) and len(_folder(path.parent).comics) < 2:  # each page has a folder
        site = path.absolute().parent.parent
        return _namesakes(site, _changed(site), path.name)
    return _neighbours(path.parent, _changed(path.parent), transcripts is None)


@functools.lru_cache(maxsize=8)
def _neighbours(folder: Path, changed: int, beside_pages: bool) -> tuple[Path, ...]:
    listing = _folder(folder)
    stems = sorted(listing.comics) if beside_pages else listing.texts
    return _spread([file for stem in stems for file in listing.texts.get(stem, [])[:1]])


@functools.lru_cache(maxsize=8)
def _namesakes(site: Path, changed: int, name: str) -> tuple[Path, ...]:
    try:
        return _spread([folder / name for folder in sorted(site.iterdir()) if (folder / name).is_file()])
    except OSError:
        return ()


def _spread(files: list[Path]) -> tuple[Path, ...]:
    files = list(dict.fromkeys(files))
    return tuple(files[:: len(files) // _MOST_NEIGHBOURS + 1])


def _named(places: list[tuple[Path, str]]) -> list[TranscriptFile]:
    """The files of the first folder that has any for its stem: `p1.txt`, `p1.fr.txt`, `fr/p1.txt`."""
    for folder, stem in places:
        listing = _folder(folder)
        within = (_folder(language) for language in listing.languages)
        files = [file for one in (listing, *within) for file in one.texts.get(stem.casefold(), [])]
        # `p1-script.txt` is not for `p1.png` if there is a `p1-script.png`.
        files = [one for one in files if one.stem.casefold() not in listing.comics - {stem.casefold()}]
        if files:
            return [TranscriptFile(file) for file in files]
    return []


def _stems(file: PurePath) -> list[str]:
    """The pages that a transcript may be named after: `p1.fr.txt` and `p1.png.txt` are for `p1` too."""
    tagged = _TAGGED.fullmatch(file.stem)
    tag = tagged[2] if tagged else ""
    has_tag = language_named(tag) or _TELLING.fullmatch(tag) or f".{tag.lower()}" in SUFFIXES
    return [file.stem.casefold(), *([tagged[1].casefold()] if tagged and has_tag else [])]


def _is_telling(file: PurePath) -> bool:
    return bool(_TELLING.search(file.stem) or language_named(file.stem) or file.suffix == ".fountain")


def _is_text(file: PurePath) -> bool:
    return file.suffix.lower() in TRANSCRIPT_SUFFIXES and not file.name.startswith((".", "~$"))


def _changed(folder: Path) -> int:
    return folder.stat().st_mtime_ns


def _folder(folder: Path) -> _Folder:
    try:
        return _listed(folder, folder.absolute(), _changed(folder))
    except OSError:  # most places that are tried do not exist
        return _Folder({}, frozenset(), [])


@functools.lru_cache(maxsize=64)
def _listed(folder: Path, absolute: Path, changed: int) -> _Folder:
    """A folder's listing, cached so that it is not made again for each of thousands of pages."""
    files = [file for file in sorted(folder.iterdir()) if not file.name.startswith(".")]
    texts: dict[str, list[Path]] = {}
    for file in sorted(
        filter(_is_text, files), key=lambda one: (len(one.stem), one.suffix.lower() != ".txt")
    ):
        for stem in _stems(file):
            texts.setdefault(stem, []).append(file)
    comics = (file for file in files if file.suffix.lower() in SUFFIXES and not is_thumbnail(file.name))
    languages = [file for file in files if language_named(file.name) and file.is_dir()]
    return _Folder(texts, frozenset(file.stem.casefold() for file in comics), languages)


def language_named(name: str) -> str | None:
    """The ISO 639-1 code, if this is a language's name or code, perhaps with a region."""
    name = unicodedata.normalize("NFC", name).lower()
    return _CODES.get(re.sub(r"[-_](?:[a-z]{2}|han[st])$| ?\(.*\)$", "", name))
