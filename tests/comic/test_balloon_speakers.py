"""Speakers from pictures. The characters are coloured discs, which stand-ins for the networks can see."""

import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

import emanata
from emanata import Line, Panel, Scene, Script
from emanata.comic.ocr.layout import DetectedTail
from emanata.comic.speakers import name_speakers, networks, survey
from emanata.comic.speakers.balloons import view_of
from emanata.comic.speakers.book import SpokenLine, SurveyedBook
from emanata.comic.speakers.figures import find_figures
from emanata.comic.speakers.grid import grid_over
from emanata.comic.speakers.naming import favour_talkers, find_characters
from emanata.comic.speakers.recognition import recognise, recognise_in_company
from emanata.comic.speakers.survey import Drawn, Sighting
from emanata.comic.speakers.tails import trace
from emanata.demo import SAMPLES
from emanata.errors import InputError
from emanata.export.report import write_report
from emanata.script import Character

COLOURS = {"Ada": (220, 30, 30), "Bo": (30, 30, 220), "Cy": (30, 220, 30)}
SKY, WHITE, BLACK = (170, 180, 170), (255, 255, 255), (0, 0, 0)
LEFT, RIGHT, OUTSIDE = (100, 165), (300, 165), (420, 110)
PLOT = [("Ada", "Bo"), ("Bo", "Cy"), ("Cy", "Ada"), ("Bo", "Ada"), ("Ada", "Cy"), ("Cy", "Bo")]


class Page:
    def __init__(self, *who, sky=SKY):
        self.image, self.lines, self.regions = np.full((300, 400, 3), sky, np.uint8), [], []
        for name, x in zip(who, (80, 320), strict=False):
            cv2.circle(self.image, (x, 230), 45, COLOURS[name], -1)

    def words(self, x, y, speaker=None, ink=BLACK):
        cv2.putText(self.image, "HELLO", (x - 27, y + 6), cv2.FONT_HERSHEY_SIMPLEX, 0.55, ink, 1)
        box = (x - 30, y - 7, x + 30, y + 7)
        self.regions.append([(x - 34, y - 11), (x + 34, y - 11), (x + 34, y + 11), (x - 34, y + 11)])
        self.lines.append(Line(id=str(len(self.lines)), text="HELLO", box=box, panel=0, speaker=speaker))
        return self

    def balloon(self, x, y, to=None, speaker=None):
        if to:
            cv2.fillPoly(self.image, [np.array([(x - 14, y - 8), (x + 14, y + 8), to])], WHITE)
        cv2.ellipse(self.image, (x, y), (58, 30), 0, 0, 360, WHITE, -1)
        return self.words(x, y, speaker)

    def scene(self, path):
        Image.fromarray(self.image).save(path)
        panels = [Panel(box=(0, 0, 400, 300))]
        return Scene(
            id=path.stem, source=path, kind="comic", panels=panels, lines=self.lines, regions=self.regions
        )

    def traced(self, folder):
        return trace(view_of(self.image, self.scene(folder / "page.png"), 0, self.lines))


@pytest.fixture
def stand_ins(monkeypatch, tmp_path):
    def figure_map(image, grid):
        vivid = (np.ptp(image, axis=2) > 100).astype(np.float32)
        return 3 * cv2.resize(vivid, grid[::-1], interpolation=cv2.INTER_AREA)

    def look_of(crop):
        return np.resize(crop[np.ptp(crop, axis=2) > 100].mean(0), networks.LOOK_SIZE)

    monkeypatch.setattr(survey, "find_layout", lambda image: SimpleNamespace(blocks=[]))
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(networks, "figure_map", figure_map)
    monkeypatch.setattr(networks, "look_of", look_of)


def talks(folder, named, plot=PLOT):
    """The balloons cross, so only the tails tell who speaks."""
    return [
        Page(left, right)
        .balloon(250, 40, LEFT, left if named else None)
        .balloon(255, 115, RIGHT, right if named else None)
        .scene(folder / f"{named}{number}.png")
        for number, (left, right) in enumerate(plot)
    ]


def speakers(scenes):
    return [tuple(line.speaker for line in scene.lines) for scene in scenes]


def test_a_tail_is_found_and_is_no_part_of_the_body(tmp_path):
    page = Page().balloon(200, 60, LEFT)
    tail = page.traced(tmp_path)["0"].tail
    assert np.hypot(*(tail.tip - LEFT)) < 15 and tail.heading @ (-0.7, 0.7) > 0.9 and not tail.leaves
    interior = page.traced(tmp_path)["0"].interior
    assert interior.whole[150:].any() and not interior.body[110:].any()


def test_touching_balloons_are_joined_unless_each_has_a_tail(tmp_path):
    joined = Page().balloon(200, 40).balloon(190, 90, LEFT).traced(tmp_path)
    assert joined["0"].joined_to == "1"
    apart = Page().balloon(150, 60, LEFT).balloon(255, 70, RIGHT).traced(tmp_path)
    assert [one.joined_to for one in apart.values()] == [None, None]
    assert apart["0"].tail.tip[0] < 200 < apart["1"].tail.tip[0]


def test_a_thought_points_along_its_bubbles(tmp_path):
    page = Page().balloon(200, 60)
    for centre, radius in ((225, 103), 8), ((240, 122), 5):
        cv2.circle(page.image, centre, radius, WHITE, -1)
    assert page.traced(tmp_path)["0"].tail.tip == pytest.approx((240, 122), abs=2)


def test_pointer_lines_lead_from_words_to_words_to_the_speaker(tmp_path):
    page = Page(sky=WHITE).words(200, 30).words(200, 90)
    cv2.line(page.image, (200, 46), (200, 76), BLACK, 2)
    cv2.line(page.image, (190, 106), (130, 160), BLACK, 2)
    traced = page.traced(tmp_path)
    assert traced["0"].interior is None and traced["0"].joined_to == "1"
    assert traced["1"].tail.tip == pytest.approx((130, 160), abs=3)


def test_examples_name_the_book_and_each_line_gets_its_figure(stand_ins, tmp_path):
    book, examples = talks(tmp_path, False, PLOT[::-1]), talks(tmp_path, True)
    name_speakers(book, examples=examples)
    assert speakers(book) == PLOT[::-1]
    x0, y0, x1, y1 = book[0].lines[0].figure
    assert x0 < 80 < x1 < 200 and y0 < 230 < y1
    assert all(line.speaker_confidence > 0.7 for scene in book for line in scene.lines)
    assert all(line.figure is None for scene in examples for line in scene.lines)


def test_given_speakers_stay_and_teach_and_ours_are_named_afresh(stand_ins, tmp_path):
    book = talks(tmp_path, True, PLOT[:3]) + talks(tmp_path, False, PLOT[3:])
    book[3].lines[0].corrected = ["speaker"]  # a person has said that nobody knows
    book[4].lines[0].speaker, book[4].lines[0].speaker_confidence = "Bo", 0.99
    name_speakers(book)
    assert speakers(book) == [*PLOT[:3], (None, "Ada"), *PLOT[4:]]
    assert book[0].lines[0].speaker_confidence is None
    name_speakers(book, threshold=1)
    assert speakers(book) == PLOT[:3] + [(None, None)] * 3


def test_captions_joins_and_voices_from_outside(stand_ins, tmp_path):
    page = Page("Ada").balloon(200, 60).balloon(190, 110, LEFT).balloon(325, 130, OUTSIDE)
    cv2.rectangle(page.image, (10, 10), (110, 50), (250, 240, 200), -1)
    scene = page.words(60, 30).scene(tmp_path / "a.png")
    name_speakers([scene], examples=talks(tmp_path, True), threshold=0)
    first, second, outside, caption = scene.lines
    assert first.speaker == second.speaker == "Ada" != outside.speaker
    assert outside.off_panel and outside.figure is None
    assert (caption.kind, caption.speaker) == ("narration", "Narrator")


def test_found_characters_are_numbered_and_one_rename_fixes_the_book(stand_ins, tmp_path):
    book = talks(tmp_path, False)
    name_speakers(book, find=True)
    numbered = {"Ada": "Character 1", "Bo": "Character 2", "Cy": "Character 3"}
    assert speakers(book) == [(numbered[left], numbered[right]) for left, right in PLOT]
    book[2].lines[1].speaker, book[2].lines[1].corrected = "Ada", ["speaker"]
    name_speakers(book, find=True, cast={"Bo": Character(aliases=["Character 2"])})
    assert speakers(book) == [tuple(name.replace("Cy", "Character 3") for name in pair) for pair in PLOT]


def test_a_picture_for_each_character_is_enough(stand_ins, tmp_path):
    cast = {name: Character(pictures=[Page(name).scene(tmp_path / f"{name}.png").source]) for name in COLOURS}
    book = talks(tmp_path, False)
    name_speakers(book, cast=cast)
    assert speakers(book) == PLOT
    cast["Ada"].pictures[0].write_text("no picture")
    with pytest.raises(InputError, match=r"Ada\.png"):
        name_speakers(book, cast=cast)


def test_a_page_that_has_gone_costs_only_itself(stand_ins, tmp_path, caplog):
    book, examples = talks(tmp_path, False), talks(tmp_path, True)
    book[0].source.unlink()
    examples[0].source.unlink()
    book[1].lines.append(Line(id="no box", text="Hm."))
    name_speakers(book, examples=examples)
    assert speakers(book)[0] == (None, None) and speakers(book)[2:] == PLOT[2:]
    assert "False0.png" in caplog.text and "True0.png" in caplog.text


def test_examples_without_speakers_are_reported(stand_ins, tmp_path, caplog):
    book = talks(tmp_path, False, PLOT[:1])
    name_speakers(book, examples=book)
    assert speakers(book) == [(None, None)] and "name no speaker" in caplog.text


def test_the_report_links_figures_and_lists_doubts_first(stand_ins, tmp_path):
    Script(scenes=talks(tmp_path, True)).save(tmp_path / "examples.json")
    script = emanata.read(Script(scenes=talks(tmp_path, False)), examples=tmp_path / "examples.json")
    script.scenes[1].lines[0].speaker_confidence, script.scenes[4].lines[1].speaker_confidence = 0.6, 0.3
    write_report(script, tmp_path)
    html = (tmp_path / "index.html").read_text("utf-8")
    assert html.count('<line class="link"') == 12 and html.count('href="#line-') == 2
    marks = ['href="#line-5-2"', 'href="#line-2-1"', '<section class="scene', 'id="line-2-1"']
    assert sorted(marks, key=html.index) == marks


def test_a_plain_read_loads_nothing_for_speakers(tmp_path):
    Image.new("RGB", (60, 60), "white").save(tmp_path / "page.png")
    code = "import sys, emanata; emanata.read(sys.argv[1], sys.argv[2]); print(*sys.modules)"
    run = [sys.executable, "-c", code, tmp_path / "page.png", tmp_path / "out"]
    loaded = subprocess.run(run, capture_output=True, text=True, check=True).stdout.split()
    assert "emanata.comic.reader" in loaded
    assert not {"emanata.comic.speakers", "torch", "transformers"} & set(loaded)


def test_the_shipped_probe_finds_the_figures_of_our_own_strip(monkeypatch, tmp_path):
    monkeypatch.setattr("emanata.cache.cached", lambda kind, name, compute: compute())
    panel = np.array(Image.open(SAMPLES / "strip.png").convert("RGB"))[18:522, 18:492]
    grid = grid_over(np.zeros(panel.shape[:2], bool), letter=20)
    figures = find_figures(grid, networks.figure_map(panel, grid.shape))
    assert {figure.centre[0] < 237 for figure in figures[:2]} == {True, False}
    assert all(figure.centre[1] > 200 and figure.presence > 0.5 for figure in figures[:2])


def test_a_figure_that_looks_like_nobody_is_not_the_character_beside_it():
    looks = np.array([(1, 0, 0), (0, 1, 0), (1, 0, 0), (0, 0, 1)], np.float32)
    figures = [Drawn(box=(0, 0, 1, 1), panel=0, presence=1)] * len(looks)
    book = SurveyedBook(figures=figures, panels=[[0], [1], [2, 3]], looks=looks)
    voted = np.array([(1, 0), (0, 1), (0, 0), (0, 0)], np.float32)
    assert recognise(looks, voted)[3] == pytest.approx([0.5, 0.5], abs=0.01)
    assert recognise_in_company(book, voted)[3, 1] > 0.9


def test_one_example_page_makes_no_line_sure(stand_ins, tmp_path):
    book = talks(tmp_path, False)
    name_speakers(book, examples=talks(tmp_path, True)[:1])
    assert max(line.speaker_confidence for scene in book for line in scene.lines) < 0.7


def test_a_later_run_leaves_names_that_the_casts_pictures_could_not_give(stand_ins, tmp_path):
    Image.new("RGB", (60, 60), COLOURS["Ada"]).save(tmp_path / "ada.png")
    book = Script(scenes=talks(tmp_path, False), cast={"Ada": Character(pictures=[tmp_path / "ada.png"])})
    named = emanata.read(book, examples=Script(scenes=talks(tmp_path, True)))
    assert speakers(emanata.read(named).scenes) == PLOT


def test_sure_guesses_stand_in_for_examples_that_are_not_given_again(stand_ins, tmp_path):
    book = talks(tmp_path, False)
    name_speakers(book, examples=talks(tmp_path, True, PLOT * 2))
    book[0].lines[0].corrected = ["speaker"]
    name_speakers(book)
    assert speakers(book) == PLOT


def test_the_networks_tail_serves_where_none_is_traced(tmp_path):
    page = Page().balloon(200, 60)
    view = view_of(page.image, page.scene(tmp_path / "a.png"), 0, page.lines)
    for confidence, found in (0.9, True), (0.3, False):
        block = SimpleNamespace(box=page.lines[0].box, tail=DetectedTail(RIGHT, (0.6, 0.8), confidence))
        assert (trace(view, [block])["0"].tail is not None) == found


def fixed_art(folder, count, named):
    """One drawing, with no pointers. Bo's words stand nearer to Ada, and an unseen voice's are blue."""
    scenes = []
    for number in range(count):
        page = Page("Ada", "Bo", sky=WHITE)
        cast = [("Ada", 45, BLACK), ("Bo", 165, BLACK), ("Sky", 90, (0, 0, 95))][: 2 + number % 2]
        for row, (name, x, ink) in enumerate(cast[::-1] if number % 3 else cast):
            page.words(x + number, 30 + 45 * row, name if named else None, ink)
        scenes.append(page.scene(folder / f"{named}{number}.png"))
    return scenes


def test_in_fixed_art_place_and_lettering_tell_who_speaks(stand_ins, tmp_path):
    book, examples = fixed_art(tmp_path, 4, False), fixed_art(tmp_path, 8, True)
    name_speakers(book, examples=examples)
    assert speakers(book) == speakers(examples[:4])


def test_what_was_read_as_narration_is_speech_if_the_examples_letter_speech_so(stand_ins, tmp_path):
    def named(examples, **fields):
        (scene,) = fixed_art(tmp_path, 1, False)
        fields |= {"kind": "narration", "speaker": "Narrator", "confidence": 0.9}
        scene.lines[0] = scene.lines[0].model_copy(update=fields)
        name_speakers([scene], examples=examples)
        return scene.lines[0].kind, scene.lines[0].speaker

    bare = fixed_art(tmp_path, 8, True)
    assert named(bare) == ("speech", "Ada")
    assert named(bare, corrected=["kind"]) == named(talks(tmp_path, True)) == ("narration", "Narrator")


def test_words_without_a_tail_go_to_the_figure_that_looks_as_talkers_do():
    book = SurveyedBook(looks=np.array([(1, 0), (0, 1)] * 9, np.float32))
    for panel in range(9):
        book.figures += [Drawn(box=(0, 0, 1, 1), panel=panel, presence=1)] * 2
        book.panels.append([2 * panel, 2 * panel + 1])
        links = dict(zip(book.panels[-1], (0.95, 0.05) if panel else (0.4, 0.6), strict=True))
        book.turns.append(
            SpokenLine(Line(id="0", text="Hi."), panel, Sighting(has_tail=panel > 0), links, 0, None, True)
        )
    favour_talkers(book)
    assert book.turns[0].figure == 0


def test_the_8_bit_describer_tells_our_own_characters_apart(monkeypatch):
    monkeypatch.setattr("emanata.cache.cached", lambda kind, name, compute: compute())
    strip = np.array(Image.open(SAMPLES / "strip.png").convert("RGB"))
    halves = [strip[250:520, x : x + 230] for x in (20, 260)]
    first, second = (networks.look_of(half) for half in halves)
    mirrored = networks.look_of(np.ascontiguousarray(halves[0][:, ::-1]))
    assert np.linalg.norm(mirrored - first) < 0.7 * np.linalg.norm(mirrored - second)


def test_characters_are_found_across_settings_that_change_their_looks_more_than_who_they_are():
    who, setting = np.array([(1, 0, 0), (-1, 0, 0)]), np.array([(0, 2, 0), (0, -2, 0), (0, 0, 2), (0, 0, -2)])
    book = SurveyedBook(looks=np.vstack([who + setting[panel % 4] for panel in range(16)]) / 5**0.5)
    for panel in range(16):
        book.panels.append([2 * panel, 2 * panel + 1])
        line = Line(id="0", text="Hi.")
        book.turns.append(SpokenLine(line, panel, Sighting(), {2 * panel + panel // 8: 1.0}, 0, None, True))
    found = find_characters(book, {})
    assert {(figure % 2, name) for figure, name in found.items()} == {(0, "Character 1"), (1, "Character 2")}


def test_the_figure_finder_sees_alike_in_either_precision():
    pixels = np.asarray(Image.open(SAMPLES / "strip.png").convert("RGB").resize((224, 84))) / 127.5 - 1
    exact, rounded = (networks.VisionTransformer(networks.FINDER, bits)(pixels) for bits in (False, True))
    assert 0 < np.linalg.norm(exact - rounded) < 0.1 * np.linalg.norm(exact)
