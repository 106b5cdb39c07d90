"""Matching the lines of two versions of a scene, and choosing which stay, their order and their ids."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from rapidfuzz import fuzz

from emanata.project.marks import is_extra, owned, trace
from emanata.project.pairing import Pairs, interleave, pair_best, pair_in_context
from emanata.script import Line, Panel, Scene, Trace, Unread
from emanata.script.text import fold

_OWN_WORDS = {"text", "box", "start", "translations"}  # a line with one of these set cannot be cut otherwise

Placed = Trace | Line | Panel | Unread


@dataclass(eq=False)
class Versions:
    """One line, as each version of its scene has it."""

    held: Line | None = None
    new: Line | None = None
    base: Line | None = None


def is_tabled(scene: Scene) -> bool:
    """Whether its lines are a clip table's rows, whose ids are their numbers."""
    return scene.kind == "text" or any(path.suffix.lower() in (".csv", ".tsv") for path in scene.transcripts)


def match(
    held: Scene, new: Scene, base: Scene | None, doubts: list[str], in_held_order: bool
) -> list[Versions]:
    """The lines that stay. A sentence joins `doubts` for each that stays only because it is a person's."""
    ours = [Versions(held=line) for line in held.lines]
    theirs = []
    pairs, earlier = pair_lines(held, new), pair_lines(base, new) if base else {}
    for now, line in enumerate(new.lines):
        one = ours[pairs[now]] if pairs.get(now, len(ours)) < len(ours) else Versions()
        one.new = line
        one.base = (
            base.lines[earlier[now]] if base and earlier.get(now, len(base.lines)) < len(base.lines) else None
        )
        was_removed = not one.held and (now in pairs or one.base)
        if not was_removed or _is_edited(line, one.base):
            theirs.append(one)
    if base:
        ours = [one for one in ours if one.new or _outlives(one.held, base)]
    else:
        settled = _recut(ours, theirs)
        ours = [one for one in ours if one in settled or one.new or _stays(one.held, new, doubts)]
    order = interleave(ours, theirs) if in_held_order else interleave(theirs, ours)
    starts = {one: last.start for one in order if (last := one.new or one.held) and last.start is not None}
    if not in_held_order and len(starts) == len(order) > len(theirs):
        order.sort(key=starts.__getitem__)
    return order


def numbered(versions: list[Versions], lines: list[Line], held: Scene, new: Scene) -> list[Line]:
    """Lines keep their ids, and no other line takes one over. A table's rows go by their numbers."""
    keepers = [one.new if is_tabled(new) else one.held for one in versions]
    taken = {line.id for line in (new if is_tabled(new) else held).lines}
    numbers = [int(one) for one in (*taken, *(line.id for line in lines)) if one.isdecimal()]
    spare = count(1 + max(numbers, default=0))
    for line, keeper in zip(lines, keepers, strict=True):
        line.id = keeper.id if keeper else str(next(spare)) if line.id in taken else line.id
    return lines


def _is_edited(line: Line, before: Line | None) -> bool:
    return bool(owned(line)) and (before is None or owned(before) != owned(line))


def _outlives(line: Line | None, base: Scene) -> bool:
    """Whether a held line that the new version lacks has come, or been edited, since their common base."""
    before = next((one for one in base.lines if line and trace(one) == trace(line)), None)
    return line is not None and (before is None or _is_edited(line, before))


def _stays(line: Line | None, new: Scene, doubts: list[str]) -> bool:
    """Whether a held line stays although a fresh reading lacks it."""
    assert line is not None
    if not owned(line):  # `feel` gives a silent video lines, for its faces
        return bool(line.face and not line.text and not new.dialogue)
    if trace(line) in new.removed:
        return False
    if not (line.added or is_extra(line) or (line.generated and not line.replaced)):
        doubts.append(f"your line “{line.text[:40]}” matches none that was read, and was kept as well")
    return True


def _recut(ours: list[Versions], theirs: list[Versions]) -> set[Versions]:
    """Where a reading cuts a person's line otherwise, say its words once. Returns held lines that stay so."""
    settled: set[Versions] = set()
    for one in list(ours):
        if not (line := one.held) or not owned(line) or one in settled:
            continue
        read = {other: other.new for other in theirs if other.new and (other is one or not _is_owned(other))}
        parts = [
            other
            for other in read
            if other is not one and not other.held and _covers(line, trace(read[other]))
        ]
        whole = next((other for other in read if is_part(trace(line), trace(read[other]))), None)
        if parts and _OWN_WORDS & owned(line).keys():
            theirs[:] = [other for other in theirs if other not in parts]
            settled.add(one)
        elif parts:  # a name or a label holds for each part
            for other in parts:
                other.new = read[other].model_copy(update=owned(line) | {"corrected": line.corrected})
                other.new.score(None)
            ours[:] = [other for other in ours if other is not one or one.new]
        elif whole and not line.added and (whole is one or not one.new):
            place = trace(read[whole])
            within = [
                other for other in ours if other.held and not other.new and is_part(trace(other.held), place)
            ]
            if within:  # the held cut stands
                theirs.remove(whole)
                whole.new = None
                settled.update([one, whole, *within])
    return settled


def _is_owned(one: Versions) -> bool:
    return any(owned(line) for line in (one.held, one.new) if line)


def _covers(line: Line, read: Trace) -> bool:
    """What is read inside a box that a person drew is their line, however badly it is read."""
    if line.added and line.box:
        return (overlap(read, line, of_first=True) or 0) >= 0.7
    return is_part(read, trace(line))


def pair_lines(old: Scene, new: Scene) -> Pairs:
    """The indexes in `old` count its lines, and then those that were removed from it."""
    was, now = [*map(trace, old.lines), *old.removed], list(map(trace, new.lines))
    # Version 1, which has no digests, did not keep what was read where a person changed the words.
    unknown = {at for at, line in enumerate(old.lines) if "text" in line.corrected and not line.read_as}
    is_same_source = old.digest == new.digest
    pairs = pair_traces(was, now, is_same_source, set() if old.digest else unknown)
    if is_same_source and (len(was), old.transcripts) == (len(now), new.transcripts):
        taken = set(pairs.values())  # lines that have no place are known by their turn
        nowhere = (at for at in range(len(now)) if not (_bounds(was[at]) or _bounds(now[at])))
        pairs |= {at: at for at in nowhere if at not in pairs and at not in taken}
    return pairs


def pair_traces(old: Sequence[Trace], new: Sequence[Trace], is_same_source: bool, unknown: set[int]) -> Pairs:
    """The place is enough in an unchanged source, and for those of `old` whose words are `unknown`."""
    landmarks = _landmarks(old, new)
    if delay := _delay([(old[then], new[now]) for now, then in landmarks.items()]):  # subtitles were retimed
        old = [Trace.model_validate(_shifted(one.model_dump(), delay=delay)) for one in old]
    was_exactly, now_exactly = (
        [(one.text, one.box, one.start, one.end) for one in side] for side in (old, new)
    )
    pairs = pair_in_context(was_exactly, now_exactly, known=landmarks)
    taken = set(pairs.values())
    free = [(now, one) for now, one in enumerate(new) if now not in pairs]
    scores = {}
    for then, was in enumerate(old):
        for now, one in free if then not in taken else ():
            if (shared := overlap(was, one)) == 0:
                continue
            words = text_similarity(was.text, one.text)
            if shared is None:
                is_same = words >= 0.7
            elif is_same_source or then in unknown:
                is_same = shared >= 0.5 or words >= 0.8
            else:
                is_same = words >= 0.6
            if is_same:
                scores[now, then] = (shared or 0) + words - 1e-6 * abs(now - then)
    return pairs | pair_best(scores)


def text_similarity(text: str, other: str) -> float:
    return fuzz.ratio(fold(text), fold(other)) / 100


def is_part(part: Trace, whole: Trace) -> bool:
    """Whether one line lies within another and has some of its words."""
    is_within = (overlap(part, whole, of_first=True) or 0) >= 0.7
    return is_within and fuzz.partial_ratio(fold(part.text), fold(whole.text)) >= 60


def overlap(one: Placed, other: Placed, of_first: bool = False) -> float | None:
    """What two boxes or spans share, as a part of both or of the first. `None` if either has no place."""
    a, b = _bounds(one), _bounds(other)
    if a is None or b is None:
        return None
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    first, second = ((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (a, b))
    return shared and shared / (first if of_first else first + second - shared)


def moved(old: Scene, new: Scene) -> Scene:
    """`old` in the pixels and seconds of `new`, which may be another scan or another cut of it."""
    if (old.digest, old.size) == (new.digest, new.size):
        return old
    was, now = list(map(trace, old.lines)), list(map(trace, new.lines))
    landmarks = [(was[then], now[at]) for at, then in _landmarks(was, now).items()]
    boxes = [(a.box, b.box) for a, b in landmarks if a.box and b.box]
    wholes = [(old.drawn, new.drawn), (old.size and (0, 0, *old.size), new.size and (0, 0, *new.size))]
    for a, b in wholes:  # other margins change a page's shape, and not that of its art
        if a and b and abs((a[2] - a[0]) * (b[3] - b[1]) / ((a[3] - a[1]) * (b[2] - b[0])) - 1) < 0.03:
            boxes = [(a, b)]
            break
    scale = statistics.median([(b[2] - b[0]) / max(1, a[2] - a[0]) for a, b in boxes] or [1])
    shift = [statistics.median([b[axis] - a[axis] * scale for a, b in boxes] or [0]) for axis in (0, 1)]
    fields = _shifted(old.model_dump(), scale, shift, _delay(landmarks))
    return Scene.model_validate(fields | {"size": new.size, "drawn": new.drawn})


def _shifted(
    value: Any, scale: float = 1, shift: Sequence[float] = (0, 0), delay: float = 0, name: str = ""
) -> Any:
    """A record's plain data with every box and time in it moved."""
    if isinstance(value, dict):
        return {key: _shifted(item, scale, shift, delay, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_shifted(item, scale, shift, delay, name) for item in value]
    if name in ("box", "figure", "boxes", "regions") and value:
        return [max(0, round(one * scale + shift[at % 2])) for at, one in enumerate(value)]
    if name in ("start", "end", "time", "times") and value is not None and delay:
        return max(0, round(value + delay, 3))
    return value


def _landmarks(old: Sequence[Trace], new: Sequence[Trace]) -> Pairs:
    """Lines of some length whose words occur once in each reading."""
    was, now = ([fold(one.text) for one in side] for side in (old, new))
    counts, places = Counter(was + now), {text: at for at, text in enumerate(was)}
    return {
        at: places[text]
        for at, text in enumerate(now)
        if text in places and counts[text] == 2 and len(text) > 8
    }


def _delay(landmarks: list[tuple[Trace, Trace]]) -> float:
    """How much later the lines now come. Two hearings of one sound differ a little, and that is no delay."""
    delay = statistics.median(
        [b.start - a.start for a, b in landmarks if a.start is not None and b.start is not None] or [0]
    )
    return delay if abs(delay) > 0.5 else 0


def _bounds(one: Placed) -> tuple[float, float, float, float] | None:
    return one.box or (None if one.start is None or one.end is None else (one.start, 0, one.end, 1))
