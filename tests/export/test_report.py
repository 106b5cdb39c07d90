import shutil

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from emanata import Feeling, Line, Panel, Scene, Script
from emanata.demo import SAMPLES
from emanata.export.report import playback, write_report
from emanata.export.text import transcript
from emanata.script import EMOTIONS, Face

MARKUP = '"\'><img src=x onerror="document.title=1"></script>{{ 7 * 7 }}'
FEELING = Feeling(emotions=dict.fromkeys(EMOTIONS, 0.5), top="sad", sentiment=-1.5, used=["text", "voice"])


@pytest.fixture(scope="module")
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


def open_report(page, scenes, folder):
    write_report(Script(scenes=scenes), folder)
    page.goto((folder / "index.html").as_uri())


def write_flv(path):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("flv", 10)
        stream.width, stream.height = 64, 48
        for shade in range(80):
            file.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), shade, np.uint8), "rgb24"))
            )
        file.mux(stream.encode(None))


def test_boxes_sit_on_the_page_and_markup_stays_text(page, tmp_path):
    Image.new("RGB", (400, 600), "white").save(tmp_path / "a.png")
    line = Line(id="0", speaker=MARKUP, text=MARKUP, panel=0, box=(100, 150, 300, 450), feeling=FEELING)
    scene = Scene(id=MARKUP, source=tmp_path / "a.png", kind="comic", warnings=[MARKUP], language=MARKUP)
    scene.panels, scene.lines = [Panel(box=(0, 0, 200, 300))], [line]
    write_report(Script(scenes=[scene]), tmp_path / "out")
    (tmp_path / "a.png").unlink()  # the report stands alone
    page.goto((tmp_path / "out/index.html").as_uri())
    assert page.inner_text(".said") == page.inner_text(".who b") == MARKUP
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [400]
    picture, panel = page.locator("img").bounding_box(), page.locator(".panel rect").bounding_box()
    assert panel["width"] == pytest.approx(picture["width"] / 2, abs=8)
    assert panel["y"] == pytest.approx(picture["y"], abs=4)


@pytest.mark.parametrize("form", ["embedded", "linked", "converted"])
def test_clicking_a_line_plays_from_it(page, tmp_path, monkeypatch, form):
    source = tmp_path / ("a #1.flv" if form == "converted" else "a #1.mp3")
    if form == "converted":
        write_flv(source)
    else:
        shutil.copy(SAMPLES / "clip.mp3", source)
    if form == "linked":
        monkeypatch.setattr(playback, "EMBEDDED_BYTES_A_PAGE", 0)
    face = Face(track=0, times=[5], boxes=[(8, 8, 24, 24)])
    lines = [Line(id=str(n), text="Hello", start=n, end=n + 2, feeling=FEELING, face=face) for n in (0, 5)]
    size = (64, 48) if form == "converted" else None
    open_report(
        page, [Scene(id="a", source=source, kind="recording", size=size, lines=lines)], tmp_path / "out"
    )
    player = page.locator("video, audio")
    assert player.get_attribute("src").startswith("data:") == (form != "linked")
    player.evaluate("player => { player.playbackRate = 0.1 }")
    page.locator(".said").nth(1).click()
    page.wait_for_selector(".line.now[data-start='5.0']")
    assert 5 <= player.evaluate("player => player.currentTime") < 7
    assert page.locator(".timeline rect.sad").count() == 2
    if size:
        assert page.get_attribute(".face rect", "width") == "16"


def test_a_long_script_is_paged_and_a_moved_source_is_said_so(page, tmp_path):
    scenes = [Scene(id=f"page{n}", source=tmp_path / "gone.png", kind="comic") for n in range(45)]
    open_report(page, scenes, tmp_path)
    assert page.locator(".scene").count() == 40
    assert "gone.png" in page.inner_text(".warning")
    page.click("header nav a:text('2')")
    assert page.locator(".scene").count() == 5
    write_report(Script(scenes=scenes[:3]), tmp_path)
    assert not (tmp_path / "report/2.html").exists()


def test_the_printed_transcript_cannot_drive_a_terminal(tmp_path):
    line = Line(id="0", speaker="A\x1b[2J", text="one\ntwo\x07", start=3723.46, feeling=FEELING)
    script = Script(scenes=[Scene(id="a", source=tmp_path, kind="recording", lines=[line])])
    assert transcript(script) == "a\n  [1:02:03.5] A [2J: one two <sad, sentiment -1.5, from text+voice>"
