import os
import shutil
import subprocess
import sys

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from emanata import Script, checkpoint, write
from emanata.cli import main
from emanata.corpus import build_corpus, save_corpus
from emanata.errors import InputError
from emanata.script import Line, Panel, Scene
from emanata.writer import build_prompt
from emanata.writer.context import fingerprint
from emanata.writer.material import LOOSE, answers, load_material
from emanata.writer.mpdialog import is_trained, load_trained
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.settings import BASELINES, CARD, WEIGHTS, Card, choose
from emanata.writer.mpdialog.training import trainer
from emanata.writer.mpdialog.training.trainer import train


def test_a_line_that_only_the_picture_tells_is_learnt(model, shapes):
    script = Script.load(shapes["test"] / "script.json")
    writer = load_trained(model)
    turns = [build_prompt(script, "Bo", scene.id, 1) for scene in script.scenes]
    best = [max(next(writer.drafts(turn, 4, 0)), key=lambda one: one.log_chance) for turn in turns]
    assert [sample.text for sample in best] == [scene.lines[1].text for scene in script.scenes]
    assert all(sample.finished for sample in best)


def test_write_loads_what_training_saved(model, shapes):
    script = Script(scenes=Script.load(shapes["test"] / "script.json").scenes[2:3])
    (line,) = write(script, "bo", after=1, model=model, count=1, seed=0)
    assert (line.speaker, line.text) == ("Bo", "A blue ball.")


def test_a_seed_repeats_the_samples(settings, shapes):
    writer = TrainedWriter(Card(settings=settings))  # untrained, since a trained one is sure of its line
    writer.network.eval()
    script = Script.load(shapes["test"] / "script.json")
    one, same, other = (next(writer.drafts(build_prompt(script, "Cy"), 2, seed)) for seed in (1, 1, 2))
    assert one == same != other


def test_the_best_epoch_is_the_one_kept(tmp_path, shapes, settings):
    script = Script.load(shapes["test"] / "script.json")
    for scene in script.scenes:
        scene.lines[1].text = "Zzz qq!"  # which the training comic makes ever less likely
    script.save(tmp_path / "valid.json")
    options = settings.changed({"epochs": 3, "learning_rate": 0.02, "warmup_steps": 1, "batch_size": 4})
    losses = train([shapes["few"]], tmp_path, options, valid=[tmp_path / "valid.json"]).card.valid_losses
    writer, valid = load_trained(tmp_path), answers(load_material([tmp_path / "valid.json"]).turns(LOOSE))
    tokens = len(writer.layout.example(valid[0]).target)
    assert min(losses) < losses[-1]
    assert -writer.log_probabilities(valid).mean() / tokens == pytest.approx(min(losses), rel=1e-4)


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, shapes, settings, tiny, monkeypatch):
    options = settings.changed({"decoder": tiny["gpt2"], "epochs": 2, "batch_size": 4})  # GPT-2 has dropout
    train([shapes["few"]], tmp_path / "whole", options, cpu=True)
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoint, "SAVING_SHARE", 1)
    steps, step = [], trainer.Loop._step

    def dying(self, turns):
        steps.append(self.progress.step)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return step(self, turns)

    monkeypatch.setattr(trainer.Loop, "_step", dying)
    with pytest.raises(KeyboardInterrupt):
        train([shapes["few"]], tmp_path / "cut", options, cpu=True)
    assert not is_trained(tmp_path / "cut")
    train([shapes["few"]], tmp_path / "cut", options, cpu=True)
    assert steps == [0, 1, 2, 3, 4, 4, 5]
    assert sorted(file.name for file in (tmp_path / "cut").iterdir()) == [CARD, WEIGHTS]
    assert (tmp_path / "cut" / WEIGHTS).read_bytes() == (tmp_path / "whole" / WEIGHTS).read_bytes()


@pytest.mark.usefixtures("float32")
def test_two_processes_train_what_one_does(tmp_path, shapes, tiny):
    arguments = ["train", "writer", str(shapes["few"]), "--decoder", tiny["llama"], "--encoder", tiny["dino"]]
    arguments += ["--batch-size", "3", "--warmup-steps", "0", "--cpu", "-o"]  # the last step has one line
    assert CliRunner().invoke(main, [*arguments, str(tmp_path / "one")]).exit_code == 0
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launcher += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", "-m", "emanata"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([*launcher, *arguments, tmp_path / "two"], check=True, timeout=600, env=environment)
    one, two = (load_file(tmp_path / name / WEIGHTS) for name in ("one", "two"))
    assert one["projection.linear.weight"].abs().max() > 1e-3
    torch.testing.assert_close(one, two, atol=2e-4, rtol=0)


def test_the_paper_preset_trains_end_to_end_on_a_corpus(tmp_path, shapes, tiny):
    corpus = build_corpus([shapes["test"]])
    save_corpus(corpus, tmp_path / "corpus")
    options = choose("paper").changed({"decoder": tiny["gpt2"], "encoder": tiny["clip"], "warmup_steps": 0})
    before = TrainedWriter(train([tmp_path / "corpus"], tmp_path / "model", options, cpu=True).card)
    after = load_trained(tmp_path / "model")
    assert after.card.personas == {"shapes": {"Ada": ["I ask."], "Bo": ["I look."]}}
    assert {line.scene for line in after.card.lines} <= set(map(fingerprint, corpus.splits["train"]))
    for part in ("encoder.tower.embeddings.patch_embedding", "decoder.transformer.wte", "projection.linear"):
        assert not torch.equal(*(writer.network.get_submodule(part).weight for writer in (before, after)))


def test_max_steps_shortens_each_epoch(shapes, settings):
    turns = load_material([shapes["train"]]).turns(LOOSE)
    one, two = (trainer.epoch_steps(turns, settings.changed({"max_steps": 2}), epoch) for epoch in (0, 1))
    assert [len(step) for step in one] == [16, 16] and one != two


def test_one_recording_is_enough(tmp_path, shapes, settings):
    frames = [Panel(start=n, end=n + 1, image=shapes["few"] / f"few{n}.png") for n in range(3)]
    lines = [Line(id=n, speaker=f"Speaker {n % 2}", text=f"Word {n}.", panel=n // 4) for n in range(12)]
    scene = Scene(id="talk", source=tmp_path / "talk.mp4", kind="recording", panels=frames, lines=lines)
    Script(scenes=[scene]).save(tmp_path / "script.json")
    writer = train([tmp_path], tmp_path / "model", settings.changed({"batch_size": 4}), cpu=True)
    assert len(writer.card.lines) == 11
    assert writer.network.projection.linear.weight.any()


@pytest.mark.parametrize("baseline", BASELINES)
def test_each_baseline_trains_and_writes(tmp_path, shapes, tiny, baseline):
    checker = tiny["judge"] if baseline == "consistency" else None
    options = choose(baseline=baseline).changed(
        {"decoder": tiny["gpt2"], "encoder": tiny["dino"], "checker": checker}
    )
    train([shapes["few"]], tmp_path, options, cpu=True)
    writer, turn = load_trained(tmp_path), load_material([shapes["test"]]).turns(LOOSE)[1]
    context = writer.layout.example(turn).context
    text = writer.layout.tokenizer.decode([token for token in context if isinstance(token, int)])
    assert ("I look." in text) == (baseline in ("persona", "consistency"))
    assert ("ball" in text) == (baseline == "exemplars")
    assert any(not isinstance(token, int) for token in context) == (baseline == "pictures")
    assert len(writer.write([turn, turn], torch.Generator(), 3)) == 2


def test_bad_data_and_damaged_models_are_named(tmp_path, shapes, settings, model):
    script = Script.load(shapes["few"] / "script.json")
    Script(scenes=script.scenes[:1]).save(tmp_path / "short.json")
    with pytest.raises(InputError, match=r"short\.json: training needs"):
        train([tmp_path / "short.json"], tmp_path / "out", settings)
    save_corpus(build_corpus([shapes["few"]]), tmp_path / "corpus")
    (tmp_path / "corpus/train.jsonl").write_text('\n{"id": 1}\n')
    with pytest.raises(InputError, match=r"train\.jsonl, row 2"):
        train([tmp_path / "corpus"], tmp_path / "out", settings)
    shutil.copytree(model, tmp_path / "copy")
    (tmp_path / "copy" / WEIGHTS).write_bytes((model / WEIGHTS).read_bytes()[:999])
    with pytest.raises(InputError, match="damaged"):
        load_trained(tmp_path / "copy")
