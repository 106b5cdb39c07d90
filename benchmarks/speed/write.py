"""Our 8-bit decoder beside onnxruntime-genai's int8 and llama.cpp's Q8_0: time, memory and agreement.

    pip install onnxruntime-genai onnx-ir gguf      # and have llama.cpp's programs on the PATH
    python -m benchmarks.speed.write FOLDER [--model NAME]

FOLDER keeps the converted models, which must be of Llama's design. Each engine has a process and one thread.
The times are the least of three, in CPU seconds: reading a prompt of 160 tokens, then 16 steps of eight lines
and of one. Those steps follow a short prompt, since onnxruntime-genai would read a long one for each line.
Agreement with float32 is over 128 tokens: how often the likeliest next token is the same, and the mean error
in its log-probability.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import requests
from scipy.special import log_softmax

from benchmarks.speed.processes import local_server
from emanata.pretrained import hub_model
from emanata.script.text import format_table

PROMPT, SHORT, STEPS, LINES, COMPARED, ROUNDS = 160, 32, 16, 8, 128, 3
DIALOGUE = """Juno: I'm home! Did you water my cactus?
Bolt: Every hour, all week! It looked thirsty, and you did say to be thorough.
Juno: It comes from the desert. It hates water, and it is not fond of you either.
Bolt: Not any more. I have taught it to swim, and on Tuesday we begin diving.
Juno: And what is that smell from the kitchen?
Bolt: You asked me to keep your dinner warm while you were away. That was nine days ago.
Juno: I am going to lie down. Please do not do anything at all.
Bolt: Understood! Does that include holding up the ceiling?
Juno: Why would the ceiling need holding up?
Bolt: Do you remember asking whether we really needed that wall?
Juno: That was a joke, Bolt, about the price of paint.
Bolt: Then you will love what I have done with the stairs."""
os.environ |= {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}


def timed(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def memory():
    return psutil.Process().memory_info().rss


def ours(graph, tokens):
    from emanata.writer.networks.integers import IntegerNetwork

    network = IntegerNetwork(graph)

    def steps(count):
        branches = network.branch([tuple(tokens[:SHORT])])
        parents = [[0] * count] + [list(range(count))] * (STEPS - 1)
        return timed(lambda: [branches.step(rows, tokens[n : n + count]) for n, rows in enumerate(parents)])

    prompts = [[tuple(tokens[n : n + PROMPT])] for n in range(ROUNDS)]  # each differs, so none is kept
    times = [(timed(lambda one=one: network.branch(one)), steps(LINES), steps(1)) for one in prompts]
    return (
        np.min(times, 0),
        memory(),
        log_softmax(network.follow([tuple(tokens[:1])], tokens[1 : COMPARED + 1]), 1),
    )


def genai(folder, tokens):
    import onnxruntime_genai as og

    og.disable_telemetry_events()
    config = og.Config(str(folder))
    config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": 1}}}}))
    model = og.Model(config)

    def generator(count):
        settings = og.GeneratorParams(model)
        settings.set_search_options(
            batch_size=count, max_length=PROMPT + 1, min_length=PROMPT, do_sample=False
        )
        return og.Generator(model, settings)

    def steps(count):
        (one := generator(count)).append_tokens(np.array([tokens[:SHORT]] * count, np.int32))
        one.generate_next_token()  # from the prompt's logits
        return timed(lambda: [one.generate_next_token() for _ in range(STEPS)])

    prompt = np.array(tokens[:PROMPT], np.int32)
    times = [
        (timed(lambda: generator(1).append_tokens(prompt)), steps(LINES), steps(1)) for _ in range(ROUNDS)
    ]
    used, one, logits = memory(), generator(1), []
    for token in tokens[:COMPARED]:
        one.append_tokens(np.array([token], np.int32))
        logits.append(one.get_logits().ravel())
    return np.min(times, 0), used, log_softmax(logits, 1)


def llama_cpp(file, tokens):
    def bench(prompt, steps, lines, *more):
        """It reports wall time, so that is scaled by the share of a core that it had."""
        command = ["llama-batched-bench", "-m", file, "-t", 1, "-c", 1024, "-pps", "-kvu", *more]
        command += ["-npp", prompt, "-ntg", steps, "-npl", ",".join([str(lines)] * ROUNDS)]
        before, started = sum(os.times()[2:4]), time.perf_counter()
        done = subprocess.run(
            [*map(str, command), "--output-format", "jsonl"], capture_output=True, check=True
        )
        share = (sum(os.times()[2:4]) - before) / (time.perf_counter() - started)
        rows = [
            json.loads(row[row.index(b"{") :])
            for row in (done.stdout + done.stderr).splitlines()
            if b"t_pp" in row
        ]
        return share * np.min([(row["t_pp"], row["t_tg"]) for row in rows], 0)

    # A build with BLAS uses it from 32 tokens up, which may be the slower way.
    reading = min(bench(PROMPT, 1, 1, "-ub", size)[0] for size in (16, 512))
    times = reading, bench(SHORT, STEPS, LINES)[1], bench(SHORT, STEPS, 1)[1]
    used, rows = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, []
    with local_server(["llama-server", "-m", file, "-t", 1, "-c", 512, "-np", 1]) as url:
        for end in range(1, COMPARED + 1):
            request = {"prompt": tokens[:end], "n_predict": 1, "n_probs": 20, "temperature": 0}
            request["logit_bias"] = [[tokens[end], 100]]  # it gives no probabilities with half a character
            reply = requests.post(f"{url}/completion", json=request, timeout=60).json()
            rows.append(
                {one["id"]: one["logprob"] for one in reply["completion_probabilities"][0]["top_logprobs"]}
            )
    return times, used, rows


def write_gguf(source, model, tokenizer, file):
    """llama.cpp's own converter is only in its source tree."""
    import gguf

    config, writer = model.config, gguf.GGUFWriter(file, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(config.vocab_size)))
    special = set(tokenizer.added_tokens_decoder)
    writer.add_token_types([3 if token in special else 1 for token in range(config.vocab_size)])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        array, kind = weight.detach().numpy(), gguf.GGMLQuantizationType.F32
        if "q_proj" in name or "k_proj" in name:  # it rotates neighbouring channels, and not a head's halves
            array = (
                array.reshape(-1, 2, config.head_dim // 2, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
            )
        kind = gguf.GGMLQuantizationType.Q8_0 if array.ndim == 2 else kind
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(array, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def prepare(name, folder):
    """Convert the model for each engine. Returns our graph, some tokens, and float32's log-probabilities."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from emanata.writer.networks.graph import built

    source = hub_model(name)
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(source)
    if not (folder / "model.gguf").exists():
        write_gguf(source, model, tokenizer, folder / "model.gguf")
    if not (folder / "genai/genai_config.json").exists():
        command = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-i", source, "-p", "int8"]
        command += ["-e", "cpu", "-o", folder / "genai", "-c", folder / "scratch", "--extra_options"]
        command += ["accuracy_level=4", "block_size=64", "prune_lm_head=true", "hf_token=false"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    tokens = tokenizer.encode(DIALOGUE)
    with torch.no_grad():
        exact = model(torch.tensor([tokens[:COMPARED]])).logits[0].log_softmax(-1).numpy()
    return built(source, name), tokens, exact


def apart(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main(folder, model):
    folder.mkdir(parents=True, exist_ok=True)
    graph, tokens, exact = apart(prepare, model, folder)
    engines = {"Emanata": (ours, graph), "onnxruntime-genai": (genai, folder / "genai")}
    table = []
    for name, engine in (engines | {"llama.cpp": (llama_cpp, folder / "model.gguf")}).items():
        times, used, rows = apart(*engine, tokens)
        pairs = list(zip(rows, exact.argmax(1), exact.max(1), strict=True))
        likeliest = [max(row, key=row.get) if isinstance(row, dict) else row.argmax() for row in rows]
        error = np.mean([abs(row[token] - value) for row, token, value in pairs])
        agreed = np.mean(likeliest == exact.argmax(1))
        table.append([name, *(f"{one:.2f}" for one in times), used // 10**6, f"{agreed:.1%}", f"{error:.3f}"])
    print(format_table(table, [model, "Prompt", "Eight lines", "One line", "MB", "Same token", "Error"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    main(**vars(parser.parse_args()))
