import json

import pytest
from click.testing import CliRunner

from emanata import EmanataError, InputError, Script, export_script
from emanata.batch.output import Output
from emanata.cli import main
from emanata.recording.table import load_table


def test_what_the_script_came_from_is_never_replaced(script, tmp_path):
    Output(tmp_path / "out").write(script)
    (tmp_path / "link.txt").symlink_to(script.scenes[1].source)
    Script(scenes=[]).save(tmp_path / "other.json")
    for name in ("talk.wav", "link.txt", "out/script.json", "out/index.html", "other.json"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match="never replaced"):
            export_script(tmp_path / "out", "text", tmp_path / name, force=True)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(InputError, match="is a file, not a folder"):
        export_script(script, "text", tmp_path / "talk.wav" / "x.txt")


@pytest.mark.parametrize("to, name", [("srt", "talk.srt"), ("csv", "labels.csv")])
def test_a_transcript_or_table_is_replaced_only_by_force(script, tmp_path, to, name):
    script.scenes[1].series = f"{tmp_path.name}/labels"
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="--force"):
        export_script(script, to, tmp_path / name)
    assert "I loved it." in export_script(script, to, tmp_path / name, force=True)[0].read_text("utf-8")


@pytest.mark.parametrize(
    "out, names", [("x.vtt", ["x-talk.vtt", "x-b_c.vtt"]), ("x", ["x/talk.vtt", "x/b_c.vtt"])]
)
def test_a_file_for_each_recording(talk, tmp_path, out, names):
    script = Script(scenes=[talk, talk.model_copy(update={"id": "b/c"})])
    assert export_script(script, "vtt", tmp_path / out) == [tmp_path / name for name in names]
    assert export_script(script, "vtt", tmp_path / "one.vtt", scenes=["b/c"]) == [tmp_path / "one.vtt"]


def test_a_missing_page_stops_only_what_needs_its_pixels(script, tmp_path, caplog):
    (book,) = export_script(script, "cbz", tmp_path / "x.cbz")
    before = book.read_bytes()
    script.scenes[0].source.unlink()
    with pytest.raises(InputError, match="no such file"):
        export_script(script, "cbz", book)
    assert book.read_bytes() == before
    assert export_script(script, "coco", tmp_path / "x.json")[0].is_file()
    assert "strip #1.png: no such file" in caplog.text


@pytest.mark.parametrize(
    "to, options, message",
    [
        ("pdf", {}, "no format 'pdf'"),
        ("srt", {}, "srt is for recordings, and the script has none"),
        ("text", {"art": "clean"}, "has no pictures"),
        ("csv", {"wrap": 42}, "wrap is for"),
        ("cbz", {"font": __file__}, "not a TrueType"),
        ("text", {"scenes": ["nope"]}, "no scene 'nope'"),
    ],
)
def test_requests_that_cannot_be_met(strip, tmp_path, to, options, message):
    with pytest.raises(EmanataError, match=message):
        export_script(Script(scenes=[strip]), to, tmp_path / "x", **options)
    assert not (tmp_path / "x").exists()


def test_the_command_takes_a_hand_edit_as_a_label(talk, tmp_path):
    Output(tmp_path / "out").write(Script(scenes=[talk]))
    path = tmp_path / "out" / "script.json"
    edited = json.loads(path.read_text("utf-8"))
    edited["scenes"][0]["lines"][0]["feeling"]["top"] = "sad"
    path.write_text(json.dumps(edited))
    result = CliRunner().invoke(main, ["export", str(path), "--to", "clips", "-o", f"{tmp_path}/new/"])
    assert result.exit_code == 0 and "Wrote" in result.stderr
    (row,) = load_table(tmp_path / "new" / "talk.csv")
    assert (row.text, row.emotion, row.sentiment) == ("I loved it.", "sad", None)
