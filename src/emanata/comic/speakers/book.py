"""The spoken lines of many pages in one list, with what the pictures say about them."""

import colorsys
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from emanata.comic.speakers.networks import LOOK_SIZE
from emanata.comic.speakers.survey import Drawn, Sighting, picture_looks, survey
from emanata.errors import InputError
from emanata.progress import track
from emanata.script import NARRATOR, Box, Cast, Line, Scene
from emanata.script.cast import resolve

log = logging.getLogger(__name__)

_BOLD = 1.3  # times the book's usual stroke


@dataclass
class SpokenLine:
    """A spoken line of a book, with what the pictures say about its speaker."""

    line: Line
    page: int
    seen: Sighting
    links: dict[int, float]
    """The probability that each of the book's figures says it."""
    side: float
    """Where in the panel those figures stand, from -1 at the left to 1 at the right."""
    name: str | None
    """The speaker that a transcript or a person gave."""
    is_open: bool
    """Whether it is ours to name."""
    style: str = ""
    """How its lettering differs from plain: capitals, bold strokes or coloured ink."""

    @property
    def figure(self) -> int | None:
        """The figure that says it with a probability over a half, if there is one."""
        return next((figure for figure, probability in self.links.items() if probability > 0.5), None)


@dataclass
class SurveyedBook:
    """A book's spoken lines and drawn figures, from which its speakers are named."""

    turns: list[SpokenLine] = field(default_factory=list)
    figures: list[Drawn] = field(default_factory=list)
    panels: list[list[int]] = field(default_factory=list)
    """The figures that are drawn together."""
    looks: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    """A unit vector for each figure, and then for each portrait."""
    colours: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    """Likewise, of their colours alone."""
    portraits: dict[int, str] = field(default_factory=dict)
    """The looks that come from the cast's pictures, and whose they are."""


def spoken(scene: Scene) -> list[Line]:
    return scene.dialogue if scene.kind == "comic" else []


def given_name(scene: Scene, line: Line) -> str | None:
    """The speaker, unless it is our guess: from the art, or the reader's that a line is narration."""
    if "speaker" in line.corrected:
        return line.speaker
    as_read = line.confidence is not None and not (scene.transcripts or "kind" in line.corrected)
    is_guess = line.speaker_confidence is not None or (line.speaker == NARRATOR and as_read)
    return None if is_guess else line.speaker


def is_open(scene: Scene, line: Line) -> bool:
    """Whether we may guess this line's speaker: no transcript, person or writer has given one."""
    return given_name(scene, line) is None and not line.generated and "speaker" not in line.corrected


def teaches(scene: Scene) -> bool:
    """Whether a scene has speech with a given speaker, and so can serve as an example."""
    return any(
        given_name(scene, line) and line.kind == "speech" for line in spoken(scene) if not line.generated
    )


def gather(scenes: Sequence[Scene], examples: Sequence[Scene], cast: Cast) -> SurveyedBook:
    book = SurveyedBook()
    portraits = [
        (name, look) for name in cast for path in cast[name].pictures for look in picture_looks(path)
    ]
    pages = [(scene, False) for scene in examples] + [(scene, True) for scene in scenes if spoken(scene)]
    looks: list[np.ndarray] = []
    for number, (scene, is_ours) in enumerate(track(pages, "Speakers", unit="page")):
        lines = [line for line in spoken(scene) if not line.generated]
        try:
            found, page_looks = survey(scene, lines)
        except InputError as error:
            log.warning(
                "%s, so scene %r %s", error, scene.id, "gets no speakers" if is_ours else "is no example"
            )
            continue
        for line in lines:
            seen = found.lines.get(line.id, Sighting())
            links = {len(looks) + figure: probability for figure, probability in seen.links.items()}
            name = given_name(scene, line)
            name = name and (resolve(name, cast, exact=True) or name)
            side = _side(scene, line, [(found.figures[one].box, share) for one, share in seen.links.items()])
            book.turns.append(
                SpokenLine(line, number, seen, links, side, name, is_ours and is_open(scene, line))
            )
        for _, together in groupby(enumerate(found.figures, len(looks)), lambda each: each[1].panel):
            book.panels.append([index for index, _ in together])
        book.figures += found.figures
        looks.extend(page_looks)
    strokes = [turn.seen.stroke for turn in book.turns if turn.seen.stroke]
    usual = float(np.median(strokes)) if strokes else 1
    for turn in book.turns:
        turn.style = _style(turn, usual)
    book.portraits = {len(looks) + number: name for number, (name, _) in enumerate(portraits)}
    looks += [look for _, look in portraits]
    book.looks = _contrasted([look[:LOOK_SIZE] for look in looks])
    book.colours = _contrasted([look[LOOK_SIZE:] for look in looks])
    return book


def _side(scene: Scene, line: Line, figures: list[tuple[Box, float]]) -> float:
    panel = None if line.panel is None else scene.panels[line.panel].box
    if panel is None:
        return 0.0
    left, _, right, _ = panel
    return sum(probability * (box[0] + box[2] - left - right) for box, probability in figures) / max(
        1, right - left
    )


def _style(turn: SpokenLine, usual_stroke: float) -> str:
    letters = [letter for letter in turn.line.lettering or turn.line.text if letter.isalpha()]
    hue, strength, brightness = colorsys.rgb_to_hsv(*(turn.seen.ink or (0, 0, 0)))
    traits = {
        "capitals": len(letters) > 2 and sum(map(str.isupper, letters)) > 0.8 * len(letters),
        "bold": turn.seen.stroke > _BOLD * usual_stroke,
        f"hue {round(6 * hue) % 6}": strength * brightness > 70,
    }
    return " ".join(trait for trait, holds in traits.items() if holds)


def _contrasted(looks: list[np.ndarray]) -> np.ndarray:
    """Embeddings less their mean, as unit vectors. The mean is the book's style, and identifies nobody."""
    if not looks:
        return np.zeros((0, 1), np.float32)
    apart = np.array(looks) - np.mean(looks, axis=0)
    return apart / (np.linalg.norm(apart, axis=1, keepdims=True) + 1e-6)


Book = SurveyedBook  # its released name
