"""`emanata read` on 500 pages and on 5,000: CPU time, peak memory, and opening the report.

    python benchmarks/scale.py [--replay] [--book] [--pages 500 5000]

The pages are drawn here: 6 panels and 12 balloons each. `--replay` takes minutes in place of an hour: each
worker gives only its first page to the models and copies that reading for the rest, and pages past the first
40 are thumbnails. All else, from the workers to the report, is the command's own work.
"""

import argparse
import io
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import psutil
from PIL import Image, ImageDraw, ImageFont

from emanata.batch.media import MediaReader

SAID = ["WHO ATE\nMY LUNCH?", "IT WAS NOT\nME, I SWEAR.", "THEN WHY\nTHE CRUMBS?", "I CAN\nEXPLAIN THAT."]
COMMAND = "import emanata.cli; emanata.cli.main()"
REPLAYED = "import scale, emanata.batch.reading; emanata.batch.reading.MediaReader = scale.Replaying; "
ON_THE_INDEX = 40
_first_read = []


class Replaying(MediaReader):
    def _read_comic(self, source, page):
        if not _first_read:
            _first_read.extend(super()._read_comic(source, page))
        name = source.path.stem if page is None else f"{source.path.stem}-{page + 1:03}"
        return [_first_read[0].model_copy(update={"id": name, "page": page})]


@dataclass
class Cost:
    seconds: float = 0.0
    together: int = 0
    """The most memory held at once by the command and its workers."""
    each: dict[int, int] = field(default_factory=dict)

    def row(self):
        return [self.seconds, self.together / 2**20, max(self.each.values()) / 2**20]


def drawn_page():
    page = Image.new("L", (480, 720), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(13)
    for number, (y, x) in enumerate(product((6, 244, 482), (6, 244))):
        draw.rectangle((x, y, x + 228, y + 228), fill=190, outline="black", width=3)
        for turn, (across, down) in enumerate([(x + 74, y + 48), (x + 154, y + 160)]):
            draw.ellipse((across - 64, down - 34, across + 64, down + 34), fill="white", outline="black")
            draw.text((across, down), SAID[(2 * number + turn) % 4], "black", font, "mm", align="center")
    return page


def png(picture):
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()


def make_source(folder, pages, as_book, replay):
    page, thumbnail = png(drawn_page()), png(drawn_page().reduce(12))
    contents = {
        f"{n}.png": (thumbnail if replay and n >= ON_THE_INDEX else page) + str(n).encode()  # no two alike
        for n in range(pages)
    }
    if as_book:
        with zipfile.ZipFile(folder / "book.cbz", "w") as book:
            for name, content in contents.items():
                book.writestr(name, content)
        return folder / "book.cbz"
    (folder / "pages").mkdir()
    for name, content in contents.items():
        (folder / "pages" / name).write_bytes(content)
    return folder / "pages"


def measure(source, out, replay):
    environment = {"PYTHONPATH": Path(__file__).parent, "EMANATA_CACHE": out.parent / "cache"}
    cost, before = Cost(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = psutil.Popen(
        [sys.executable, "-c", REPLAYED * replay + COMMAND, "read", source, "-o", out],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.DEVNULL,
    )
    while run.poll() is None:
        with suppress(psutil.NoSuchProcess):
            now = {one.pid: one.memory_info().rss for one in (run, *run.children())}
            cost.together = max(cost.together, sum(now.values()))
            cost.each |= {pid: max(size, cost.each.get(pid, 0)) for pid, size in now.items()}
        time.sleep(0.5)
    assert run.returncode == 0
    cost.seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return cost


def seconds_to_open(index):
    """The CPU time of the page's process in Chromium, until the page has loaded."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        page.goto(index.as_uri(), timeout=0)
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")


def figures(pages, replay, as_book):
    with tempfile.TemporaryDirectory() as folder:
        source, out = make_source(Path(folder), pages, as_book, replay), Path(folder) / "out"
        cost, index = measure(source, out, replay), out / "index.html"
        lines = (out / "script.json").read_text(encoding="utf-8").count('"text":')
        print(f"{pages:,} pages: {cost.row()}", file=sys.stderr)
        return [lines, *cost.row(), index.stat().st_size / 2**20, seconds_to_open(index)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replay", action="store_true")
    parser.add_argument("--book", action="store_true", help="one CBZ in place of a folder of pictures")
    parser.add_argument("--pages", type=int, nargs=2, default=[500, 5000])
    options = parser.parse_args()
    few, many = (figures(pages, options.replay, options.book) for pages in options.pages)
    names = [
        "Lines",
        "CPU seconds",
        "Peak MB, all processes",
        "Peak MB, largest process",
        "index.html, MB",
        "Opening it, CPU seconds",
    ]
    print("| | {:,} pages | {:,} pages | Ratio |\n|---|---|---|---|".format(*options.pages))
    for name, small, large in zip(names, few, many, strict=True):
        print(f"| {name} | {small:,.1f} | {large:,.1f} | {large / small:.2f} |")


if __name__ == "__main__":
    main()
