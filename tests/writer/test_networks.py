import numpy as np
import pytest
import torch
import transformers

from emanata import ModelError
from emanata.pretrained import download
from emanata.writer import load_decoder
from emanata.writer.networks import integers, load_network
from emanata.writer.networks.floats import FloatNetwork, check_config
from emanata.writer.networks.graph import FAMILIES
from emanata.writer.networks.integers import IntegerNetwork

PROMPT = tuple(np.random.default_rng(0).integers(0, 100, 70).tolist())
PARTS = [PROMPT[:30], PROMPT[30:66], PROMPT[66:]]
MAMBA = {"mamba_n_heads": 8, "mamba_d_state": 8, "mamba_chunk_size": 16}
HYBRIDS = {
    "qwen3_5_text": {"head_dim": 32, "linear_key_head_dim": 8, "linear_value_head_dim": 8},
    "lfm2": {"layer_types": ["conv", "full_attention"] * 2},
    "granitemoehybrid": {"layer_types": ["mamba", "attention"] * 2, "num_local_experts": 2, **MAMBA},
    "falcon_h1": {"mamba_d_ssm": 128, **MAMBA},
    "mamba": {},
    "mamba2": {"num_heads": 8, "head_dim": 16, "n_groups": 1, "state_size": 8, "chunk_size": 16},
}


@pytest.fixture(autouse=True)
def on_the_processor(tmp_path, monkeypatch):
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)


def random_model(family, folder):
    torch.manual_seed(0)
    shape = {"vocab_size": 100, "hidden_size": 64, "num_hidden_layers": 4, "num_attention_heads": 4}
    shape |= {"intermediate_size": 96, "num_key_value_heads": 2, "initializer_range": 0.1}
    shape |= HYBRIDS.get(family, {})
    config = transformers.AutoConfig.for_model(
        family, pad_token_id=0, bos_token_id=1, eos_token_id=2, **shape
    )
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for values in model.parameters():
        if values.ndim == 1:  # biases and norms start out neutral, which would hide their absence
            values.data += 0.2 * torch.randn_like(values)
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("family", [*FAMILIES, "gpt2", *HYBRIDS])
def test_continuations_match_transformers_and_do_not_see_each_other(family, tmp_path):
    model = random_model(family, tmp_path / "model")
    check_config(transformers.AutoConfig.from_pretrained(tmp_path / "model"), family)
    network = load_network(tmp_path / "model", family, family)
    assert isinstance(network, IntegerNetwork if family in FAMILIES else FloatNetwork)
    branches = network.branch(PARTS)
    branches.step([0, 0, 0], [5, 6, 7])
    branches.step([0, 2, 2], [8, 9, 8])
    whole = torch.tensor([[*PROMPT, 5, 8], [*PROMPT, 7, 9], [*PROMPT, 7, 8]])
    expected = model(whole).logits.detach().numpy()
    for ours, theirs in (
        (branches.logits, expected[:, -1]),
        (network.follow(PARTS, [5, 8]), expected[0, -3:-1]),
    ):
        assert np.linalg.norm(ours - theirs) < 0.1 * np.linalg.norm(theirs)


@pytest.mark.parametrize("kept", [0, 40_000, 2**30])
def test_what_ran_before_changes_no_bit(tmp_path, monkeypatch, kept):
    monkeypatch.setattr(integers, "KEPT_BYTES", kept)
    random_model("llama", tmp_path / "model")
    network = load_network(tmp_path / "model", "llama", "llama")
    first = network.follow(PARTS, [5, 6])
    for other in (PARTS, [PROMPT], PARTS[:1], [*PARTS[:2], (1, 2)], [(1, 2), *PARTS[1:]]):
        network.branch(other).step([0], [7])
        assert np.array_equal(network.follow(PARTS, [5, 6]), first)


def test_only_the_new_parts_of_a_prompt_are_read(tmp_path, monkeypatch):
    random_model("llama", tmp_path / "model")
    load_network(tmp_path / "model", "llama", "llama").preload(PARTS[0])
    network, read = load_network(tmp_path / "model", "llama", "llama"), []
    run = network.run
    monkeypatch.setattr(network, "run", lambda tokens, *rest: read.extend(tokens) or run(tokens, *rest))
    network.preload(PARTS[0])  # which the first one left in the cache
    for prompt in (PARTS, [PARTS[0], (1, 2)], [*PARTS[:2], (3,)]):
        network.branch(prompt)
    assert read == [*PROMPT[30:], 1, 2, 3]


@pytest.mark.parametrize("family", ["rwkv", "xlstm", "openai-gpt", "t5"])
def test_a_model_that_cannot_be_run_is_refused_before_its_weights_are_fetched(family, tmp_path, monkeypatch):
    fetched = []
    transformers.AutoConfig.for_model(family).save_pretrained(tmp_path / "hub")
    monkeypatch.setattr(download, "_fetch", lambda name, files, _: fetched.extend(files) or tmp_path / "hub")
    with pytest.raises(ModelError, match=f"a {family} model"):
        load_decoder(f"some/{family}")
    assert fetched == ["config.json"]
