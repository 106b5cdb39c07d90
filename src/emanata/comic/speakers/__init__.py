"""Naming the speaker of each balloon from the pictures.

`survey` analyses a page once: its `balloons`, their `tails`, and the `figures` that those point at. `book`
lists the lines of all pages. `recognition` learns the figures' names from examples, `clues` weighs that with
the other evidence, and `naming` writes the result. Importing this package loads none of them.
"""

from collections.abc import Sequence

from emanata.script import Cast, Scene

THRESHOLD = 0.25
"""A speaker less likely than this is left `None`."""


def name_speakers(
    scenes: list[Scene],
    *,
    examples: Sequence[Scene] = (),
    cast: Cast | None = None,
    find: bool = False,
    threshold: float = THRESHOLD,
) -> None:
    """Name, in place, every spoken line of a book whose speaker no transcript or person gave.

    Names are learnt from the other lines, from `examples` and from the cast's pictures. With `find`, the
    characters that those leave out become `Character 1`, `Character 2` and so on.
    """
    from emanata.comic.speakers.naming import name_lines

    name_lines(scenes, examples, cast or {}, find, threshold)
