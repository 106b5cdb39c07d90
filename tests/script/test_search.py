import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import emanata
from emanata import Character, EmanataError, Line, Panel, Scene, Script, SearchErrors
from emanata.cli import main
from emanata.script.search import Phrase, PhraseMatch


@pytest.mark.parametrize(
    ("phrase", "text", "edits"),
    [
        ("black and white", "A BLACK-AND-WHITE SET", 0),
        ("something", "SOME- THING ELSE", 0),
        ("dont go", "DON’T... GO!", 0),
        ("deja vu", "DÉJÀ VU", 0),
        ("strasse", "Straße", 0),
        ("rummage sale", "LADIES RUMMACE SALE", 1),
        ("it was magnificent", "T WAS MAGNIFICENT.", 1),
        ("cowboy trunk", "THE C0WB0YTRUNK", 2),
        ("gold", "G0LD!", 1),
        ("house", "TWO HOUSES", 1),
        ("夢の中", "ここは夢の中です", 0),
        ("마법", "마법을 써", 0),
        ("house", "A HORSE", None),
        ("cat", "BASIC ATTACK, EDUCATION, CUT", None),
        ("1984", "IN 1985", None),
        ("123456", "123457", None),
        ("रात", "रीत", None),
        ("cowboy trunk", "THE COWBOY HAT", None),
    ],
)
def test_what_counts_as_the_phrase(phrase, text, edits):
    expected = [] if edits is None else [PhraseMatch(1, 1, edits)]
    assert Phrase(phrase, real_words={"horse", "houses"}).find(["SO.", text, "WELL?"]) == expected
    assert bool(Phrase(phrase, exact=True).find([text])) == (edits == 0)


def test_a_phrase_runs_on_from_balloon_to_balloon_but_a_word_does_not():
    assert Phrase("so be it").find(["WELL, SO...", "...BE IT."]) == [PhraseMatch(0, 1, 0)]
    assert Phrase("nowhere").find(["NOW!", "HERE!"]) == []


@given(st.text("abc", min_size=10, max_size=30), st.data())
def test_one_misread_letter_in_five_is_always_found(word, data):
    letters = list(word)
    for _ in range(len(word) // 5):
        at = data.draw(st.integers(0, len(letters) - 1))
        letters[at : at + data.draw(st.integers(0, 1))] = data.draw(st.sampled_from(["", "x"]))
    assert Phrase(word).find([f"zzzzzzzz {''.join(letters)} zzzzzzzz"])


@pytest.fixture
def shelf(tmp_path):
    lines = [
        Line(id="0", speaker="Ada", text="MY COWBOY TRUMK!", panel=0, translations={"fr": "Ma malle !"}),
        Line(id="1", speaker="Bo Quill", text="WHOSE\x1b COWBOY-TRUNK?", panel=0),
    ]
    panels = [Panel(description="Ada opens a chest.", described_by="model")]
    page = Scene(id="a-005", source="Lunch.cbz", kind="comic", page=4, lines=lines, panels=panels)
    Script(scenes=[page], cast={"Ada": Character(aliases=["Boss"])}).save(tmp_path / "a" / "script.json")
    Script(scenes=[page]).save(tmp_path / "a" / ".emanata" / "written" / "script.json")
    said = [Line(id="0", speaker="Ada", text="A cowboy trunk.", start=62.5, end=64)]
    Script(scenes=[Scene(id="talk", source="talk.wav", kind="recording", lines=said)]).save(
        tmp_path / "b" / "c" / "script.json"
    )
    return tmp_path


def test_the_command_gives_the_page_or_time_with_exact_matches_first(shelf, monkeypatch):
    monkeypatch.chdir(shelf)
    assert CliRunner().invoke(main, ["search", "a", ".", "cowboy trunk"]).stdout.splitlines() == [
        "a: Lunch, Page 5, panel 1: Bo Quill: WHOSE COWBOY-TRUNK?",
        "b/c: talk, 1:02.5: Ada: A cowboy trunk.",
        "a: Lunch, Page 5, panel 1: Ada: MY COWBOY TRUMK! (near)",
    ]
    result = CliRunner().invoke(main, ["search", "a", "b", "cowboy trunk", "--speaker", "ada", "--json"])
    found = [(one["page"], one["start"], one["edits"]) for one in json.loads(result.stdout)["matches"]]
    assert found == [(None, 62.5, 0), ("5", None, 1)]
    result = CliRunner().invoke(main, ["search", "a", "zeppelin"])
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Nothing found.\n")


def test_speakers_translations_and_descriptions(shelf, caplog):
    def found(phrase, **options):
        return [(one.line, one.kind) for one in emanata.search(shelf / "a", phrase, **options)]

    assert found("", speaker="boss") == found("malle") == [("0", "speech")]
    assert found("", speaker="quill") == found("trunk", speaker="Bo Quil") == [("1", "speech")]
    assert found("chest") == [(None, "draft description")] and not found("chest", speaker="Ada")
    assert not caplog.text and not found("trunk", speaker="Cy") and "nobody called Cy" in caplog.text


def test_a_bad_folder_costs_only_itself(shelf):
    (shelf / "empty").mkdir()
    (shelf / "b" / "script.json").write_text('{"format": "emanata.script", "scenes": [3, {"lines": 3}]}')
    with pytest.raises(SearchErrors) as failure:
        emanata.search([shelf / "empty", shelf / "b", shelf / "missing"], "trunk")
    assert (len(failure.value.errors), len(failure.value.matches)) == (3, 1)
    for phrase in ("", "?!", "a" * 501):
        with pytest.raises(EmanataError, match="phrase"):
            emanata.search(shelf / "a", phrase)
