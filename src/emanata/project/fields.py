"""Two versions of one scene into one, field by field.

What a person set wins. Everything else comes from the newer version, and results that it lacks are carried
over while they hold. Where both versions grew from a `base`, each contributes what it changed.
"""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from emanata.project import lines, marks, voices
from emanata.project.lines import Versions, moved, overlap, text_similarity
from emanata.project.marks import ALL, LINE_FIELDS, SCENE_FIELDS, owned, said, trace
from emanata.project.migration import mark_against
from emanata.script import NARRATOR, Label, Line, Panel, Scene
from emanata.script.model import with_label_marks

Part = TypeVar("Part", Line, Scene)

_GUESS = ("speaker", "speaker_confidence", "kind", "figure", "off_panel")


@dataclass
class SceneMerge:
    """Merges the saved version of a scene with a new one, given their common `base` if there is one."""

    held: Scene
    new: Scene
    base: Scene | None = None
    prefer_new: bool = False
    """Who wins where a person set one field differently in the two."""
    conflicts: int = 0
    doubts: list[str] = field(default_factory=list)

    def result(self) -> Scene:
        # The later reading says where the scene is. In an older copy, that is not the copy's own.
        latest = self.held if self.base and _reading(self.new) == _reading(self.base) else self.new
        held = self.held = moved(self.held, latest).model_copy(deep=True)
        new = self.new = moved(self.new, latest)
        self.base = moved(self.base, latest) if self.base else None
        if ALL in held.corrected and ALL not in new.corrected:
            mark_against(held, new)
        sides = {name: self._side(held, new, self.base, name) for name in ("id", "lines", *SCENE_FIELDS)}
        scene = latest.model_copy(update={name: getattr(side, name) for name, side in sides.items()})
        scene.corrected = _marks(held, new, sides)
        scene.panels = _described(scene.panels, held.panels + new.panels)
        versions = lines.match(held, new, self.base, self.doubts, in_held_order=sides["lines"] is held)
        if not self.base:
            voices.keep_labels(versions, held, new)
        scene.lines = lines.numbered(versions, [self._line(one, scene) for one in versions], held, new)
        scene.removed = held.removed + [one for one in new.removed if one not in held.removed]
        scene.masked = latest.masked or (held.masked if held.digest == new.digest else None)
        typed = [line for line in scene.lines if line.added]
        scene.unread = [
            one for one in scene.unread if all((overlap(one, line, True) or 0) < 0.5 for line in typed)
        ]
        scene.dismissed = list(dict.fromkeys(held.dismissed + new.dismissed))
        scene.warnings = [
            one for one in dict.fromkeys(scene.warnings + self.doubts) if one not in scene.dismissed
        ]
        scene.copied = new.copied and (held.copied or not held.is_corrected)
        return scene

    def _side(self, held: Part, new: Part, base: Part | None, name: str) -> Part:
        """The version whose value of a field stands."""
        mine, theirs = _state(held, name), _state(new, name)
        if base and (then := _state(base, name)) in (mine, theirs):
            return held if then == theirs else new
        if mine[1] and theirs[1]:
            self.conflicts += mine != theirs and name != "lines" and name in held.corrected
            return new if self.prefer_new else held
        return held if mine[1] else new

    def _line(self, versions: Versions, scene: Scene) -> Line:
        held, new, base = versions.held, versions.new, versions.base
        if not (held and new):
            line = held or new
            assert line is not None
            return line.model_copy(update={"panel": _panel(line, self.held if held else self.new, scene)})
        sides = {name: self._side(held, new, base, name) for name in LINE_FIELDS if name != "labels"}
        is_guessed = held.box and held.speaker_confidence is not None and not base
        if (
            is_guessed
            and new.speaker in (None, NARRATOR)
            and new.speaker_confidence is None
            and not new.lettering
        ):
            sides |= {name: held for name in _GUESS if name not in owned(new)}
        line = new.model_copy(update={name: getattr(side, name) for name, side in sides.items()})
        line.panel = _panel(sides["panel"], self.held if sides["panel"] is held else self.new, scene)
        line.corrected, line.added = _marks(held, new, sides), held.added or new.added
        line.labels = self._marked_labels(held, new, base)
        line.corrected = with_label_marks(line.corrected, line.labels)
        if not line.added:
            marks.keep_trace(line, trace(held if base and trace(base) == trace(new) else new))
        elif not new.added:  # the reader has now found the line that a person had to add
            line.read_as = trace(new)
        self._doubt_changed_words(held, new)
        self._carry_results(line, held, new, base)
        return line

    def _marked_labels(self, held: Line, new: Line, base: Line | None) -> dict[str, Label]:
        """Each label is a field of its own, so that two people can mark one line with two labels."""
        sides = {name: self._side(held, new, base, f"labels.{name}") for name in held.marked | new.marked}
        return {name: side.marked[name] for name, side in sides.items() if name in side.marked}

    def _doubt_changed_words(self, held: Line, new: Line) -> None:
        if "text" in held.corrected and not owned(new) and self.held.digest not in (None, self.new.digest):
            now = trace(new).text
            if max(text_similarity(now, held.text), text_similarity(now, trace(held).text)) < 0.8:
                self.doubts.append(f"the source now reads “{now[:60]}” where you put “{held.text[:60]}”")

    def _carry_results(self, line: Line, held: Line, new: Line, base: Line | None) -> None:
        """Give a line the results of the first version that has them, if they still hold."""
        changed = [one for one in (new, held) if base is None or _results(one) != _results(base)] or [held]
        sounds = {(scene.digest, scene.audio_track) for scene in (self.held, self.new) if scene.digest}
        versions = [one.model_copy() for one in changed]
        for one, original in zip(versions, changed, strict=True):
            was_heard = original is held and one.feeling and set(one.feeling.used) - {"text"}
            if said(one) != said(line) or (was_heard and len(sounds) > 1):
                marks.expire(one)
        scored = (one for one in versions if one.feeling != one.with_labels(None))
        line.labels = {
            name: label for one in versions[::-1] for name, label in one.guessed.items()
        } | line.labels
        line.translations = {code: text for one in versions[::-1] for code, text in one.translations.items()}
        latest = {code: one for one in versions[::-1] for code in one.translations}
        line.outdated = [
            code for code, one in latest.items() if code in one.outdated or one.text != line.text
        ]
        line.stale = list(dict.fromkeys(name for one in versions for name in one.stale))
        line.score(next((one.feeling for one in scored if one.labelled <= line.labelled), None))


def _reading(scene: Scene) -> object:
    return scene.page, scene.digest, scene.gone, scene.source.name, [path.name for path in scene.transcripts]


def _results(line: Line) -> object:
    return line.feeling, line.labels, line.translations, line.stale, line.outdated


def _state(part: Line | Scene, name: str) -> tuple[Any, bool]:
    """A field's value, and whether it is a person's."""
    if isinstance(part, Line) and name.startswith("labels."):
        label = part.marked.get(name.removeprefix("labels."))
        return label, label is not None
    if isinstance(part, Line):
        return getattr(part, name), name in owned(part)
    value = [line.id for line in part.lines] if name == "lines" else getattr(part, name)
    return value, name in part.corrected


def _marks(held: Part, new: Part, sides: dict[str, Part]) -> list[str]:
    """Each field's marks come from the version that its value came from."""
    found = (
        mark
        for part in (held, new)
        for mark in part.corrected
        if mark == "panels.description" or sides.get(mark.partition(".")[0], part) is part
    )
    return list(dict.fromkeys(found))


def _described(panels: list[Panel], others: list[Panel]) -> list[Panel]:
    """Each panel with the best description of it: a person's, then the latest."""
    described = [one for one in reversed(others) if one.description]
    result = []
    for panel in panels:
        same = [one for one in described if (overlap(panel, one) or 0) >= 0.5]
        best = min(same, key=lambda one: one.described_by != "person", default=panel)
        told = best.model_dump(include={"description", "described_by"})
        alike = (one for one in same[::-1] if one.description == best.description)
        told["translations"] = {code: text for one in alike for code, text in one.translations.items()}
        result.append(panel.model_copy(update=told))
    for one in described:  # a panel that is no longer found stays for what a person wrote of it
        if one.described_by == "person" and all((overlap(one, panel) or 0) < 0.5 for panel in result):
            result.append(one)
    return result


def _panel(line: Line, origin: Scene, scene: Scene) -> int | None:
    """Which panel of `scene` holds a line that counts the panels of `origin`."""
    if line.panel is None or marks.frames(origin.panels) == marks.frames(scene.panels):
        return line.panel
    place = line if (line.box or line.end) and "panel" not in line.corrected else origin.panels[line.panel]
    shares = [(overlap(place, one, of_first=True) or 0, overlap(place, one) or 0) for one in scene.panels]
    return shares.index(max(shares)) if shares and max(shares)[0] else None
