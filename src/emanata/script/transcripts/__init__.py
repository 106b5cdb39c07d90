"""A transcript's file to its utterances, with one name for each speaker."""

import functools
from collections import Counter
from contextlib import suppress
from pathlib import Path

from emanata.errors import InputError
from emanata.script import Cast
from emanata.script.transcripts.documents import TRANSCRIPT_SUFFIXES, plain_text
from emanata.script.transcripts.parse import parse, parse_described
from emanata.script.transcripts.utterance import Utterance, count_speakers, name_speakers, spelling

__all__ = ["TRANSCRIPT_SUFFIXES", "Utterance", "load_described", "load_transcript", "spelling"]

MAX_TRANSCRIPT_BYTES = 2 * 2**20
_NEIGHBOUR_BYTES = 64 * 2**10


def load_transcript(path: Path, cast: Cast, neighbours: tuple[Path, ...] = ()) -> list[Utterance]:
    """The utterances in a file. An empty file is the transcript of a silent page."""
    return [one for one in load_described(path, cast, neighbours) if not one.describes]


def load_described(path: Path, cast: Cast, neighbours: tuple[Path, ...] = ()) -> list[Utterance]:
    """The utterances with the descriptions between them."""
    if path.is_file() and path.stat().st_size == 0:
        return []
    counts = _mined(neighbours)
    names = {name for name, count in counts.items() if count > 2}
    names |= {name for owner, character in cast.items() for name in (owner, *character.aliases)}
    utterances = parse_described(plain_text(path, MAX_TRANSCRIPT_BYTES), frozenset(map(str.lower, names)))
    return name_speakers(utterances, cast, counts | count_speakers(utterances))


@functools.lru_cache(maxsize=8)
def _mined(files: tuple[Path, ...]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for file in files:
        with suppress(InputError, OSError):  # a bad file is reported with its own page
            counts += count_speakers(parse(plain_text(file, _NEIGHBOUR_BYTES)))
    return counts
