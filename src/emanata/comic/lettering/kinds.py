"""Telling speech from narration, sounds, signs and marks in the art, by a block's look and its wording."""

import math
import re

import numpy as np

from emanata.comic.lettering.balloon import Balloon, share_inside
from emanata.comic.lettering.language import is_east_asian, is_noise, words_of
from emanata.script import Box, LineKind
from emanata.script.text import is_capitals

_CREDIT = re.compile(
    r"https?:|www\.|\w\.(com|org|net|fr)\b|©|\(c\) ?\d|^@\w+$|^\*+ ?\w[^*]*$"
    r"|all rights reserved|creative commons"
    r"|\b(art|artwork|story|script|sc[eé]nario|dessins?|couleurs?|written|colou?rs|letters|translation|licen[cs]e)"
    r" ?(by\b|:)|^\W*(the end|fin|to be continued|[aà] suivre)\W*$|^([eé]pisode|chapter|page) \d+"
    r"|^(by|par) [\w .&-]{3,30}\w$",
    re.IGNORECASE,
)
_TIME_PASSES = re.compile(
    r"^\W*((\w+ ){0,4}(later|earlier)|meanwhile|soon|the next \w+|that (night|evening))( ?(\.\.+|…|:))$",
    re.IGNORECASE,
)
_PUNCTUATED = re.compile(r"([.?!…,:。？！؟]|-|—)[\"')*]*$")
_UNCAPITALISED = frozenset(words_of("an and at by for from in its of on the to with"))
_PERSONAL = frozenset(
    words_of("i i'm i'll i've me my you you're we we're let's it's that's don't can't oh hey yes yeah ok")
    + words_of("je j'ai moi tu toi vous nous c'est oui non ah hé")
)
_UNSEEN: dict[LineKind, float] = {"speech": 0.7, "narration": 0.1, "sound": 0.1, "sign": 0.1}
"""For rows that the network did not find."""


def set_kinds(balloons: list[Balloon], panels: list[Box]) -> None:
    """Set each balloon's kind: speech, narration, sound or sign, or none for a mark in the art."""
    sizes = [_size(one) for one in balloons for row in one.rows for _ in row.text if row.confidence > 0.8]
    east_asian = is_east_asian("".join(balloon.text for balloon in balloons))
    usual = float(np.median(sizes)) if sizes else 0
    for balloon in balloons:
        size = _size(balloon) / usual if usual else 1
        looks = balloon.block.kinds if balloon.block else _UNSEEN
        framed = not panels or max(share_inside(balloon.box, panel) for panel in panels) > 0.2
        if _is_exclamation(balloon):
            balloon.kind = "speech"
        elif _is_art(balloon, east_asian):
            balloon.kind = None
        elif _is_credit(balloon, framed):
            balloon.kind = "sign"
        elif _spoken(balloon, looks, size, framed) > _oddness(balloon, balloons, size, panels):
            outside = not framed and not (balloon.block and balloon.block.tail)
            told = looks["narration"] > looks["speech"] or outside or _TIME_PASSES.match(balloon.text)
            balloon.kind = "narration" if told else "speech"
        else:
            balloon.kind = _unspoken_kind(balloon, looks)


def _size(balloon: Balloon) -> float:
    return balloon.block.size if balloon.block else balloon.size


def _is_exclamation(balloon: Balloon) -> bool:
    """Marks with no word, in a balloon of their own."""
    block = balloon.block
    drawn = block and block.outline is not None and block.clarity > 0.65
    return bool(drawn and re.fullmatch(r"[?!？！ ]+", balloon.text))


def _is_art(balloon: Balloon, east_asian: bool) -> bool:
    """Whether this is a drawing read as text: eyes as 11, wheels as 00, stick figures as Chinese."""
    text = balloon.text
    letters = "".join(filter(str.isalnum, text))
    seen = balloon.block.confidence if balloon.block else 1
    if is_east_asian(text) and not east_asian:
        return len(letters) < 4
    if balloon.block and balloon.block.clarity < 0.6 and (len(letters) < 3 or balloon.confidence < 0.9):
        return True
    if not letters:
        return not (re.search(r"[?!…？！]|\.\.", text) and balloon.confidence > 0.6)
    is_word = len(letters) > 1 and letters.lower() in (balloon.words or ()) and balloon.confidence > 0.9
    meant = is_word or re.search(r"[.?!…]$", text) or (seen > 0.75 and is_east_asian(text))
    if len(letters) <= 3 and not meant:
        return set(letters) <= set("01iIloOxXuUvVwWmMcC8") or len(letters) == 1 or balloon.confidence < 0.85
    return balloon.confidence + seen < 1.4


def _is_credit(balloon: Balloon, framed: bool) -> bool:
    """A signature, an address or a footnote, unless a character is talking about one."""
    text = balloon.text
    if balloon.rows[0].turns and not is_east_asian(text) and len(text) > 3:
        return True
    talk = framed and len(_PERSONAL.intersection(words_of(text))) >= len(_CREDIT.findall(text))
    return bool(_CREDIT.search(text)) and not talk


def _spoken(balloon: Balloon, looks: dict[LineKind, float], size: float, framed: bool) -> float:
    """The evidence that somebody says this, less the evidence that nobody does."""
    text, first = balloon.text, balloon.rows[0]
    words = words_of(text)
    east_asian = is_east_asian(text)
    count = sum(map(str.isalpha, text)) / 2 if east_asian else len(set(words))
    tail = balloon.block.tail if balloon.block else None
    seen = balloon.block.confidence if balloon.block else 1
    evidence = [
        (
            math.log((looks["speech"] + looks["narration"] + 0.03) / (looks["sound"] + looks["sign"] + 0.03)),
            True,
        ),
        (min(count, 8) * 0.5 - 3.2, True),
        (1.5, _PUNCTUATED.search(text) or (east_asian and first.turns)),  # manga uses few stops
        (0.5, re.search(r"[.?…,。？]", text)),
        (1.0, not _PERSONAL.isdisjoint(words)),
        (1.0, 0.72 < size < 1.4),
        (0.75, 0.85 < size < 1.2 and text[-1] in ".?…" and balloon.confidence > 0.95),
        (1.0, _PUNCTUATED.search(text) and balloon.block and balloon.block.outline is not None),
        (1.5 * tail.confidence if tail else 0, True),
        (-0.75, count == 1 and text[-1].isalnum() and not east_asian),
        (-5.0, _is_headline(text)),
        (-1.5, abs(first.strip.angle) > 7),
        (-1.0, size < 0.6),
        (-1.0, not framed),
        (-1.5, balloon.confidence < 0.85),
        (-min(2, 20 * (0.8 - seen)), seen < 0.8 and not east_asian),
        (-3.0, _is_noise(words) or re.fullmatch(r"\*[^*]+\*", text)),
        (-3.0, not words and any(map(str.isdigit, text))),
        (1.0, east_asian and re.search("[ぁ-ゖ]", text)),  # sounds are mostly in katakana, signs in kanji
    ]
    return sum(weight for weight, holds in evidence if holds)


def _oddness(balloon: Balloon, page: list[Balloon], size: float, panels: list[Box]) -> float:
    """The evidence from the rest of the page that a few words with no stop are a title or a label."""
    top, bottom = min((box[1] for box in panels), default=0), max((box[3] for box in panels), default=0)
    heading = len(panels) > 4 and balloon.box[3] < top + 0.13 * (bottom - top) and size > 1.2
    if heading and len(words_of(balloon.text)) < 9 and not re.search(r"[?!…,？！]|\.\.", balloon.text):
        return 5 * (not is_east_asian(balloon.text))
    if (
        re.search(r"[.?!…。？！]", balloon.text)
        or _PUNCTUATED.search(balloon.text)
        or is_east_asian(balloon.text)
    ):
        return 0
    stops = [bool(_PUNCTUATED.search(one.text)) for one in page if len(words_of(one.text)) > 5]
    foot = balloon.box[3]
    heads_page = len(stops) > 2 and all(one.box[1] > foot for one in page if _PUNCTUATED.search(one.text))
    evidence = 1.0 * (len(stops) > 1 and np.mean(stops) > 0.7) + 1.5 * (size > 1.3) + 1.5 * heads_page
    return float(evidence) if len(words_of(balloon.text)) < 10 else 0


def _is_headline(text: str) -> bool:
    """Whether this looks like a title: its words are capitalised, and it ends with no stop."""
    words = [word for word in re.findall(r"[^\W\d_][\w'-]+", text) if word not in _UNCAPITALISED]
    capitalised = sum(word[0].isupper() for word in words) > 0.75 * len(words)
    return len(words) > 1 and capitalised and not is_capitals(text) and not _PUNCTUATED.search(text)


def _is_noise(words: list[str]) -> bool:
    return sum(map(is_noise, words)) > 0.6 * len(words)


def _unspoken_kind(balloon: Balloon, looks: dict[LineKind, float]) -> LineKind:
    text = balloon.text
    words = words_of(text)
    if not words or len(set(words)) > 3:
        return "sign"
    repeats = len(set(words)) < len(words) or re.search(r"([^\W\d])\1\1", text)
    invented = looks["sound"] > looks["sign"] and not all(word in (balloon.words or ()) for word in words)
    return "sound" if _is_noise(words) or repeats or invented or text.endswith(("!", "*")) else "sign"
