"""Train the shipped emotion model.

    python -m recipes.emotion DATA OUT [--leave-out SET]...

DATA holds `emotion/SET` for each set, and `recordings` with ordinary speech. The model ends up in OUT/model,
beside the tables that were made for it. Run it again after an interruption and it carries on.
"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file, save

from emanata.emotion import TrainOptions
from emanata.emotion.training.trainer import train
from emanata.files import atomic
from recipes import emotion_tables

SETS = ("mosei", "meld", "goemotions", "crema-d", "ravdess", "fer2013")
# A tuned voice encoder learns the actors' studio, so it is left as it is.
OPTIONS = TrainOptions(text_epochs=1, voice_epochs=0, epochs=6)
DEGRADED_COPIES = {
    "crema-d": {"train": 1300, "valid": 150, "test": 180},
    "ravdess": {"train": 600, "valid": 80, "test": 120},
}


def tables(name: str, data: Path, out: Path) -> list[Path]:
    """The clip tables that a set contributes."""
    table = data / "emotion" / name / "labels.csv"
    if name == "goemotions":
        return [emotion_tables.thinned(table, out)]
    if name == "fer2013":
        return [emotion_tables.stills(table.with_name("faces.parquet"), out)]
    if name in DEGRADED_COPIES:
        return [table, emotion_tables.degraded(table, out, DEGRADED_COPIES[name])]
    return [table]


def shrink(path: Path) -> None:
    """The voice's projections are most of the file, and lose nothing in 16 bits."""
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

    options = OPTIONS
    if DEGRADED_COPIES.keys() & sets:
        options = replace(
            options, ordinary_speech=(emotion_tables.ordinary_speech(data / "recordings", out),)
        )
    train([table for name in sets for table in tables(name, data, out)], out / "model", options)
    shrink(out / "model" / "model.safetensors")


if __name__ == "__main__":
    main()
