"""Who speaks when, and the files in which other tools keep that: RTTM and ELAN's EAF."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from emanata.errors import InputError
from emanata.files import MAX_TEXT_BYTES, read_text, require_file
from emanata.script import Cast, Line
from emanata.script.cast import resolve
from emanata.script.names import is_unnamed, unnamed, unused_labels

TURN_SUFFIXES = (".rttm", ".eaf")

_NUMBERED = re.compile(r"(?:speaker|spkr?)(?:[ -]?(\d+)|[ -]([a-z]))", re.IGNORECASE | re.ASCII)
_BARE = re.compile(r"s?(\d\d?)|([a-z])", re.IGNORECASE | re.ASCII)  # in ELAN, these may be a person's initial
_NOT_SPEECH = ("Shots", "Sound", "Sign")  # tiers of our own export
_NOBODY = ("Unknown speaker", "<NA>")


class SpeakerTurn(NamedTuple):
    """A span of time in which one person speaks."""

    start: float
    end: float
    speaker: str | None
    text: str = ""


def read_turns(path: Path, recording: Path, cast: Cast, warn: Callable[[str], None]) -> list[SpeakerTurn]:
    """A recording's turns in time order. They have a text only if the file is a transcript."""
    is_eaf = path.suffix.lower() == ".eaf"
    if is_eaf:
        turns = _read_eaf(path, warn)
    else:
        found = read_rttm(path, warn)
        # A file that is named after the recording is its own, whatever it calls it inside.
        is_own = len(found) == 1 and path.name.casefold().startswith(f"{recording.stem}.".casefold())
        turns = [turn for name, own in found.items() if is_own or names_file(name, recording) for turn in own]
    names = {turn.speaker: _name(turn.speaker, cast, not is_eaf) for turn in turns}
    # Two labels such as `A` and `1` must not become one number.
    unused, seen = unused_labels(names.values()), set()
    for label, name in names.items():
        names[label] = next(unused) if name and is_unnamed(name) and name in seen else name
        seen.add(name)
    return sorted((turn._replace(speaker=names[turn.speaker]) for turn in turns), key=lambda turn: turn[:2])


def turn_lines(turns: list[SpeakerTurn]) -> list[Line]:
    """The turns of a transcript that have words."""
    worded = enumerate(turn for turn in turns if turn.text)
    return [Line(id=str(number), **turn._asdict()) for number, turn in worded]


def names_file(name: str, recording: Path) -> bool:
    """Whether a name in a list of turns means this file."""
    spellings = (recording.name, recording.stem)
    return any(re.sub(r"\s+", "_", one).casefold() == name.casefold() or one == name for one in spellings)


def read_rttm(path: Path, warn: Callable[[str], None]) -> dict[str, list[SpeakerTurn]]:
    """The turns of each recording that the file names."""
    turns, faulty = defaultdict(list), []
    for number, row in enumerate(read_text(path).split("\n"), 1):
        fields = row.split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start, length = (float(field.replace(",", ".")) for field in fields[3:5])
            if not (0 <= start < math.inf and 0 <= length < math.inf):
                raise ValueError
            # A name should hold no space, but people type them.
            speaker = " ".join([fields[7], *takewhile("<NA>".__ne__, fields[8:-2])])
            turns[fields[1]].append(SpeakerTurn(start, round(start + length, 6), speaker))
        except (ValueError, IndexError):
            faulty.append(number)
    if not turns:
        raise InputError(path, "it has no row like 'SPEAKER talk 1 0.50 2.25 <NA> <NA> Ada <NA> <NA>'")
    if faulty:
        warn(
            f"Left out {len(faulty)} of the turns of {path.name} as unreadable, the first on line {faulty[0]}"
        )
    return dict(turns)


def _read_eaf(path: Path, warn: Callable[[str], None]) -> list[SpeakerTurn]:
    from defusedxml import ElementTree

    require_file(path, MAX_TEXT_BYTES)
    try:
        root = ElementTree.fromstring(path.read_bytes())
        slots = (slot.attrib for slot in root.iter("TIME_SLOT") if "TIME_VALUE" in slot.attrib)
        times = {slot["TIME_SLOT_ID"]: max(0, int(slot["TIME_VALUE"])) / 1000 for slot in slots}
    except (ParseError, ValueError, KeyError, LookupError) as error:
        raise InputError(path, f"not an ELAN file ({error})") from None
    tiers = [tier for tier in root.iter("TIER") if not tier.get("PARENT_REF") and len(tier)]
    tiers = [tier for tier in tiers if tier.get("TIER_ID", "").rstrip("+") not in _NOT_SPEECH]
    spoken = _speech_tiers(tiers)
    if others := [tier.get("TIER_ID", "") for tier in tiers if tier not in spoken]:
        warn(f"These tiers of {path.name} were not taken for speech: {', '.join(others)}")
    notes = [(tier, note) for tier in spoken for note in tier.iter("ALIGNABLE_ANNOTATION")]
    turns = [
        SpeakerTurn(start, end, _participant(tier), _text(note))
        for tier, note in notes
        for start, end in [[times.get(note.get(f"TIME_SLOT_REF{n}", ""), math.nan) for n in (1, 2)]]
        if start <= end
    ]
    if len(turns) < len(notes):
        warn(f"Left out {len(notes) - len(turns)} of the annotations of {path.name}, which have no times")
    texts = {turn.text for turn in turns} - {"", *(turn.speaker for turn in turns)}
    if 2 * len(texts) > len(turns):
        return turns
    if texts:
        warn(f"The annotations of {path.name} look like codes and not words, so only their times were used")
    return [turn._replace(text="") for turn in turns]


def _speech_tiers(tiers: list[Element]) -> list[Element]:
    """Of a person's tiers, such as of speech and of gesture, the one with the most varied text."""
    if any(tier.get("PARTICIPANT") for tier in tiers):
        tiers = [tier for tier in tiers if tier.get("PARTICIPANT") or _participant(tier) in _NOBODY]
    best = {}
    for tier in sorted(tiers, key=lambda tier: (sum(map(len, set(map(_text, tier)))), len(tier))):
        best[_participant(tier)] = tier.get("TIER_ID", "").rstrip("+")  # our export's mark of a second tier
    return [tier for tier in tiers if tier.get("TIER_ID", "").rstrip("+") == best[_participant(tier)]]


def _participant(tier: Element) -> str:
    return tier.get("PARTICIPANT") or tier.get("TIER_ID", "").rstrip("+")


def _text(note: Element) -> str:
    return " ".join("".join(note.itertext()).split())


def _name(label: str | None, cast: Cast, is_rttm: bool) -> str | None:
    """Another tool's numbers and letters become our numbers, which hold within one recording only."""
    spaced = (label or "").replace("_", " ").strip()
    if not label or not spaced or spaced in _NOBODY:
        return None
    plain = spaced if spaced.istitle() else label.strip()
    if found := _NUMBERED.fullmatch(spaced) or (is_rttm and _BARE.fullmatch(spaced)):
        plain = unnamed(int(found[1]) if found[1] else ord(found[2].upper()) - ord("A") + 1)
    return resolve(label, cast) or resolve(spaced, cast) or plain
