"""The clip tables that the emotion recipe makes from the sets: thinned, degraded, ordinary and still."""

import io
import json
from pathlib import Path

import av
import numpy as np
import pandas as pd
import scipy
from PIL import Image, ImageOps

from benchmarks.recording import acoustics
from benchmarks.recording.acoustics import RATE
from benchmarks.recording.common import whole_audio
from emanata.progress import track

# The share of GoEmotions' training rows kept, by label. Common labels have rows to spare, and rare ones none.
GOEMOTIONS_KEPT = {"happy": 0.11, "sad": 0.35, "angry": 0.25, "surprise": 0.12, "disgust": 0.8, "fear": 0.8}
NEUTRAL_KEPT, VALID_KEPT = 0.14, 0.2
CODECS = (("wav", "pcm_s16le", None), ("mp3", "libmp3lame", 24_000), ("opus", "libopus", 10_000))
LINE_SECONDS, SHORTEST_LINE, LINES_A_CLIP = 3.0, 1.2, 2
SPEAKERS_PER_TEST_SPEAKER = 4
STILL_FRAMES = 2  # the fewest from which a face is measured
FACES_A_LABEL = {"train": 400, "valid": 60, "test": 80}


def thinned(table: Path, out: Path) -> Path:
    """A copy of GoEmotions with fewer rows, so that comments do not outweigh speech."""
    rows = pd.read_csv(table, keep_default_na=False)
    shares = (rows[list(GOEMOTIONS_KEPT)].gt(0) * pd.Series(GOEMOTIONS_KEPT)).max(axis=1)
    shares = shares.where(shares > 0, NEUTRAL_KEPT).where(rows["split"] == "train", VALID_KEPT)
    return _saved(rows[np.random.default_rng(0).random(len(rows)) < shares], out / "goemotions.csv")


def degraded(table: Path, out: Path, counts: dict[str, int]) -> Path:
    """Copies of acted clips as they might come from a broadcast or a call. `counts` are by split."""
    name, rows = f"{table.parent.name}-degraded", pd.read_csv(table)
    (out / name).mkdir(exist_ok=True)
    copies = []
    for number, (split, count) in enumerate(counts.items()):
        own = rows[rows["split"] == split].sample(frac=1, random_state=0)
        for index in track(range(count), f"Degrading {table.parent.name}", unit="clip"):
            row, rng = own.iloc[index % len(own)], np.random.default_rng([number, index])
            suffix, codec, bits = CODECS[rng.integers(len(CODECS))]
            path = out / name / f"{split}-{index}.{suffix}"
            if not (audio := whole_audio(table.parent / row["file"])).any():
                continue
            if not path.exists():  # a container's serial number is random, and the cache goes by content
                _write(_degraded(audio, rng), path, codec, bits)
            # Each copy has a room of its own, so it tells nothing of its speaker's usual voice.
            copies.append({"file": path.relative_to(out), **row[["split", "text", "emotion"]]})
    return _saved(pd.DataFrame(copies), out / f"{name}.csv")


def _degraded(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    audio = scipy.signal.resample_poly(audio, int(rng.integers(18, 23)), 20)  # another throat
    if rng.random() < 0.6:
        audio = _foreign(audio, rng)
    audio = acoustics.coloured(audio, rng)
    if rng.random() < 0.4:
        audio = acoustics.in_room(audio, rng.uniform(0.15, 0.7), rng.uniform(0, 15), rng)
    if rng.random() < 0.35:
        audio = acoustics.with_background(audio, acoustics.music(len(audio), rng), rng.uniform(8, 22))
    if rng.random() < 0.5:
        audio = acoustics.with_background(audio, acoustics.noise(len(audio), rng), rng.uniform(12, 35))
    if rng.random() < 0.4:  # a broadcast's compressor
        level = np.sqrt(scipy.ndimage.uniform_filter1d(audio**2, RATE // 10).clip(0))
        audio = audio / (level + 0.3 * audio.std()) ** rng.uniform(0.3, 0.8)
    if rng.random() < 0.2:
        audio = acoustics.telephone(audio)
    return (0.7 * audio / np.abs(audio).max()).astype(np.float32)


def _foreign(audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same voice with no words that anyone knows: stretches of it in turn are played backwards."""
    cuts = np.cumsum(rng.uniform(0.15, 0.45, 1 + len(audio) * 7 // RATE) * RATE).astype(int)
    pieces = [piece for piece in np.split(audio, cuts) if len(piece)]
    return np.concatenate(
        [piece[::-1] * scipy.signal.windows.tukey(len(piece), min(1, 160 / len(piece))) for piece in pieces]
    )


def _write(audio: np.ndarray, path: Path, codec: str, bits: int | None) -> None:
    scratch = path.with_stem("unfinished")
    with av.open(scratch, "w") as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        stream.bit_rate = bits or 16 * RATE
        frame = av.AudioFrame.from_ndarray(audio[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    scratch.replace(path)


def ordinary_speech(recordings: Path, out: Path) -> Path:
    """Line-long stretches of read books and of meetings, with no labels."""
    books = pd.read_csv(recordings / "librispeech" / "labels.csv")
    turns = [
        (path := recordings / "librispeech" / file, 0.3, len(whole_audio(path)) / RATE, f"reader{speaker}")
        for file, speaker in books[["file", "speaker"]].to_numpy()
    ]
    for name, own in json.loads((recordings / "meetings" / "turns.json").read_text()).items():
        path = recordings / "meetings" / "clips" / name
        turns += [(path, start, end, f"{name}-{speaker}") for start, end, speaker in own]
    rows = [
        {"file": path.resolve(), "start": first, "end": min(first + LINE_SECONDS, end), "speaker": speaker}
        for path, start, end, speaker in turns
        for first in np.arange(start, end - SHORTEST_LINE, LINE_SECONDS)[:LINES_A_CLIP]
    ]
    table = pd.DataFrame(rows).round(2)
    held_out = pd.factorize(table["speaker"])[0] % SPEAKERS_PER_TEST_SPEAKER == 0
    return _saved(table.assign(split=np.where(held_out, "test", "train")), out / "ordinary-speech.csv")


def stills(faces: Path, out: Path) -> Path:
    """Some of FER2013's faces as short clips: as many of each emotion, and twice as many neutral."""
    rows = pd.read_parquet(faces).sample(frac=1, random_state=0)
    most = rows["split"].map(FACES_A_LABEL) * np.where(rows["emotion"] == "neutral", 2, 1)
    rows = rows[rows.groupby(["split", "emotion"]).cumcount() < most]
    (out / "fer2013").mkdir(exist_ok=True)
    for number, picture in rows["image"].items():
        # The face fills its picture, and the detector looks for one with room around it.
        face = Image.open(io.BytesIO(picture)).convert("L").resize((96, 96), Image.Resampling.BICUBIC)
        if not (path := out / "fer2013" / f"{number}.mkv").exists():
            _film(ImageOps.expand(face, 24, fill=128), path)
    rows = rows.assign(file=[f"fer2013/{number}.mkv" for number in rows.index])
    return _saved(rows[["file", "split", "emotion"]], out / "fer2013.csv")


def _film(picture: Image.Image, path: Path) -> None:
    scratch = path.with_stem("unfinished")
    with av.open(scratch, "w") as container:
        stream = container.add_stream("ffv1", 12, width=picture.width, height=picture.height, pix_fmt="gray")
        for _ in range(STILL_FRAMES):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), "gray")))
        container.mux(stream.encode(None))
    scratch.replace(path)


def _saved(rows: pd.DataFrame, path: Path) -> Path:
    rows.to_csv(path, index=False)
    return path
