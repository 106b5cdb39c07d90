"""A page reader that workers can import. It needs no model, and a page's red value tells it what to do."""

import errno
import logging
import os
import re
import time
import zipfile
from pathlib import Path

from PIL import Image

from emanata import Line, Scene
from emanata.batch.media import MediaReader
from emanata.comic.pages import load_page
from emanata.progress import track, waiting

PLAIN, CRASH, CRASH_ONCE, HANG, SLOW, GATED, FULL_DISK = range(7)


class StandIn(MediaReader):
    def read(self, source, page, saved):
        with waiting("Busy"):  # so that a loaded machine does not pass for a hang
            return super().read(source, page, saved)

    def _read_comic(self, source, page):
        name = source.path.stem if page is None else f"{source.path.stem}-{page + 1:03}"
        folder = source.path.parent
        with (folder / ".reads").open("a") as file:
            file.write(f"{name} {os.getpid()}\n")
        logging.getLogger("emanata.standin").warning("said for every page")
        red, green, _ = load_page(source.path, page)[0, 0].tolist()
        if red == CRASH or (red == CRASH_ONCE and reads(folder).count(name) == 1):
            os._exit(3)
        if red == HANG:
            re.fullmatch("(a+)+", "a" * 99 + "b")  # never ends, and lets no other thread run
        if red == SLOW:
            for _ in track(range(45), f"Watching {name}"):
                time.sleep(0.1)
        if red == GATED:
            wait_until((folder / ".gate").exists)
        if red == FULL_DISK:
            raise OSError(errno.ENOSPC, "No space left on device")
        lines = [Line(id="0", text=str(green))]
        return [Scene(id=name, source=source.path, kind="comic", page=page, lines=lines)]


def make_pages(folder: Path, *behaviours):
    """Pictures named 0.png, 1.png and so on, each of which reads as its own number."""
    folder.mkdir(exist_ok=True)
    for number, behaviour in enumerate(behaviours):
        Image.new("RGB", (8, 8), (behaviour, number, 0)).save(folder / f"{number}.png")
    return folder


def make_book(folder: Path, *behaviours):
    pages = list(make_pages(folder, *behaviours).glob("*.png"))
    with zipfile.ZipFile(folder / "book.cbz", "w") as book:
        for page in pages:
            book.write(page, page.name)
            page.unlink()
    return folder / "book.cbz"


def reads(folder: Path):
    """The name of each page that was begun."""
    return [name for name, _ in readers(folder)]


def readers(folder: Path):
    """Each page that was begun, with the process that began it."""
    rows = (folder / ".reads").read_text().splitlines() if (folder / ".reads").exists() else []
    return [(row.split()[0], int(row.split()[1])) for row in rows]


def texts(script):
    return [line.text for line in script.lines()]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
