"""Scripts of the material that the writer is measured on.

python benchmarks/writer/prepare.py DATA OUT

Writes OUT/NAME-SPLIT/script.json. mimi-eunice and pepper-carrot get their true text, speakers and boxes, and
meld its dialogues. xkcd has no boxes, so it is read with its transcripts, which also describe the panels.
"""

import argparse
import csv
import json
from itertools import groupby
from pathlib import Path

import emanata
from emanata.script import NARRATOR, Line, Panel, Scene, Script
from emanata.script.cast import load_cast

SPLITS = ("train", "valid", "test")
XKCD = {"test": slice(0, None, 7), "valid": slice(3, None, 28)}  # it has no split of its own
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


def cast_of(name):
    return load_cast(Path(__file__).with_name(f"{name}.yaml"))


def comic(folder, split):
    pages = [json.loads(row) for row in (folder / "truth.jsonl").read_text("utf-8").splitlines()]
    scenes = [scene(folder, page) for page in pages if page["split"] == split]
    return Script(cast=cast_of(folder.name), scenes=scenes)


def meld(table, split):
    with table.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    scenes = []
    for name, dialogue in groupby(rows, lambda row: row["video"]):
        lines = [Line(id=str(n), speaker=row["speaker"], text=row["text"]) for n, row in enumerate(dialogue)]
        scenes.append(Scene(id=name, source=table, kind="text", series="meld", lines=lines))
    return Script(cast=cast_of("meld"), scenes=scenes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    data, out = arguments.data.resolve(), arguments.out
    for split in SPLITS:
        for name in COMICS:
            comic(data / "comics" / name, split).save(out / f"{name}-{split}" / "script.json")
        meld(data / "emotion/meld/labels.csv", split).save(out / f"meld-{split}" / "script.json")
    xkcd = data / "comics/xkcd"
    for split, chosen in XKCD.items():
        pages = sorted((xkcd / "pages").iterdir())[chosen]
        emanata.read(pages, out / f"xkcd-{split}", transcripts=xkcd / "transcripts", series="xkcd")


if __name__ == "__main__":
    main()
