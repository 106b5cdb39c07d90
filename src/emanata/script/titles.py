"""What people call a scene: its book's title and its page's number.

What the book or a person states comes first, then the names of files and folders, and then a page's place.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pathlib import Path, PurePosixPath

from emanata.script.model import Line, Scene, Script
from emanata.script.names import is_generic

_LAST_NUMBER = re.compile(r"(?P<before>.*?)(?P<number>\d{1,4})(?P<after>\D*)")
_SPREAD = re.compile(r"(?P<first>\d+)[-_&+]p?(?P<second>\d+)(?=\D*$)")
_PAGE = re.compile(r"(?:p|pg|page)?[\W_]*\d+", re.IGNORECASE)
_PART = re.compile(r"(?P<part>.*\d)[\W_]*(?:p|pg|page)[\W_]*\d+\D*", re.IGNORECASE)  # E03P01
_COUNTER = re.compile(r"(?:img|image|dsc[fn]?|pxl|scan|screenshot)[\W_\d]*", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMERAL = re.compile(r"\W*\w?\W?\d.{0,8}|[ivxlc]+|[IVXLC]+|\w")


def titled(script: Script) -> Script:
    """A shallow copy in which every scene has a `title`, and every page a `page_label`."""
    scenes = [scene.model_copy() for scene in script.scenes]
    for is_gone in (False, True):  # a page that has left its book must not disturb the others' numbers
        pages = [scene for scene in scenes if scene.kind == "comic" and scene.gone == is_gone]
        _name_loose_pages([page for page in pages if page.page is None])
        _name_books([page for page in pages if page.page is not None])
    is_one_file = len({scene.source for scene in scenes}) == 1
    for scene in scenes:
        scene.title = scene.title or (not is_one_file and scene.series) or scene.source.stem
    if script.title and len({scene.title for scene in scenes}) == 1:  # several books keep their own
        for scene in scenes:
            scene.title = script.title
    return script.model_copy(update={"scenes": scenes})


def page_name(scene: Scene) -> str:
    """`Page 5` or `Cover` for a page of a `titled` script. Any other scene goes by its id."""
    label = scene.page_label
    if label and _NUMERAL.fullmatch(label) and not _DATE.fullmatch(label):
        return f"Page {label}"
    return label or scene.id


def place(scene: Scene, line: Line | None = None) -> str:
    """Where a scene or its line is, for a message: `Craphound, page 5, line 2`."""
    parts = [scene.title, re.sub("^Page ", "page ", page_name(scene))]
    if line:
        parts.append(f"line {[one.id for one in scene.lines].index(line.id) + 1}")
    return ", ".join(dict.fromkeys(filter(None, parts)))


def _name_books(pages: list[Scene]) -> None:
    books = defaultdict(list)
    for page in pages:
        books[page.source].append(page)
    titles = {source: _book_title(book) for source, book in books.items()}
    namesakes = Counter(titles.values())
    for source, book in books.items():
        title = titles[source]
        if namesakes[title] > 1:
            title += f" ({source.parent.name if source.stem in title else source.stem})"
        names = [PurePosixPath(page.entry or "").stem for page in book]
        _number(book, names, [(page.page or 0) + 1 for page in book])
        for page in book:
            page.title = title


def _book_title(book: list[Scene]) -> str:
    stem, series = book[0].source.stem, book[0].series
    stated = next((page.title for page in book if page.title), None)
    return stated or (f"{series}, {stem}" if series and is_generic(stem) else stem)


def _name_loose_pages(pages: list[Scene]) -> None:
    folders = [page.source.parent for page in pages]
    in_folder, books = Counter(folders), defaultdict(list)
    for page, folder in zip(pages, folders, strict=True):
        name = page.source.stem
        is_alone = in_folder[folder] == 1
        if is_alone and len(in_folder) > 1 and is_generic(folder.name) and re.search(r"\d", folder.name):
            folder, name = folder.parent, folder.name  # a folder for each page
        elif is_alone and not (_PAGE.fullmatch(name) or _PART.fullmatch(name)):
            page.title, name = page.title or name, ""
        part = found["part"] if (found := _PART.fullmatch(name)) else None
        books[folder, part].append((page, name))
    for (folder, part), named in books.items():
        book = [page for page, _ in named]
        _number(book, [name for _, name in named], range(1, len(book) + 1))
        title = next((page.title for page in book if page.title), None)
        title = title or _folder_title(folder, book[0].series, part)
        for page in book:
            page.title = page.title or title


def _folder_title(folder: Path, series: str | None, part: str | None) -> str:
    """`Saga, vol 2` for `Saga/vol 2/pages`."""
    names = [one.name for one in (folder, *folder.parents) if one.name]
    sorting = list(takewhile(is_generic, names))
    name = series or next(iter(names[len(sorting) :]), None)
    numbered = [one for one in reversed(sorting) if re.search(r"\d", one)]
    return ", ".join(dict.fromkeys(filter(None, (name, *numbered, part))))


def _number(book: list[Scene], names: Sequence[str], places: Sequence[int]) -> None:
    """Label the pages that have no label, by their names or else by their places."""
    rows = [row for row in zip(book, names, places, strict=True) if not row[0].page_label]
    names = [name for _, name, _ in rows]
    labels = _labels(names) or _labels(names, spreads=True)
    for at, (page, name, position) in enumerate(rows):
        page.page_label = labels[at] if labels else name if _DATE.fullmatch(name) else str(position)


def _labels(names: Sequence[str], spreads: bool = False) -> list[str] | None:
    """The page numbers in files' names, if most names differ only in a number that rises from 1 or more."""
    doubles = [spreads and _is_spread(name) for name in names]
    singles = [
        _SPREAD.sub(r"\1", name) if double else name for name, double in zip(names, doubles, strict=True)
    ]
    parts = [_LAST_NUMBER.fullmatch(name) for name in singles]
    numbered = [part for part in parts if part]
    if 2 * len(numbered) <= len(names) or len({part["before"].casefold() for part in numbered}) > 1:
        return None
    numbers, before = [int(part["number"]) for part in numbered], numbered[0]["before"]
    is_counter = _COUNTER.fullmatch(before) and numbers[0] > 2
    if is_counter or before[-1:].isdecimal() or any(map(_DATE.fullmatch, names)):
        return None
    usual = Counter(part["after"] for part in numbered).most_common(1)[0][0]
    labels = []
    for name, part, double in zip(names, parts, doubles, strict=True):
        if part:
            number, after = int(part["number"]), part["after"]
            is_lettered = after != usual or (len(after) == 1 and after.isalpha())
            labels.append(f"{number}" + f"–{number + 1}" * double + after * is_lettered)
        else:
            labels.append(re.sub(r"[\W_]+", " ", name).strip().capitalize())
    is_rising = all(one <= other for one, other in pairwise([1, *numbers]))
    return labels if is_rising and all(labels) and len(set(labels)) == len(labels) else None


def _is_spread(name: str) -> bool:
    found = _SPREAD.search(name)
    return found is not None and int(found["second"]) == int(found["first"]) + 1
