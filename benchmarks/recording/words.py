"""Word error rate on the labelled rows of the talks, and words invented where nobody speaks."""

import tempfile
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from benchmarks.recording.common import parser, whole_audio
from emanata.recording import RecordingOptions, read_recording
from emanata.recording.speech.whisper import load_whisper, model_folder
from emanata.recording.table import load_table
from emanata.script.text import fold
from tests.recording.making import RATE, silence, tone, write_recording

OPTIONS = RecordingOptions(faces=False)


def alone(audio, language="en"):
    """faster-whisper by itself, without the sampling that would make runs differ."""
    model = load_whisper(model_folder(OPTIONS.speech_model))
    segments, _ = model.transcribe(audio, language, word_timestamps=True, temperature=0)
    return [(word.word, word.start, word.end) for segment in segments for word in segment.words]


def ours(path):
    return [(w.text, w.start, w.end) for line in read_recording(path, OPTIONS).lines for w in line.words]


def error_rate(rows, heard):
    errors = total = 0
    for row in rows:
        said = " ".join(
            text for text, start, end in heard[row.file] if row.start <= (start + end) / 2 <= row.end
        )
        truth, found = (fold(text.replace("-", " ")).split() for text in (row.text, said))
        errors, total = errors + Levenshtein.distance(truth, found), total + len(truth)
    return f"{errors / total:.1%} of {total} words"


def wordless_minutes():
    random = np.random.default_rng(0)
    hiss = random.normal(0, 0.1, 60 * RATE)
    rumble = np.fft.irfft(np.fft.rfft(hiss) / np.sqrt(np.arange(1, 30 * RATE + 2)))
    notes = 220 * 2 ** (random.integers(0, 18, 150) / 12)
    melody = [
        sum(tone(0.4, note * part, 0.2 / part) for part in (1, 2, 3, 4)) * np.hanning(6400) for note in notes
    ]
    return {
        "silence": silence(60),
        "white noise": hiss,
        "pink noise": 0.1 * rumble / rumble.std(),
        "a tone": tone(60),
        "a melody": np.concatenate(melody),
    }


def main(data, folder):
    rows = load_table(data / "emotion" / "talks" / "labels.csv")
    files = sorted({row.file for row in rows})
    print("Emanata:", error_rate(rows, {file: ours(file) for file in files}))
    print("recogniser alone:", error_rate(rows, {file: alone(whole_audio(file)) for file in files}))
    for name, audio in wordless_minutes().items():
        path = write_recording(folder / f"{name}.wav", audio=audio)
        # Left alone with a pitched sound, the recogniser runs on for minutes.
        baseline = "not run" if name in ("a tone", "a melody") else len(alone(whole_audio(path)))
        print(f"{name}: {len(ours(path))} words; recogniser alone {baseline}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(parser(__doc__).parse_args().data, Path(scratch))
