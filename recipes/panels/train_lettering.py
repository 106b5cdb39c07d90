"""Train the shipped lettering network from nothing.

python recipes/panels/train_lettering.py COMICS FONTS lettering.onnx

COMICS holds the sets mimi-eunice, pepper-carrot and golden-age. Only their `train` splits are opened. FONTS
holds a folder for each of the Debian packages in `fonts.txt`. A run that is stopped carries on.
"""

import argparse
import time
import warnings
from collections import Counter, deque
from pathlib import Path

import crops
import cv2
import numpy as np
import onnx
import torch
from art import load_art
from fonts import load_fonts
from lettering_network import Inference, LetteringNet, losses
from sampling import Sampler
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from emanata.comic.panels.training import Trainer, pace
from emanata.files import atomic

BATCH, RATE = 6, 3e-3
POOL, RENEWAL = 160, 5
"""Crops come from the last `POOL` pages, and a new page is composed every `RENEWAL` steps."""
PRINTED_SHARE = 0.1


def _quickly():
    """bfloat16 halves the time on a CPU that has it, and is far slower on one that has not."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_amx_tile_supported())


def _pixels(batch):
    return torch.from_numpy(np.stack([image for image, _ in batch])).permute(0, 3, 1, 2).float()


class LetteringTrainer(Trainer):
    def step(self, batch, pace):
        truth = {name: torch.from_numpy(np.stack([one[name] for _, one in batch])) for name in batch[0][1]}
        with _quickly():
            raw = self.network(_pixels(batch))
        parts = losses({name: value.float() for name, value in raw.items()}, truth)
        self.network.zero_grad()
        sum(parts.values()).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 4.0)
        self._adam.param_groups[0]["lr"] = self._rate * pace
        self._adam.step()
        with _quickly():
            self._muon(self._rate * pace)
        return {name: loss.item() for name, loss in parts.items()}


def batches(comics, fonts, output, rng):
    art, faces = load_art(comics, Sampler(0), lettered=False), load_fonts(fonts)
    printed = crops.printed(comics, output.with_suffix(".rows.json"))
    pool = deque((crops.composed(art, faces, rng) for _ in range(20)), POOL)
    while True:
        pool.append(crops.composed(art, faces, rng))
        for _ in range(RENEWAL):
            pages = (rng.choice(printed if rng.chance(PRINTED_SHARE) else pool) for _ in range(BATCH))
            yield [crops.crop(page, rng) for page in pages]


@torch.no_grad()
def take_weights(network, path, pixels):
    """Make `network` answer as an exported one does. Export folded each batch norm into its convolution."""
    graph = onnx.load(path).graph
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    folded = iter([stored[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv")
    biases = []

    def fill(layer, inputs):
        if isinstance(layer, nn.BatchNorm2d):
            variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
            bias, gain = biases.pop()
            layer.running_mean[:], layer.running_var[:] = mean, variance
            layer.weight[:], layer.bias[:] = gain * (variance + layer.eps).sqrt(), gain * mean + bias
            return
        weight, bias = next(folded)
        if layer.bias is None:
            gain = weight.flatten(1).norm(dim=1).clamp(min=1e-6)
            layer.weight[:] = weight / gain[:, None, None, None]
            biases.append((bias, gain))
        else:
            layer.weight[:], layer.bias[:] = weight, bias

    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    hooks = [layer.register_forward_pre_hook(fill) for layer in layers]
    network.eval()(pixels)
    network.train()
    for hook in hooks:
        hook.remove()


def train(comics, fonts, output, steps, start):
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network, first, checkpoint = LetteringNet(), 0, output.with_suffix(".checkpoint")
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        first = saved["step"]
    source = batches(comics, fonts, output, Sampler(first + 1))
    if start and not first:
        take_weights(network, start, _pixels([one for _ in range(6) for one in next(source)]))
    trainer, recent = LetteringTrainer(network, RATE), Counter()
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.985), use_buffers=True)
    for step, batch in zip(range(first + 1, steps + 1), source, strict=False):
        recent.update(trainer.step(batch, min(pace(step / steps), (step - first) / 20)))
        average.update_parameters(network)
        if step % 100 == 0 or step == steps:
            report = ", ".join(f"{name} {loss / 100:.3f}" for name, loss in recent.items())
            print(f"step {step}, {time.process_time():.0f} CPU s: {report}", flush=True)
            recent.clear()
            with atomic(checkpoint) as scratch:
                torch.save({"network": network.state_dict(), "step": step}, scratch)
            export(average.module, output)


def export(network, path):
    blank = torch.zeros(1, 3, 64, 96)
    with atomic(path) as scratch, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            Inference(network).eval(),
            (blank,),
            scratch,
            dynamo=False,
            input_names=["pixels"],
            output_names=list(network(blank)),
            dynamic_axes={"pixels": {2: "height", 3: "width"}},
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("comics", "fonts", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=7000)
    parser.add_argument("--start", type=Path, help="an exported network to carry on from")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    train(arguments.comics, arguments.fonts, arguments.output, arguments.steps, arguments.start)


if __name__ == "__main__":
    main()
