"""Tables 1 and 2 of the MPDialog paper, for this corpus."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from emanata.corpus.build import Corpus
from emanata.corpus.speakers import OTHER
from emanata.script import Scene
from emanata.script.text import format_table

_TOKEN = re.compile(r"\w+(?:['’]\w+)*|[^\w\s]")


def summary(corpus: Corpus) -> dict[str, float]:
    """Table 1. A token is a word or a punctuation mark."""
    strips = corpus.strips
    lines = [line for strip in strips for line in strip.lines]
    panels = sum(len(strip.panels) for strip in strips)
    personas = [facts for comic in corpus.personas.values() for facts in comic.values()]
    return {
        "Strips": len(strips),
        "Panels": panels,
        "Utterances": len(lines),
        "Characters": sum(row["Characters"] for row in by_comic(corpus).values()),
        "Characters with a persona": len(personas),
        "Characters per strip": _mean(
            len({line.speaker for line in strip.lines} - {None}) for strip in strips
        ),
        "Panels per strip": round(panels / len(strips), 2),
        "Panels per utterance": round(panels / len(lines), 2),
        "Tokens per utterance": _mean(len(_TOKEN.findall(line.text)) for line in lines),
        "Persona facts per comic": round(sum(map(len, personas)) / len(corpus.personas), 2),
        "Persona facts per character": _mean(map(len, personas)),
        "Tokens per persona fact": _mean(len(_TOKEN.findall(fact)) for facts in personas for fact in facts),
        "Share of utterances by OTHER": _mean(line.speaker == OTHER for line in lines),
        "Reruns removed": len(corpus.reruns),
    }


def by_comic(corpus: Corpus) -> dict[str, dict[str, int]]:
    """Table 2, with each comic's strips per split."""
    rows = {}
    for comic in sorted(corpus.personas):
        splits = {
            name: [strip for strip in split if strip.series == comic] for name, split in corpus.splits.items()
        }
        strips = [strip for split in splits.values() for strip in split]
        rows[comic] = _counts(strips) | {name: len(split) for name, split in splits.items()}
    return rows


def tables(corpus: Corpus) -> str:
    """Both tables in Markdown."""
    comics = by_comic(corpus)
    columns = list(next(iter(comics.values())))
    rows = [[name, *row.values()] for name, row in comics.items()]
    rows.append(["Total", *(sum(row[column] for row in comics.values()) for column in columns)])
    return f"{_table(['Figure', 'Value'], summary(corpus).items())}\n\n{_table(['Comic', *columns], rows)}"


def _counts(strips: list[Scene]) -> dict[str, int]:
    speakers = [line.speaker for strip in strips for line in strip.lines]
    return {
        "Strips": len(strips),
        "Panels": sum(len(strip.panels) for strip in strips),
        "Utterances": len(speakers),
        "Characters": len(set(speakers) - {None, OTHER}),
    }


def _mean(values: Iterable[float]) -> float:
    return round(fmean(list(values) or [0]), 2)


def _table(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    header, *cells = [[re.sub(r"([|<\[])", r"\\\1", str(cell)) for cell in row] for row in (header, *rows)]
    return format_table(cells, header, "github")
