import pytest

from emanata.errors import InputError
from emanata.recording import RecordingOptions
from emanata.recording.table import Row, is_clip_table, load_table, table_script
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
    with pytest.raises(InputError, match=r"row 1: start \(5\) is past the end.*\n.*row 2: .*b.wav"):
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
