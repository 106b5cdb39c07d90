"""A turn: all that any writer is told about one line, and how that is worded for a pretrained model."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from PIL import Image

from emanata.script.text import printable
from emanata.writer.moods import MOODS
from emanata.writer.pictures import View
from emanata.writer.place import Place

SOMEONE = "Someone"
MAX_FACTS = 12
FEW_FACTS = 3  # of so few, the first is taken for a ruling trait
MAX_ROW_CHARACTERS = 300
MAX_DESCRIPTION = 600  # characters
PAGE_CHARACTERS = 1500  # more than nearly any page holds; a recording is cut to about as much
MIN_HISTORY = 5  # lines, as in MPDialog

Spoken = tuple[str, str]
"""Who said what, in ordinary case."""


@dataclass(frozen=True)
class Turn:
    """A pretrained model reads `text()`, a server `request()`, and a trained model its own layout of this."""

    speaker: str
    facts: tuple[str, ...]
    history: tuple[Spoken, ...]
    """The scene so far."""
    filmed: bool = False
    capitals: bool = False
    """Whether the comic is lettered in capitals."""
    panel: int | None = None
    line_id: str = ""
    """The id that a written line would get."""
    examples: tuple[tuple[Spoken, ...], ...] = ()
    """Earlier lines of the speaker, each after its cue."""
    pictures: tuple[tuple[int, str], ...] = ()
    """What panels show, each with the number of history lines that come before it."""
    feeling: str | None = None
    max_length: int | None = None
    place: Place | None = field(default=None, compare=False, repr=False)
    about: str = ""
    """The author's direction for the line."""
    images: tuple[Image.Image, ...] = field(default=(), repr=False)
    """Masked panels for a server that sees, the line's own last."""
    others: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Who else is there, with their facts."""
    before: tuple[Spoken, ...] = ()
    """How the scene before this one ended."""
    views: tuple[View | None, ...] = ()
    """The panel of each history line, then that of the line itself. Empty for no pictures."""
    comic: str = ""
    leads: tuple[str, ...] = ()
    """The named characters who say most in the comic, by which it is known without its title."""
    scene: str = ""
    """The scene's fingerprint."""
    label: str = ""
    """The scene's id and the line's, for people."""
    line: str = ""
    """The words to train on or to score. A writer never reads them when it drafts."""
    owner: str | None = None
    """Whose persona this is, where the speakers go by letters."""

    def saying(self, text: str) -> "Turn":
        return replace(self, line=text)

    def nameless(self, facts: Sequence[str], owner: str) -> "Turn":
        """Under `owner`'s facts, with the speakers called A, B, C, and nothing else that tells who speaks."""
        order = dict.fromkeys([*(speaker for speaker, _ in self.history), self.speaker])
        letters = {speaker: string.ascii_uppercase[number % 26] for number, speaker in enumerate(order)}
        name = re.compile(rf"(?<!\w){re.escape(owner)}(?!\w)", re.IGNORECASE)
        return replace(
            self,
            speaker=letters[self.speaker],
            facts=tuple(name.sub("someone", fact) if owner else fact for fact in facts),
            history=tuple((letters[speaker], text) for speaker, text in self.history),
            examples=(),
            pictures=(),
            others=(),
            before=(),
            owner=owner,
        )

    def text(self) -> str:
        """For a model to continue. Its lines come out shorter and more natural than in a chat."""
        manner = ", ".join(filter(None, [self._manner(), self.about.rstrip(".") or self._trait()]))
        manner = f" ({manner})" if manner else ""
        return "\n".join([*self._rows(), f'{one_row(self.speaker)}{manner}: "'])

    def request(self) -> str:
        """For a chat model."""
        wishes = ["one short line", "in character", "that adds something new", self._manner()]
        wishes += [] if self.about else [self._trait()]
        wishes += [f"of at most {self.max_length} characters"] if self.max_length else []
        task = f"Write what {one_row(self.speaker)} says next: {', '.join(filter(None, wishes))}."
        if self.about:
            task += f' The author\'s direction for it is: "{self.about}"'
        if self.images:
            task += " The pictures show the scene so far, in order, with any lettering blanked."
        return "\n".join([*self._rows(), "", f"{task} Give only the spoken words, in double quotes."])

    def openings(self) -> list[str]:
        """Stock first words that would announce the feeling, where a line should show it."""
        return list(MOODS[self.feeling].openings) if self.feeling else []

    def said(self) -> list[str]:
        """All that a new line should not repeat."""
        lines = [*self.shown, *self.before, *(line for example in self.examples for line in example)]
        facts = [*self.facts, *(fact for _, facts in self.others for fact in facts)]
        return [text for _, text in (*lines, *self.pictures)] + facts

    @property
    def anonymous(self) -> bool:
        return self.owner is not None

    @property
    def shown(self) -> tuple[Spoken, ...]:
        """As much of the history as a prompt holds."""
        return self.history[first_shown(self.history) :]

    @property
    def opening(self) -> str:
        """How every prompt of this kind begins."""
        return "\n".join(self._rows()[:2]) + "\n"

    @property
    def view(self) -> View | None:
        return self.views[-1] if self.views else None

    def _rows(self) -> list[str]:
        """What changes least comes first, since a decoder keeps the state of a prompt's beginning."""
        if self.filmed:
            unit, rows = "Scene", ["Scenes from the script of a film, famous for its dialogue.", ""]
        else:
            unit, rows = "Strip", ["Transcripts of a witty comic strip, famous for its punchlines.", ""]
        cast = [(name, facts) for name, facts in (*self.others, (self.speaker, self.facts)) if facts]
        rows += [f'About {one_row(name)}: "{" ".join(map(one_row, facts))}"' for name, facts in cast]
        rows += [""] if cast else []
        earlier = list(filter(None, [*self.examples, self.before]))
        for number, lines in enumerate(earlier, 1):
            rows += [f"{unit} {number}", *map(_quoted, lines), ""]
        scene, first = list(map(_quoted, self.shown)), first_shown(self.history)
        for before, description in reversed(self.pictures):
            scene.insert(max(0, before - first), _bracketed(description))
        return [*rows, f"{unit} {len(earlier) + 1}", *scene]

    def _trait(self) -> str:
        """A small model forgets a fact that stands far above the line, so a ruling one is said again."""
        if self.feeling or not 0 < len(self.facts) <= FEW_FACTS:
            return ""
        return "true to form: " + one_row(self.facts[0]).translate(str.maketrans("", "", "()")).rstrip(".")

    def _manner(self) -> str:
        brevity = "in very few words" if self.max_length and self.max_length < 40 else ""
        return ", ".join(filter(None, [self.feeling and MOODS[self.feeling].direction, brevity]))


def first_shown(history: Sequence[Spoken]) -> int:
    """The index of the first line that a prompt has room for."""
    room = PAGE_CHARACTERS
    for kept, (_, text) in enumerate(reversed(history)):
        if (room := room - len(text)) < 0 and kept >= MIN_HISTORY:
            return len(history) - kept
    return 0


def one_row(text: str, limit: int = MAX_ROW_CHARACTERS) -> str:
    """On one row and without double quotes, so that a user's text cannot pose as another turn."""
    return printable(text).translate(str.maketrans('"“”', "'''"))[:limit]


def _quoted(line: Spoken) -> str:
    return f'{one_row(line[0])}: "{one_row(line[1])}"'


def _bracketed(text: str) -> str:
    return f"[{one_row(text, MAX_DESCRIPTION).translate(str.maketrans('[]', '()'))}]"
