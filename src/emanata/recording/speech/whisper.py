"""Whisper, run by faster-whisper on 30 seconds at a time. Results are cached by sound, model and language."""

import copy
import functools
import hashlib
import logging
import threading
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from emanata import cache
from emanata.errors import EmanataError, ModelError
from emanata.pretrained import hub_model
from emanata.pretrained.converted import WEIGHTS, converted
from emanata.pretrained.download import TRANSFORMERS_FILES
from emanata.pretrained.threads import thread_count
from emanata.recording.media import SAMPLE_RATE

log = logging.getLogger(__name__)

SIZES = {name: f"openai/whisper-{name}" for name in ("tiny", "base", "small", "medium")}
SIZES |= {f"{name}.en": f"{repository}.en" for name, repository in SIZES.items()}
SIZES |= {"large": "openai/whisper-large-v3", "turbo": "openai/whisper-large-v3-turbo"}
SIZES |= {name: f"openai/whisper-{name}" for name in ("large-v2", "large-v3", "large-v3-turbo")}

_ENGLISH_ODDS = 10
_LOOPING = 2.4  # text that compresses by more than this is the decoder repeating itself
_MOST_TOKENS = 224  # in a window, as CTranslate2 gives half of Whisper's 448 to the prompt
_SHORTEST_SPLIT = 4 * SAMPLE_RATE
_VERSION = 3
_LANGUAGES = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr
ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc
pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh
yue
"""
LANGUAGES = frozenset(_LANGUAGES.split())
_LOADING = threading.Lock()


@dataclass(frozen=True)
class Heard:
    """A word. Its text begins with a space where the language puts one."""

    text: str
    start: float
    end: float
    probability: float


@dataclass(frozen=True)
class Recognition:
    """The words that Whisper heard, and the language that it heard them in."""

    words: list[Heard]
    language: str
    language_probability: float


def recognise(audio: np.ndarray, model: str, language: str | None, at_once: int = 1) -> Recognition:
    """The words in at most 30 seconds of speech. `at_once` threads may be calling, and share the cores."""
    with _LOADING:
        folder = model_folder(model)
        name = cache.key(_digest(audio), cache.file_digest(folder / WEIGHTS), language, _VERSION)
    found = cache.cached("words", name, lambda: _recognise(load_whisper(folder, at_once), audio, language))
    rows = zip(found["text"].tolist(), found["numbers"].tolist(), strict=True)
    words = [Heard(text, *numbers) for text, numbers in rows]
    return Recognition(words, str(found["language"]), float(found["language_probability"]))


def language_code(language: str | None) -> str | None:
    """A code such as `pt-BR` as Whisper spells it. Raises `EmanataError` if it knows no such language."""
    if language is None:
        return None
    code = language.lower().replace("_", "-").split("-")[0]
    if code not in LANGUAGES:
        raise EmanataError(f"unknown language {language!r}; give a code such as en, fr or ja")
    return code


def model_folder(name: str) -> Path:
    """The CTranslate2 form of a size, a name on Hugging Face or a folder, converted once if need be."""
    if name not in SIZES and "/" not in name and not Path(name).is_dir():
        raise ModelError(
            f"no speech model {name!r}; give a folder, a name on Hugging Face, or one of {', '.join(SIZES)}"
        )
    source = hub_model(SIZES.get(name, name), (*TRANSFORMERS_FILES, WEIGHTS))
    return converted(source, name)


def load_whisper(folder: Path, at_once: int = 1) -> Any:
    """The model on a GPU if CTranslate2 finds one that works, and otherwise on the processor."""
    with _LOADING:
        return _loaded(folder, at_once)


@functools.lru_cache(maxsize=1)
def _loaded(folder: Path, at_once: int) -> Any:
    from ctranslate2 import get_cuda_device_count
    from faster_whisper import WhisperModel

    if get_cuda_device_count():
        try:
            model = WhisperModel(str(folder), device="cuda", compute_type="auto")
            # NVIDIA's libraries are loaded at first use, and a driver alone does not bring them.
            model.encode(model.feature_extractor(np.zeros(SAMPLE_RATE, np.float32)))
            return model
        except (RuntimeError, ValueError) as error:
            log.warning("Listening on the processor, as the GPU cannot be used: %s", error)
    try:
        threads = max(1, thread_count() // at_once)
        return WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads, num_workers=at_once)
    except (RuntimeError, ValueError) as error:
        raise ModelError(f"could not load the speech model in {folder} ({error})") from error


def _recognise(model: Any, audio: np.ndarray, language: str | None) -> cache.Arrays:
    model = _encoded(model, audio)
    language, probability = (language, 1.0) if language else _detect_language(model)
    words = _words(model, audio, language)
    return {
        "text": np.array([word.text for word in words], str),
        "numbers": np.array([(word.start, word.end, word.probability) for word in words]),
        "language": np.array(language),
        "language_probability": np.array(probability),
    }


def _encoded(model: Any, audio: np.ndarray) -> Any:
    """A copy of the model that has encoded this sound, once for both its language and its words."""
    from faster_whisper.audio import pad_or_trim

    encoding = type(model).encode(model, pad_or_trim(model.feature_extractor(audio)[..., :-1]))
    model = copy.copy(model)
    model.encode = lambda _: encoding
    return model


def _words(model: Any, audio: np.ndarray, language: str) -> list[Heard]:
    """The words of an `_encoded` window. Some scripts take so many tokens that it must be heard in halves."""
    from faster_whisper import BatchedInferencePipeline

    seconds = len(audio) / SAMPLE_RATE
    room = min(_MOST_TOKENS, 32 + round(40 * seconds))
    # Whisper's own cure for a loop is sampling, which would give other words on each run.
    for banned_repeat in (0, 4):
        found, _ = BatchedInferencePipeline(model).transcribe(
            audio,
            language=language,
            clip_timestamps=[{"start": 0, "end": seconds}],
            word_timestamps=True,
            no_repeat_ngram_size=banned_repeat,
            max_new_tokens=2 * room - 4,  # with the four of the prompt, this is halved
        )
        segments = list(found)
        if not any(_is_looping(segment.text) for segment in segments):
            break
    if sum(len(segment.tokens) for segment in segments) >= room - 2 and len(audio) >= _SHORTEST_SPLIT:
        cut = _quietest_middle(audio)
        first, second = (_words(_encoded(model, half), half, language) for half in np.split(audio, [cut]))
        late = cut / SAMPLE_RATE
        return first + [Heard(one.text, one.start + late, one.end + late, one.probability) for one in second]
    spoken = [segment for segment in segments if segment.no_speech_prob < 0.6 or segment.avg_logprob > -1]
    return [
        Heard(one.word, one.start, one.end, one.probability) for segment in spoken for one in segment.words
    ]


def _is_looping(text: str) -> bool:
    letters = bytes(ord(letter) % 256 for letter in text)  # in UTF-8, any Hindi or Thai compresses that well
    return len(letters) >= _LOOPING * len(zlib.compress(letters))


def _quietest_middle(audio: np.ndarray) -> int:
    """The sample, in the middle half, at the centre of the quietest quarter of a second."""
    width, first = SAMPLE_RATE // 4, len(audio) // 4
    energy = np.cumsum(audio[first : 3 * first].astype(np.float64) ** 2)
    return first + int(np.argmin(energy[width:] - energy[:-width])) + width // 2


def _detect_language(model: Any) -> tuple[str, float]:
    if not model.model.is_multilingual:
        return "en", 1.0
    found = {
        token[2:-2]: probability for token, probability in model.model.detect_language(model.encode(None))[0]
    }
    # A few English words in an accent are often taken, half-heartedly, for another language.
    language = max(found, key=lambda code: found[code] * (_ENGLISH_ODDS if code == "en" else 1))
    return language, found[language]


def _digest(audio: np.ndarray) -> str:
    return hashlib.sha256(audio.tobytes()).hexdigest()
