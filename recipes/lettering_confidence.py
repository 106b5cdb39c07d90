"""Fit the weights in `emanata.comic.lettering.legibility`, and print them.

python recipes/lettering_confidence.py COMICS

COMICS holds mimi-eunice and pepper-carrot, of which only the `train` splits are opened. Their lettering is
read almost without fault, so most pages are first shrunk, warped and compressed.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.linear_model import LogisticRegression

from emanata.comic.evaluation.truth import load_truth
from emanata.comic.lettering import find_balloons
from emanata.comic.lettering.legibility import signs_of_error
from emanata.comic.ocr import read_rows
from emanata.comic.pages import load_page
from emanata.script.text import fold

PAGES = {"mimi-eunice": 60, "pepper-carrot": 30}


def worn(image, rng):
    shrink = rng.choice([1, rng.uniform(0.33, 0.6), rng.uniform(0.33, 0.6)])
    height, width = image.shape[:2]
    bends = rng.normal(0, rng.uniform(0, 1.3), (height // 8, width // 8, 2)).astype(np.float32)
    places = cv2.resize(bends, (width, height)) + np.indices((height, width), np.float32)[::-1].transpose(
        1, 2, 0
    )
    image = cv2.remap(image, places, None, cv2.INTER_LINEAR)
    image = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    return cv2.imdecode(
        cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))])[1], 1
    )


def examples(comics):
    """The signs of error in each balloon that is near a true line, and whether it is exactly that line."""
    rng = np.random.default_rng(0)
    for name, count in PAGES.items():
        pages = [
            page for page in load_truth(comics / name / "truth.jsonl") if page.split == "train" and page.lines
        ]
        for page in pages[:: len(pages) // count][:count]:
            image = worn(load_page(comics / name / "pages" / page.page, None), rng)
            truth = [fold(line.text) for line in page.lines]
            for balloon in find_balloons(image, read_rows(image), []):
                text = fold(balloon.text)
                near = process.extractOne(text, truth, scorer=Levenshtein.normalized_similarity)[1]
                if balloon.kind and text and near > 0.6:
                    yield signs_of_error(balloon), near == 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comics", type=Path)
    signs, right = zip(*examples(parser.parse_args().comics), strict=True)
    fitted = LogisticRegression(C=0.5).fit(np.array(signs)[:, 1:], right)
    print(f"{len(right)} lines, {np.mean(right):.0%} of them right")
    print(tuple(np.round([*fitted.intercept_, *fitted.coef_[0]], 2).tolist()))


if __name__ == "__main__":
    main()
