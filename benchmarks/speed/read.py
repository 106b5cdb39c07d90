"""`emanata read` with its default options, against stock RapidOCR alone on the same pages.

    python -m benchmarks.speed.read DATA [--pages 100] [--sets NAME...]

The pages are shared evenly among the sets in DATA/comics, or those named, as far as each has enough, and are
taken at even steps. Each side is a fresh process with an empty feature cache, and is free to use every core.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed.processes import cold_environment, report, timed
from emanata import Script

# Pages go in as RGB, since RapidOCR loses the text of a palette PNG that it opens itself.
STOCK = """
import sys
from pathlib import Path
from PIL import Image
from rapidocr import RapidOCR

engine = RapidOCR(params={"Global.log_level": "error"})
for page in sorted(Path(sys.argv[1]).iterdir()):
    print(engine(Image.open(page).convert("RGB")).txts)
"""


def copy_pages(data, count, folder, names=("*",)):
    found = (pages for name in names for pages in data.glob(f"comics/{name}/pages"))
    sets = sorted((sorted(pages.iterdir()) for pages in found), key=len)
    folder.mkdir()
    for done, pages in enumerate(sets):
        share = min(len(pages), count // (len(sets) - done))
        count -= share
        for page in (pages[step * len(pages) // share] for step in range(share)):
            shutil.copyfile(page, folder / f"{page.parents[1].name}-{page.name}")
        print(f"{pages[0].parents[1].name}: {share} pages", flush=True)


def main(data, count, names, scratch):
    pages, out = scratch / "pages", scratch / "out"
    copy_pages(data, count, pages, names)
    environment = cold_environment(scratch)
    stock = timed(["-c", STOCK, pages], environment)
    ours = timed(["-m", "emanata", "read", pages, "-o", out], environment)
    scenes = Script.load(out / "script.json").scenes
    print(f"read {len(scenes)} pages, {sum(len(scene.lines) for scene in scenes)} lines")
    report("emanata read", ours, "RapidOCR", stock)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds comics/")
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--sets", nargs="+", default=["*"])
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(chosen.data, chosen.pages, chosen.sets, Path(folder))
