"""A script as a screen reader should say it, for the HTML transcript and the EPUB."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import jinja2

from emanata.export import outline
from emanata.export.casing import Casing
from emanata.export.text import clock
from emanata.script import NARRATOR, Line, Panel, Scene, Script
from emanata.script.doubts import has_doubtful_speaker
from emanata.script.titles import page_name


@dataclass(frozen=True)
class Passage:
    """A line, or the description of a panel or shot."""

    text: str
    language: str | None
    speaker: str | None = None
    label: str | None = None
    """Our own word in a speaker's place, such as `Sound`."""
    remark: str | None = None
    start: float | None = None
    is_description: bool = False


@dataclass(frozen=True)
class PanelText:
    """A panel, the lines between two panels, or the whole of a scene that has none."""

    heading: str | None
    passages: list[Passage]
    note: str | None = None
    """Said after the passages: what was not read, or that there are no words."""
    panel: int | None = None
    """The index of the panel that starts here."""


@dataclass(frozen=True)
class Section:
    """One scene of the transcript."""

    scene: Scene
    number: int
    """Its place in the script, from 1."""
    name: str
    parts: list[PanelText]


class Transcript:
    """A script arranged for reading aloud."""

    def __init__(self, script: Script) -> None:
        self._casing = Casing(script)
        self.title = outline.title(script)
        self.language = outline.main_language(script) or "en"
        self.characters = outline.characters(script)
        self.sections = [
            Section(scene, number, page_name(scene), list(self._parts(scene)))
            for number, scene in enumerate(script.scenes, 1)
        ]
        self.books = [
            (title, list(run)) for title, run in groupby(self.sections, lambda one: one.scene.title)
        ]
        self.notes = list(_notes(script))
        """What a reader should know before starting. It is said once, and not at each line."""

    def _parts(self, scene: Scene) -> Iterator[PanelText]:
        if scene.kind != "comic" or not scene.panels:
            yield self._part(scene, None, outline.with_shots(scene), outline.unread(scene))
            return
        started = set()
        for panel, lines in outline.by_panel(scene):
            if panel is None or panel in started:
                heading = "Outside the panels" if panel is None else f"Panel {panel + 1}, continued"
                yield self._part(scene, heading, [*lines])
            else:
                started.add(panel)
                heading, missing = f"Panel {panel + 1} of {len(scene.panels)}", outline.unread(scene, panel)
                yield self._part(scene, heading, [scene.panels[panel], *lines], missing, panel)
        if missing := outline.unread(scene):
            yield PanelText("Outside the panels", [], missing)

    def _part(
        self,
        scene: Scene,
        heading: str | None,
        items: list[Line | Panel],
        missing: str | None = None,
        panel: int | None = None,
    ) -> PanelText:
        passages: list[Passage] = []
        for item in items:
            if isinstance(item, Line):
                passages.append(self._line(scene, item, passages[-1] if passages else None))
            elif text := outline.description(item):
                language, label = outline.description_language(scene, item), outline.description_label(item)
                passages.append(Passage(text, language, label=label, start=item.start, is_description=True))
        return PanelText(heading, passages, missing or (None if passages else "No words."), panel)

    def _line(self, scene: Scene, line: Line, before: Passage | None) -> Passage:
        language = outline.language(line) or outline.language(scene)
        text = self._casing.ordinary(outline.plain(line.text), language or self.language)
        label, speaker = outline.voice(line), None
        if label == outline.UNKNOWN_SPEAKER:
            # Unmarked, it would sound like more of the passage before it.
            is_needed = line.generated or (
                before and (before.speaker or before.label not in (None, "Someone"))
            )
            label = "Someone" if is_needed else ""
        elif line.kind in ("speech", "narration") and label != NARRATOR:
            label, speaker = "", label
        remark = (
            "generated" if line.generated else "probably" if speaker and has_doubtful_speaker(line) else None
        )
        return Passage(text, language, speaker, label or None, remark, line.start)


def render(template: str, transcript: Transcript, **values: object) -> str:
    return _environment().get_template(template).render(values, transcript=transcript)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("emanata.export.formats"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(clock=clock, plain=outline.plain)
    environment.globals.update(is_draft=outline.is_draft)
    return environment


def _notes(script: Script) -> Iterator[str]:
    pages = [scene for scene in script.scenes if scene.kind == "comic"]
    panels = [panel for page in pages for panel in page.panels or [Panel()]]
    described = sum(bool(outline.description(panel)) for panel in panels)
    if panels and not described:
        yield "The pictures are not described."
    elif described < len(panels):
        yield f"{described:,} of the {len(panels):,} panels {'is' if described == 1 else 'are'} described."
    if any(outline.is_draft(panel) for scene in script.scenes for panel in scene.panels):
        yield "A description that is marked as a draft was written by a model, and nobody has checked it."
    speech = [outline.voice(line) for line in script.lines() if line.kind == "speech"]
    if outline.UNKNOWN_SPEAKER in speech:
        yield "Some speakers are not named." if len(set(speech)) > 1 else "Speakers are not named."
    if backwards := sum(page.direction == "rtl" for page in pages):
        yield f"{'The' if backwards == len(pages) else 'Some'} pages read from right to left."
    if unread := sum(len(scene.unread) for scene in script.scenes):
        yield f"Words that could not be read are noted in {unread:,} place{'s' * (unread > 1)}."
