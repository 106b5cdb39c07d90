"""The optimiser's loop. Several processes each take a share of every step, for the same result as one."""

import io
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from accelerate import Accelerator
from torch import Tensor
from transformers import get_linear_schedule_with_warmup

from emanata.errors import EmanataError
from emanata.files import atomic
from emanata.progress import track
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.training.steps import epoch_steps
from emanata.writer.mpdialog.turns import Turn

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 60
SAVING_SHARE = 0.05  # of the time: a fully tuned model's checkpoint is gigabytes


@dataclass
class Progress:
    step: int = 0
    valid_losses: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)
    """The weights of the epoch with the lowest loss."""


class Loop:
    def __init__(
        self, writer: TrainedWriter, turns: Sequence[Turn], accelerator: Accelerator, checkpoint: Path
    ) -> None:
        self.writer, self.turns, self.accelerator, self.checkpoint = writer, turns, accelerator, checkpoint
        self.settings = settings = writer.settings
        self.steps_per_epoch = math.ceil(len(turns) / settings.batch_size)
        self.steps = settings.epochs * self.steps_per_epoch
        self.network = accelerator.prepare(writer.network)
        self.weights = [weight for weight in writer.network.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(self.weights, settings.learning_rate, weight_decay=0, fused=True)
        self.schedule = get_linear_schedule_with_warmup(self.optimizer, settings.warmup_steps, self.steps)
        self.progress = Progress()
        self.save_at = time.monotonic() + SECONDS_BETWEEN_SAVES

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
                    if time.monotonic() >= self.save_at:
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
        total = torch.tensor(-self.writer.log_chances(share, "Validating").sum(), dtype=torch.float32)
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
        started = time.monotonic()
        if self.accelerator.is_main_process:
            state = {
                "progress": vars(self.progress),
                "weights": self.writer.network.learnt(),
                "optimizer": self.optimizer.state_dict(),
                "schedule": self.schedule.state_dict(),
            }
            torch.save(state, buffer := io.BytesIO())  # torch's own writer would hide a full disk's error
            with atomic(self.checkpoint) as scratch:
                scratch.write_bytes(buffer.getbuffer())
        self.save_at = started + max(SECONDS_BETWEEN_SAVES, (time.monotonic() - started) / SAVING_SHARE)

    def _resume(self) -> None:
        if not self.checkpoint.is_file():
            return
        state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
        self.progress = Progress(**state["progress"])
        self.writer.network.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        log.info("Resuming at step %d of %d", self.progress.step, self.steps)
