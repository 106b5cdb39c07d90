"""Timing a whole process of ours beside one of the library that it replaces."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import requests

from emanata import cache
from emanata.pretrained.threads import thread_count
from emanata.recording import RecordingOptions
from emanata.recording.speech.whisper import model_folder

WHISPER = """
import json, sys
from faster_whisper import WhisperModel

model = WhisperModel(sys.argv[1], compute_type="int8", cpu_threads=int(sys.argv[2]))
segments, _ = model.transcribe(sys.argv[3], word_timestamps=True)
with open(sys.argv[4], "w") as file:
    json.dump([segment.text for segment in segments], file)
"""


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float

    def __str__(self):
        return f"{self.wall:.1f} s ({self.cpu:.1f} CPU-s)"


def cold_environment(scratch):
    """No feature is cached, but the models are downloaded and converted already, as the baseline's are."""
    models = cache.root() / "models"
    models.mkdir(parents=True, exist_ok=True)
    (scratch / "cache").mkdir()
    (scratch / "cache" / "models").symlink_to(models)
    return os.environ | {"EMANATA_CACHE": str(scratch / "cache")}


def timed(arguments, environment):
    """Run Python with these arguments. The CPU time includes that of the workers it starts."""
    before, started = os.times(), time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    wall, after = time.perf_counter() - started, os.times()
    return Timing(wall, sum(after[2:4]) - sum(before[2:4]))


def timed_whisper(recording, texts, environment):
    """faster-whisper alone, with our default model and word times. Its segments go to the file `texts`."""
    model = model_folder(RecordingOptions.speech_model)
    return timed(["-c", WHISPER, model, thread_count(), recording, texts], environment)


@contextmanager
def local_server(command, patience=600):
    """Start a model server on a free port of loopback, and give its address once it is well."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    url, deadline = f"http://{host}:{port}", time.monotonic() + patience
    server = subprocess.Popen(
        [*map(str, command), "--host", host, "--port", str(port)], stderr=subprocess.DEVNULL
    )
    try:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(requests.ConnectionError):
                if requests.get(f"{url}/health", timeout=patience).ok:
                    break
            time.sleep(0.5)
        else:
            sys.exit(f"{command[0]} did not start")
        yield url
    finally:
        server.kill()
        server.wait()


def report(name, ours, baseline_name, baseline):
    print(f"{name}: {ours}\n{baseline_name}: {baseline}")
    print(f"ratio: {ours.wall / baseline.wall:.2f}; in CPU time {ours.cpu / baseline.cpu:.2f}")
