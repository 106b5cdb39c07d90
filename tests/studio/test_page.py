"""The page, in a real browser."""

import csv
import json
import re
import shutil
import threading
import time

import av
import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import emanata
from emanata import Line, api
from emanata.demo import SAMPLES
from emanata.export.lettering import changed_lines
from emanata.recording.table import load_table
from emanata.script import Unread
from tests.recording.making import at_rate, plain, tone, write_recording
from tests.studio.serving import BALLOONS

MARKUP = '"><img src=x onerror=alert(1)><b>{{7*7}}'
PATIENCE = 60_000  # milliseconds; a busy machine is no failure
CODINGS = {
    "h264.mp4": ("libx264", "yuv420p"),
    "h264-10-bit.mkv": ("libx264", "yuv420p10le"),
    "h265.mp4": ("libx265", "yuv420p"),
    "vp8.webm": ("libvpx", "yuv420p"),
    "vp9.webm": ("libvpx-vp9", "yuv420p"),
    "av1.mp4": ("libsvtav1", "yuv420p"),
    "mpeg2.ts": ("mpeg2video", "yuv420p"),
    "mpeg4.avi": ("mpeg4", "yuv420p"),
    "prores.mov": ("prores", "yuv422p10le"),
    "mjpeg.mov": ("mjpeg", "yuvj420p"),
    "ffv1.mkv": ("ffv1", "yuv420p"),
    "wmv2.wmv": ("wmv2", "yuv420p"),
}
SHOWS_RED = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  pen.drawImage(document.querySelector("video"), 0, 0, 1, 1);
  const [red, green] = pen.getImageData(0, 0, 1, 1).data;
  return red > 150 && green < 100;
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, studio):
    """Fails the test if a script throws, the security policy is broken, or another address is called."""
    context, faults = browser.new_context(reduced_motion="reduce"), []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
    context.on(
        "request", lambda request: request.url.startswith((studio.url, "data:")) or faults.append(request.url)
    )
    yield context.new_page()
    context.close()
    assert faults == []


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [one for one in violations if one["impact"] in ("serious", "critical")]
    assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in serious] == []


def assert_markup_is_text(page):
    assert page.locator("img[src=x]").count() == 0


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def open_book(page, studio, book):
    page.goto(f"{studio.url}book.html?{book.split('/')[-1]}")
    page.wait_for_selector("#lines .line")
    return page


def upload(page, studio, path, title):
    page.goto(studio.url)
    with page.expect_file_chooser() as chooser:
        page.click("text=Choose files")
    chooser.value.set_files(path)
    page.get_by_label("Title").fill(title)
    press(page, "Enter")


def export(page, name):
    page.click(".bar >> text=Export")
    page.get_by_role("radio", name=name).check()
    with page.expect_download() as download:
        page.click("#export .primary")
    return download.value.path().read_text("utf-8-sig")


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def write_film(path, codec, pixels):
    with av.open(str(path), "w") as film:
        stream = film.add_stream(codec, 25, width=96, height=64, pix_fmt=pixels)
        for _ in range(12):
            film.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (96, 64), "red"))))
        film.mux(stream.encode())
    return path


def test_a_comic_is_uploaded_corrected_written_lettered_and_exported(page, studio, reader, monkeypatch):
    def write(script, speaker, *, on_line, **options):
        orders.append((speaker, options["after"], options["feeling"], options["about"]))
        on_line(Line(id="4", text=MARKUP))
        may_finish.wait(60)
        return [Line(id="4", text=text) for text in ("IT DOES LAPS.", MARKUP)]

    orders, may_finish = [], threading.Event()
    monkeypatch.setattr(api, "write", write)
    reader.clear()
    upload(page, studio, SAMPLES / "strip.png", "saga")
    expect(page.locator(".card .job")).to_contain_text("Reading")
    page.click(".card >> text=Cancel")
    page.click(".card >> text=Carry on")
    page.reload()
    reader.set()
    expect(page.locator(".card")).to_contain_text("2 to check")
    assert_accessible(page)
    page.click(".card a")

    page.click("text=Next to check")
    words = page.get_by_label("Words", exact=True)
    expect(words).to_have_value(BALLOONS[2][1])
    words.fill(MARKUP)
    press(page, "Enter", "n")
    expect(page.locator(".editor")).to_contain_text("who says this?")
    press(page, "s")
    page.keyboard.type(MARKUP)
    press(page, "Enter")
    expect(page.locator("#next-doubt")).to_have_text("Nothing to check")
    expect(page.locator(".said").nth(2)).to_have_text(MARKUP)

    press(page, "w")
    page.locator("#writer").get_by_label("Character").fill("Bolt")
    page.locator("#writer").get_by_label("Feeling").select_option("happy")
    page.locator("#writer").get_by_label("Direction").fill("is proud of it")
    page.click("text=Suggest lines")
    expect(page.locator("#candidates button")).to_have_text([MARKUP])  # before the writer is done
    assert_markup_is_text(page)
    may_finish.set()
    page.click("#candidates >> text=IT DOES LAPS.")
    expect(page.locator(".sheet:not(.loading) img")).to_have_attribute("src", re.compile("lettered"))
    assert_accessible(page)
    with page.expect_download() as download:
        page.click("text=Download the page")
    original, lettered = (
        np.array(Image.open(path).convert("RGB")) for path in (SAMPLES / "strip.png", download.value.path())
    )
    changed = (original != lettered).any(axis=2)
    assert (changed[66:146, 1195:1411].any(), changed[:, :500].any()) == (True, False)
    assert orders == [("Bolt", 3, "happy", "is proud of it")]
    line = studio.script().scenes[0].lines[3]
    assert (line.speaker, line.generated, line.box) == ("Bolt", True, BALLOONS[3][3])

    screenplay = export(page, "A screenplay")
    assert "IT DOES LAPS." in screenplay and "onerror=alert(1)" in screenplay


def test_a_recording_is_uploaded_played_corrected_and_exported(page, studio, tmp_path):
    film = write_recording(tmp_path / "talk.mp4", at_rate(lambda time: plain(int(40 * time)), 6, 5))
    upload(page, studio, film, MARKUP)
    page.click(".card a[href]")
    expect(page.locator(".felt").first).to_contain_text(
        re.compile("happy70% sure.*text 50%.*voice 30%.*face 20%")
    )
    expect(page.locator(".felt:has(.weak)")).to_contain_text(["happyweak guess, 30% sure"])
    expect(page.locator(".lane .weak")).to_have_count(1)
    expect(page.locator(".names .speaker")).to_have_text(["Speaker 1", "Speaker 2"])
    press(page, "n")
    page.click(".editor >> text=Play")
    page.wait_for_function("() => document.querySelector('video').currentTime > 2.1")
    page.evaluate("() => document.querySelector('video').pause()")
    expect(page.locator(".face-box")).to_have_text("Speaker 2")
    screen, face = page.locator("video").bounding_box(), page.locator(".face-box").bounding_box()
    assert (face["x"] - screen["x"], face["width"]) == pytest.approx((screen["width"] / 4,) * 2, abs=2)

    page.get_by_label("Words", exact=True).fill(MARKUP)
    page.locator(".editor [name=feeling]").select_option("angry")
    page.locator(".editor [name=end]").fill("5.5")
    press(page, "Enter", "c")
    page.locator("#character [name=name]").fill(MARKUP)
    press(page, "Enter")
    expect(page.locator("#cast-status")).to_contain_text("in 1 line")
    press(page, "Escape")
    expect(page.locator(".names .speaker")).to_have_text(["Speaker 1", MARKUP])
    assert_markup_is_text(page)
    assert_accessible(page)

    (row,) = csv.DictReader(export(page, "Clip table").splitlines())
    assert (row["text"], row["emotion"], row["sentiment"], row["end"]) == (MARKUP, "angry", "", "5.5")
    assert "00:00:02,000 --> 00:00:05,500" in export(page, "SRT")


def test_a_dropped_folder_becomes_a_book_and_more_pages_join_it(page, studio, tmp_path):
    def drop(path):
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        session = page.context.new_cdp_session(page)
        for step in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 200, "data": data})

    for name in ("saga/10.png", "saga/2.png", "saga/extra/1.png", "saga/Thumbs.db", "3.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(SAMPLES / "strip.png", tmp_path / name)
    page.goto(studio.url)
    expect(page.locator("#folder")).not_to_be_empty()
    drop(tmp_path / "saga")
    expect(page.locator("#new-files")).to_have_text("2.png, 10.png, extra-1.png")
    expect(page.locator("#new-notes")).to_contain_text("saga/Thumbs.db: not a picture")
    press(page, "Enter")
    page.click(".card a[href]")
    expect(page.locator("#page-count")).to_have_text("of 3")
    studio.wait(studio.address("saga"), "done")
    drop(tmp_path / "3.png")
    expect(page.locator("#page-count")).to_have_text("of 4")
    assert [scene.id for scene in studio.script().scenes] == ["2", "10", "extra-1", "3"]

    press(page, "b")
    page.get_by_label("Title").fill(MARKUP)
    page.get_by_role("button", name="Move earlier: 3.png").click()
    expect(page.locator("#files li .link")).to_have_text(["2.png", "10.png", "3.png", "extra-1.png"])
    page.get_by_role("button", name="Remove 10.png").click()
    expect(page.locator("#files .removed")).to_contain_text("10.png")
    assert_accessible(page)
    press(page, "Escape")
    page.locator("#rail li").first.drag_to(page.locator("#rail li").nth(1))
    expect(page.locator("#page-number")).to_have_value("2")
    assert [scene.id for scene in studio.script().scenes] == ["3", "2", "extra-1"]
    page.click(".home")
    expect(page.locator(".card h3")).to_have_text(MARKUP)
    page.click(".card >> text=Remove")
    expect(page.locator("#removed li")).to_contain_text("saga")


def test_the_artists_lettering_is_kept_and_can_be_had_back(page, studio, monkeypatch):
    def relettered():
        with page.expect_download() as download:
            page.click("[data-do=download]")
        original, image = (
            np.array(Image.open(path).convert("RGB"))
            for path in (SAMPLES / "strip.png", download.value.path())
        )
        return [bool((original != image)[y0:y1, x0:x1].any()) for *_, (x0, y0, x1, y1) in BALLOONS]

    monkeypatch.setattr(api, "write", lambda *_, **__: [Line(id="4", text=text) for text in ("猫", "NO.")])
    open_book(page, studio, studio.read_pages(pages=1))
    press(page, "j", "y", "j", "j", "Enter", "Backspace", "Enter", "k", "w")
    page.click("text=Suggest lines")
    page.click("#candidates >> text=猫")
    expect(page.locator("#lettering li")).to_contain_text("Balloon 2 was not lettered")
    page.click("#candidates >> text=NO.")
    assert relettered() == [False, True, False, False]
    page.get_by_label("Reletter 1 corrected line").check()
    assert relettered() == [False, True, True, False]
    assert_accessible(page)
    page.reload()
    page.click(".line >> text=Bolt")
    press(page, "w")
    page.click("text=Put back the drawn words")
    expect(page.get_by_label("Words", exact=True)).to_have_value(BALLOONS[1][1])
    saved(page)
    assert changed_lines(studio.script().scenes[0]) == [studio.script().scenes[0].lines[2]]


def test_labels_set_while_the_server_is_away_all_reach_training(page, studio, tmp_path):
    film = write_recording(tmp_path / "talk.mp4", at_rate(lambda time: plain(0), 6, 1))
    emanata.feel(film, studio.folder / "saga")
    open_book(page, studio, studio.address("saga"))
    page.route("**/changes", lambda route: route.abort())
    press(page, "j")
    page.select_option(".editor [name=feeling]", "sad")
    page.get_by_label("Sentiment").fill("-2")
    expect(page.locator("#saved")).to_have_text("Not saved")
    page.unroute("**/changes")
    saved(page)
    export(page, "Clip table")
    (row,) = load_table(studio.folder / "saga" / "exports" / "clips" / "saga.csv")
    assert (row.file.resolve(), row.emotion, row.sentiment) == (film, "sad", -2)


def test_boxes_order_and_kinds_by_keyboard_and_mouse_are_all_undone(page, studio):
    open_book(page, studio, studio.read_pages())
    original = studio.script()
    press(page, "j", "2", "t", "Alt+ArrowDown", "Shift+ArrowRight", "Shift+ArrowRight", "Alt+Shift+ArrowDown")
    press(page, "j", "Delete", "p", "Alt+ArrowDown")
    sheet = page.locator(".sheet").bounding_box()
    x, y, scale = sheet["x"], sheet["y"], sheet["width"] / 1500
    drag(page, (x + 1100 * scale, y + 300 * scale), (x + 1300 * scale, y + 400 * scale))
    page.keyboard.type("SPLASH")
    drag(page, (x + 1200 * scale, y + 350 * scale), (x + 700 * scale, y + 350 * scale))
    saved(page)
    scene = studio.script().scenes[0]
    assert [line.id for line in scene.lines] == ["1", "0", "3", "4"]
    moved, added = scene.lines[1], scene.lines[3]
    assert (moved.kind, moved.speaker, moved.box, moved.panel) == (
        "narration",
        "Narrator",
        (68, 51, 249, 132),
        1,
    )
    assert (added.text, added.panel, added.box) == ("SPLASH", 0, pytest.approx((600, 300, 800, 400), abs=4))

    press(page, "ArrowRight")
    expect(page.locator("#scene-name")).to_have_text("Page 2")
    press(page, *["Control+z"] * 12)
    expect(page.locator("[data-do=undo]")).to_be_disabled()
    saved(page)
    expect(page.locator("#scene-name")).to_have_text("Page 1")
    assert studio.script() == original
    press(page, "Control+Shift+z")
    expect(page.locator(".line .who b").first).to_have_text("Bolt")


def test_the_cast_and_the_search_on_a_phone(page, studio, tmp_path):
    card = tmp_path / "card.json"
    card.write_text(json.dumps({"data": {"name": "Juno", "description": "Juno is a gardener."}}))
    page.set_viewport_size({"width": 375, "height": 720})
    open_book(page, studio, studio.read_pages())
    assert page.evaluate("() => document.documentElement.scrollWidth") == 375
    page.click(".bar >> text=Cast")
    with page.expect_file_chooser() as chooser:
        page.click("text=Import a card")
    chooser.value.set_files(card)
    expect(page.locator("[name=facts]")).to_have_value("I am a gardener.")
    page.fill("[name=facts]", f"I am a gardener.\n{MARKUP}")
    page.fill("[name=aliases]", "Boss, The Gardener")
    page.click("#characters >> text=Jun0")
    expect(page.locator("#character [name=name]")).to_have_value("Jun0")
    page.select_option("[name=merge]", "Juno")
    page.click("text=Merge the two")
    expect(page.locator("#characters b")).to_have_text(["Juno", "Bolt"])
    juno = studio.script().cast["Juno"]
    assert (juno.aliases, juno.facts) == (["Boss", "The Gardener"], ["I am a gardener.", MARKUP])
    assert_accessible(page)

    press(page, "Escape", "/")
    page.keyboard.type("every-hour all")
    expect(page.locator("#search li")).to_have_count(2)
    assert_accessible(page)
    page.locator("#search li button").last.click()
    expect(page.locator("#scene-name")).to_have_text("Page 2")
    expect(page.get_by_label("Words", exact=True)).to_have_value(BALLOONS[1][1])
    for key in "e?":
        press(page, key)
        page.wait_for_selector("dialog[open]")
        assert_accessible(page)
        press(page, "Escape")


def test_names_kinds_and_panels_keep_what_belongs_to_them(page, studio):
    book = studio.read_pages(pages=1)
    studio.ask("POST", f"{book}/cast?name=a.yaml", b"Bolt: {aliases: [Tin Man]}")
    open_book(page, studio, book)
    press(page, "j", "t", "t", "t", "t", "s", *"Ju", "Escape", "j", "j", "s", *"tin man", "Enter")
    press(page, "j", "s", *"JUNO", "Enter", "Escape", "p", "Alt+ArrowDown")
    saved(page)
    lines = studio.script().scenes[0].lines
    assert [(line.id, line.speaker) for line in lines] == [
        ("2", "Bolt"),
        ("0", "Juno"),
        ("1", "Bolt"),
        ("3", "Juno"),
    ]
    page.route("**/search?q=cactus", lambda route: (time.sleep(0.2), route.continue_()))
    press(page, "/", *"swim")
    expect(page.locator("#search li")).to_have_count(1)
    page.fill("#search input", "cactus")
    press(page, "Enter")
    expect(page.get_by_label("Words", exact=True)).to_have_value(BALLOONS[0][1])


def test_a_recording_is_cut_on_its_timeline(page, studio, tmp_path):
    def times():
        saved(page)
        return [(line.text, line.start, line.end) for line in studio.script().scenes[0].lines]

    film = write_recording(tmp_path / "talk.mp4", at_rate(lambda time: plain(0), 6, 1), tone(6))
    script = emanata.feel(film, studio.folder / "saga")
    script.scenes[0].unread = [Unread(start=1.8, end=2)]
    script.save(studio.folder / "saga")
    open_book(page, studio, studio.address("saga"))
    page.click(".said >> text=I love it.")
    page.wait_for_function(
        "() => (({ paused, currentTime }) => paused && currentTime > 1.7)(document.querySelector('video'))"
    )
    track = page.locator(".wave canvas").bounding_box()
    x, y, second = track["x"], track["y"] + 50, track["width"] / 6
    drag(page, (x + 1.8 * second, y), (x + 1.5 * second, y))
    press(page, "ArrowLeft")
    page.mouse.click(x + 0.5 * second, y)
    press(page, "x")
    expect(page.get_by_label("Words", exact=True)).to_have_value("love it.")
    assert times()[:2] == [
        ("I", 0.2, pytest.approx(0.5, abs=0.02)),
        ("love it.", pytest.approx(0.5, abs=0.02), 1.4),
    ]
    for typed in ("1:05", "0:05,8"):
        page.fill(".editor [name=start]", typed)
        press(page, "Enter")
    expect(page.locator("#toast")).to_have_text("The recording ends at 0:06.0.")
    assert times()[1:] == [("I dew not.", 2, 5.8), ("love it.", 5.8, 6)]

    page.select_option(".editor [name=feeling]", "sad")
    saved(page)
    page.reload()
    page.click(".said >> text=love it.")
    page.click("text=Take my labels off")
    expect(page.locator("#next-doubt b")).to_have_text("2")
    press(page, "Escape", "n")
    expect(page.get_by_role("button", name="Type it")).to_be_focused()
    press(page, "Enter", *"Oh.", "Enter")
    assert times()[1] == ("Oh.", 1.8, 2)
    assert (studio.script().scenes[0].unread, studio.script().scenes[0].lines[3].feeling) == ([], None)


def test_a_page_is_described_translated_and_typeset(page, studio):
    open_book(page, studio, studio.read_pages(pages=1))
    page.click("#modes >> text=Descriptions")
    page.click("text=Next to describe")
    page.keyboard.type(MARKUP)
    expect(page.locator("[data-do=nextUndescribed] b")).to_have_text("2")
    assert_accessible(page)
    page.click("#modes >> text=Translation")
    page.select_option("#language", "+")
    page.get_by_label("Into which language?").fill("German")
    press(page, "Enter")
    page.get_by_label("Line 2 in German").fill("JEDE STUNDE!")
    expect(page.get_by_label("Rows")).to_have_value(re.compile("STUNDE"))
    page.get_by_label("Rows").fill("JEDE\nSTUNDE!")
    page.get_by_label("Size").fill("0.8")
    page.locator("#easel").focus()
    press(page, "Shift+ArrowDown")
    saved(page)
    assert_markup_is_text(page)
    assert_accessible(page)
    scene = studio.script().scenes[0]
    line, settings = scene.lines[1], scene.lines[1].typesetting["de"]
    assert (line.text, line.box, line.translations) == (
        BALLOONS[1][1],
        BALLOONS[1][3],
        {"de": "JEDE STUNDE!"},
    )
    assert (settings.size, settings.rows, bool(settings.box)) == (0.8, ["JEDE", "STUNDE!"], True)
    assert (scene.panels[0].description, scene.panels[0].described_by) == (MARKUP, "person")
    assert "jede stunde!" in export(page, "A screenplay").lower()
    page.get_by_label("Line 1 in German").fill("DA BIN ICH!")
    expect(page.locator("#notices")).to_contain_text("Your export is out of date")


def test_every_video_codec_shows_a_picture(page, studio, tmp_path):
    films = [write_film(tmp_path / name, *coding) for name, coding in CODINGS.items()]
    emanata.read(films, studio.folder / "saga")
    open_book(page, studio, studio.address("saga"))
    for film in films:
        expect(page.locator("video")).to_have_attribute("aria-label", film.name)
        page.evaluate("() => { document.querySelector('video').currentTime = 0.2 }")
        page.wait_for_function(SHOWS_RED)
        press(page, "PageDown")


def test_nothing_typed_is_lost_to_a_stopped_server_or_another_tab(page, studio):
    book = studio.read_pages()
    other = open_book(page.context.new_page(), studio, book)
    open_book(page, studio, book)
    other.route("**/changes", lambda route: route.abort())
    other.on("dialog", lambda dialog: dialog.accept())
    studio.stop()
    for tab, text in ((page, "ONE"), (other, "TWO")):
        press(tab, "j", "Enter", "Control+a", *text, "Enter")
        expect(tab.locator("#saved")).to_have_text("Not saved")
    studio.start()
    saved(page)
    other.reload()
    other.unroute("**/changes")
    expect(other.locator("#notices q")).to_have_text(["ONE", "TWO"])
    assert studio.script().scenes[0].lines[0].text == "ONE"
    other.click("text=Keep mine")
    expect(page.get_by_label("Words", exact=True)).to_have_value("TWO")
