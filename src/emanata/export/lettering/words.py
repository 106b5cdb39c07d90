"""Where a text may be broken: into rows, and between the balloons that share it."""

import re
from collections.abc import Sequence

import numpy as np

_WIDE = "\u3040-\u30ff\u3400-\u9fff"
_CLINGING = "、。，．！？…ーっゃゅょッャュョ）」』!?,."  # no row starts with one
_BREAK = re.compile(
    r"(?<=\n)"
    r"|(?<= )(?![!?:;»]+(?:\s|$))(?<!« )"  # French sets a space inside these marks
    r"|(?<=\w\w[-—…])(?=\w\w)|(?<=\w\.\.\.)(?=\w)|(?<=\w--)(?=\w)"
    rf"|(?<=[{_WIDE}、。！？])(?=[^\s{_CLINGING}])"
)
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’)»]*\s*$|\n$")
_CLAUSE_END = re.compile(r"[,;:—、]\s*$")


def words_of(text: str) -> list[str]:
    """The pieces that stay whole, each with the space or line end that follows it."""
    rows = (" ".join(row.split()) for row in text.splitlines())
    return [word for word in _BREAK.split("\n".join(filter(None, rows))) if word]


def pauses(words: Sequence[str]) -> np.ndarray:
    """From 0 to 1, how natural a break after each word is."""
    return np.array(
        [1 if _SENTENCE_END.search(word) else 0.6 * bool(_CLAUSE_END.search(word)) for word in words]
    )


def share_out(words: list[str], sizes: Sequence[float]) -> list[list[str]]:
    """A run of words for each balloon, in proportion to its size, ending at a pause if one is near."""
    said, pause = np.cumsum([len(word) for word in words]) / sum(map(len, words)), pauses(words)
    runs, start = [], 0
    for later, share in zip(range(len(sizes) - 1, 0, -1), np.cumsum(sizes) / sum(sizes), strict=False):
        cost = (abs(said - share) - 0.3 * pause)[start : max(start + 1, len(words) - later)]
        stop = start + int(cost.argmin()) + 1 if len(cost) else start
        runs.append(words[start:stop])
        start = stop
    return [*runs, words[start:]]
