"""Runs over many files, with a stand-in for the page reader so that only the run is under test."""

import json
import shutil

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
