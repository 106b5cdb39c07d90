"""`write --endpoint` against a real server that sees: `transformers serve` on loopback, with a small model.

pip install "transformers[serving]"
python -m benchmarks.writer.server

The model is asked for the colour of three balls, which it cannot guess, and then writes lines about
one, with and without `--send-pictures`.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

import emanata
from benchmarks.speed.processes import local_server
from emanata import Line, ModelError, Panel, Scene, Script
from emanata.pretrained import hub_model
from emanata.writer.endpoint import Endpoint

MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
SERVE = [sys.executable, "-m", "transformers.cli.transformers", "serve", "--dtype", "float32"]


def quick_copy(folder):
    """This server samples only if the model's own settings say so, and would cut a panel into 17 tiles."""
    shutil.copytree(hub_model(MODEL), folder)
    changes = {"generation": {"do_sample": True}, "preprocessor": {"do_image_splitting": False}}
    for name, change in changes.items():
        file = folder / f"{name}_config.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | change))
    return folder


def ball(colour):
    picture = Image.new("RGB", (256, 256), "white")
    ImageDraw.Draw(picture).circle((128, 128), 90, colour, "black", 4)
    return picture


def strip(folder, colour):
    ball(colour).save(page := folder / "page.png")
    lines = [Line(id="0", speaker="Juno", text="What colour is that ball?", panel=0, box=(0, 0, 40, 20))]
    panels = [Panel(box=(0, 0, 256, 256))]
    return Script(scenes=[Scene(id="strip", source=page, kind="comic", panels=panels, lines=lines)])


def main(folder):
    with local_server(SERVE) as url:
        options = {"endpoint": f"{url}/v1", "model": quick_copy(folder / "model"), "count": 1, "seed": 0}
        options |= {"about": "names the colour", "max_length": 60, "endpoint_timeout": 600}
        server = Endpoint(options["endpoint"], str(options["model"]), 600)
        for colour in ("green", "red", "yellow"):
            said, _ = server.look(ball(colour), "What colour is the ball?", 12)
            print(f"{colour}: {said}", flush=True)
            if colour not in said.lower():
                sys.exit("the model did not see the picture")
        for send in (False, True):
            drafts = []
            emanata.write(
                strip(folder, "green"), "Bolt", send_pictures=send, on_line=drafts.append, **options
            )
            print("with" if send else "without", "the picture:", [line.text for line in drafts], flush=True)
        for fault in ({"endpoint": f"{url}/wrong"}, {"endpoint_timeout": 0.01}):
            try:
                emanata.write(strip(folder, "green"), "Bolt", **options | fault)
            except ModelError as error:
                print("error, as it should be:", error)
            else:
                sys.exit(f"no error with {fault}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
