"""A turn as the decoder's input: persona, history with each new panel's visual tokens, then the line.

    screenplay                                  paper
    The script of a comic strip.                <eot>[p] I build robots.<eot>
    Persona: I build robots. (Ada)              ■■Who ate my lunch?<eot>Not me.<eot>

    ■■Bo: Who ate my lunch?
    Ada: Not me.

A line is spelt the same as a target and as history, so that the turns of a scene share their beginnings.
Many inputs are packed into one tree of tokens, in which a shared beginning is computed once. Each token
attends to its ancestors alone and takes its depth as its position, so every input gives what it would alone.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emanata.errors import ModelError
from emanata.script.text import printable
from emanata.writer.mpdialog.settings import KnownLine, Settings
from emanata.writer.pictures import View
from emanata.writer.turn import Turn

MAX_PERSONA_TOKENS = 200
MAX_NAME_CHARACTERS = 40
ROOT = -1


class Slot(NamedTuple):
    """The place of one of a panel's visual tokens."""

    view: View
    number: int


Token = int | Slot


@dataclass(frozen=True)
class TokenExample:
    context: tuple[Token, ...]
    target: tuple[int, ...]
    """The line and its end token: all that the loss covers."""


class Layout:
    def __init__(
        self, settings: Settings, tokenizer: Any, room: int, exemplar: Callable[[Turn], str] | None = None
    ) -> None:
        self.settings, self.tokenizer, self.room, self.exemplar = settings, tokenizer, room, exemplar
        self.encode = functools.lru_cache(maxsize=2**14)(self._encode)
        self.screenplay = settings.layout == "screenplay"
        if tokenizer.eos_token_id is None:
            raise ModelError(f"{settings.decoder}: its tokenizer has no end token")
        self.start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.end = self.encode("a\n")[-1] if self.screenplay else tokenizer.eos_token_id

    def example(self, turn: Turn, spare: int = 0) -> TokenExample:
        """If the decoder lacks room for it and `spare` tokens more, the oldest context goes first."""
        tokens: list[Token] = [self.start, *self._heading(turn)]
        history = turn.history[-self.settings.history :]
        *views, own = turn.views[-len(history) - 1 :] or [None] * (len(history) + 1)
        shown = None
        for (speaker, text), view in zip(history, views, strict=True):
            tokens += (*self._panel(view, shown), *self._cue(speaker), *self.line(text))
            shown = view
        if self.exemplar:
            tokens += (*self.encode("[e]"), *self.line(self.exemplar(turn)))
        tokens += (*self._panel(own, shown), *self._cue(turn.speaker))
        target = self.line(turn.line)[-self.room // 2 :]
        return TokenExample(tuple(tokens[-max(1, self.room - len(target) - spare) :]), target)

    def resting_tokens(self) -> list[int]:
        """The text that a panel's tokens resemble before training: a rule between two rows."""
        return [self.encode("--")[-1]] * (self.settings.visual_tokens - 1) + [self.encode("a\n")[-1]]

    @functools.cached_property
    def endings(self) -> list[int]:
        """The tokens at which a written line stops."""
        pieces = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        breaks = (token for token, piece in enumerate(pieces) if "\n" in piece)
        return sorted({self.end, *breaks, *self.tokenizer.all_special_ids})

    def _heading(self, turn: Turn) -> tuple[int, ...]:
        facts = " ".join(turn.facts) if self.settings.persona else ""
        if not self.screenplay:
            return (*self.encode(f"[p] {facts}")[:MAX_PERSONA_TOKENS], self.end) if facts else ()
        title = (*self.encode("The script of a comic strip."), self.end)
        if not facts:
            return (*title, self.end)
        named = self.settings.names and not turn.anonymous
        owner = self.encode(f" ({_name(turn.speaker)})") if named else ()
        return (*title, *self.encode(f"Persona: {facts}")[:MAX_PERSONA_TOKENS], *owner, self.end, self.end)

    def _panel(self, view: View | None, shown: View | None) -> list[Slot]:
        if not self.settings.pictures or view is None or view == shown:
            return []
        return [Slot(view, number) for number in range(self.settings.visual_tokens)]

    def _cue(self, speaker: str) -> tuple[int, ...]:
        if self.settings.names:
            return self.encode(f"{_name(speaker)}:")
        return self.encode("-") if self.screenplay else ()

    def line(self, text: str) -> tuple[int, ...]:
        return (*self.encode(f" {text}" if self.screenplay and text else text), self.end)

    def _encode(self, text: str) -> tuple[int, ...]:
        """A user's `<|endoftext|>` is plain text."""
        return tuple(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])


def _name(speaker: str) -> str:
    return printable(speaker)[:MAX_NAME_CHARACTERS]


class Exemplars:
    """For the `exemplars` baseline: the training line that answered the most similar words."""

    def __init__(self, lines: Sequence[KnownLine]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.lines = [line for line in lines if line.prompt]
        self.scenes = np.array([line.scene for line in self.lines])
        self.words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", sublinear_tf=True)
        self.prompts = self.words.fit_transform([line.prompt for line in self.lines])

    def __call__(self, turn: Turn) -> str:
        """Never from the turn's own scene, which holds the answer."""
        others = np.flatnonzero(self.scenes != turn.scene)
        if not turn.history or not others.size:
            return ""
        likeness = self.prompts @ self.words.transform([turn.history[-1][1]]).toarray()[0]
        return self.lines[others[likeness[others].argmax()]].text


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


Example = TokenExample  # its released name
