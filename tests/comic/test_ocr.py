"""The real networks on drawn pages."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from emanata.comic.lettering import find_balloons
from emanata.comic.masking import clean_fill, noise_fill, region_of
from emanata.comic.ocr import read_rows
from emanata.comic.transcripts import spelling
from emanata.script.text import fold
from tests.comic.lettered import draw_balloon, draw_strip

SAID = ["WHO ATE\nMY LUNCH?", "I THINK THAT I\nSAW THE ROBOT."]


def read(image, panels=()):
    pixels = np.asarray(image)
    return [balloon for balloon in find_balloons(pixels, read_rows(pixels), list(panels)) if balloon.kind]


def texts(balloons):
    return [fold(balloon.text) for balloon in balloons]


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda page: page, id="plain"),
        pytest.param(ImageOps.invert, id="white on black"),
        pytest.param(lambda page: page.resize((165, 145), Image.LANCZOS), id="small"),
        pytest.param(lambda page: page.resize((2310, 2030), Image.BICUBIC), id="large"),
        pytest.param(lambda page: page.rotate(4, Image.BICUBIC, fillcolor="white"), id="crooked scan"),
    ],
)
def test_balloons_are_read_whole_and_in_order(change):
    balloons = read(change(draw_strip(SAID)))
    assert texts(balloons) == [fold(text) for text in SAID]
    assert [balloon.kind for balloon in balloons] == ["speech", "speech"]


def test_a_webtoon_has_every_line_once_in_its_own_pixels():
    page = Image.new("RGB", (300, 4300), (170, 180, 210))
    # The network's tiles meet at 1664 and 3200, and end at 1792 and 3328.
    heights = [80, 1536, 1664, 1792, 3200, 3328, 4220]
    words = ["FIRST", "SECOND", "THIRD", "FOURTH", "FIFTH", "SIXTH", "LAST"]
    drawn = [
        draw_balloon(page, (150, y), f"THIS IS\nTHE {word}\nBALLOON.")
        for y, word in zip(heights, words, strict=True)
    ]
    balloons = read(page)
    assert texts(balloons) == [f"this is the {word.lower()} balloon" for word in words]
    assert np.abs(np.subtract([balloon.box for balloon in balloons], drawn)).max() <= 4


def test_tiny_lettering_on_a_large_page_is_found():
    page = Image.new("RGB", (1300, 1000), (170, 180, 210))
    for place, text in enumerate(SAID):
        draw_balloon(page, (300 + 600 * place, 400), text, size=11)
    # At this size a space is a single pixel.
    assert [spelling(balloon.text) for balloon in read(page)] == [spelling(text) for text in SAID]


def test_a_row_does_not_run_through_the_border_between_panels():
    page = Image.new("RGB", (420, 160), "white")
    draw_balloon(page, (128, 50), "WHERE ARE YOU", shape=None)
    draw_balloon(page, (288, 50), "RIGHT OVER HERE", 18, shape=None)
    ImageDraw.Draw(page).line((208, 0, 208, 160), "black", 3)
    assert texts(read(page)) == ["where are you", "right over here"]


def test_speech_is_told_from_narration_sound_and_credit():
    page = Image.new("RGB", (520, 330), "white")
    ImageDraw.Draw(page).rectangle((5, 5, 515, 295), (140, 170, 200), "black", 3)
    draw_balloon(
        page, (150, 45), "THE CITY NEVER SLEPT\nTHAT LONG WINTER.", shape="box", paper=(250, 230, 140)
    )
    draw_balloon(page, (150, 160), "DID YOU\nHEAR THAT?")
    draw_balloon(page, (390, 235), "BOOOM!", 48, shape=None, ink="darkred")
    draw_balloon(page, (400, 100), "Grand Opening of\nthe Robot Museum", shape="box", paper="pink")
    draw_balloon(page, (420, 312), "www.example.com", 14, shape=None)
    assert [balloon.kind for balloon in read(page, [(5, 5, 515, 295)])] == [
        "narration",
        "sign",
        "speech",
        "sound",
        "sign",
    ]


def test_other_languages_are_not_mended_into_english():
    page = Image.new("RGB", (420, 130), "white")
    draw_balloon(page, (190, 65), "Je ne suis pas dans\nle train avec vous.", 22, shape=None)
    assert [balloon.text for balloon in read(page)] == ["Je ne suis pas dans le train avec vous."]


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (300, 300)])
def test_a_blank_page_has_no_lettering(size):
    assert read(Image.new("RGB", size, "white")) == []


def test_nothing_can_be_read_after_either_fill_and_the_clean_one_keeps_the_art():
    page, unlettered = np.asarray(draw_strip(SAID)), draw_strip([])
    for place, text in enumerate(SAID):
        draw_balloon(unlettered, (164, 62 + 96 * place), text, ink="white")
    regions = [region_of(row, 330, 290) for row in read_rows(page)]
    clean = clean_fill(page, regions)
    assert np.abs(clean.astype(int) - np.asarray(unlettered)).max() < 16
    assert read(clean) == read(noise_fill(page, regions, np.random.default_rng(0))) == []
