"""Conversations composed from read and acted speech, through rooms, phone lines, music and overlap.

Each person belongs to one split, and no sound is used twice within a conversation.
"""

import csv
import functools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import scipy

from benchmarks.recording.acoustics import RATE, coloured, in_room, music, noise, telephone, with_background
from benchmarks.recording.common import whole_audio
from emanata.recording.speech.activity import speech_spans

KINDS = ("call", "meeting", "drama", "monologue")
SPLITS = ("train", "valid", "test")


@dataclass
class Conversation:
    kind: str
    audio: np.ndarray
    turns: list[tuple[float, float, str]]


def conversation(data, split, number):
    """The same conversation for the same split and number. The kinds take turns."""
    rng = np.random.default_rng([SPLITS.index(split), number])
    kind = KINDS[number % len(KINDS)]
    count = {"call": 2, "meeting": rng.integers(3, 5), "drama": rng.integers(2, 7), "monologue": 1}[kind]
    seconds = rng.choice({"drama": [45, 70, 120], "monologue": [20, 60, 120]}.get(kind, [25, 30, 60]))
    acted = kind == "drama" or rng.random() < 0.35
    people = _cast(data, split, count, acted, kind == "drama" or rng.random() < 0.5, rng)
    tracks, turns = _take_turns(people, seconds, {"call": 0.25, "meeting": 0.35}.get(kind, 0.08), rng)
    setting = rng.choice(["call", "meeting", "drama", "studio"]) if kind == "monologue" else kind
    audio = _record(tracks, setting, rng)
    return Conversation(kind, (audio * rng.uniform(0.1, 0.9) / np.abs(audio).max()).astype(np.float32), turns)


@functools.cache
def _people(data, split):
    """The rows of each reader, and of each actor."""
    readers, actors = defaultdict(list), defaultdict(list)
    for folder, found in (("recordings/librispeech", readers), ("emotion/crema-d", actors)):
        with (data / folder / "labels.csv").open(encoding="utf-8") as table:
            for row in csv.DictReader(table):
                if row.get("split", split) == split:
                    found[row["speaker"]].append({**row, "file": data / folder / row["file"]})
    # The readers come with no split. Those with many clips are dealt out first, so that each split has some.
    ranked = sorted(readers, key=lambda name: (-len(readers[name]), name))
    deal = ("train", "valid", "test", "train")
    return {name: readers[name] for n, name in enumerate(ranked) if deal[n % 4] == split}, dict(actors)


def _cast(data, split, count, acted, moody, rng):
    """An iterator over the clips of each person. The first has the most to say."""
    rows = _people(data, split)[acted]
    talkative = [name for name in rows if len(rows[name]) > 1]
    first = rng.choice(talkative if count == 1 or rng.random() < 0.5 else list(rows))
    names = [first, *rng.choice([name for name in rows if name != first], count - 1, replace=False)]
    people = {}
    for name in names:
        own = [rows[name][n] for n in rng.permutation(len(rows[name]))]
        if acted and not moody:
            own = [row for row in own if row["emotion"] in ("neutral", "happy")]
        people[str(name)] = (_spoken(row["file"]) for row in own)
    return people


@functools.lru_cache(maxsize=4096)
def _spoken(path):
    """A clip without the silence around it, and without pauses over a third of a second."""
    audio = whole_audio(path)
    parts = [audio[first + 800 : stop - 800] for first, stop in speech_spans(audio)]
    audio = np.concatenate(parts) if parts else audio
    return audio * 0.05 / (audio.std() + 1e-6)


def _take_turns(people, seconds, overlap, rng):
    tracks = {name: np.zeros(round((seconds + 40) * RATE)) for name in people}
    waiting = {name: np.zeros(0) for name in people}
    shares = dict(zip(people, np.sort(rng.dirichlet([1.5] * len(people)))[::-1] + 0.05, strict=True))
    turns, time, last = [], rng.uniform(0, 1), None

    def say(name, start, length):
        while len(waiting[name]) < length * RATE and (clip := next(people[name], None)) is not None:
            waiting[name] = np.concatenate([waiting[name], np.zeros(rng.integers(RATE // 5)), clip])
        said, waiting[name] = np.split(waiting[name], [_dip(waiting[name], length)])
        if len(said) < RATE // 5:
            shares.pop(name, None)
            return start
        start = max([start] + [end + 0.1 for _, end, who in turns if who == name])
        at = round(start * RATE)
        tracks[name][at : at + len(said)] += said * 10 ** (rng.normal(0, 2.5) / 20)
        turns.append((round(start, 2), round(start + len(said) / RATE, 2), name))
        return turns[-1][1]

    def other():
        names = [name for name in shares if name != last] or list(shares)
        odds = np.array([shares[name] for name in names])
        return names[rng.choice(len(names), p=odds / odds.sum())]

    while time < seconds and shares:
        last = other()
        length = min(rng.lognormal(np.log(1.5 + 3 * shares[last]), 0.75), 14)
        end = say(last, time, max(length, 0.4))
        if len(shares) > 1 and end - time > 2 and rng.random() < overlap:  # a listener's short reply
            say(other(), rng.uniform(time + 0.5, end - 0.5), rng.uniform(0.3, 1.2))
        early = len(shares) > 1 and rng.random() < overlap
        time = max(
            time, end + (-min(rng.exponential(0.5), (end - time) / 2) if early else rng.exponential(0.45))
        )
    stop = round((max(end for _, end, _ in turns) + 0.3) * RATE)
    return [track[:stop] for track in tracks.values()], sorted(turns)


def _dip(audio, seconds):
    """The quietest sample near a time."""
    first, stop = round(max(seconds - 0.25, 0.25) * RATE), round((seconds + 0.25) * RATE)
    if len(audio) < stop + RATE // 4:
        return len(audio)
    return first + int(scipy.ndimage.uniform_filter1d(audio[first:stop] ** 2, 640).argmin())


def _record(tracks, setting, rng):
    if setting == "studio":
        return sum(tracks)
    if setting == "call":
        mix = sum(coloured(track, rng) * 10 ** (rng.uniform(-8, 0) / 20) for track in tracks)
        return telephone(with_background(mix, noise(len(mix), rng), rng.uniform(15, 35)))
    decay, (near, far) = (rng.uniform(0.2, 0.7), (12, -2)) if setting == "meeting" else (0.3, (20, 6))
    mix = 0
    for track in tracks:
        # People turn and lean, so each drifts between two paths to the microphone.
        direct = rng.uniform(far, near)
        paths = [in_room(coloured(track, rng, 2), decay, direct + rng.normal(0, 2), rng) for _ in range(2)]
        drift = np.sin(np.arange(len(track)) / RATE / rng.uniform(2, 6) + rng.uniform(0, 6)) ** 2
        mix = mix + (paths[0] * drift + paths[1] * (1 - drift)) * 10 ** (rng.uniform(-10, 0) / 20)
    if setting == "drama":
        swell = np.sin(np.arange(len(mix)) / RATE / rng.uniform(4, 12) + rng.uniform(0, 6)).clip(0)
        mix = with_background(mix, music(len(mix), rng) * (swell + 0.02), rng.uniform(6, 20))
    return with_background(mix, noise(len(mix), rng), rng.uniform(12, 35))
