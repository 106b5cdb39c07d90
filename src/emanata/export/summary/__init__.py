"""Lines, talk time and feelings by speaker, scene or series: for `stats`, and the head of the report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from emanata.export.summary.groups import By, GroupKey, Said, names, said_lines
from emanata.export.summary.intervals import ClusteredSample, Estimate
from emanata.script import EMOTIONS, Script
from emanata.script.doubts import is_weak
from emanata.script.table import label_text

FEELINGS = ("neutral", *EMOTIONS)
COUNTS = (
    "generated",
    "sounds_and_signs",
    "gone",
    "unread",
    "silent_scenes",
    "untimed",
    "stale_labels",
    "repeated",
)
MOMENTS_A_SIDE = 3


@dataclass(frozen=True)
class Moment:
    kind: str
    """`positive`, `negative` or an emotion."""
    score: float
    """The sentiment, or the chance that the emotion is present."""
    confidence: float | None
    """For an emotion, the calibrated chance that it is the right one."""
    folder: str
    scene: str
    line: str
    start: float | None
    speaker: str | None
    text: str


@dataclass(frozen=True)
class LabelSummary:
    """One of a user's own labels, over the lines that have it. Numbers have a mean, and classes shares."""

    lines: int
    mean: Estimate | None
    shares: dict[str, Estimate]
    marked: int
    """The lines that a person marked. The rest have a model's guess."""
    weak: int


@dataclass(frozen=True)
class GroupSummary:
    name: str
    lines: int
    """Spoken lines and captions: the sum of `scored`, `stale` and `without_feeling`."""
    scenes: int
    seconds: float | None
    """Talk time, where lines have times."""
    scored: int
    stale: int
    without_feeling: int
    by_person: int
    """Scored lines whose feeling a person set."""
    sentiment: Estimate | None
    emotions: dict[str, Estimate]
    """The share of lines that have each as their `top`, neutral included."""
    confidence: float | None
    """The mean of `feeling.confidence`, over the lines that have one."""
    weak: int
    """Scored lines whose `top` is a weak guess."""
    labels: dict[str, LabelSummary]
    moments: list[Moment]


@dataclass(frozen=True)
class Summary:
    by: By
    groups: list[GroupSummary]
    """Speakers with the most lines first; scenes and series in reading order."""
    total: GroupSummary
    counts: dict[str, int]
    """What was left out or is doubtful, under the names in `COUNTS`."""


def summarise(scripts: Iterable[tuple[str, Script]], by: By = "speaker") -> Summary:
    """Each script comes with a name for its folder, which no other has."""
    counts: Counter[str] = Counter()
    lines = list(said_lines(scripts, by, counts))
    members: dict[GroupKey, list[Said]] = defaultdict(list)
    for line in lines:
        members[line.group].append(line)
    classes, shown = _classes(lines), names(members)
    groups = [_group(shown[key], own, classes) for key, own in members.items()]
    if by == "speaker":
        groups.sort(key=lambda group: -group.lines)
    return Summary(by, groups, _group("(all lines)", lines, classes), {name: counts[name] for name in COUNTS})


def _group(name: str, lines: list[Said], classes: dict[str, list[str]]) -> GroupSummary:
    scored = [line for line in lines if line.top or line.sentiment is not None]
    stale = sum(line.is_stale for line in lines)
    seconds = [line.seconds for line in lines if line.seconds is not None]
    confidences = [line.confidence for line in lines if line.confidence is not None]
    labels = {label: _label(label, lines, own) for label, own in classes.items()}
    return GroupSummary(
        name=name,
        lines=len(lines),
        scenes=len({line.setting for line in lines}),
        seconds=round(sum(seconds), 3) if seconds else None,
        scored=len(scored),
        stale=stale,
        without_feeling=len(lines) - len(scored) - stale,
        by_person=sum(line.is_by_person for line in scored),
        sentiment=_mean([(line, line.sentiment) for line in scored if line.sentiment is not None], -3, 3),
        emotions=_shares([(line, line.top) for line in scored if line.top], FEELINGS),
        confidence=fmean(confidences) if confidences else None,
        weak=sum(map(is_weak, confidences)),
        labels={label: one for label, one in labels.items() if one.lines},
        moments=_moments(scored),
    )


def _mean(values: list[tuple[Said, float]], *bounds: float) -> Estimate | None:
    if not values:
        return None
    return ClusteredSample([line.setting for line, _ in values]).mean([value for _, value in values], *bounds)


def _shares(values: list[tuple[Said, str]], classes: Iterable[str]) -> dict[str, Estimate]:
    if not values:
        return {}
    sample = ClusteredSample([line.setting for line, _ in values])
    return {name: sample.share([value == name for _, value in values]) for name in classes}


def _classes(lines: list[Said]) -> dict[str, list[str]]:
    """Each label's classes, commonest first. A number has none, unless it is only ever 0 or 1."""
    values: dict[str, Counter[float | str]] = defaultdict(Counter)
    for line in lines:
        for name, value in line.labels.items():
            values[name][value] += 1
    return {
        name: list(dict.fromkeys(label_text(value) for value, _ in seen.most_common()))
        if seen.keys() <= {0, 1} or any(isinstance(value, str) for value in seen)
        else []
        for name, seen in values.items()
    }


def _label(name: str, lines: list[Said], classes: list[str]) -> LabelSummary:
    values = [(line, line.labels[name]) for line in lines if name in line.labels]
    guesses = [line.guesses[name] for line, _ in values if name in line.guesses]
    return LabelSummary(
        lines=len(values),
        mean=None if classes else _mean([(line, float(one)) for line, one in values]),
        shares=_shares([(line, label_text(one)) for line, one in values], classes),
        marked=len(values) - len(guesses),
        weak=sum(map(is_weak, guesses)),
    )


def _moments(lines: list[Said]) -> list[Moment]:
    """The ends of the sentiment scale, and the clearest line of each emotion that is some line's `top`."""
    found: list[tuple[str, float, float | None, Said]] = []
    for kind, sign in (("positive", 1), ("negative", -1)):
        side = [(line.sentiment, line) for line in lines if line.sentiment and line.sentiment * sign > 0]
        side.sort(key=lambda pair: -abs(pair[0]))
        found += [(kind, score, None, line) for score, line in side[:MOMENTS_A_SIDE]]
    for emotion in EMOTIONS:
        if own := [
            (line.probability, line) for line in lines if line.top == emotion and line.probability is not None
        ]:
            score, line = max(own, key=lambda pair: pair[0])
            found.append((emotion, score, line.confidence, line))
    return [
        Moment(kind, score, confidence, one.folder, one.scene, one.line, one.start, one.speaker, one.text)
        for kind, score, confidence, one in found
    ]
