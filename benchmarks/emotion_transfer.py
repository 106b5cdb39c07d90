"""Judge the emotion recipe's choices on a corpus that the network never saw.

    python -m benchmarks.emotion_transfer DATA OUT

OUT is the folder of `recipes.emotion`. Each row fits the fusion network afresh over that model's encoders, on
the recipe's recorded tables and MELD, less one acted corpus and less what the row names. The voice encoder is
not tuned, so nothing in the model has heard the corpus that is left out.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from emanata.emotion.evaluation.metrics import choice_figures
from emanata.emotion.model import EmotionModel
from emanata.emotion.network.fusion import Fusion
from emanata.emotion.settings import NEUTRAL
from emanata.emotion.training.data import labelled_splits, ordinary_utterances, training_utterances
from emanata.emotion.training.fitting import fit
from emanata.emotion.training.loop import Run
from emanata.emotion.utterances import label_rows, table_name, table_utterances
from emanata.recording.table import load_table
from emanata.script.text import format_table
from recipes import emotion as recipe

ACTED = ("crema-d", "ravdess")
FOUR = ("happy", "sad", "angry", "neutral")
VOICE_ALONE, FACE_ALONE = ("text", "face", "speaker"), ("text", "voice", "speaker")
VARIANTS = {
    "the recipe": (),
    "no degraded copies": ("degraded",),
    "no ordinary speech": ("ordinary",),
    "no FER2013": ("fer2013",),
    "none of the three": ("degraded", "ordinary", "fer2013"),
}


class Samples:
    """Each table's rows of some splits, read once."""

    def __init__(self, model, tables, splits):
        self.samples = {}
        for table in tables:
            rows = [row for row in load_table(table) if row.split in splits]
            if rows:
                utterances = table_utterances(table, rows, transcribe=False)
                self.samples[table_name(table)] = model.features(utterances), label_rows(utterances)

    def figures(self, model, name, without):
        features, labels = self.samples[name]
        predicted = model.predict(features, without)
        scored = predicted.used.any(axis=1)
        found = choice_figures(predicted.top, predicted.confidence, labels, scored.astype(float))
        found["four"] = np.mean([found.get(f"recall.{label}", np.nan) for label in FOUR])
        return found | {"neutral": np.mean(predicted.top[scored] == NEUTRAL)}


def refitted(model, utterances, features, dropped, epochs):
    kept = [not any(word in table_name(Path(each.table)) for word in dropped) for each in utterances]
    chosen = [each for each, keep in zip(utterances, kept, strict=True) if keep]
    settings = model.settings.model_copy(update={"sizes": {}, "confidence": []})
    variant = EmotionModel(settings, Fusion(settings), model.topics)
    fit(variant, *labelled_splits(chosen, features.subset(torch.tensor(kept))), epochs, Run(Accelerator(), 0))
    return variant


def judge(model, samples, left_out):
    clean = samples.figures(model, left_out, VOICE_ALONE)
    row = {
        "Recall": clean["recall"],
        "Of four": clean["four"],
        "Degraded": samples.figures(model, f"{left_out}-degraded", VOICE_ALONE)["recall"],
        "Calibration error": clean["confidence_error"],
        "Ordinary speech neutral": samples.figures(model, "ordinary-speech", VOICE_ALONE)["neutral"],
    }
    # The face is judged on whichever set of faces the network has not seen.
    unseen = "ravdess" if left_out == "ravdess" else "fer2013"
    seen_faces = "face" in model.settings.sizes
    return row | {"Face": samples.figures(model, unseen, FACE_ALONE)["recall"] if seen_faces else np.nan}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="test", choices=["valid", "test"])
    parser.add_argument("--variant", action="append", choices=VARIANTS)
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()
    data, out = arguments.data, arguments.out

    model = EmotionModel.load(out / "model")
    tables = [table for name in ("meld", *ACTED, "fer2013") for table in recipe.tables(name, data, out)]
    ordinary = out / "ordinary-speech.csv"
    utterances = training_utterances(tables, 0) + ordinary_utterances([ordinary])
    features = model.features(utterances)
    samples = Samples(model, tables[1:], [arguments.split])
    samples.samples |= Samples(model, [ordinary], ["test"]).samples
    for left_out in ACTED:
        rows = {
            name: judge(
                refitted(model, utterances, features, (left_out, *VARIANTS[name]), arguments.epochs),
                samples,
                left_out,
            )
            for name in arguments.variant or VARIANTS
        }
        cells = [[name, *(f"{value:.3f}" for value in row.values())] for name, row in rows.items()]
        print(format_table(cells, [f"Without {left_out}", *next(iter(rows.values()))]), flush=True)


if __name__ == "__main__":
    main()
