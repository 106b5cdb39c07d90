"""What a file holds, how long it really lasts, and whether it is whole."""

import functools
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from emanata.errors import InputError
from emanata.files import require_file
from emanata.recording.media.container import Decoder, main_stream, open_container, packets, quarter_turns
from emanata.script import Line, Scene

MAX_HOURS = 24
MAX_PIXELS = 8192 * 4320


@dataclass(frozen=True)
class Media:
    """What a file holds."""

    path: Path
    origin: float
    """The stamp that counts as time 0."""
    duration: float
    has_audio: bool
    size: tuple[int, int] | None
    """Width and height of the upright picture in square pixels, or `None` without video."""
    truncated: bool

    def span(self, line: Line) -> tuple[float, float]:
        """A line's start and end. One without times covers the whole file."""
        return line.start or 0.0, self.duration if line.end is None else line.end

    def scene(self, lines: list[Line]) -> Scene:
        """A scene of this recording, with a warning if the file is not whole."""
        scene = Scene(
            id=self.path.stem, source=self.path, kind="recording", size=self.size, duration=self.duration
        )
        scene.lines = lines
        if self.truncated:
            scene.warnings.append(f"the file is truncated; its first {self.duration:.1f} s were read")
        return scene


def probe(path: Path) -> Media:
    """Look through a file without decoding it. Raises `InputError` if nothing in it can be played."""
    require_file(path)
    stat = path.stat()
    return _probe(path.absolute(), stat.st_size, stat.st_mtime_ns)


@functools.lru_cache(maxsize=2**15)
def _probe(path: Path, size: int, modified: int) -> Media:
    with open_container(path) as container:
        audio, video = main_stream(container, "audio"), main_stream(container, "video")
        if not audio and not video:
            raise InputError(path, "holds no video or audio that can be decoded")
        if video and video.width * video.height > MAX_PIXELS:
            raise InputError(path, f"frames of {video.width} x {video.height} are past the limit of 8K")
        aspect = float(video.sample_aspect_ratio or 1) if video else 1.0
        stated = (container.duration or 0) / av.time_base
        _check_length(path, stated)
        origin, duration, broken_off = _extent(container, video)
        _check_length(path, duration)
        # A bare stream's length is a guess from its bit rate. An MP3 with a header also has a delay.
        guessed = container.format.name in ("aac", "ac3", "amr", "eac3", "mp3") and origin == 0
    # Some containers state their end and others their length.
    cut_short = not guessed and stated - max(origin, 0) > duration + max(0.5, 0.02 * duration)
    media = Media(path, origin, round(duration, 3), False, None, broken_off or cut_short)
    has_audio = bool(audio) and _first_frame(media, "audio") is not None
    picture = _upright_size(media, aspect) if video else None
    if not has_audio and not picture:
        raise InputError(path, "nothing in it decodes; the file is damaged or truncated")
    return replace(media, has_audio=has_audio, size=picture)


def _extent(container: InputContainer, video: Any) -> tuple[float, float, bool]:
    """The first stamp, the length that the packets cover, and whether the last one is broken."""
    origin, end, broken_off = (container.start_time or 0) / av.time_base, -math.inf, False
    for packet in packets(container, list(container.streams)):
        if packet.pts is not None and packet.time_base and packet.stream.type in ("audio", "video"):
            time = float(packet.pts * packet.time_base)
            if video and packet.stream.index == video.index and time >= 0:
                origin = min(origin, time)  # FFmpeg can overlook a picture that precedes the sound
            end = max(end, time + float((packet.duration or 0) * packet.time_base))
            broken_off = packet.is_corrupt
    return origin, max(0.0, end - origin), broken_off


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(path, f"it lasts {seconds / 3600:.0f} hours, past the limit of {MAX_HOURS}")


def _upright_size(media: Media, aspect: float) -> tuple[int, int] | None:
    frame = _first_frame(media, "video")
    if frame is None:
        return None
    width, height = max(1, round(frame.width * aspect)), frame.height
    return (height, width) if quarter_turns(frame) % 2 else (width, height)


def _first_frame(media: Media, kind: str) -> Any:
    with Decoder(media.path, media.origin, kind) as decoder:
        return next((frame for _, frame in decoder.frames(0.0)), None)
