import torch

from emanata import checkpoint
from emanata.checkpoint import Checkpoints


def test_a_run_finds_only_its_own_stages(tmp_path):
    ours = Checkpoints(tmp_path / "unfinished", "a")
    ours.save({"weights": torch.ones(2), "step": 3}, "text")
    found = Checkpoints(ours.folder, "a").load("text")
    assert (found["weights"].tolist(), found["step"]) == ([1, 1], 3)
    assert ours.load("voice") is ours.load() is Checkpoints(ours.folder, "b").load("text") is None
    ours.clear()
    assert not ours.folder.exists()


def test_a_slow_save_puts_the_next_one_off(tmp_path, monkeypatch):
    clock = iter([0, 29, 30, 30, 40, 229, 230])
    monkeypatch.setattr(checkpoint, "time", type("Clock", (), {"monotonic": clock.__next__}))
    saved = Checkpoints(tmp_path, "a")
    assert [saved.due, saved.due] == [False, True]
    saved.save({})
    assert [saved.due, saved.due] == [False, True]
