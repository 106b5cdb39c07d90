"""Grad-CAM: the parts of the panels that made a line likelier, as a picture."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from emanata.errors import EmanataError, InputError
from emanata.files import atomic
from emanata.script import Script
from emanata.script.cast import resolve
from emanata.script.text import ordinary_case, printable
from emanata.writer.mpdialog.layout import TokenExample
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.network import views_in
from emanata.writer.mpdialog.vision import as_grid
from emanata.writer.pictures import masked_panels
from emanata.writer.place import Place
from emanata.writer.turn import Turn

SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


@dataclass(frozen=True)
class Attribution:
    speaker: str
    text: str
    panels: list[np.ndarray]
    """Masked, as the model saw them."""
    heat: np.ndarray
    """By panel, row and column, from 0 to 1 over all the panels."""


def explain(
    writer: TrainedWriter,
    script: Script,
    speaker: str,
    *,
    scene_id: str | None = None,
    after: int | None = None,
    text: str | None = None,
    seed: int = 0,
    end_token: bool = False,
) -> Attribution:
    """For `text`, or a line that the model writes, after the first `after` lines of a scene."""
    if not writer.settings.pictures:
        raise EmanataError("this model was trained without pictures")
    place = Place.find(script, scene_id, after)
    speaker = resolve(speaker, script.cast) or speaker
    turn = writer.turn(script, place.scene, place.after, speaker)
    text = text or writer.write([turn], torch.Generator().manual_seed(seed))[0].text
    return attribute(writer, turn.saying(printable(ordinary_case(text))), end_token)


def attribute(writer: TrainedWriter, turn: Turn, end_token: bool = False) -> Attribution:
    """Of the whole line's likelihood, or, as in the paper, of its end token's alone."""
    example = writer.layout.example(turn)
    if end_token:
        example = TokenExample(example.context + example.target[:-1], example.target[-1:])
    views = views_in([example.context])
    if not views:
        raise EmanataError("the scene has no picture: it is missing, or its lettering has no box to mask")
    encoder, panels = writer.network.encoder, masked_panels(views)
    output = encoder.tower(pixel_values=encoder.pixels(panels).requires_grad_(), output_hidden_states=True)
    # The last layer's patches do not reach a class token, so the layer before it is the one to read.
    states = output.hidden_states[-2]
    log_probability = writer.network([example], dict(zip(views, encoder.pool(output), strict=True)))[0]
    weights = as_grid(torch.autograd.grad(log_probability, states)[0]).mean((2, 3), keepdim=True)
    heat = (weights * as_grid(states)).sum(1).relu().detach().cpu().numpy()
    return Attribution(turn.speaker, turn.line, panels, heat / (heat.max() or 1))


def draw(attribution: Attribution, path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(path, f"the picture's name must end in one of {', '.join(SUFFIXES)}")
    shapes = [min(panel.shape[1] / panel.shape[0], 4) for panel in attribution.panels]
    figure = Figure(figsize=(max(5, 3.2 * sum(shapes)), 3.9), layout="constrained")
    row = figure.subplots(1, len(shapes), squeeze=False, width_ratios=shapes)[0]
    for axes, panel, heat in zip(row, attribution.panels, attribution.heat, strict=True):
        grey = axes.imshow(panel.mean(2), cmap="gray", vmin=0, vmax=255)
        axes.imshow(
            heat, "inferno", extent=grey.get_extent(), alpha=0.6, vmin=0, vmax=1, interpolation="bicubic"
        )
        axes.set_axis_off()
    figure.suptitle(textwrap.fill(f"{attribution.speaker}: {attribution.text}", 60), parse_math=False)
    with atomic(path) as scratch:
        figure.savefig(scratch)
