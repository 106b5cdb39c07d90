"""How often the 95% intervals of `stats` hold the truth, beside those that take lines as independent.

    python benchmarks/intervals.py

The lines are simulated. Each has a normal score with mean 0, part of which it shares with its scene or, if
there is only one, with the line before. A line shows an emotion if its score is in the top tenth.
"""

import numpy as np
from scipy import stats

from emanata.export.summary.intervals import ClusteredSample

RUNS, SHARE = 2000, 0.1
CASES = {
    "6 scenes of 1 line": ([1] * 6, 0.0),
    "2 scenes of 30, correlation 0.3": ([30] * 2, 0.3),
    "5 scenes of 20, correlation 0.3": ([20] * 5, 0.3),
    "30 scenes of 10, correlation 0.3": ([10] * 30, 0.3),
    "1 scene of 100 and 9 of 5, correlation 0.3": ([100] + [5] * 9, 0.3),
    "5 scenes of 200, correlation 0.3": ([200] * 5, 0.3),
    "1 scene of 100, neighbours correlated 0.5": ([100], 0.5),
}


def scores(sizes: list[int], correlation: float, rng: np.random.Generator) -> np.ndarray:
    own = rng.normal(size=(RUNS, sum(sizes)))
    if len(sizes) > 1:
        shared = np.repeat(rng.normal(size=(RUNS, len(sizes))), sizes, axis=1)
        return correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    for at in range(1, sizes[0]):
        own[:, at] = correlation * own[:, at - 1] + (1 - correlation**2) ** 0.5 * own[:, at]
    return own


def main() -> None:
    print("| Lines | Mean | If independent | Share of 10% | If independent |\n|---|---|---|---|---|")
    for name, (sizes, correlation) in CASES.items():
        runs, count = scores(sizes, correlation, np.random.default_rng(0)), sum(sizes)
        flags = runs > stats.norm.isf(SHARE)
        sample = ClusteredSample(np.repeat(range(len(sizes)), sizes).tolist())
        hits = flags.sum(axis=1)
        tails = np.minimum(stats.binom.cdf(hits, count, SHARE), stats.binom.sf(hits - 1, count, SHARE))
        held = (
            [one.low <= 0 <= one.high for one in map(sample.mean, runs)],
            stats.ttest_1samp(runs, 0, axis=1).pvalue >= 0.05,
            [one.low <= SHARE <= one.high for one in map(sample.share, flags)],
            tails >= 0.025,
        )
        print(f"| {name} | " + " | ".join(f"{np.mean(one):.0%}" for one in held) + " |")


if __name__ == "__main__":
    main()
