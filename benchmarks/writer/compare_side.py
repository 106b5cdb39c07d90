"""One side of `compare.py`: the default `write` of whichever Emanata is on the path, for each case."""

import functools
import json
import sys
import time
from pathlib import Path

import emanata
from emanata import Line, Panel, Scene, Script
from emanata.demo import SAMPLES


def known(model, fields):
    return {name: value for name, value in fields.items() if name in model.model_fields}


@functools.cache
def load(path):
    """Without the fields that this version does not have."""
    stored, scenes = json.loads(Path(path).read_text("utf-8")), []
    for scene in stored["scenes"]:
        scene["source"], scene["masked"] = (Path(path).parent / scene["source"]).resolve(), None
        scene["lines"] = [known(Line, line) for line in scene.get("lines", [])]
        scene["panels"] = [known(Panel, panel) for panel in scene.get("panels", [])]
        scenes.append(known(Scene, scene))
    return Script.model_validate({"cast": stored.get("cast", {}), "scenes": scenes})


def warm_up():
    line = Line(id="0", speaker="Juno", text="Hello.", box=(0, 0, 9, 9))
    scene = Scene(id="strip", source=SAMPLES / "strip.png", kind="comic", lines=[line])
    emanata.write(Script(scenes=[scene]), "Juno", count=1, seed=0)


def main(cases, out):
    done = len(out.read_text("utf-8").splitlines()) if out.exists() else 0
    waiting = list(enumerate(json.loads(cases.read_text("utf-8"))))[done:]
    if waiting:
        warm_up()
    for seed, case in waiting:
        script, started = load(case["script"]), time.process_time()
        lines = emanata.write(script, case["speaker"], scene=case["scene"], after=case["after"], seed=seed)
        row = {"lines": [line.text for line in lines], "seconds": time.process_time() - started}
        with out.open("a", encoding="utf-8") as file:
            print(json.dumps(row), file=file)
        print(f"{out.stem} {seed + 1}: {row['seconds']:.1f} CPU seconds", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
