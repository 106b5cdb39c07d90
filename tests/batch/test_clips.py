"""A clip table's recordings are jobs of their own."""

import pytest

import emanata
from emanata import SourceErrors
from emanata.script import Word
from tests.recording.making import at_rate, plain, write_recording


@pytest.fixture
def table(tmp_path, monkeypatch):
    for shade, name in enumerate(("good", "bad")):
        write_recording(tmp_path / f"{name}.mp4", at_rate(lambda _, shade=shade: plain(99 * shade), 0.4))
    (tmp_path / "clips.csv").write_text("file\ngood.mp4\nbad.mp4\n")
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "clips.csv"


@pytest.fixture
def scored(monkeypatch):
    names = []
    monkeypatch.setattr(
        "emanata.emotion.score_script", lambda script, **_: names.extend(one.id for one in script.scenes)
    )
    return names


def test_what_workers_have_watched_is_not_watched_again(table, scored, face_model):
    def watched():
        return {path: path.stat().st_mtime_ns for path in table.parent.glob("cache/features/footage/*/*")}

    script = emanata.read(table)
    emanata.feel(script, workers=1)
    first = watched()
    emanata.feel(script)
    assert len(first) == 2
    assert watched() == first


@pytest.mark.parametrize(
    ("stage", "still_scored"), [("transcribe_rows", ["good", "bad"]), ("line_signals", ["good"])]
)
def test_a_clip_that_fails_keeps_its_row_and_costs_only_itself(
    table, scored, monkeypatch, stage, still_scored
):
    def fail_on_one(scene, *_, **__):
        if scene.id == "bad":
            raise RuntimeError("boom")
        return []

    monkeypatch.setattr(f"emanata.batch.clips.{stage}", fail_on_one)
    with pytest.raises(SourceErrors, match=r"bad\.mp4: unexpected") as raised:
        emanata.feel(table)
    assert [line.id for line in raised.value.script.lines()] == ["0", "1"]
    assert scored == still_scored


def test_clips_are_not_transcribed_for_a_score_without_text(table, scored, monkeypatch):
    monkeypatch.delattr("emanata.batch.clips.transcribe_rows")
    emanata.feel(table, without=["text", "face"])
    assert scored == ["good", "bad"]


def test_a_score_without_the_face_looks_for_none_and_spoils_no_other_reading(table, scored, monkeypatch):
    def read_recording(source, options, frames_dir):
        asked.append(options.faces)
        return emanata.Scene(id=source.stem, source=source, kind="recording")

    asked, video, out = [], table.with_name("good.mp4"), table.with_name("out")
    monkeypatch.setattr("emanata.recording.read_recording", read_recording)
    emanata.feel(video, out, without=["face"])
    emanata.read(video, out)
    emanata.feel(video, out, without=["face"])
    assert asked == [False, True]


def test_leaving_a_part_out_of_a_score_takes_nothing_from_the_folder(table, scored, monkeypatch):
    def transcribe_rows(scene, options):
        scene.lines[0].text, scene.lines[0].words = "Hi", [Word(text="Hi", start=0, end=0.2)]

    def read_recording(source, options, frames_dir):
        face = {"track": 0, "times": [0], "boxes": [(0, 0, 9, 9)]} if options.faces else None
        lines = [emanata.Line(id="0", text="Hi", start=0, end=0.2, face=face)]
        return emanata.Scene(id="film", source=source, kind="recording", lines=lines)

    monkeypatch.setattr("emanata.batch.clips.transcribe_rows", transcribe_rows)
    monkeypatch.setattr("emanata.recording.read_recording", read_recording)
    clips, film, video = table.with_name("clips"), table.with_name("film"), table.with_name("good.mp4")
    emanata.read(table, clips)
    emanata.read(video, film)
    assert [line.text for line in emanata.feel(table, clips, without=["text", "face"]).lines()] == ["Hi"] * 2
    assert next(emanata.feel(video, film, without=["face"], language="fr").lines()).face
