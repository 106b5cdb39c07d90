"""Which lines count, and which of them belong together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from emanata.export.outline import span
from emanata.script import Line, Scene, Script
from emanata.script.names import is_unnamed
from emanata.script.table import feeling_cells

By = Literal["speaker", "scene", "series"]


class GroupKey(NamedTuple):
    """A group's name, and whatever sets it apart from others of that name."""

    name: str
    folder: str | None = None
    series: str | None = None
    scene: str | None = None


@dataclass(frozen=True, slots=True)
class Said:
    """What a summary keeps of a spoken line or caption, so that the scripts need not stay in memory."""

    group: GroupKey
    setting: GroupKey
    """Its scene, or its `video` in a clip table."""
    folder: str
    scene: str
    line: str
    speaker: str | None
    text: str
    start: float | None
    seconds: float | None
    is_stale: bool
    is_by_person: bool
    top: str | None
    confidence: float | None
    probability: float | None
    """The model's, that the emotion in `top` is present."""
    sentiment: float | None
    labels: dict[str, float | str]
    guesses: dict[str, float | None]
    """The confidence of each label that is a model's."""


def said_lines(scripts: Iterable[tuple[str, Script]], by: By, counts: Counter[str]) -> Iterator[Said]:
    """The lines that count. `counts` is told of the others, and of those that are in some way doubtful."""
    first_folders: dict[str, str] = {}
    for folder, script in scripts:
        for scene in script.scenes:
            if scene.gone:
                counts["gone"] += len(scene.lines)
                continue
            counts["unread"] += len(scene.unread)
            is_repeat = scene.digest is not None and first_folders.setdefault(scene.digest, folder) != folder
            is_silent = True
            for line in scene.lines:
                if line.generated:
                    counts["generated"] += 1
                elif line.kind in ("sound", "sign"):
                    counts["sounds_and_signs"] += 1
                else:
                    said = _said(folder, scene, line, by)
                    counts["untimed"] += scene.kind == "recording" and said.seconds is None
                    counts["stale_labels"] += "labels" in line.stale
                    counts["repeated"] += is_repeat
                    is_silent = False
                    yield said
            counts["silent_scenes"] += is_silent


def names(keys: Iterable[GroupKey]) -> dict[GroupKey, str]:
    """Each group's name, with what tells it from its namesakes in brackets."""
    namesakes = defaultdict(list)
    for key in keys:
        namesakes[key.name].append(key)
    found: dict[GroupKey, str] = {}
    for name, same in namesakes.items():
        shown = dict.fromkeys(same, name)
        parts: list[int] = []
        for part in range(1, len(GroupKey._fields)):
            if len({tuple(key[at] for at in (*parts, part)) for key in same}) > len(set(shown.values())):
                parts.append(part)
                marks = {key: ", ".join(filter(None, (key[at] for at in parts))) for key in same}
                shown = {key: f"{name} ({mark})" if mark else name for key, mark in marks.items()}
        found |= shown
    return found


def _said(folder: str, scene: Scene, line: Line, by: By) -> Said:
    setting = (
        GroupKey(line.video, folder, scene.series)
        if line.video
        else GroupKey(scene.id, folder, None, scene.id)
    )
    is_stale = "feeling" in line.stale
    cells = {} if is_stale else feeling_cells(line)
    times = span(scene, line)
    return Said(
        group=setting
        if by == "scene"
        else _speaker(folder, scene, line)
        if by == "speaker"
        else _series(folder, scene),
        setting=setting,
        folder=folder,
        scene=scene.id,
        line=line.id,
        speaker=line.speaker,
        text=line.text,
        start=line.start,
        seconds=(times[1] - times[0]) / 1000 if times else None,
        is_stale=is_stale,
        is_by_person=bool(cells and (line.labelled or not cells["used"])),
        top=cells.get("feeling"),
        confidence=cells.get("feeling_confidence"),
        probability=cells.get(f"score_{cells.get('feeling')}"),
        sentiment=cells.get("score_sentiment"),
        labels={
            name: one.value for name, one in (line.marked if "labels" in line.stale else line.labels).items()
        },
        guesses={name: one.confidence for name, one in line.guessed.items()},
    )


def _speaker(folder: str, scene: Scene, line: Line) -> GroupKey:
    if not line.speaker:
        return GroupKey("Unknown speaker", folder, scene.series)
    if not is_unnamed(line.speaker):
        return GroupKey(line.speaker, None, scene.series)
    # Two files of turns may each have a Speaker 1.
    stands_alone = scene.kind == "recording" and not scene.series
    return GroupKey(line.speaker, folder, scene.series, scene.id if stands_alone else None)


def _series(folder: str, scene: Scene) -> GroupKey:
    return GroupKey(scene.series) if scene.series else GroupKey("No series", folder)
