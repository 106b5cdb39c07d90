"""A made-up comic in which only the picture tells the line: four colours and two shapes, masks all alike.

    python -m benchmarks.writer.made_up [--decoder NAME]

Trains the default preset, then counts the test strips whose likeliest answer is the true one.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from emanata.writer.evaluation.likelihood import with_shuffled_panels
from emanata.writer.material import LOOSE, answers, load_material
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.training.trainer import train
from tests.writer.trained.made_up import comic

SIZES = {"train": 96, "valid": 8, "test": 40}


def accuracy(writer, turns):
    texts = sorted({turn.line for turn in turns})
    scores = writer.log_probabilities([turn.saying(text) for turn in turns for text in texts])
    best = scores.reshape(len(turns), -1).argmax(1)
    return np.mean([texts[index] == turn.line for index, turn in zip(best, turns, strict=True)])


def main(settings, folder):
    data = {split: comic(folder / split, count) for split, count in SIZES.items()}
    writer = train([data["train"]], folder / "model", settings, valid=[data["valid"]])
    turns = answers(load_material([data["test"]]).turns(LOOSE))
    print(f"right in {accuracy(writer, turns):.1%} of {len(turns)} strips (chance: 12.5%)")
    print(f"with the panels shuffled: {accuracy(writer, with_shuffled_panels(turns, 0)):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--decoder")
    parser.add_argument("--epochs", type=int, default=10)
    # The question never changes and both speakers are always the same, so neither is worth training on.
    settings = Settings(disguise=False, opening_lines=False, batch_size=8)
    with tempfile.TemporaryDirectory() as scratch:
        main(settings.changed(vars(parser.parse_args())), Path(scratch))
