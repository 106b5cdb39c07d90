"""Letter every line of a script afresh with its own words, and read the pages back.

python benchmarks/relettering.py SCRIPT [PAGES]
"""

import sys
import time

import numpy as np
from rapidfuzz.distance import Levenshtein

from emanata import Script
from emanata.comic.ocr import read_rows
from emanata.export.lettering import letter, original_page
from emanata.script.text import fold


def error_rate(pages):
    """The share of the words that are read nowhere on their page."""
    missed = total = 0
    for image, lines in pages:
        read = fold(" ".join(row.text for row in read_rows(image))).split()
        for word in fold(" ".join(line.text for line in lines)).split():
            missed += not any(Levenshtein.normalized_distance(word, one) < 0.25 for one in read)
            total += 1
    return missed / total


def main(path, count="12"):
    scenes = [scene for scene in Script.load(path).scenes if any(line.box for line in scene.dialogue)]
    before, after, noted, seconds = [], [], 0, 0.0
    for scene in scenes[:: max(1, len(scenes) // int(count))][: int(count)]:
        lines = [line for line in scene.dialogue if line.box]
        start = time.process_time()
        lettered = letter(scene, lines=[line.id for line in lines])
        seconds += time.process_time() - start
        noted += len({note.line for note in lettered.notes})
        for note in lettered.notes:
            print(f"{scene.id}, {note}")
        before.append((original_page(scene), lines))
        after.append((np.array(lettered.image), lines))
    total = sum(len(lines) for _, lines in after)
    print(f"{len(after)} pages, {total} lines, {noted} with a note, {seconds / total:.2f} CPU s a line")
    print(f"words not read back: {error_rate(after):.1%}; on the original pages: {error_rate(before):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
