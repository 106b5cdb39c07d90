"""Grouping, order and spelling, on made-up rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from emanata.comic.lettering import Balloon, language_of
from emanata.comic.lettering.grouping import group_rows
from emanata.comic.lettering.joining import join_rows
from emanata.comic.lettering.legibility import confidence
from emanata.comic.lettering.order import in_reading_order, panel_of
from emanata.comic.lettering.rows import checked_against_ink, split_shared, without_tails
from emanata.comic.lettering.spelling import mend
from emanata.comic.lettering.words import words_in
from emanata.comic.ocr import Block, Row, Strip
from tests.comic.lettered import make_row


@pytest.fixture
def page():
    return np.full((300, 400, 3), 255, np.uint8)


def grouped(page, rows):
    return [balloon.text for balloon in group_rows(page, rows)]


def column(text, x, size=16):
    row = make_row(text)
    return Row(Strip(x, 20 + size * len(text) / 2, size, size * len(text)), row.letters, row.plain, turns=1)


def inked(page, row):
    """Draw a block for each letter, where the row says that it stands."""
    x0, y0, x1, y1 = row.box
    for letter in row.letters:
        if letter.text != " ":
            x = round(x0 + row.position(letter) * (x1 - x0))
            page[int(y0) : int(y1), x - 3 : x + 3] = 0
    return row


def test_a_wider_step_starts_a_new_balloon(page):
    rows = [
        make_row(text, 20, y) for text, y in [("I KNOW", 10), ("A PLACE.", 27), ("IT IS", 54), ("FAR.", 71)]
    ]
    assert grouped(page, rows) == ["I KNOW A PLACE.", "IT IS FAR."]


def test_an_outline_parts_rows_that_distance_would_join(page):
    rows = [make_row("GOOD MORNING", 20, 10), make_row("GOOD EVENING", 20, 29)]
    assert len(grouped(page, rows)) == 1
    page[25:27] = 0
    assert len(grouped(page, rows)) == 2


def test_a_tail_read_as_a_letter_does_not_bridge_two_balloons(page):
    rows = [make_row("DO IT NOW.", 20, 10), make_row("1", 55, 24, size=18), make_row("NOT TODAY.", 20, 44)]
    assert grouped(page, rows) == ["DO IT NOW.", "1", "NOT TODAY."]


def test_columns_are_read_from_the_right_without_their_furigana(page):
    rows = [column("行きます", 80), column("学校へ", 100), column("がっこう", 110, size=8)]
    (balloon,) = group_rows(page, rows)
    assert (balloon.text, balloon.ruby) == ("学校へ行きます", rows[2:])


def test_a_row_that_runs_across_two_balloons_is_parted(page):
    rows = [make_row("WE HAVE", 20, 10), make_row("ARE YOU", 96, 10), make_row("TO STOP  SO SURE", 20, 27)]
    parted = split_shared(page, [inked(page, row) for row in rows])
    assert sorted(grouped(page, parted)) == ["ARE YOU SO SURE", "WE HAVE TO STOP"]


def test_tails_are_trimmed_and_real_brackets_are_not():
    assert [row.text for row in without_tails([make_row("/ WHY?)"), make_row("FINE. 1")])] == [
        "WHY?",
        "FINE.",
    ]
    assert [row.text for row in without_tails([make_row("(SORT"), make_row("OF)")])] == ["(SORT", "OF)"]


def test_an_unread_upright_stroke_is_an_i(page):
    row = inked(page, make_row("  KNOW", 20, 10))
    page[10:22, 22:24] = 0
    assert checked_against_ink(page, row).text == "I KNOW"


@pytest.mark.parametrize(
    ("rtl", "expected"),
    [
        (False, ["left", "right", "low", "next", "caption"]),
        (True, ["right", "left", "low", "next", "caption"]),
    ],
)
def test_order_is_by_panel_then_by_height_then_by_direction(rtl, expected):
    panels = [(0, 0, 200, 200), (210, 0, 400, 200)]
    places = {"caption": (20, 220), "next": (250, 5), "low": (60, 100), "right": (130, 18), "left": (10, 20)}
    balloons = [Balloon([make_row(text, *place)]) for text, place in places.items()]
    for balloon in balloons:
        balloon.panel = panel_of(balloon.box, panels)
    assert [balloon.text for balloon in in_reading_order(balloons, panels, rtl)] == expected


def test_an_inset_panel_claims_its_own_balloon():
    assert panel_of((20, 20, 60, 40), [(0, 0, 400, 400), (10, 10, 100, 100)]) == 1


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (["SOME-", "THING ELSE"], "SOMETHING ELSE"),
        (["an extra-", "ordinary day"], "an extraordinary day"),
        (["A WELL-", "KNOWN FACT"], "A WELL-KNOWN FACT"),
        (["W-", "WHAT?"], "W-WHAT?"),
        (["WAIT --", "NO"], "WAIT -- NO"),
        (["das Fahr-", "zeug"], "das Fahrzeug"),
    ],
)
def test_words_are_rejoined_across_hyphens(rows, text):
    assert join_rows(rows) == text


@pytest.mark.parametrize(
    ("read", "doubts", "mended"),
    [
        ("TEN MIÑUTES AGO", {5: "n", 6: "n"}, "TEN MINUTES AGO"),
        ("THE HOSPXTAL", {8: "i"}, "THE HOSPITAL"),
        ("EVERVTHING", None, "EVERYTHING"),
        ("1 KNOW,YOU KNOW", None, "I KNOW, YOU KNOW"),
        ("ITHINK SO", None, "I THINK SO"),
        ("IN 1 HOUR OR 15", None, "IN 1 HOUR OR 15"),
        ("THE 1ST, 2ND AND 4TH", None, "THE 1ST, 2ND AND 4TH"),
        ("YOO KAN GO", None, "YOO KAN GO"),
        ("Ask Zorblat in Brimlow", None, "Ask Zorblat in Brimlow"),
        ("SEE WWW.EXAMPLE.COM", None, "SEE WWW.EXAMPLE.COM"),
    ],
)
def test_misreadings_are_mended_and_names_and_numbers_are_left(read, doubts, mended):
    assert mend([make_row(read, doubts=doubts)])[0].text == mended


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("WHAT IS THAT? YOU KNOW IT.", "en"),
        ("Je ne sais pas, mais c'est bon.", "fr"),
        ("Das ist nicht mein Hund.", "de"),
        ("今日は学校へ行きます", "ja"),
        ("NO!", None),
        ("", None),
    ],
)
def test_language_is_named_only_when_evident(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("language", "rows", "mended"),
    [
        ("en", ["THAT IS AMAZING I HOW", "DID IT GO I"], "THAT IS AMAZING ! HOW DID IT GO !"),
        ("en", ["AND SO AM I", "THE FIRST? I", "KNOW."], "AND SO AM I THE FIRST? I KNOW."),
        ("en", ["IT IS MELTINGI"], "IT IS MELTING!"),
        ("en", ["THIS 15 TRUE FOR 15 OF", "THE LAST 15 DAYS"], "THIS IS TRUE FOR 15 OF THE LAST 15 DAYS"),
        ("fr", ["IL EST DEJA PASSÉ"], "IL EST DÉJÀ PASSÉ"),
        ("fr", ["IL EST DEJA PARTI"], "IL EST DEJA PARTI"),
        ("en", ["they' re late"], "they're late"),
        ("fr", ["NON 1 JE VEUX", "PARTIR I"], "NON ! JE VEUX PARTIR !"),
        ("fr", ["l' eau de la rivière"], "l'eau de la rivière"),
    ],
)
def test_a_stroke_is_an_exclamation_mark_where_no_word_could_stand(language, rows, mended):
    assert " ".join(row.text for row in mend(list(map(make_row, rows)), words_in(language))) == mended


def in_block(rows, chain=0, link=0.9):
    """The rows as if the network had found them in one block."""
    steps = [(below.strip.y - above.strip.y, link) for above, below in pairwise(rows)]
    block = Block([row.strip for row in rows], False, 12, 0.9, 0.8, {}, None, chain, None, steps)
    return [replace(row, block=block) for row in rows]


@pytest.mark.parametrize(("stop", "count"), [(".", 2), ("", 1)])
def test_a_block_is_parted_only_where_a_sentence_ends_before_a_wider_step(page, stop, count):
    places = [("I KNOW", 20, 10), (f"A PLACE{stop}", 20, 27), ("WHERE IS", 40, 50), ("THAT?", 40, 67)]
    assert len(grouped(page, in_block([make_row(*place) for place in places]))) == count


def test_a_chain_of_balloons_is_read_to_its_end_before_the_reply():
    places = {"first": (20, 10, 0), "reply": (90, 22, 1), "second": (20, 45, 0)}
    balloons = [Balloon(in_block([make_row(text, x, y)], chain)) for text, (x, y, chain) in places.items()]
    assert [one.text for one in in_reading_order(balloons, [], False)] == ["first", "second", "reply"]


def test_a_doubtful_letter_or_an_unlisted_word_lowers_a_lines_confidence():
    sure, odd = make_row("BRING ME A HAMMER"), make_row("BRING ME A HXMMER")
    doubtful = replace(sure, letters=(replace(sure.letters[0], chance=0.4), *sure.letters[1:]))
    best, *others = (confidence(Balloon([row], words=words_in("en"))) for row in (sure, odd, doubtful))
    assert 1 > best > max(others)


def test_columns_of_prose_are_each_read_to_their_foot():
    places = [(x, y) for x in (0, 400) for y in (0, 200)]
    paragraphs = [Balloon([make_row("word " * 8, x, y + 17 * row) for row in range(9)]) for x, y in places]
    assert in_reading_order(paragraphs[::-1], [], False) == paragraphs
