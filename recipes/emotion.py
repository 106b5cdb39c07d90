"""Train the shipped emotion model.

    python recipes/emotion.py DATA OUT [--leave-out SET]...

DATA holds a folder per set, each with a clip table called labels.csv. The model ends up in OUT/model, and
one trained on MOSEI alone in OUT/mosei. Run it again after an interruption and it carries on.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd

from emanata.emotion import TrainOptions
from emanata.emotion.training.trainer import train

SETS = ("mosei", "goemotions", "crema-d", "ravdess")
# The share of training rows kept, by label. Common labels have rows to spare, and rare ones none.
GOEMOTIONS_KEPT = {"happy": 0.15, "sad": 0.45, "angry": 0.38, "surprise": 0.38, "disgust": 1.0, "fear": 1.0}
NEUTRAL_KEPT = 0.18


def thinned(name: str, data: Path, out: Path) -> Path:
    """The set's table, or for GoEmotions a copy with fewer training rows, to save time."""
    table = data / name / "labels.csv"
    if name != "goemotions":
        return table
    rows = pd.read_csv(table, keep_default_na=False)
    shares = (rows[list(GOEMOTIONS_KEPT)].gt(0) * pd.Series(GOEMOTIONS_KEPT)).max(axis=1)
    kept = np.random.default_rng(0).random(len(rows)) < shares.where(shares > 0, NEUTRAL_KEPT)
    rows[kept | (rows["split"] != "train")].to_csv(out / f"{name}.csv", index=False)
    return out / f"{name}.csv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--leave-out", action="append", choices=SETS, default=[], help="for other licence terms"
    )
    arguments = parser.parse_args()
    data, out = arguments.data, arguments.out
    sets = [name for name in SETS if name not in arguments.leave_out]
    if not sets:
        parser.error("no set is left to train on")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("emanata").setLevel(logging.INFO)
    out.mkdir(parents=True, exist_ok=True)

    start = out / "mosei" if "mosei" in sets else None
    if start and not (start / "model.json").exists():
        train([data / "mosei" / "labels.csv"], start, TrainOptions(text_epochs=1))
    tables = [thinned(name, data, out) for name in sets]
    train(tables, out / "model", TrainOptions(start=start, text_epochs=0 if start else 1, epochs=6))


if __name__ == "__main__":
    main()
