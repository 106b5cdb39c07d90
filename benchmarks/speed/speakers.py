"""Telling a comic's speakers apart from the art, against `read` of the same pages.

    python -m benchmarks.speed.speakers DATA COMIC [--pages 30]

The pages are read, and then read into the same folder with `--find-speakers`. The second run finds their
readings saved, so its time is that of the speakers. Each is a fresh process, and is free to use every core.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.processes import cold_environment, report, timed
from benchmarks.speed.read import copy_pages


def main(data, comic, pages, scratch):
    copy_pages(data, pages, scratch / "pages", [comic])
    command = ["-m", "emanata", "read", scratch / "pages", "-o", scratch / "out"]
    environment = cold_environment(scratch)
    reading = timed(command, environment)
    report("--find-speakers", timed([*command, "--find-speakers"], environment), "emanata read", reading)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds comics/")
    parser.add_argument("comic")
    parser.add_argument("--pages", type=int, default=30)
    with tempfile.TemporaryDirectory() as temporary:
        main(**vars(parser.parse_args()), scratch=Path(temporary))
