"""Finding lines as a person types: by part of a word, and then despite misreadings."""

from collections.abc import Iterator, Sequence

from emanata.comic.lettering.words import english
from emanata.script.search import Phrase
from emanata.script.text import fold
from emanata.studio.outline import Outline, OutlineRow


def find_lines(outlines: Sequence[Outline], query: str) -> list[tuple[int, OutlineRow]]:
    """Each line with its scene's index. Those that hold the query come before those that nearly do."""
    rows = ((index, row) for index, outline in enumerate(outlines) for row in outline.rows)
    holding = [(index, row) for index, row in rows if query and _holds(row, query)]
    return list(dict.fromkeys([*holding, *_near(outlines, Phrase(query, real_words=english()))]))


def _holds(row: OutlineRow, query: str) -> bool:
    """Without regard to case or punctuation, unless punctuation is all that is sought."""
    texts = (f"{row.speaker or ''} {row.text}", *row.translations)
    if not fold(query):
        return any(query in text for text in texts)
    return any(fold(query) in fold(text) or _spaced(query) in _spaced(text) for text in texts)


def _spaced(text: str) -> str:
    return fold(text.replace("-", " "))


def _near(outlines: Sequence[Outline], phrase: Phrase) -> Iterator[tuple[int, OutlineRow]]:
    for index, outline in enumerate(outlines if phrase else ()):
        yield from (
            (index, outline.rows[one.first]) for one in phrase.find([row.text for row in outline.rows])
        )
