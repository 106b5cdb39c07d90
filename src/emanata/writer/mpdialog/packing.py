"""Many inputs as one tree of tokens, in which a shared beginning is computed once.

Each token attends to its ancestors alone and takes its depth as its position, so every input gives exactly
what it would alone. A persona is then paid for once a pack and a history once a scene, and nothing is padded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from emanata.writer.mpdialog.layout import Token

ROOT = -1


class Tree:
    def __init__(self) -> None:
        self.tokens: list[Token] = []
        self.paths: list[list[int]] = []
        """For each token, the places of its ancestors and itself."""
        self._children: dict[tuple[int, Token], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, tokens: Sequence[Token]) -> list[int]:
        """Merge an input into the tree, and return the places of its tokens."""
        place = ROOT
        for token in tokens:
            if (place, token) not in self._children:
                self._children[place, token] = self.grow(place, token)
            place = self._children[place, token]
        return self.paths[place]

    def grow(self, parent: int, token: Token) -> int:
        self.paths.append([*(self.paths[parent] if parent != ROOT else ()), len(self)])
        self.tokens.append(token)
        return len(self) - 1

    def unshared(self, tokens: Sequence[Token]) -> int:
        """How many tokens `add` would add."""
        place = ROOT
        for shared, token in enumerate(tokens):
            if (place, token) not in self._children:
                return len(tokens) - shared
            place = self._children[place, token]
        return 0

    @property
    def is_chain(self) -> bool:
        return len(self.paths[-1]) == len(self)

    def visible(self, start: int = 0) -> np.ndarray:
        """For each token from `start` on, which tokens it attends to."""
        visible = np.zeros((len(self) - start, len(self)), bool)
        for row, path in zip(visible, self.paths[start:], strict=True):
            row[path] = True
        return visible


def packs(inputs: Sequence[Sequence[Token]], size: int) -> Iterator[tuple[Tree, dict[int, list[int]]]]:
    """Trees of about `size` tokens at most, each with the places of its inputs' tokens by input's index."""
    numbers: dict[Token, int] = {}
    spelt = [[numbers.setdefault(token, len(numbers)) for token in tokens] for tokens in inputs]
    tree = Tree()
    places: dict[int, list[int]] = {}
    for index in sorted(range(len(inputs)), key=spelt.__getitem__):
        if places and len(tree) + tree.unshared(inputs[index]) > size:
            yield tree, places
            tree, places = Tree(), {}
        places[index] = tree.add(inputs[index])
    if places:
        yield tree, places
