import csv
import string
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from benchmarks.emotion_made_up import WORDS, write_corpus
from emanata.emotion.settings import EncoderSettings, TrainOptions
from emanata.emotion.training import fitting
from emanata.emotion.training.trainer import train

KIND, BITTER = ["lovely", "great", "sweet"], ["awful", "nasty", "cruel"]


@pytest.fixture(scope="package", autouse=True)
def own_cache_and_short_calibration(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMANATA_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(fitting, "CALIBRATION_PASSES", 1)
        yield


@pytest.fixture(scope="package")
def options(tmp_path_factory):
    """Training with tiny random encoders in place of RoBERTa and Whisper."""
    folder = tmp_path_factory.mktemp("encoders")
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *KIND, *BITTER]
    words += [word for topic in WORDS.values() for word in topic]
    transformers.BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained(
        folder / "text"
    )
    text = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
    )
    transformers.BertModel(text).save_pretrained(folder / "text")
    voice = transformers.WhisperConfig(
        d_model=12, encoder_layers=2, decoder_layers=0, encoder_attention_heads=2, encoder_ffn_dim=12
    )
    transformers.WhisperModel(voice).save_pretrained(folder / "voice")
    transformers.WhisperFeatureExtractor().save_pretrained(folder / "voice")
    return TrainOptions(
        text_encoder=EncoderSettings(name=str(folder / "text"), frozen=1, tuned=1),
        voice_encoder=EncoderSettings(name=str(folder / "voice"), frozen=1, tuned=1),
        text_epochs=1,
        voice_epochs=1,
        epochs=2,
        topic_counts=(2,),
    )


@pytest.fixture(scope="package")
def reviews(tmp_path_factory):
    """Kind and bitter remarks in videos of four. Some labels are unknown."""
    generator = np.random.default_rng(0)
    rows = [("video", "split", "text", "happy", "angry", "sentiment", "age")]
    for number in range(240):
        kind, video = generator.random() < 0.5, number // 4
        topic = list(WORDS.values())[video % 2]
        text = " ".join([*generator.choice(KIND if kind else BITTER, 2), *generator.choice(topic, 3)])
        split = ("train", "train", "train", "valid", "test")[video % 5]
        sentiment = "" if number % 7 == 0 else 2 if kind else -2
        rows.append(
            (f"v{video}", split, text, int(kind), "" if number % 5 == 0 else int(not kind), sentiment, video)
        )
    path = tmp_path_factory.mktemp("tables") / "reviews.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="package")
def hums(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("hums"), speakers=40)


@pytest.fixture(scope="package")
def text_model(reviews, options, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text-model")
    train([reviews], folder, options)
    return folder


@pytest.fixture(scope="package")
def voice_model(text_model, reviews, hums, options, tmp_path_factory):
    """The text model, trained further with clips."""
    folder = tmp_path_factory.mktemp("voice-model")
    train(
        [hums],
        folder,
        replace(options, start=text_model, text_encoder=None, voice_encoder=None, text_epochs=0),
    )
    return folder
