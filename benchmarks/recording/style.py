"""How much the style code of a talk changes with the frame rate that it is saved at."""

import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.recording.common import parser, talk
from emanata.recording.media import probe, video_frames
from emanata.recording.signals import line_signals, style_code
from emanata.script import Line
from tests.recording.making import write_recording

SECONDS = 30


def clocks():
    uneven = np.cumsum(np.random.default_rng(0).choice([1, 1, 2, 3, 4], SECONDS * 30)) / 30
    steady = {f"{rate} frames/s": np.arange(SECONDS * rate) / rate for rate in (15, 24, 30)}
    return steady | {"variable": uneven[uneven < SECONDS]}


def code_at(times, frames, path):
    nearest = np.abs(times[:, None] - [time for time, _ in frames]).argmin(axis=1)
    write_recording(path, zip(times, (frames[index][1] for index in nearest), strict=True))
    scene = probe(path).scene([Line(id="0", text="")])
    return style_code([signals.face for signals in line_signals(scene, scene.lines)])


def difference(one, other):
    return np.linalg.norm(one - other) / min(np.linalg.norm(one), np.linalg.norm(other))


def main(data, folder):
    at_30 = {}
    for number in (2, 3, 4):  # talk 1 has only 15 frames/s to begin with
        frames = [(time - 2, image) for time, image in video_frames(talk(data, number), 2, 2 + SECONDS, 1000)]
        codes = {name: code_at(times, frames, folder / f"{name[:2]}.mp4") for name, times in clocks().items()}
        worst = max(combinations(codes, 2), key=lambda pair: difference(*map(codes.get, pair)))
        print(f"talk {number}: at most {difference(*map(codes.get, worst)):.1%} ({' against '.join(worst)})")
        at_30[number] = codes["30 frames/s"]
    between = [difference(*pair) for pair in combinations(at_30.values(), 2)]
    print(f"different talks: {min(between):.0%} to {max(between):.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(parser(__doc__).parse_args().data, Path(scratch))
