"""A pretrained causal language model that continues a prompt up to the closing quote."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from emanata.errors import ModelError
from emanata.pretrained import hub_model
from emanata.pretrained.converted import converted
from emanata.pretrained.threads import thread_count

DEFAULT_DECODER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMALL_DECODER = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_NEW_TOKENS = 40
TEMPERATURE = 0.8
TOP_K = 50
TOP_P = 0.92
_ENDING = re.compile('["”\n]')


@dataclass(frozen=True)
class Sample:
    text: str
    log_chance: float
    """The mean log-probability of its tokens."""
    finished: bool
    """It ended by itself, and was not cut off."""


class Decoder:
    """Runs in 8 bits through CTranslate2: in float32, the default would need 10 GB of memory."""

    def __init__(self, name: str) -> None:
        import transformers

        source = hub_model(name)
        transformers.logging.set_verbosity_error()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
            config = transformers.AutoConfig.from_pretrained(source)
        except (OSError, ValueError) as error:
            raise ModelError(f"{name}: not a language model ({str(error).splitlines()[0]:.160})") from error
        self.name = name
        self.folder = converted(source, name)
        self.room = getattr(config, "max_position_embeddings", 2048) - MAX_NEW_TOKENS
        pieces = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        self.endings = {token for token, piece in enumerate(pieces) if _ENDING.search(piece)}
        self.endings.update(self.tokenizer.all_special_ids)

    def encode(self, text: str) -> list[int]:
        """Token ids in which a user's `<|endoftext|>` is plain text. A long prompt keeps its end."""
        return list(self.tokenizer(text, split_special_tokens=True)["input_ids"][-self.room :])

    def samples(self, prompt: str, at_once: int, seed: int) -> Iterator[list[Sample]]:
        """Endless batches of continuations. The prompt is run once, and its state shared between them."""
        import ctranslate2

        # The seed reaches only threads that start after it is set, so each call has its own generator.
        ctranslate2.set_random_seed(seed)
        try:
            generator = ctranslate2.Generator(
                str(self.folder), compute_type="int8", intra_threads=thread_count()
            )
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{self.name}: not a causal language model ({error})") from error
        *shared, last = list(self.tokenizer.convert_ids_to_tokens(self.encode(prompt)))
        while True:
            results = generator.generate_batch(
                [[last]] * at_once,
                static_prompt=shared,
                include_prompt_in_result=False,
                sampling_temperature=TEMPERATURE,
                sampling_topk=TOP_K,
                sampling_topp=TOP_P,
                max_length=MAX_NEW_TOKENS,
                end_token=sorted(self.endings),
                return_end_token=True,
                return_scores=True,
            )
            yield [self._sample(result.sequences_ids[0], result.scores[0]) for result in results]

    def _sample(self, tokens: list[int], log_chance: float) -> Sample:
        text = str(self.tokenizer.decode(tokens, skip_special_tokens=True))
        return Sample(_ENDING.split(text)[0].strip(), log_chance, finished=tokens[-1] in self.endings)


@functools.lru_cache(maxsize=4)
def load_decoder(name: str) -> Decoder:
    """A decoder by its Hugging Face name or folder."""
    return Decoder(name)
