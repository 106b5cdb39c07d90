"""Train the shipped panel detector: from nothing, and then gently once more.

python recipes/panels/train.py COMICS first.onnx
python recipes/panels/train.py COMICS panels.onnx --start first.onnx --steps 900

COMICS holds the sets mimi-eunice, pepper-carrot and golden-age. Only their `train` splits are opened.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from art import CARTOON, NEWSPRINT, PAINTED, load_art
from compose import aged, compose
from export import export
from layouts import SHAPES
from sampling import Sampler
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from emanata.comic.panels.grid import input_size, resized
from emanata.comic.panels.network import PanelNet
from emanata.comic.panels.training import Example, Trainer, pace
from emanata.comic.panels.weights import load_network
from emanata.files import atomic

BATCH, RATE, GENTLE_RATE = 4, 4e-3, 7e-4
REAL = {"strip": [(CARTOON, 0.12)], "page": [(PAINTED, 0.08), (NEWSPRINT, 0.24)]}


def batch(art, rng):
    kind = rng.weighted(page=53, strip=14, grid=12, single=8, spread=5, scroll=8)
    size = input_size(rng.scale(*SHAPES[kind]), 1, zoom=rng.uniform(0.78, 1.0))
    name, share = rng.choice(REAL.get(kind, [(None, 0)]))
    return [
        real(art.pages[name], size, rng) if rng.chance(share) else compose(art, kind, size, rng)
        for _ in range(BATCH)
    ]


def real(pages, size, rng):
    page, boxes = rng.choice(pages)
    image, boxes = resized(page, size), boxes * np.tile(np.divide(size, page.shape[1::-1]), 2)
    if rng.chance(0.5):
        image, boxes = cv2.flip(image, 1), boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [size[0], 0, size[0], 0]
    return Example.from_boxes(aged(image, rng), boxes)


def train(comics, steps, checkpoint, start):
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network, first = load_network(start) if start else PanelNet(), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        first = saved["step"]
    art, rng = load_art(comics, Sampler(0)), Sampler(first)
    trainer = Trainer(network, GENTLE_RATE if start else RATE)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    losses = []
    for step in range(first + 1, steps + 1):
        # A batch has one shape of page, so its statistics are lopsided: finish on the running ones.
        network.train(step < 0.85 * steps and not start)
        losses.append(trainer.step(batch(art, rng), pace(step / steps)))
        average.update_parameters(network)
        if step % 100 == 0:
            print(
                f"step {step}: loss {np.mean(losses[-100:]):.3f}, {time.process_time():.0f} CPU s", flush=True
            )
            with atomic(checkpoint) as scratch:
                torch.save(
                    {"network": network.state_dict(), "average": average.module.state_dict(), "step": step},
                    scratch,
                )
    if start:  # halfway back holds up better on other comics than either end
        with torch.no_grad():
            for new, old in zip(average.module.parameters(), load_network(start).parameters(), strict=True):
                new.lerp_(old, 0.5)
    return average.module


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comics", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=5400)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    checkpoint = arguments.output.with_suffix(".checkpoint")
    network = train(arguments.comics, arguments.steps, checkpoint, arguments.start)
    export(network, arguments.output)


if __name__ == "__main__":
    main()
