"""The voice encoder: Whisper's, run on a line's own length and not padded to 30 seconds."""

import hashlib
import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import WhisperFeatureExtractor, WhisperModel

from emanata import cache
from emanata.emotion.encoders.base import WANTED, Encoder, masked_mean
from emanata.pretrained.loading import pretrained
from emanata.recording.signals import SAMPLE_RATE

LONGEST = 4 * SAMPLE_RATE  # about the longest acted clip, so that long lines look like the training data
SHORTEST = SAMPLE_RATE // 4
LOUDNESS = 0.05  # a recording's gain says nothing about feeling
SAMPLES_PER_STATE = 320


class VoiceEncoder(Encoder):
    def _load(self) -> None:
        name, frozen = self.settings.name, self.settings.frozen
        self.spectrogram = pretrained(WhisperFeatureExtractor, name, WANTED)
        layers = {"encoder_layers": frozen + self.settings.tuned, "decoder_layers": 0}
        self.network = self.whisper = pretrained(WhisperModel, name, WANTED, **layers).encoder
        self.upper = self.whisper.layers[frozen:]

    def pieces(self, audio: np.ndarray) -> list[np.ndarray]:
        """Equal stretches of the sound, at one loudness."""
        audio = audio * np.float32(LOUDNESS / (np.sqrt(np.mean(audio**2)) + 1e-8))
        audio = np.pad(audio, (0, max(0, SHORTEST - len(audio))))
        return np.array_split(audio, math.ceil(len(audio) / LONGEST))

    def key(self, piece: np.ndarray) -> str:
        digest = hashlib.sha256(piece.tobytes()).hexdigest()
        cut = self.settings.name, self.settings.frozen, self.settings.every_layer
        return cache.key("voice", *cut, self.bfloat16, digest)

    def _lower(self, pieces: list[np.ndarray]) -> list[dict[str, Tensor]]:
        frames = [self._frames(piece) for piece in pieces]
        hidden, mask = self._padded(frames)
        below = hidden.new_zeros(len(pieces), 0)
        for number, layer in enumerate(self.whisper.layers[: self.settings.frozen]):
            if number and self.settings.every_layer:
                below = torch.cat([below, self._pool(hidden, mask)], dim=1)
            hidden = self._through(layer, hidden, mask)
        # Feeling changes slowly. Averaging neighbours halves the cost of the tuned layers.
        return [
            {"states": functional.avg_pool1d(states[: len(own)].T, 2).T.contiguous(), "below": pooled}
            for states, own, pooled in zip(hidden, frames, below, strict=True)
        ]

    def _frames(self, piece: np.ndarray) -> Tensor:
        mel = self.spectrogram(piece, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt")
        hidden = functional.gelu(self.whisper.conv1(mel["input_features"].to(self.device)))
        hidden = functional.gelu(self.whisper.conv2(hidden))[0].T
        return hidden + self.whisper.embed_positions.weight[: len(hidden)]

    def _length(self, piece: np.ndarray) -> int:
        return len(piece) // SAMPLES_PER_STATE

    def _pool(self, states: Tensor, mask: Tensor) -> Tensor:
        states = functional.layer_norm(states, states.shape[-1:])
        mean = masked_mean(states, mask)
        deviation = (masked_mean((states - mean[:, None]) ** 2, mask) + 1e-5).sqrt()
        return torch.cat([mean, deviation], dim=1)
