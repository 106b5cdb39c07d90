"""The default `write` against that of another checkout: which line a blind judge prefers, and CPU time.

    python -m benchmarks.writer.compare write SCRIPTS OUT --old CHECKOUT
    python -m benchmarks.writer.compare tally OUT

SCRIPTS is the folder that `prepare.py` made. The cases are 15 consecutive lines of mimi-eunice, and the last
line of 13 pages of pepper-carrot and of 12 of xkcd. `write` makes OUT/sheet.txt, with each side's first line
in an order that only OUT/key.json knows. The judge puts a row such as `7 A`, `7 B` or `7 tie` for each case
in OUT/verdicts.txt. `tally` counts those, and lists the lines beside the true ones in OUT/lines.txt.

Each side is one process with its models loaded and no feature cached. A stopped run carries on.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from benchmarks.speed.processes import cold_environment
from emanata import Script
from emanata.script import NARRATOR

CASES = {"mimi-eunice": 15, "pepper-carrot": 13, "xkcd": 12}


def cases_of(scripts):
    for comic, count in CASES.items():
        path, found = scripts.resolve() / f"{comic}-test" / "script.json", []
        for scene in Script.load(path).scenes:
            spoken = [line for line in scene.dialogue[1:] if line.speaker not in (None, NARRATOR)]
            for line in spoken if comic == "mimi-eunice" else spoken[-1:]:
                case = {"comic": comic, "script": str(path), "scene": scene.id, "speaker": line.speaker}
                case |= {"after": scene.lines.index(line), "true": line.text}
                found.append(case | {"shown": shown(scene, line)})
        yield from found[:count]


def shown(scene, target):
    """The page so far, with what its transcript says of each panel."""
    rows, reached = [], 0
    for line in scene.dialogue[: scene.dialogue.index(target) + 1]:
        rows += [
            f"[{one.description}]" for one in scene.panels[reached : (line.panel or 0) + 1] if one.description
        ]
        reached = max(reached, (line.panel or 0) + 1)
        rows.append(f"{line.speaker}: {'…' if line is target else line.text}")
    return rows


def results(out):
    rows = ((out / f"{side}.jsonl").read_text("utf-8").splitlines() for side in ("new", "old"))
    cases = json.loads((out / "cases.json").read_text("utf-8"))
    return [(case, json.loads(new), json.loads(old)) for case, new, old in zip(cases, *rows, strict=True)]


def write(scripts, out, old):
    out.mkdir(parents=True, exist_ok=True)
    (out / "cases.json").write_text(json.dumps(list(cases_of(scripts))), "utf-8")
    here = Path(__file__).parent
    for side, checkout in (("old", old), ("new", here.parents[1])):
        with tempfile.TemporaryDirectory() as scratch:
            environment = cold_environment(Path(scratch)) | {"PYTHONPATH": str(checkout.resolve() / "src")}
            command = [sys.executable, here / "compare_side.py", out / "cases.json", out / f"{side}.jsonl"]
            subprocess.run(command, env=environment, check=True)
    sheet, key, rng = [], {}, random.SystemRandom()
    for number, (case, *sides) in enumerate(results(out), 1):
        key[number] = rng.choice("AB")  # the letter of the new side
        offered = sorted(zip("AB" if key[number] == "A" else "BA", sides, strict=True))
        rows = [f"  {letter}> {side['lines'][0] if side['lines'] else '(none)'}" for letter, side in offered]
        sheet.append("\n".join([f"## {number} ({case['comic']})", *case["shown"], *rows]))
    (out / "sheet.txt").write_text("\n\n".join(sheet) + "\n", "utf-8")
    (out / "key.json").write_text(json.dumps(key))


def tally(out):
    key, found = json.loads((out / "key.json").read_text()), results(out)
    verdicts = dict(row.split()[:2] for row in (out / "verdicts.txt").read_text().splitlines() if row.strip())
    winners = ["tie" if verdicts[n] == "tie" else ("old", "new")[verdicts[n] == key[n]] for n in key]
    for comic in (*CASES, "all"):
        chosen = [n for n, (case, *_) in enumerate(found) if comic in (case["comic"], "all")]
        wins = Counter(winners[n] for n in chosen)
        interval = binomtest(wins["new"], len(chosen)).proportion_ci(method="wilson")
        new, old = (sum(found[n][side]["seconds"] for n in chosen) / len(chosen) for side in (1, 2))
        print(
            f"{comic}: new {wins['new']}, old {wins['old']}, tie {wins['tie']}; "
            f"{wins['new'] / len(chosen):.0%} ({interval.low:.0%} to {interval.high:.0%}); "
            f"{new:.1f} against {old:.1f} CPU seconds a request, a ratio of {new / old:.2f}"
        )
    blocks = [
        "\n".join([f"## {case['scene']}", *case["shown"], f"true: {case['true']}", *new["lines"]])
        for case, new, _ in found
    ]
    (out / "lines.txt").write_text("\n\n".join(blocks) + "\n", "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    (writing := commands.add_parser("write")).set_defaults(run=write)
    writing.add_argument("scripts", type=Path)
    writing.add_argument("--old", type=Path, required=True)
    (tallying := commands.add_parser("tally")).set_defaults(run=tally)
    for command in (writing, tallying):
        command.add_argument("out", type=Path)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
