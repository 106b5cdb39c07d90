"""What a label is: its name, its values, and how many rows it needs. Nothing here needs torch."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

from emanata.errors import EmanataError
from emanata.recording.table.faults import some
from emanata.script.table import label_text

Value = float | str
YES, NO = {"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}
LEAST_OF_A_CLASS, LEAST_ROWS = 5, 10


class Definition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: Annotated[str, StringConstraints(min_length=1)]
    kind: Literal["classes", "flag", "number"]
    classes: list[Value] = []
    """Of a flag: its yes and then its no, as their owner writes them."""
    low: float = 0
    high: float = 0
    """The ends of a number's scale."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if len(set(self.classes)) < len(self.classes) or "" in self.classes:
            raise ValueError("each class needs a name of its own")
        if self.kind == "number" and (self.classes or self.low > self.high):
            raise ValueError("a number has no classes, and a scale that runs from low to high")
        return self

    @classmethod
    def of(cls, name: str, values: Sequence[Value], as_classes: bool = False) -> Self:
        """The label that has these values."""
        distinct = sorted(set(values), key=lambda value: (isinstance(value, str), value))
        if len(distinct) == 2 and {truth(value) for value in distinct} == {True, False}:
            return cls(name=name, kind="flag", classes=sorted(distinct, key=lambda value: not truth(value)))
        numbers = [value for value in distinct if not isinstance(value, str)]
        if as_classes or not numbers or numbers != distinct:
            return cls(name=name, kind="classes", classes=distinct)
        return cls(name=name, kind="number", low=numbers[0], high=numbers[-1])


def truth(value: Value) -> bool | None:
    """Whether a value is a way to write yes or no, and which."""
    word = value.casefold() if isinstance(value, str) else f"{value:g}"
    return True if word in YES else False if word in NO else None


class TooFew(EmanataError):
    """There are not enough labelled rows to learn from."""


def learnable(label: Definition, values: Sequence[Value], noun: str = "rows") -> Definition:
    """The label without its rare classes, or with the scale that its values span."""
    counts = Counter(values)
    if label.kind == "number":
        if len(values) < LEAST_ROWS or len(counts) < 2:
            has = f"{len(values)}" if len(values) < LEAST_ROWS else "the same value in all"
            raise TooFew(f"{label.name!r} needs {LEAST_ROWS} {noun} whose values differ, and has {has}")
        return label.model_copy(update={"low": min(values), "high": max(values)})
    common = [value for value in label.classes if counts[value] >= LEAST_OF_A_CLASS]
    if len(common) < 2:
        has = some([f"{count:,} of {label_text(value)[:40]!r}" for value, count in counts.most_common()])
        has = has or "none"
        raise TooFew(f"{label.name!r} needs two classes of {LEAST_OF_A_CLASS} {noun} each, and has {has}")
    return label.model_copy(update={"classes": common})
