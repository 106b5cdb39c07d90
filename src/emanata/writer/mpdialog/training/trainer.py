"""From scripts or a corpus to a model's folder."""

import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from emanata import cache
from emanata.errors import InputError
from emanata.script import Cast
from emanata.writer.mpdialog.card import Card, KnownLine
from emanata.writer.mpdialog.data import LOOSE, answers, load_material, warn_of_gaps
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.settings import Settings
from emanata.writer.mpdialog.training.loop import Loop
from emanata.writer.mpdialog.turns import Turn

log = logging.getLogger(__name__)

VALID_SHARE = 0.1
UNFINISHED = "unfinished-writer"


def train(
    data: Sequence[str | Path],
    out: str | Path,
    settings: Settings | None = None,
    *,
    valid: Sequence[str | Path] = (),
    cast: Cast | None = None,
    cpu: bool = False,
) -> TrainedWriter:
    """Train on scripts and on corpora's `train` splits. After an interruption, the same call carries on.

    The best epoch is chosen on `valid` and the corpora's `validation` splits, or on a tenth of the scenes.
    """
    settings, out = _with_absolute_folders(settings or Settings()), Path(out)
    material = load_material(data, cast)
    chosen_by = material.turns("validation") + load_material(valid, cast).turns(LOOSE, "validation")
    turns, held_out = _split(material.turns(LOOSE, "train"), answers(chosen_by))
    if not answers(turns) or not held_out:
        raise InputError(", ".join(map(str, data)), "training needs two scenes or more of at least two lines")
    out.mkdir(parents=True, exist_ok=True)

    several = int(os.environ.get("WORLD_SIZE", 1)) > 1
    accelerator = Accelerator(
        cpu=cpu or (several and not torch.cuda.is_available()),  # else each process would train alone
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    if accelerator.is_main_process:
        warn_of_gaps(turns, settings.persona, settings.pictures)
        log.info("Training on %d lines, choosing on %d (%s)", len(turns), len(held_out), accelerator.device)
    torch.manual_seed(settings.seed)
    card = Card(settings=settings, personas=material.personas, lines=list(map(_known, turns)))
    writer = TrainedWriter(card, accelerator.device)
    if settings.pictures and not settings.tune_encoder:
        _centre_panels(writer, turns, accelerator)

    checkpoint = out / UNFINISHED / f"{cache.key(card.model_dump(), [turn.scene for turn in held_out])}.pt"
    targets = turns if settings.opening_lines else answers(turns)
    card.valid_losses = Loop(writer, targets, accelerator, checkpoint).run(held_out)
    if accelerator.is_main_process:
        writer.save(out)
        shutil.rmtree(checkpoint.parent, ignore_errors=True)
    accelerator.wait_for_everyone()
    return writer


def _split(turns: list[Turn], valid: list[Turn]) -> tuple[list[Turn], list[Turn]]:
    """The turns to train on and those to choose by. No scene is in both."""
    if not valid:
        valid = answers(turns)
        scenes = sorted({turn.scene for turn in valid})
        if len(scenes) == 1:  # one long recording gives up its end
            kept = len(turns) - max(1, round(VALID_SHARE * len(turns)))
            return turns[:kept], turns[kept:]
        chosen = set(scenes[: max(1, round(VALID_SHARE * len(scenes)))])
        valid = [turn for turn in valid if turn.scene in chosen]
    held = {turn.scene for turn in valid}
    return [turn for turn in turns if turn.scene not in held], valid


def _centre_panels(writer: TrainedWriter, turns: list[Turn], accelerator: Accelerator) -> None:
    """Each process encodes a share of the panels, and finds the others' in the cache."""
    views = list(dict.fromkeys(turn.line.view for turn in turns if turn.line.view))
    with accelerator.split_between_processes(views) as share:
        writer.network.encoder.prepare(share)
    accelerator.wait_for_everyone()
    if views:
        writer.network.projection.centre.copy_(writer.network.encoder.vectors(views).mean(0))


def _known(turn: Turn) -> KnownLine:
    prompt = turn.earlier[-1].text if turn.earlier else ""
    return KnownLine(
        scene=turn.scene, comic=turn.comic, speaker=turn.line.speaker, prompt=prompt, text=turn.line.text
    )


def _with_absolute_folders(settings: Settings) -> Settings:
    """So that the model finds its backbones from any working directory."""
    named = {part: Path(getattr(settings, part) or "?") for part in ("decoder", "encoder", "checker")}
    return settings.model_copy(update={part: str(at.resolve()) for part, at in named.items() if at.is_dir()})
