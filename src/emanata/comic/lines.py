"""A page's lines, from its balloons alone or from a transcript, with warnings where the two disagree."""

import logging
from collections.abc import Callable

from emanata.comic.alignment import Placed, align_described
from emanata.comic.alignment.descriptions import panel_descriptions
from emanata.comic.alignment.doubts import likeness
from emanata.comic.lettering import Balloon
from emanata.comic.lettering.balloon import around
from emanata.comic.lettering.legibility import confidence
from emanata.comic.pages import Page
from emanata.comic.pages.filenames import listed
from emanata.comic.pairing import Transcripts
from emanata.comic.transcripts import spelling
from emanata.script import NARRATOR, Line, Scene
from emanata.script.text import fold

log = logging.getLogger(__name__)


def lettered_lines(balloons: list[Balloon]) -> list[Line]:
    """The lines of a page that has no transcript."""
    return _numbered([_lettered(balloon) for balloon in balloons if balloon.kind])


def transcribed_lines(placed: list[Placed]) -> list[Line]:
    lines = []
    for one in placed:
        if one.utterance is None:
            lines += [_untranscribed(balloon) for balloon in one.balloons if balloon.kind]
        elif one.balloons or one.utterance.kind != "sound":  # a sound may be described and never lettered
            lines.append(_transcribed(one))
    return _numbered(lines)


def _lettered(balloon: Balloon) -> Line:
    return Line(
        id="",
        kind=balloon.kind or "sign",
        speaker=NARRATOR if balloon.kind == "narration" else None,
        text=balloon.text,
        panel=balloon.panel,
        box=balloon.box,
        confidence=round(confidence(balloon), 3),
    )


def _untranscribed(balloon: Balloon) -> Line:
    """The line for lettering that the transcript lacks.

    A transcript may skip a sentence, but a few words that it skips were likelier never said.
    """
    line = _lettered(balloon)
    if line.kind == "speech" and len(spelling(line.text)) < 10:
        line.kind = "sound" if line.text.endswith("!") else "sign"
    return line


def _transcribed(placed: Placed) -> Line:
    utterance, balloons = placed.utterance, placed.balloons
    assert utterance is not None
    line = Line(
        id="", kind=utterance.kind, speaker=utterance.speaker, text=utterance.text, panel=placed.panel
    )
    if not balloons:
        return line
    if utterance.bare and utterance.speaker is None:
        line.kind = balloons[0].kind or "sign"
        line.speaker = NARRATOR if line.kind == "narration" else None
    line.lettering = " ".join(balloon.text for balloon in balloons)
    line.box = around(balloon.box for balloon in balloons if balloon.panel == placed.panel)
    texts = sorted((spelling(line.text), spelling(line.lettering)), key=len, reverse=True)
    line.confidence = round(likeness(*texts), 3)
    return line


def _numbered(lines: list[Line]) -> list[Line]:
    for number, line in enumerate(lines):
        line.id = str(number)
    return lines


def transcribe(
    scene: Scene,
    page: Page,
    balloons: list[Balloon],
    transcripts: Transcripts,
    look_closer: Callable[[], list[Balloon]],
) -> list[Balloon]:
    """Set the scene's lines from a transcript, if it is this page's. Returns the lettering that was used."""
    pairing = transcripts.of_page(page, scene.id, balloons)
    scene.warnings += pairing.warnings
    file, utterances = pairing.file, pairing.utterances
    if file is None:
        return balloons
    placed = align_described(utterances, balloons, len(scene.panels)) if utterances else None
    if placed is None:
        if utterances or scene.dialogue:
            message = f"{file.name} does not match this page and was not used; is it another page's?"
            scene.warnings.append(message)
            log.warning("%s: %s", page.source.name if page.index is None else scene.id, message)
        elif file.whole and page.index is None:  # an empty transcript of a silent page
            scene.transcripts = [file.path.absolute()]
        return balloons
    if _missed(placed):
        closer = look_closer()
        again = align_described(utterances, closer, len(scene.panels))
        if again and _missed(again) < _missed(placed):
            balloons, placed = closer, again
    scene.lines = transcribed_lines(
        [one for one in placed if not (one.utterance and one.utterance.describes)]
    )
    scene.transcripts = [file.path.absolute()]
    _describe(scene, placed, file.name)
    _warn(scene, placed, file.name)
    return [part for one in placed for part in one.balloons]


def _describe(scene: Scene, placed: list[Placed], name: str) -> None:
    items = [(one.utterance, one.panel) for one in placed if one.utterance]
    descriptions, lost = panel_descriptions(items, len(scene.panels))
    for index, text in descriptions.items():
        scene.panels[index].description, scene.panels[index].described_by = text, "transcript"
    if lost:
        scene.warnings.append(f"{lost} of the descriptions in {name} could not be given a panel")


def _warn(scene: Scene, placed: list[Placed], name: str) -> None:
    if missed := _missed(placed):
        scene.warnings.append(f"{missed} of the lines in {name} could not be found on the page")
    if unnamed := sum(line.speaker is None for line in scene.dialogue):
        scene.warnings.append(f"{name} names no speaker for {unnamed} of the lines on the page")
    said = (one.utterance for one in placed if one.utterance)
    if guesses := list(dict.fromkeys(one.speaker for one in said if one.guessed and one.speaker)):
        scene.warnings.append(
            f"check these names, each of which speaks only once in {name}: {listed(guesses, 8)}"
        )


def _missed(placed: list[Placed]) -> int:
    """How many spoken lines with words in them have no lettering."""
    unfound = (one.utterance for one in placed if one.utterance and not one.balloons)
    return sum(one.kind != "sound" and not one.describes and bool(fold(one.text)) for one in unfound)
