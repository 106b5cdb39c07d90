"""Score the panel detector beside two baselines, and time them in one run.

python benchmarks/panels.py COMICS [--model PATH]

COMICS holds a folder per set, each with `pages/` and `truth.jsonl`. Sets with splits are scored on `test`.
"""

import argparse
import json
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from emanata.comic.pages import load_page
from emanata.comic.panels import find_panels, reading_order
from emanata.comic.panels.scoring import score_panels

RIGHT_TO_LEFT = {"open-mantra"}


def whole_page(image, rtl):
    return [(0, 0, *image.shape[1::-1])]


def gutter_cuts(image, rtl):
    """Geometry alone: cut again and again along bands of white, or of the rim's colour if that finds more."""
    height, width = image.shape[:2]
    rim = np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0)
    inks = [(np.abs(image - np.int16(paper)) > 24).any(axis=2) for paper in (rim, [255] * 3)]
    boxes = max((_cut(ink, (0, 0, width, height), 0.06 * (width * height) ** 0.5) for ink in inks), key=len)
    return [boxes[index] for index in reading_order(boxes, rtl=rtl)] or whole_page(image, rtl)


def _cut(ink, box, least):
    x0, y0, x1, y1 = box
    part = ink[y0:y1, x0:x1]
    rows = [(x0, y0 + start, x1, y0 + end) for start, end in _runs(part.mean(axis=1), least)]
    columns = [(x0 + start, y0, x0 + end, y1) for start, end in _runs(part.mean(axis=0), least)]
    for pieces in (rows, columns):
        if pieces != [box]:
            return [found for piece in pieces for found in _cut(ink, piece, least)]
    return [box]


def _runs(inked, least):
    edges = np.flatnonzero(np.diff(inked > 0.02, prepend=False, append=False)).reshape(-1, 2)
    return [(int(start), int(end)) for start, end in edges if end - start >= least]


def measure(folder, methods):
    rows = map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines())
    rows = [row for row in rows if row["panels"] and row.get("split", "test") == "test"]
    founds, seconds = defaultdict(list), defaultdict(float)
    for row in rows:
        image = load_page(folder / "pages" / row["page"], None)
        for name, method in methods.items():
            start = time.process_time()
            founds[name].append(method(image, folder.name in RIGHT_TO_LEFT))
            seconds[name] += time.process_time() - start
    for name, found in founds.items():
        scores = score_panels([row["panels"] for row in rows], found)
        print(
            f"| {folder.name} | {len(rows)} | {name} | {scores.panel_f1:.3f} | {scores.pages_exact:.3f} "
            f"| {scores.mean_iou:.3f} | {seconds[name] / len(rows):.3f} "
            f"| {seconds[name] / seconds['gutter cuts']:.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comics", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)

    def detector(image, rtl):
        return [panel.box for panel in find_panels(image, rtl=rtl, model=arguments.model)]

    detector(np.zeros((64, 64, 3), np.uint8), False)  # loading the model is not part of a page's time
    print("| Set | Pages | Method | panel_f1 | pages_exact | Mean IoU | CPU s a page | Times gutter cuts |")
    print("|---" * 8 + "|")
    for truth in sorted(arguments.comics.glob("*/truth.jsonl")):
        measure(truth.parent, {"whole page": whole_page, "gutter cuts": gutter_cuts, "detector": detector})


if __name__ == "__main__":
    main()
