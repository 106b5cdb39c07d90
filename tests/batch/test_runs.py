"""Runs over many files, with a stand-in for the page reader so that only the run is under test."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from PIL import Image

import emanata
from emanata import Character, InputError, Line, Scene, Script, SourceErrors, comic


@pytest.fixture
def pages(tmp_path):
    folder = tmp_path / "saga" / "pages"
    folder.mkdir(parents=True)
    for number in (10, 2, 1):
        Image.new("RGB", (40, 40), (number, 0, 0)).save(folder / f"{number}.png")
    (folder / "Thumbs.db").write_bytes(b"x")
    (folder / "._1.png").write_bytes(b"x")
    return folder


@pytest.fixture(autouse=True)
def reads(monkeypatch):
    """The names of the files that were really read."""
    names = []

    def read_comic(source, options, masked_dir):
        names.append(source.name)
        if source.stem == "crash":
            raise RuntimeError("boom")
        yield Scene(id=source.stem, source=source, kind="comic", lines=[Line(id="0", text="HELO")])

    monkeypatch.setattr(comic, "read_comic", read_comic)
    return names


def edit(out, change):
    data = json.loads((out / "script.json").read_text())
    change(data)
    (out / "script.json").write_text(json.dumps(data))


def fix_typo(data):
    data["scenes"][0]["lines"][0]["text"] = "HELLO"


def test_a_folder_is_read_in_natural_order_and_names_the_series(pages):
    assert [(scene.id, scene.series) for scene in emanata.read(pages).scenes] == [
        ("1", "saga"),
        ("2", "saga"),
        ("10", "saga"),
    ]


def test_files_with_one_stem_get_different_ids(pages):
    shutil.copytree(pages, pages.with_name("extra"))
    assert [scene.id for scene in emanata.read(pages.parent).scenes][::3] == ["extra-1.png", "pages-1.png"]


def test_a_failure_costs_only_its_file(pages, tmp_path):
    shutil.copy(pages / "1.png", pages / "crash.png")
    with pytest.raises(SourceErrors) as raised:
        emanata.read([tmp_path / "missing.png", pages], tmp_path / "out")
    assert [error.cause for error in raised.value.errors] == [
        "no such file",
        "unexpected RuntimeError('boom')",
    ]
    assert Script.load(tmp_path / "out/script.json") == raised.value.script
    assert len(raised.value.script.scenes) == 3


def test_only_what_changed_is_read_again(pages, reads):
    first = emanata.read(pages, pages / "out")
    (pages / "out/masked").mkdir(exist_ok=True)
    shutil.copy(pages / "1.png", pages / "out/masked/1.png")
    assert emanata.read(pages, pages / "out") == first
    Image.new("RGB", (50, 50)).save(pages / "2.png")
    (pages / "10.txt").write_text("Ada: Hello")
    emanata.read(pages, pages / "out")
    assert reads[3:] == ["2.png", "10.png"]


def test_hand_edits_survive_any_number_of_runs(pages, tmp_path):
    out, cast = tmp_path / "out", {"Ada": Character(facts=["I hum."])}
    emanata.read(pages, out, cast=cast)
    edit(out, fix_typo)
    edit(out, lambda data: data["scenes"][1]["lines"].clear())
    edit(out, lambda data: data["cast"]["Ada"].update(facts=["I sing."]))
    for source in (pages, pages / "10.png", out / "script.json", pages):
        emanata.read(source, out, rtl=True, cast=cast)
    script = Script.load(out / "script.json")
    assert [[line.text for line in scene.lines] for scene in script.scenes] == [["HELLO"], [], ["HELO"]]
    assert script.scenes[0].lines[0].corrected == ["text"]
    assert not script.scenes[2].is_corrected
    assert script.cast["Ada"].facts == ["I sing."]


def test_an_edit_saved_during_a_run_is_kept(pages, tmp_path, monkeypatch):
    emanata.read(pages, tmp_path / "out")
    monkeypatch.setattr(
        "emanata.emotion.score_script", lambda *args, **kwargs: edit(tmp_path / "out", fix_typo)
    )
    assert emanata.feel(pages, tmp_path / "out").scenes[0].lines[0].text == "HELLO"


def test_a_script_that_we_have_no_record_of_is_kept_whole(pages, tmp_path):
    emanata.read(pages, tmp_path / "out")
    edit(tmp_path / "out", fix_typo)
    shutil.rmtree(tmp_path / "out/.emanata")
    for _ in range(2):
        assert emanata.read(pages, tmp_path / "out").scenes[0].lines[0].text == "HELLO"


def test_a_script_with_a_mistake_stops_the_run_before_any_work(pages, tmp_path, reads):
    (tmp_path / "script.json").write_text("{oops")
    with pytest.raises(InputError, match="not valid JSON"):
        emanata.read(pages, tmp_path)
    assert (tmp_path / "script.json").read_text() == "{oops"
    assert reads == []


def texts(script):
    return [line.text for line in script.lines()]


def retype(text):
    return lambda data: data["scenes"][0]["lines"][0].update(text=text)


def test_edits_follow_a_script_into_another_folder_until_that_copy_is_edited(pages, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    emanata.read(pages / "1.png", first)
    for text in ("HELLO", "HELLO!"):
        edit(first, retype(text))
        assert texts(emanata.read(first / "script.json", second)) == [text]
    assert texts(emanata.read(pages / "1.png", second)) == ["HELLO!"]
    edit(second, retype("HI"))
    for _ in range(2):
        assert texts(emanata.read(first / "script.json", second)) == ["HI"]


def test_a_corrected_scene_follows_its_moved_source(pages, tmp_path):
    emanata.read(pages, tmp_path / "out")
    edit(tmp_path / "out", fix_typo)
    moved = pages.rename(pages.with_name("scans"))
    script = emanata.read(moved, tmp_path / "out")
    assert texts(script) == ["HELLO", "HELO", "HELO"]
    assert script.scenes[0].source == moved / "1.png"


def test_a_character_taken_out_of_the_cast_goes(pages, tmp_path):
    emanata.read(pages, tmp_path / "out", cast={"Adda": Character()})
    emanata.read(pages, tmp_path / "out", cast={"Ada": Character()})
    assert list(emanata.read(pages, tmp_path / "out").cast) == ["Ada"]


def test_the_series_does_not_depend_on_the_working_folder(pages, monkeypatch):
    pages.with_name("notes").mkdir()
    monkeypatch.chdir(pages.with_name("notes"))
    assert emanata.read("../pages/1.png").scenes[0].series == "saga"


def test_a_series_can_be_given_to_a_script(pages, tmp_path):
    emanata.read(pages, tmp_path / "out")
    assert emanata.read(tmp_path / "out/script.json", series="Epic").scenes[0].series == "Epic"


def test_an_interrupted_runs_pictures_are_not_taken_for_pages(pages, monkeypatch):
    def interrupted(source, options, masked_dir):
        masked_dir.mkdir(parents=True)
        shutil.copy(source, masked_dir)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(comic, "read_comic", interrupted)
        emanata.read(pages, pages / "out")
    assert len(emanata.read(pages, pages / "out").scenes) == 3


def test_a_renamed_transcript_is_a_change(pages, tmp_path, reads):
    book = (pages / "1.png").rename(tmp_path / "book.cbz")
    (pages / "book-001.txt").write_text("Ada: Hello")
    emanata.read(book, tmp_path / "out", transcripts=pages)
    (pages / "book-001.txt").rename(pages / "book-002.txt")
    emanata.read(book, tmp_path / "out", transcripts=pages)
    assert reads == ["book.cbz", "book.cbz"]


def test_a_recording_that_has_gone_costs_feel_only_itself(pages, tmp_path, monkeypatch):
    def score_script(script, model, without):
        scored.append([scene.id for scene in script.scenes])

    scored, script = [], emanata.read(pages / "1.png")
    script.scenes.append(Scene(id="talk", source=tmp_path / "talk.mp4", kind="recording"))
    monkeypatch.setattr("emanata.emotion.score_script", score_script)
    with pytest.raises(SourceErrors, match=r"talk\.mp4: no such file"):
        emanata.feel(script, tmp_path / "out")
    assert len(Script.load(tmp_path / "out/script.json").scenes) == 2
    emanata.feel(script, without=["voice", "face"])
    assert scored == [["1"], ["1", "talk"]]


def test_a_locked_folder_or_a_broken_link_costs_only_itself(pages, monkeypatch):
    def iterdir(folder, real=Path.iterdir):
        if folder.name == "lost+found":
            raise PermissionError(13, "Permission denied", str(folder))
        return real(folder)

    (pages / "lost+found").mkdir()
    (pages / "3.png").symlink_to("nowhere.png")
    monkeypatch.setattr(Path, "iterdir", iterdir)
    with pytest.raises(SourceErrors) as raised:
        emanata.read(pages)
    assert sorted(Path(error.where).name for error in raised.value.errors) == ["3.png", "lost+found"]
    assert len(raised.value.script.scenes) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_an_old_encoding_costs_only_itself(pages, tmp_path):
    folder = pages / os.fsdecode(b"Ast\xe9rix")
    folder.mkdir()
    shutil.copy(pages / "1.png", folder / "4.png")
    with pytest.raises(SourceErrors, match="rename it") as raised:
        emanata.read(pages, tmp_path / "out")
    assert len(raised.value.script.scenes) == 3


def test_somebody_elses_web_pages_are_left_alone(pages, tmp_path):
    (tmp_path / "report").mkdir()
    for name in ("index.html", "report/2024.html"):
        (tmp_path / name).write_text("<title>My comic</title>")
    with pytest.raises(InputError, match="would replace"):
        emanata.read(pages, tmp_path)
    (tmp_path / "index.html").unlink()
    emanata.read(pages, tmp_path)
    assert (tmp_path / "report/2024.html").is_file()
