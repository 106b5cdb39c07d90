"""From scripts to split strips with training labels and personas."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from emanata import cache
from emanata.corpus.reruns import find_reruns
from emanata.corpus.speakers import training_labels
from emanata.errors import EmanataError, InputError
from emanata.files import read_text
from emanata.progress import track
from emanata.script import NARRATOR, Cast, Scene, Script
from emanata.script.storage import script_file
from emanata.script.text import fold

log = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test", "unseen")
VALIDATION_SHARE, TEST_SHARE = 0.1, 0.2
COMSET_LISTS = {split: f"seen/{split}.json" for split in SPLITS[:3]} | {"unseen": "unseen/all.json"}
_ADDRESS = re.compile(r"([^/]+)/(\d{4})/(\d\d?)/(\d\d?)/?$")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./ ]?(\d\d)[-_./ ]?(\d\d)(?!\d)")

Splits = dict[str, list[Scene]]


LEAST_LINES = 5


def stratified(strips: Sequence[Scene], unseen: Collection[str], seed: int) -> Splits:
    """Hold out the `unseen` comics whole, and divide each of the others 70:10:20."""
    comics = defaultdict(list)
    for strip in strips:
        comics[_slug(strip.series or "")].append(strip)
    for name in unseen:
        if _slug(name) not in comics:
            known = ", ".join(str(group[0].series) for group in comics.values())
            raise EmanataError(f"no comic is called {name!r} (the comics are: {known})")
    splits: Splits = {split: [] for split in SPLITS}
    for comic, group in sorted(comics.items()):
        if comic in map(_slug, unseen):
            splits["unseen"] += group
            continue
        # Ordered by a hash, so that the order in which scripts are named changes nothing.
        group.sort(key=lambda strip: cache.key(seed, strip.id, strip.source.name))
        tests, validations = round(TEST_SHARE * len(group)), round(VALIDATION_SHARE * len(group))
        splits["test"] += group[:tests]
        splits["validation"] += group[tests : tests + validations]
        splits["train"] += group[tests + validations :]
    return splits


def as_released(strips: Sequence[Scene], release: Path) -> Splits:
    """Follow the COMSET release's lists, finding each strip by its comic's name and its date."""
    listed = {strip: split for split, name in COMSET_LISTS.items() for strip in _listed(release / name)}
    comics = sorted({comic for comic, *_ in listed}, key=len, reverse=True)
    splits: Splits = {split: [] for split in SPLITS}
    for strip in strips:
        place = f"{strip.source.with_suffix('').as_posix()}/{strip.entry or ''}"
        # The series is the better witness; a folder far above may be named after another comic.
        names = [_slug(part) for part in (strip.series or "", *reversed(place.split("/")))]
        comic = next((comic for name in names for comic in comics if comic in name), "")
        date = (_DATE.findall(place) or _DATE.findall(strip.id) or [()])[-1]
        if split := listed.pop((comic, *map(int, date)), None):
            strip.series = comic
            splits[split].append(strip)
    if not any(splits.values()):
        raise InputError(
            release, "none of the strips is in these lists; name files like garfield/2001-03-25.gif"
        )
    return splits


def _listed(path: Path) -> list[tuple]:
    try:
        found = [_ADDRESS.search(address) for address in json.loads(read_text(path))]
    except (ValueError, TypeError):
        found = [None]
    if not all(found):
        raise InputError(path, "expected a JSON list of addresses that end in COMIC/YYYY/MM/DD")
    return [(_slug(match[1]), *map(int, match.groups()[1:])) for match in found if match]


def _slug(name: str) -> str:
    return fold(name.replace("&", "and")).replace(" ", "")


@dataclass
class Corpus:
    """Strips divided into splits, with their characters' persona facts."""

    splits: Splits
    """Each strip's `series` is its comic, and its lines are its dialogue alone."""
    personas: dict[str, dict[str, list[str]]]
    """Facts, by comic and character."""
    reruns: list[tuple[Scene, Scene]]
    """Each strip that was removed, and the one that it repeats."""

    @property
    def strips(self) -> list[Scene]:
        return [strip for split in self.splits.values() for strip in split]


def build_corpus(
    scripts: Sequence[str | Path],
    *,
    cast: Cast | None = None,
    unseen: Collection[str] = (),
    comset: str | Path | None = None,
    least_lines: int = LEAST_LINES,
    seed: int = 0,
) -> Corpus:
    """Join scripts (or the folders that hold them) into a corpus.

    `unseen` names the comics to hold out whole. `comset` is the folder of the COMSET release, whose lists
    then decide the split; they hold no reruns, so none are looked for.
    """
    if unseen and comset:
        raise EmanataError("the COMSET lists already say which comics are unseen; give one or the other")
    strips, casts = _load([Path(path) for path in scripts])
    if comset:
        splits, reruns = as_released(strips, Path(comset)), []
        if unlisted := len(strips) - sum(map(len, splits.values())):
            log.warning(
                "%d of %d strips are not in the COMSET lists, and were left out", unlisted, len(strips)
            )
    else:
        repeats = find_reruns([" ".join(line.text for line in strip.lines) for strip in strips])
        reruns = [(strips[rerun], strips[original]) for rerun, original in repeats.items()]
        splits = stratified([strip for n, strip in enumerate(strips) if n not in repeats], unseen, seed)
    corpus = Corpus(splits, {}, reruns)
    comics = defaultdict(list)
    for strip in corpus.strips:
        comics[str(strip.series)].append(strip)
    for comic, group in comics.items():
        own = {name: character for strip in group for name, character in casts[id(strip)].items()}
        corpus.personas[comic] = _label_speakers(group, own | (cast or {}), least_lines)
    return corpus


def _load(paths: list[Path]) -> tuple[list[Scene], dict[int, Cast]]:
    """The scenes in which somebody speaks, and the cast of the script that each came from."""
    strips, casts = [], {}
    files = map(script_file, paths)
    for path in track({file.resolve(): file for file in files}.values(), "Loading", unit="script"):
        script = Script.load(path)
        for scene in script.scenes:
            scene.lines = [line for line in scene.dialogue if not line.generated]
            scene.series = scene.series or (
                path.resolve().parent.name if path.stem == "script" else path.stem
            )
            if scene.lines:
                strips.append(scene)
                casts[id(scene)] = script.cast
    if not strips:
        raise InputError(", ".join(map(str, paths)), "no scene has any dialogue")
    return strips, casts


def _label_speakers(strips: list[Scene], cast: Cast, least_lines: int) -> dict[str, list[str]]:
    """Relabel one comic's lines, and return the facts about those who speak in it."""
    lines = [line for strip in strips for line in strip.lines]
    labels = training_labels((line.speaker for line in lines if line.speaker), cast, least_lines)
    for line in lines:
        line.speaker = NARRATOR if line.kind == "narration" else labels.get(line.speaker or "")
    if nameless := sum(line.speaker is None for line in lines):
        log.warning(
            "%s: %d of %d lines have no speaker; transcripts supply them",
            strips[0].series,
            nameless,
            len(lines),
        )
    return {name: cast[name].facts for name in cast if name in labels.values() and cast[name].facts}
