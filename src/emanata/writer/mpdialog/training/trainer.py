"""From scripts or a corpus to a model's folder.

Several processes each take a share of every step, for the same result as one.
"""

import logging
import math
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from emanata import cache
from emanata.checkpoint import Checkpoints
from emanata.errors import EmanataError, InputError
from emanata.progress import track
from emanata.script import Cast
from emanata.writer.material import LOOSE, answers, load_material, warn_of_gaps
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.settings import Card, KnownLine, Settings
from emanata.writer.turn import SOMEONE, Turn

log = logging.getLogger(__name__)

VALID_SHARE = 0.1
UNFINISHED = "unfinished-writer"
NAMELESS_SHARE = 0.5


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

    run = cache.key(card.model_dump(), [turn.scene for turn in held_out])
    checkpoints = Checkpoints(out / UNFINISHED, run)
    targets = turns if settings.opening_lines else answers(turns)
    card.valid_losses = Loop(writer, targets, accelerator, checkpoints).run(held_out)
    if accelerator.is_main_process:
        writer.save(out)
        checkpoints.clear()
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
    views = list(dict.fromkeys(turn.view for turn in turns if turn.view))
    with accelerator.split_between_processes(views) as share:
        writer.network.encoder.prepare(share)
    accelerator.wait_for_everyone()
    if views:
        writer.network.projection.centre.copy_(writer.network.encoder.vectors(views).mean(0))


def _known(turn: Turn) -> KnownLine:
    prompt = turn.history[-1][1] if turn.history else ""
    speaker = None if turn.speaker == SOMEONE else turn.speaker
    return KnownLine(scene=turn.scene, comic=turn.comic, speaker=speaker, prompt=prompt, text=turn.line)


def _with_absolute_folders(settings: Settings) -> Settings:
    """So that the model finds its backbones from any working directory."""
    named = {part: Path(getattr(settings, part) or "?") for part in ("decoder", "encoder", "checker")}
    return settings.model_copy(update={part: str(at.resolve()) for part, at in named.items() if at.is_dir()})


def epoch_steps(turns: Sequence[Turn], settings: Settings, epoch: int) -> list[list[Turn]]:
    """Scenes are shuffled whole, as the lines of one share most of their input."""
    rng = random.Random(f"{settings.seed} {epoch}")
    scenes = defaultdict(list)
    for turn in turns:
        scenes[turn.comic, turn.scene].append(turn)
    size = settings.batch_size
    # A long recording is dealt out in parts, or it would fill many steps in a row.
    parts = [scene[n : n + size] for scene in scenes.values() for n in range(0, len(scene), size)]
    dealt: list[Turn] = []
    for part in rng.sample(parts, len(parts)):
        nameless = rng.random() < NAMELESS_SHARE and settings.disguise and settings.persona
        dealt += map(_disguised, part) if nameless and any(turn.facts for turn in part) else part
    return [dealt[start : start + size] for start in range(0, len(dealt), size)][: settings.max_steps]


def _disguised(turn: Turn) -> Turn:
    return turn.nameless(turn.facts, turn.speaker)


@dataclass
class Progress:
    step: int = 0
    valid_losses: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    """The weights of the epoch with the lowest loss."""


class Loop:
    def __init__(
        self, writer: TrainedWriter, turns: Sequence[Turn], accelerator: Accelerator, checkpoints: Checkpoints
    ) -> None:
        self.writer, self.turns, self.accelerator, self.checkpoints = writer, turns, accelerator, checkpoints
        self.settings = settings = writer.settings
        self.steps_per_epoch = len(epoch_steps(turns, settings, 0))
        self.steps = settings.epochs * self.steps_per_epoch
        self.network = accelerator.prepare(writer.network)
        self.weights = [weight for weight in writer.network.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(self.weights, settings.learning_rate, weight_decay=0, fused=True)
        self.schedule = get_linear_schedule_with_warmup(self.optimizer, settings.warmup_steps, self.steps)
        self.progress = Progress()

    def run(self, valid: Sequence[Turn]) -> list[float]:
        """Train, leave the writer with its best epoch's weights, and return each epoch's loss on `valid`."""
        self._resume()
        progress = self.progress
        with track(None, "Training", self.steps - progress.step, unit="step") as bar:
            for epoch in range(len(progress.valid_losses), self.settings.epochs):
                steps = epoch_steps(self.turns, self.settings, epoch)
                self.network.train()
                for turns in steps[progress.step - epoch * self.steps_per_epoch :]:
                    bar.set_postfix(loss=f"{self._step(turns):.2f}", refresh=False)
                    bar.update()
                    if self.checkpoints.due:
                        self._save()
                self.network.eval()
                self._validate(valid)
        self.writer.network.load_state_dict(progress.best, strict=False)
        return progress.valid_losses

    def _step(self, turns: list[Turn]) -> float:
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        torch.manual_seed(hash((self.settings.seed, self.progress.step, rank)))
        examples = list(map(self.writer.layout.example, turns))
        share = examples[rank * len(examples) // processes : (rank + 1) * len(examples) // processes]
        tokens = sum(len(example.target) for example in examples)
        # A process with no share must still take part in averaging the gradients.
        loss = -self.network(share or examples[:1]).sum() * bool(share)
        loss = loss * processes / tokens
        self.accelerator.backward(loss)
        if not torch.nn.utils.clip_grad_norm_(self.weights, 1.0).isfinite():
            raise EmanataError("training diverged; try a lower --learning-rate")
        self.optimizer.step()
        self.schedule.step()
        self.optimizer.zero_grad()
        self.progress.step += 1
        return loss.item()

    def _validate(self, valid: Sequence[Turn]) -> None:
        share = valid[self.accelerator.process_index :: self.accelerator.num_processes]
        total = torch.tensor(-self.writer.log_probabilities(share, "Validating").sum(), dtype=torch.float32)
        total = self.accelerator.reduce(total.to(self.accelerator.device), "sum")
        losses = self.progress.valid_losses
        losses.append(total.item() / sum(len(self.writer.layout.example(turn).target) for turn in valid))
        if losses[-1] == min(losses):
            learnt = self.writer.network.learnt()
            self.progress.best = {name: value.to("cpu", copy=True) for name, value in learnt.items()}
        if self.accelerator.is_main_process:
            log.info("Epoch %d: validation perplexity %.2f", len(losses), math.exp(min(losses[-1], 99)))
        if len(losses) < self.settings.epochs:
            self._save()

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            state = {
                "progress": vars(self.progress),
                "weights": self.writer.network.learnt(),
                "optimizer": self.optimizer.state_dict(),
                "schedule": self.schedule.state_dict(),
            }
            self.checkpoints.save(state)

    def _resume(self) -> None:
        if not (state := self.checkpoints.load()):
            return
        self.progress = Progress(**state["progress"])
        self.writer.network.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        log.info("Resuming at step %d of %d", self.progress.step, self.steps)
