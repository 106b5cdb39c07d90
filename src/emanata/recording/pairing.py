"""Which subtitle files and transcripts belong to a recording, by their names."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from emanata.errors import InputError
from emanata.recording import media, subtitles
from emanata.recording.subtitles.formats import SubtitleTrack
from emanata.recording.voices.turns import TURN_SUFFIXES
from emanata.script import transcripts
from emanata.script.languages import is_region, language_of

TRANSCRIPT_SUFFIXES = (*subtitles.SUFFIXES, *transcripts.TRANSCRIPT_SUFFIXES, *TURN_SUFFIXES)

_FOLDERS = {"sub", "subs", "subtitle", "subtitles", "captions", "transcript", "transcripts"}
_FORCED = {"forced", "foreign", "signs"}
_LABELS = _FORCED | _FOLDERS | {"sdh", "cc", "hi", "default", "full", "und", "auto", "generated", "orig"}
_LABELS |= {"caption", "transcription", "otter", "ai"}


@dataclass(frozen=True)
class Supplied:
    """A subtitle file, a transcript, or a subtitle track of the recording itself."""

    path: Path
    language: str | None = None
    is_forced: bool = False
    """It covers only some of the speech, such as that in another language."""
    is_given: bool = False
    """The user named it, or its folder."""
    track: SubtitleTrack | None = None

    @property
    def name(self) -> str:
        return f"subtitle track {self.track.number}" if self.track else self.path.name


def supplied_files(source: Path, given: Path | None) -> list[Supplied]:
    """Every file that may hold the words of a recording. The given ones come first, then the nearest."""
    if given and not given.exists():
        raise InputError(given, "no such file or folder")
    if given and given.is_file():
        labelled = _labelled(given, _words(given.stem)[1:]) if "." in given.stem else None
        return [replace(labelled or Supplied(given), is_given=True)]
    beside = _names(source.parent)
    others = {
        _key(stem) for stem, suffix in map(os.path.splitext, beside) if suffix.lower() in media.SUFFIXES
    }
    others.discard(_key(source.stem))
    found = [replace(one, is_given=True) for one in _within(given, source, others)] if given else []
    found += _within(source.parent, source, others)
    alone = () if others else _within(source.parent, source, others, is_own=True)
    found += [one for one in alone if _FOLDERS.intersection(_words(one.path.stem))]  # `transcript.txt`
    for name in beside:
        if name.casefold() in _FOLDERS:
            found += _within(source.parent / name, source, others, is_own=not others)
            found += _within(source.parent / name / source.stem, source, others, is_own=True)
    unique: dict[Path, Supplied] = {}
    for one in found:
        unique.setdefault(one.path.resolve(), one)
    return list(unique.values())


def supplied_track(source: Path, track: SubtitleTrack) -> Supplied:
    words = set(_words(track.title))
    is_forced = track.is_forced or bool(_FORCED & words and "full" not in words)
    return Supplied(source, language_of(track.language), is_forced, track=track)


def _within(folder: Path, source: Path, others: set[str], is_own: bool = False) -> Iterator[Supplied]:
    """`others` are the stems of other recordings. In a folder that `is_own`, `2_English.srt` also pairs."""
    own, found = _key(source.stem), []
    for name in _names(folder):
        stem, suffix = os.path.splitext(_key(name))  # noqa: PTH122 (far quicker, for thousands of clips)
        if suffix not in TRANSCRIPT_SUFFIXES or name.startswith(("._", "~$")):
            continue
        rest = stem.removeprefix(own)
        if stem.startswith(own) and not rest[:1].isalnum():
            if any(stem[:end] in others for end in range(len(own) + 1, len(stem) + 1)):
                continue  # `talk_en.srt` is that of `talk_en.mp4`
            one = _labelled(folder / name, _words(rest.removeprefix(source.suffix.lower())))
        else:
            words = _words(stem.lstrip("0123456789"))
            one = _labelled(folder / name, words) if is_own and words else None
        if one and one.path.is_file():
            found.append((TRANSCRIPT_SUFFIXES.index(suffix), len(name), one))
    return (one for *_, one in sorted(found, key=lambda entry: entry[:2]))


def _labelled(path: Path, words: list[str]) -> Supplied | None:
    """`None` unless each word that follows the recording's name is a language or a label such as `sdh`."""
    language = None
    for word in words:
        if not language and (code := language_of(word)):
            language = code
        elif word not in _LABELS and not (language and (is_region(word) or language_of(word))):
            return None
    return Supplied(path, language, bool(_FORCED.intersection(words)))


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return sorted(os.listdir(folder))  # noqa: PTH208
    return []


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
