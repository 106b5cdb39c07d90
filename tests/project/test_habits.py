"""Ordinary habits, none of which may lose a person's work or put it in the wrong place."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import emanata
from emanata import Character, Feeling, InputError, Line, Script, emotion, recording
from emanata.cli import main
from emanata.project import history, open_script
from tests.project import comics
from tests.project.comics import bind, correct, draw, edit, exported, page_in, sentiment_of, words

pytestmark = pytest.mark.usefixtures("reads")

OUT = Path("out")


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stderr


def first_lines(script):
    return [scene.lines[0].text for scene in script.scenes]


def pages_of(script):
    return [page_in(scene.masked) for scene in script.scenes]


@pytest.mark.parametrize("source, out", [("masked", "."), (".", ".")])
def test_a_users_own_masked_folder_stays_theirs(source, out):
    page = draw(Path("masked/1.png"), 7)
    page.write_bytes(original := page.read_bytes() + b"mine")
    for _ in range(2):
        (scene,) = emanata.read(source, out).scenes
    assert (page.read_bytes(), scene.source, page_in(scene.masked)) == (original, page.absolute(), 7)


def test_a_retouched_clean_page_is_not_replaced(pages):
    retouched = emanata.read(pages, OUT).scenes[0].masked
    retouched.unlink()
    draw(retouched, 99)
    assert pages_of(emanata.read(pages, OUT, rtl=True)) == [1, 2, 3]
    assert page_in(retouched) == 99


def test_a_page_inserted_into_a_book_moves_no_correction():
    emanata.read(book := bind(Path("book.cbz"), 1, 2, 3), OUT)
    correct(OUT, 1, text="Mine")
    bind(book, 1, 9, 2, 3)
    with pytest.raises(InputError, match="has changed since"):
        emanata.export_script(OUT, "cbz", "x.cbz")
    script = emanata.read(book, OUT)
    assert pages_of(script) == [1, 9, 2, 3]
    assert [(scene.id, scene.page) for scene in script.scenes if scene.is_corrected] == [("book-003", 2)]
    assert script.scenes[2].lines[0].text == "Mine"


def test_a_corrected_page_that_leaves_its_book_is_kept_and_never_lettered_into_another(caplog):
    emanata.read(book := bind(Path("book.cbz"), 1, 2, 3), OUT)
    correct(OUT, 1, text="Mine")
    script = emanata.read(bind(book, 1, 3), OUT)
    assert [(scene.id, scene.gone) for scene in script.scenes] == [
        ("book-001", False),
        ("book-002-old", True),
        ("book-002", False),
    ]
    assert pages_of(script) == [1, 2, 3]
    assert "no longer in any source" in caplog.text
    with pytest.raises(emanata.EmanataError, match="no source holds book, page 2"):
        emanata.letter_script(OUT, "lettered/")


@pytest.mark.parametrize("columns", ["text", "video,text"])
def test_a_row_added_on_top_of_a_table_moves_no_correction(columns):
    def write(*rows):
        cells = (f"v,{row}" if "video" in columns else row for row in rows)
        Path("t.csv").write_text("\n".join([columns, *cells]))

    write("Okay.", "I love it.", "Okay.")
    emanata.read("t.csv", OUT)
    correct(OUT, text="Something else", speaker="Ada")
    write("A new row.", "Okay.", "I love it.", "Okay.")
    assert [(line.id, line.speaker, line.text) for line in emanata.read("t.csv", OUT).lines()] == [
        ("0", None, "A new row."),
        ("1", "Ada", "Something else"),
        ("2", None, "I love it."),
        ("3", None, "Okay."),
    ]


@pytest.mark.parametrize("name, scale", [("cover.png", 1), ("2.png", 3), ("cover.png", 3)])
def test_a_page_renamed_or_rescanned_keeps_its_corrections(pages, name, scale):
    emanata.read(pages, OUT)
    correct(OUT, 1, text="Mine", box=[12, 26, 80, 40])
    (pages / "2.png").unlink()
    draw(pages / name, 2, scale)
    script = emanata.read(pages, OUT)
    (scene,) = (scene for scene in script.scenes if scene.is_corrected)
    assert (len(script.scenes), scene.source.name, len(scene.lines)) == (3, name, 3)
    assert (scene.lines[0].text, scene.lines[0].box) == ("Mine", tuple(scale * n for n in (12, 26, 80, 40)))


def test_a_corrected_copy_counts_as_the_script_does(pages):
    emanata.read(pages, OUT)
    correct(copy := Path(shutil.copy(OUT / "script.json", OUT / "fixed.json")), text="Mine")
    correct(OUT, 1, text="Also mine")
    emanata.read(copy, OUT)
    assert first_lines(emanata.read(pages, OUT))[:2] == ["Mine", "Also mine"]


def test_feelings_guesses_and_order_outlive_a_reading(pages, monkeypatch):
    def name_speakers(scenes, **_):
        scenes[0].lines[0].speaker, scenes[0].lines[0].speaker_confidence = "Character 1", 0.8

    monkeypatch.setattr("emanata.comic.speakers.name_speakers", name_speakers)
    felt = emanata.feel(pages, OUT, find_speakers=True)
    assert emanata.read(pages, OUT) == felt
    edit(OUT, lambda data: data["scenes"].reverse())
    draw(pages / "2b.png", 4)
    for _ in range(2):
        assert pages_of(emanata.read(pages, OUT)) == [3, 2, 4, 1]


def test_what_leaves_is_said_and_can_be_added_or_brought_back():
    run("read", bind(Path("one.cbz"), 1, 2), "-o", OUT)
    assert "2 pages left the script (one.cbz)" in run("read", bind(Path("two.cbz"), 3), "-o", OUT)
    run("undo", OUT)
    assert pages_of(Script.load(OUT)) == [1, 2]
    run("undo", OUT, "--redo")
    assert "left" not in run("read", "one.cbz", "-o", OUT, "--add")
    assert pages_of(Script.load(OUT)) == [3, 1, 2]


def test_two_runs_at_once_both_stay(monkeypatch):
    monkeypatch.setattr(emotion, "score_script", lambda *_, **__: emanata.read(draw(Path("2.png"), 2), OUT))
    monkeypatch.setattr("emanata.api.reading._MOST_SCORINGS", 1)
    assert sorted(pages_of(emanata.feel(draw(Path("1.png"), 1), OUT))) == [1, 2]


def test_namesakes_from_two_folders_have_their_own_pictures():
    emanata.read(draw(Path("A/01.png"), 1), OUT)
    assert pages_of(emanata.read(draw(Path("B/01.png"), 2), OUT)) == [2]
    assert pages_of(emanata.undo(OUT)) == [1]
    correct(OUT, text="Mine")
    script = emanata.read("B/01.png", OUT)
    assert {scene.id: page_in(scene.masked) for scene in script.scenes} == {"01": 2, "A-01": 1}


def test_an_editor_that_was_open_during_a_run_undoes_nothing(pages):
    emanata.read(pages, OUT)
    open_in_editor = (OUT / "script.json").read_text()
    emanata.feel(OUT, OUT)
    (OUT / "script.json").write_text(open_in_editor)
    correct(OUT, text="Mine")
    assert [row["feeling"] for row in exported()] == ["", *["happy"] * 8]
    lines = list(emanata.feel(OUT, OUT).lines())
    assert [line.corrected for line in lines] == [["text"], *[[]] * 8]
    assert all(line.feeling.sentiment == sentiment_of(line.text) for line in lines)


def test_a_transcript_and_a_better_reader_reach_all_that_nobody_touched(pages):
    emanata.read(pages / "1.png", OUT)
    correct(OUT, text="Mine")
    edit(OUT, lambda data: data["scenes"][0]["lines"].pop())
    edit(OUT, lambda data: data["scenes"][0]["panels"][1].update(description="A robot weeps."))
    (pages / "1.txt").write_text("1")
    (scene,) = emanata.read(pages / "1.png", OUT, rtl=True).scenes
    assert [(line.id, line.speaker, line.text) for line in scene.lines] == [
        ("3", "Juno", words(1, 0)),
        ("0", "Bolt", "Mine"),
        ("1", "Juno", words(1, 2)),
    ]
    assert (scene.panels[1].description, scene.panels[1].described_by) == ("A robot weeps.", "person")


def test_a_transcript_that_was_given_once_stays_with_its_page(pages, reads):
    Path("words.txt").write_text("1")
    emanata.read(pages / "1.png", OUT, transcripts="words.txt")
    assert [scene.lines[0].speaker for scene in emanata.read(pages, OUT).scenes] == ["Bolt", None, None]
    assert reads == ["1.png", "2.png", "3.png"]


def test_subtitles_that_cut_the_speech_otherwise_keep_each_correction(heard):
    emanata.read("a.wav", OUT)
    correct(OUT, 0, 0, speaker="Ada")
    correct(OUT, 0, 1, text="Are you now?")
    heard[:] = [(0, 1.4, "Jo", "I am"), (1.4, 2.6, "Jo", "so happy"), (2.6, 4, "Jo", "to be home.")]
    heard += [(5.1, 7.2, "Bo", "Are you?"), (8, 9, "Jo", "Yes!")]
    lines = emanata.read("a.wav", OUT, speakers=2).lines()
    assert [(line.speaker, line.text) for line in lines] == [
        *(("Ada", text) for text in ("I am", "so happy", "to be home.")),
        ("Bo", "Are you now?"),
        ("Jo", "Yes!"),
    ]


def test_unnamed_voices_of_two_recordings_never_share_a_label(heard):
    def labels(script):
        return [line.speaker[-1] for line in script.lines()]

    assert labels(emanata.read(["a.wav", "b.wav"])) == list("121343")
    emanata.read("b.wav", OUT)
    correct(OUT, 0, 2, speaker="Speaker 2")
    assert labels(emanata.read(["a.wav", "b.wav"], OUT)) == list("343122")
    assert labels(emanata.read(["a.wav", "b.wav"], OUT, speakers=2)) == list("343122")


def test_an_added_recording_takes_new_numbers_and_an_alias_names_one_voice(heard):
    def speakers(script):
        return [line.speaker.removeprefix("Speaker ") for line in script.lines()]

    cast = {"Ada": Character(aliases=["Speaker 1"]), "Bo": Character(aliases=["Speaker 4"])}
    expected = ["Ada", "2", "Ada", "3", "Bo", "3"]
    assert speakers(emanata.read(["a.wav", "b.wav"], cast=cast)) == expected
    emanata.read("a.wav", OUT, cast=cast)
    assert speakers(emanata.read("b.wav", OUT, add=True)) == expected
    assert speakers(emanata.read(["a.wav", "b.wav"], OUT)) == expected


def test_a_feeling_never_goes_out_with_other_words(pages, caplog):
    script = emanata.feel(pages / "1.png", OUT)
    correct(OUT, text="Mine")
    script.scenes[0].lines[0].text = "Mine"
    for source in (OUT, script):
        assert [(row["feeling"], row["stale"]) for row in exported(source)[:2]] == [
            ("", "feeling"),
            ("happy", ""),
        ]
    emanata.read(pages / "1.png", OUT)
    assert "`emanata feel` scores them again" in caplog.text
    line = emanata.feel(OUT, OUT).scenes[0].lines[0]
    assert (line.feeling.sentiment, line.stale) == (sentiment_of("Mine"), [])


def test_words_corrected_while_feel_runs_are_scored_too(pages, monkeypatch):
    def score_script(script, model, without):
        comics.score_script(script, model, without)
        if script.scenes[0].lines[0].text != "Mine":
            correct(OUT, text="Mine")

    emanata.read(pages, OUT)
    monkeypatch.setattr(emotion, "score_script", score_script)
    emanata.feel(OUT, OUT)
    assert Script.load(OUT).scenes[0].lines[0].feeling.sentiment == sentiment_of("Mine")


@pytest.mark.parametrize(
    ("first", "label"),
    [
        (emanata.read, Feeling(emotions={}, top="sad", sentiment=0, used=[]).model_dump()),
        (emanata.read, {"top": "sad"}),
        (emanata.feel, {"top": "sad"}),
    ],
)
def test_a_label_on_the_emotion_leaves_the_sentiment_to_the_model(pages, first, label):
    first(pages, OUT)
    correct(OUT, feeling=label)
    assert [exported()[0][name] for name in ("feeling", "score_sentiment")] == ["sad", ""]
    for _ in range(2):
        line = emanata.feel(pages, OUT).scenes[0].lines[0]
        assert (line.feeling.top, line.feeling.sentiment) == ("sad", sentiment_of(line.text))


@pytest.mark.parametrize("to, name", [("text", "tr/1.txt"), ("cbz", "other.cbz")])
def test_an_export_replaces_only_its_own_unchanged_file(pages, to, name):
    emanata.read(pages / "1.png", OUT)
    (path := Path(name)).parent.mkdir(exist_ok=True)
    path.write_text("mine")
    for _ in range(2):
        before = path.read_bytes()
        with pytest.raises(InputError, match="--force"):
            emanata.export_script(OUT, to, path)
        assert path.read_bytes() == before
        emanata.export_script(OUT, to, path, force=True)
        emanata.export_script(OUT, to, path)
        path.write_bytes(path.read_bytes() + b"a note of mine")


def test_a_folder_moved_alone_finds_its_sources_or_says_that_it_cannot(pages, caplog):
    emanata.read(pages, OUT)
    Path("far").mkdir()
    moved = OUT.rename("far/out")
    assert all(scene.source.is_file() for scene in emanata.read(moved, moved).scenes)
    assert not caplog.text
    shutil.rmtree(pages)
    emanata.read(moved, moved)
    assert "3 pages cannot be shown" in caplog.text


def test_a_persona_fact_reads_nothing_again_and_an_alias_does(pages, reads):
    for character in (Character(facts=["I hum."]), Character(facts=["I sing."]), Character(aliases=["A"])):
        assert emanata.read(pages / "1.png", OUT, cast={"Ada": character}).cast["Ada"] == character
    assert len(reads) == 2


def test_a_rename_holds_for_later_pages_and_one_line_set_right_is_no_rename(pages):
    for page in (1, 2, 3):
        (pages / f"{page}.txt").write_text(str(page))
    emanata.read(pages / "1.png", OUT)
    (OUT / "script.json").write_text((OUT / "script.json").read_text().replace('"Bolt"', '"Nut"'))
    correct(OUT, 0, 1, speaker="Ada")
    speakers = [line.speaker for line in emanata.read(pages, OUT).lines()]
    assert speakers == ["Nut", "Ada", "Nut", *["Nut", "Juno", "Nut"] * 2]


def test_a_written_line_remembers_the_one_that_it_replaced(pages, monkeypatch):
    monkeypatch.setattr("emanata.writer.load_writer", lambda model: None)
    written = Line(id="", speaker="Ada", text="Written", generated=True)
    monkeypatch.setattr("emanata.writer.write_lines", lambda *_, **__: [written])
    emanata.read(pages, OUT)
    correct(OUT, speaker="Juno")
    before = open_script(OUT).scenes[0].lines[0]
    for _ in range(2):
        emanata.write(OUT, "Ada", scene="1", after=0, into=OUT, replace=True, pictures=False)
    lines = emanata.read(pages, OUT, rtl=True).scenes[0].lines
    assert (len(lines), lines[1].text, lines[1].speaker, lines[1].replaced) == (4, "Written", "Ada", before)


def test_undo_takes_back_an_edit_by_hand_and_a_broken_script(pages):
    first = emanata.read(pages, OUT)
    correct(OUT, text="Mine")
    assert emanata.undo(OUT) == first
    assert first_lines(emanata.undo(OUT, redo=True))[0] == "Mine"
    (OUT / "script.json").write_text("{oops")
    assert first_lines(emanata.undo(OUT))[0] == "Mine"
    assert (OUT / "script-broken.json").read_text() == "{oops"
    assert emanata.undo(OUT) == first
    with pytest.raises(InputError, match="nothing more to undo"):
        emanata.undo(OUT)


def test_the_history_is_bounded(pages, monkeypatch):
    monkeypatch.setattr(history, "MOST_STEPS", 3)
    for number in range(6):
        emanata.read(pages, OUT, series=str(number))
    assert len(list((OUT / ".emanata/history").iterdir())) == 3
    assert emanata.undo(OUT).scenes[0].series == "4"


def test_a_run_ends_with_an_account_in_which_like_faults_are_counted(pages):
    (pages / "notes.xyz").write_text("x")
    (pages / "2.txt").write_text("another page")
    draw(pages / "_thumbnail.png", 9)
    for number in range(10):
        (pages / f"bad{number}.png").write_text("not a picture")
    rows = CliRunner().invoke(main, ["read", "p", "-o", "out"]).stderr.splitlines()
    assert rows[1:5] == [
        "Read 3 sources. The script holds 3 pages with 9 lines.",
        "warning: 1 file not used (as a transcript it matched nothing): 2.txt",
        "warning: 1 file not used (a thumbnail): _thumbnail.png",
        "warning: 1 file not used (not a comic, recording or transcript): notes.xyz",
    ]
    assert len(rows) == 9 and rows[-1].startswith("error: 7 more like this")
    assert "notes.xyz" in (OUT / "index.html").read_text("utf-8")


def test_the_account_gives_each_unused_file_its_true_reason(pages):
    Path("elsewhere").mkdir()
    (pages / "more").symlink_to(Path("elsewhere").absolute())
    for name in ("bad.png", "bad.txt", "script.rtf"):
        (pages / name).write_text("x")
    said = CliRunner().invoke(main, ["read", "p", "-o", "out"]).stderr
    assert "(its source could not be read): bad.txt" in said
    assert "(a link to a folder counts only if it is named itself): more" in said
    assert "saved as text, .docx or SRT): script.rtf" in said
    assert "--transcripts, --rtl had no effect" in run("read", OUT, "-o", OUT, "--transcripts", "p", "--rtl")
    assert "no effect" not in run("read", OUT, "-o", OUT)


def test_the_account_of_subtitles(heard, monkeypatch):
    hear = recording.read_recording
    for name in ("a.srt", "a.de.srt"):
        Path(name).write_text("x")
    used = {"transcripts": [Path("a.srt").absolute()]}
    monkeypatch.setattr(recording, "read_recording", lambda *given: hear(*given).model_copy(update=used))
    assert "a.srt" not in run("read", "a.wav", "a.srt", "-o", OUT)
    said = run("read", ".", "-o", OUT)
    assert "(another transcript was chosen): a.de.srt" in said
    assert "a.srt gave its lines to 2 recordings (a.wav, b.wav)" in said
    with pytest.raises(InputError, match="give this with --transcripts"):
        emanata.read("a.srt")


def test_a_source_that_fails_for_now_keeps_its_scenes(pages):
    emanata.feel(pages, OUT)
    (pages / "2.png").write_text("half copied")
    with pytest.raises(emanata.SourceErrors) as raised:
        emanata.read(pages, OUT)
    assert pages_of(raised.value.script) == [1, 2, 3]
