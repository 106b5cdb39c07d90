"""A video's frames, upright and in RGB."""

import functools
import math
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from emanata.pretrained.threads import thread_count
from emanata.recording.media.container import StreamDecoder, quarter_turns
from emanata.recording.media.probing import Media

WORKING_SIDE = 1920  # larger frames are scaled down as they are decoded
WORTH_SEEKING = 10.0  # seconds ahead; nearer frames are reached sooner by decoding on

# Colour matrices, by their numbers in ITU-T H.273. FFmpeg's scaler refuses all but the plain ones.
_PLAIN_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}
_YCGCO_MATRICES = {8, 16, 17}
_UNSPECIFIED, _BT2020 = 2, 9
_YCGCO_TO_RGB = np.array([[1, 1, 1], [-1, 1, -1], [1, 0, -1]], np.float32)


def video_frames(
    media: Media, start: float, end: float, rate: float, threads: int | None = None
) -> Iterator[tuple[float, np.ndarray]]:
    """Upright RGB frames with their own times: the first that is shown in each tick of a `rate` clock."""
    reformatter, last_tick = VideoReformatter(), -1
    with StreamDecoder(media.path, media.parts, "video", threads=threads or thread_count()) as decoder:
        for time, frame in decoder.frames(start):
            if time >= end:
                return
            tick = int(time * rate + 1e-6)
            if time >= start and tick > last_tick:
                last_tick = tick
                yield time, _upright(media, frame, reformatter)


def frames_at(media: Media, times: Iterable[float]) -> Iterator[np.ndarray]:
    """The upright RGB frame on show at each of some rising times."""
    reformatter, reached = VideoReformatter(), -math.inf
    with StreamDecoder(media.path, media.parts, "video", threads=thread_count()) as decoder:
        for wanted in times:
            if wanted > reached + WORTH_SEEKING:
                frames = decoder.frames(wanted)
                # The last part of a joined file may have no picture.
                upcoming_time, upcoming = next(frames, None) or next(frames := decoder.frames(0.0))
                shown = upcoming
            while upcoming_time <= wanted:
                shown = upcoming
                upcoming_time, upcoming = next(frames, (math.inf, None))
            reached = wanted
            yield _upright(media, shown, reformatter)


def _upright(media: Media, frame: av.VideoFrame, reformatter: VideoReformatter) -> np.ndarray:
    assert media.size is not None
    scale, turns = min(1.0, WORKING_SIDE / max(media.size)), quarter_turns(frame)
    width, height = (max(1, round(side * scale)) for side in media.size[:: -1 if turns % 2 else 1])
    return np.ascontiguousarray(np.rot90(_rgb(frame, width, height, reformatter), turns))


def _rgb(frame: av.VideoFrame, width: int, height: int, reformatter: VideoReformatter) -> np.ndarray:
    scaled = functools.partial(reformatter.reformat, frame, width, height, interpolation="AREA", threads=1)
    matrix = frame.colorspace
    if matrix in _PLAIN_MATRICES:
        return scaled(format="rgb24").to_ndarray()
    # Constant luminance and its kin are near enough to plain BT.2020 for cuts, faces and key frames.
    frame.colorspace = _BT2020 if matrix > _BT2020 else _UNSPECIFIED
    try:
        if matrix not in _YCGCO_MATRICES:
            return scaled(format="rgb24").to_ndarray()
        planes = scaled(format="yuv444p", src_color_range=frame.color_range, dst_color_range="JPEG")
        centred = planes.to_ndarray().transpose(1, 2, 0) - np.array([0, 128, 128], np.float32)
        return (centred @ _YCGCO_TO_RGB).round().clip(0, 255).astype(np.uint8)
    finally:
        frame.colorspace = matrix  # the same frame may be asked for again
