"""The pages of an EPUB: the pictures that its spine shows, in the spine's order."""

import posixpath
import re
import warnings
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, urldefrag

from defusedxml import ElementTree

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

CONTAINER = "META-INF/container.xml"
_NCX = "application/x-dtbncx+xml"
_DOCUMENTS = (".xhtml", ".html", ".htm", ".xml", ".svg")
_BACKGROUND = re.compile(r"background[^;{}]*url\(\s*['\"]?([^'\")]+)")


@dataclass
class Spine:
    """An EPUB's pages in reading order."""

    pictures: list[str] = field(default_factory=list)
    """Entries of the archive, in reading order."""
    rtl: bool = False
    series: str | None = None
    title: str | None = None
    labels: dict[int, str] = field(default_factory=dict)
    """What the book's list of pages calls each picture, by its index."""
    without_picture: list[str] = field(default_factory=list)
    """The spine's items that show no picture of the archive."""
    with_text: list[str] = field(default_factory=list)
    """Those that set text beside or over their picture."""


def read_spine(read: Callable[[str], bytes], pictures: Collection[str]) -> Spine:
    """`read` gives an entry by name, or `LookupError`. `pictures` are the entries that can be pages."""
    rootfile = ElementTree.fromstring(read(CONTAINER).lstrip()).find(".//{*}rootfile")
    if rootfile is None:
        raise ValueError("it names no package")
    name = _resolved("", rootfile.get("full-path", ""))
    package = ElementTree.fromstring(read(name).lstrip())
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    hrefs = {key: _resolved(name, item.get("href", "")) for key, item in items.items()}
    metas = {
        meta.get("name") or meta.get("property"): (meta.get("content") or meta.text or "").strip()
        for meta in package.iterfind(".//{*}meta")
    }
    stated = next((one.get("page-progression-direction") for one in package.iterfind(".//{*}spine")), None)
    spine = Spine(
        # Kindle's tools give the direction as a writing mode.
        rtl=stated == "rtl" or (stated != "ltr" and metas.get("primary-writing-mode", "").endswith("-rl")),
        series=metas.get("belongs-to-collection") or metas.get("calibre:series") or None,
        title=package.findtext(".//{*}title"),
    )
    lists = [hrefs[key] for key, item in items.items() if _lists_pages(item.attrib)]
    printed = {href: label for name in lists for href, label in _page_list(name, read).items()}
    labels: dict[str, str] = {}
    entries = {picture.casefold(): picture for picture in pictures}
    for reference in package.iterfind(".//{*}itemref"):
        href = hrefs.get(reference.get("idref"), reference.get("idref", ""))
        shown, text = _shown(href, read)
        found = [entries[one.casefold()] for one in shown if one.casefold() in entries]
        spine.pictures += found
        if len(found) == len(printed.get(href, ())):
            labels |= zip(found, printed.get(href, ()), strict=True)
        if not found:
            spine.without_picture.append(href)
        elif text:
            spine.with_text.append(href)
    covers = [key for key, item in items.items() if "cover-image" in item.get("properties", "")]
    cover = entries.get(hrefs.get(covers[0] if covers else metas.get("cover", ""), "").casefold())
    if cover and spine.pictures and cover not in spine.pictures:
        spine.pictures.insert(0, cover)
    labels = ({cover: "Cover"} if cover else {}) | labels
    spine.labels = {at: labels[one] for at, one in enumerate(spine.pictures) if labels.get(one)}
    return spine


def _lists_pages(item: dict[str, str]) -> bool:
    return "nav" in item.get("properties", "").split() or item.get("media-type") == _NCX


def _page_list(name: str, read: Callable[[str], bytes]) -> dict[str, list[str]]:
    """The printed pages that start in each document, by an EPUB 3 navigation document or an NCX."""
    document = _parsed(name, read)
    links = [
        (link["href"], link)
        for nav in document.find_all("nav")
        if "page-list" in str(nav.get("epub:type")).split()
        for link in nav.find_all("a", href=True)
    ] + [
        (link["src"], target)
        for target in document.find_all("pagetarget")
        for link in target("content", src=True)
    ]
    pages: dict[str, list[str]] = {}
    for href, label in links:
        pages.setdefault(_resolved(name, str(href)), []).append(" ".join(label.get_text().split()))
    return pages


def _parsed(name: str, read: Callable[[str], bytes]) -> "BeautifulSoup":
    """An entry parsed as markup, or an empty document if there is no such entry."""
    from bs4 import BeautifulSoup

    with suppress(LookupError), warnings.catch_warnings(action="ignore"):  # often it is not well-formed XML
        return BeautifulSoup(read(name), "html.parser")
    return BeautifulSoup("", "html.parser")


def _shown(name: str, read: Callable[[str], bytes], depth: int = 0) -> tuple[list[str], bool]:
    """The files that an item of the spine shows, and whether it has a sentence's worth of text too."""
    if not name.lower().endswith(_DOCUMENTS) or depth > 1:
        return [name], False
    document = _parsed(name, read)
    links = [
        str(link)
        for tag in document.find_all(["img", "image", "svg:image", "object"])
        if (link := tag.get("src") or tag.get("xlink:href") or tag.get("href") or tag.get("data"))
    ] or _BACKGROUND.findall(str(document))
    # A page that is magnified panel by panel shows one picture several times.
    shown = dict.fromkeys(one for link in links for one in _shown(_resolved(name, link), read, depth + 1)[0])
    for unseen in document.find_all(["head", "title", "desc"]):
        unseen.extract()
    return list(shown), len(document.get_text(" ").split()) > 3


def _resolved(base: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(urldefrag(link).url))).lstrip(
        "/"
    )
