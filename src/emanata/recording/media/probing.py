"""What a file holds, how long it really lasts, and whether it is whole.

MPEG streams and Ogg can be joined byte for byte, and their time stamps then restart or jump. FFmpeg cannot
seek in such a file, so each part is opened as a file of its own, and the parts are laid end to end.
"""

import functools
import math
import mmap
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from emanata.errors import InputError
from emanata.files import require_file
from emanata.recording.media.container import (
    FilePart,
    StreamDecoder,
    main_stream,
    open_container,
    packets,
    quarter_turns,
    streams_of,
)
from emanata.script import Line, Scene

MAX_HOURS = 24
MAX_PIXELS = 8192 * 4320

JUMP = 10.0  # seconds; a shorter gap in the stamps is taken for lost signal, and kept
_STEP_BACK = 0.2
_GLITCH = 3  # so few packets with stamps of their own are damage
_UNEXPLAINED_BYTES = 8192


@dataclass(frozen=True)
class AudioTrack:
    """One of a file's audio tracks."""

    number: int
    """Among the file's audio tracks, from 1."""
    layout: str
    channels: tuple[str, ...]
    """FFmpeg's name for each, such as `FL`."""
    language: str | None
    """As the file spells it."""
    is_commentary: bool


@dataclass(frozen=True)
class Media:
    """What a file holds."""

    path: Path
    parts: tuple[FilePart, ...]
    duration: float
    size: tuple[int, int] | None
    """Width and height of the upright picture in square pixels, or `None` without video."""
    truncated: bool
    audio_tracks: tuple[AudioTrack, ...]
    """Those that decode."""
    audio_track: int | None
    """The number of the one that is heard."""

    @property
    def origin(self) -> float:
        """The stamp that counts as time 0."""
        return self.parts[0].origin

    @property
    def has_audio(self) -> bool:
        return bool(self.audio_tracks)

    @property
    def audio(self) -> AudioTrack:
        """The track that is heard, of a file that has audio."""
        return next(track for track in self.audio_tracks if track.number == self.audio_track)

    @property
    def channels(self) -> tuple[str, ...]:
        return self.audio.channels if self.has_audio else ()

    def with_track(self, number: int) -> "Media":
        """The same file, with another audio track to be heard."""
        numbers = [track.number for track in self.audio_tracks]
        if number not in numbers:
            known = ", ".join(map(str, numbers)) or "none"
            raise InputError(self.path, f"it has no audio track {number} (its tracks are: {known})")
        return replace(self, audio_track=number)

    def span(self, line: Line) -> tuple[float, float]:
        """A line's start and end. One without times covers the whole file."""
        return line.start or 0.0, self.duration if line.end is None else line.end

    def scene(self, lines: list[Line]) -> Scene:
        """A scene of this recording, with a warning if the file is not whole."""
        scene = Scene(
            id=self.path.stem, source=self.path, kind="recording", size=self.size, duration=self.duration
        )
        scene.lines = lines
        scene.audio_track = self.audio_track if len(self.audio_tracks) > 1 else None
        if self.truncated:
            scene.warnings.append(f"the file is truncated; its first {self.duration:.1f} s were read")
        return scene


def probe(path: Path, audio_track: int | None = None) -> Media:
    """Look through a file without decoding it. Raises `InputError` if nothing in it can be played.

    Pass a scene's `audio_track` to hear what it was read from. Otherwise the file's default track is heard.
    """
    require_file(path)
    stat = path.stat()
    media = _probe(path.absolute(), stat.st_size, stat.st_mtime_ns)
    return media if audio_track is None else media.with_track(audio_track)


@functools.lru_cache(maxsize=2**15)
def _probe(path: Path, size: int, modified: int) -> Media:
    with open_container(path) as container:
        video = main_stream(container, "video")
        if not video and not main_stream(container, "audio"):
            raise InputError(path, "holds no video or audio that can be decoded")
        width, height = (video.codec_context.width, video.codec_context.height) if video else (0, 0)
        if width * height > MAX_PIXELS:
            raise InputError(path, f"frames of {width} x {height} are past the limit of 8K")
        aspect = float(video.sample_aspect_ratio or 1) if video else 1.0
        parts, truncated = joined_parts(path, container.format.name), False
        if not parts:
            whole, truncated = _whole(path, container, video)
            parts = (whole,)
        duration = round(parts[-1].start + parts[-1].duration, 3)
        _check_length(path, duration)
        if len(parts) == 1:
            tracks, heard = _audio_tracks(path, parts, container)
    if len(parts) > 1:  # the whole file would show each part's track as another
        tracks, heard = _fullest_tracks(path, parts)
    picture = _upright_size(_first_frame(path, parts, "video"), aspect) if video else None
    if not tracks and not picture:
        raise InputError(path, "nothing in it decodes; the file is damaged or truncated")
    return Media(path, parts, duration, picture, truncated, tracks, heard)


def _whole(path: Path, container: InputContainer, video: Any) -> tuple[FilePart, bool]:
    """A file on one clock, and whether it is truncated."""
    stated = (container.duration or 0) / av.time_base
    _check_length(path, stated)
    origin, duration, covered, broken_off = _extent(container, video)
    # A bare stream's length is a guess from its bit rate. An MP3 with a header also has a delay.
    guessed = container.format.name in ("aac", "ac3", "amr", "eac3", "mp3") and origin == 0
    # Some containers state their end and others their length.
    cut_short = not guessed and stated - max(origin, 0) > covered + max(0.5, 0.02 * duration)
    return FilePart(0.0, duration, origin), broken_off or cut_short


def _fullest_tracks(path: Path, parts: tuple[FilePart, ...]) -> tuple[tuple[AudioTrack, ...], int | None]:
    """The audio tracks of the longest part that has any."""
    for part in sorted(parts, key=lambda part: -part.duration):
        with open_container(path, part) as container:
            tracks, heard = _audio_tracks(path, (part,), container)
        if tracks:
            break
    return tracks, heard


def _audio_tracks(
    path: Path, parts: tuple[FilePart, ...], container: InputContainer
) -> tuple[tuple[AudioTrack, ...], int | None]:
    """The tracks that decode, and the number of the default one."""
    tracks, defaults = [], []
    for number, stream in enumerate(streams_of(container, "audio"), 1):
        if frame := _first_frame(path, parts, "audio", number):
            channels = tuple(channel.name for channel in frame.layout.channels)
            aside = bool(stream.disposition & (Disposition.comment | Disposition.visual_impaired))
            tracks.append(AudioTrack(number, frame.layout.name, channels, stream.language, aside))
            defaults += [number] if stream.disposition & Disposition.default else []
    return tuple(tracks), next(iter([*defaults, *(track.number for track in tracks)]), None)


def _extent(container: InputContainer, video: Any) -> tuple[float, float, float, bool]:
    """The first stamp, the length without and with subtitles, and whether the last packet is broken."""
    shown = -math.inf
    origin, end, broken_off = (container.start_time or 0) / av.time_base, -math.inf, False
    for packet in packets(container, list(container.streams)):
        if packet.pts is not None and packet.time_base and packet.stream.type in ("audio", "video"):
            time = float(packet.pts * packet.time_base)
            if video and packet.stream.index == video.index and time >= 0:
                origin = min(origin, time)  # FFmpeg can overlook a picture that precedes the sound
            end = max(end, time + float((packet.duration or 0) * packet.time_base))
            broken_off = packet.is_corrupt
        elif packet.pts is not None and packet.time_base:
            shown = max(shown, float((packet.pts + (packet.duration or 0)) * packet.time_base))
    return origin, max(0.0, end - origin), max(0.0, end - origin, shown - origin), broken_off


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(path, f"it lasts {seconds / 3600:.0f} hours, past the limit of {MAX_HOURS}")


def _upright_size(frame: Any, aspect: float) -> tuple[int, int] | None:
    if frame is None:
        return None
    width, height = max(1, round(frame.width * aspect)), frame.height
    return (height, width) if quarter_turns(frame) % 2 else (width, height)


def _first_frame(path: Path, parts: tuple[FilePart, ...], kind: str, number: int | None = None) -> Any:
    with StreamDecoder(path, parts, kind, number) as decoder:
        return next((frame for _, frame in decoder.frames(0.0)), None)


@dataclass
class _PacketRun:
    """Packets of one stream whose stamps follow on."""

    stream: int
    first_byte: int
    last_byte: int
    start: float
    end: float
    stamp: float
    packets: int = 0

    def leads_to(self, stamp: float) -> bool:
        return -_STEP_BACK < stamp - self.stamp < JUMP


def joined_parts(path: Path, format_name: str) -> tuple[FilePart, ...]:
    """The parts of a file whose stamps break. Nothing for a file on one clock."""
    if format_name == "ogg":
        joins = [(byte, byte) for byte in _ogg_links(path)]
        joins = joins if len(joins) > 1 else []
    else:
        joins = _mpeg_joins(path, format_name) if format_name in ("mpeg", "mpegts") else []
    parts, start = [], 0.0
    stops = [*(byte for byte, _ in joins[1:]), path.stat().st_size]
    for (first, settled), stop in zip(joins, stops, strict=False):
        runs = _runs_within(path, FilePart(0, 0, 0, format_name, first, stop))
        runs = [run for run in runs if run.packets > _GLITCH and run.last_byte > settled - first]
        if runs:
            origin = min(run.start for run in runs)
            origin = max(origin, 0) if format_name == "ogg" else origin  # before 0 is the encoder's run-up
            length = max(run.end for run in runs) - origin
            parts.append(FilePart(start, length, origin, format_name, first, stop, settled - first))
            start += length
    return tuple(parts)


def _ogg_links(path: Path) -> list[int]:
    """Where each link of a chain begins: at a stream's first page, unless another's is just before it."""
    links, after_header = [], -1
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for at in [found.start() for found in re.finditer(rb"OggS\x00\x02.{21}", data, re.DOTALL)]:
            if at != after_header:
                links.append(at)
            body = at + 27 + data[at + 26]
            after_header = body + sum(data[at + 27 : body])
    return links


def _mpeg_joins(path: Path, format_name: str) -> list[tuple[int, int]]:
    """Each part's first byte, and the last at which a packet of the part before it still lies."""
    runs, size, offset = [], path.stat().st_size, 0
    # A part with streams of its own is not seen from the start of the file, so the rest is looked at again.
    while not offset or size - offset > _UNEXPLAINED_BYTES:
        found = _runs_within(path, FilePart(0, 0, 0, format_name, offset, size))
        for run in found:
            run.first_byte, run.last_byte = run.first_byte + offset, run.last_byte + offset
        if not found:
            break
        runs += found
        offset = max(run.last_byte for run in found) + 1
    joins, current = [(0, 0)], list[_PacketRun]()
    for run in sorted((run for run in runs if run.packets > _GLITCH), key=lambda run: run.first_byte):
        if current and _begins_part(run, current):
            joins.append((run.first_byte, max(run.first_byte, *(one.last_byte for one in current))))
            current = []
        current.append(run)
    return joins if len(joins) > 1 or len(runs) > len({run.stream for run in runs}) else []


def _begins_part(run: _PacketRun, earlier: list[_PacketRun]) -> bool:
    """Whether a run of packets starts a new part. A pause in one stream while another goes on does not."""
    restarts = any(one.stream == run.stream and run.start < one.stamp for one in earlier)
    follows_all = all(run.first_byte > one.last_byte for one in earlier)
    return restarts or follows_all or run.start > max(one.end for one in earlier) + JUMP / 2


def _runs_within(path: Path, part: FilePart) -> list[_PacketRun]:
    with suppress(InputError), open_container(path, part) as container:
        return _runs(container)
    return []


def _runs(container: InputContainer) -> list[_PacketRun]:
    by_stream: dict[int, list[_PacketRun]] = defaultdict(list)
    streams = [stream for stream in container.streams if stream.type in ("audio", "video")]
    for packet in packets(container, streams) if streams else ():
        if packet.dts is None or not packet.time_base:
            continue
        runs, stamp = by_stream[packet.stream.index], float(packet.dts * packet.time_base)
        shown = stamp if packet.pts is None else float(packet.pts * packet.time_base)
        if len(runs) > 1 and runs[-1].packets <= _GLITCH and runs[-2].leads_to(stamp):
            runs[-2:] = runs[-1], runs[-2]
        if not runs or not runs[-1].leads_to(stamp):
            byte = packet.pos or (runs[-1].last_byte if runs else 0)
            runs.append(_PacketRun(packet.stream.id, byte, byte, shown, shown, stamp))
        run = runs[-1]
        run.stamp, run.packets, run.last_byte = stamp, run.packets + 1, packet.pos or run.last_byte
        run.start = min(run.start, shown)
        run.end = max(run.end, shown + float((packet.duration or 0) * packet.time_base))
    return [run for runs in by_stream.values() for run in runs]
