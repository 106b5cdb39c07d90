"""Fit the network to pages with known panels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from emanata.comic.panels.grid import CELL
from emanata.comic.panels.network import CellOutputs, PanelNet


@dataclass
class Example:
    """A training page with its panels."""

    image: np.ndarray
    """RGB, at a size given by `input_size`."""
    boxes: np.ndarray
    """(panels, 4) in pixels of `image`."""
    owner: np.ndarray
    """For each cell, the number of the panel that shows there, from 1; 0 for none."""

    @classmethod
    def from_boxes(cls, image: np.ndarray, boxes: np.ndarray) -> "Example":
        """Where boxes overlap, the smaller is taken to lie on top."""
        boxes = boxes[np.argsort(-np.prod(boxes[:, 2:] - boxes[:, :2], axis=1))]
        owner = np.zeros((image.shape[0] // CELL, image.shape[1] // CELL), np.int64)
        for number, (x0, y0, x1, y1) in enumerate((boxes / CELL).round().clip(0).astype(int), 1):
            owner[y0:y1, x0:x1] = number
        return cls(image, boxes, owner)


class Trainer:
    """Muon for the wide convolutions and AdamW for the rest."""

    def __init__(self, network: PanelNet, rate: float) -> None:
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._rate = rate
        self._kernels = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) >= 16]
        self._momenta = [torch.zeros_like(kernel) for kernel in self._kernels]
        rest = [p for p in network.parameters() if not any(p is kernel for kernel in self._kernels)]
        self._adam = torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def step(self, batch: Sequence[Example], pace: float) -> float:
        """Learn from pages of one size at `pace` times the full rate, and return the loss."""
        pixels = torch.from_numpy(np.stack([example.image for example in batch])).permute(0, 3, 1, 2).float()
        loss = _loss(self.network(pixels), batch)
        self.network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
        self._adam.param_groups[0]["lr"] = self._rate * pace
        self._adam.step()
        self._muon(self._rate * pace)
        return loss.item()

    @torch.no_grad()
    def _muon(self, rate: float) -> None:
        # torch.optim.Muon takes only matrices, and works in bfloat16, which most laptop CPUs emulate.
        for kernel, momentum in zip(self._kernels, self._momenta, strict=True):
            assert kernel.grad is not None
            momentum.lerp_(kernel.grad, 0.08)
            update = _orthogonal(kernel.grad.lerp(momentum, 0.92).flatten(1))
            kernel.mul_(1 - 0.05 * rate).sub_(
                update.view(kernel.shape), alpha=0.2 * rate * max(update.shape) ** 0.5
            )


def pace(done: float) -> float:
    """The share of the full learning rate when `done` of the run has passed: warm up, hold, run down."""
    return min(0.05 + done / 0.02, 1.0, 0.02 + (1 - done) / 0.65)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push the singular values towards 1 by Newton-Schulz steps, with Jordan et al.'s coefficients."""
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x


def _loss(output: CellOutputs, batch: Sequence[Example]) -> Tensor:
    owner = torch.from_numpy(np.stack([example.owner for example in batch]))
    truth = torch.from_numpy(np.stack([_true_reach(example) for example in batch]))
    inside = (owner > 0).float()
    # Halfway between a vote per cell and a vote per panel, so that small panels are not drowned out.
    weight = inside / _area(truth).sqrt()
    weight = weight / weight.sum().clamp(min=1e-6)
    shared = _area(torch.minimum(output.reach, truth))
    overlap = shared / (_area(output.reach) + _area(truth) - shared)
    quality = functional.binary_cross_entropy_with_logits(
        output.quality, overlap.detach() ** 2, reduction="none"
    )
    return (
        (weight * (0.5 * quality - 1.5 * overlap.log())).sum()
        + functional.binary_cross_entropy_with_logits(output.inside, inside)
        + sum(_wall_loss(walls[:, 0], owner) + _wall_loss(walls[:, 1].mT, owner.mT) for walls in output.walls)
    )


def _wall_loss(walls: Tensor, owner: Tensor) -> Tensor:
    """Whether two cells of a line are joined. The longer span forgives a wall that is one cell off."""
    passed, loss = walls.cumsum(2), walls.new_zeros(())
    for span in (1, 3):
        between = (passed[..., span:] - passed[..., :-span]).clamp(min=0) + 1e-5
        near, far = owner[..., span:], owner[..., :-span]
        joined = between * (near > 0)  # nothing is asked of two cells outside the panels
        loss = loss + torch.where(near == far, joined, -(-torch.expm1(-between)).log()).mean()
    return loss


def _true_reach(example: Example) -> np.ndarray:
    boxes = np.vstack([np.zeros((1, 4)), example.boxes / CELL])
    x0, y0, x1, y1 = boxes[example.owner].transpose(2, 0, 1)
    y, x = np.indices(example.owner.shape) + 0.5
    return np.stack([x - x0, y - y0, x1 - x, y1 - y]).clip(0.1).astype(np.float32)


def _area(reach: Tensor) -> Tensor:
    return (reach[:, 0] + reach[:, 2]) * (reach[:, 1] + reach[:, 3])
