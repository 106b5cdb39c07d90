"""From a masked panel to one vector, and from that to visual tokens."""

import functools
import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from transformers import AutoImageProcessor, AutoModel

from emanata import cache
from emanata.errors import ModelError
from emanata.pretrained.loading import pretrained, stamps
from emanata.progress import track
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.pictures import View, masked_panels

GAIN = 4


class PanelEncoder(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        model = pretrained(AutoModel, settings.encoder, "a vision encoder")
        self.tower = getattr(model, "vision_model", model)  # CLIP and SigLIP come with a text tower
        self.processor = pretrained(AutoImageProcessor, settings.encoder, "a vision encoder")
        self.side = settings.panel_size or _side(self.processor)
        try:
            with torch.no_grad():
                self.width = self(self.pixels([np.zeros((1, 1, 3), np.uint8)])).shape[1]
        except (TypeError, ValueError, RuntimeError, AttributeError) as error:
            raise ModelError(f"{settings.encoder}: cannot encode panels ({error!s:.160})") from error
        self.requires_grad_(settings.tune_encoder)
        self._remembered: dict[View, np.ndarray] = {}

    def pixels(self, panels: Sequence[np.ndarray]) -> Tensor:
        """Panels are squeezed to a square, since the usual centre crop would cut speakers off."""
        squares = [Image.fromarray(panel).resize((self.side, self.side)) for panel in panels]
        pixels = torch.from_numpy(np.array(squares)) / 255
        pixels = (pixels - torch.tensor(self.processor.image_mean)) / torch.tensor(self.processor.image_std)
        return pixels.permute(0, 3, 1, 2).to(self.tower.device)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.pool(self.tower(pixel_values=pixels))

    def pool(self, output: Any) -> Tensor:
        if self.settings.pooling == "pooler":
            return output.pooler_output.flatten(1)
        return nn.functional.adaptive_avg_pool2d(as_grid(output.last_hidden_state), 2).flatten(1)

    def vectors(self, views: Sequence[View]) -> Tensor:
        if self.settings.tune_encoder:
            fresh = np.random.default_rng(int(torch.randint(2**31, ()))) if self.training else None
            return self(self.pixels(masked_panels(views, fresh)))
        self.prepare(views)
        return torch.from_numpy(np.stack([self._remembered[view] for view in views])).to(self.tower.device)

    def prepare(self, views: Sequence[View]) -> None:
        """Fetch a frozen encoder's vectors from the cache, or compute them a page at a time."""
        wanted = [view for view in dict.fromkeys(views) if view not in self._remembered]
        pages = [list(group) for _, group in groupby(wanted, lambda view: (view.source, view.page))]
        for page in track(pages, "Encoding panels", unit="page"):
            stored = {view: cache.load("panel", self._key(view)) for view in page}
            self._remembered |= {view: arrays["vector"] for view, arrays in stored.items() if arrays}
            if new := [view for view in page if not stored[view]]:
                self._encode(new)

    @torch.no_grad()
    def _encode(self, views: list[View]) -> None:
        self.tower.eval()
        for view, vector in zip(views, self(self.pixels(masked_panels(views))).cpu().numpy(), strict=True):
            cache.store("panel", self._key(view), {"vector": vector})
            self._remembered[view] = vector

    def _key(self, view: View) -> str:
        return cache.key(cache.file_digest(view.source), view.page, view.box, view.regions, self._identity)

    @functools.cached_property
    def _identity(self) -> str:
        return cache.key(stamps(self.settings.encoder), self.side, self.settings.pooling)


class PanelProjection(nn.Module):
    """The paper's linear layer. It starts at zero, so that its tokens are at first the harmless `resting`."""

    centre: Tensor
    resting: Tensor

    def __init__(self, width: int, resting: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))  # the panels of one comic are much alike
        self.register_buffer("resting", resting.detach().clone())
        self.linear = nn.Linear(width, resting.numel())
        nn.init.zeros_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)
        # Sized to the decoder's embeddings, so that one learning rate suits any pair of networks.
        self.scale = GAIN * float(self.resting.std()) / math.sqrt(width)

    def forward(self, vectors: Tensor) -> Tensor:
        normal = nn.functional.layer_norm(vectors - self.centre, self.centre.shape)
        return self.resting + self.scale * self.linear(normal).unflatten(1, self.resting.shape)


def as_grid(states: Tensor) -> Tensor:
    """Hidden states as batch, channel, row and column, without a transformer's class tokens."""
    if states.dim() == 4:
        return states
    side = math.isqrt(states.shape[1])
    return states[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))


def _side(processor: Any) -> int:
    size = getattr(processor, "crop_size", None) or processor.size
    return int(size.get("height") or size.get("shortest_edge"))


Projection = PanelProjection  # its released name
