"""`emanata feel` on a video, against faster-whisper alone with the same model and word times.

    python -m benchmarks.speed.feel DATA [--minutes 10] [--video FILE]

The video is the four talks joined, at 640 x 360 and 30 frames/s, with a face and speech throughout. They last
five minutes, so they come round again, each time more quietly, so that no stretch of sound is met twice.
Each side is a fresh process with an empty feature cache, and is free to use every core.
"""

import heapq
import tempfile
from contextlib import suppress
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from benchmarks.recording.common import parser, talk
from benchmarks.speed.processes import cold_environment, report, timed
from emanata import Script
from emanata.pretrained.threads import thread_count
from emanata.recording import RecordingOptions
from emanata.recording.media import SAMPLE_RATE, probe, read_audio
from emanata.recording.speech.whisper import model_folder

BAR = 2.5
WIDTH, HEIGHT, RATE = 640, 360, 30

STOCK = """
import sys
from faster_whisper import WhisperModel

model = WhisperModel(sys.argv[1], compute_type="int8", cpu_threads=int(sys.argv[2]))
for segment in model.transcribe(sys.argv[3], word_timestamps=True)[0]:
    print(segment.words)
"""


def make_video(data, seconds, path):
    """A short video takes the start of each talk."""
    talks = [talk(data, number) for number in (1, 2, 3, 4)]
    parts = [(media, min(int(media.duration) - 1, seconds // len(talks))) for media in talks]
    with av.open(path, "w") as file:
        picture = file.add_stream("libx264", RATE, {"preset": "ultrafast"}, width=WIDTH, height=HEIGHT)
        sound = file.add_stream("aac", SAMPLE_RATE, layout="mono")
        streams = picture_packets(parts, seconds, picture), sound_packets(parts, seconds, sound)
        for packet in heapq.merge(*streams, key=lambda packet: packet.pts * packet.time_base):
            file.mux(packet)


def picture_packets(parts, seconds, stream):
    """One round is encoded, and its packets are repeated."""
    frames = (frame for media, length in parts for frame in islice(boxed_frames(media), length * RATE))
    encoded = []
    for tick, frame in enumerate(frames):
        frame.pts, frame.pict_type = tick, av.video.frame.PictureType.NONE
        encoded += stream.encode(frame)
    for tick, original in enumerate(islice(cycle(encoded + stream.encode()), seconds * RATE)):
        packet = av.Packet(bytes(original))
        packet.stream, packet.is_keyframe, packet.time_base = stream, original.is_keyframe, Fraction(1, RATE)
        packet.pts = packet.dts = tick
        yield packet


def boxed_frames(media):
    with av.open(media.path) as file:
        graph = av.filter.Graph()
        steps = {"scale": f"-2:{HEIGHT}", "pad": f"{WIDTH}:{HEIGHT}:-1:-1", "fps": str(RATE)}
        source = graph.add_buffer(template=file.streams.video[0])
        graph.link_nodes(source, *(graph.add(*step) for step in steps.items()), graph.add("buffersink"))
        for frame in file.decode(video=0):
            graph.vpush(frame)
            with suppress(av.BlockingIOError):
                while True:
                    yield graph.vpull()


def sound_packets(parts, seconds, stream):
    once = np.concatenate([read_audio(media, 0, length) for media, length in parts])
    for at in range(0, seconds * SAMPLE_RATE, SAMPLE_RATE):
        rounds, place = divmod(at, len(once))
        samples = once[None, place : place + SAMPLE_RATE] * 0.8**rounds
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
        frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), at
        yield from stream.encode(frame)
    yield from stream.encode()


def main(video, scratch):
    model, out = model_folder(RecordingOptions.speech_model), scratch / "out"
    environment = cold_environment(scratch)
    stock = timed(["-c", STOCK, model, thread_count(), video], environment)
    ours = timed(["-m", "emanata", "feel", video, "-o", out], environment)
    lines = Script.load(out / "script.json").scenes[0].lines
    faces = sum("face" in line.feeling.used for line in lines if line.feeling)
    print(f"{probe(video).duration / 60:.1f} minutes: {len(lines)} lines, {faces} scored with a face")
    report("emanata feel", ours, "faster-whisper", stock, BAR)


if __name__ == "__main__":
    arguments = parser(__doc__.splitlines()[0])
    arguments.add_argument("--minutes", type=float, default=10)
    arguments.add_argument("--video", type=Path, help="time this file; if it is absent, make it and keep it")
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = chosen.video or Path(folder) / "talks.mp4"
        if not file.exists():
            make_video(chosen.data, round(60 * chosen.minutes), file)
        main(file, Path(folder))
