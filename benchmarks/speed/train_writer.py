"""An epoch of `emanata train writer`, against a plain Trainer loop that encodes its panels at each step.

    python -m benchmarks.speed.train_writer SCRIPT [--strips 24] [--decoder NAME]

SCRIPT is mimi-eunice-train/script.json from benchmarks/writer/prepare.py. Both sides train the same adapters
and projection on the same lines in batches of the same size, score one held-out strip and save the result.
Each side is a fresh process with an empty feature cache.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.processes import cold_environment, report, timed
from emanata import Script


def main(script, strips, decoder, scratch):
    scenes = [scene for scene in script.scenes if len(scene.dialogue) > 1]
    train, valid = scratch / "train.json", scratch / "valid.json"
    Script(cast=script.cast, scenes=scenes[:strips]).save(train)
    Script(cast=script.cast, scenes=scenes[-1:]).save(valid)
    environment = cold_environment(scratch)
    plain = timed(
        ["-m", "benchmarks.speed.plain_trainer", train, valid, decoder, scratch / "plain"], environment
    )
    command = ["train", "writer", train, "--valid", valid, "--decoder", decoder, "-o", scratch / "ours"]
    ours = timed(["-m", "emanata", *command], environment)
    print(f"{decoder}: {strips} strips, {sum(len(scene.dialogue) for scene in scenes[:strips])} lines")
    report("emanata train writer", ours, "plain Trainer", plain)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("script", type=Path)
    parser.add_argument("--strips", type=int, default=24)
    parser.add_argument("--decoder", default="HuggingFaceTB/SmolLM2-135M")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Script.load(chosen.script), chosen.strips, chosen.decoder, Path(folder))
