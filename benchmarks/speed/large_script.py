"""`export --to csv` and `write --into` on a very long script, against `json.load` of the same file.

    python -m benchmarks.speed.large_script [--scenes 54000] [--keep FOLDER]

The script is an output folder of made-up strips, each with three panels and three scored lines. The lines
are written by a mock server on loopback. Each command is a fresh process, and is timed in CPU seconds.
"""

import argparse
import json
import os
import random
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from PIL import Image

from benchmarks.speed.processes import cold_environment, timed
from emanata import Line, Panel, Scene, Script
from emanata.project import Project
from emanata.script import EMOTIONS, Feeling

WORDS = "the cactus robot water desert swim lunch never always why did you my is not a home again".split()  # noqa: SIM905
LOAD = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(4, 12))).capitalize() + "."


def strip(source, rng):
    boxes = [(20 + 200 * n, 10, rng.randint(120, 190) + 200 * n, rng.randint(40, 90)) for n in range(3)]
    lines = []
    for number, box in enumerate(boxes):
        emotions = {name: round(rng.random() / 3, 3) for name in EMOTIONS}
        scores = {"confidence": round(rng.random(), 3), "sentiment": round(rng.uniform(-2, 2), 3)}
        feeling = Feeling(
            emotions=emotions, top="neutral", used=["text"], contributions={"text": 1}, **scores
        )
        said = {"speaker": rng.choice(["Juno", "Bolt"]), "text": sentence(rng), "feeling": feeling}
        lines.append(Line(id=str(number), panel=number, box=box, confidence=0.9, **said))
    return Scene(
        id=source.stem,
        source=source,
        kind="comic",
        digest=f"{rng.getrandbits(64):016x}",
        size=(600, 200),
        regions=[[(x0, y), (x1, y), (x1, y + 15), (x0, y + 15)] for x0, _, x1, _ in boxes for y in (10, 25)],
        panels=[Panel(box=(200 * n, 0, 200 * n + 195, 200), confidence=0.99) for n in range(3)],
        lines=lines,
    )


def make_folder(folder, count):
    rng, scenes = random.Random(0), []
    (folder / "pages").mkdir(parents=True)
    for number in range(count):
        source = folder / "pages" / f"strip-{number:05}.png"
        if number % 1000:
            os.link(scenes[-1].source, source)
        else:
            Image.new("L", (600, 200), "white").save(source)
        scenes.append(strip(source, rng))
    project = Project(folder / "out")
    project.save(Script(scenes=scenes), project.read(), "read")


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"message": {"content": f'"{sentence(random)}"'}, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *_):
        pass


def main(count, folder, scratch):
    if not (folder / "out").exists():
        make_folder(folder, count)
    out, environment = folder / "out", cold_environment(scratch)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        served = ["--endpoint", f"http://127.0.0.1:{server.server_port}/v1", "--model", "mock"]
        commands = {
            "export --to csv": ["export", out, "--to", "csv", "-o", scratch / "lines.csv"],
            "write --into": ["write", out, "--as", "Juno", "--into", out, *served],
        }
        stock = timed(["-c", LOAD, out / "script.json"], environment)
        print(f"json.load of {(out / 'script.json').stat().st_size / 2**20:.0f} MB: {stock}")
        for name, command in commands.items():
            ours = timed(["-m", "emanata", *command], environment)
            print(f"{name}: {ours}, a ratio of {ours.cpu / stock.cpu:.1f} in CPU time", flush=True)
        server.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scenes", type=int, default=54000)
    parser.add_argument("--keep", type=Path, help="make the script in this folder, or use the one there")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(chosen.scenes, chosen.keep or Path(temporary), Path(temporary))
