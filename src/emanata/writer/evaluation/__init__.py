"""`emanata eval writer` and `emanata ratings`: writers compared on the same lines."""

from typing import Literal, get_args

Measure = Literal["perplexity", "pictures", "persona", "rank", "lines"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
