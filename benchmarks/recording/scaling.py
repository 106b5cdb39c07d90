"""CPU time and peak memory of reading a video, and one ten times as long.

The video is 320 x 240 at 8 frames/s: ten seconds of one of two talks in turn, then twenty of a silent blank
card. No two stretches have the same samples, so nothing comes from the cache. The recogniser is `tiny`.
"""

import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.recording.common import parser, steady_frames, talk
from emanata.recording import RecordingOptions, read_recording
from emanata.recording.media import read_audio
from emanata.recording.signals import line_signals
from tests.recording.making import at_rate, plain, silence, write_recording

TURN, SPOKEN, FRAME_RATE = 30, 10, 8
OPTIONS = RecordingOptions(speech_model="tiny")


def make_video(data, minutes, path):
    random = np.random.default_rng(minutes)
    talks = [talk(data, 2), talk(data, 4)]
    pictures = [[image[:, :320] for image in steady_frames(one, 1, SPOKEN, FRAME_RATE, 240)] for one in talks]
    sounds = [np.concatenate([read_audio(one, 1, 1 + SPOKEN), silence(TURN - SPOKEN)]) for one in talks]
    audio = np.concatenate(
        [sounds[turn % 2] * random.uniform(0.6, 1) for turn in range(minutes * 60 // TURN)]
    )

    def picture(time):
        turn, within = divmod(time, TURN)
        return pictures[int(turn) % 2][round(within * FRAME_RATE)] if within < SPOKEN else plain(0, 320, 240)

    write_recording(path, at_rate(picture, minutes * 60, FRAME_RATE), audio)


def measure(path):
    """Read a video and take every line's signals, with an empty feature cache and the libraries loaded."""
    read_recording(path.with_stem("warm-up"), OPTIONS)
    started = time.process_time()
    scene = read_recording(path, OPTIONS, path.parent / "frames")
    faces = sum(signals.face is not None for signals in line_signals(scene, scene.lines))
    speakers = {line.speaker for line in scene.lines}
    found = f"{len(scene.lines)} lines, {faces} with a face, {len(speakers)} speakers"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    return time.process_time() - started, peak, f"{found}, {len(scene.panels)} shots"


def prepare(data, folder):
    """Convert the recogniser, which would otherwise count towards the first run's memory."""
    audio = read_audio(talk(data, 1), 1, 4)
    read_recording(write_recording(folder / "warm-up.mp4", audio=audio), OPTIONS)


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(data, minutes, folder):
    os.environ["EMANATA_CACHE"] = str(folder / "cache")
    in_fresh_process(prepare, data, folder)
    results = []
    for length in (minutes // 10, minutes):
        in_fresh_process(make_video, data, length, folder / f"{length}.mp4")
        seconds, peak, found = in_fresh_process(measure, folder / f"{length}.mp4")
        print(f"{length} min: {seconds:.1f} CPU-s, peak {peak:.0f} MB; {found}", flush=True)
        results.append((seconds, peak))
    print("ratio: time {:.2f}, memory {:.2f}".format(*np.divide(results[1], results[0])))


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--minutes", type=int, default=60, help="the longer video's length")
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(chosen.data, chosen.minutes, Path(scratch))
