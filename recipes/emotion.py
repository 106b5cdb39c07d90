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
from safetensors.torch import load_file, save

from emanata.emotion import TrainOptions
from emanata.emotion.training.trainer import train
from emanata.files import atomic

SETS = ("mosei", "goemotions", "crema-d", "ravdess")
# The share of training rows kept, by label. Common labels have rows to spare, and rare ones none.
GOEMOTIONS_KEPT = {"happy": 0.3, "sad": 0.9, "angry": 0.7, "surprise": 0.7, "disgust": 1.0, "fear": 1.0}
NEUTRAL_KEPT = 0.4
MOSEI_KEPT = 0.3  # the first step has learnt from all of it


def thinned(name: str, data: Path, out: Path) -> Path:
    """The set's table, or for the written sets a copy with fewer training rows, to save time."""
    table = data / name / "labels.csv"
    if name not in ("mosei", "goemotions"):
        return table
    rows = pd.read_csv(table, keep_default_na=False)
    shares = MOSEI_KEPT
    if name == "goemotions":
        shares = (rows[list(GOEMOTIONS_KEPT)].gt(0) * pd.Series(GOEMOTIONS_KEPT)).max(axis=1)
        shares = shares.where(shares > 0, NEUTRAL_KEPT)
    kept = np.random.default_rng(0).random(len(rows)) < shares
    rows[kept | (rows["split"] != "train")].to_csv(out / f"{name}.csv", index=False)
    return out / f"{name}.csv"


def shrink(path: Path) -> None:
    """The voice's projections are half of the file, and lose nothing in 16 bits."""
    weights = load_file(path)
    large = [name for name in weights if name.startswith("fusion.senses.voice")]
    with atomic(path) as scratch:
        scratch.write_bytes(save(weights | {name: weights[name].half() for name in large}))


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
        train([data / "mosei" / "labels.csv"], start, TrainOptions())
    tables = [thinned(name, data, out) for name in sets]
    train(tables, out / "model", TrainOptions(start=start, voice_epochs=2, epochs=6))
    shrink(out / "model" / "model.safetensors")


if __name__ == "__main__":
    main()
