"""Find strips that were published again with small changes, without comparing all pairs.

MinHash bands over runs of four characters propose a few earlier texts; edit distance decides.
"""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from emanata.progress import track
from emanata.script.text import fold

SIMILARITY = 0.9
SHORTEST = 20  # two strips that both say only "Good grief" are no evidence of a rerun
RUN = 4
BANDS, ROWS = 64, 4
BUCKET = 4  # a band that many texts share marks a stock phrase; the cap keeps the work linear

_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=(BANDS * ROWS + RUN, 1), dtype=np.uint64) * 2 + 1


def find_reruns(texts: Sequence[str]) -> dict[int, int]:
    """For each text that repeats an earlier one, its index and that of the original."""
    folded = [fold(text) for text in texts]
    buckets: dict[int, tuple[int, ...]] = {}
    reruns = {}
    for index, text in enumerate(track(folded, "Finding reruns", unit="strip")):
        if len(text) < SHORTEST:
            continue
        bands = _bands(text)
        candidates = {earlier: folded[earlier] for band in bands for earlier in buckets.get(band, ())}
        match = process.extractOne(
            text, candidates, scorer=Levenshtein.normalized_similarity, score_cutoff=SIMILARITY
        )
        if match:
            reruns[index] = match[2]
        else:
            alone = (index,)
            for band in bands:
                buckets[band] = buckets[band][1 - BUCKET :] + alone if band in buckets else alone
    return reruns


def _bands(text: str) -> list[int]:
    """A text's MinHash bands. Two texts share one when four hashes each pick the same run from both."""
    letters = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    runs = np.lib.stride_tricks.sliding_window_view(letters, RUN) @ _MULTIPLIERS[-RUN:, 0]
    least = ((runs ^ (runs >> 32)) * _MULTIPLIERS[:-RUN]).min(axis=1)
    return list(least.reshape(BANDS, ROWS).sum(axis=1).tolist())
