"""`emanata read` on a table of short clips with no text, against faster-whisper on them all in one file.

    python -m benchmarks.speed.clips DATA [--clips 120] [--split test]

The clips are drawn from CREMA-D, and last about 2.5 seconds. Their true words give both sides' error rates.
"""

import csv
import json
import random
import re
import tempfile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.io import wavfile

from benchmarks.recording.common import parser, whole_audio
from benchmarks.speed.processes import cold_environment, report, timed, timed_whisper
from emanata import Script
from emanata.recording.media import SAMPLE_RATE


def words(text):
    return re.findall(r"[a-z']+", text.lower().replace("11", "eleven"))


def error_rate(true, heard):
    errors = sum(map(Levenshtein.distance, map(words, true), map(words, heard)))
    return errors / len(words(" ".join(true)))


def main(data, clips, split, scratch):
    folder = data.resolve() / "emotion" / "crema-d"
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        rows = random.Random(0).sample([row for row in csv.DictReader(file) if row["split"] == split], clips)
    files, true = [folder / row["file"] for row in rows], [row["text"] for row in rows]
    (table := scratch / "clips.csv").write_text("\n".join(["file", *map(str, files)]), encoding="utf-8")
    joined = scratch / "joined.wav"
    wavfile.write(joined, SAMPLE_RATE, np.concatenate(list(map(whole_audio, files))))
    environment = cold_environment(scratch)
    stock = timed_whisper(joined, scratch / "stock.json", environment)
    ours = timed(["-m", "emanata", "read", table, "-o", scratch / "out"], environment)
    heard = [line.text for line in Script.load(scratch / "out" / "script.json").lines()]
    theirs = "".join(json.loads((scratch / "stock.json").read_bytes()))
    print(f"word errors: {error_rate(true, heard):.1%}, against {error_rate([' '.join(true)], [theirs]):.1%}")
    report("emanata read", ours, "faster-whisper", stock)


if __name__ == "__main__":
    arguments = parser(__doc__.splitlines()[0])
    arguments.add_argument("--clips", type=int, default=120)
    arguments.add_argument("--split", default="test")
    with tempfile.TemporaryDirectory() as temporary:
        main(**vars(arguments.parse_args()), scratch=Path(temporary))
