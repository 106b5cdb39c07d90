import pytest
import tokenizers
import torch
import transformers

from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.training.trainer import train
from tests.writer.trained import made_up

END = "<|endoftext|>"
SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


@pytest.fixture(autouse=True, scope="module")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMANATA_CACHE", str(tmp_path_factory.getbasetemp() / "writer-cache"))
        yield


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Real architectures with random weights, by name."""
    root = tmp_path_factory.mktemp("networks")
    words = tokenizers.ByteLevelBPETokenizer()
    answers = " ".join(made_up.answer(colour, "ball") for colour in made_up.COLOURS)
    text = (
        f"The script of a comic strip. Persona: I ask. I look. (Ada) (Bo) Ada: {made_up.QUESTION} {answers}"
    )
    words.train_from_iterator([text, "Bo:", "Persona:", "Ada:"], 400, 1, False, [END])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token=END, pad_token=END)
    size = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
    entailment = {"id2label": {0: "entailment", 1: "CONTRADICTION"}}
    vision = SMALL | {"image_size": 32, "patch_size": 8}
    torch.manual_seed(0)
    networks = {
        "llama": transformers.LlamaForCausalLM(
            transformers.LlamaConfig(**SMALL, **size, initializer_range=0.2)
        ),
        "gpt2": transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=32, n_layer=1, n_head=2, **size)),
        "bloom": transformers.BloomForCausalLM(transformers.BloomConfig(hidden_size=32, n_head=2, **size)),
        "judge": transformers.BertForSequenceClassification(
            transformers.BertConfig(**SMALL, **size, **entailment)
        ),
        "scorer": transformers.BertForSequenceClassification(
            transformers.BertConfig(**SMALL, **size, num_labels=1)
        ),
        "dino": transformers.Dinov2Model(transformers.Dinov2Config(**vision)),
        "clip": transformers.CLIPModel(
            transformers.CLIPConfig(text_config=SMALL | size, vision_config=vision)
        ),
    }
    processor = transformers.CLIPImageProcessorPil(crop_size={"height": 32, "width": 32})
    for name, network in networks.items():
        network.save_pretrained(root / name)
        (processor if name in ("dino", "clip") else tokenizer).save_pretrained(root / name)
    return {name: str(root / name) for name in networks}


@pytest.fixture(scope="session")
def settings(tiny):
    return Settings().changed({"decoder": tiny["llama"], "encoder": tiny["dino"]})


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    root = tmp_path_factory.mktemp("shapes")
    sizes = {"train": 40, "few": 6, "test": 12}
    return {split: made_up.comic(root / split, count, ["ball"]) for split, count in sizes.items()}


@pytest.fixture(scope="session")
def model(tmp_path_factory, shapes, settings):
    """The folder of a writer that has learnt the made-up comic."""
    folder = tmp_path_factory.mktemp("model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMANATA_CACHE", str(tmp_path_factory.getbasetemp() / "writer-cache"))
        quick = {"tuning": "full", "epochs": 12, "learning_rate": 0.01, "batch_size": 6}
        quick |= {"disguise": False, "opening_lines": False}
        train([shapes["train"]], folder, settings.changed(quick), cpu=True)
    return folder


@pytest.fixture
def float32(monkeypatch):
    """For tests of exact equality, which bfloat16's rounding would blur."""
    monkeypatch.setenv("EMANATA_FLOAT32", "1")
