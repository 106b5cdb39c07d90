"""`emanata feel` on a video, against faster-whisper alone with the same model and word times.

    python -m benchmarks.speed.feel DATA [--seconds 80] [--video FILE]

The video is the openings of the four talks, at 1280 x 720 and 30 frames/s, with speech throughout. Every four
seconds it cuts between the speaker alone, beside one of the others, and beside two.
Each side is a fresh process with an empty feature cache, and is free to use every core.
"""

import heapq
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from benchmarks.recording.common import parser, steady_frames, talk
from benchmarks.speed.processes import cold_environment, report, timed, timed_whisper
from emanata import Script
from emanata.recording.media import SAMPLE_RATE, probe, read_audio

WIDTH, HEIGHT, RATE = 1280, 720, 30
SHOT = 4  # seconds


def make_video(data, seconds, path):
    talks = [talk(data, number) for number in (1, 2, 3, 4)]
    length = min(seconds // len(talks), *(int(media.duration) - 1 for media in talks))
    with av.open(path, "w") as file:
        picture = file.add_stream("libx264", RATE, {"preset": "veryfast"}, width=WIDTH, height=HEIGHT)
        sound = file.add_stream("aac", SAMPLE_RATE, layout="mono")
        streams = picture_packets(talks, length, picture), sound_packets(talks, length, sound)
        for packet in heapq.merge(*streams, key=lambda packet: packet.dts * packet.time_base):
            file.mux(packet)


def picture_packets(talks, length, stream):
    shots = [(speaker, start) for speaker in range(len(talks)) for start in range(0, length, SHOT)]
    tick = 0
    for number, (speaker, start) in enumerate(shots):
        shown = [talks[(speaker + other) % len(talks)] for other in range(1 + number % 3)]
        views = [steady_frames(media, start, min(SHOT, length - start), RATE, HEIGHT) for media in shown]
        for pictures in zip(*views, strict=True):
            frame = av.VideoFrame.from_ndarray(side_by_side(pictures), "rgb24")
            frame.pts, tick = tick, tick + 1
            yield from stream.encode(frame)
    yield from stream.encode()


def side_by_side(pictures):
    frame, share = np.zeros((HEIGHT, WIDTH, 3), np.uint8), WIDTH // len(pictures)
    for place, picture in enumerate(pictures):
        width = min(share, picture.shape[1])
        left, cut = place * share + (share - width) // 2, (picture.shape[1] - width) // 2
        frame[:, left : left + width] = picture[:, cut : cut + width]
    return frame


def sound_packets(talks, length, stream):
    samples = np.concatenate([read_audio(media, 0, length) for media in talks])
    for at in range(0, len(samples), SAMPLE_RATE):
        frame = av.AudioFrame.from_ndarray(samples[None, at : at + SAMPLE_RATE], "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), at
        yield from stream.encode(frame)
    yield from stream.encode()


def main(video, scratch):
    out = scratch / "out"
    environment = cold_environment(scratch)
    stock = timed_whisper(video, scratch / "stock.json", environment)
    ours = timed(["-m", "emanata", "feel", video, "-o", out], environment)
    lines = Script.load(out / "script.json").scenes[0].lines
    faces = sum("face" in line.feeling.used for line in lines if line.feeling)
    print(f"{probe(video).duration / 60:.1f} minutes: {len(lines)} lines, {faces} scored with a face")
    report("emanata feel", ours, "faster-whisper", stock)


if __name__ == "__main__":
    arguments = parser(__doc__.splitlines()[0])
    arguments.add_argument("--seconds", type=int, default=80)
    arguments.add_argument("--video", type=Path, help="time this file; if it is absent, make it and keep it")
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = chosen.video or Path(folder) / "talks.mp4"
        if not file.exists():
            make_video(chosen.data, chosen.seconds, file)
        main(file, Path(folder))
