import json
import math
from dataclasses import replace

import pytest
from click.testing import CliRunner

from benchmarks.emotion_made_up import WORDS, write_corpus
from emanata import checkpoint
from emanata.cli import main
from emanata.emotion.evaluation import ablations
from emanata.emotion.evaluation.report import evaluate
from emanata.emotion.model import EmotionModel
from emanata.emotion.training import tuning
from emanata.emotion.training.data import training_utterances
from emanata.emotion.training.trainer import train
from emanata.emotion.utterances import table_utterances
from emanata.errors import InputError, ModelError
from emanata.recording.table import load_table


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def test_partial_labels_are_learnt(text_model, reviews):
    figures = evaluate(EmotionModel.load(text_model), reviews).figures
    assert figures["positive_f1"].value > 0.9 > figures["positive_f1"].constant
    assert figures["mae"].high < 0.6 * figures["mae"].constant


def test_the_saved_model_holds_its_settings_and_tuned_adapters(text_model):
    model = EmotionModel.load(text_model)
    assert sorted(path.name for path in text_model.iterdir()) == ["model.json", "model.safetensors"]
    assert model.settings.without == ["voice", "face"]
    assert model.settings.signals["sample_rate"] == 16_000
    assert model.settings.thresholds.positive != [0.5] * 6
    assert any(weight.any() for name, weight in model.adapters["text"].items() if "lora_B" in name)


def test_a_killed_run_ends_with_the_same_weights(text_model, reviews, options, tmp_path, monkeypatch):
    steps, loss = [], tuning.label_loss

    def dying_loss(outputs, labels):
        steps.append(outputs.requires_grad)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return loss(outputs, labels)

    monkeypatch.setattr(tuning, "label_loss", dying_loss)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(checkpoint, "SAVING_SHARE", math.inf)
        train([reviews], tmp_path, options)
    train([reviews], tmp_path, options)
    assert sum(steps) == 144 / tuning.BATCH + 1  # only the interrupted step is repeated
    assert (tmp_path / "model.safetensors").read_bytes() == (text_model / "model.safetensors").read_bytes()


def test_training_further_adds_a_voice_and_keeps_the_topics(text_model, voice_model):
    before, after = EmotionModel.load(text_model).settings, EmotionModel.load(voice_model).settings
    assert after.without == ["face"]
    assert after.topics == before.topics
    assert after.trained_on[0] == "reviews"


def test_the_commands_take_a_table_with_other_headings(text_model, reviews, tmp_path):
    theirs = tmp_path / reviews.name
    theirs.write_text(reviews.read_text().replace("split,text", "Fold,Said", 1))
    columns = ("--column", "text=Said", "--column", "split=Fold")
    scored = run("eval", "emotion", theirs, "--model", text_model, "--json", *columns)
    assert scored.stdout == run("eval", "emotion", reviews, "--model", text_model, "--json").stdout != ""
    quick = ("--from", text_model, "--epochs", 1, "--text-epochs", 0, "-o", tmp_path / "model")
    assert "--column text=" in run("train", "emotion", theirs, *quick).stderr
    assert run("train", "emotion", theirs, *quick, *columns).exit_code == 0
    assert "OURS=THEIRS" in run("eval", "emotion", theirs, "--column", "Said").stderr


def test_ordinary_speech_teaches_the_voice_to_keep_out_of_it(voice_model, hums, options, tmp_path):
    talking = write_corpus(tmp_path / "talking", speakers=20, pitches=(300, 400))
    further = replace(options, start=voice_model, text_encoder=None, voice_encoder=None)
    further = replace(further, text_epochs=0, voice_epochs=0, epochs=3)

    def voice_share(name, **changes):
        model = train([hums], tmp_path / name, replace(further, **changes))
        unseen = table_utterances(talking, [row for row in load_table(talking) if row.split == "test"])
        return model.predict(model.features(unseen)).contributions[:, 1].mean()

    assert voice_share("taught", ordinary_speech=(talking,)) < voice_share("untaught")


def test_ordinary_speech_needs_recordings(reviews, options, tmp_path):
    with pytest.raises(InputError, match="no recordings"):
        train([reviews], tmp_path, replace(options, ordinary_speech=(reviews,)))


def test_a_table_without_splits_holds_out_whole_speakers(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(
        "speaker,text,emotion\n" + "".join(f"s{row % 10},Row {row},happy\n" for row in range(40))
    )
    splits = {(each.line.speaker, each.split) for each in training_utterances([table], seed=0)}
    assert len(splits) == 10
    assert {split for _, split in splits} == {"train", "valid"}


@pytest.mark.parametrize(
    ("content", "cause"), [("text\nHello\n", "has a label"), ("text,emotion\nHello,sad\n", "too few")]
)
def test_a_table_with_nothing_to_learn_is_refused(content, cause, options, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(content)
    with pytest.raises(InputError, match=cause):
        train([table], tmp_path / "model", options)
    assert not (tmp_path / "model").exists()


def test_topic_and_style_are_both_needed_where_the_label_depends_on_both(
    hums, options, tmp_path, monkeypatch
):
    model = train([hums], tmp_path, replace(options.plain(), epochs=1, topic_counts=(1, 2)))
    assert sorted(map(sorted, model.settings.topics)) == sorted(map(sorted, WORDS.values()))
    network = model.network
    assert not (network.familiarity or network.history or model.settings.confidence or model.adapters)
    assert not any(parameter.any() for parameter in network.fitted_on_valid())
    names = ("full", "without face", "without content", "without style", "without topic")
    monkeypatch.setattr(ablations, "ABLATIONS", {name: ablations.ABLATIONS[name] for name in names})
    full, no_face, *others = ablations.ablate(model, [hums], epochs=4)
    assert not no_face.tables
    (recall,) = (figures["recall"] for figures in full.tables.values())
    assert recall > 0.9
    assert max(figures["recall"] for each in others for figures in each.tables.values()) < 0.75


def test_eval_prints_baselines_and_groups(text_model, reviews):
    result = run("eval", "emotion", reviews, "--model", text_model, "--by", "age", "--json")
    (report,) = json.loads(result.stdout)["tables"]
    assert (report["rows"], report["resampled"], report["thresholds_from"]) == (48, "12 videos", "valid")
    assert report["figures"]["auc"]["constant"] == 0.5
    assert len(report["groups"]) == 3


def test_eval_draws_both_plots_and_compares_knowledge_of_the_speaker(voice_model, hums, tmp_path):
    plots = ["--plot-topics", tmp_path / "topics.png", "--plot-styles", tmp_path / "styles.svg"]
    result = run("eval", "emotion", hums, "--model", voice_model, *plots)
    assert "only clips of the same emotion" in result.stdout
    assert (tmp_path / "topics.png").read_bytes().startswith(b"\x89PNG")
    assert "32 voice style codes" in (tmp_path / "styles.svg").read_text()


def test_a_damaged_model_is_named(text_model, reviews, tmp_path):
    (tmp_path / "model.json").write_bytes((text_model / "model.json").read_bytes())
    (tmp_path / "model.safetensors").write_bytes((text_model / "model.safetensors").read_bytes()[:999])
    result = run("eval", "emotion", reviews, "--model", tmp_path)
    assert result.exit_code == 1
    assert result.stderr == f"error: {tmp_path}: the emotion model is damaged, or is of another version\n"


def test_one_labelled_speaker_is_split_by_rows(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("speaker,text,emotion\nBo,Hm,\n" + "".join(f"Ada,Row {n},sad\n" for n in range(9)))
    assert {each.split for each in training_utterances([table], seed=0)} == {"train", "valid"}


def test_more_layers_than_an_encoder_has_are_refused(reviews, options, tmp_path):
    deep = options.text_encoder.model_copy(update={"tuned": 4})
    with pytest.raises(ModelError, match="only 2 layers"):
        train([reviews], tmp_path, replace(options, text_encoder=deep))


def test_valid_rows_may_come_in_a_table_of_their_own(tmp_path):
    for split in ("train", "valid"):
        (tmp_path / f"{split}.csv").write_text(f"split,text,emotion\n{split},Hi,sad\n{split},Bye,sad\n")
    rows = training_utterances([tmp_path / "train.csv", tmp_path / "valid.csv"], seed=0)
    assert [each.split for each in rows[2:]] == ["valid", "valid"]


def test_a_faint_emotion_is_faint_in_every_split(tmp_path):
    table = tmp_path / "graded.csv"
    table.write_text("text,split,happy\nGreat,train,2\nFine,test,0.33\n")
    (faint,) = table_utterances(table, load_table(table)[1:])
    assert faint.labels[0] == pytest.approx(0.33)


def test_a_plain_model_that_is_trained_further_gains_our_additions(reviews, options, tmp_path):
    quick = replace(options, epochs=1, text_epochs=0)
    train([reviews], tmp_path / "plain", quick.plain())
    further = replace(quick, start=tmp_path / "plain", text_encoder=None, voice_encoder=None)
    settings = train([reviews], tmp_path / "further", further).settings
    assert settings.history and not settings.paper


def test_the_same_words_may_be_learnt_to_mean_more_in_a_conversation(options, tmp_path, monkeypatch):
    rows = ["video,speaker,split,text,emotion"]
    for number in range(240):
        video, word = number // 4, ("lovely", "awful")[number % 4 // 2]
        is_talk, split = video % 2, ("train", "train", "train", "valid", "test")[video % 5]
        emotion = {"lovely": "happy", "awful": "angry"}[word] if is_talk else "neutral"
        rows.append(f"v{video},s{number % 2 * is_talk},{split},{word},{emotion}")
    (table := tmp_path / "talk.csv").write_text("\n".join(rows))
    model = train([table], tmp_path / "model", replace(options, text_epochs=0, epochs=4))
    utterances = table_utterances(table, load_table(table))
    assert model.features(utterances).dialogue.tolist() == [number // 4 % 2 == 1 for number in range(240)]
    assert evaluate(EmotionModel.load(tmp_path / "model"), table).figures["accuracy"].value > 0.9
    monkeypatch.setattr(ablations, "ABLATIONS", {"full": ()})
    assert ablations.ablate(model, [table], epochs=4)[0].tables["talk"]["accuracy"] > 0.9
