"""Every measure for every system: by comic, and over the seen and the unseen comics."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from emanata.script import Cast
from emanata.writer.descriptions import with_drafts
from emanata.writer.endpoint import Endpoint
from emanata.writer.evaluation import MEASURES, Measure, likelihood, wording
from emanata.writer.evaluation.cases import Comic, load_comics
from emanata.writer.evaluation.judges import Judges
from emanata.writer.evaluation.statistics import Difference, Statistic, Values, difference, figure
from emanata.writer.evaluation.systems import System, systems_of

ANOTHER_LINE = "another line of the comic"
TURN_ORDER = "who opened the scene"

Measured = dict[str, dict[str, Values]]
"""By system and measure."""


@dataclass(frozen=True)
class Options:
    measures: Collection[Measure] = MEASURES
    limit: int | None = None
    """The most lines of a comic to rank and to write."""
    split: str = "test"
    untrained: bool = False
    """Also measure the first model's decoder as it was before training."""
    bleurt: str | None = None
    maude: str | None = None
    seed: int = 0
    sample: int | None = None
    """The most lines of a comic to use for any measure."""
    pictures: bool = False
    """Have a model describe the panels that the author has not, as `write --pictures` does."""
    servers: Sequence[Endpoint] = ()
    """Served models to measure too. They give no probabilities, so only their lines are measured."""


@dataclass(frozen=True)
class Written:
    place: str
    speaker: str | None
    true: str
    written: dict[str, str]


@dataclass
class Group:
    name: str
    """A comic, or `all` for those that are seen or unseen together."""
    seen: bool
    figures: dict[str, dict[str, Statistic]]
    """By system and measure."""
    differences: dict[str, dict[str, Difference]]
    """The first system less each other."""
    symmetric_kl: dict[str, dict[str, float]] = field(default_factory=dict)
    """By system and character."""
    lines: list[Written] = field(default_factory=list)


def evaluate(
    data: Sequence[str | Path],
    models: Sequence[str | Path] = (),
    options: Options | None = None,
    cast: Cast | None = None,
) -> list[Group]:
    """Score writers as `write` runs them, on scripts and on corpora's test and unseen splits."""
    options = options or Options()
    systems = systems_of(models, options.untrained, options.servers)
    comics = load_comics(data, systems, options.split, cast, options.sample)
    if options.pictures:
        comics = [replace(comic, turns=[with_drafts(turn)[0] for turn in comic.turns]) for comic in comics]
    judges = Judges(options.bleurt, options.maude)
    measured: dict[str, Measured] = {comic.name: {} for comic in comics}
    written: dict[str, dict[str, list[str]]] = {comic.name: {} for comic in comics}
    for system in systems:  # outermost, so that each model is loaded once
        for comic in comics:
            measured[comic.name] |= _on_true_lines(system, comic, options)
            if "lines" in options.measures or system.server:
                written[comic.name][system.name] = system.lines(comic.subset(options.limit), options.seed)
    groups = []
    for comic in comics:
        values, lines, turns = measured[comic.name], written[comic.name], comic.subset(options.limit)
        if "persona" in options.measures:
            values[TURN_ORDER] = likelihood.turn_order_detection(comic)
        if lines:
            others = (comic.strangers(turn, 1, options.seed) for turn in turns)
            lines[ANOTHER_LINE] = [found[0].line if found else "" for found in others]
        for name, texts in lines.items():
            values[name] = values.get(name, {}) | wording.overlap(turns, texts) | judges(turns, texts)
        groups.append(_group(comic.name, comic.seen, [values]))
        if lines:
            _add_lines(groups[-1], comic, options.limit, lines, systems)
    for seen in (True, False):
        if len(alike := [measured[comic.name] for comic in comics if comic.seen == seen]) > 1:
            groups.append(_group("all", seen, alike))
    return groups


def _on_true_lines(system: System, comic: Comic, options: Options) -> Measured:
    if system.server:
        return {system.name: {}}
    own = {"perplexity": likelihood.perplexity(system, comic.turns)}
    measured = {system.name: own}
    if "pictures" in options.measures and not system.card and any(turn.pictures for turn in comic.turns):
        bare = [replace(turn, pictures=()) for turn in comic.turns]
        measured[f"{system.name}, no descriptions"] = {"perplexity": likelihood.perplexity(system, bare)}
    if "pictures" in options.measures and system.sees_panels:
        shuffled = likelihood.with_shuffled_panels(comic.turns, options.seed)
        measured[f"{system.name}, panels shuffled"] = {"perplexity": likelihood.perplexity(system, shuffled)}
    if "persona" in options.measures and system.reads_facts:
        own |= likelihood.persona_detection(system, comic)
    if "rank" in options.measures:
        own |= likelihood.ranks(system, comic, comic.subset(options.limit), options.seed)
    return measured


def _group(name: str, seen: bool, comics: Sequence[Measured]) -> Group:
    pooled: Measured = {}
    for system in comics[0]:
        parts = [comic[system] for comic in comics]
        if measures := dict.fromkeys(measure for part in parts for measure in part):
            pooled[system] = {m: Values.joined([part[m] for part in parts if m in part]) for m in measures}
    (_, first), *others = pooled.items()
    figures = {system: {m: figure(each) for m, each in own.items()} for system, own in pooled.items()}
    differences = {
        system: {m: difference(first[m], each) for m, each in own.items() if m in first}
        for system, own in others
    }
    return Group(name, seen, figures, differences)


def _add_lines(
    group: Group, comic: Comic, limit: int | None, lines: dict[str, list[str]], systems: Sequence[System]
) -> None:
    """A character's vocabulary is that of their training lines, or for an unseen comic of their true ones."""
    turns = comic.subset(limit)
    cards = (system.card for system in systems if system.card)
    trained = ([(x.speaker, x.text) for x in card.lines if x.comic == comic.name] for card in cards)
    reference = next(filter(None, trained), [(turn.speaker, turn.line) for turn in comic.turns])
    group.symmetric_kl = {name: wording.divergences(turns, texts, reference) for name, texts in lines.items()}
    group.lines = [
        Written(turn.label, turn.speaker, turn.line, {name: texts[n] for name, texts in lines.items()})
        for n, turn in enumerate(turns)
    ]
