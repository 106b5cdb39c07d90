"""What a writer is made of: the two presets, the baselines as changes to them, and `writer.json`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from emanata.errors import InputError
from emanata.files import read_text, write_text
from emanata.script.storage import describe

Part = Literal["persona", "pictures", "names", "disguise", "vocabulary"]
PARTS: tuple[Part, ...] = get_args(Part)
GPT2 = "openai-community/gpt2"
ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"
LEARNING_RATES = {"adapters": 1.5e-3, "full": 1e-4}
CARD = "writer.json"
WEIGHTS = "writer.safetensors"


class Settings(BaseModel):
    """The defaults are the `laptop` preset."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    decoder: str = "HuggingFaceTB/SmolLM2-360M"
    encoder: str = "facebook/dinov2-small"
    panel_size: PositiveInt | None = 140
    """The side to which a panel is resized; None for the encoder's own."""
    pooling: Literal["quarters", "pooler"] = "quarters"
    """A panel's vector: the mean of its patches in each quarter, or the encoder's own summary."""
    visual_tokens: PositiveInt = 2
    history: PositiveInt = 5
    layout: Literal["screenplay", "paper"] = "screenplay"

    persona: bool = True
    pictures: bool = True
    names: bool = True
    disguise: bool = True
    """Half the scenes are trained with letters for names, so that the voice has to come from the facts."""
    vocabulary: bool = True
    """The words that a character used more than others in training are made likelier. It needs `persona`."""
    exemplars: bool = False
    checker: str | None = None
    """An entailment model that turns down samples which contradict the persona."""

    tuning: Literal["adapters", "full"] = "adapters"
    tune_encoder: bool = False
    opening_lines: bool = True
    """Whether a scene's first line is a training target. It is never scored."""
    epochs: PositiveInt = 1
    max_steps: PositiveInt | None = None
    """The most steps in an epoch. Each epoch draws its own scenes."""
    batch_size: PositiveInt = 16
    """Target lines in a step, over all processes."""
    learning_rate: PositiveFloat = LEARNING_RATES["adapters"]
    warmup_steps: NonNegativeInt = 5
    seed: NonNegativeInt = 0

    temperature: PositiveFloat = 0.8
    top_k: PositiveInt = 50
    top_p: PositiveFloat = 0.92
    repetition_penalty: PositiveFloat = 1.0

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """A copy with the changes that are not None. What suits only the former value goes with it."""
        given = {name: value for name, value in changes.items() if value is not None}
        implied: dict[str, Any] = {}
        if given.get("encoder", self.encoder) != self.encoder:
            implied["panel_size"] = None
        if given.get("tuning", self.tuning) != self.tuning:
            implied["learning_rate"] = LEARNING_RATES[given["tuning"]]
        return Settings(**self.model_dump() | implied | given)


PRESETS = {
    "laptop": Settings(),
    "paper": Settings(
        decoder="af1tang/personaGPT",
        encoder="openai/clip-vit-base-patch32",
        panel_size=None,
        pooling="pooler",
        layout="paper",
        names=False,
        disguise=False,
        vocabulary=False,
        tuning="full",
        tune_encoder=True,
        opening_lines=False,
        epochs=3,
        batch_size=12,
        learning_rate=5e-5,
        warmup_steps=500,
        temperature=0.05,
        top_p=0.95,
        repetition_penalty=1.2,
    ),
}

_BASELINE: dict[str, Any] = {"decoder": GPT2, "tuning": "full", "layout": "paper", "names": False}
_BASELINE |= {"disguise": False, "vocabulary": False}
BASELINES: dict[str, dict[str, Any]] = {
    "history": _BASELINE | {"persona": False, "pictures": False},
    "persona": _BASELINE | {"pictures": False},
    "pictures": _BASELINE | {"persona": False},
    "exemplars": _BASELINE | {"persona": False, "pictures": False, "exemplars": True},
    "consistency": _BASELINE | {"pictures": False, "checker": ENTAILMENT},
}


def choose(preset: str = "laptop", baseline: str | None = None, without: Collection[Part] = ()) -> Settings:
    """A preset, turned into a baseline if one is named, less some of its parts."""
    return PRESETS[preset].changed((BASELINES[baseline] if baseline else {}) | dict.fromkeys(without, False))


class KnownLine(BaseModel):
    """A line of the training set, kept for retrieval and for each character's vocabulary."""

    scene: str
    """The fingerprint of its scene."""
    comic: str
    speaker: str | None
    prompt: str
    """The line that it answers."""
    text: str


class Card(BaseModel):
    format: Literal["emanata.writer"] = "emanata.writer"
    version: Literal[1] = 1
    settings: Settings
    personas: dict[str, dict[str, list[str]]] = {}
    """Facts, by comic and character."""
    valid_losses: list[float] = []
    """Per token, after each epoch. The weights are those of the lowest."""
    lines: list[KnownLine] = []

    @field_validator("settings", mode="before")
    @classmethod
    def _as_trained(cls, settings: Any) -> Any:
        """A folder from before there was a setting was trained without it."""
        return {"vocabulary": False} | settings if isinstance(settings, dict) else settings

    @classmethod
    def load(cls, folder: Path) -> "Card":
        if not is_trained(folder):
            raise InputError(folder, f"not a folder that `emanata train writer` finished: it has no {CARD}")
        try:
            return cls.model_validate_json(read_text(folder / CARD))
        except ValidationError as error:
            raise InputError(folder / CARD, describe(error)) from None

    def save(self, folder: Path) -> None:
        write_text(folder / CARD, self.model_dump_json(indent=1) + "\n")


def is_trained(path: str | Path) -> bool:
    return (Path(path) / CARD).is_file()
