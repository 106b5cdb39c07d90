"""A long script is not parsed, stored or drawn again where it has not changed, and still loses nothing."""

import pytest

import emanata
from emanata import InputError, Line, Scene, Script
from emanata.export import report
from emanata.project import Project, open_script
from emanata.project.edition import Edition
from emanata.script import storage


@pytest.fixture
def out(tmp_path, monkeypatch):
    """Three pages of report, with two scenes on each."""
    monkeypatch.setitem(report.SCENES_A_PAGE, "text", 2)
    monkeypatch.setattr("emanata.writer.load_writer", lambda model: None)
    written = Line(id="", speaker="Ada", text="Written", generated=True)
    monkeypatch.setattr("emanata.writer.write_lines", lambda *_, **__: [written])
    scenes = [
        Scene(id=name, source=tmp_path / "a.csv", kind="text", lines=[Line(id="0", speaker="Ada", text=text)])
        for name, text in zip(["a", 'b"', "c", "d", "e", "f"], ["Hi", ",\n  {", *"WXYZ"], strict=True)
    ]
    emanata.read(Script(scenes=scenes), tmp_path / "out")
    return tmp_path / "out"


def inodes(out):
    return [(out / "report" / f"{number}.html").stat().st_ino for number in (2, 3)]


def test_an_unedited_script_is_split_without_being_parsed(out, monkeypatch):
    parsed = storage.split(out / "script.json")[1]
    monkeypatch.delattr(storage, "split")
    edition = Edition.load(out / "script.json")
    assert (edition.texts, edition.ids) == (parsed, ["a", 'b"', "c", "d", "e", "f"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_that_keeps_the_layout_is_seen(out, newline):
    path = out / "script.json"
    path.write_text(path.read_text("utf-8").replace('"Hi"', '"Ho"'), "utf-8", newline=newline)
    line = open_script(out).scenes[0].lines[0]
    assert (line.text, line.corrected) == ("Ho", ["text"])


@pytest.mark.parametrize(
    "old, new", [('"cast": {}', '"cast": {'), ("\n ]\n}\n", "\n ]\n}\n]"), ('"id": "c",', "")]
)
def test_a_slip_that_keeps_the_layout_is_reported(out, old, new):
    path = out / "script.json"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(InputError, match=r"script\.json"):
        open_script(out)


def test_a_written_line_redraws_only_its_own_page_of_the_report(out):
    second, third = inodes(out)
    emanata.write(out, "Ada", scene="c", into=out)
    assert (inodes(out)[0] != second, inodes(out)[1]) == (True, third)
    assert "Written" in (out / "report/2.html").read_text("utf-8")
    assert "7 lines" in (out / "index.html").read_text("utf-8")
    assert [line.text for line in Script.load(out).scene("c").lines] == ["W", "Written"]
    assert len(emanata.undo(out).scene("c").lines) == 1


def test_an_edit_on_another_page_reaches_the_report_and_is_a_step_of_its_own(out):
    path = out / "script.json"
    path.write_text(path.read_text("utf-8").replace('"Z"', '"Edited"'), "utf-8")
    emanata.write(out, "Ada", scene="a", into=out)
    assert "Edited" in (out / "report/3.html").read_text("utf-8")
    assert [line.text for line in emanata.undo(out).lines()][::5] == ["Hi", "Edited"]


def test_what_is_saved_while_a_line_is_written_stays(out, monkeypatch):
    def meanwhile(*_, **__):
        script = open_script(out)
        script.scenes[-1].lines[0].text = "Meanwhile"
        Project(out).save(script, Project(out).read(), "read")
        return [Line(id="", speaker="Ada", text="Written", generated=True)]

    monkeypatch.setattr("emanata.writer.write_lines", meanwhile)
    emanata.write(out, "Ada", scene="a", into=out)
    assert {"Written", "Meanwhile"} <= {line.text for line in Script.load(out).lines()}
