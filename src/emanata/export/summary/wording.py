"""A summary as tables and sentences, which the terminal and the report both show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from emanata.export.summary import FEELINGS, GroupSummary, Moment, Summary
from emanata.export.summary.intervals import LEAST_LINES, Estimate
from emanata.export.text import clock
from emanata.script.doubts import sureness
from emanata.script.text import format_table, printable

MOST_CLASSES = 7
LONGEST_QUOTE = 100
ONE_SCENE = "*"
_COUNTS = {
    "generated": "Written (generated) lines, left out",
    "sounds_and_signs": "Sounds and signs, left out",
    "gone": "Lines of scenes that their source no longer holds, left out",
    "unread": "Lettering or speech that could not be read, left out",
    "silent_scenes": "Scenes in which nothing is said, left out",
    "untimed": "Lines of recordings that have no times, left out of talk time",
    "stale_labels": "Lines whose labels were predicted before an edit, left out of those labels",
    "repeated": "Lines of a page or recording that is in more than one folder, counted again",
}

Cell = tuple[str, str]
"""A figure and its interval."""
_BLANK = ("–", "")


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[Cell]]


def largest(summary: Summary, most: int) -> list[GroupSummary]:
    """The groups with the most lines, in the summary's order."""
    kept = set(map(id, sorted(summary.groups, key=lambda group: -group.lines)[:most]))
    return [group for group in summary.groups if id(group) in kept]


def tables(summary: Summary, groups: Sequence[GroupSummary]) -> list[Table]:
    total = summary.total
    rows = [*groups, total] if len(summary.groups) > 1 else groups

    def table(title: str, columns: Sequence[tuple[str, Callable[[GroupSummary], Cell]]]) -> Table:
        cells = [[(group.name, ""), *(cell(group) for _, cell in columns)] for group in rows]
        return Table(title, [summary.by, *(heading for heading, _ in columns)], cells)

    found = [table(f"By {summary.by}", _overview(total))]
    if total.emotions:
        found.append(table("Likeliest emotion, % of lines", [(name, _emotion(name)) for name in FEELINGS]))
    for name, label in total.labels.items():
        classes = list(label.shares)[:MOST_CLASSES]
        title = f"Label {name}" + ", % of the lines that have it" * bool(classes)
        if len(classes) < len(label.shares):
            title += f" (the commonest {len(classes)} of {len(label.shares):,} classes)"
        values = [(one, _label(name, one)) for one in classes] or [("mean", _label(name, None))]
        found.append(table(title, [("lines", _label_lines(name)), *values]))
    return found


def notes(summary: Summary) -> list[str]:
    """What the figures rest on, and what they leave out."""
    total = summary.total
    counts = {
        "Lines without a feeling, counted in lines and talk time only": total.without_feeling,
        "Lines edited since they were scored, counted in lines and talk time only": total.stale,
        "Lines whose feeling a person set, counted with the model's": total.by_person,
        "Lines whose likeliest emotion is a weak guess, likelier wrong than right": total.weak,
    } | {_COUNTS[name]: count for name, count in summary.counts.items()}
    found = [f"{what}: {count:,}." for what, count in counts.items() if count]
    found += [
        f"Label {name}: {one.marked:,} marked by a person and {one.lines - one.marked:,} guessed by a model, "
        f"of which {one.weak:,} are weak guesses."
        for name, one in total.labels.items()
    ]
    if total.scored or total.labels:
        found.append(
            "Brackets hold 95% intervals, which allow for lines of one scene being alike, but not for the "
            f"model's mistakes. Under {LEAST_LINES} lines get none. One marked {ONE_SCENE} rests on a single "
            "scene, and speaks of that scene alone."
        )
    return found


def strength(moment: Moment) -> str:
    if moment.kind in ("positive", "negative"):
        return f"sentiment {moment.score:+z.1f}"
    return moment.kind if moment.confidence is None else f"{moment.kind} ({sureness(moment.confidence)})"


def place(moment: Moment) -> str:
    return f"{moment.scene}, " + (f"line {moment.line}" if moment.start is None else clock(moment.start))


def quote(moment: Moment) -> str:
    text = moment.text[:LONGEST_QUOTE] + "…" * (len(moment.text) > LONGEST_QUOTE) or "(no words)"
    return f"{moment.speaker}: {text}" if moment.speaker else text


def as_text(summary: Summary) -> str:
    """Safe to print in a terminal."""
    parts = []
    for table in tables(summary, summary.groups) if summary.groups else ():
        rows = [map(" ".join, row) for row in table.rows]
        parts.append(f"{printable(table.title)}\n{format_table(rows, table.headings)}")
    if moments := summary.total.moments:
        quoted = [[strength(one), f"{one.folder}: {place(one)}", quote(one)] for one in moments]
        parts.append(f"Strongest moments\n{format_table(quoted, style='plain')}")
    return "\n\n".join(
        filter(None, [*(parts or ["Nobody says anything."]), "\n".join(map(printable, notes(summary)))])
    )


def _overview(total: GroupSummary) -> list[tuple[str, Callable[[GroupSummary], Cell]]]:
    columns: list[tuple[str, object, Callable[[GroupSummary], Cell]]] = [
        ("lines", True, lambda one: (f"{one.lines:,}", "")),
        ("scenes", True, lambda one: (f"{one.scenes:,}", "")),
        ("talk time", total.seconds, lambda one: (clock(one.seconds), "") if one.seconds else _BLANK),
        ("scored", 0 < total.scored < total.lines, lambda one: (f"{one.scored:,}", "")),
        ("sentiment, -3 to +3", total.sentiment, lambda one: _cell(one.sentiment, "+z.2f")),
        ("mean confidence", total.confidence is not None, _confidence),
        ("weak guesses", total.confidence is not None, lambda one: (f"{one.weak:,}", "")),
    ]
    return [(heading, cell) for heading, is_shown, cell in columns if is_shown]


def _confidence(group: GroupSummary) -> Cell:
    return _BLANK if group.confidence is None else (f"{group.confidence:.0%}", "")


def _emotion(name: str) -> Callable[[GroupSummary], Cell]:
    return lambda group: _cell(group.emotions.get(name), ".0f", 100)


def _label_lines(name: str) -> Callable[[GroupSummary], Cell]:
    return lambda group: (f"{group.labels[name].lines if name in group.labels else 0:,}", "")


def _label(name: str, value: str | None) -> Callable[[GroupSummary], Cell]:
    def cell(group: GroupSummary) -> Cell:
        if not (label := group.labels.get(name)):
            return _BLANK
        return _cell(label.mean, "z.4g") if value is None else _cell(label.shares[value], ".0f", 100)

    return cell


def _cell(estimate: Estimate | None, form: str, scale: float = 1) -> Cell:
    if estimate is None:
        return _BLANK
    value = format(estimate.value * scale, form)
    if estimate.low is None or estimate.high is None:
        return value, ""
    mark = ONE_SCENE * (estimate.scenes == 1)
    return value, f"[{estimate.low * scale:{form}}, {estimate.high * scale:{form}}]{mark}"
