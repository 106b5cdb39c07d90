"""Placing a transcript's utterances on a page: each in its panel, with the box of its lettering.

Utterances are matched to rows, not balloons. So one can run over several balloons, a balloon can hold
several, and a mistake in grouping the rows costs nothing.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from emanata.comic.alignment.doubts import likeness, settled_described
from emanata.comic.alignment.monotonic import monotonic_panels
from emanata.comic.lettering import Balloon
from emanata.comic.ocr import Row
from emanata.comic.transcripts import Utterance, spelling

_SURE, _LIKELY, _FAINT = 0.75, 0.6, 0.34
_CUT = 1.5  # what it costs, in letters, to start or end in the middle of a balloon

__all__ = ["BookTranscript", "Placed", "align", "align_described", "page_spelling"]

_MOST_MISSED = 2
_AHEAD = 400


@dataclass(frozen=True)
class RowMatch:
    """An utterance, and the run of lettered rows that says it."""

    utterance: int
    start: int
    end: int
    """The rows are `start:end`."""
    similarity: float
    gain: float


def match_rows(utterances: list[str], rows: list[str], starts: set[int]) -> dict[int, RowMatch]:
    """The run of rows for each utterance that has one. `starts` are the rows that begin a balloon."""
    candidates = [
        match for index, text in enumerate(utterances) for match in _runs(index, text, rows, starts)
    ]
    matches = _in_order(
        [match for match in candidates if match.similarity >= _SURE], len(utterances), len(rows)
    )
    # Our reading order may be wrong, or the transcript's: a good match counts wherever it stands.
    for match in sorted(candidates, key=lambda match: -match.gain):
        if match.similarity >= _LIKELY and match.gain > 0 and _is_free(match, matches):
            matches[match.utterance] = match
    faint = [match for match in candidates if _is_free(match, matches) and _keeps_order(match, matches)]
    return matches | _in_order(faint, len(utterances), len(rows))


def _runs(index: int, text: str, rows: list[str], starts: set[int]) -> list[RowMatch]:
    matches = []
    for start in range(len(rows)):
        run = ""
        for end in range(start + 1, len(rows) + 1):
            run += rows[end - 1]
            if len(run) > 1.6 * len(text) + 4:
                break
            similarity = Levenshtein.normalized_similarity(text, run, score_cutoff=_FAINT)
            cuts = (start not in starts) + (end not in starts and end < len(rows))
            # Unrelated texts share a third of their letters, so only whole balloons may match faintly.
            if similarity >= (_LIKELY if cuts else _FAINT if len(text) < 12 else 0.45):
                gain = (similarity - 0.3) * (len(text) + 3) - _CUT * cuts
                matches.append(RowMatch(index, start, end, similarity, gain))
    return matches


def _in_order(candidates: list[RowMatch], utterances: int, rows: int) -> dict[int, RowMatch]:
    """The matches with the greatest total gain in which later utterances have later rows."""
    ending: dict[tuple[int, int], list[RowMatch]] = {}
    for match in candidates:
        ending.setdefault((match.utterance, match.end), []).append(match)
    best: list[tuple[float, tuple[RowMatch, ...]]] = [(0.0, ())] * (rows + 1)
    for utterance in range(utterances):
        before, best = best, best[:1]
        for end in range(1, rows + 1):
            options = [best[-1], before[end]]
            for match in ending.get((utterance, end), []):
                total, chosen = before[match.start]
                options.append((total + match.gain, (*chosen, match)))
            best.append(max(options, key=lambda option: option[0]))
    return {match.utterance: match for match in best[-1][1]}


def _is_free(match: RowMatch, matches: dict[int, RowMatch]) -> bool:
    taken = any(other.start < match.end and match.start < other.end for other in matches.values())
    return not taken and match.utterance not in matches


def _keeps_order(match: RowMatch, matches: dict[int, RowMatch]) -> bool:
    before = max((index for index in matches if index < match.utterance), default=None)
    after = min((index for index in matches if index > match.utterance), default=None)
    return (before is None or matches[before].end <= match.start) and (
        after is None or match.end <= matches[after].start
    )


@dataclass
class Placed:
    """An utterance, the lettering that says it, or both."""

    utterance: Utterance | None
    balloons: list[Balloon] = field(default_factory=list)
    panel: int | None = None


def page_spelling(balloons: list[Balloon]) -> str:
    return "".join(spelling(balloon.text) for balloon in balloons if balloon.kind)


def align(utterances: list[Utterance], balloons: list[Balloon], panels: int) -> list[Placed] | None:
    """Place utterances on a page, in their own order, with any other lettering between them.

    Returns `None` if they are the transcript of another page.
    """
    found = align_described(utterances, balloons, panels)
    return found and [one for one in found if not (one.utterance and one.utterance.describes)]


def align_described(utterances: list[Utterance], balloons: list[Balloon], panels: int) -> list[Placed] | None:
    """As `align`, but the transcript's descriptions are kept in their places too."""
    everything = settled_described(utterances, page_spelling(balloons))
    utterances = [one for one in everything if not one.describes]
    rows = [row for balloon in balloons for row in balloon.rows]
    starts = {rows.index(balloon.rows[0]) for balloon in balloons}
    matches = match_rows(
        [spelling(one.text) for one in utterances], [spelling(row.text) for row in rows], starts
    )
    if _is_another_page(utterances, balloons, matches):
        return None
    claimed = {index: rows[match.start : match.end] for index, match in matches.items()}
    placed = [Placed(one, _parts(balloons, claimed.get(index, []))) for index, one in enumerate(utterances)]
    taken = {row for run in claimed.values() for row in run}
    others = _parts(balloons, [row for row in rows if row not in taken])
    others = [balloon for balloon in others if not _absorb(balloon, placed)]
    for part in (part for one in placed for part in one.balloons):
        part.kind = part.kind or "sign"  # it looked like art, but the transcript knows it for lettering
    _set_panels(placed, others, panels)
    said = iter(placed)
    placed = [Placed(one) if one.describes else next(said) for one in everything]
    return _interleaved([one for one in placed if not _is_echo(one)], others, rows)


def _is_echo(one: Placed) -> bool:
    """Whether a title only seemed to be lettered, because a speech has the same words."""
    return bool(one.utterance and one.utterance.bare and not one.utterance.describes and not one.balloons)


def _is_another_page(
    utterances: list[Utterance], balloons: list[Balloon], matches: dict[int, RowMatch]
) -> bool:
    """Whether transcript and page both have plenty to say, and say different things."""
    page = page_spelling(balloons)
    spoken = sum(len(spelling(one.text)) for one in balloons if one.kind in ("speech", "narration"))
    texts = [spelling(utterance.text) for utterance in utterances]
    found = sum(
        len(text)
        for index, text in enumerate(texts)
        if (index in matches and matches[index].similarity >= 0.6)
        or (len(text) > 12 and likeness(text, page) > 0.75)
    )
    written = sum(map(len, texts))
    return spoken >= 10 and found < 0.25 * min(spoken, written)


def _parts(balloons: list[Balloon], rows: list[Row]) -> list[Balloon]:
    """The rows, grouped as they were into balloons."""
    parts = (replace(one, rows=[row for row in one.rows if row in rows]) for one in balloons)
    return [part for part in parts if part.rows]


def _absorb(balloon: Balloon, placed: list[Placed]) -> bool:
    """Give a stray balloon to an utterance that has its words and has not found them elsewhere."""
    text = spelling(balloon.text)
    for one in placed:
        said = spelling(one.utterance.text) if one.utterance else ""
        lacking = len(said) - sum(len(spelling(part.text)) for part in one.balloons)
        if balloon.kind and len(text) > 3 and lacking > 0.6 * len(text) and likeness(text, said) >= 0.85:
            one.balloons.append(balloon)
            return True
    return False


def _set_panels(placed: list[Placed], unclaimed: list[Balloon], panels: int) -> None:
    """Give each utterance its lettering's panel. Those without lettering get one from `monotonic_panels`."""
    if not panels:
        return
    texts = [page_spelling([one for one in unclaimed if one.panel == panel]) for panel in range(panels)]
    scores = np.zeros((len(placed), panels))
    for one, row in zip(placed, scores, strict=True):
        for balloon in one.balloons:
            row[balloon.panel or 0] += len(balloon.text)
        if one.balloons:
            one.panel = int(row.argmax())
            row /= row.max()
        elif one.utterance:
            row[:] = [likeness(spelling(one.utterance.text), text) for text in texts]
            row[row < 0.65] = 0
    sequence = monotonic_panels(scores)
    for index, one in enumerate(placed):
        earliest = max((other.panel or 0 for other in placed[:index]), default=0)
        latest = min((other.panel for other in placed[index:] if other.panel is not None), default=panels - 1)
        if one.panel is None and (scores[index, sequence[index]] > 0 or earliest == latest):
            one.panel = sequence[index]


def _interleaved(placed: list[Placed], others: list[Balloon], rows: list[Row]) -> list[Placed]:
    """Each other balloon goes before the first utterance that is lettered after it."""
    result = list(placed)
    for balloon in others:
        position = rows.index(balloon.rows[0])
        later = (
            index
            for index, one in enumerate(result)
            if one.balloons and rows.index(one.balloons[0].rows[0]) > position
        )
        result.insert(next(later, len(result)), Placed(None, [balloon], balloon.panel))
    return result


@dataclass
class BookTranscript:
    """A transcript of many pages, from which each page takes its part in turn."""

    utterances: list[Utterance]
    next: int = 0
    """The first utterance that no page has taken."""

    def take(self, page: str, is_last: bool) -> list[Utterance]:
        """The stretch that best matches a page's lettering, with the few lines beside it that OCR missed."""
        everything = len(self.utterances)
        start, end, gain = self._best(page, self.next, min(everything, self.next + _AHEAD))
        if gain < 0.3 * len(page):  # the pages may be out of step with the transcript
            start, end, gain = max(
                (start, end, gain), self._best(page, 0, everything), key=lambda best: best[2]
            )
        if gain <= 0.15 * len(page):
            return []
        if self.utterances[-1].section:
            sections = {utterance.section for utterance in self.utterances[start:end]}
            within = [index for index, one in enumerate(self.utterances) if one.section in sections]
            later = [index for index in within if index >= end and not self.utterances[index].bare]
            start = max(within[0], min(start, self.next))
            end = later[_MOST_MISSED] if len(later) > _MOST_MISSED else within[-1] + 1
        elif start > self.next and self._is_slight(self.next, start, gain):
            start = self.next
        if is_last and not self.utterances[-1].section and self._is_slight(end, everything, gain):
            end = everything
        while start > self.next and self._introduces(start - 1):
            start -= 1
        self.next = end
        return self.utterances[start:end]

    def _introduces(self, index: int) -> bool:
        one, following = self.utterances[index : index + 2]
        return one.bare and one.section == following.section

    def _is_slight(self, start: int, end: int, gain: float) -> bool:
        lengths = [len(spelling(one.text)) for one in self.utterances[start:end] if not one.bare]
        return len(lengths) <= _MOST_MISSED and sum(lengths) < max(20, gain / 2)

    def _best(self, page: str, first: int, last: int) -> tuple[int, int, float]:
        """The stretch in which lettered utterances most outweigh the others; the earliest of equals."""
        best, start, total = (first, first, 0.0), first, 0.0
        for index in range(first, last):
            utterance = self.utterances[index]
            if utterance.describes:
                continue
            text = spelling(utterance.text)
            if total <= 0:
                start, total = index, 0.0
            similarity = likeness(text, page)
            if similarity >= (0.75 if len(text) > 12 else 0.85):
                total += len(text) * similarity
            elif not utterance.bare:
                total -= len(text) / 2 + 3
            if total > best[2] and total <= 1.1 * len(page):
                best = (start, index + 1, total)
        return best
