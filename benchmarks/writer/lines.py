"""The first line that `write` offers for consecutive cases, beside the true one, for a person to read.

python benchmarks/writer/lines.py OUT/mimi-eunice-test/script.json --cases 15

Every line but a strip's first is a case. `prepare.py` makes the script.
"""

import argparse
from itertools import islice
from pathlib import Path

import emanata
from emanata.writer import DEFAULT_DECODER


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("--cases", type=int, default=15)
    parser.add_argument("--model", default=DEFAULT_DECODER)
    arguments = parser.parse_args()
    script = emanata.Script.load(arguments.script)
    cases = (
        (scene, n) for scene in script.scenes for n, line in enumerate(scene.lines) if n and line.speaker
    )
    for number, (scene, after) in enumerate(islice(cases, arguments.cases), 1):
        cue, true = scene.lines[after - 1 : after + 1]
        lines = emanata.write(
            script, true.speaker, scene=scene.id, after=after, model=arguments.model, seed=number
        )
        print(f"{number}. [{scene.id}] {cue.speaker}: {cue.text}")
        print(f"   {true.speaker}, ours: {lines[0].text if lines else '(none)'}")
        print(f"   {true.speaker}, true: {true.text}", flush=True)


if __name__ == "__main__":
    main()
