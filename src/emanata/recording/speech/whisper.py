"""Whisper, run by faster-whisper on 30 seconds at a time. Results are cached by sound, model and language."""

import functools
import hashlib
import logging
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from emanata import cache
from emanata.errors import EmanataError, ModelError
from emanata.pretrained import hub_model
from emanata.pretrained.download import TRANSFORMERS_FILES
from emanata.recording.media import SAMPLE_RATE
from emanata.recording.threads import thread_count

log = logging.getLogger(__name__)

SIZES = {name: f"openai/whisper-{name}" for name in ("tiny", "base", "small", "medium")}
SIZES |= {f"{name}.en": f"{repository}.en" for name, repository in SIZES.items()}
SIZES |= {"large": "openai/whisper-large-v3", "turbo": "openai/whisper-large-v3-turbo"}
SIZES |= {name: f"openai/whisper-{name}" for name in ("large-v2", "large-v3", "large-v3-turbo")}

_CONVERTED = "model.bin"
_KEPT = ["tokenizer.json", "preprocessor_config.json"]
_LOOPING = 2.4  # text that compresses by more than this is the decoder repeating itself
_VERSION = 1


@dataclass(frozen=True)
class Heard:
    """A word. Its text begins with a space where the language puts one."""

    text: str
    start: float
    end: float
    probability: float


@dataclass(frozen=True)
class Recognition:
    words: list[Heard]
    language: str
    language_probability: float


def recognise(audio: np.ndarray, model: str, language: str | None) -> Recognition:
    """The words in at most 30 seconds of speech."""
    folder = model_folder(model)
    name = cache.key(_digest(audio), cache.file_digest(folder / _CONVERTED), language, _VERSION)
    found = cache.cached("words", name, lambda: _recognise(load_whisper(folder), audio, language))
    rows = zip(found["text"].tolist(), found["numbers"].tolist(), strict=True)
    words = [Heard(text, *numbers) for text, numbers in rows]
    return Recognition(words, str(found["language"]), float(found["language_probability"]))


def language_code(language: str | None) -> str | None:
    """A code such as `pt-BR` as Whisper spells it. Raises `EmanataError` if it knows no such language."""
    if language is None:
        return None
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    code = language.lower().replace("_", "-").split("-")[0]
    if code not in _LANGUAGE_CODES:
        raise EmanataError(f"unknown language {language!r}; give a code such as en, fr or ja")
    return code


def model_folder(name: str) -> Path:
    """The CTranslate2 form of a size, a name on Hugging Face or a folder, converted once if need be."""
    source = hub_model(SIZES.get(name, name), (*TRANSFORMERS_FILES, _CONVERTED))
    if (source / _CONVERTED).is_file():
        return source
    stamps = [(file.name, file.stat().st_mtime_ns) for file in sorted(source.glob("*"))]
    folder = cache.root() / "models" / "whisper" / cache.key(source.resolve(), stamps)
    if not folder.is_dir():
        _convert(name, source, folder)
    return folder


@functools.lru_cache(maxsize=1)
def load_whisper(folder: Path) -> Any:
    from faster_whisper import WhisperModel

    try:
        return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=thread_count())
    except (RuntimeError, ValueError) as error:
        raise ModelError(f"could not load the speech model in {folder} ({error})") from error


def _convert(name: str, source: Path, folder: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers.utils import logging as transformers_logging

    log.info("Preparing the speech model %s (once)", name)
    transformers_logging.disable_progress_bar()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        converter = TransformersConverter(str(source), copy_files=_KEPT)
        try:
            converted = Path(converter.convert(f"{scratch}/model", quantization="int8"))
        except (OSError, ValueError) as error:
            raise ModelError(f"{name} is not a Whisper model; the sizes are {', '.join(SIZES)}") from error
        with suppress(OSError):  # another process got there first
            converted.rename(folder)


def _recognise(model: Any, audio: np.ndarray, language: str | None) -> cache.Arrays:
    from faster_whisper import BatchedInferencePipeline

    # Whisper's own cure for a loop is sampling, which would give other words on each run.
    for banned_repeat in (0, 4):
        found, info = BatchedInferencePipeline(model).transcribe(
            audio,
            language=language,
            clip_timestamps=[{"start": 0, "end": len(audio) / SAMPLE_RATE}],
            word_timestamps=True,
            no_repeat_ngram_size=banned_repeat,
            max_new_tokens=32 + 12 * len(audio) // SAMPLE_RATE,
        )
        segments = list(found)
        if all(segment.compression_ratio < _LOOPING for segment in segments):
            break
    spoken = [segment for segment in segments if segment.no_speech_prob < 0.6 or segment.avg_logprob > -1]
    words = [word for segment in spoken for word in segment.words]
    return {
        "text": np.array([word.word for word in words], str),
        "numbers": np.array([(word.start, word.end, word.probability) for word in words]),
        "language": np.array(info.language),
        "language_probability": np.array(info.language_probability),
    }


def _digest(audio: np.ndarray) -> str:
    return hashlib.sha256(audio.tobytes()).hexdigest()
