"""How much a voice resembles the training voices, and so how far to believe what is heard and seen.

Trained on actors who repeat a few sentences, the network takes the unfamiliar sounds of a calm lecture for
disgust, and a resting frown for anger. Such a recording's voice vector points in directions where the
training vectors hardly vary, which gives it away. A face's 52 numbers are too few to tell.
"""

import torch
from torch import Tensor, nn

RIDGE = 0.05
FAMILIAR_SHARE = 0.85  # of `valid`, which keeps its full weight
STEEPNESS = {1: 4, 2: 8}  # by the model's version
LEAST_WEIGHT = 0.35


class Familiarity(nn.Module):
    precision: Tensor
    limit: Tensor

    def __init__(self, width: int, version: int = 2) -> None:
        super().__init__()
        self.steepness = STEEPNESS[version]
        self.size = width  # a voice vector starts with the mean frozen state, which tuning cannot have bent
        self.register_buffer("precision", torch.eye(self.size))
        self.register_buffer("limit", torch.tensor(torch.inf))

    def fit(self, train: Tensor, valid: Tensor) -> None:
        """Voices that were familiar before count for half."""
        known = train[:, : self.size]
        covariance = known.T @ known / len(known) + RIDGE * torch.eye(self.size)
        if self.limit.isfinite():
            covariance = (covariance + self.precision.cpu().inverse()) / 2
        self.precision.copy_(covariance.inverse())
        self.limit.copy_(self.novelty(valid.to(self.limit.device)).quantile(FAMILIAR_SHARE))

    def novelty(self, voices: Tensor) -> Tensor:
        """The squared Mahalanobis length of the direction alone, as a long line's vector is shorter."""
        direction = nn.functional.normalize(voices[:, : self.size])
        return (direction @ self.precision * direction).sum(dim=1)

    def forward(self, voices: Tensor) -> Tensor:
        return ((self.limit / self.novelty(voices).clamp(min=1e-6)) ** self.steepness).clamp(LEAST_WEIGHT, 1)
