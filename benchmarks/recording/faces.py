"""How often a line gets the face that speaks it, in videos put together from the talks."""

import tempfile
from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from benchmarks.recording.common import parser, steady_frames, talk, truth_at
from emanata.recording import RecordingOptions, read_recording
from emanata.recording.media import Sound, read_audio
from emanata.recording.speech.activity import speech_stretches
from tests.recording.making import write_recording

SECONDS, FRAME_RATE, HEIGHT = 43, 25, 240
SHORTEST_TURN = 4
OPTIONS = RecordingOptions(speech_model="tiny", language="en")


def take_turns(talks):
    """One soundtrack at a time, each held to its speaker's next pause."""
    pauses = [[stretch.end for stretch in speech_stretches(Sound(one), 0, SECONDS)] for one in talks]
    edges = [0.0]
    while edges[-1] < SECONDS:
        later = (end for end in pauses[(len(edges) - 1) % 2] if end > edges[-1] + SHORTEST_TURN)
        edges.append(min(next(later, SECONDS), SECONDS))
    turns = [(start, end, index % 2) for index, (start, end) in enumerate(pairwise(edges))]
    return turns, np.concatenate([read_audio(talks[side], start, end) for start, end, side in turns])


def read(path, pictures, audio):
    write_recording(path, ((tick / FRAME_RATE, image) for tick, image in enumerate(pictures)), audio)
    return read_recording(path, OPTIONS).lines


def side_by_side(talks, path):
    """Both mouths move throughout, so only their timing against the sound tells them apart."""
    turns, audio = take_turns(talks)
    left, right = (list(steady_frames(one, 0, SECONDS, FRAME_RATE, HEIGHT)) for one in talks)
    for line in read(path, map(np.hstack, zip(left, right, strict=True)), audio):
        side = line.face and int(np.median(line.face.boxes, axis=0)[0] > left[0].shape[1])
        yield truth_at(turns, line), side


def off_screen(talks, path):
    """Only the first talk is shown, its mouth moving through the other's turns too."""
    turns, audio = take_turns(talks)
    for line in read(path, steady_frames(talks[0], 0, SECONDS, FRAME_RATE, HEIGHT), audio):
        yield None if truth_at(turns, line) else 0, line.face and 0


def report(name, outcomes):
    right = sum(truth == found for truth, found in outcomes)
    missed = sum(truth is not None and found is None for truth, found in outcomes)
    constant = Counter(truth for truth, _ in outcomes).most_common(1)[0][1]
    count = len(outcomes)
    print(
        f"{name}: {right / count:.1%} of {count} lines ({missed} missed a face); "
        f"one answer {constant / count:.1%}"
    )


def main(data, folder):
    talks = [talk(data, number) for number in (1, 2, 3, 4)]
    path = folder / "scene.mp4"
    pairs = {pair: list(side_by_side([talks[i] for i in pair], path)) for pair in combinations(range(4), 2)}
    report("side by side", [outcome for outcomes in pairs.values() for outcome in outcomes])
    report("  the two test talks", pairs[2, 3])
    report(
        "one off screen", [found for pair in pairwise([*talks, talks[0]]) for found in off_screen(pair, path)]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(parser(__doc__).parse_args().data, Path(scratch))
