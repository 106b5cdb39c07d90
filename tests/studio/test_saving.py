"""No correction is lost, whatever else happens to the script."""

import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import emanata
from emanata import Script, emotion
from emanata.project import open_script
from emanata.project.changes import Change
from emanata.studio.book import OpenBook
from tests.studio.serving import BALLOONS, change, strip_scene

FIRST = BALLOONS[0][1]


@pytest.fixture
def book(studio):
    return studio.read_pages()


@pytest.fixture
def send(studio, book):
    return lambda *changes: studio.ask("POST", f"{book}/changes", {"changes": changes})


def first_line(studio):
    return studio.script().scenes[0].lines[0]


def test_undo_restores_the_file_exactly(studio, book, send):
    path = studio.folder / "saga/script.json"
    original, scene = path.read_text(), studio.ask("GET", f"{book}/scenes/0").data
    feeling = {"emotions": {}, "top": "sad", "sentiment": 0, "used": []}
    undo = send(
        change("text", FIRST, "half \ud83d"),
        change("feeling", None, feeling, labels=["feeling.top"]),
        change("line", scene["lines"][1], None, line="1"),
        change("line", None, {"id": "4", "text": "NEW"}, line="4", index=1),
        change("order", ["0", "4", "2", "3"], ["4", "0", "2", "3"]),
        change("panels", scene["panels"], [*scene["panels"], {"box": [0, 0, 9, 9]}]),
        change("character", None, {"facts": ["I hum."]}, line="Ada", scene=""),
    ).data["undo"]
    edited = studio.script().scenes[0]
    assert [line.text for line in edited.lines[:2]] == ["NEW", "half \ud83d"]
    assert (edited.corrected, edited.lines[1].corrected) == (
        ["lines", "panels"],
        ["text", "feeling", "feeling.top"],
    )
    assert send(*undo).status == 200
    assert path.read_text() == original


def test_two_tabs_merge_unless_they_change_one_field(studio, send):
    assert send(change("text", FIRST, "ONE")).status == 200
    assert send(change("speaker", "Juno", "Ada")).status == 200
    assert send(change("text", FIRST, "ONE")).status == 200  # sent again after a lost reply
    refusal = send(change("text", FIRST, "TWO"))
    assert (refusal.status, refusal.data["current"]) == (409, "ONE")
    assert (first_line(studio).speaker, first_line(studio).text) == ("Ada", "ONE")


def test_two_studios_saving_at_once_lose_nothing(studio, book):
    def type_into(line):
        own, text = OpenBook(studio.folder / "saga/script.json"), BALLOONS[line][1]
        for _ in range(10):
            own.change([Change(**change("text", text, text := text + "!", line=str(line)))])
        return text

    with ThreadPoolExecutor() as pool:
        texts = list(pool.map(type_into, range(4)))
    assert [line.text for line in studio.script().scenes[0].lines] == texts


def test_a_kill_in_the_middle_of_a_save_leaves_the_last_one(studio, send, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    send(change("text", FIRST, "ONE"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full_disk)  # all is written by now, but nothing is in place
        assert send(change("text", "ONE", "TWO")).status == 503
    assert first_line(studio).text == "ONE"
    assert send(change("text", "ONE", "TWO")).status == 200


@pytest.mark.parametrize("room", [0, 1500, "history", "written", "script.json"])
def test_a_full_disk_during_a_save_loses_nothing(studio, book, send, monkeypatch, room):
    """Writes fail for real past a size, or else at one of the three files that a save replaces."""

    def replace(scratch, path, replace=Path.replace):
        if room in (path.parent.name, path.relative_to(studio.folder / "saga").as_posix()):
            raise OSError(28, "No space left on device")
        return replace(scratch, path)

    send(change("text", FIRST, "ONE"))
    edit, limits = change("text", "ONE", "TWO"), resource.getrlimit(resource.RLIMIT_FSIZE)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]) if isinstance(room, int) else limits)
        try:
            refusal = send(edit)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (refusal.status, refusal.data["error"], first_line(studio).text) == (
        503,
        "The disk is full.",
        "ONE",
    )
    assert not list(studio.folder.rglob("*.part*"))
    studio.stop()
    studio.start()
    assert send(edit, change("speaker", "Juno", "Ada")).status == 200
    assert (first_line(studio).text, first_line(studio).speaker) == ("TWO", "Ada")


def test_the_reply_to_an_edit_does_not_grow_with_the_book(studio):
    def reply_size(title, pages):
        scenes = [strip_scene(studio.folder / f"{number}.png") for number in range(pages)]
        Script(scenes=scenes).save(studio.folder / title / "script.json")
        book = studio.address(title)
        before = studio.ask("GET", book).data
        edit = {"changes": [change("speaker", None, "Ada", line="3")]}
        reply = studio.ask("POST", f"{book}/changes", edit, {"Known-Revision": before["revision"]}).data
        for name, runs in reply["book"]["differences"].items():
            pieces = (
                [json.loads(run)] if isinstance(run, str) else before[name][slice(*run)] for run in runs
            )
            assert [item for piece in pieces for item in piece] == studio.ask("GET", book).data[name]
        return len(json.dumps(reply))

    assert reply_size("long", 60) < reply_size("tiny", 3) + 20


def test_number_keys_stay_with_their_speakers(studio, book, send):
    def seats():
        return studio.ask("GET", book).data["seats"]

    assert seats() == ["Juno", "Bolt", "Jun0"]
    send(change("speaker", None, "Jun0", line="3"))
    assert studio.ask("POST", f"{book}/rename", {"old": "Juno", "new": "bolt"}).data["name"] == "Bolt"
    studio.stop()
    studio.start()
    assert seats() == [None, "Bolt", "Jun0"]
    studio.ask("POST", f"{book}/rename", {"old": "Jun0", "new": "JUN0"})
    assert seats() == [None, "Bolt", "JUN0"]


def test_a_draft_that_is_rewritten_and_undone_is_a_draft_again(studio, send):
    draft, own = (
        {"description": text, "described_by": who} for text, who in (("A.", "model"), ("B.", "person"))
    )
    send(change("panel_words", {}, draft, line="", index=1))
    undo = send(change("panel_words", draft, own, line="", index=1)).data["undo"]
    assert (
        emanata.read(studio.pages, studio.folder / "saga", rtl=True).scenes[0].panels[1].description == "B."
    )
    send(*undo)
    assert studio.script().scenes[0].panels[1].model_dump(include=set(draft)) == draft


def test_reading_again_keeps_corrections_but_not_undone_ones(studio, send):
    send(change("text", FIRST, "ONE"))
    send(*send(change("text", FIRST, "TWO", scene="2")).data["undo"])
    script = emanata.read(studio.pages, studio.folder / "saga", rtl=True)
    assert [(scene.lines[0].text, scene.is_corrected) for scene in script.scenes] == [
        ("ONE", True),
        (FIRST, False),
    ]


def test_a_command_and_the_studio_both_keep_their_work(studio, send, monkeypatch):
    def score_script(script, model, without, score=emotion.score_script):
        score(script, model, without)
        send(change("text", FIRST, "MEANWHILE"), *undo)

    undo = send(change("text", FIRST, "REGRETTED", scene="2")).data["undo"]
    monkeypatch.setattr(emotion, "score_script", score_script)
    emanata.feel(studio.folder / "saga/script.json", studio.folder / "saga")
    first, second = open_script(studio.folder / "saga/script.json").scenes
    assert (first.lines[0].text, first.lines[0].feeling.top, first.lines[0].corrected) == (
        "MEANWHILE",
        "happy",
        ["text"],
    )
    assert (first.lines[1].feeling.top, first.lines[1].corrected) == ("happy", [])
    assert second.lines[0].text == FIRST


def test_a_hand_edit_is_picked_up_and_a_broken_one_is_waited_for(studio, book, send):
    path = studio.folder / "saga/script.json"
    studio.ask("GET", book)
    edited = path.read_text().replace("DESSERT", "DESERT")
    path.write_text(edited[:-9])
    refusal = send(change("text", FIRST, "ONE"))
    assert (refusal.status, path.read_text()) == (503, edited[:-9])
    assert "not valid JSON at line" in refusal.data["error"]
    path.write_text(edited)
    send(change("text", FIRST, "ONE"))
    lines = studio.script().scenes[0].lines
    assert [(line.text[-7:], line.corrected) for line in lines[::2]] == [
        ("ONE", ["text"]),
        ("DESERT!", ["text"]),
    ]


def test_corrections_that_an_editor_saves_over_are_put_back(studio, book, send):
    path = studio.folder / "saga/script.json"
    stale = path.read_text()
    send(change("text", FIRST, "ONE"), change("line", None, {"id": "4", "text": ""}, line="4"))
    send(change("text", "", "NEW", line="4"))
    path.write_text(stale.replace("DESSERT", "DESERT"))
    assert studio.ask("GET", f"{book}/scenes/0").data["lines"][1]["text"] == "ONE"
    assert send().data["book"]["overwritten"] == []
    texts = [line.text for line in studio.script().scenes[0].lines]
    assert (texts[:2], texts[3][-7:]) == (["NEW", "ONE"], "DESERT!")


def test_merging_joins_the_lines_and_the_facts(studio, book):
    studio.ask("POST", f"{book}/cast?name=a.yaml", b"Juno: [I dig.]\nJun0: [I dig., I sigh.]")
    undo = studio.ask("POST", f"{book}/rename", {"old": "Jun0", "new": "Juno"}).data["undo"]
    script = emanata.read(studio.pages, studio.folder / "saga")
    assert {line.speaker for line in script.lines()} == {"Juno", "Bolt", None}
    assert {name: one.facts for name, one in script.cast.items()} == {"Juno": ["I dig.", "I sigh."]}
    studio.ask("POST", f"{book}/changes", {"changes": undo})
    assert sorted(studio.script().cast) == ["Jun0", "Juno"]
