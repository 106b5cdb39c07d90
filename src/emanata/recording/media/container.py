"""Opening a file with FFmpeg, and decoding one of its streams from any time on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import av
from av.container import InputContainer
from av.stream import Disposition

from emanata.errors import InputError

# Only containers that hold their own media. Playlists (HLS, DASH, concat, SDP) point elsewhere.
DEMUXERS = "aac,ac3,aiff,amr,asf,au,avi,caf,dv,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,w64,wav,wv"
SUFFIXES = frozenset(
    {".3gp", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf"}
    | {".ogv", ".ts", ".vob", ".webm", ".wmv", ".aac", ".ac3", ".aif", ".aiff", ".amr", ".au", ".caf"}
    | {".flac", ".m4a", ".m4b", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".w64", ".wav", ".wma", ".wv"}
)
# Kept open between stretches. The rest open quickly, or seek to other places once they have been read.
_KEPT_FORMATS = {"aac", "ac3", "avi", "eac3", "flv", "mov", "mp3"}
_KEPT_CODECS = {"aac", "ac3", "eac3", "mp3float"}  # a second decoder needs only their extradata
# PyAV 18 refuses a title that is not UTF-8 unless told otherwise. Later ones take it, and lack the option.
_ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}

_STRAY = 2.0  # seconds; a stamp so far from where it should be is damaged, or another part's

Frames = Iterator[tuple[float, Any]]


@dataclass(frozen=True)
class FilePart:
    """Bytes of a file whose stamps follow on. Most files are one part."""

    start: float
    """On the recording's clock."""
    duration: float
    origin: float
    """The stamp at `start`."""
    format: str | None = None
    """FFmpeg's name for the container, or `None` if the part is the whole file."""
    first_byte: int = 0
    stop_byte: int = 0
    shared_bytes: int = 0
    """How far into it packets of the part before can lie."""

    def holds(self, packet: av.Packet) -> bool:
        if self.format is None or packet.pts is None or not packet.time_base:
            return True
        is_early = packet.pos is not None and packet.pos <= self.shared_bytes and self.shared_bytes
        return (
            -_STRAY
            < packet.pts * packet.time_base - self.origin
            < _STRAY + (0 if is_early else self.duration)
        )


class StreamDecoder:
    """The sound or the picture of a file, asked for one stretch after another.

    The file stays open between them where it can, since opening an MP4, or seeking in an MP3 that has just
    been opened, takes time in step with its length.
    """

    def __init__(
        self, path: Path, parts: Sequence[FilePart], kind: str, number: int | None = None, threads: int = 1
    ) -> None:
        self._path, self._parts, self._kind, self._number, self._threads = path, parts, kind, number, threads
        self._container: InputContainer | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._container:
            self._container.close()
        self._container = None

    def frames(self, start: float) -> Frames:
        """Timed frames that begin at or before `start`, where the stream does. Earlier calls' frames end."""
        index = max(0, sum(part.start <= start for part in self._parts) - 1)
        later = (frame for part in self._parts[index + 1 :] for frame in self._opened_again(part, None))
        return chain(self._within(self._parts[index], start), later)

    def _within(self, part: FilePart, start: float) -> Frames:
        for lead in (0.5, 20.0):  # decoders need a run-up, and a seek without an index can land late
            if start - part.start > lead:
                frames = self._sought_again(part, start - lead) or self._opened_again(part, start - lead)
                first = next(frames, None)
                if first and first[0] <= start:
                    return chain([first], frames)
        return self._opened_again(part, None)

    def _opened_again(self, part: FilePart, time: float | None) -> Frames:
        self.close()
        self._container = container = open_container(self._path, part)
        stream = main_stream(container, self._kind, self._number)
        if stream is None:
            return iter(())
        stream.codec_context.thread_count = self._threads
        stream.codec_context.thread_type = "AUTO"
        if time is not None:
            _seek(part, stream, time)  # if that fails, we read from the start
        return _decoded(part, stream, stream.codec_context)

    def _sought_again(self, part: FilePart, time: float) -> Frames | None:
        if self._container is None or self._container.format.name.split(",")[0] not in _KEPT_FORMATS:
            return None
        stream = main_stream(self._container, self._kind, self._number)
        if stream.codec_context.name not in _KEPT_CODECS:
            return None
        # A used decoder keeps the state of its noise generator, so samples would depend on earlier requests.
        used, fresh = stream.codec_context, av.AudioCodecContext.create(stream.codec_context.name, "r")
        fresh.extradata, fresh.sample_rate, fresh.layout = used.extradata, used.sample_rate, used.layout
        return _decoded(part, stream, fresh) if _seek(part, stream, time) else None


def _seek(part: FilePart, stream: Any, time: float) -> bool:
    try:
        stream.container.seek(int((part.origin + time - part.start) / stream.time_base), stream=stream)
    except av.FFmpegError:
        return False
    return True


def _decoded(part: FilePart, stream: Any, codec: Any) -> Frames:
    shift = part.start - part.origin
    for packet in filter(part.holds, packets(stream.container, [stream])):
        with suppress(av.FFmpegError):  # a damaged packet costs only itself
            frames = codec.decode(packet)
            yield from ((frame.time + shift, frame) for frame in frames if frame.time is not None)


def open_container(path: Path, part: FilePart | None = None) -> InputContainer:
    """A file, or one part of it. Raises `InputError` if it is not media."""
    name, limits = str(path), {"format_whitelist": DEMUXERS, "protocol_whitelist": "file"}
    if part and part.format:
        name = f"subfile,,start,{part.first_byte},end,{part.stop_byte},,:file:{path}"
        limits["protocol_whitelist"] = "file,subfile"
    try:
        return av.open(name, "r", part.format if part else None, container_options=limits, **_ANY_METADATA)
    except PermissionError as error:
        raise InputError(path, "no permission to read it") from error
    except av.error.ArgumentError as error:  # FFmpeg's answer to a format that is not on the list
        raise InputError(path, "not a video or audio file (playlists are not followed)") from error
    except av.FFmpegError as error:
        raise InputError(path, "not a video or audio file, or too damaged or truncated to open") from error


def streams_of(container: InputContainer, kind: str) -> list[Any]:
    """The streams of a kind that have a decoder. Cover art is not video."""
    return [
        stream
        for stream in container.streams
        if stream.type == kind and stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]


def main_stream(container: InputContainer, kind: str, number: int | None = None) -> Any:
    """The stream of a kind with that number, from 1; else the default one; else the first."""
    usable = streams_of(container, kind)
    if number and number <= len(usable):
        return usable[number - 1]
    return max(usable, key=lambda stream: bool(stream.disposition & Disposition.default), default=None)


def packets(container: InputContainer, streams: list[Any]) -> Iterator[av.Packet]:
    # A damaged file ends here, and `probe` reports that. PyAV trips at the end over a stream that began late.
    with suppress(av.FFmpegError, IndexError):
        yield from container.demux(streams)


def quarter_turns(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4
