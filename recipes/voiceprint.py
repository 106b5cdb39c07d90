"""Train the shipped voiceprint model on the `train` speakers of CREMA-D and RAVDESS.

    python recipes/voiceprint.py DATA -o src/emanata/pretrained/weights/voiceprint.onnx

It takes about 7 minutes on one core.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from scipy import linalg
from torch import nn
from torch.nn import functional
from transformers.audio_utils import mel_filter_bank

from emanata.progress import track
from emanata.recording.media import SAMPLE_RATE, probe, read_audio
from emanata.recording.speech.activity import speech_spans
from emanata.recording.speech.voiceprint import WINDOW, power_spectrum
from emanata.recording.table import load_table

CLIPS_PER_SPEAKER = 48
WARPS = (1.0, 0.9, 1.1)  # a stretched spectrum is another person, which triples the speakers
STEPS, BATCH, FRAMES = 1500, 48, 112
WIDTH, SIZE, BANDS = 160, 128, 80
MARGIN, SCALE = 0.2, 24


def load_clips(data, split):
    """Speaker and power spectrum of each clip, without the silence at its ends."""
    clips = []
    for corpus in ("crema-d", "ravdess"):
        rows, counts = load_table(data / "emotion" / corpus / "labels.csv"), Counter()
        random.Random(0).shuffle(rows)
        for row in track([row for row in rows if row.split == split], corpus):
            counts[row.speaker] += 1
            if counts[row.speaker] <= CLIPS_PER_SPEAKER:
                media = probe(row.file)
                audio = read_audio(media, 0, media.duration)
                if spans := speech_spans(audio):
                    clips.append((row.speaker, power_spectrum(audio[spans[0][0] : spans[-1][1]])))
    return clips


def mel_bank(bands, warp=1.0, top=7200):
    bank = mel_filter_bank(WINDOW // 2 + 1, bands, 0, top * warp, SAMPLE_RATE, "slaney", "slaney")
    return torch.tensor(bank, dtype=torch.float32)


def layer(inputs, outputs, kernel, stride=1, dilation=1):
    padding = dilation * (kernel // 2)
    convolution = nn.Conv1d(inputs, outputs, kernel, stride, padding, dilation)
    return nn.Sequential(convolution, nn.ReLU(), nn.BatchNorm1d(outputs))


class TimeDelayNetwork(nn.Module):
    """Convolutions over log-mel frames, pooled into a mean and a deviation."""

    def __init__(self):
        super().__init__()
        self.first = nn.Sequential(nn.BatchNorm1d(BANDS), layer(BANDS, WIDTH, 3, stride=2))
        self.middle = nn.ModuleList(layer(WIDTH, WIDTH, 3, dilation=dilation) for dilation in (1, 2))
        self.last = layer(WIDTH, 3 * WIDTH, 1)
        self.embed = nn.Sequential(nn.Dropout(0.1), nn.Linear(6 * WIDTH, SIZE), nn.BatchNorm1d(SIZE))

    def pooled(self, log_mel):
        frames = self.first(log_mel.transpose(1, 2))
        for block in self.middle:
            frames = frames + block(frames)
        frames = self.last(frames)
        mean = frames.mean(2, keepdim=True)
        return torch.cat([mean[..., 0], ((frames - mean).square().mean(2) + 1e-4).sqrt()], 1)

    def forward(self, log_mel):
        return self.embed(self.pooled(log_mel))


def log_mel(mel):
    return (mel + 1e-6).log()


def disturbed(mel):
    """As if through another microphone, in a noisier and more echoing room, with some bands lost."""
    count = len(mel)

    def curve(depth):
        return functional.interpolate(depth * torch.randn(count, 1, 6), BANDS, mode="linear").exp()

    def sometimes():
        return torch.rand(count, 1, 1) < 0.3

    lag = torch.arange(FRAMES)[:, None] - torch.arange(FRAMES)
    echo = torch.where(lag > 1, 0.03 * random.uniform(0.6, 0.9) ** lag.clamp(min=0), 0)
    hiss = mel.mean() * 10 ** (-1.5 - 2 * torch.rand(count, 1, 1)) * curve(1.0)
    mel = mel + sometimes() * (echo @ mel + hiss * torch.rand_like(mel))
    logs = log_mel(mel * curve(0.15))
    lost = (torch.arange(BANDS) - BANDS * torch.rand(count, 1, 1)).abs() < 5 * torch.rand(count, 1, 1)
    return torch.where(lost, logs.mean((0, 1)), logs)


def train_network(clips):
    """Tell the speakers apart whatever they feel, with an additive margin on the cosine."""
    speakers = sorted({speaker for speaker, _ in clips})
    examples = [
        (index * len(speakers) + speakers.index(speaker), torch.from_numpy(power) @ bank)
        for index, bank in enumerate(mel_bank(BANDS, warp) for warp in WARPS)
        for speaker, power in clips
    ]
    network = TimeDelayNetwork()
    centres = nn.Parameter(0.1 * torch.randn(len(WARPS) * len(speakers), SIZE))
    optimiser = torch.optim.AdamW([*network.parameters(), centres], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=STEPS, pct_start=0.1)
    for step in track(range(STEPS), "Training", unit="step"):
        labels, mels = zip(*random.sample(examples, BATCH), strict=True)
        crops = [
            mel[(random.randint(0, max(0, len(mel) - FRAMES)) + torch.arange(FRAMES)) % len(mel)]
            for mel in mels
        ]
        prints, labels = network(disturbed(torch.stack(crops))), torch.tensor(labels)
        cosines = functional.normalize(prints) @ functional.normalize(centres).T
        margins = MARGIN * min(1, 3 * step / STEPS) * functional.one_hot(labels, len(centres))
        optimiser.zero_grad()
        functional.cross_entropy(SCALE * (cosines - margins), labels).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


class Voiceprint(nn.Module):
    """The network as it ships: from a power spectrum to a unit vector."""

    def __init__(self, network):
        super().__init__()
        self.network = network
        self.register_buffer("bank", mel_bank(BANDS))
        self.register_buffer("centre", torch.zeros(SIZE))
        self.register_buffer("projection", torch.eye(SIZE))

    def embed(self, power):
        return self.network(log_mel(power @ self.bank))

    def forward(self, power):
        return functional.normalize((self.embed(power) - self.centre) @ self.projection)

    @torch.no_grad()
    def fit(self, clips):
        """Damp the directions in which one speaker varies, and keep those in which speakers differ."""
        prints = torch.cat([self.embed(torch.from_numpy(power)[None]) for _, power in clips]).double().numpy()
        speakers = np.array([speaker for speaker, _ in clips])
        residuals = np.concatenate(
            [(own := prints[speakers == one]) - own.mean(0) for one in np.unique(speakers)]
        )
        within, total = np.cov(residuals.T), np.cov(prints.T)
        ratios, directions = linalg.eigh(total - within, within + 0.1 * total.trace() / SIZE * np.eye(SIZE))
        ratios = ratios.clip(0) + 0.1
        self.centre[:] = torch.from_numpy(prints.mean(0))
        self.projection[:] = torch.from_numpy(directions * np.sqrt(ratios / (ratios + 1)))


def export(network, clips, path):
    model = Voiceprint(network).eval()
    model.fit(clips)
    example = torch.from_numpy(clips[0][1])[None]
    torch.onnx.export(
        model, (example,), path, input_names=["power"], dynamic_axes={"power": {1: "frames"}}, dynamo=False
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds emotion/")
    parser.add_argument("-o", "--out", type=Path, required=True)
    arguments = parser.parse_args()
    clips = load_clips(arguments.data, "train")
    random.seed(0)
    torch.manual_seed(0)
    export(train_network(clips), clips, arguments.out)


if __name__ == "__main__":
    main()
