"""Cues from SubStation Alpha, TTML, SAMI and MicroDVD files, and from the subtitle tracks in a recording."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from av.stream import Disposition

from emanata.errors import InputError
from emanata.recording.media import Media, open_container
from emanata.recording.media.container import packets
from emanata.recording.subtitles.cues import Cue

_OPENINGS = {
    "ass": r"^\s*\[(Script Info|V4\+? Styles|Events)\]",
    "ttml": r"<(\w+:)?tt[\s>]",
    "sami": r"<SAMI>",
    "microdvd": r"^\s*\{\d+\}\{\d+\}",
}
_SIGN = re.compile(r"(?<![a-z])(signs?|titles?|typeset\w*|credits?|ts)(?![a-z])", re.I)
_NOBODY = re.compile(r"\W*(default|main|ntp|na|n/a|\d*)\W*", re.I)
_RUBY_STYLE = re.compile(r"(?<![a-z])(rub[iy]|furigana)(?![a-z])", re.I)
_SUNG_READING = re.compile(r"(\{[^{}]*\\[kK][^{}]*\}[^{}|｜]*)[|｜][^{}]*")  # `{\k20}漢|かん`
_ASS_ROW = re.compile(r"\s*(Format|Dialogue):(.*)", re.I)
_ASS_FIELDS = "layer start end style name marginl marginr marginv effect text"
_AGENT = re.compile(r"\s*\{agent (.*?)\}")
_STYLING, _METADATA = "{http://www.w3.org/ns/ttml#styling}", "{http://www.w3.org/ns/ttml#metadata}"
_ID = "{http://www.w3.org/XML/1998/namespace}id"
_OLD_TTML = re.compile(r"http://www\.w3\.org/2006/\d\d/ttaf1")
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}

_TEXT_CODECS = {"ass", "ssa", "mov_text", "srt", "subrip", "text", "webvtt"}


def library_format(text: str) -> str | None:
    """pysubs2's name for the format, if it is one of these."""
    head = text[:4096]
    return next((name for name, opening in _OPENINGS.items() if re.search(opening, head, re.I | re.M)), None)


def library_cues(path: Path, text: str, name: str) -> tuple[list[Cue], list[str]]:
    """The cues, and what is wrong with those that were left out."""
    import pysubs2

    faults: list[str] = []
    try:
        if name == "ass":
            events = _ass_events(text, faults)
        else:
            events = pysubs2.SSAFile.from_string(_plain_ttml(text) if name == "ttml" else text, name).events
    except pysubs2.exceptions.UnknownFPSError:
        raise InputError(path, "its times are frame numbers, and it gives no frame rate") from None
    except (
        pysubs2.Pysubs2Error,
        ValueError,
        LookupError,
        TypeError,
        SyntaxError,
        NotImplementedError,
    ) as error:
        raise InputError(path, f"cannot be read as {name.upper()} subtitles ({error!s:.80})") from None
    if name == "sami":  # a subtitle stays until the next, which pysubs2 does not know
        for event, following in pairwise(events):
            event.end = following.start if following.start > event.start else event.end
    for event in events if name == "ttml" else ():
        event.name = agent[1] if (agent := _AGENT.match(event.text)) else ""
    cues = event_cues(events)
    faults += [f"{cue.start:g} s: the subtitle ends before it starts" for cue in cues if cue.end < cue.start]
    if name == "microdvd":  # pysubs2 passes over a row that it cannot read
        rows = enumerate(text.split("\n"), 1)
        unread = (number for number, row in rows if row.strip() and not re.match(_OPENINGS[name], row))
        faults += [f"line {number}: cannot read the times" for number in unread]
    return [cue for cue in cues if cue.end >= cue.start], faults


def _ass_events(text: str, faults: list[str]) -> list[Any]:
    """Row by row, since pysubs2 ignores the `Format` row, and refuses a file for one bad time or colour."""
    from pysubs2 import SSAEvent
    from pysubs2.time import TIMESTAMP, TIMESTAMP_SHORT, timestamp_to_ms

    names, events = _ASS_FIELDS.split(), []
    for number, row in enumerate(text.split("\n"), 1):
        if not (found := _ASS_ROW.match(row)):
            continue
        if found[1].lower() == "format":
            listed = found[2].lower().replace("actor", "name").replace(",", " ").split()
            names = listed[: listed.index("text") + 1] if "text" in listed else names
            continue
        fields = dict(zip(names, map(str.strip, found[2].split(",", len(names) - 1)), strict=False))
        typed = [fields.get(name, "") for name in ("start", "end")]
        times = [TIMESTAMP.match(one.lstrip("-")) or TIMESTAMP_SHORT.match(one.lstrip("-")) for one in typed]
        if not (times[0] and times[1] and "text" in fields):
            faults.append(f"line {number}: cannot read the times in {row[:60]!r}")
            continue
        start = 0 if typed[0].startswith("-") else timestamp_to_ms(times[0].groups())
        end, style, actor = (
            timestamp_to_ms(times[1].groups()),
            fields.get("style", ""),
            fields.get("name", ""),
        )
        events.append(SSAEvent(start, end, fields["text"], style=style, name=actor))
    return events


def event_cues(events: Iterable[Any]) -> list[Cue]:
    """The cues of pysubs2's events, with an actor's name or a sign's style as a voice tag."""
    cues: dict[tuple[int, int, str], Cue] = {}  # an outline or a shadow is the same text in another layer
    for event in events:
        if event.is_drawing or _RUBY_STYLE.search(event.style):
            continue
        event.text = _SUNG_READING.sub(r"\1", event.text)
        rows = [html.escape(row.strip(), quote=False) for row in event.plaintext.split("\n") if row.strip()]
        name = "Sign" if _SIGN.search(event.style) else "" if _NOBODY.fullmatch(event.name) else event.name
        if rows:
            rows[0] = f"<v {html.escape(name)}>{rows[0]}" if name else rows[0]
            cue = Cue(max(0, event.start) / 1000, max(0, event.end) / 1000, rows, event.text)
            cues.setdefault((event.start, event.end, event.plaintext), cue)
    return list(cues.values())


def _plain_ttml(text: str) -> str:
    """TTML as far as pysubs2 knows it: times in milliseconds, one namespace, no ruby, and agents by name."""
    from xml.etree.ElementTree import tostring

    from defusedxml.ElementTree import fromstring

    root = fromstring(_OLD_TTML.sub("http://www.w3.org/ns/ttml", text.strip()))
    rates = {name.rpartition("}")[2]: value for name, value in root.attrib.items()}
    times, per = rates.get("frameRateMultiplier", "1 1").split()
    frame = float(per) / (float(rates.get("frameRate", 30)) * float(times) or 1)
    units = {**_SECONDS, "f": frame, "t": 1 / (float(rates.get("tickRate", 1)) or 1)}
    readings = {
        element.get(_ID, element)
        for element in root.iter()
        if element.get(f"{_STYLING}ruby") in ("text", "textContainer", "delimiter")
    }
    agents = {one.get(_ID): one.findtext(f"{_METADATA}name") for one in root.iter(f"{_METADATA}agent")}
    for element in root.iter():
        for name, known in (("begin", "begin"), ("end", "end"), ("dur", "duration")):
            if name in element.attrib:
                element.set(known, f"{round(1000 * _ttml_seconds(element.attrib[name], units))}ms")
        if readings & {element.get(_ID, element), *element.get("style", "").split()}:
            element.tag = "unspoken"
        if element.tag.endswith("}p") and (agent := agents.get(element.get(f"{_METADATA}agent", ""))):
            element.text = f"{{agent {' '.join(agent.split())}}}{element.text or ''}"
    return tostring(root, encoding="unicode")


def _ttml_seconds(time: str, units: dict[str, float]) -> float:
    if offset := re.fullmatch(r"([\d.]+)([a-z]*)", time.strip()):
        return float(offset[1]) * units[offset[2] or "s"]
    fields = [float(field) for field in time.replace(",", ".").split(":")]
    hours, minutes, seconds, frames = [0.0] * (3 - len(fields)) + fields + [0.0] * (len(fields) < 4)
    return 3600 * hours + 60 * minutes + seconds + frames * units["f"]


@dataclass(frozen=True)
class SubtitleTrack:
    """One of a recording's own subtitle tracks."""

    number: int
    """Among the file's subtitle tracks, from 1."""
    language: str | None
    title: str
    is_text: bool
    """As against pictures of text, as on discs, or a broadcast's captions."""
    is_forced: bool
    is_default: bool


def subtitle_tracks(media: Media) -> list[SubtitleTrack]:
    with open_container(media.path) as container:
        return [
            SubtitleTrack(
                number,
                stream.language,
                stream.metadata.get("title", ""),
                bool(stream.codec_context) and stream.codec_context.name in _TEXT_CODECS,
                bool(stream.disposition & Disposition.forced),
                bool(stream.disposition & Disposition.default),
            )
            for number, stream in enumerate(container.streams.subtitles, 1)
        ]


def track_cues(media: Media, number: int) -> list[Cue]:
    """The cues of a text track, on the recording's clock. FFmpeg's decoders would drop their voice tags."""
    from pysubs2 import SSAEvent

    cues, events = [], []
    with open_container(media.path) as container:
        stream = container.streams.subtitles[number - 1]
        codec = stream.codec_context.name
        for packet in packets(container, [stream]):
            if packet.pts is None or not packet.time_base:
                continue
            start = max(0.0, float(packet.pts * packet.time_base) - media.origin)
            end, data = start + float((packet.duration or 0) * packet.time_base), bytes(packet)
            if codec == "mov_text":  # its length comes first, and its styles last
                data = data[2 : 2 + int.from_bytes(data[:2])]
            text = data.decode("utf-16" if data.startswith(b"\xfe\xff") else "utf-8", "replace").rstrip("\0")
            if codec not in ("ass", "ssa"):
                cues.append(Cue(start, end, [row.strip() for row in text.splitlines() if row.strip()]))
            elif len(fields := text.split(",", 8)) == 9:
                first, last = round(1000 * start), round(1000 * end)
                events.append(SSAEvent(first, last, fields[8], style=fields[2], name=fields[3]))
    return cues + event_cues(events)
