"""The vectors of many utterances, any of which may lack any input."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True)
class Column:
    """One kind of vector. Only those that exist are stored; `index` finds a row's, or is -1."""

    values: Tensor
    index: Tensor

    @classmethod
    def of(cls, vectors: Sequence[np.ndarray | None]) -> Self:
        present = torch.tensor([vector is not None for vector in vectors])
        values = np.stack([vector for vector in vectors if vector is not None], dtype=np.float32)
        return cls(torch.from_numpy(values), torch.where(present, present.cumsum(0) - 1, -1))

    @property
    def present(self) -> Tensor:
        return self.index >= 0

    def take(self, rows: Tensor) -> Tensor:
        """The vectors of these rows, with zeros for those that have none."""
        index = self.index[rows]
        return self.values[index] * (index >= 0)[:, None]

    def group_means(self, groups: Tensor) -> tuple["Column", Tensor]:
        """For each row that has a vector: the mean of its group's vectors, and how many those are."""
        present = self.present
        _, member, counts = groups[present].unique(return_inverse=True, return_counts=True)
        shares = torch.sparse_coo_tensor(
            torch.stack([member, self.index[present]]),
            1 / counts[member],
            (len(counts), len(self.values)),
            check_invariants=False,
        )
        index = self.index.masked_scatter(present, member)
        return Column(shares @ self.values, index), counts[index] * present


@dataclass(frozen=True)
class Groups:
    """Rows with the same number share a speaker, or a context."""

    speaker: Tensor
    context: Tensor


@dataclass(frozen=True)
class Features:
    columns: dict[str, Column]
    """Of text, voice, levels, voice_style, face and face_style, those that some row has."""
    topic: Tensor
    groups: Groups
    dialogue: Tensor
    """Whether each row is part of a conversation, as opposed to a monologue or a lone line."""

    def __len__(self) -> int:
        return len(self.topic)

    def preceding(self) -> Tensor:
        """(rows, 2): the row with words before each in its context, and its speaker's own; or -1."""
        last: dict[Hashable, int] = {}
        found = []
        rows = zip(
            self.groups.context.tolist(), self.groups.speaker.tolist(), self.has("text").tolist(), strict=True
        )
        for row, (context, speaker, has_words) in enumerate(rows):
            found.append([last.get(context, -1), last.get((context, speaker), -1)])
            if has_words:
                last[context] = last[context, speaker] = row
        return torch.tensor(found)

    def has(self, name: str) -> Tensor:
        return (
            self.columns[name].present if name in self.columns else torch.zeros(len(self), dtype=torch.bool)
        )

    def subset(self, rows: Tensor) -> "Features":
        columns = {}
        for name, column in self.columns.items():
            index = column.index[rows]
            if (present := index >= 0).any():
                renumbered = torch.where(present, present.cumsum(0) - 1, -1)
                columns[name] = Column(column.values[index[present]], renumbered)
        groups = Groups(self.groups.speaker[rows], self.groups.context[rows])
        return Features(columns, self.topic[rows], groups, self.dialogue[rows])


def numbered(keys: Iterable[Hashable | None]) -> Tensor:
    """A number per distinct key. Every `None` gets one of its own."""
    numbers: dict[Hashable, int] = {}
    return torch.tensor(
        [numbers.setdefault(object() if key is None else key, len(numbers)) for key in keys], dtype=torch.long
    )
