"""A user's own labels, from a table's column to a script's lines."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import emanata
from emanata import EmanataError, Line, ModelError, Scene, Script
from emanata.cli import main
from emanata.emotion.codebook import storage
from emanata.emotion.codebook.folds import groupings, make_folds
from emanata.emotion.codebook.heads import fit_head
from emanata.emotion.codebook.storage import load_labels
from emanata.emotion.codebook.training import evaluate_labels, train_labels
from emanata.script import Label
from tests.emotion.conftest import BITTER, KIND


def write_table(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def remarks(count=60, seed=0, **columns):
    """Kind and bitter remarks in videos of four. A column is a function of a row's number and kindness."""
    generator = np.random.default_rng(seed)
    return [
        {"text": " ".join(generator.choice(KIND if kind else BITTER, 3)), "video": f"v{seed}-{at // 4}"}
        | {name: cell(at, kind) for name, cell in columns.items()}
        for at, kind in enumerate(generator.random(count) < 0.5)
    ]


def stance(at, kind):
    return "for" if kind else "against"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def page(*texts):
    lines = [Line(id=str(at), text=text) for at, text in enumerate(texts)]
    return Script(scenes=[Scene(id="page", source=Path("page.png"), kind="comic", lines=lines)])


@pytest.fixture(scope="module", autouse=True)
def shipped_is_tiny(text_model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "shipped", lambda name: text_model)
        yield


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    rows = remarks(
        100,
        split=lambda at, kind: "test" if at >= 80 else "",
        Stance=lambda at, kind: (
            "" if at == 3 else "torn" if at == 5 else "FOR" if kind and at % 9 == 0 else stance(at, kind)
        ),
        warm=lambda at, kind: (["yes", "TRUE", "1", "yes"] if kind else ["no", "no", "False", "0"])[at % 4],
        arousal=lambda at, kind: 10 + 20 * kind + at % 3,
    )
    return write_table(tmp_path_factory.mktemp("coded") / "coded.csv", rows)


@pytest.fixture(scope="module")
def trained(coded, shipped_is_tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled") / "model"
    result = run(
        "train",
        "emotion",
        coded,
        "--label",
        "Stance",
        "--label",
        "warm",
        "--label",
        "arousal",
        "-o",
        folder,
        "--json",
    )
    assert result.exit_code == 0, result.output
    return folder, {report["label"]: report for report in json.loads(result.stdout)["labels"]}


def test_classes_flags_and_numbers_are_learnt_and_set_beside_the_constant(trained):
    classes, flag, number = trained[1].values()
    assert [(one["kind"], one["rows"], one["folds"]) for one in (classes, flag, number)] == [
        ("classes", 79, "videos"),
        ("flag", 80, "videos"),
        ("number", 80, "videos"),
    ]
    assert (set(classes["classes"]), set(flag["classes"])) == ({"for", "against", "torn"}, {"yes", "no"})
    assert classes["classes"]["torn"] == {"rows": 1, "precision": 0, "recall": 0}
    assert (
        "not learnt, and count as mistakes: torn" in classes["notes"][0]
        and "left out: 1." in classes["notes"][1]
    )
    assert flag["figures"]["accuracy"] > 0.9 and flag["figures"]["auc"] > 0.9
    assert flag["constant"]["accuracy"] == max(one["rows"] for one in flag["classes"].values()) / 80
    assert number["figures"]["mae"] < number["constant"]["mae"] / 3
    assert all(one["beats_constant"] for one in (classes, flag, number))


def test_feel_writes_labels_beside_feelings_and_keeps_marks(trained, text_model):
    script = page("lovely great sweet", "awful cruel nasty", "great sweet great", "")
    script.scenes[0].lines[2].labels = {"Stance": Label(value="mine")}
    script.scenes[0].lines[2].corrected = ["labels", "labels.Stance"]
    kind, bitter, marked, empty = emanata.feel(script, model=trained[0]).lines()
    assert [(one.labels["Stance"].value, one.labels["warm"].value) for one in (kind, bitter, marked)] == [
        ("for", "yes"),
        ("against", "no"),
        ("mine", "yes"),
    ]
    assert 10 <= bitter.labels["arousal"].value < 20 < kind.labels["arousal"].value <= 32
    assert all(0.5 < label.confidence < 1 for label in kind.labels.values())
    assert empty.labels == {}
    assert kind.feeling == next(emanata.feel(script, model=text_model).lines()).feeling


def test_eval_scores_the_test_split_and_owns_up_to_rows_that_were_trained_on(trained, coded):
    (test,) = evaluate_labels([coded], ["stance"], trained[0])
    assert (test.rows, test.folds, test.notes) == (20, None, []) and test.figures["accuracy"] > 0.9
    result = run("eval", "emotion", coded, "--label", "warm", "--model", trained[0], "--split", "all")
    assert "trained on 80 of these rows" in result.stdout and "always " in result.stdout


def test_eval_cross_validates_a_new_label_and_noise_does_not_beat_the_constant(text_model, tmp_path):
    """The label is random but the same throughout a video, so folds of single rows would seem to learn it."""
    coins = np.random.default_rng(0).permutation(30) % 2
    table = write_table(tmp_path / "noise.csv", remarks(120, coin=lambda at, kind: coins[at // 4]))
    result = run("eval", "emotion", table, "--label", "coin", "--model", text_model)
    assert "coin (flag): 120 rows" in result.stdout and "holding out videos" in result.stdout
    assert "has not learnt this label" in result.stdout and "not clearly better" in result.stdout


def test_a_number_for_each_speaker_is_judged_on_other_speakers(text_model, tmp_path):
    rows = remarks(40, speaker=lambda at, kind: f"s{at // 4}", age=lambda at, kind: 20 + at // 4)
    (report,) = evaluate_labels([write_table(tmp_path / "ages.csv", rows)], ["age"], text_model)
    assert report.folds == "speakers and videos"


def test_a_row_for_each_coder_keeps_a_line_in_one_fold(text_model, tmp_path):
    rows = [{"text": row["text"], "x": row["x"]} for row in remarks(30, x=stance)] * 2
    (report,) = evaluate_labels([write_table(tmp_path / "coders.csv", rows)], ["x"], text_model)
    assert report.folds == "distinct lines"


def test_a_minus_beside_a_plus_is_a_class_and_a_label_is_replaced_or_forgotten(tmp_path):
    table = write_table(tmp_path / "signs.csv", remarks(30, tone=lambda at, kind: "+" if kind else "-"))
    for name in ("tone", "Tone"):
        (report,) = train_labels([table], [name], tmp_path / "model")
    assert set(report.classes) == {"+", "-"}
    assert list(load_labels(tmp_path / "model")) == ["Tone"]
    storage.forget_label(tmp_path / "model", "Tone")
    assert load_labels(tmp_path / "model") == {}


def test_a_fresh_guess_does_not_make_stale_ones_current():
    line = Line(id="0", text="New words", labels={"old": Label(value="x", confidence=0.6)}, stale=["labels"])
    line.guess("new", Label(value="y", confidence=0.7))
    assert (list(line.labels), line.stale) == (["new"], [])


def test_our_own_columns_other_headings_and_several_tables(tmp_path, caplog):
    mood = {"emotion": lambda at, kind: "smug" if kind else "bored", "speaker": lambda at, kind: at % 2}
    one = write_table(
        tmp_path / "one.csv", remarks(32, Position=stance, code=lambda at, kind: at % 3, **mood)
    )
    two = write_table(tmp_path / "two.csv", remarks(20, seed=1, **mood))
    labels = ["emotion", "speaker", "stance", "code:classes"]
    reports = train_labels([one, two, one], labels, tmp_path / "model", columns={"stance": "Position"})
    assert [(one.rows, sorted(one.classes)) for one in reports] == [
        (52, ["bored", "smug"]),
        (52, ["0", "1"]),
        (32, ["against", "for"]),
        (32, ["0", "1", "2"]),
    ]
    assert "two.csv: has no column 'position'" in caplog.text
    assert "speaker" in load_labels(tmp_path / "model")["speaker"].learnt.without


def test_a_label_is_learnt_from_the_voice_and_says_when_lines_lack_one(voice_model, hums, tmp_path, caplog):
    rows = [
        {"file": hums.with_name(f"{who}-{at}.wav"), "text": "soup", "speaker": who, "lively": who % 2 == 0}
        for who in range(20)
        for at in range(2)
    ]
    table = write_table(tmp_path / "lively.csv", rows)
    (report,) = train_labels([table], ["lively"], tmp_path, start=voice_model, without=["text"])
    assert report.folds == "speakers" and report.beats_constant
    assert next(emanata.feel(page("lovely soup"), model=tmp_path).lines()).labels == {}
    assert "none of the inputs that it learnt from: 1" in caplog.text


@pytest.mark.parametrize(
    ("cell", "label", "message"),
    [
        (stance, "stanse", "there is no column 'stanse'; the columns are 'text', 'video', 'x'"),
        (
            lambda at, kind: "x" * int(kind),
            "x",
            "needs two classes of 5 rows each, and has 1\\d of 'x'; an empty",
        ),
        (lambda at, kind: at if at < 6 else "NA", "x", "needs 10 rows whose values differ, and has 6"),
        (lambda at, kind: "", "x", "and has none"),
        (lambda at, kind: "high" if at == 7 else at, "x", r"row 7 \(line 9\): x 'high' is not a number"),
        (lambda at, kind: f"{100 * at:,}", "x", "\n.*'1,000' may be thousands"),
        (lambda at, kind: "#REF!" if at == 7 else stance(at, kind), "x", "row 7.*a spreadsheet's error"),
    ],
)
def test_a_column_that_cannot_be_learnt_gets_one_message(cell, label, message, tmp_path):
    with pytest.raises(EmanataError, match=f"bad.csv: .*{message}"):
        train_labels([write_table(tmp_path / "bad.csv", remarks(30, x=cell))], [label], tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_fewest_rows_that_are_allowed_can_be_learnt(tmp_path):
    rows = remarks(10, flag=lambda at, kind: at % 2, number=lambda at, kind: at / 2)
    reports = train_labels([write_table(tmp_path / "few.csv", rows)], ["flag", "number"], tmp_path / "model")
    assert [(one.folds, "too few speakers and videos" in one.notes[0]) for one in reports] == [
        ("rows", True)
    ] * 2
    assert next(emanata.feel(page("sweet"), model=tmp_path / "model").lines()).labels["flag"].value in (0, 1)


def test_labels_keep_their_own_model_and_none_goes_stale_in_silence(
    trained, coded, voice_model, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(storage, "shipped", lambda name: voice_model)  # a later release
    more = write_table(tmp_path / "more.csv", remarks(24, side=stance))
    train_labels([more], ["side"], tmp_path / "more", start=trained[0])
    train_labels([coded], ["warm"], tmp_path / "more")
    assert list(load_labels(tmp_path / "more")) == ["Stance", "warm", "arousal", "side"]
    with pytest.raises(EmanataError, match="holds another model"):
        train_labels([more], ["side"], tmp_path / "more", start=voice_model)

    assert "new weights would spoil" in run("train", "emotion", coded, "-o", tmp_path / "more").output
    storage.check_retraining(tmp_path / "new", tmp_path / "more")
    assert "labels are not carried over" in caplog.text
    for name in ("model.json", "model.safetensors"):
        shutil.copy(voice_model / name, tmp_path / "more")
    with pytest.raises(ModelError, match="fitted on other weights"):
        emanata.feel(page("sweet"), model=tmp_path / "more")
    (tmp_path / "more" / "labels.safetensors").write_bytes(b"half")
    with pytest.raises(ModelError, match="damaged"):
        load_labels(tmp_path / "more")


def test_options_that_would_do_nothing_are_refused(coded, tmp_path):
    result = run("train", "emotion", coded, "--label", "warm", "--epochs", 3, "-o", tmp_path)
    assert (result.exit_code, "--epochs does not combine with --label" in result.output) == (2, True)


def test_folds_keep_speakers_and_videos_whole_where_they_can():
    rows, targets = np.arange(80), np.arange(80) % 2
    apart = make_folds(targets, groupings(rows // 8, rows // 4, False), 5, 4, 0, 2)
    assert apart.by == "speakers and videos"
    assert all(not set(fitted // 8) & set(scored // 8) for fitted, scored in apart.splits)
    sitcom = [groupings(rows % 7, rows // 4, is_heard) for is_heard in (False, True)]
    assert [make_folds(targets, ways, 5, 4, 0, 2).by for ways in sitcom] == ["videos", "speakers"]


def test_a_head_copes_with_missing_inputs_and_a_class_that_its_rows_lack():
    generator, targets = np.random.default_rng(0), np.arange(60) % 2 * 2
    voice = generator.normal(size=(60, 5)) + 3 * targets[:, None]
    voice[:6] = np.nan
    blocks = {"voice": voice, "face": np.full((60, 3), np.nan), "text": generator.normal(size=(60, 4))}
    probabilities = fit_head(blocks, targets, 3, {}, 0).probabilities(blocks)
    assert (probabilities.argmax(axis=1) == targets)[6:].all() and not probabilities[:, 1].any()
    assert np.allclose(probabilities.sum(axis=1), 1)
