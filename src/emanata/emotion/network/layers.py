"""The fusion network's building blocks."""

import torch
from torch import Tensor, nn

from emanata.emotion.settings import OUTPUTS, SENTIMENT

WIDTH = 128
# In deviations, for one number and for a vector's root mean square: a strange input must not win by size.
FARTHEST, LARGEST = 5.0, 1.5


class Scaler(nn.Module):
    """Standardises with the training data's statistics."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("deviation", torch.ones(size))

    def fit(self, values: Tensor) -> None:
        deviation = values.std(dim=0, correction=0)
        self.mean.copy_(values.mean(dim=0))
        self.deviation.copy_(deviation.clamp(min=0.1 * deviation.median().item() + 1e-4))

    def forward(self, values: Tensor) -> Tensor:
        values = ((values - self.mean.cpu()) / self.deviation.cpu()).clamp_(-FARTHEST, FARTHEST)
        size = values.norm(dim=1, keepdim=True) / values.shape[1] ** 0.5
        return values.div_((size / LARGEST).clamp(min=1))


class Projection(nn.Module):
    """Into the common space. Rows that lack the input cost nothing and give zeros."""

    def __init__(self, size: int, noise: float) -> None:
        super().__init__()
        self.noise = noise
        self.linear = nn.Linear(size, WIDTH)
        self.refine = feed_forward()

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        values = values[present]
        if self.training:
            values = values + self.noise * torch.randn_like(values)
        hidden = self.linear(values)
        return hidden.new_zeros(len(present), WIDTH).index_put((present,), hidden + self.refine(hidden))


class Content(nn.Module):
    """Topic and style as a sequence of two, merged by cross-attention that the context queries.

    Without a context they attend to each other, and a linear layer merges them, as in the paper's ablation.
    """

    def __init__(self, topics: int, style_size: int) -> None:
        super().__init__()
        self.topic = nn.Embedding(topics + 1, WIDTH)
        self.style = nn.Linear(max(style_size, 1), WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, num_heads=4, batch_first=True)
        self.merge = nn.Linear(2 * WIDTH, WIDTH)
        self.refine = feed_forward()

    def forward(self, topic: Tensor, style: Tensor, context: Tensor, has_context: Tensor) -> Tensor:
        pair = torch.stack([self.topic(topic + 1), self.style(style)], dim=1)
        attended, _ = self.attention(
            torch.cat([context[:, None], pair], dim=1), pair, pair, need_weights=False
        )
        merged = torch.where(has_context[:, None], attended[:, 0], self.merge(attended[:, 1:].flatten(1)))
        return merged + self.refine(merged)


class Calibration(nn.Module):
    """How far to believe each source. Fitted on `valid`, as tuned encoders are too sure on `train`.

    All its parameters are departures from the uncalibrated network, so zero is their natural prior.
    """

    def __init__(self, sources: int) -> None:
        super().__init__()
        # By which of voice and face are there, by source, and for emotions or sentiment.
        self.log_gain = nn.Parameter(torch.zeros(4, sources, 2))
        self.text_shift = nn.Parameter(torch.zeros(OUTPUTS))

    def forward(
        self, terms: Tensor, bias: Tensor, has_voice: Tensor, has_face: Tensor
    ) -> tuple[Tensor, Tensor]:
        case = has_voice.long() + 2 * has_face.long()
        gain = self.log_gain[case].exp()[..., [0] * SENTIMENT + [1]]
        return terms * gain, bias + self.text_shift * (case == 0)[:, None]


def feed_forward() -> nn.Module:
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Dropout(0.2), nn.Linear(WIDTH, WIDTH))
