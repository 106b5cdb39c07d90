"""A pretrained causal language model that continues a prompt up to the closing quote."""

import functools
from dataclasses import dataclass

from emanata.errors import ModelError
from emanata.pretrained import hub_model

DEFAULT_DECODER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMALL_DECODER = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_NEW_TOKENS = 40
TEMPERATURE = 0.8
TOP_K = 50
TOP_P = 0.92


@dataclass(frozen=True)
class Sample:
    text: str
    log_chance: float
    """The mean log-probability of its tokens."""
    finished: bool
    """It ended by itself, and was not cut off."""


class Decoder:
    def __init__(self, name: str) -> None:
        import torch
        import transformers

        folder = hub_model(name)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Without bfloat16 instructions, half precision is several times slower than full.
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self.network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).eval()
        except (OSError, ValueError) as error:
            raise ModelError(f"{name}: not a causal language model ({str(error).splitlines()[0]})") from error
        pieces = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        self.endings = [token for token, piece in enumerate(pieces) if any(mark in piece for mark in '"”\n')]
        self.endings += self.tokenizer.all_special_ids

    def encode(self, text: str) -> list[int]:
        """Token ids in which a user's `<|endoftext|>` is plain text. A long prompt keeps its end."""
        tokens = self.tokenizer(text, split_special_tokens=True)["input_ids"]
        room = getattr(self.network.config, "max_position_embeddings", 2048) - MAX_NEW_TOKENS
        return list(tokens[-room:])

    def sample(self, prompt: str, count: int, seed: int) -> list[Sample]:
        """`count` continuations. The prompt is run once, and its state shared between them."""
        import torch

        tokens = torch.tensor([self.encode(prompt)])
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            state = self.network.base_model(tokens[:, :-1], use_cache=True).cache
            state.batch_repeat_interleave(count)
            inputs = tokens.expand(count, -1)
            result = self.network.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                cache=state,
                do_sample=True,
                temperature=TEMPERATURE,
                top_k=TOP_K,
                top_p=TOP_P,
                max_new_tokens=MAX_NEW_TOKENS,
                eos_token_id=self.endings,
                pad_token_id=self.endings[0],
                output_logits=True,
                return_dict_in_generate=True,
            )
            chances = self.network.compute_transition_scores(
                result.sequences, result.logits, normalize_logits=True
            )
        written = result.sequences[:, tokens.shape[1] :]
        return [self._sample(*row) for row in zip(written.tolist(), chances.tolist(), strict=True)]

    def _sample(self, tokens: list[int], chances: list[float]) -> Sample:
        end = next((index + 1 for index, token in enumerate(tokens) if token in self.endings), None)
        text = str(self.tokenizer.decode(tokens[:end], skip_special_tokens=True))
        for mark in '"”\n':
            text = text.partition(mark)[0]
        return Sample(text.strip(), sum(chances[:end]) / len(chances[:end]), finished=end is not None)


@functools.lru_cache(maxsize=1)
def load_decoder(name: str) -> Decoder:
    """A decoder by its Hugging Face name or folder. The last one stays loaded."""
    return Decoder(name)
