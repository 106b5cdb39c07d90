"""Timing a whole process of ours beside one of the library that it replaces."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

from emanata import cache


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


def report(name, ours, baseline_name, baseline, bar):
    print(f"{name}: {ours}\n{baseline_name}: {baseline}")
    print(f"ratio: {ours.wall / baseline.wall:.2f} (bar {bar}); in CPU time {ours.cpu / baseline.cpu:.2f}")
