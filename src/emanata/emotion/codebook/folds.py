"""Folds for cross-validation, which keep a speaker's or a video's rows together where there are enough."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from emanata.emotion.features import numbered

Groupings = dict[str, np.ndarray]
"""Ways to group the rows, the strictest first. Each gives a number per row."""

ROWS, DISTINCT = "rows", "distinct lines"
FOLDS = 5
LARGEST_SHARE = 0.5


@dataclass(frozen=True)
class Folds:
    by: str
    groups: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]
    """The rows to fit on, and the rows to score."""


def groupings(
    speakers: Sequence[Hashable | None], videos: Sequence[Hashable | None], is_heard: bool
) -> Groupings:
    """A voice or face gives its speaker away. Words alone share more with their video, their context."""
    speaker, video = numbered(speakers).numpy(), numbered(videos).numpy()
    size = 2 * len(video)
    links = coo_array((np.ones(len(video)), (speaker, len(video) + video)), shape=(size, size))
    both = connected_components(links, directed=False)[1][speaker]
    found = {"speakers": speaker, "videos": video} if is_heard else {"videos": video, "speakers": speaker}
    found = {name: groups for name, groups in found.items() if groups.max() + 1 < len(groups)}
    return ({"speakers and videos": both} if len(found) == 2 else {}) | found


def make_folds(
    targets: np.ndarray, ways: Groupings, count: int, least: int, seed: int, classes: int
) -> Folds:
    """By the first grouping that leaves every fit `least` rows of two of the first `classes`, if any."""
    is_number = not classes
    grouped, plain = (GroupKFold, KFold) if is_number else (StratifiedGroupKFold, StratifiedKFold)

    def split(splitter: type, groups: np.ndarray | None) -> list[tuple[np.ndarray, np.ndarray]]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            return list(splitter(count, shuffle=True, random_state=seed).split(targets, targets, groups))

    def can_learn(rows: np.ndarray) -> bool:
        return len(rows) >= least if is_number else (np.bincount(targets[rows])[:classes] >= least).sum() >= 2

    for name, groups in ways.items():
        if _are_enough(groups, count):
            splits = split(grouped, groups)
            if all(len(scored) and can_learn(fitted) for fitted, scored in splits):
                return Folds(name, groups, splits)
    return Folds(ROWS, np.arange(len(targets)), split(plain, None))


def resampled_groups(ways: Groupings, rows: int) -> np.ndarray:
    """The units of an interval, where there are no folds to take them from."""
    return next((groups for groups in ways.values() if _are_enough(groups, FOLDS)), np.arange(rows))


def _are_enough(groups: np.ndarray, count: int) -> bool:
    sizes = np.unique(groups, return_counts=True)[1]
    return len(sizes) >= count and sizes.max() <= LARGEST_SHARE * len(groups)
