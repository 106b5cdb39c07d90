"""A labelled set's `truth.jsonl`, and which scene each of its pages means."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ValidationError

from emanata.errors import InputError
from emanata.files import read_text
from emanata.script import Scene
from emanata.script.storage import describe


class TrueLine(BaseModel):
    """A line of a labelled page."""

    text: str
    speaker: str | None = None
    panel: int | None = None


class TruePage(BaseModel):
    """A row of `truth.jsonl`. What is unknown is `null`, and is not scored."""

    page: str
    lines: list[TrueLine]
    panels: list[tuple[float, float, float, float]] | None = None
    size: tuple[int, int] | None = None
    split: str | None = None


def load_truth(path: Path, split: str | None = None) -> list[TruePage]:
    pages = []
    for number, row in enumerate(read_text(path).split("\n"), 1):
        try:
            pages += [TruePage.model_validate(json.loads(row))] if row.strip() else []
        except json.JSONDecodeError as error:
            raise InputError(path, f"line {number} is not valid JSON: {error.msg}") from None
        except ValidationError as error:
            raise InputError(path, f"line {number}: {describe(error)}") from None
    for name, count in Counter(page.page for page in pages).items():
        if count > 1:
            raise InputError(
                path, f"{count} rows are for {name}; tell them apart by folder, as in ch1/{name}"
            )
    chosen = [page for page in pages if split in (None, page.split)]
    if not chosen:
        splits = ", ".join(sorted({page.split for page in pages if page.split})) or "none"
        raise InputError(
            path, f"no page has the split {split!r} (its splits: {splits})" if pages else "no pages"
        )
    return chosen


def scenes_by_page(path: Path, truth: Sequence[TruePage], scenes: Iterable[Scene]) -> dict[str, Scene]:
    """Find the scene of each true page.

    A page names a scene by the end of its path, or by its id. Of several, it means the one in the set.
    """
    by_name = defaultdict(list)
    for scene in scenes:
        whole = scene.source.joinpath(scene.entry or "").parts
        for name in {scene.id, *("/".join(whole[first:]) for first in range(len(whole)))}:
            by_name[name].append(scene)
    paired = {}
    for page in truth:
        found = by_name[str(PurePosixPath(page.page.replace("\\", "/")))]
        own = (path.parent / "pages" / page.page).resolve()
        found = [scene for scene in found if scene.source.resolve() == own] or found
        if len(found) > 1:
            raise InputError(
                path,
                f"{page.page} may be scene {found[0].id} or {found[1].id}; "
                "give its folder or archive too, or the scene's id",
            )
        if found:
            paired[page.page] = found[0]
    return paired
