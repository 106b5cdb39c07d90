import json
import random
import subprocess
import sys

import pytest
from click.testing import CliRunner

from emanata.cli import main
from emanata.script import Line, Panel, Scene, Script
from tests.comic.lettered import draw_strip

PANELS = [[10, 10, 318, 280], [330, 10, 638, 280]]
LINES = [
    {"text": "Who ate it?", "speaker": "Ada", "panel": 0},
    {"text": "Not me!", "speaker": "Bob", "panel": 1},
]


@pytest.fixture
def labelled(tmp_path):
    rows = [
        {"page": f"{split}.png", "size": [650, 290], "split": split, "panels": PANELS, "lines": LINES}
        for split in ("train", "test")
    ]
    (tmp_path / "truth.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(main, ["eval", "read", *map(str, arguments)])


def test_a_script_is_scored_beside_the_baseline(labelled):
    lines = [
        Line(id="0", text="WHO ATE IT", speaker="ada", panel=0),
        Line(id="1", text="NOT ME", speaker="Ada", panel=1),
        Line(id="2", text="BANG", kind="sound"),
    ]
    panels = [Panel(box=box) for box in (*PANELS, (0, 0, 5, 5))]
    scene = Scene(id="test", source=labelled / "test.png", kind="comic", panels=panels, lines=lines)
    Script(scenes=[scene]).save(labelled / "script.json")
    files = (labelled / "script.json", labelled / "truth.jsonl")
    scores = json.loads(run(*files, "--split", "test", "--json").stdout)
    assert scores.pop("baseline")["page_cer"] == 1
    assert scores == {
        "set": labelled.name,
        "pages": 1,
        "panel_f1": 0.8,
        "pages_exact": 0,
        "page_cer": 0,
        "line_f1": 1,
        "speaker": 0.5,
        "panel_of_line": 1,
        "end_to_end": 0.5,
    }
    both = run(*files)
    assert ["page_cer", "0.5000", "1.0000"] in map(str.split, both.stdout.splitlines())
    assert "train.png" in both.stderr


def test_a_sets_folder_is_read(labelled):
    (labelled / "pages").mkdir()
    draw_strip(["WHO ATE IT?"], ["NOT ME!"]).save(labelled / "pages" / "test.png")
    scores = json.loads(run(labelled, "--split", "test", "--json").stdout)
    assert (scores["pages_exact"], scores["line_f1"], scores["speaker"]) == (1, 1, 0)


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ('{"page": "a.png", "lines": []}\n{oops', "line 2 is not valid JSON"),
        ('{"page": "a.png"}', "line 1: lines: this field is missing"),
        (
            '{"page": "a.png", "lines": [], "split": "valid"}',
            "no page has the split 'test' (its splits: valid)",
        ),
    ],
)
def test_a_bad_truth_file_is_named_with_the_cause(tmp_path, truth, cause):
    (tmp_path / "truth.jsonl").write_text(truth)
    result = run(tmp_path, "--split", "test")
    assert result.exit_code == 1
    assert cause in result.stderr


def damaged(page, rng):
    """A reading of a true page with every kind of mistake."""
    boxes = [
        [side + rng.randrange(0, 90) * (i > 1) for i, side in enumerate(box)] for box in page["panels"] or []
    ]
    panels = [Panel(box=box) for box in boxes if rng.random() < 0.9]
    lines = [
        Line(
            id=str(number),
            text="".join(char for char in line["text"] if rng.random() < 0.88),
            speaker=line["speaker"] if rng.random() < 0.8 else None,
            kind=rng.choice(["speech"] * 8 + ["narration", "sign"]),
            panel=line["panel"] if (line["panel"] or 0) < len(panels) else None,
        )
        for number, line in enumerate(page["lines"] + page["lines"][:1])
    ]
    return Scene(id=page["page"], source=page["page"], kind="comic", panels=panels, lines=lines)


@pytest.mark.parametrize("name", ["mimi-eunice", "pepper-carrot", "xkcd", "craphound", "open-mantra"])
def test_the_figures_agree_with_the_datas_own_scorer(data, tmp_path, name):
    truth, rng = data / "comics" / name / "truth.jsonl", random.Random(0)
    pages = map(json.loads, truth.read_text(encoding="utf-8").splitlines())
    Script(scenes=[damaged(page, rng) for page in pages if rng.random() < 0.9]).save(tmp_path / "script.json")
    outside = [sys.executable, data.parent / "tools" / "score_comics.py", tmp_path / "script.json", truth]
    theirs = json.loads(subprocess.run(outside, capture_output=True, check=True).stdout)
    ours = json.loads(run(tmp_path / "script.json", truth, "--json").stdout)
    del ours["set"], ours["baseline"]
    assert ours == theirs
    assert 0.3 < ours["line_f1"] < 0.95


def scene_of(source, text, entry=None):
    name = f"{source.parent.name}-{entry or source.stem}"
    return Scene(id=name, source=source, entry=entry, kind="comic", lines=[Line(id="0", text=text)])


def write_truth(folder, texts):
    folder.mkdir(exist_ok=True)
    rows = (json.dumps({"page": page, "lines": [{"text": text}]}) for page, text in texts)
    (folder / "truth.jsonl").write_text("\n".join(rows))
    return folder / "truth.jsonl"


def test_sets_whose_pages_share_names_are_kept_apart(tmp_path):
    truths = [write_truth(tmp_path / name, [("1.png", name)]) for name in ("first", "second", "unread")]
    scenes = [scene_of(tmp_path / name / "pages" / "1.png", name) for name in ("first", "second")]
    scenes[1].id = "other"
    Script(scenes=scenes).save(tmp_path / "script.json")
    result = run(tmp_path / "script.json", *truths, "--json")
    assert [json.loads(row)["page_cer"] for row in result.stdout.splitlines()] == [0, 0, 1]
    assert json.loads(run(tmp_path / "script.json", truths[0], "--json").stdout)["page_cer"] == 0


def test_chapters_are_told_apart_by_folder_or_the_doubt_is_named(tmp_path):
    scenes = [scene_of(tmp_path / "book.cbz", text, f"{text}/1.png") for text in ("one", "two")]
    Script(scenes=scenes).save(script := tmp_path / "script.json")
    truth = write_truth(tmp_path, [("one/1.png", "one"), ("book.cbz\\two\\1.png", "two")])
    assert json.loads(run(script, truth, "--json").stdout)["page_cer"] == 0
    assert "1.png may be scene" in run(script, write_truth(tmp_path, [("1.png", "one")])).stderr
    assert "2 rows are for 1.png" in run(script, write_truth(tmp_path, [("1.png", "one")] * 2)).stderr
