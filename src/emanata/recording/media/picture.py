"""A video's frames, upright and in RGB."""

import math
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from emanata.pretrained.threads import thread_count
from emanata.recording.media.container import Decoder, quarter_turns
from emanata.recording.media.probing import Media

WORKING_SIDE = 1920  # larger frames are scaled down as they are decoded
WORTH_SEEKING = 10.0  # seconds ahead; nearer frames are reached sooner by decoding on


def video_frames(
    media: Media, start: float, end: float, rate: float, threads: int | None = None
) -> Iterator[tuple[float, np.ndarray]]:
    """Upright RGB frames with their own times: the first that is shown in each tick of a `rate` clock."""
    reformatter, last_tick = VideoReformatter(), -1
    with Decoder(media.path, media.origin, "video", threads or thread_count()) as decoder:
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
    with Decoder(media.path, media.origin, "video", thread_count()) as decoder:
        for wanted in times:
            if wanted > reached + WORTH_SEEKING:
                frames = decoder.frames(wanted)
                upcoming_time, upcoming = next(frames)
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
    image = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.ascontiguousarray(np.rot90(image.to_ndarray(), turns))
