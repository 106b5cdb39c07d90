"""Telling speech from narration, sounds, signs and marks in the art."""

import re

import numpy as np

from emanata.comic.lettering.balloon import Balloon, share_inside
from emanata.comic.lettering.language import english_share, is_east_asian, is_english, is_noise, words_of
from emanata.comic.lettering.surround import Surround, surround
from emanata.script import Box, LineKind
from emanata.script.text import is_capitals

_CREDIT = re.compile(
    r"https?:|www\.|\w\.(com|org|net)\b|©|\(c\) ?\d|^\*+ ?\w[^*]*$|all rights reserved|creative commons"
    r"|\b(art|artwork|story|script|scenario|written|colou?rs|letters|translation|licen[cs]e) ?(by\b|:)"
    r"|^\W*(the end|fin|to be continued)\W*$|^(episode|chapter|page) \d+",
    re.IGNORECASE,
)
_TIME_PASSES = re.compile(
    r"^\W*((\w+ ){0,4}(later|earlier)|meanwhile|soon|the next \w+|that (night|evening))( ?(\.\.+|…|:))$",
    re.IGNORECASE,
)
_PUNCTUATED = re.compile(r"([.?!…,:。？！]|-|—)[\"')*]*$")
_UNCAPITALISED = frozenset(words_of("an and at by for from in its of on the to with"))
_PERSONAL = frozenset(
    words_of("i i'm i'll i've me my you you're we we're let's it's that's don't can't oh hey yes yeah ok")
)


def set_kinds(image: np.ndarray, balloons: list[Balloon], panels: list[Box], english: bool) -> None:
    if not balloons:
        return
    sizes = [
        row.size for balloon in balloons for row in balloon.rows for _ in row.text if row.confidence > 0.8
    ]
    usual = float(np.median(sizes or [balloons[0].size]))
    east_asian = is_east_asian("".join(balloon.text for balloon in balloons))
    for balloon in balloons:
        around = surround(image, balloon)
        framed = not panels or max(share_inside(balloon.box, panel) for panel in panels) > 0.2
        if _is_art(balloon, around, east_asian) or (balloon.size > 3 * usual and balloon.confidence < 0.85):
            balloon.kind = None
        elif _is_credit(balloon, framed):
            balloon.kind = "sign"
        elif _spoken(balloon, around, balloon.size / usual, framed, english) > 0:
            told = around.boxed or not (framed or around.closed) or _TIME_PASSES.match(balloon.text)
            balloon.kind = "narration" if told else "speech"
        else:
            balloon.kind = _unspoken_kind(balloon, balloon.size / usual, english)


def _is_art(balloon: Balloon, around: Surround, east_asian: bool) -> bool:
    """Eyes read as 11, wheels as 00, and stick figures as Chinese."""
    text = balloon.text
    letters = "".join(filter(str.isalnum, text))
    if is_east_asian(text) and not east_asian:
        return len(letters) < 4
    if not letters:
        return not (re.search(r"[?!…？！]|\.\.", text) and balloon.confidence > 0.7)
    if re.fullmatch(r"(\w)\1{3,}", text) and not around.closed:
        return True
    is_word = len(letters) > 1 and is_english(letters.lower()) and balloon.confidence > 0.95
    meant = is_word or re.search(r"[.?!…]$", text) or (around.closed and is_east_asian(text))
    if len(letters) <= 3 and not meant:
        return set(letters) <= set("01iIloOxXuUvVwWmMcC8") or len(letters) == 1 or balloon.confidence < 0.85
    plain = balloon.rows[0].strip.paper or around.clear > 0.8
    return balloon.confidence < (0.6 if plain else 0.75)


def _is_credit(balloon: Balloon, framed: bool) -> bool:
    """A signature, an address or a footnote, unless a character is talking about one."""
    text = balloon.text
    if balloon.rows[0].turns and not is_east_asian(text) and len(text) > 3:
        return True
    talk = framed and len(_PERSONAL.intersection(words_of(text))) >= len(_CREDIT.findall(text))
    return bool(_CREDIT.search(text)) and not talk


def _spoken(balloon: Balloon, around: Surround, size: float, framed: bool, english: bool) -> float:
    """The evidence that somebody says this, less the evidence that nobody does."""
    text, first = balloon.text, balloon.rows[0]
    words = words_of(text)
    east_asian = is_east_asian(text)
    count = sum(map(str.isalpha, text)) / 2 if east_asian else len(set(words))
    on_paper = around.clear > (0.35 if first.strip.paper else 0.8)
    fills_balloon = around.closed and first.strip.paper and _PUNCTUATED.search(text)
    evidence = [
        (min(count, 8) * 0.5 - 2.4, True),
        (1.5, _PUNCTUATED.search(text) or (east_asian and first.turns)),  # manga uses few stops
        (0.5, re.search(r"[.?…,。？]", text)),
        (1.0, not _PERSONAL.isdisjoint(words)),
        (1.0, 0.72 < size < 1.4),
        (-0.75, count == 1 and not east_asian and not (around.white or around.closed) and text.endswith("!")),
        (-0.75, count == 1 and text[-1].isalnum() and not east_asian),
        (1.25, around.closed and on_paper),
        (0.75, around.white and on_paper),
        (-4.0, _is_headline(text)),
        (-1.5, not on_paper and around.clear < 0.6 and not fills_balloon),
        (-1.5, abs(first.strip.angle) > 7),
        (-1.0, size < 0.6),
        (-1.0, not framed),
        (-1.5, balloon.confidence < 0.85),
        (-0.5, english and english_share(text) < 0.5),
        (-4.0, _is_noise(words) or re.fullmatch(r"\*[^*]+\*", text)),
        (-3.0, not words and any(map(str.isdigit, text))),
        (1.0, east_asian and re.search("[ぁ-ゖ]", text)),  # sounds are mostly in katakana, signs in kanji
    ]
    return sum(weight for weight, holds in evidence if holds)


def _is_headline(text: str) -> bool:
    """Posters and covers capitalise their words and end with no stop. Speech does neither."""
    words = [word for word in re.findall(r"[^\W\d_][\w'-]+", text) if word not in _UNCAPITALISED]
    capitalised = sum(word[0].isupper() for word in words) > 0.75 * len(words)
    return len(words) > 1 and capitalised and not is_capitals(text) and not _PUNCTUATED.search(text)


def _is_noise(words: list[str]) -> bool:
    return sum(map(is_noise, words)) > 0.6 * len(words)


def _unspoken_kind(balloon: Balloon, size: float, english: bool) -> LineKind:
    text = balloon.text
    words = words_of(text)
    if not words or len(set(words)) > 3:
        return "sign"
    repeats = len(set(words)) < len(words) or re.search(r"([^\W\d])\1\1", text)
    invented = english and english_share(text) < 0.5 and size > 1.2
    return "sound" if _is_noise(words) or repeats or invented or text.endswith(("!", "*")) else "sign"
