"""`write --endpoint` against a real server: `transformers serve` on loopback, with a small model.

pip install "transformers[serving]"
python benchmarks/writer/server.py
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from transformers import GenerationConfig

import emanata
from emanata import Line, ModelError, Scene, Script
from emanata.pretrained import hub_model

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PATIENCE = 600  # seconds


def wait_for(server, address):
    deadline = time.monotonic() + PATIENCE
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError), socket.create_connection(address):
            return
        time.sleep(1)
    sys.exit("the server did not start")


def sampling_copy(folder):
    """This server samples only if the model's own settings say so."""
    shutil.copytree(hub_model(MODEL), folder, dirs_exist_ok=True)
    GenerationConfig.from_pretrained(folder, do_sample=True).save_pretrained(folder)
    return folder


def main(model):
    lines = [Line(id="0", speaker="Bolt", text="I have taught your cactus to swim.")]
    script = Script(scenes=[Scene(id="strip", source=Path("strip.png"), kind="comic", lines=lines)])
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    command = [Path(sys.executable).with_name("transformers"), "serve", "--host", host, "--port", str(port)]
    options = {"endpoint": f"http://{host}:{port}/v1", "model": model, "count": 1, "seed": 0}
    server = subprocess.Popen([*command, "--dtype", "float32"])
    try:
        wait_for(server, (host, port))
        lines = emanata.write(
            script, "Bolt", max_length=80, endpoint_timeout=PATIENCE, on_line=print, **options
        )
        print("line:", lines[0].text)
        for fault in ({"endpoint": f"http://{host}:{port}/wrong"}, {"endpoint_timeout": 0.01}):
            try:
                emanata.write(script, "Bolt", **options | fault)
            except ModelError as error:
                print("error, as it should be:", error)
            else:
                sys.exit(f"no error with {fault}")
    finally:
        server.kill()
        server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sampling_copy(scratch))
