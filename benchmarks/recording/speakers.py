"""How many lines get the right speaker, in conversations spliced from people the model never heard.

Two to four people of one corpus take turns of one to three sentences, eight sentences each. In a
`steady` conversation each keeps to one emotion; in a `mixed` one every sentence has its own.
"""

import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.recording.common import parser, talk, truth_at, whole_audio
from emanata.recording import RecordingOptions, read_recording
from emanata.recording.media import Sound
from emanata.recording.speech.activity import speech_stretches
from emanata.recording.table import load_table
from tests.recording.making import RATE, write_recording

SENTENCES = 8
OPTIONS = RecordingOptions(speech_model="tiny", language="en")


def acted_parts(rows, count, steady, chance):
    by_speaker = defaultdict(list)
    for row in rows:
        by_speaker[row.speaker].append(row)
    parts = []
    for speaker in chance.sample(sorted(by_speaker), min(count, len(by_speaker))):
        mood = chance.choice(by_speaker[speaker]).emotion
        own = [row for row in by_speaker[speaker] if row.emotion == mood or not steady]
        parts.append([whole_audio(row.file) for row in chance.sample(own, min(SENTENCES, len(own)))])
    return parts


def talk_parts(stretches, count, chance):
    return [chance.sample(own, SENTENCES // 2) for own in chance.sample(stretches, count)]


def splice(parts, chance, path):
    """Write the conversation, and return its (start, end, person) turns."""
    pieces, turns, person = [], [], None
    while any(parts):
        person = chance.choice(
            [other for other, left in enumerate(parts) if left and other != person] or [person]
        )
        for _ in range(min(chance.randint(1, 3), len(parts[person]))):
            pieces.append(parts[person].pop())
            start = turns[-1][1] if turns else 0.0
            turns.append((start, start + len(pieces[-1]) / RATE, person))
    write_recording(path, audio=np.concatenate(pieces))
    return turns


def write_subtitles(turns, path):
    def clock(seconds):
        return f"{int(seconds // 60):02}:{seconds % 60:06.3f}"

    path.write_text("WEBVTT\n\n" + "".join(f"{clock(a)} --> {clock(b)}\nWords.\n\n" for a, b, _ in turns))


def score(turns, lines):
    """Lines right under the best pairing of labels with people, lines of the commonest person, and all."""
    table = contingency_matrix(
        [truth_at(turns, line) for line in lines], [line.speaker or "" for line in lines]
    )
    return np.array([table[linear_sum_assignment(-table)].sum(), table.sum(axis=1).max(), table.sum()])


def report(name, conversations, chance, folder, subtitled):
    found, given, counted, path = np.zeros(3), np.zeros(3), [], folder / "conversation.wav"
    for parts in conversations:
        turns = splice(parts, chance, path)
        if subtitled:
            write_subtitles(turns, path.with_suffix(".vtt"))
        lines = read_recording(path, OPTIONS).lines
        found += score(turns, lines)
        given += score(turns, read_recording(path, replace(OPTIONS, speakers=len(parts))).lines)
        counted.append(len({line.speaker for line in lines}) == len(parts))
    print(
        f"{name}: {found[2]:.0f} lines; number found {found[0] / found[2]:.1%}, "
        f"given {given[0] / given[2]:.1%}, one speaker {found[1] / found[2]:.1%}; "
        f"number right in {sum(counted)} of {len(counted)}",
        flush=True,
    )


def main(data, split, count, subtitled, folder):
    chance = random.Random(0)
    sizes = list(islice(cycle((2, 3, 4)), count))
    for corpus, chosen in (("crema-d", sizes), ("ravdess", sizes[: max(3, count // 4)])):
        rows = [row for row in load_table(data / "emotion" / corpus / "labels.csv") if row.split == split]
        for style in ("steady", "mixed"):
            conversations = (acted_parts(rows, size, style == "steady", chance) for size in chosen)
            report(f"{corpus}, {style}", conversations, chance, folder, subtitled)
    stretches = [
        [part.audio for part in speech_stretches(Sound(talk(data, number)), 0, 90)] for number in (1, 2, 3, 4)
    ]
    report("talks", (talk_parts(stretches, size, chance) for size in sizes[:3]), chance, folder, subtitled)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--split", default="test", choices=["valid", "test"])
    arguments.add_argument("--conversations", type=int, default=6)
    arguments.add_argument("--subtitled", action="store_true", help="give the times of the sentences")
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(chosen.data, chosen.split, chosen.conversations, chosen.subtitled, Path(scratch))
