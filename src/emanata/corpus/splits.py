"""Which strips are for training, validation, testing, and the unseen comics."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from emanata import cache
from emanata.errors import EmanataError, InputError
from emanata.files import read_text
from emanata.script import Scene
from emanata.script.text import fold

SPLITS = ("train", "validation", "test", "unseen")
VALIDATION_SHARE, TEST_SHARE = 0.1, 0.2
COMSET_LISTS = {split: f"seen/{split}.json" for split in SPLITS[:3]} | {"unseen": "unseen/all.json"}
_ADDRESS = re.compile(r"([^/]+)/(\d{4})/(\d\d?)/(\d\d?)/?$")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./ ]?(\d\d)[-_./ ]?(\d\d)(?!\d)")

Splits = dict[str, list[Scene]]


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
