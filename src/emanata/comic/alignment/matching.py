"""Which rows of lettering each utterance is.

Rows are matched, not balloons, so that an utterance can run over several balloons and a balloon can hold
several utterances, and so that a mistake in grouping costs nothing.
"""

from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

_SURE, _LIKELY, _FAINT = 0.75, 0.6, 0.34
_CUT = 1.5  # what it costs, in letters, to start or end in the middle of a balloon


@dataclass(frozen=True)
class Match:
    utterance: int
    start: int
    end: int
    """The rows are `start:end`."""
    similarity: float
    gain: float


def match_rows(utterances: list[str], rows: list[str], starts: set[int]) -> dict[int, Match]:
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


def _runs(index: int, text: str, rows: list[str], starts: set[int]) -> list[Match]:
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
                matches.append(Match(index, start, end, similarity, gain))
    return matches


def _in_order(candidates: list[Match], utterances: int, rows: int) -> dict[int, Match]:
    """The matches with the greatest total gain in which later utterances have later rows."""
    ending: dict[tuple[int, int], list[Match]] = {}
    for match in candidates:
        ending.setdefault((match.utterance, match.end), []).append(match)
    best: list[tuple[float, tuple[Match, ...]]] = [(0.0, ())] * (rows + 1)
    for utterance in range(utterances):
        before, best = best, best[:1]
        for end in range(1, rows + 1):
            options = [best[-1], before[end]]
            for match in ending.get((utterance, end), []):
                total, chosen = before[match.start]
                options.append((total + match.gain, (*chosen, match)))
            best.append(max(options, key=lambda option: option[0]))
    return {match.utterance: match for match in best[-1][1]}


def _is_free(match: Match, matches: dict[int, Match]) -> bool:
    taken = any(other.start < match.end and match.start < other.end for other in matches.values())
    return not taken and match.utterance not in matches


def _keeps_order(match: Match, matches: dict[int, Match]) -> bool:
    before = max((index for index in matches if index < match.utterance), default=None)
    after = min((index for index in matches if index > match.utterance), default=None)
    return (before is None or matches[before].end <= match.start) and (
        after is None or match.end <= matches[after].start
    )
