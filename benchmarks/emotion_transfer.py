"""Judge the emotion recipe's choices on a corpus that the network never saw.

    python -m benchmarks.emotion_transfer DATA OUT

OUT is a folder for the recipe's tables. Each row fits the fusion network on the recipe's voices and faces,
less one acted corpus and less what the row names. The voice encoder is not tuned, so nothing in the model has
heard the corpus that is left out. Its clips are scored one by one, with no words.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from emanata.emotion.evaluation.metrics import choice_figures
from emanata.emotion.model import EmotionModel
from emanata.emotion.network.fusion import Fusion
from emanata.emotion.settings import NEUTRAL, ModelSettings
from emanata.emotion.training.data import labelled_splits, ordinary_utterances, training_utterances
from emanata.emotion.training.fitting import fit
from emanata.emotion.training.loop import TrainingRun
from emanata.emotion.utterances import label_rows, table_name, table_utterances
from emanata.recording.table import load_table
from emanata.script.text import format_table
from recipes import emotion as recipe
from recipes.emotion_tables import ordinary_speech

ACTED = ("crema-d", "ravdess")
FOUR = ("happy", "sad", "angry", "neutral")
VOICE_ALONE, FACE_ALONE = ("face", "speaker"), ("voice", "speaker")
VARIANTS = {
    "the recipe": (),
    "no degraded copies": ("degraded",),
    "no ordinary speech": ("ordinary",),
    "no FER2013": ("fer2013",),
    "none of the three": ("degraded", "ordinary", "fer2013"),
}


def untrained():
    settings = ModelSettings(without=["text"])
    return EmotionModel(settings, Fusion(settings))


def sample(model, table, splits):
    rows = [row for row in load_table(table) if row.split in splits]
    utterances = table_utterances(table, rows, transcribe=False)
    return model.features(utterances, ["text"]), label_rows(utterances)


def figures(model, features, labels, without):
    predicted = model.predict(features, without)
    scored = predicted.used.any(axis=1)
    found = choice_figures(predicted.top, predicted.confidence, labels, scored.astype(float))
    found["four"] = np.mean([found.get(f"recall.{label}", np.nan) for label in FOUR])
    return found | {"neutral": np.mean(predicted.top[scored] == NEUTRAL)}


def fitted(utterances, features, dropped, epochs):
    kept = [not any(word in table_name(Path(each.table)) for word in dropped) for each in utterances]
    chosen = [each for each, keep in zip(utterances, kept, strict=True) if keep]
    model = untrained()
    fit(
        model,
        *labelled_splits(chosen, features.subset(torch.tensor(kept))),
        epochs,
        TrainingRun(Accelerator(), 0),
    )
    return model


def judge(model, samples, left_out):
    clean = figures(model, *samples[left_out], VOICE_ALONE)
    row = {
        "Recall": clean["recall"],
        "Of four": clean["four"],
        "Degraded": figures(model, *samples[f"{left_out}-degraded"], VOICE_ALONE)["four"],
        "Calibration error": clean["confidence_error"],
        "Ordinary speech neutral": figures(model, *samples["ordinary-speech"], VOICE_ALONE)["neutral"],
    }
    # RAVDESS has the only acted faces, so with CREMA-D left out the face is judged in the wild.
    faces = samples["ravdess" if left_out == "ravdess" else "fer2013"]
    return row | {
        "Face": figures(model, *faces, FACE_ALONE)["recall"] if "face" in model.network.sizes else np.nan
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="test", choices=["valid", "test"])
    parser.add_argument("--variant", action="append", choices=VARIANTS)
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()
    data, out, encoders = arguments.data, arguments.out, untrained()
    out.mkdir(parents=True, exist_ok=True)

    tables = [table for name in (*ACTED, "fer2013") for table in recipe.tables(name, data, out)]
    ordinary = ordinary_speech(data / "recordings", out)
    utterances = training_utterances(tables, 0) + ordinary_utterances([ordinary])
    features = encoders.features(utterances, ["text"])
    samples = {table_name(table): sample(encoders, table, [arguments.split]) for table in tables}
    samples["ordinary-speech"] = sample(encoders, ordinary, ["test"])
    for left_out in ACTED:
        rows = {
            name: judge(
                fitted(utterances, features, (left_out, *VARIANTS[name]), arguments.epochs), samples, left_out
            )
            for name in arguments.variant or VARIANTS
        }
        cells = [[name, *(f"{value:.3f}" for value in row.values())] for name, row in rows.items()]
        print(format_table(cells, [f"Without {left_out}", *next(iter(rows.values()))]), flush=True)


if __name__ == "__main__":
    main()
