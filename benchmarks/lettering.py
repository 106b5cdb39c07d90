"""How fast pages are read, and how much of their speech can still be read once they are masked.

    OMP_NUM_THREADS=1 python benchmarks/lettering.py SET... [--pages 10]

A SET is a folder with `pages/` and `truth.jsonl`. Pages are taken at even steps from its `test` split, or
from all of it. Speed is a ratio of CPU time to RapidOCR's at its own settings, in the same run. The masked
pages are read again by RapidOCR, which does not share our reader's blind spots.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from emanata.comic import ComicOptions, read_comic
from emanata.comic.evaluation.truth import load_truth
from emanata.comic.lettering.language import is_east_asian
from emanata.comic.masking import noise_fill
from emanata.comic.pages import load_page
from emanata.pretrained.threads import thread_count
from emanata.script.text import fold


def words(texts):
    """Japanese has no spaces, so there each pair of neighbouring letters counts as a word."""
    found = Counter()
    for text in map(fold, texts):
        found.update(map(str.__add__, text, text[1:]) if is_east_asian(text) else text.split())
    return found


def measure(folder, count, stock, scratch):
    truth = load_truth(folder / "truth.jsonl")
    truth = [page for page in truth if page.split in (None, "test") and page.lines]
    truth = truth[:: max(1, len(truth) // count)][:count]
    seconds, found = Counter(), Counter()
    for page in truth:
        path = folder / "pages" / page.page
        start = time.process_time()
        (scene,) = read_comic(path, ComicOptions(), scratch)
        middle = time.process_time()
        image = load_page(path, None)
        unmasked = stock(image)
        seconds.update(ours=middle - start, stock=time.process_time() - middle)
        spoken = words(line.text for line in page.lines)
        found.update(spoken=spoken.total(), unmasked=(spoken & unmasked).total())
        found["clean"] += (spoken & stock(load_page(scene.masked, None))).total()
        found["noise"] += (spoken & stock(noise_fill(image, scene.regions, np.random.default_rng(0)))).total()
    shares = ", ".join(
        f"{name} {found[name] / found['spoken']:.1%}" for name in ("unmasked", "clean", "noise")
    )
    print(
        f"{folder.name}: {len(truth)} pages, {seconds['ours'] / len(truth):.2f} s a page, "
        f"{seconds['ours'] / seconds['stock']:.2f} of RapidOCR's time; "
        f"of {found['spoken']} words it reads {shares}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--pages", type=int, default=10)
    arguments = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    engine = RapidOCR(
        params={"EngineConfig.onnxruntime.intra_op_num_threads": thread_count(), "Global.log_level": "error"}
    )

    def stock(image):
        return words(engine(np.ascontiguousarray(image[..., ::-1])).txts or ())

    first = min((arguments.sets[0] / "pages").iterdir())
    list(read_comic(first, ComicOptions()))  # neither side is timed while it loads its models
    stock(load_page(first, None))
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.sets:
            measure(folder, arguments.pages, stock, Path(scratch))


if __name__ == "__main__":
    main()
