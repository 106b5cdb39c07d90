"""From grouped segments to the speakers of words and lines, and the speech that was left without words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import scipy

from emanata.recording.speech.sentences import ends_clause, ends_sentence
from emanata.recording.speech.whisper import Heard
from emanata.recording.voices.clustering import Voices
from emanata.recording.voices.segmentation import Span, runs
from emanata.script import Line
from emanata.script.model import Unread

# The log-odds against a change of speaker between two words, whose times are often a word off.
AFTER_SENTENCE, AFTER_CLAUSE, MID_CLAUSE = 0.3, 2.0, 4.5
PAUSE = 0.4  # seconds, which count as the end of a clause
WORD = 0.3  # seconds of a word that counts in full
REACH = 0.3  # seconds, over which a segment's say fades beyond its ends
SHARPNESS = 1.5  # lets a clear voice outweigh those odds
LEAST_EXAMPLE = 0.4  # seconds of clear speech, to know a voice by
MOST_CONFIDENT = 0.99

RATE = 100  # frames a second
MOST_GROWTH = 1.0  # seconds by which a line may grow at either end
BREATH = 0.3  # seconds; a shorter pause does not end a person's speech
LEAST_UNREAD = 0.6  # seconds
LEAST_TALKED_OVER = 1.0  # seconds of speech under another person's line


def overlaps(spans: np.ndarray, start: float, end: float) -> np.ndarray:
    """The seconds that each span shares with a stretch. A gap is negative."""
    return np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], start)


def shares(voices: Voices, probabilities: np.ndarray, span: Span, channel: int | None) -> np.ndarray:
    """The probability that each group speaks a stretch. One outside every segment takes after the nearest."""
    shared = overlaps(voices.spans, *span)
    clarity = voices.seconds / np.diff(voices.spans).ravel().clip(1e-3)
    weights = (
        shared.clip(0) + 0.01 * REACH**2 / (REACH - shared.clip(None, 0)) ** 2 * (shared < 0)
    ) * clarity
    weights = (weights + 1e-9) * (channel is None or voices.channels == channel)
    most = min(max(3, int((shared > 0).sum())), len(weights))
    near = np.argpartition(-weights, most - 1)[:most]
    return weights[near] @ probabilities[near] / weights[near].sum().clip(1e-12)


def word_speakers(
    voices: Voices, probabilities: np.ndarray, words: Sequence[Heard], channel: int
) -> list[int]:
    """The likeliest group of each word, given that speakers seldom change within a clause."""
    scores, probabilities = [], scipy.special.softmax(SHARPNESS * np.log(probabilities + 1e-9), axis=1)
    for word in words:
        start = max(word.start, word.end - 2 * WORD)  # a word's start swallows the pause before it
        weight = np.clip((word.end - start) / WORD, 0.3, 1)
        scores.append(weight * np.log(0.05 + shares(voices, probabilities, (start, word.end), channel)))
    return best_path(np.array(scores), [_bond(*pair) for pair in pairwise(words)]) if words else []


def best_path(scores: np.ndarray, bonds: Sequence[float]) -> list[int]:
    """The groups with the highest total of scores, plus each bond where the speaker stays (Viterbi)."""
    totals, steps = scores[0], []
    for row, bond in zip(scores[1:], bonds, strict=True):
        ways = totals[:, None] + bond * np.eye(len(row))
        steps.append(ways.argmax(axis=0))
        totals = ways.max(axis=0) + row
    path = [int(totals.argmax())]
    for step in reversed(steps):
        path.append(int(step[path[-1]]))
    return path[::-1]


def line_channels(voices: Voices, spans: Sequence[Span], labels: Sequence[str | None]) -> list[int]:
    """The channel whose speech fits each line best. Lines with one label are judged together."""
    count = voices.channels.max(initial=0) + 1
    fits = np.zeros((len(spans), count))
    for row, span in zip(fits, spans if count > 1 else (), strict=False):
        inside = overlaps(voices.spans, *span).clip(0)
        outside = (np.diff(voices.spans).ravel() - inside) * (inside > 0)
        row += np.bincount(voices.channels, inside - outside / 2, count)
    pooled = {label: fits[[one == label for one in labels]].sum(axis=0) for label in set(labels) if label}
    return [int(pooled.get(label or "", row).argmax()) for label, row in zip(labels, fits, strict=True)]


def segment_names(
    voices: Voices, spans: Sequence[Span], names: Sequence[str | None], channels: Sequence[int]
) -> list[str | None]:
    """The name of each segment that lies mostly in the lines of one name, and is mostly free of overlap."""
    found: list[str | None] = [None] * len(voices.seconds)
    lengths = np.diff(voices.spans).ravel()
    inside: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(found)))
    for span, name, channel in zip(spans, names, channels, strict=True):
        if name:
            inside[name] += overlaps(voices.spans, *span).clip(0) * (voices.channels == channel) / lengths
    claims = sum(share > 0.5 for share in inside.values())
    usable = (claims == 1) & (voices.seconds > lengths / 2) & (voices.seconds >= LEAST_EXAMPLE)
    for name, share in inside.items():
        least = 0.7 if (usable & (share > 0.7)).any() else 0.5
        for index in np.flatnonzero(usable & (share > least)):
            found[index] = name
    return found


def confidence(probability: float) -> float:
    return round(min(float(probability), MOST_CONFIDENT), 3)


def _bond(before: Heard, after: Heard) -> float:
    if ends_sentence(before.text) or after.start - before.end > 2 * PAUSE:
        return AFTER_SENTENCE
    return AFTER_CLAUSE if ends_clause(before.text) or after.start - before.end > PAUSE else MID_CLAUSE


def cover(
    lines: list[Line], spans: np.ndarray, speakers: Sequence[str | None], duration: float
) -> list[Unread]:
    """Lengthen the `lines` of one channel, in which `speakers` speak during `spans`."""
    frames = [[round(RATE * (time or 0)) for time in (line.start, line.end)] for line in lines]
    size = int(RATE * duration)
    taken, voices = np.zeros(size, bool), np.zeros(size, np.int8)
    for first, stop in frames:
        taken[first:stop] = True
    timed = np.round(RATE * spans).astype(int)
    for first, stop in timed:
        voices[first:stop] += 1
    left = {}
    for name in dict.fromkeys(speakers):
        speaking = np.zeros(size, bool)
        for first, stop in timed[[speaker == name for speaker in speakers]]:
            speaking[first:stop] = True
        for first, stop in runs(speaking, BREATH * RATE):
            speaking[first:stop] = True
        for line, (first, stop) in zip(lines, frames, strict=True):
            if line.speaker == name:
                before, after = (
                    slice(max(0, first - int(MOST_GROWTH * RATE)), first),
                    slice(stop, stop + int(MOST_GROWTH * RATE)),
                )
                first -= int(np.cumprod((speaking[before] & ~taken[before])[::-1]).sum())
                stop += int(np.cumprod(speaking[after] & ~taken[after]).sum())
                line.start, line.end = first / RATE, stop / RATE
                taken[first:stop], speaking[first:stop] = True, False
        left[name] = speaking
    return [
        Unread(start=first / RATE, end=stop / RATE, speaker=name)
        for name, speaking in left.items()
        for first, stop in runs(speaking & (~taken | (voices > 1)))
        if stop - first >= RATE * LEAST_TALKED_OVER or (~taken[first:stop]).sum() >= RATE * LEAST_UNREAD
    ]


def still_unread(unread: list[Unread], heard: list[Line], lines: list[Line]) -> list[Unread]:
    """What still lacks words once `lines` have replaced the `heard` ones, under its speakers' new names."""
    lines = [line for line in lines if line.kind == "speech"]
    if not (unread and lines):
        return unread
    spans = np.array([_span(line) for line in lines])

    def speaker_of(part: Line | Unread) -> str | None:
        start, end = _span(part)
        shared = overlaps(spans, start, end)
        return lines[shared.argmax()].speaker if shared.max() > (end - start) / 2 else None

    rename_unread(unread, [(line.speaker, name) for line in heard if (name := speaker_of(line))])
    return [span for span in unread if not span.speaker or speaker_of(span) != span.speaker]


def rename_unread(unread: list[Unread], renames: Iterable[tuple[str | None, str | None]]) -> None:
    """Give each speaker the name that most of their lines now have. `renames` are the lines' old and new."""
    names = dict(pair for pair, _ in reversed(Counter(renames).most_common()))
    for span in unread:
        span.speaker = span.speaker and names.get(span.speaker, span.speaker)


def _span(part: Line | Unread) -> Span:
    return part.start or 0.0, part.end or 0.0
