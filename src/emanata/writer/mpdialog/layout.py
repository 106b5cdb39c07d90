"""A turn as the decoder's input: persona, history with each new panel's visual tokens, then the line.

    screenplay                                  paper
    The script of a comic strip.                <eot>[p] I build robots.<eot>
    Persona: I build robots. (Ada)              ■■Who ate my lunch?<eot>Not me.<eot>

    ■■Bo: Who ate my lunch?
    Ada: Not me.

A line is spelt the same as a target and as history, so that the turns of a scene share their beginnings.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from emanata.errors import ModelError
from emanata.script.text import printable
from emanata.writer.mpdialog.panels import View
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.turns import Said, Turn

MAX_PERSONA_TOKENS = 200
MAX_NAME_CHARACTERS = 40


class Slot(NamedTuple):
    """The place of one of a panel's visual tokens."""

    view: View
    number: int


Token = int | Slot


@dataclass(frozen=True)
class Example:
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

    def example(self, turn: Turn, spare: int = 0) -> Example:
        """If the decoder lacks room for it and `spare` tokens more, the oldest context goes first."""
        tokens: list[Token] = [self.start, *self._heading(turn)]
        shown = None
        for said in turn.earlier[-self.settings.history :]:
            tokens += (*self._panel(said, shown), *self._cue(said), *self._line(said.text))
            shown = said.view
        if self.exemplar:
            tokens += (*self.encode("[e]"), *self._line(self.exemplar(turn)))
        tokens += (*self._panel(turn.line, shown), *self._cue(turn.line))
        target = self._line(turn.line.text)[-self.room // 2 :]
        return Example(tuple(tokens[-max(1, self.room - len(target) - spare) :]), target)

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
        owner = self.encode(f" ({_name(turn.line)})") if named else ()
        return (*title, *self.encode(f"Persona: {facts}")[:MAX_PERSONA_TOKENS], *owner, self.end, self.end)

    def _panel(self, said: Said, shown: View | None) -> list[Slot]:
        if not self.settings.pictures or said.view is None or said.view == shown:
            return []
        return [Slot(said.view, number) for number in range(self.settings.visual_tokens)]

    def _cue(self, said: Said) -> tuple[int, ...]:
        if self.settings.names:
            return self.encode(f"{_name(said)}:")
        return self.encode("-") if self.screenplay else ()

    def _line(self, text: str) -> tuple[int, ...]:
        return (*self.encode(f" {text}" if self.screenplay and text else text), self.end)

    def _encode(self, text: str) -> tuple[int, ...]:
        """A user's `<|endoftext|>` is plain text."""
        return tuple(self.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])


def _name(said: Said) -> str:
    return printable(said.speaker or "Someone")[:MAX_NAME_CHARACTERS]
