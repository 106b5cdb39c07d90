"""Streaming decode. Times are seconds from the start of the file, taken from presentation stamps."""

import functools
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from emanata.errors import InputError
from emanata.files import require_file
from emanata.pretrained.threads import thread_count
from emanata.script import Line, Scene

SAMPLE_RATE = 16_000
MAX_HOURS = 24
MAX_PIXELS = 8192 * 4320
WORKING_SIDE = 1920  # larger frames are scaled down as they are decoded
WORTH_SEEKING = 10.0  # seconds ahead; nearer frames are reached sooner by decoding on
STAMP_TOLERANCE = 0.06  # a larger step in the audio's stamps is a gap, not rounding

# Only containers that hold their own media. Playlists (HLS, DASH, concat, SDP) point elsewhere.
DEMUXERS = "aac,ac3,aiff,amr,asf,au,avi,caf,dv,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,w64,wav,wv"
SUFFIXES = frozenset(
    {".3gp", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
    | {".ogv", ".ts", ".vob", ".webm", ".wmv", ".aac", ".ac3", ".aif", ".aiff", ".amr", ".au", ".caf"}
    | {".flac", ".m4a", ".m4b", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".w64", ".wav", ".wma", ".wv"}
)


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


def audio_chunks(media: Media, start: float = 0.0) -> Iterator[np.ndarray]:
    """Mono samples from `start` on, in short pieces. Silence fills a late start and any gaps."""
    if start > media.duration:  # a seek past the end can fail, and the whole file would be decoded
        return
    position, last = round(start * SAMPLE_RATE), round((media.duration + 1) * SAMPLE_RATE)
    started = False
    for time, samples in _resampled(_frames(media, "audio", start)):
        ahead = min(round(time * SAMPLE_RATE), last) - position
        if not started and ahead < 0:
            samples = samples[-ahead:]
        elif not started or ahead > STAMP_TOLERANCE * SAMPLE_RATE:
            for filled in range(0, ahead, SAMPLE_RATE):
                yield np.zeros(min(SAMPLE_RATE, ahead - filled), np.float32)
            position += ahead
        if len(samples):
            started = True
            position += len(samples)
            yield samples


def read_audio(media: Media, start: float, end: float) -> np.ndarray:
    """Mono samples between two times; fewer if the sound ends first."""
    wanted = max(0, round((end - start) * SAMPLE_RATE))
    pieces, count = [np.zeros(0, np.float32)], 0
    for piece in audio_chunks(media, start):
        pieces.append(piece)
        count += len(piece)
        if count >= wanted:
            break
    return np.concatenate(pieces)[:wanted]


def video_frames(media: Media, start: float, end: float, rate: float) -> Iterator[tuple[float, np.ndarray]]:
    """Upright RGB frames with their own times: the first that is shown in each tick of a `rate` clock."""
    reformatter, last_tick = VideoReformatter(), -1
    for time, frame in _frames(media, "video", start):
        if time >= end:
            return
        tick = int(time * rate + 1e-6)
        if time >= start and tick > last_tick:
            last_tick = tick
            yield time, _upright(media, frame, reformatter)


def frames_at(media: Media, times: Iterable[float]) -> Iterator[np.ndarray]:
    """The upright RGB frame on show at each of some rising times."""
    reformatter, reached = VideoReformatter(), -math.inf
    for wanted in times:
        if wanted > reached + WORTH_SEEKING:
            frames = _frames(media, "video", wanted)
            upcoming_time, upcoming = next(frames)
            shown = upcoming
        while upcoming_time <= wanted:
            shown = upcoming
            upcoming_time, upcoming = next(frames, (math.inf, None))
        reached = wanted
        yield _upright(media, shown, reformatter)


def _upright(media: Media, frame: av.VideoFrame, reformatter: VideoReformatter) -> np.ndarray:
    assert media.size is not None
    scale, turns = min(1.0, WORKING_SIDE / max(media.size)), _quarter_turns(frame)
    width, height = (max(1, round(side * scale)) for side in media.size[:: -1 if turns % 2 else 1])
    image = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.ascontiguousarray(np.rot90(image.to_ndarray(), turns))


def _open(path: Path) -> InputContainer:
    limits = {"format_whitelist": DEMUXERS, "protocol_whitelist": "file"}
    try:
        return av.open(str(path), container_options=limits, metadata_errors="replace")
    except PermissionError as error:
        raise InputError(path, "no permission to read it") from error
    except av.error.ArgumentError as error:  # FFmpeg's answer to a format that is not on the list
        raise InputError(path, "not a video or audio file (playlists are not followed)") from error
    except av.FFmpegError as error:
        raise InputError(path, "not a video or audio file, or too damaged or truncated to open") from error


def _stream(container: InputContainer, kind: str) -> Any:
    """The default stream of a kind, else the first. Cover art is not video."""
    usable = [
        stream
        for stream in container.streams
        if stream.type == kind and stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]
    return max(usable, key=lambda stream: bool(stream.disposition & Disposition.default), default=None)


def _packets(container: InputContainer, streams: list[Any]) -> Iterator[av.Packet]:
    with suppress(av.FFmpegError):  # a damaged file ends here, and `probe` reports that
        yield from container.demux(streams)


@functools.lru_cache(maxsize=2**15)
def _probe(path: Path, size: int, modified: int) -> Media:
    with _open(path) as container:
        audio, video = _stream(container, "audio"), _stream(container, "video")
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
    has_audio = bool(audio) and next(_frames(media, "audio", 0.0), None) is not None
    picture = _upright_size(media, aspect) if video else None
    if not has_audio and not picture:
        raise InputError(path, "nothing in it decodes; the file is damaged or truncated")
    return replace(media, has_audio=has_audio, size=picture)


def _extent(container: InputContainer, video: Any) -> tuple[float, float, bool]:
    """The first stamp, the length that the packets cover, and whether the last one is broken."""
    origin, end, broken_off = (container.start_time or 0) / av.time_base, -math.inf, False
    for packet in _packets(container, list(container.streams)):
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
    for _, frame in _frames(media, "video", 0.0):
        width, height = max(1, round(frame.width * aspect)), frame.height
        return (height, width) if _quarter_turns(frame) % 2 else (width, height)
    return None


def _quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def _frames(media: Media, kind: str, start: float) -> Iterator[tuple[float, Any]]:
    """Decoded frames that begin at or before `start`, where the stream does."""
    for lead in (0.5, 20.0):  # decoders need a run-up, and a seek without an index can land late
        if start > lead:
            frames = _decode(media, kind, start - lead)
            first = next(frames, None)
            if first and first[0] <= start:
                return chain([first], frames)
    return _decode(media, kind, None)


def _decode(media: Media, kind: str, seek: float | None) -> Iterator[tuple[float, Any]]:
    with _open(media.path) as container:
        stream, origin = _stream(container, kind), media.origin
        stream.codec_context.thread_count = thread_count()
        stream.codec_context.thread_type = "AUTO"
        if seek is not None:
            with suppress(av.FFmpegError):  # then we read from the start
                container.seek(int((origin + seek) / stream.time_base), stream=stream)
        for packet in _packets(container, [stream]):
            with suppress(av.FFmpegError):  # a damaged packet costs only itself
                frames: list[Any] = packet.decode()
                yield from ((frame.time - origin, frame) for frame in frames if frame.time is not None)


def _resampled(frames: Iterator[tuple[float, av.AudioFrame]]) -> Iterator[tuple[float, np.ndarray]]:
    resampler, form, time = None, None, 0.0
    for time, frame in frames:
        if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            # With integer output, FFmpeg scales the mix of several channels so that it cannot clip.
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        assert resampler is not None
        yield time, _samples(resampler.resample(frame))
    if resampler:
        yield time, _samples(resampler.resample(None))


def _samples(frames: list[av.AudioFrame]) -> np.ndarray:
    pieces = [np.zeros(0, np.int16), *(frame.to_ndarray()[0] for frame in frames)]
    return np.concatenate(pieces).astype(np.float32) / 32768
