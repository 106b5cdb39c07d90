"""One label per character of a comic, as training wants them."""

import re
from collections import Counter
from collections.abc import Iterable

from emanata.script import NARRATOR, Cast
from emanata.script.cast import resolve
from emanata.script.text import fold

OTHER = "OTHER"
VOICE = "Voice"
_DISEMBODIED = re.compile(r"\b(voice|noise|sound)s?\b")


def training_labels(speakers: Iterable[str], cast: Cast, least_lines: int) -> dict[str, str]:
    """Map each name that lines carry to its label. `speakers` has an entry per line.

    Aliases and spellings merge, every Voice, Noise and Sound is `Voice`, and whoever is outside the cast
    with fewer than `least_lines` lines is `OTHER`.
    """
    counts = Counter(speakers)
    spellings: dict[str, str] = {}
    labels = {}
    for name, _ in counts.most_common():
        unlisted = VOICE if _DISEMBODIED.search(fold(name)) else spellings.setdefault(fold(name), name)
        labels[name] = resolve(name, cast) or unlisted
    totals: Counter[str] = Counter()
    for name, label in labels.items():
        totals[label] += counts[name]
    kept = {VOICE, NARRATOR, *cast} | {label for label, lines in totals.items() if lines >= least_lines}
    return {name: label if label in kept else OTHER for name, label in labels.items()}
