"""A blind sheet on which people rate written lines by the paper's five criteria."""

import csv
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from PIL import Image

from emanata.errors import InputError
from emanata.files import atomic, write_text
from emanata.script import Cast
from emanata.writer.evaluation.cases import Comic, load_comics
from emanata.writer.evaluation.systems import systems_of
from emanata.writer.evaluation.tally import CRITERIA, KEY, Item, RatingsKey
from emanata.writer.pictures import masked_panels
from emanata.writer.turn import Spoken, Turn

HISTORY = 5
PICTURE_SIZE = (640, 360)


@dataclass(frozen=True)
class Case:
    history: tuple[Spoken, ...]
    speaker: str
    pictures: list[str]
    personas: list[tuple[str, ...]]
    lines: dict[str, str]
    """By item."""


def make_sheet(
    data: Sequence[str | Path],
    models: Sequence[str | Path],
    out: Path,
    count: int = 65,
    seed: int = 0,
    cast: Cast | None = None,
) -> int:
    """Write `out/raters/` to hand round and `out/key.json` to keep back. Returns the number of cases."""
    if (out / KEY).exists() or (out / "raters" / "ratings.csv").exists():
        raise InputError(out, "holds a sheet already, whose ratings need its key; choose another folder")
    systems, rng = systems_of(models), random.Random(seed)
    comics = {comic.name: comic for comic in load_comics(data, systems, cast=cast)}
    every = [turn for comic in comics.values() for turn in comic.turns]
    turns = rng.sample(every, min(count, len(every)))
    written = {system.name: system.lines(turns, seed) for system in systems}
    cases, key = [], RatingsKey(items={})
    for index, turn in enumerate(turns):
        personas, answer = _personas(turn, comics[turn.comic], rng)
        lines = {}
        for name in rng.sample(list(written), len(written)):
            item = str(len(key.items) + 1)
            key.items[item] = Item(system=name, place=turn.label, persona=answer)
            lines[item] = written[name][index]
        hidden = turn.nameless((), "")
        pictures = _pictures(turn, out / "raters", f"pictures/{index + 1}")
        cases.append(Case(hidden.history[-HISTORY:], hidden.speaker, pictures, personas, lines))
    _write_forms(cases, out / "raters")
    write_text(out / KEY, key.model_dump_json(indent=1) + "\n")
    return len(cases)


def _personas(turn: Turn, comic: Comic, rng: random.Random) -> tuple[list[tuple[str, ...]], int | None]:
    """The speaker's facts and another character's in either order, and which are the speaker's."""
    speaker = turn.speaker
    rivals = [name for name in comic.personas if name != speaker]
    if not (turn.facts and rivals):
        return [], None
    pair = rng.sample([speaker, rng.choice(rivals)], 2)
    return [turn.nameless(comic.personas[name], name).facts for name in pair], pair.index(speaker) + 1


def _pictures(turn: Turn, folder: Path, stem: str) -> list[str]:
    views = list(dict.fromkeys(view for view in turn.views[-HISTORY - 1 :] if view))
    names = [f"{stem}-{number + 1}.jpg" for number in range(len(views))]
    for name, panel in zip(names, masked_panels(views), strict=True):
        picture = Image.fromarray(panel)
        picture.thumbnail(PICTURE_SIZE)
        with atomic(folder / name) as scratch:
            picture.save(scratch)
    return names


def _write_forms(cases: Sequence[Case], folder: Path) -> None:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    write_text(folder / "index.html", templates.get_template("sheet.html").render(cases=cases))
    with (
        atomic(folder / "ratings.csv") as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        # The line is in quotation marks, so that no spreadsheet takes it for a formula.
        rows = (
            [item, f"“{text}”", *[""] * len(CRITERIA)] for case in cases for item, text in case.lines.items()
        )
        csv.writer(file).writerows([["item", "line", *CRITERIA], *rows])
