"""How well a user's own label is learnt from 300 rows of MELD.

    python benchmarks/own_label.py ../shared/data/emotion/meld/labels.csv [--split valid] [--model DIR]

Each draw takes whole dialogues of `train` until it has 300 rows, trains on those as `train emotion --label`
does, and is scored on the split. The shipped model has learnt MELD's emotions from `train`, so `neutral` is
the easy case. It never learnt the other labels, which are made from each row's own cells.
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

from emanata.emotion.codebook.training import evaluate_labels, train_labels

ROWS = 300
LABELS = {
    "neutral": lambda row: row["emotion"] == "neutral",
    "question": lambda row: "?" in row["text"],
    "said_by_joey": lambda row: row["speaker"] == "Joey",
}


def drawn(rows: list[dict[str, str]], seed: int) -> list[dict[str, str]]:
    train = [row for row in rows if row["split"] == "train"]
    videos = np.random.default_rng(seed).permutation(sorted({row["video"] for row in train}))
    order = {video: at for at, video in enumerate(videos)}
    return sorted(train, key=lambda row: order[row["video"]])[:ROWS]


def write_table(path: Path, rows: list[dict[str, str]]) -> None:
    kept = ("text", "speaker", "video", "split")
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*kept, *LABELS])
        writer.writerows([*map(row.get, kept), *(rule(row) for rule in LABELS.values())] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("--split", default="test", choices=["valid", "test"])
    parser.add_argument("--model", type=Path, help="The emotion model; by default the shipped one.")
    parser.add_argument("--draws", type=int, default=3)
    given = parser.parse_args()
    with given.table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    results = []
    for seed in range(given.draws):
        with tempfile.TemporaryDirectory() as folder:
            table, model = Path(folder, "coded.csv"), Path(folder, "model")
            write_table(table, [row for row in rows if row["split"] == given.split])
            training = Path(folder, "training.csv")
            write_table(training, drawn(rows, seed))
            started = time.process_time()
            folds = train_labels([training], list(LABELS), model, start=given.model)
            print(f"Draw {seed}: trained in {time.process_time() - started:.0f} CPU seconds")
            for own, held in zip(
                folds, evaluate_labels([table], list(LABELS), model, split=given.split), strict=True
            ):
                accuracies = (one["accuracy"] for one in (own.figures, held.figures, held.constant))
                results.append([held.label, seed, *accuracies, held.figures["auc"]])
    headings = ["label", "draw", "cross-validated", given.split, "constant", "AUC"]
    print(tabulate(sorted(results), headings, floatfmt=".3f"))


if __name__ == "__main__":
    main()
