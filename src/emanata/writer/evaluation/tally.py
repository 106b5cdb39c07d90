"""Filled rating sheets to each system's means, and how far the raters agree."""

import csv
import io
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError
from scipy.stats import kendalltau

from emanata.errors import InputError
from emanata.files import read_text
from emanata.script.storage import describe

KEY = "key.json"
CRITERIA = ("fluency", "engagingness", "dialog_consistency", "scene_consistency", "persona")
MAX_BYTES = 16 * 2**20

Ratings = dict[tuple[str, str], list[float]]
"""One rater's, by system and criterion. A persona guess is 1 if it is right and 0 if not."""


class Item(BaseModel):
    system: str
    place: str
    persona: Literal[1, 2] | None
    """Which of the two is the speaker's."""


class RatingsKey(BaseModel):
    format: Literal["emanata.ratings"] = "emanata.ratings"
    version: Literal[1] = 1
    items: dict[str, Item]


@dataclass(frozen=True)
class Tally:
    raters: int
    ratings: int
    means: dict[str, dict[str, float | None]]
    """By system and criterion. For `persona`, the share of right guesses."""
    agreement: dict[str, float | None]
    """By criterion: Kendall's tau-b between two raters' rankings of the systems, averaged over all pairs."""
    mean_agreement: float | None


def tally(sheet: Path, files: Sequence[Path]) -> Tally:
    """`sheet` is the folder that holds the key, and each file is one rater's copy of the ratings."""
    key_file = sheet / KEY if sheet.is_dir() else sheet
    try:
        key = RatingsKey.model_validate_json(read_text(key_file))
    except ValidationError as error:
        raise InputError(key_file, f"not a rating sheet's key: {describe(error)}") from None
    raters = [_read(file, key) for file in {file.resolve(): file for file in files}.values()]
    systems = sorted({item.system for item in key.items.values()})
    means = {
        system: {name: _mean(value for rater in raters for value in rater[system, name]) for name in CRITERIA}
        for system in systems
    }
    agreement = {
        name: _mean(_tau(one, other, systems, name) for one, other in combinations(raters, 2))
        for name in CRITERIA
    }
    count = sum(len(values) for rater in raters for values in rater.values())
    return Tally(len(raters), count, means, agreement, _mean(agreement.values()))


def _tau(one: Ratings, other: Ratings, systems: Sequence[str], name: str) -> float | None:
    """None where fewer than two systems are rated, or a rater ties them all."""
    shared = [system for system in systems if one[system, name] and other[system, name]]
    with warnings.catch_warnings(action="ignore"):
        tau = kendalltau(*([np.mean(rater[system, name]) for system in shared] for rater in (one, other)))
    return float(tau.statistic) if np.isfinite(tau.statistic) else None


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _read(path: Path, key: RatingsKey) -> Ratings:
    ratings: Ratings = defaultdict(list)
    unrated = dict(key.items)
    for number, row in _rows(path):
        where = f"{path}, row {number}"
        if row["item"] not in unrated:
            cause = "is rated twice" if row["item"] in key.items else "is not on this sheet"
            raise InputError(where, f"item {row['item']!r:.20} {cause}")
        item = unrated.pop(row["item"])
        for name in filter(row.get, CRITERIA):
            value = _rating(row, name, where)
            if name != "persona" or item.persona:
                ratings[item.system, name].append(value == item.persona if name == "persona" else value)
    if not ratings:
        raise InputError(path, "holds no ratings")
    return ratings


def _rating(row: Mapping[str, str], name: str, where: str) -> int:
    most = 2 if name == "persona" else 5
    whole = row[name].removesuffix(".0").removesuffix(",0")
    if whole not in [str(value) for value in range(1, most + 1)]:
        raise InputError(where, f"{name} must be a whole number from 1 to {most}, not {row[name]!r:.20}")
    return int(whole)


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    text = read_text(path, MAX_BYTES)
    heading = next((row for row in text.splitlines() if "fluency" in row.lower()), "")
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=heading.count), strict=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise InputError(f"{path}, row {reader.line_num}", f"not valid CSV ({error})") from None
    rows = [row for row in rows if not row[1][0].startswith("sep=")]
    header = [name.lower() for name in rows[0][1]] if rows else []
    for name in ("item", *CRITERIA):
        if header.count(name) != 1:
            raise InputError(path, f"the first row must name one column `{name}`")
    for number, cells in rows[1:]:
        if any(cells[len(header) :]):
            raise InputError(f"{path}, row {number}", "it has more cells than there are columns")
    return [
        (number, dict(zip(header, cells + [""] * len(header), strict=False))) for number, cells in rows[1:]
    ]


Key = RatingsKey  # its released name
