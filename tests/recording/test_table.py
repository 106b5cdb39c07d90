import pytest

from emanata.errors import EmanataError, InputError
from emanata.recording import RecordingOptions
from emanata.recording.table import Row, columns_by_table, is_clip_table, load_table, table_script
from tests.recording.making import tone, write_recording

CLEAN = """text,start,end,emotion,sentiment,happy,angry,split
"No, café.",0.5,61.5,angry,-1.5,0,0.67,valid
Yes,,,happy,,1,,test
"""
ROWS = [
    Row(0, None, "No, café.", 0.5, 61.5, None, None, "valid", "angry", {"happy": 0, "angry": 0.67}, -1.5),
    Row(1, text="Yes", split="test", emotion="happy", emotions={"happy": 1}),
]
SPREADSHEET = (
    "sep=;\r\nMy clips;;\r\nText; Start;End;Emotion;Sentiment;Joy;Anger;Split;\r\n"
    "No, café.;0,5;1:01,5;Anger;-1,5;FALSE;0,67;Dev;\r\n;;;;;;;;\r\n Yes ;;;joy;N/A;TRUE;;Test\r\n"
)


def table(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "clips.csv"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("text", [CLEAN, SPREADSHEET, SPREADSHEET.replace(";", "\t")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheet_reads_as_the_clean_table(tmp_path, text, encoding):
    assert load_table(table(tmp_path, text, encoding)) == ROWS


def test_every_bad_row_is_listed(tmp_path):
    text = "file,text,start,end,emotion,sentiment\n,ok\ngone.wav,a\n,b,2,1\n\n"
    text += ",c,x,,smug,9\n,Well, no,,,,,really\n"
    with pytest.raises(InputError) as raised:
        load_table(table(tmp_path, text))
    heading, *rows = str(raised.value).splitlines()
    assert heading.endswith("clips.csv: 4 rows cannot be used:")
    assert rows[0].strip() == "row 1 (line 3): file 'gone.wav' does not exist"
    assert "end (1) is before start (2)" in rows[1]
    assert all(cause in rows[2] for cause in ("line 6", "start 'x'", "emotion 'smug'", "sentiment '9'"))
    assert "more cells than the header" in rows[3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "'file' or 'text'"),
        ("text\n", "no rows"),
        ('text,end\na,"1,300"\n', "may be thousands or a decimal"),
        ("text,speaker,emotion\nHi,Ada,\nWell, no,Bo,\n", "line 3.*more cells than the header"),
        ("text,joy,happy\na,1,0\n", "2 columns are named 'happy'"),
        ('text,speaker\n"Hello,Ada\nBye,Bo\n', "line 2: a quote is not closed"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_table(table(tmp_path, text))


def test_a_separator_may_end_every_row(tmp_path):
    assert load_table(table(tmp_path, CLEAN.replace("valid", "valid,").replace("test", "test,"))) == ROWS


def test_nan_is_a_name(tmp_path):
    rows = load_table(table(tmp_path, "text,speaker\na,Nan\nb,Na\nc,NaN\nd,NA\n"))
    assert [row.speaker for row in rows] == ["Nan", "Na", None, None]


def test_without_labels_they_are_neither_read_nor_checked(tmp_path):
    path = table(tmp_path, "text,emotion,happy,sentiment,age\nNA,smug,lots,9,51\n")
    assert load_table(path, labels=False) == [Row(0, text="NA", extra={"age": "51"})]


def test_rows_share_a_scene_only_by_file_or_video(tmp_path):
    (tmp_path / "clips").mkdir()
    write_recording(tmp_path / "clips" / "a.wav", audio=tone(3))
    text = "file,start,video,speaker,text\nclips\\a.wav,2,,,late\nclips/a.wav,1,,Ada,early\n"
    text += ",,v,,x\n,,,,y\n,,v,,z\n,,,Bo,\n"
    path = table(tmp_path, text)
    scenes = table_script(path, load_table(path)).scenes
    assert [(scene.id, scene.kind, [line.id for line in scene.lines]) for scene in scenes] == [
        ("a", "recording", ["1", "0"]),
        ("v", "text", ["2", "4"]),
        ("row-3", "text", ["3"]),
        ("row-5", "text", ["5"]),
    ]
    assert (scenes[0].duration, scenes[0].lines[0].speaker, scenes[1].lines[0].video) == (3, "Ada", "v")


def test_files_are_checked_before_any_is_transcribed(tmp_path):
    write_recording(tmp_path / "a.wav", audio=tone(1))
    (tmp_path / "b.wav").write_text("not sound")
    path = table(tmp_path, "file,start\na.wav,0\na.wav,5\nb.wav,0\n")
    with pytest.raises(InputError, match=r"row 1 \(line 3\): start \(5\) is past the end.*\n.*row 2 .*b.wav"):
        table_script(path, load_table(path), RecordingOptions(speech_model=str(tmp_path)))


def test_the_mmsa_layout(tmp_path):
    for video in ("-abc", "007"):
        (tmp_path / "Raw" / video).mkdir(parents=True)
        write_recording(tmp_path / "Raw" / video / "01.mp4", audio=tone(0.5))
    assert not is_clip_table(tmp_path)
    (tmp_path / "label.csv").write_text(
        "video_id,clip_id,text,label,annotation,mode\n-abc,01,GOOD,2.4,Positive,train\n007,01,BAD,-1,Negative,test\n"
    )
    assert is_clip_table(tmp_path)
    rows = load_table(tmp_path)
    assert [(row.video, row.sentiment, row.split) for row in rows] == [
        ("-abc", 2.4, "train"),
        ("007", -1, "test"),
    ]
    assert rows[1].file == tmp_path / "Raw" / "007" / "01.mp4"
    assert [scene.id for scene in table_script(tmp_path, rows).scenes] == ["-abc-01", "007-01"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (CLEAN.replace("split\n", "split\n,(s),seconds,,-3 to 3,,,\n"), "line 2 is taken for a row of units"),
        (CLEAN.replace("split\n", "split\n,-,-,,-,-,-,\n"), "line 2 is taken for a row of units"),
        (CLEAN.replace("split\n", "split\n,,,,-,,,\n"), "line 2 is taken for a row of units"),
        (CLEAN.replace("split\n", "split\n,,,,(points),,,\n"), "line 2 is taken for a row of units"),
        (CLEAN + ",,,Total,-1.5,1,0.67,\n", "line 4 is taken for a row of totals"),
        (CLEAN + "TOTAL,0.5,61.5,,-1.5,1,0.67,\nMean:,,,,,0.5,,\n", "line 5 is taken for a row of totals"),
        (CLEAN.replace("start,end", "Start (s),end_seconds"), ""),
        (f"```csv\n{CLEAN}```\n", ""),
    ],
)
def test_units_and_totals_are_not_utterances(tmp_path, caplog, text, warning):
    assert load_table(table(tmp_path, text)) == ROWS
    assert warning in caplog.text


@pytest.mark.parametrize("last", ["Total", "Total,70,71", "Max,,,happy,1", "Mean,,,,-2"])
def test_somebody_may_say_total(tmp_path, last):
    assert load_table(table(tmp_path, CLEAN + last))[-1].text == last.split(",")[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("text,start (ms)\na,1500\n", "start is in ms"),
        ("text,end\n,frames\na,1500\n", "line 2: end is in frames"),
        ("text;start;end\na;0,5;2\nb;1.300;1.302\n", "start '1.300' may be thousands"),
        ("text\tstart\tend\na\t0.5\t1,302\n", "end '1,302' may be thousands"),
        ("text,video\na,#NAME?\n", "video '#NAME.' is a spreadsheet's error"),
        ("text,start\na," + "9" * 400 + ":00\n", "is not a number"),
    ],
)
def test_a_value_that_would_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_table(table(tmp_path, text))


@pytest.mark.parametrize("times", ["1.300;2.125", "1,300;2,125", "1.300;2.5", "1,300;2,5"])
def test_three_decimals_are_not_thousands(tmp_path, times):
    assert load_table(table(tmp_path, f"text;start;end\na;{times}\n"))[0].start == 1.3


@pytest.mark.parametrize(
    "texts", [['"Hi," I said', "b"], ['"Open', "b", 'shut"'], ['"Open', "b"], ['"Hi"', 'a 12" single']]
)
def test_quotes_between_tabs_are_text_unless_a_spreadsheet_wrote_them(tmp_path, texts):
    for written in (texts, ['"' + text.replace('"', '""') + '"' for text in texts]):
        path = table(tmp_path, "text\tspeaker\n" + "".join(f"{text}\tAda\n" for text in written))
        assert [(row.text, row.speaker) for row in load_table(path)] == [(text, "Ada") for text in texts]


def test_a_cell_between_tabs_may_hold_a_line_break(tmp_path):
    assert load_table(table(tmp_path, 'text\tend\n"a\nb"\t2\n')) == [Row(0, text="a b", end=2)]


def test_the_guard_against_formulas_is_not_text(tmp_path):
    assert [row.text for row in load_table(table(tmp_path, "text\n'- Yes\n'Tis\n"))] == ["- Yes", "'Tis"]


def test_speakers_spelt_two_ways_are_pointed_out(tmp_path, caplog):
    rows = load_table(table(tmp_path, "text,speaker\na,Zoë\nb,Zoe\u0308\nc,ZOË\n"))
    assert [row.speaker for row in rows] == ["Zoë", "Zoë", "ZOË"]
    assert "'Zoë' and 'ZOË' are taken for two people" in caplog.text


def test_a_text_that_a_spreadsheet_spoilt_costs_only_itself(tmp_path, caplog):
    rows = load_table(table(tmp_path, "text,emotion\nHello,happy\n#ERROR!,sad\n"))
    assert [row.text for row in rows] == ["Hello", None]
    assert "first on line 3" in caplog.text


PUBLISHED = """Sr No.,Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,StartTime,EndTime
1,Look out!,Ada,fear,negative,7,"00:01:02,500","0:01:04,000"
2,Thanks.,Bo,joy,Positive,7,"00:01:05,000","00:01:06,250"
"""


@pytest.mark.parametrize("title", ["", "Transcript\n"])
def test_columns_are_found_by_their_usual_names(tmp_path, caplog, title):
    caplog.set_level("INFO")
    rows = load_table(table(tmp_path, title + PUBLISHED))
    assert [(row.text, row.video, row.start, row.end, row.emotion, row.sentiment) for row in rows] == [
        ("Look out!", "7", 62.5, 64, "fear", -1),
        ("Thanks.", "7", 65, 66.25, "happy", 1),
    ]
    assert all(
        words in caplog.text for words in ("'utterance' as text", "not read: 'sr_no.'", "only its sign")
    )
    assert ("taken for a title" in caplog.text) == bool(title)


def test_a_total_under_other_headings_is_no_utterance(tmp_path):
    rows = load_table(table(tmp_path, "Sentence,Polarity\nGood,2\nBad,-1\nTotal,1\n"))
    assert [(row.text, row.extra["polarity"]) for row in rows] == [("Good", "2"), ("Bad", "-1")]


def test_a_usual_name_counts_only_if_the_cells_bear_it_out(tmp_path, caplog):
    caplog.set_level("INFO")
    (row,) = load_table(table(tmp_path, "sentence,path,label,mode\nHi,gone.wav,2,minor\n"))
    assert (row.text, row.file, row.emotion, row.sentiment, row.split) == ("Hi", None, None, None, None)
    assert "'path' are not there" in caplog.text and "not read: 'path', 'label', 'mode'" in caplog.text
    (row,) = load_table(table(tmp_path, "sentence,path,label,mode\nHi,clips.csv,joy,dev\n"))
    assert (row.file.name, row.emotion, row.split) == ("clips.csv", "happy", "valid")
    rows = load_table(table(tmp_path, PUBLISHED.replace("00:01:05", "00:00:05")))
    assert [row.start for row in rows] == [None, None]


def test_columns_may_be_named(tmp_path):
    path = table(tmp_path, "What Was Said,sentiment,speaker,from_ms\nHi,joy,Ada,1500\n")
    with pytest.raises(InputError, match=r"this has 'what_was_said', .* --column text="):
        load_table(path)
    columns = {"Text": "What was said", "emotion": "sentiment", "speaker": ""}
    (row,) = load_table(path, columns=columns)
    assert (row.text, row.emotion, row.sentiment, row.speaker) == ("Hi", "happy", None, None)
    for wrong, cause in (
        ({"video": "scene"}, "has no column 'scene'"),
        ({"start": "from_ms"}, "start is in ms"),
        ({"words": "speaker"}, "'words' is none of our columns"),
    ):
        with pytest.raises(EmanataError, match=cause):
            load_table(path, columns=columns | wrong)


def test_one_mapping_serves_several_tables(tmp_path):
    ours, theirs = table(tmp_path, CLEAN), tmp_path / "theirs.csv"
    theirs.write_text("said\nHi\n")
    assert columns_by_table([ours, theirs], {"text": "said"}) == {ours: {}, theirs: {"text": "said"}}
    with pytest.raises(InputError, match="none has a column 'who'"):
        columns_by_table([ours, theirs], {"text": "said", "speaker": "who"})


def test_like_faults_are_counted(tmp_path):
    text = "text,emotion,start\n" + "a,smug,1\nb,coy,2\n" * 200 + "c,sad,x\n"
    with pytest.raises(InputError) as raised:
        load_table(table(tmp_path, text))
    heading, emotions, start = str(raised.value).splitlines()
    assert heading.endswith("401 rows cannot be used:")
    assert emotions.endswith("(399 more like it: lines 3, 4, 5, 6, 7, …, with 'coy')")
    assert start.strip() == "row 400 (line 402): start 'x' is not a number"


def test_a_row_with_nothing_to_score_is_named(tmp_path, caplog):
    assert len(load_table(table(tmp_path, CLEAN + ",,,sad\n"))) == 3
    assert "1 of its rows cannot be scored, for want of a file or a text: line 4" in caplog.text
