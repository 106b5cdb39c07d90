"""Scripts of the comics that the writer is measured on, with their true text, speakers and boxes.

python benchmarks/writer/prepare.py ../shared/data/comics OUT

Writes OUT/COMIC-SPLIT/script.json. The regions to mask are the true boxes of all lettering, so no OCR runs.
"""

import argparse
import json
from pathlib import Path

from emanata.script import NARRATOR, Line, Panel, Scene, Script
from emanata.script.cast import load_cast

COMICS = ("mimi-eunice", "pepper-carrot")
MARGIN = 6


def region(box, size):
    x0, y0 = max(0, box[0] - MARGIN), max(0, box[1] - MARGIN)
    x1, y1 = min(size[0], box[2] + MARGIN), min(size[1], box[3] + MARGIN)
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def scene(folder, page):
    lines = [
        Line(
            id=str(number),
            kind="narration" if line["speaker"] == NARRATOR else "speech",
            speaker=None if line["speaker"] == "Unknown" else line["speaker"],
            text=line["text"],
            panel=line["panel"],
            box=line["box"],
        )
        for number, line in enumerate(page["lines"])
    ]
    return Scene(
        id=Path(page["page"]).stem,
        source=folder / "pages" / page["page"],
        kind="comic",
        series=folder.name,
        size=page["size"],
        regions=[region(text["box"], page["size"]) for text in page["lines"] + page["other_text"]],
        panels=[Panel(box=box) for box in page["panels"] or []],
        lines=lines,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comics", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    for comic in COMICS:
        folder = (arguments.comics / comic).resolve()
        pages = [json.loads(row) for row in (folder / "truth.jsonl").read_text("utf-8").splitlines()]
        cast = load_cast(Path(__file__).with_name(f"{comic}.yaml"))
        for split in ("train", "valid", "test"):
            scenes = [scene(folder, page) for page in pages if page["split"] == split]
            Script(cast=cast, scenes=scenes).save(arguments.out / f"{comic}-{split}" / "script.json")


if __name__ == "__main__":
    main()
