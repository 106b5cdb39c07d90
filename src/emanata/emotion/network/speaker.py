"""Adapting to a speaker: a voice or face is read both as it is, and against the speaker's own mean.

The mean is a good baseline only when the lines behind it are many and show several emotions. Someone who is
angry throughout would come out neutral. So a gate blends the two readings by how varied the lines seem.
"""

import torch
from torch import Tensor, nn

from emanata.emotion.features import Column
from emanata.emotion.network.layers import Projection

VARIETY_SIZE = 4


class Sense(nn.Module):
    """The projection of a voice or a face."""

    def __init__(self, size: int, relative_size: int, noise: float) -> None:
        super().__init__()
        self.alone = Projection(size, noise)
        self.relative = Projection(relative_size, noise)

    def forward(self, values: Tensor, departure: Tensor, present: Tensor, trust: Tensor) -> Tensor:
        alone = self.alone(values, present & (trust < 1))
        relative = self.relative(departure, present & (trust > 0))
        return torch.lerp(alone, relative, trust[:, None])


class Gate(nn.Module):
    """From `variety` to the trust in the speaker's mean, between 0 and 1."""

    start: Tensor

    def __init__(self) -> None:
        super().__init__()
        # Half open when the lines seem spread over four emotions. `valid` corrects this, if it has speakers.
        self.register_buffer("start", torch.tensor([4.0, 4.0, -4.0, -1.0]), persistent=False)
        self.change = nn.Parameter(torch.zeros(VARIETY_SIZE))

    def forward(self, variety: Tensor) -> Tensor:
        return (variety @ (self.start + 4 * self.change)).sigmoid() * variety[:, -1]


def variety(logits: Tensor, present: Tensor, speakers: Tensor) -> Tensor:
    """Per row, how much the speaker's lines differ, judged one by one. All zero for a speaker's only line."""
    logits = logits - logits.mean(dim=1, keepdim=True)
    size = logits.square().mean(dim=1, keepdim=True)
    rows = torch.arange(len(logits))
    column = Column(torch.cat([logits, logits.softmax(dim=1), size], dim=1), torch.where(present, rows, -1))
    means, counts = column.group_means(speakers)
    mean_logits, mix, mean_size = means.take(rows).split(logits.shape[1], dim=1)
    spread = (mean_size[:, 0] - mean_logits.square().mean(dim=1)).clamp(min=1e-3).sqrt()
    entropy = torch.special.entr(mix).sum(dim=1)
    measures = [entropy - 1.2, spread.log() - 0.5, 1 / counts.clamp(min=1).sqrt(), torch.ones(len(rows))]
    return torch.stack(measures, dim=1) * (counts > 1)[:, None]
