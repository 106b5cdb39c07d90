"""A transcript's words, timed by the words that the recogniser heard.

Runs of words that both have are anchors. Between two anchors, the transcript's words take the times of those
that were misheard in their place. What only one side has is left over: speech that the transcript lacks keeps
its line, and text that was not heard gets none.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import count, groupby, pairwise, takewhile
from operator import attrgetter

import numpy as np
from rapidfuzz import fuzz

from emanata.recording.speech.sentences import ends_sentence, join_phrases
from emanata.recording.speech.whisper import Heard
from emanata.recording.transcripts.layouts import Speech
from emanata.script import Line
from emanata.script.names import is_unnamed, unnamed
from emanata.script.text import fold

LEAST_SHARED = 0.3  # of the words of a sentence, or of the shorter of transcript and speech
FEW = 3  # words: a filler, a false start or a short reply

_ALIKE = 50  # out of 100, letter by letter; unrelated sentences reach about 40
_STEM = 5  # letters by which words are compared, as endings are often misheard
_MANY = 3000  # words; past this, the commonest start no anchors, for speed
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # compared letter by letter
_TOKEN = re.compile(rf"\s*[^\w\s]*(?:[{_UNSPACED}][^\w\s]*|[^\s{_UNSPACED}]+)")


@dataclass(frozen=True)
class Aligned:
    """A transcript's lines with their times."""

    lines: list[Line]
    kept: int
    """How many of the lines are speech that the transcript lacks."""
    unheard: list[str]
    """The transcript's sentences that were not found."""


@dataclass
class _Token:
    text: str
    """With the space before it, if it has one."""
    group: int
    """Its sentence in the transcript, or its line among those heard."""
    span: tuple[float, float] | None = None
    source: int | None = None
    """For a written word, the heard line in which it lies."""
    is_taken: bool = False
    """For a heard word, that a written one stands for it."""

    @property
    def spelling(self) -> str:
        return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", fold(self.text))))


def align(speeches: Sequence[Speech], lines: Sequence[Line]) -> Aligned | None:
    """The lines with the transcript's words and names, or `None` if it is a transcript of something else."""
    written, speakers = _written(speeches)
    heard = [token for group, line in enumerate(lines) for token in _heard(line, group)]
    anchors = _anchors(written, heard)
    if len(anchors) < max(
        min(FEW, len(written), len(heard)), LEAST_SHARED * min(len(written), len(heard)), 1
    ):
        return None
    for ours, theirs in anchors:
        _spread([written[ours]], [heard[theirs]])
    for before, after in pairwise([(-1, -1), *anchors, (len(written), len(heard))]):
        if after[0] - before[0] > 1 or after[1] - before[1] > 1:
            _fill(written, heard, before, after)
    return _lines(written, speakers, heard, lines)


def _pieces(text: str) -> list[str]:
    """Words, each with the marks that stand by it."""
    pieces: list[str] = []
    for piece in _TOKEN.findall(text):
        if pieces and not (fold(piece) and fold(pieces[-1])):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def _written(speeches: Sequence[Speech]) -> tuple[list[_Token], list[str | None]]:
    """The transcript's words, and the speaker of each sentence."""
    tokens: list[_Token] = []
    speakers: list[str | None] = []
    for speech in speeches:
        pieces = _pieces(speech.text)
        for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
            tokens.append(_Token(piece, len(speakers)))
            if following is None or (ends_sentence(piece) and not following.strip()[0].islower()):
                speakers.append(speech.speaker)
    return tokens, speakers


def _heard(line: Line, group: int) -> Iterator[_Token]:
    position = 0
    for word in line.words:
        stop = line.text.find(word.text, position) + len(word.text)
        pieces, position = _pieces(line.text[position:stop]), stop
        edges = np.linspace(word.start, word.end, len(pieces) + 1).tolist()
        yield from (_Token(piece, group, span) for piece, span in zip(pieces, pairwise(edges), strict=True))


def _anchors(written: list[_Token], heard: list[_Token]) -> list[tuple[int, int]]:
    """Pairs of places that hold the same word, less those that are likely chance."""
    ours, theirs = ([token.spelling[:_STEM] for token in tokens] for tokens in (written, heard))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=len(theirs) > _MANY)
    blocks = [(0, 0, 0), *matcher.get_matching_blocks()]
    pairs = []
    for before, (first, other, size), after in zip(blocks, blocks[1:], blocks[2:], strict=False):
        in_step = any(abs(first - other - (block[0] - block[1])) < FEW for block in (before, after))
        if size > 1 or in_step:
            pairs += [(first + step, other + step) for step in range(size)]
    sizes = Counter(token.group for token in written)
    found = Counter(written[place].group for place, _ in pairs)
    likely = {group for group, size in sizes.items() if found[group] >= min(LEAST_SHARED * size, 2 * FEW)}
    return [pair for pair in pairs if written[pair[0]].group in likely]


def _fill(
    written: list[_Token], heard: list[_Token], before: tuple[int, int], after: tuple[int, int]
) -> None:
    """Time the words between two anchors."""
    ours, theirs = written[before[0] + 1 : after[0]], heard[before[1] + 1 : after[1]]
    left = written[before[0]] if before[0] >= 0 else None
    right = written[after[0]] if after[0] < len(written) else None
    if left and right and left.group == right.group and len(theirs) <= 2 * len(ours) + FEW:
        _spread(ours, theirs)
        return
    # The rest of an anchored sentence lies in the rest of the line in which it was heard.
    for anchor, way in ((left, 1), (right, -1)):
        if anchor:
            rest = _run(ours[::way], anchor.group)
            near = _run(theirs[::way], anchor.source)
            near = near if len(rest) == len(ours) and len(near) < len(rest) + FEW else near[: len(rest)]
            _spread(rest[::way], near[::way])
            ours, theirs = ours[::way][len(rest) :][::way], theirs[::way][len(near) :][::way]
    texts = ["".join(token.spelling for token in tokens) for tokens in (ours, theirs)]
    is_inside = left and right
    if (
        ours
        and theirs
        and (fuzz.ratio(*texts) >= _ALIKE or (is_inside and max(len(ours), len(theirs)) <= FEW))
    ):
        _spread(ours, theirs)
    elif is_inside and not theirs and 0 < len(ours) <= FEW:  # a short reply that the recogniser passed over
        last, following = heard[after[1] - 1], heard[after[1]]
        end = max(_span(last)[1], _span(following)[0])
        _spread(ours, [_Token("", last.group, (max(_span(last)[1], end - 1), end))])


def _run(tokens: list[_Token], group: int | None) -> list[_Token]:
    return list(takewhile(lambda token: token.group == group, tokens))


def _span(token: _Token) -> tuple[float, float]:
    assert token.span is not None
    return token.span


def _spread(ours: list[_Token], theirs: list[_Token]) -> None:
    """Give written words the time of heard ones, evenly."""
    for token in theirs:
        token.is_taken = True

    def time(place: float, index: int) -> float:
        start, end = _span(theirs[index])
        return round(start + (place - index) * (end - start), 2)

    for number, token in enumerate(ours if theirs else []):
        first, stop = number * len(theirs), (number + 1) * len(theirs)
        index, last = first // len(ours), (stop - 1) // len(ours)
        start = time(first / len(ours), index)
        token.span, token.source = (start, max(start, time(stop / len(ours), last))), theirs[index].group


def _lines(
    written: list[_Token], speakers: list[str | None], heard: list[_Token], lines: Sequence[Line]
) -> Aligned:
    name_of = _voice_names(written, speakers, lines)
    found, unheard = [], []
    for group, members in groupby(written, attrgetter("group")):
        tokens = list(members)
        if sources := Counter(token.source for token in tokens if token.source is not None):
            source = lines[sources.most_common(1)[0][0]]
            for line in _spoken(tokens, speakers[group] or name_of(source.speaker), source):
                line.confidence = None
                line.speaker_confidence = None if speakers[group] else line.speaker_confidence
                found.append(line)
        else:
            unheard.append("".join(token.text for token in tokens).strip())
    kept, sizes = [], Counter(token.group for token in heard)
    for (group, is_taken), members in groupby(heard, attrgetter("group", "is_taken")):
        tokens = list(members)
        if not is_taken and len(tokens) >= min(FEW, sizes[group]):
            kept += _spoken(tokens, name_of(lines[group].speaker), lines[group])
    ordered = sorted([*found, *kept], key=lambda line: line.start or 0.0)
    for number, line in enumerate(ordered):
        line.id = str(number)
    return Aligned(ordered, len(kept), unheard)


def _spoken(tokens: list[_Token], speaker: str | None, source: Line) -> list[Line]:
    """A sentence's line, or lines if it is long. A word that was not heard is said in no time."""
    reached, words = next(token.span[0] for token in tokens if token.span), []
    for token in tokens:
        start, reached = token.span or (reached, reached)
        words.append(Heard(token.text, round(start, 2), round(reached, 2), source.confidence or 0.0))
    inherited = source.model_dump(include={"language", "speaker_confidence", "audio_track"})
    return [line.model_copy(update=inherited) for line in join_phrases([words], [speaker])]


def _voice_names(
    written: list[_Token], speakers: list[str | None], lines: Sequence[Line]
) -> Callable[[str | None], str | None]:
    """What to call each voice: the name of nearly all its words, else a number that the transcript lacks."""
    votes: dict[str | None, Counter[str]] = defaultdict(Counter)
    for token in written:
        if token.source is not None and (name := speakers[token.group]):
            votes[lines[token.source].speaker][name] += 1
    taken = {*speakers, *(line.speaker for line in lines)}
    unused = (name for number in count(1) if (name := unnamed(number)) not in taken)
    names: dict[str | None, str | None] = {}
    for voice in dict.fromkeys(line.speaker for line in lines):
        likeliest = [name for name, words in votes[voice].items() if words >= 0.8 * votes[voice].total()]
        if voice and is_unnamed(voice) and (likeliest or voice in speakers):
            names[voice] = likeliest[0] if likeliest else next(unused)
    return lambda voice: names.get(voice, voice)
