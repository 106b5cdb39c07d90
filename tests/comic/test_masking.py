import numpy as np

from emanata.comic.masking import clean_fill, noise_fill

REGION = [(20, 20), (80, 20), (80, 44), (20, 44)]


def test_noise_covers_the_regions_alone_and_is_fresh_each_time():
    page = np.full((60, 100, 3), 200, np.uint8)
    rng = np.random.default_rng(0)
    first, second = noise_fill(page, [REGION], rng), noise_fill(page, [REGION], rng)
    assert first[20:45, 20:81].std() > 60
    assert (first != second).any()
    first[20:45, 20:81] = 200
    assert (first == page).all() and (page == 200).all()


def test_an_outline_through_a_region_stays_and_a_letter_that_touches_it_goes():
    page = np.full((60, 100, 3), 255, np.uint8)
    page[:, 21:23] = 0
    page[28:37, 23:40] = 0
    clean = clean_fill(page, [REGION])
    assert (clean[:, 21:23] == 0).all()
    assert (clean[:, 28:] == 255).all()


def test_lettering_over_art_takes_the_colours_around_it():
    page = np.zeros((60, 100, 3), np.uint8)
    page[..., 0] = np.linspace(0, 250, 100)
    lettered = page.copy()
    lettered[26:38, 26:74:4] = 255
    assert np.abs(clean_fill(lettered, [REGION]).astype(int) - page).max() < 60


def test_regions_off_the_page_or_without_area_do_no_harm():
    page = np.full((30, 30, 3), 90, np.uint8)
    regions = [[(50, 50), (60, 50), (60, 60)], [(5, 5), (5, 5), (5, 5)], [(-9, -9), (9, -9), (9, 9), (-9, 9)]]
    assert (clean_fill(page, regions) == page).all()
