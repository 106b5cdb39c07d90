"""Write a corpus whose label depends on topic and speaking style together, and on neither alone.

A lively voice is happy about cooking and angry about money; a level voice is the other way round.

    python benchmarks/emotion_made_up.py made-up
    emanata train emotion made-up/labels.csv -o made-up/model --plain --topics 2
    emanata eval emotion made-up/labels.csv --model made-up/model --ablations
"""

import csv
import sys
from pathlib import Path

import numpy as np
from scipy.io import wavfile

RATE = 16_000
WORDS = {
    "cooking": ["soup", "oven", "flour", "butter", "garlic", "spoon", "bread", "onion", "pepper", "stew"],
    "money": ["bank", "loan", "tax", "rent", "wage", "price", "fund", "debt", "coin", "budget"],
}
SPLITS = ("train", "train", "train", "valid", "test")
LINES_A_SPEAKER = 4


def hum(pitch: float, lively: bool, generator: np.random.Generator) -> np.ndarray:
    times = np.arange(int(0.6 * RATE)) / RATE
    swing = (0.35 if lively else 0.03) * generator.uniform(0.7, 1.3)
    melody = pitch * 2 ** (swing * np.sin(2 * np.pi * (generator.uniform(2, 4) * times + generator.random())))
    phase = 2 * np.pi * np.cumsum(melody) / RATE
    return sum(0.1 * np.sin(harmonic * phase) / harmonic for harmonic in (1, 2, 3)).astype(np.float32)


def write_corpus(folder: Path, speakers: int = 100, pitches: tuple[int, int] = (110, 240)) -> Path:
    generator = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    rows = [("file", "speaker", "split", "text", "emotion")]
    for speaker in range(speakers):
        lively, pitch = speaker % 2 == 0, generator.uniform(*pitches)
        for line in range(LINES_A_SPEAKER):
            topic, name = list(WORDS)[line % 2], f"{speaker}-{line}.wav"
            wavfile.write(folder / name, RATE, hum(pitch, lively, generator))
            text = " ".join(generator.choice(WORDS[topic], 6))
            emotion = "happy" if lively == (topic == "cooking") else "angry"
            rows.append((name, f"speaker{speaker}", SPLITS[speaker % len(SPLITS)], text, emotion))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "labels.csv"


if __name__ == "__main__":
    print(write_corpus(Path(sys.argv[1])))
