"""Grouping segments into people.

No fixed threshold on likeness serves, for a second of speech is far less like its speaker than a minute is.
A logistic model gives the odds that two groups are one person, from their likeness, their lengths and their
links. The likeliest pair is joined until none is likely.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import scipy

JOIN = 0.0  # the log-odds from which two groups are joined
SCRAP, SCRAP_JOIN = 1.5, -2.0  # with fewer seconds, a group has to be this clearly a new person
NAMED_JOIN = -1.0  # and this clearly a stranger, where people are named
TOO_SHORT = 0.5  # seconds, to be a person at all
BLOCK, BLOCK_JOIN = 300, 1.0  # more segments are first joined in blocks, and only where that is clear
MOST_GROUPS = 2000  # that are then compared; the segments of smaller ones go to the likeliest of these
BRIEF, MINOR_JOIN = 45.0, -2.0  # with more seconds of speech, a minor group must stand out more, up to this
STRANGER = -1.0  # the log-odds that a segment is of none of the groups
SEEN = 6.0  # the log-odds for or against, where faces are seen to speak all of two groups
REPLAY = 0.87  # prints more alike than this are of the same sound

_SHORT, _LONG, _LONGEST_FITTED = 2.0, 8.0, 24.0  # seconds of a group
_USUAL_COHERENCE, _PRIOR = 0.45, 4.0  # stands in where a group is too small to tell, and its weight
_COHERENCES = (0.1, 0.7)  # the range that the weights were fitted on
_OTHER_CHANNEL = 30.0  # the log-odds against


@dataclass(frozen=True)
class Voices:
    """The segments of a recording, a row for each."""

    spans: np.ndarray
    seconds: np.ndarray
    """Of clear speech. Overlap counts for less."""
    prints: np.ndarray
    channels: np.ndarray
    links: np.ndarray
    """Rows of two indices, and the seconds of evidence that they are, and are not, one person."""
    face_links: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))
    """The same by the faces that speak them, as 1 or 0."""


@dataclass(frozen=True)
class Grouping:
    """Segments grouped into speakers."""

    probabilities: np.ndarray
    """That each segment belongs to each group. What a row lacks of 1 is left for a stranger."""
    names: list[str | None]


class GroupStatistics(NamedTuple):
    """What is known of one group of segments, or of several in arrays."""

    square: np.ndarray
    """The squared length of the sum of its prints, each weighted by its seconds."""
    seconds: np.ndarray
    own: np.ndarray
    """The part of `square` that comes from each print with itself."""

    @property
    def coherence(self) -> np.ndarray:
        """How alike its prints are."""
        between, pairs = self.square - self.own, self.seconds**2 - self.own
        return ((between + _PRIOR * _USUAL_COHERENCE) / (pairs + _PRIOR)).clip(*_COHERENCES)


def terms(product: np.ndarray, one: GroupStatistics, other: GroupStatistics, links: np.ndarray) -> np.ndarray:
    """The features of two groups, whose weighted sum is the log-odds that they are one person.

    `product` is the dot product of the two groups' summed voiceprints.
    """
    likeness = product / np.sqrt(one.square * other.square).clip(1e-6)
    # A shared room or telephone makes all voices alike, so likeness is also set against each group's own.
    between = product / (one.seconds * other.seconds).clip(1e-6)
    within = np.sqrt(one.coherence * other.coherence)
    contrasts = (1, within, between / within, (within - between) / (1 - within))
    # They count for more as the groups grow: quickly at first, and then slowly.
    shorter = np.minimum(one.seconds, other.seconds)
    quick = np.sqrt(_saturated(one.seconds, _SHORT) * _saturated(other.seconds, _SHORT))
    slow = _saturated(shorter.clip(None, _LONGEST_FITTED), _LONG)
    same, different = links / (links.sum(axis=0) + 1)
    plain = (1, likeness, same, different, _saturated(shorter, _SHORT))
    weighed = (size * contrast for size in (quick, slow) for contrast in contrasts)
    return np.stack(np.broadcast_arrays(*plain, *weighed), -1)


def mass(sums: np.ndarray, seconds: np.ndarray, own: np.ndarray) -> GroupStatistics:
    return GroupStatistics((sums**2).sum(axis=-1), seconds, own)


def group(
    voices: Voices,
    weights: np.ndarray,
    count: int | None = None,
    names: Sequence[str | None] = (),
    minor_join: float = MINOR_JOIN,
) -> Grouping:
    """The number of groups is found unless given. Segments that have `names` each keep to their own."""
    size = len(voices.seconds)
    if not size:
        return Grouping(np.zeros((0, 0)), [])
    voices = replace(voices, seconds=voices.seconds / _copies(voices.prints))
    known = list(dict.fromkeys(filter(None, names)))
    seeds = np.array([known.index(name) if name else -1 for name in names or [None] * size])
    labels = np.where(seeds < 0, len(known) + np.arange(size), seeds)
    for first in range(0, size if size > BLOCK else 0, BLOCK):
        rows = first + np.flatnonzero(seeds[first : first + BLOCK] < 0)
        labels[rows] = Merger(voices, weights, labels, rows).until(BLOCK_JOIN, count or 1)
    largest = np.argsort(-np.bincount(labels, voices.seconds))[:MOST_GROUPS]
    rows = np.flatnonzero(np.isin(labels, largest) | (seeds >= 0))
    merger = Merger(voices, weights, labels, rows, len(known))
    joined = merger.until(-np.inf, count) if count else merger.until(JOIN, 1, minor_join)
    labels = np.full(size, -1)
    labels[rows] = np.unique(joined, return_inverse=True)[1]
    if len(rows) < size:
        labels = np.where(labels < 0, _odds_of_segments(voices, weights, labels).argmax(axis=1), labels)
    for _ in range(3):
        odds = _odds_of_segments(voices, weights, labels)
        moved = np.where(seeds < 0, odds.argmax(axis=1), seeds)
        if count and len(set(moved)) <= labels.max():
            odds[np.arange(size), labels] = odds.max(axis=1) + 0.1  # no group may empty
            break
        labels = np.unique(moved, return_inverse=True)[1]
        odds = odds[:, np.unique(moved)]
    stranger = np.full(size, -np.inf if count else STRANGER)
    probabilities = scipy.special.softmax(np.column_stack([odds, stranger]), axis=1)
    probabilities[seeds >= 0] = np.eye(odds.shape[1] + 1)[seeds[seeds >= 0]]
    return Grouping(probabilities[:, :-1], [*known, *[None] * (odds.shape[1] - len(known))])


class Merger:
    """Joins the groups of some segments, a pair at a time. The first `named` groups never join each other."""

    def __init__(
        self, voices: Voices, weights: np.ndarray, labels: np.ndarray, rows: np.ndarray, named: int = 0
    ) -> None:
        self._ids, firsts, self.labels = np.unique(labels[rows], return_index=True, return_inverse=True)
        members = _members(self.labels, rows, len(labels))
        self._weights, self._named = weights, named
        self._sums = members.T @ (voices.prints * voices.seconds[:, None])
        self.seconds, self._channels = members.T @ voices.seconds, voices.channels[rows][firsts]
        self._own = members.T @ voices.seconds**2
        self._links = np.array([(members.T @ links @ members).toarray() for links in _link_matrices(voices)])
        self.alive = np.ones(len(self._ids), bool)
        self.odds = np.zeros((len(self._ids), len(self._ids)))
        for index in range(len(self._ids)):
            self._weigh(index)
        self._nearest = np.array([row.argmax() for row in self.odds], int)

    def until(self, least_odds: float, fewest: int, minor_join: float | None = None) -> np.ndarray:
        """Each segment's label, once no more can be joined. With `minor_join`, small groups need less."""
        while self.alive.sum() > fewest:
            best = self.odds[np.arange(len(self.odds)), self._nearest]
            allowed = best > least_odds
            # Small groups wait until those that they might join are whole.
            if minor_join is not None and not allowed.any():
                allowed = best > self._lenient_odds(minor_join)
            if not allowed.any():
                break
            one = int(np.where(allowed, best, -np.inf).argmax())
            self.join(one, int(self._nearest[one]))
        return self._ids[self.labels]

    def join(self, one: int, other: int) -> None:
        kept, gone = sorted((one, other))
        self.labels[self.labels == gone] = kept
        self._sums[kept] += self._sums[gone]
        self.seconds[kept] += self.seconds[gone]
        self._own[kept] += self._own[gone]
        self._links[:, kept] += self._links[:, gone]
        self._links[:, :, kept] += self._links[:, :, gone]
        self.alive[gone] = False
        self.odds[gone] = self.odds[:, gone] = -np.inf
        self._weigh(kept)
        # Searching every pair after each join would take hours on a long recording.
        stale = self.alive & np.isin(self._nearest, (kept, gone))
        stale[kept] = True
        self._nearest[self.odds[kept] > self.odds[np.arange(len(stale)), self._nearest]] = kept
        self._nearest[stale] = self.odds[stale].argmax(axis=1)

    def terms_of(self, index: int) -> np.ndarray:
        every = mass(self._sums, self.seconds, self._own)
        one = GroupStatistics(*(column[index] for column in every))
        return terms(self._sums @ self._sums[index], one, every, self._links[:2, index])

    def _lenient_odds(self, minor_join: float) -> np.ndarray:
        """The log-odds from which each group joins another."""
        # The more speech there is, the more chances that a few odd moments of one person form a group.
        trials = self.seconds[self.alive].sum() / (2 * self.seconds).clip(BRIEF)
        minor = (JOIN - np.log(trials.clip(1))).clip(minor_join)
        kinds = [np.arange(len(minor)) < self._named, self.seconds < TOO_SHORT, self.seconds < SCRAP]
        return np.select(kinds, [NAMED_JOIN, -_OTHER_CHANNEL / 2, SCRAP_JOIN], minor)

    def _weigh(self, index: int) -> None:
        odds = self.terms_of(index) @ self._weights
        odds += _odds_by_faces(self._links[2, index], self.seconds[index], self.seconds)
        odds -= _OTHER_CHANNEL * (self._channels != self._channels[index])
        odds[~self.alive] = odds[index] = -np.inf
        if index < self._named:
            odds[: self._named] = -np.inf
        self.odds[index] = self.odds[:, index] = odds


def _odds_of_segments(voices: Voices, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each segment and group, with the segment itself left out of its group. Label -1 is no group."""
    members = (labels[:, None] == np.arange(labels.max() + 1)).astype(float)
    own = members * voices.seconds[:, None]
    sums = own.T @ voices.prints
    products = voices.prints @ sums.T
    seconds, squares = voices.seconds[:, None], (sums**2).sum(axis=1) - 2 * own * products + own**2
    others = GroupStatistics(squares.clip(0), (own.sum(axis=0) - own).clip(0), (own**2).sum(axis=0) - own**2)
    links = np.array([links @ members for links in _link_matrices(voices)])
    odds = (
        terms(seconds * (products - own), GroupStatistics(seconds**2, seconds, seconds**2), others, links[:2])
        @ weights
    )
    odds += _odds_by_faces(links[2], seconds, others.seconds)
    odds[others.seconds < 1e-3] = JOIN  # alone in its group
    shares_channel = (np.eye(voices.channels.max() + 1)[voices.channels].T @ members)[voices.channels] > 0
    return odds - _OTHER_CHANNEL * ~shares_channel


def _odds_by_faces(linked: np.ndarray, seconds: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The log-odds that faces add, by the share of all pairs that is linked, so that one counts little."""
    return SEEN * linked / (seconds * others + _SHORT)


def _copies(prints: np.ndarray) -> np.ndarray:
    """How often each segment is played. Counted in full, its copies would pass for a person of their own."""
    blocks = np.split(prints, range(BLOCK, len(prints), BLOCK))
    return np.concatenate([(block @ prints.T > REPLAY).sum(axis=1) for block in blocks]).clip(1)


def _saturated(seconds: np.ndarray, half: float) -> np.ndarray:
    return seconds / (seconds + half)


def _members(labels: np.ndarray, rows: np.ndarray, size: int) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((np.ones(len(rows)), (rows, labels)), (size, labels.max(initial=-1) + 1))


def _link_matrices(voices: Voices) -> Iterator[scipy.sparse.csr_array]:
    """The evidence for, that against, and the balance of the faces."""
    heard, seen = (links[:, :2].T.astype(int) for links in (voices.links, voices.face_links))
    balance = voices.face_links[:, 2:] @ [1, -1] * voices.seconds[seen].prod(axis=0)
    for amounts, pairs in ((voices.links[:, 2], heard), (voices.links[:, 3], heard), (balance, seen)):
        matrix = scipy.sparse.csr_array((amounts, tuple(pairs)), (len(voices.seconds),) * 2)
        yield matrix + matrix.T
