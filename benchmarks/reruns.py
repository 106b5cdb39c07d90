"""Rerun removal over 54,000 transcripts against 5,400: the time ratio, and how many planted reruns it finds.

    python benchmarks/reruns.py LABELS.csv

Transcripts are runs of the words in a clip table's `text` column, so they share English's common phrases.
"""

import random
import string
import sys
import time

import pandas as pd

from emanata.corpus.reruns import find_reruns

RERUN_SHARE = 0.1
MOST_EDITS = 0.09


def transcripts(words, count, rng):
    texts, planted = [], set()
    originals = []
    for index in range(count):
        if originals and rng.random() < RERUN_SHARE:
            letters = list(rng.choice(originals))
            for _ in range(int(len(letters) * rng.uniform(0, MOST_EDITS))):
                letters[rng.randrange(len(letters))] = rng.choice(string.ascii_lowercase)
            texts.append("".join(letters))
            planted.add(index)
        else:
            starts = [rng.randrange(len(words)) for _ in range(rng.randint(4, 10))]
            originals.append(" ".join(word for start in starts for word in words[start : start + 5]))
            texts.append(originals[-1])
    return texts, planted


def main(table):
    words = " ".join(pd.read_csv(table)["text"].dropna()).split()
    seconds = []
    for count in (5_400, 54_000):
        texts, planted = transcripts(words, count, random.Random(0))
        start = time.process_time()
        found = find_reruns(texts).keys()
        seconds.append(time.process_time() - start)
        print(
            f"{count} transcripts: {seconds[-1]:.2f} CPU s, found {len(found & planted)} of {len(planted)} "
            f"reruns, {len(found - planted)} others"
        )
    print(f"ratio {seconds[1] / seconds[0]:.1f} (comparing all pairs: 100)")


if __name__ == "__main__":
    main(sys.argv[1])
