"""The detector's network: every cell of the page votes for the box of the panel that it lies in.

Convolutions learn long distances slowly, so the network is not asked to. It marks walls between
neighbouring cells, which is a local question, and sums along rows and columns turn the walls into
distances. The head only corrects those, where a panel is slanted or partly covered.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 48


class CellOutputs(NamedTuple):
    """What the network predicts for each cell of the page's grid."""

    inside: Tensor
    """(N, H, W) logits that a cell lies in a panel."""
    quality: Tensor
    """(N, H, W) logits of how well the cell's box overlaps the true one."""
    reach: Tensor
    """(N, 4, H, W) cells from the cell's centre to its panel's left, top, right and bottom."""
    walls: list[Tensor]
    """Per `Spread`, (N, 2, H, W): -log of the probability that a cell joins its left and upper neighbour."""


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.03), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = _conv(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


class Context(nn.Module):
    """Tell each cell about its whole row, column and page: gutters are long, and a page keeps one style."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.row = nn.Conv2d(width, width, (3, 1), padding=(1, 0))
        self.column = nn.Conv2d(width, width, (1, 3), padding=(0, 1))
        self.page = nn.Conv2d(width, width, 1)
        self.mix = _conv(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = x.mean(3, keepdim=True), x.mean(2, keepdim=True)
        lines = self.row(rows) + self.page(rows.mean(2, keepdim=True)) + self.column(columns)
        return x + self.mix(x + lines)


class Spread(nn.Module):
    """Mark walls, then let each cell gather from its row and column as far as the nearest walls."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.walls = nn.Conv2d(width, 2, 3, padding=1)
        self.message = nn.Conv2d(width, 16, 1)
        self.gathered = _conv(2 * 16 + 4, width, 1)
        self.mix = _conv(width, width)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        walls = functional.softplus(self.walls(x) - 3)
        message = self.message(x)
        across = _along(walls[:, 0], message.permute(0, 2, 3, 1))
        down = _along(walls[:, 1].transpose(1, 2), message.permute(0, 3, 2, 1)).transpose(1, 2)
        reach = torch.stack([across[..., 0], down[..., 0], across[..., 1], down[..., 1]], 3)
        gathered = torch.cat([reach.log(), across[..., 2:], down[..., 2:]], 3).permute(0, 3, 1, 2)
        return x + self.mix(x + self.gathered(gathered)), walls, reach.permute(0, 3, 1, 2)


def _along(walls: Tensor, message: Tensor) -> Tensor:
    """For each cell of each line: how far it reaches back and forth, and the mean message in that stretch."""
    passed = walls.cumsum(2)
    joined = (-(passed[..., :, None] - passed[..., None, :]).abs().clamp(max=20)).exp()
    back = joined.tril().sum(3, keepdim=True)
    total = joined.sum(3, keepdim=True)
    return torch.cat([back - 0.5, total - back + 0.5, joined @ message / total], 3)


class PanelNet(nn.Module):
    """Takes (N, 3, H, W) RGB from 0 to 255, with sides that are multiples of 32."""

    def __init__(self) -> None:
        super().__init__()
        self.down8 = nn.Sequential(
            _conv(3, 16, 4, 2), _conv(16, 32, 3, 2), _conv(32, WIDTH, 3, 2), Residual(WIDTH)
        )
        self.down16 = nn.Sequential(_conv(WIDTH, 64, 3, 2), Residual(64))
        self.down32 = nn.Sequential(
            _conv(64, 96, 3, 2), Residual(96), Context(96), Residual(96), _conv(96, 64, 1)
        )
        self.up16 = nn.Sequential(Context(64), Residual(64), _conv(64, WIDTH, 1))
        self.up8 = Residual(WIDTH)
        self.spreads = nn.ModuleList([Spread(WIDTH), Spread(WIDTH)])
        self.head = nn.Conv2d(WIDTH, 6, 1)

    def forward(self, pixels: Tensor) -> CellOutputs:
        fine = self.down8(pixels / 128 - 1)
        middle = self.down16(fine)
        middle = self.up16(middle + functional.interpolate(self.down32(middle), scale_factor=2.0))
        x = self.up8(fine + functional.interpolate(middle, scale_factor=2.0))
        all_walls = []
        for spread in self.spreads:
            x, walls, reach = spread(x)
            all_walls.append(walls)
        head = self.head(x)
        return CellOutputs(head[:, 0], head[:, 1], reach * (0.25 * head[:, 2:]).clamp(-4, 4).exp(), all_walls)
