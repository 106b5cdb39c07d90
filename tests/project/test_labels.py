"""A person's marks and a model's guesses under a user's own labels."""

import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import emanata
from emanata.export.text import transcript
from emanata.project import Project, cutting, open_script
from emanata.project.changes import Change, Conflict
from emanata.recording.table import load_table
from emanata.script import Label
from tests.project.comics import correct, exported

OUT = Path("out")
GUESS = Label(value="against", confidence=0.4)


@pytest.fixture
def project(pages):
    emanata.read(pages, OUT)
    return Project(OUT)


def mark(value, before=None, name="stance", line="0"):
    after, before = (one and {"value": one} for one in (value, before))
    return [Change(field=f"labels.{name}", scene="1", id=line, before=before, after=after)]


def guessed(script):
    for line in script.lines():
        line.guess("stance", GUESS)
    return script


def guess(project):
    started = project.read()
    project.save(guessed(started.script()), started, "feel")


def first(at=0):
    return open_script(OUT).scenes[0].lines[at]


def test_a_mark_outlasts_guesses_a_new_reading_and_new_words(project, pages):
    project.change(mark("for"))
    guess(project)
    emanata.feel(pages, OUT, rtl=True)
    line = first(1)  # the better reader finds a line above it
    assert line.labels == line.marked == {"stance": Label(value="for")}
    correct(OUT, line=1, text="Other words")
    assert first(1).marked == line.marked


def test_undo_gives_back_the_guess_and_only_another_mark_conflicts(project):
    guess(project)
    undo = project.change(mark("for"))  # from a page that has not seen the guess
    with pytest.raises(Conflict):
        project.change(mark("neither"))
    redo = project.change(undo)
    assert (first().guessed, first().corrected) == ({"stance": GUESS}, [])
    project.change(redo)
    assert first().marked == {"stance": Label(value="for")}


def test_marks_made_and_taken_off_during_a_run_stay_so(project, caplog):
    project.change(mark("for") + mark("yes", name="irony", line="1"))
    started = project.read()
    script = guessed(started.script())
    project.change(mark(None, "for") + mark("for", line="1"))
    project.save(script, started, "feel")
    assert (first().marked, first().corrected) == ({}, [])
    assert {name: one.value for name, one in first(1).marked.items()} == {"irony": "yes", "stance": "for"}
    assert first(2).guessed == {"stance": GUESS}
    assert "two ways" not in caplog.text


def test_two_copies_can_mark_one_line_with_two_labels(project):
    Path("mail").mkdir()
    copy = Path(shutil.copy(OUT / "script.json", "mail/theirs.json"))
    correct(copy, labels={"irony": {"value": 0}})
    project.change(mark("for"))
    emanata.read(copy, OUT)
    assert first().marked == {"stance": Label(value="for"), "irony": Label(value=0)}


def test_new_words_lose_their_guess_until_the_edit_is_undone(project, caplog):
    guess(project)
    undo = project.change([Change(field="text", scene="1", id="0", before=first().text, after="No")])
    emanata.read(OUT, OUT)
    assert (first().labels, first().stale, "lost guessed labels" in caplog.text) == ({}, ["labels"], True)
    project.change(undo)
    assert (first().guessed, first().stale) == ({"stance": GUESS}, [])


def test_guesses_that_a_program_saves_are_no_marks_but_typed_ones_are(project):
    guessed(emanata.read(OUT)).save(OUT)
    assert not any(line.corrected for line in emanata.read(OUT, OUT).lines())
    correct(OUT, labels={"stance": {"value": "for", "confidence": 0.4}})
    correct(OUT, line=1, labels={"stance": {"value": "for", "confidence": 0.9}})
    guess(project)
    assert [first(at).labels["stance"].value for at in range(3)] == ["for", "for", "against"]


def test_a_join_keeps_the_second_lines_mark(project):
    project.change(mark("for", line="1"))
    project.change(cutting.joining_next(project.read().scene(0), "0"))
    assert first().marked == {"stance": Label(value="for")}


def test_every_view_tells_marks_from_guesses(project):
    project.change(mark("<b>for") + mark("loud", name="Speaker"))
    guess(project)
    cells = [[row[f"labels.stance{part}"] for part in ("", ".confidence", ".by")] for row in exported()[:2]]
    assert cells == [["<b>for", "", "person"], ["against", "0.4", "model"]]

    page = BeautifulSoup((OUT / "index.html").read_text(), "html.parser")
    assert page.select_one(".label.marked b").text == "<b>for"
    assert (len(page.select(".label.weak")), page.select(".line .flag")) == (8, [])
    assert "<stance: against (weak guess, 40% sure)>" in transcript(open_script(OUT))

    summary = emanata.stats(OUT).total.labels["stance"]
    assert (summary.lines, summary.marked, summary.weak) == (9, 1, 8)

    (row,) = load_table(*emanata.export_script(OUT, "clips", "clips.csv"))
    assert row.extra == {"stance": "<b>for", "labels.speaker": "loud"}


@pytest.mark.parametrize(
    "given",
    [
        {"labels": {"stance": {"value": "for"}}},
        {"labels": {"stance": {"value": "for", "confidence": 1}}, "corrected": ["labels"]},
    ],
)
def test_a_mark_in_a_script_with_no_history_is_known_for_one(given):
    line = emanata.Line(id="0", text="Yes", **given)
    line.guess("stance", GUESS)
    line.guess("irony", GUESS)
    assert (line.marked, line.guessed) == ({"stance": Label(value="for")}, {"irony": GUESS})
