"""How often `write --feeling` is met, by a judge that has no part in choosing the lines.

python benchmarks/writer/feeling.py OUT/mimi-eunice-test/script.json --scenes 4

The last line of each strip is written anew for each of the six emotions, and once unsteered. The judge sees
a line alone, and names the likeliest of the six and neutral. `prepare.py` makes the script.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import binomtest
from transformers import pipeline

import emanata
from emanata.pretrained import hub_model
from emanata.script import EMOTIONS
from emanata.script.text import ordinary_case
from emanata.writer import DEFAULT_DECODER

JUDGE = "facebook/bart-large-mnli"
HYPOTHESIS = "The speaker feels {}."
LABELS = {
    "happy": "happy",
    "sad": "sad",
    "angry": "angry",
    "surprised": "surprise",
    "disgusted": "disgust",
    "afraid": "fear",
    "neutral": "neutral",
}


def written(script, scenes, model):
    """Rows of the feeling asked for, the line's rank and its text."""
    for seed, scene in enumerate(scenes):
        place = {"scene": scene.id, "after": len(scene.lines) - 1, "model": model, "seed": seed}
        for feeling in (None, *EMOTIONS):
            for rank, line in enumerate(
                emanata.write(script, scene.lines[-1].speaker, feeling=feeling, **place)
            ):
                yield feeling, rank, ordinary_case(line.text)


def share(hits):
    interval = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{sum(hits)} of {len(hits)}, {np.mean(hits):.0%} ({interval.low:.0%} to {interval.high:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("--scenes", type=int, default=4, help="how many, from the first")
    parser.add_argument("--model", default=DEFAULT_DECODER)
    arguments = parser.parse_args()
    script = emanata.Script.load(arguments.script)
    scenes = [scene for scene in script.scenes if len(scene.lines) > 1 and scene.lines[-1].speaker]
    judge = pipeline("zero-shot-classification", str(hub_model(JUDGE)), batch_size=len(LABELS))

    rows = []
    for feeling, rank, text in written(script, scenes[: arguments.scenes], arguments.model):
        verdict = LABELS[judge(text, list(LABELS), hypothesis_template=HYPOTHESIS)["labels"][0]]
        print(f"{feeling or 'unsteered':10}{verdict:10}{text}", flush=True)
        rows.append((feeling, rank, verdict))
    steered = [row for row in rows if row[0]]
    unsteered = [verdict for feeling, _, verdict in rows if feeling is None]
    print("\nall lines  ", share([feeling == verdict for feeling, _, verdict in steered]))
    print("first lines", share([feeling == verdict for feeling, rank, verdict in steered if rank == 0]))
    print(f"unsteered   {np.mean([verdict == one for verdict in unsteered for one in EMOTIONS]):.0%}")
    for one in EMOTIONS:
        hits = [verdict == one for feeling, _, verdict in steered if feeling == one]
        print(f"{one:11} {sum(hits)} of {len(hits)}; unsteered {unsteered.count(one)} of {len(unsteered)}")


if __name__ == "__main__":
    main()
