"""What is wrong with a table's rows, as one error in which like faults are counted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from emanata.errors import InputError

_EXAMPLES = 5


@dataclass(frozen=True)
class Fault:
    """What is wrong with one row."""

    row: int
    kind: str
    """Faults of one kind differ only in their row and value."""
    words: str
    line: int | None = None
    value: str | None = None


def refuse_rows(path: Path, faults: list[Fault]) -> None:
    """Raise an `InputError` that spells out the first fault of each kind, if there is any."""
    kinds: dict[str, list[Fault]] = defaultdict(list)
    for fault in faults:
        kinds[fault.kind].append(fault)
    rows: dict[str, list[str]] = defaultdict(list)
    for first, *others in kinds.values():
        place = f"row {first.row}" + (f" (line {first.line})" if first.line else "")
        rows[place].append(first.words + _counted(first, others))
    shown = [f"{place}: {'; '.join(words)}" for place, words in rows.items()]
    if (count := len({fault.row for fault in faults})) > 1:
        raise InputError(path, "\n  ".join([f"{count:,} rows cannot be used:", *shown]))
    if shown:
        raise InputError(path, shown[0])


def some(items: Sequence[object]) -> str:
    """The first few."""
    return ", ".join(map(str, items[:_EXAMPLES])) + (", …" if len(items) > _EXAMPLES else "")


def _counted(first: Fault, others: list[Fault]) -> str:
    if not others:
        return ""
    unit = ("line" if first.line else "row") + ("s" if len(others) > 1 else "")
    places = some([fault.line or fault.row for fault in others])
    values = dict.fromkeys(repr(fault.value) for fault in others if fault.value != first.value)
    return f" ({len(others):,} more like it: {unit} {places}{f', with {some([*values])}' if values else ''})"
