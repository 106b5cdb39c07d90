import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from emanata import Script
from emanata.cli import main
from emanata.demo import SAMPLES


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    result = run("demo", "-o", out)
    assert result.exit_code == 0, result.output
    return out


def test_help_imports_no_model_runtime():
    command = [sys.executable, "-X", "importtime", "-m", "emanata", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "emanata.cli" in imported
    assert not imported & {"torch", "transformers", "onnxruntime"}
    assert all(name in result.stdout for name in ("demo", "read", "feel", "write", "corpus", "train", "eval"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.png", None, "no such file"),
        ("empty.mp4", b"", "empty"),
        ("cut.png", (SAMPLES / "strip.png").read_bytes()[:9000], "truncated"),
        ("cut.mp4", b"\0\0\0\x18ftypmp42", "truncated"),
        ("notes.docx", b"words", "unsupported"),
        ("script.json", b"[]", "not an Emanata script"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("command", ["read", "feel", "write"])
def test_bad_input_gets_one_line(tmp_path, command, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    result = run(
        command, tmp_path / name, *(["--as", "Ada"] if command == "write" else ["-o", tmp_path / "out"])
    )
    (message,) = result.output.splitlines()
    assert result.exit_code == 1
    assert message.startswith(f"error: {tmp_path / name}: ")
    assert cause in message
    assert not (tmp_path / "out/script.json").exists()


def test_the_good_files_are_written_when_one_fails(tmp_path):
    result = run("read", SAMPLES / "strip.png", tmp_path / "gone.png", "-o", tmp_path)
    assert result.exit_code == 1
    assert "gone.png: no such file" in result.stderr
    assert "Bolt: Every hour, all week!" in result.stdout
    assert (tmp_path / "index.html").is_file()


def test_the_demo_runs_every_stage(demo):
    strip, clip = Script.load(demo / "script.json").scenes
    assert [(line.speaker, line.panel, line.generated) for line in strip.lines] == [
        ("Juno", 0, False),
        ("Bolt", 0, False),
        ("Juno", 1, False),
        ("Bolt", 2, False),
        ("Juno", 2, True),
    ]
    assert "happy to be home" in clip.lines[0].text
    assert all(line.feeling.used == ["text", "voice"] for line in clip.lines)
    assert clip.lines[0].feeling.sentiment > clip.lines[-1].feeling.sentiment
    assert "timeline" in (demo / "index.html").read_text(encoding="utf-8")


def test_write_prints_json(demo):
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    options = ["--scene", "strip", "--after", 3, "-n", 2, "--seed", 0, "--model", model, "--json"]
    lines = json.loads(run("write", demo / "script.json", "--as", "robot", *options).stdout)["lines"]
    assert [line["speaker"] for line in lines] == ["Bolt", "Bolt"]
    assert lines[0]["text"] != lines[1]["text"]


def test_an_unknown_scene_names_the_file_and_the_scenes(demo):
    result = run("write", demo / "script.json", "--as", "Juno", "--scene", "nope")
    assert result.output == f"error: {demo / 'script.json'}: no scene 'nope' (the scenes are: strip, clip)\n"


def test_feel_keeps_a_feeling_set_by_hand(demo, tmp_path):
    assert run("feel", demo / "script.json", "-o", tmp_path, "--without", "voice").exit_code == 0
    script = Script.load(tmp_path / "script.json")
    assert script.scene("clip").lines[0].feeling.used == ["text"]
    script.scene("clip").lines[0].feeling.sentiment = -3
    script.save(tmp_path / "script.json")
    run("feel", tmp_path / "script.json", "-o", tmp_path)
    first, second, *_ = Script.load(tmp_path / "script.json").scene("clip").lines
    assert (first.feeling.sentiment, second.feeling.used) == (-3, ["text", "voice"])


def test_corpus_prints_its_tables(demo, tmp_path):
    result = run("corpus", demo / "script.json", "-o", tmp_path)
    assert "| Utterances" in result.stdout
    assert len((tmp_path / "train.jsonl").read_text().splitlines()) == 2


def test_a_real_page_with_its_transcript(data, tmp_path):
    comic = data / "comics" / "pepper-carrot"
    run("read", comic / "pages/E03P01.jpg", "--transcripts", comic / "transcripts", "-o", tmp_path)
    (scene,) = Script.load(tmp_path / "script.json").scenes
    said = [f"{line.speaker}: {line.text}" for line in scene.dialogue]
    assert said == (comic / "transcripts/E03P01.txt").read_text().splitlines()
    assert [line.panel for line in scene.dialogue] == list(range(len(scene.panels))) == [0, 1, 2, 3]


def test_a_real_talk_is_scored_from_text_voice_and_face(data, face_model, tmp_path):
    run("feel", data / "emotion/talks/clips/talk1.mp4", "-o", tmp_path)
    used = [line.feeling.used for line in Script.load(tmp_path / "script.json").lines()]
    assert used.count(["text", "voice", "face"]) > len(used) / 2
