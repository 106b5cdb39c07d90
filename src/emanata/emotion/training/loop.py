"""The loop that every stage runs: seeded passes, the best kept by its loss on `valid`, resumable anywhere."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from emanata.checkpoint import Checkpoints
from emanata.progress import track

log = logging.getLogger(__name__)

Batch = TypeVar("Batch")
WARM_UP = 0.06


@dataclass(frozen=True)
class TrainingRun:
    accelerator: Accelerator
    seed: int
    checkpoints: Checkpoints | None = None


@dataclass(frozen=True)
class Stage(Generic[Batch]):
    name: str
    epochs: int
    optimizer: torch.optim.Optimizer
    batches: Callable[[np.random.Generator], Sequence[Batch]]
    loss: Callable[[Batch], Tensor]
    valid_loss: Callable[[], float] | None
    """Without one, the last pass is kept."""


def run_stage(stage: Stage[Batch], run: TrainingRun) -> None:
    """Leave the optimizer's parameters at their values after the best pass."""
    parameters = [parameter for group in stage.optimizer.param_groups for parameter in group["params"]]
    rates = [group["lr"] for group in stage.optimizer.param_groups]
    state: dict[str, Any] = {"epoch": 0, "step": 0, "best_loss": math.inf, "best": _copy(parameters)}
    if run.checkpoints and (saved := run.checkpoints.load(stage.name)):
        log.info("Resuming the %s stage", stage.name)
        _assign(parameters, saved.pop("weights"))
        stage.optimizer.load_state_dict(saved.pop("optimizer"))
        state = saved

    def save(now: bool) -> None:
        if run.checkpoints and (now or run.checkpoints.due):
            moving = {"weights": _copy(parameters), "optimizer": stage.optimizer.state_dict()}
            run.checkpoints.save(state | moving, stage.name)

    for epoch in range(state["epoch"], stage.epochs):
        rng = np.random.default_rng([run.seed, epoch])
        batches = stage.batches(rng)
        seeds = rng.integers(2**31, size=len(batches))
        label = f"{stage.name.capitalize()}, pass {epoch + 1} of {stage.epochs}"
        for step in track(range(state["step"], len(batches)), label, unit="batch"):
            torch.manual_seed(int(seeds[step]))
            done = (epoch + (step + 0.5) / len(batches)) / stage.epochs
            for group, rate in zip(stage.optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            stage.optimizer.zero_grad()
            run.accelerator.backward(stage.loss(batches[step]))
            run.accelerator.clip_grad_norm_(parameters, 1.0)
            stage.optimizer.step()
            state["step"] = step + 1
            save(now=False)
        loss = 0.0
        if stage.valid_loss:
            with torch.no_grad():
                loss = stage.valid_loss()
            log.info("%s: loss %.4f on valid", label, loss)
        if loss <= state["best_loss"]:
            state |= {"best_loss": loss, "best": _copy(parameters)}
        state |= {"epoch": epoch + 1, "step": 0}
        save(now=epoch + 1 == stage.epochs)
    _assign(parameters, state["best"])


def _copy(parameters: list[nn.Parameter]) -> list[Tensor]:
    return [parameter.detach().cpu().clone() for parameter in parameters]


def _assign(parameters: list[nn.Parameter], values: list[Tensor]) -> None:
    for parameter, value in zip(parameters, values, strict=True):
        parameter.data.copy_(value)


Run = TrainingRun  # its released name
