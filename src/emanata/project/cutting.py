"""Splitting, joining and retiming lines, as changes. Word times, boxes and faces follow the words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from emanata.comic.lettering.balloon import around
from emanata.comic.masking import regions_by_line
from emanata.errors import EmanataError
from emanata.export.lettering.blocks import bounds
from emanata.project.changes import Change, labelling, setting
from emanata.project.lines import overlap, text_similarity
from emanata.project.marks import add_marks, trace
from emanata.script import Box, Face, Line, Scene, Word

Values = dict[str, Any]

_UNSPACED = "\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"  # Thai, Lao, Japanese and Chinese
_BREAK = re.compile(rf"\s+|(?<=[{_UNSPACED}])(?=\w)")
_SHARED = ("kind", "speaker", "speaker_confidence", "language", "video", "confidence", "figure", "off_panel")


def splitting(scene: Scene, line_id: str, at: int | None = None, time: float | None = None) -> list[Change]:
    """Cut a line in two before its character `at`, or else at a `time`. The second part is a new line."""
    index, line = _find(scene, line_id)
    if at is None:
        at = _character_at(line, time)
    texts = line.text[:at].strip(), line.text[at:].strip()
    if not all(texts):
        raise EmanataError("Put the cursor between the words where the line should be split.")
    share = len(texts[0]) / len(texts[0] + texts[1])
    parts: list[Values] = [{}, {}]
    if line.box:
        for part, box in zip(parts, _cut_box(scene, line, share), strict=True):
            part["box"] = box
    if line.start is not None and line.end is not None:
        for part, times in zip(parts, _cut_times(line, texts, share, time), strict=True):
            part |= times | {"face": _face_within(line.face, times["start"], times["end"])}
    letterings = _cut_like(line.lettering, texts)
    second = Line(
        id=_spare_id(scene),
        text=texts[1],
        lettering=letterings[1],
        generated=line.generated,
        panel=line.panel,
        feeling=line.with_labels(None),
        stale=["feeling"] * (line.feeling != line.with_labels(None)),
        corrected=[
            mark for mark in line.corrected if mark.partition(".")[0] not in ("labels", "translations")
        ],
        **{name: getattr(line, name) for name in _SHARED},
        **parts[1],
    )
    if trace(second) in scene.removed:  # it was joined on, and a fresh reading will find it as it was
        add_marks(second, ["speaker"])
    second.panel = _panel_of(second, scene)
    parts[0]["panel"] = _panel_of(line.model_copy(update=parts[0]), scene)
    return [
        *_rewording(scene, line, texts[0], letterings[0], line.confidence),
        *setting(scene, line, parts[0]),
        Change(field="line", scene=scene.id, id=second.id, before=None, after=second, index=index + 1),
    ]


def joining_next(scene: Scene, line_id: str) -> list[Change]:
    """Make one line of this one and the next. The first one's speaker stands, if it has one."""
    index, line = _find(scene, line_id)
    if index + 1 == len(scene.lines):
        raise EmanataError("This is the last line, so there is none to join to it.")
    both = line, (other := scene.lines[index + 1])
    boxes = [one.box for one in both if one.box]
    values: Values = {
        "box": around(boxes) if boxes else None,
        "start": min(_known(one.start for one in both), default=None),
        "end": max(_known(one.end for one in both), default=None),
        "words": line.words + other.words,
        "face": _joined_face(line.face, other.face),
        "figure": line.figure or other.figure,
        "translations": {
            code: _joined(one.translations.get(code, "") for one in both)
            for code in line.translations | other.translations
        },
    }
    if not line.speaker and other.speaker:
        values |= {name: getattr(other, name) for name in ("speaker", "speaker_confidence", "kind")}
    lettering = (
        _joined(one.lettering or one.text for one in both) if line.lettering or other.lettering else None
    )
    confidence = min(_known(one.confidence for one in both), default=None)
    outdated = [
        code
        for code in values["translations"]
        if any(code in one.outdated or code not in one.translations for one in both)
    ]
    is_reworded = other.generated or "text" in other.corrected
    return [
        *_rewording(scene, line, _joined(one.text for one in both), lettering, confidence, is_reworded),
        *setting(scene, line, values | {"outdated": outdated}),
        *(labelling(scene, line, name, one) for name, one in other.marked.items() if name not in line.marked),
        Change(field="line", scene=scene.id, id=other.id, before=other, after=None),
    ]


def check_times(start: float | None, end: float | None, held: Scene) -> None:
    """Refuse times that a line of this recording cannot have."""
    times = _known([start, end])
    last = max(_known([held.duration, *(line.end for line in held.lines)]), default=0)
    if not all(isinstance(time, int | float) and time >= 0 for time in times):
        raise EmanataError("A time is a number of seconds from the recording's start.")
    if held.duration and max(times, default=0) > last + 0.05:
        raise EmanataError(f"The recording ends at {int(last // 60)}:{last % 60:04.1f}.")
    if times != sorted(times):
        raise EmanataError("A line cannot end before it starts.")


def following_times(scene: Scene, line_id: str) -> Iterator[Change]:
    """Bring a line's words, face, shot and place among the others into step with its times."""
    _, line = _find(scene, line_id)
    if line.start is None or line.end is None:
        return
    words = _words_within(line.words, line.start, line.end)
    yield from setting(scene, line, {"words": words, "panel": _panel_of(line, scene)})
    others = [one for one in scene.lines if one is not line]
    earlier = [at for at, one in enumerate(others) if one.start is not None and one.start < line.start]
    later = [at for at, one in enumerate(others) if one.start is not None and one.start > line.start]
    place = min(max([scene.lines.index(line), *(at + 1 for at in earlier)]), *later, len(others))
    if (ordered := [*others[:place], line, *others[place:]]) != scene.lines:
        before, after = ([one.id for one in lines] for lines in (scene.lines, ordered))
        yield Change(field="order", scene=scene.id, before=before, after=after)


def _rewording(
    scene: Scene, line: Line, text: str, lettering: str | None, confidence: float | None, is_new: bool = False
) -> list[Change]:
    """The changes that give a line new words.

    Unless they are new, the confidence is marked as corrected and the text is not, so that the line is
    protected from later readings without being lettered again.
    """
    return [
        *setting(scene, line, {"text": text}, corrected=is_new),
        *setting(scene, line, {"lettering": lettering}),
        Change(field="confidence", scene=scene.id, id=line.id, before=line.confidence, after=confidence),
    ]


def _character_at(line: Line, time: float | None) -> int:
    if time is None or line.start is None or line.end is None or not line.start < time < line.end:
        raise EmanataError("Move the playhead into the line, to where it should be split.")
    if not (breaks := _breaks(line.text)):
        raise EmanataError("A line of one word cannot be split.")
    if line.words:
        count = sum(word.start + word.end < 2 * time for word in line.words)
        return _best_break(line.text, breaks, _said(line.words, count))
    wanted = len(line.text) * (time - line.start) / (line.end - line.start)
    return min(breaks, key=lambda at: abs(at - wanted))


def _cut_times(line: Line, texts: Sequence[str], share: float, time: float | None) -> tuple[Values, Values]:
    """Where in time to cut a line.

    The text may have been corrected since its words were timed, so their most similar cut is taken.
    """
    assert line.start is not None and line.end is not None
    words = line.words
    count = max(range(len(words) + 1), key=lambda count: _fit(_said(words, count), texts))
    first, second = words[:count], words[count:]
    if time is None and first and second:
        end, start = (min(max(one, line.start), line.end) for one in (first[-1].end, second[0].start))
    else:
        end = start = round(line.start + share * (line.end - line.start) if time is None else time, 3)
    return (
        {"start": line.start, "end": end, "words": _words_within(first, line.start, end)},
        {"start": start, "end": line.end, "words": _words_within(second, start, line.end)},
    )


def _cut_box(scene: Scene, line: Line, share: float) -> tuple[Box, Box]:
    """Between the rows of lettering where about this share of it has been read."""
    assert line.box is not None
    rows = regions_by_line(scene)[line.id]
    if len(rows) > 1:
        lengths = list(
            accumulate(max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (bounds([row]) for row in rows))
        )
        count = min(range(1, len(rows)), key=lambda count: abs(lengths[count - 1] / lengths[-1] - share))
        return _apart(_clipped(bounds(rows[:count]), line.box), _clipped(bounds(rows[count:]), line.box))
    x0, y0, x1, y1 = line.box
    if x1 - x0 < 3 * (y1 - y0):
        y = round(y0 + share * (y1 - y0))
        return (x0, y0, x1, y), (x0, y, x1, y1)
    if re.search("[\u0590-\u08ff]", line.text):  # Hebrew and Arabic start on the right
        x = round(x1 - share * (x1 - x0))
        return (x, y0, x1, y1), (x0, y0, x, y1)
    x = round(x0 + share * (x1 - x0))
    return (x0, y0, x, y1), (x, y0, x1, y1)


def _apart(upper: Box, lower: Box) -> tuple[Box, Box]:
    """Trim two boxes, one above the other, so that their rows' margins no longer overlap."""
    y = (upper[3] + lower[1]) // 2
    if not upper[1] < lower[1] < upper[3] < lower[3] or upper[3] - lower[1] > (upper[3] - upper[1]) / 2:
        return upper, lower
    return (upper[0], upper[1], upper[2], y), (lower[0], y, lower[2], lower[3])


def _clipped(box: Box, limit: Box) -> Box:
    return max(box[0], limit[0]), max(box[1], limit[1]), min(box[2], limit[2]), min(box[3], limit[3])


def _cut_like(text: str | None, parts: Sequence[str]) -> Sequence[str | None]:
    if not (text and (breaks := _breaks(text))):
        return text, None
    at = _best_break(text, breaks, parts)
    return text[:at].strip(), text[at:].strip()


def _breaks(text: str) -> list[int]:
    return [found.end() for found in _BREAK.finditer(text.rstrip()) if found.start()]


def _best_break(text: str, breaks: list[int], parts: Sequence[str]) -> int:
    return max(breaks, key=lambda at: _fit((text[:at], text[at:]), parts))


def _fit(parts: Sequence[str], others: Sequence[str]) -> float:
    return sum(text_similarity(one, other) * len(other) for one, other in zip(parts, others, strict=True))


def _said(words: list[Word], count: int) -> tuple[str, str]:
    return _joined(word.text for word in words[:count]), _joined(word.text for word in words[count:])


def _joined(texts: Iterable[str]) -> str:
    return re.sub(rf"(?<=[{_UNSPACED}])\0(?=[{_UNSPACED}])", "", "\0".join(filter(None, texts))).replace(
        "\0", " "
    )


def _words_within(words: list[Word], start: float, end: float) -> list[Word]:
    """Words keep their times while each is still in the span. Otherwise they are spread over it."""
    if not words:
        return []
    first, last = words[0].start, words[-1].end
    is_there = all(word.end >= start and word.start <= end for word in words) or last <= first

    def moved(time: float) -> float:
        time = time if is_there else start + (time - first) * (end - start) / (last - first)
        return min(max(time if is_there else round(time, 3), start), end)

    return [Word(text=word.text, start=moved(word.start), end=moved(word.end)) for word in words]


def _face_within(face: Face | None, start: float, end: float) -> Face | None:
    """A box holds until the next, so the last one before the start is kept too."""
    if not (face and face.times):
        return face
    first = max(0, sum(time <= start for time in face.times) - 1)
    kept = slice(first, max(first + 1, sum(time <= end for time in face.times)))
    return face.model_copy(update={"times": face.times[kept], "boxes": face.boxes[kept]})


def _joined_face(face: Face | None, other: Face | None) -> Face | None:
    if not (face and other and face.track == other.track):
        return face or other
    boxes = dict(sorted(zip(face.times + other.times, face.boxes + other.boxes, strict=True)))
    return face.model_copy(update={"times": list(boxes), "boxes": list(boxes.values())})


def _panel_of(line: Line, scene: Scene) -> int | None:
    """The panel or shot that holds most of a line. Its own stands, unless another holds more."""
    shares = [overlap(line, panel, of_first=True) or 0 for panel in scene.panels]
    own = 0 if line.panel is None else shares[line.panel]
    return shares.index(max(shares)) if max(shares, default=0) > own else line.panel


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _find(scene: Scene, line_id: str) -> tuple[int, Line]:
    for index, line in enumerate(scene.lines):
        if line.id == line_id:
            return index, line
    raise EmanataError("That line was removed elsewhere.")


def _spare_id(scene: Scene) -> str:
    return str(1 + max((int(line.id) for line in scene.lines if line.id.isdecimal()), default=-1))
