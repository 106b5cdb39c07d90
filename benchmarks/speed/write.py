"""Five candidates from `write`, against five float32 `generate` calls with the same decoder and prompt.

python benchmarks/speed/write.py [--model NAME]

Both models are loaded first, one after the other, and the default needs 14 GB in float32. Ours is timed on a
prompt that it has not seen, with retrieval and ranking. Neither side describes pictures. `generate` samples
alike, and stops at the closing quote as ours does.
"""

import argparse
import gc
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import emanata
from emanata import Line, Scene, Script
from emanata.demo import SAMPLES
from emanata.pretrained import hub_model
from emanata.script.cast import load_cast
from emanata.writer import DEFAULT_DECODER, build_prompt, decoder

COUNT = 5
SPEAKER = "Juno"


def demo_script():
    rows = [row.split(": ", 1) for row in (SAMPLES / "strip.txt").read_text("utf-8").splitlines()]
    lines = [Line(id=str(number), speaker=name, text=text) for number, (name, text) in enumerate(rows)]
    scene = Scene(id="strip", source=Path("strip.png"), kind="comic", lines=lines)
    return Script(scenes=[scene], cast=load_cast(SAMPLES / "cast.yaml"))


def ours(script, name):
    loaded = decoder.load_decoder(name)
    loaded.network.branch(tuple(loaded.encode("Something else, to warm up.")), 1)
    start = time.perf_counter()
    lines = emanata.write(script, SPEAKER, model=name, count=COUNT, seed=0, pictures=False)
    return time.perf_counter() - start, [line.text for line in lines]


def plain(prompt, name):
    tokenizer = AutoTokenizer.from_pretrained(hub_model(name))
    model = AutoModelForCausalLM.from_pretrained(hub_model(name), dtype=torch.float32)
    pieces = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    endings = [token for token, piece in enumerate(pieces) if set(piece) & set('"”\n')]
    inputs = tokenizer(prompt, return_tensors="pt")
    model.generate(**tokenizer("Warm up", return_tensors="pt"), max_new_tokens=1)
    torch.manual_seed(0)
    start, texts = time.perf_counter(), []
    for _ in range(COUNT):
        tokens = model.generate(
            **inputs,
            do_sample=True,
            use_cache=True,
            temperature=decoder.TEMPERATURE,
            min_p=decoder.MIN_P,
            top_p=1.0,
            max_new_tokens=decoder.MAX_NEW_TOKENS,
            eos_token_id=endings + tokenizer.all_special_ids,
        )
        texts.append(tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :]).strip())
    return time.perf_counter() - start, texts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=DEFAULT_DECODER)
    name, script = parser.parse_args().model, demo_script()
    our_time, our_lines = ours(script, name)
    decoder.load_decoder.cache_clear()
    gc.collect()
    plain_time, plain_lines = plain(build_prompt(script, SPEAKER).text(), name)
    print(f"write     {our_time:.1f} s", *our_lines, sep="\n  ")
    print(f"generate  {plain_time:.1f} s", *plain_lines, sep="\n  ")
    print(f"ratio     {our_time / plain_time:.2f}")


if __name__ == "__main__":
    main()
