"""What dropped files are called in a book's folder, so that pages keep their order and their transcripts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import PurePosixPath

from emanata.batch.sources import TRANSCRIPTS
from emanata.comic import pages
from emanata.comic.transcripts.finding import language_named
from emanata.recording import media
from emanata.script.names import unique

COMICS, RECORDINGS = pages.SUFFIXES, media.SUFFIXES
MEDIA = COMICS | RECORDINGS
CASTS = {".yaml", ".yml", ".charx"}
# Scripts and clip tables are not taken: they name other files, which the studio would then show.
ACCEPTED = MEDIA | TRANSCRIPTS | CASTS
NOT_ACCEPTED = "not a picture, archive, PDF, recording, transcript or cast"

_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]')


@dataclass
class Dropped:
    path: str
    """With the folders that it was dropped in."""
    size: int
    name: str | None = None
    """What it is to be called, unless it is not taken."""
    note: str | None = None
    """Why it is not taken, or is called otherwise."""


def safe_name(text: str) -> str:
    """A name for one file or folder, which any system accepts and none hides."""
    stem, dot, suffix = _UNSAFE.sub("_", text).strip(" .").rpartition(".")
    return _shortened(stem, 150) + dot + _shortened(suffix, 20 if dot else 150)


def name_files(files: Sequence[Dropped], held: Mapping[str, int | None], most_bytes: int) -> None:
    """Set each file's name or note. `held` has the book's sources, with the size of each that it shows."""
    for file in files:
        file.note = _refusal(file, most_bytes)
    sources, texts, casts = (
        [file for file in files if not file.note and _path(file).suffix.lower() in suffixes]
        for suffixes in (MEDIA, TRANSCRIPTS, CASTS)
    )
    if pages_proper := [file for file in sources if not pages.is_thumbnail(file.path)]:
        for file in sources:
            file.note = "a thumbnail" if pages.is_thumbnail(file.path) else None
        sources = pages_proper
    stems = {PurePosixPath(name).stem.casefold() for name in held}
    stem_of: dict[PurePosixPath, str] = {}
    for file, flat in zip(sources, _flattened(sources), strict=True):
        is_held = held.get(flat.name) == file.size  # its content is compared when it arrives
        stem = stem_of[_path(file)] = flat.stem if is_held else unique(flat.stem, stems)
        file.name = stem + flat.suffix
        if stem != flat.stem:
            file.note = f"added as {file.name}, since the book has another of that name"
    owners, taken = _Owners(stem_of, [_path(file) for file in texts], held), set[str]()
    for file, flat in zip(texts + casts, _flattened(texts) + _flattened(casts), strict=True):
        stem = (flat.suffix.lower() in TRANSCRIPTS and owners.stem_for(_path(file))) or flat.stem
        file.name = unique(f"{flat.suffix}/{stem}", taken).partition("/")[2] + flat.suffix


class _Owners:
    """Finds the page or recording that a transcript came with, whichever folders the two were in."""

    def __init__(
        self, stems: dict[PurePosixPath, str], texts: list[PurePosixPath], held: Collection[str]
    ) -> None:
        self._stems = stems or {PurePosixPath(name): PurePosixPath(name).stem for name in held}
        self._texts_in, self._is_pair = Counter(text.parent for text in texts), len(stems) == len(texts) == 1
        self._called: dict[str, list[PurePosixPath]] = defaultdict(list)
        self._within: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
        for source in self._stems:
            self._called[source.stem.casefold()].append(source)
        for source in stems:
            self._within[source.parent].append(source)

    def stem_for(self, text: PurePosixPath) -> str | None:
        ends = [found.start() for found in re.finditer(r"[\W_]|$", text.stem)]
        for end in reversed(ends):
            if namesakes := self._called.get(text.stem[:end].casefold()):
                source = max(namesakes, key=lambda one: _nearness(one, text))
                language = language_named(text.parent.name) and text.parent != source.parent
                return self._stems[source] + (text.stem[end:] or f".{text.parent.name}" * bool(language))
        beside = list(self._stems) if self._is_pair else self._within.get(text.parent, [])
        if len(beside) == 1 and (code := language_named(re.split(r"[.]", text.stem)[-1])):
            return f"{self._stems[beside[0]]}.{code}"
        return self._stems[beside[0]] if len(beside) == self._texts_in[text.parent] == 1 else None


def _nearness(source: PurePosixPath, text: PurePosixPath) -> tuple[int, int]:
    return len(set(source.parent.parts) & set(text.parent.parts)), -len(source.parts)


def _refusal(file: Dropped, most_bytes: int) -> str | None:
    if _path(file).suffix.lower() not in ACCEPTED:
        return NOT_ACCEPTED
    if file.size > most_bytes:
        return f"larger than the limit of {most_bytes / 2**30:g} GB"
    return None if file.size else "the file is empty"


def _flattened(files: list[Dropped]) -> list[PurePosixPath]:
    """A file takes into its name the folders that tell it from the others, such as its chapter's."""
    paths = list(map(_path, files))
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [PurePosixPath(safe_name("-".join(path.parts[shared:]))) for path in paths]


def _path(file: Dropped) -> PurePosixPath:
    return PurePosixPath(file.path)


def _shortened(text: str, most_bytes: int) -> str:
    return text.encode()[:most_bytes].decode(errors="ignore")
