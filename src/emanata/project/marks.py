"""Which values of a scene are a person's, found by comparing it with what Emanata gave them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable

from emanata.project.pairing import pair_equal
from emanata.script import Feeling, Line, Panel, Scene, Script, Trace
from emanata.script.model import with_label_marks

ALL = "all"
"""Marks a scene of which we have no record, so that any value in it may be a person's."""

_BOOKKEEPING = {"id", "added", "read_as", "stale", "outdated", "corrected"}
LINE_FIELDS = [name for name in Line.model_fields if name not in _BOOKKEEPING]
"""What a person can set on a line."""
SCENE_FIELDS = ["series", "title", "page_label", "direction", "language", "regions", "panels", "unread"]

# A value of a person's holds these in place with it. Confirming a line sets its confidence.
_HELD_WITH = {
    "text": ("generated", "replaced"),
    "confidence": ("text",),
    "generated": ("text", "speaker", "kind", "replaced", "confidence"),
    "speaker": ("speaker_confidence", "kind"),
    "box": ("panel",),
    "start": ("end",),
    "end": ("start",),
}


def owned(line: Line) -> dict[str, object]:
    """The values that no reading may change, by field."""
    names = {name for name in line.corrected if name != "feeling" or line.feeling}
    names = names - {"labels"} | ({"labels"} if line.marked else set())
    if line.added or line.generated:
        names |= {name for name in ("text", "speaker", "box", "end", "generated") if getattr(line, name)}
    names = names.union(*(_HELD_WITH.get(name, ()) for name in names))
    values = {name: getattr(line, name) for name in LINE_FIELDS if name in names} if names else {}
    return values | ({"labels": line.marked} if "labels" in names else {})


def trace(line: Line) -> Trace:
    """The line as it was read, whatever a person or a transcript has since made of it."""
    text = line.lettering or line.text
    return line.read_as or Trace(text=text, box=line.box, start=line.start, end=line.end)


def keep_trace(line: Line, read_as: Trace) -> None:
    """Store what was read, unless the line itself still shows it."""
    line.read_as = None
    line.read_as = None if trace(line) == read_as else read_as


def is_extra(line: Line) -> bool:
    """Whether it is a written line that was only appended."""
    return line.generated and not (line.replaced or line.corrected)


def was_read(line: Line) -> bool:
    return bool(line.read_as) or not (line.added or is_extra(line))


def said(line: Line) -> Hashable:
    """What a line's feeling and labels are made from."""
    return line.text, line.start, line.end, line.kind in ("speech", "narration")


def frames(panels: list[Panel]) -> list[object]:
    """Where the panels are, apart from what is said of them."""
    return [(panel.box, panel.start, panel.end, panel.time) for panel in panels]


def add_marks(record: Script | Scene | Line, marks: Iterable[str]) -> None:
    record.corrected = list(dict.fromkeys([*record.corrected, *marks]))


def mark_scene(scene: Scene, before: Scene) -> bool:
    """List in `corrected` each field that differs from `before`. True if a person changed anything."""
    if scene == before:
        return False
    earlier = earlier_lines(scene, before)
    order = [earlier.get(line.id) for line in scene.lines if not is_extra(line)]
    differs = {name: getattr(scene, name) != getattr(before, name) for name in ("id", *SCENE_FIELDS)} | {
        "panels": frames(scene.panels) != frames(before.panels),
        "warnings": not set(before.warnings) <= set(scene.warnings),
        "lines": order != [line for line in before.lines if not is_extra(line)],
    }
    changed = [name for name in differs if differs[name]]
    add_marks(scene, changed)
    predicted = _predicted_labels(scene, earlier)
    for line in scene.lines:
        marks = _feeling_marks(line, earlier.get(line.id)) + _label_marks(
            line, earlier.get(line.id), predicted
        )
        if was := earlier.get(line.id):
            fields = (name for name in LINE_FIELDS if name not in ("feeling", "labels"))
            marks = [name for name in fields if getattr(line, name) != getattr(was, name)] + marks
            changed += ["labels" for name in was.marked if name not in line.labels]
        if line.feeling is None:  # clearing a feeling asks for a new one
            line.corrected = [mark for mark in line.corrected if mark.partition(".")[0] != "feeling"]
        add_marks(line, marks)
        line.corrected = with_label_marks(line.corrected, line.marked)
        changed += marks
    settle(scene, before)
    return bool(changed)


def settle(scene: Scene, before: Scene) -> None:
    """Note what follows from a person's changes: what was read, added or removed, and what is now stale."""
    earlier = earlier_lines(scene, before)
    kept = {line.id for line in earlier.values()}
    scene.removed += [trace(line) for line in before.lines if line.id not in kept and was_read(line)]
    for line in scene.lines:
        if line.id in earlier:
            _settle_line(line, earlier[line.id])
        elif trace(line) in scene.removed:  # it was put back
            scene.removed.remove(trace(line))
        elif not (line.generated or line.added):
            line.added, line.read_as = True, None
            if any(line.feeling == other.feeling for other in before.lines):  # made by copying another
                expire(line)
    known = dict.fromkeys(before.dismissed + before.warnings)
    scene.dismissed = [warning for warning in known if warning not in scene.warnings]
    described = {panel.description for panel in before.panels}
    drafts = [panel for panel in before.panels if panel.described_by == "model"]
    for panel in scene.panels:
        is_accepted = panel.described_by == "person" and panel.description in (
            one.description for one in drafts
        )
        if panel.description and (panel.description not in described or is_accepted):
            panel.described_by = "person"
            add_marks(scene, ["panels.description"])
        if panel.translations and all(panel.translations != one.translations for one in before.panels):
            add_marks(scene, ["panels.description"])
    typed = [(line.box, line.start) for line in scene.lines if line.added]
    scene.unread = [one for one in scene.unread if (one.box, one.start) not in typed]
    scene.copied = False


def expire(line: Line) -> None:
    """Take away the results that were made for other words or times, and name them in `stale`."""
    feeling = line.with_labels(None)
    stale = {"feeling": feeling != line.feeling, "labels": bool(line.guessed)}
    line.feeling, line.labels = feeling, line.marked
    line.stale = list(dict.fromkeys([*line.stale, *(name for name in stale if stale[name])]))


def earlier_lines(scene: Scene, before: Scene) -> dict[str, Line]:
    """By its id, what each line was. A person may have renumbered the lines, so their content comes first."""
    keys: list[Callable[[Line], Hashable]] = [
        lambda line: (line.id, line.text, line.box, line.start),
        lambda line: (line.text, line.box, line.start),
        lambda line: line.id,
    ]
    pairs = pair_equal(before.lines, scene.lines, keys)
    return {scene.lines[now].id: before.lines[then] for now, then in pairs.items()}


def _settle_line(line: Line, before: Line) -> None:
    if not line.generated:
        line.replaced = None
    elif not (before.generated or line.replaced):
        line.replaced = before
    if not line.added:
        keep_trace(line, trace(before))
    # Marking a line does not bring back the guesses that it lost; an undo does.
    renewed = {
        "feeling": line.feeling != before.feeling,
        "labels": bool(line.guessed.keys() - before.labels.keys()),
    }
    line.stale = [name for name in line.stale if not renewed.get(name)]
    if said(line) != said(before) and _emotions(line) in (None, _emotions(before)) and not renewed["labels"]:
        expire(line)
    doubted = line.outdated if line.text == before.text else before.translations
    line.outdated = [
        code
        for code, text in line.translations.items()
        if code in doubted and text == before.translations.get(code)
    ]


def _emotions(line: Line) -> object:
    return line.feeling.emotions if line.feeling else None


def _feeling_marks(line: Line, before: Line | None) -> list[str]:
    """The parts that a person set. Setting the emotion does not make the model's sentiment a label."""
    now, then = line.feeling, before.feeling if before else None
    if now is None or now == then or (line.generated and not before):
        return []
    if now.contributions and not (
        then and (now.emotions == then.emotions or now.sentiment == then.sentiment)
    ):
        return []  # a model's, which a program has saved
    if before and before.labelled == set(Feeling.model_fields):
        parts = []
    elif then and (now.used or not then.used):
        parts = [part for part, value in now if value != getattr(then, part)]
    else:  # a feeling that is typed in has a sentiment of 0 unless it states another
        parts = [part for part in ("top", "sentiment", "emotions") if getattr(now, part)]
    return ["feeling", *(f"feeling.{part}" for part in parts)]


def _label_marks(line: Line, before: Line | None, predicted: set[str]) -> list[str]:
    """The labels that a person set. Guesses that a program has saved are not among them."""
    if before is None:  # a line made by copying another brings that line's guesses
        return []
    changed = [name for name, one in line.labels.items() if one != before.labels.get(name)]
    is_rescored = line.feeling not in (None, before.feeling) and not _feeling_marks(line, before)
    theirs = {name for name in _new_guesses(line, before) if is_rescored or name in predicted}
    return [f"labels.{name}" for name in changed if name not in theirs]


def _new_guesses(line: Line, before: Line | None) -> set[str]:
    """The labels that have a new confidence. A person who changes a value leaves that as it was."""
    had = {name: one.confidence for name, one in before.labels.items()} if before else {}
    return {name for name, one in line.guessed.items() if one.confidence not in (None, 1, had.get(name))}


def _predicted_labels(scene: Scene, earlier: dict[str, Line]) -> set[str]:
    """A person may type a confidence too, but only a model gives one to every line at once."""
    lines = scene.dialogue
    counts = Counter(name for line in lines for name in _new_guesses(line, earlier.get(line.id)))
    return {
        name for name, count in counts.items() if 1 < count == sum(name not in line.marked for line in lines)
    }
