"""The writers under test, run by the code that `write` runs.

A local model's scores and lines are cached, and it is loaded only if some are missing.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emanata import cache
from emanata.errors import InputError
from emanata.files import require_file
from emanata.pretrained.loading import stamps
from emanata.progress import track
from emanata.writer import DEFAULT_DECODER, Writer, load_writer
from emanata.writer.candidates import COUNT, best_offers
from emanata.writer.decoder import decoder_config
from emanata.writer.endpoint import Endpoint
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.settings import CARD, WEIGHTS, Card, Settings, is_trained
from emanata.writer.turn import Turn

VERSION = 3  # of the prompts, the sampling and the ranking: raise it when any of them changes


@dataclass(frozen=True, eq=False)
class System:
    name: str
    card: Card | None = None
    """Of a trained writer, or of its decoder in the same layout without the training."""
    folder: Path | None = None
    server: Endpoint | None = None

    @classmethod
    def named(cls, model: str | Path) -> "System":
        """A trained writer's folder, or any pretrained decoder."""
        folder = Path(model)
        if is_trained(folder) or (folder.is_dir() and not (folder / "config.json").is_file()):
            card = Card.load(folder)
            require_file(folder / WEIGHTS)
            return cls(str(model), card, folder)
        if folder.is_file():
            raise InputError(model, "is a file; a model is a folder or a Hugging Face name")
        decoder_config(str(model))  # so that a wrong name stops the run before any model's work
        return cls(str(model))

    @classmethod
    def untrained(cls, settings: Settings) -> "System":
        """The decoder on the same text. It is spared the visual tokens, which mean nothing to it."""
        bare = settings.changed(
            {"pictures": False, "exemplars": False, "tuning": "full", "vocabulary": False}
        )
        return cls(f"{settings.decoder}, untrained", Card(settings=bare))

    @property
    def reads_facts(self) -> bool:
        return self.card is None or self.card.settings.persona

    @property
    def sees_panels(self) -> bool:
        return self.card is not None and self.card.settings.pictures

    def log_probabilities(self, turns: Sequence[Turn], label: str) -> np.ndarray:
        """A server gives none."""
        return self._cached(turns, "scores", lambda: np.array(_load(self).log_probabilities(turns, label)))

    def lines(self, turns: Sequence[Turn], seed: int) -> list[str]:
        """The line that `write --seed` would put first, in ordinary case. Empty where none is usable."""

        def write(turn: Turn) -> np.ndarray:
            return np.array([one.text for one in best_offers(turn, _load(self), COUNT, seed)] + [""])

        return [
            str(self._cached([turn], f"lines {seed}", functools.partial(write, turn))[0])
            for turn in track(turns, "Writing lines", unit="line")
        ]

    def _cached(self, turns: Sequence[Turn], what: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if self.server:
            return compute()
        pictures = {view.source for turn in turns for view in turn.views if view and self.sees_panels}
        inputs = [cache.key(repr(turn)) for turn in turns]
        name = cache.key(
            VERSION, what, self._identity, list(map(cache.file_digest, sorted(pictures))), inputs
        )
        return cache.cached("writer", name, lambda: {"result": compute()})["result"]

    @functools.cached_property
    def _identity(self) -> object:
        if self.card is None:
            return stamps(self.name)
        files = [self.folder / CARD, self.folder / WEIGHTS] if self.folder else []
        settings = self.card.settings
        return settings.model_dump(), stamps(settings.decoder), list(map(cache.file_digest, files))


def systems_of(
    models: Sequence[str | Path], untrained: bool = False, servers: Sequence[Endpoint] = ()
) -> list[System]:
    """With neither a model nor a server, the default of `write`."""
    systems = [
        System.named(model) for model in dict.fromkeys(models or ([] if servers else [DEFAULT_DECODER]))
    ]
    systems += [System(f"{server.model} at {server.host}", server=server) for server in servers]
    if untrained and (card := systems[0].card):
        systems.append(System.untrained(card.settings))
    return list({system.name: system for system in systems}.values())


@functools.lru_cache(maxsize=1)
def _load(system: System) -> Writer:
    if system.card and not system.folder:
        return TrainedWriter(system.card)
    return system.server or load_writer(system.name)
