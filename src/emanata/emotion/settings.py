"""What a model is made of and how it is trained. Nothing here needs torch."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, JsonValue

from emanata.script import EMOTIONS, Emotion

Part = Literal["text", "voice", "face", "topic", "style", "context", "speaker"]
PARTS: tuple[Part, ...] = get_args(Part)

Label = Emotion | Literal["neutral"]
LABELS: tuple[Label, ...] = (*EMOTIONS, "neutral")
# Labels and outputs are rows of numbers: the six emotions, neutral, then sentiment.
NEUTRAL, SENTIMENT, OUTPUTS = 6, 7, 8
# An emotion's label is its intensity. Below `CLEAR` it is faint, and 0 says only that it is not clear.
CLEAR, NO_TRACE = 1.0, -1.0


class EncoderSettings(BaseModel):
    """A pretrained encoder: its lower layers are frozen, the next are tuned, and any above are dropped."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    name: str
    frozen: int
    tuned: int
    rank: int = 16
    every_layer: bool = False
    """Of a voice, also pool each layer below the cut. Those keep the timbre that later ones drop."""

    @property
    def pooled_layers(self) -> int:
        return 2 + max(self.frozen - 1, 0) * self.every_layer


class Thresholds(BaseModel):
    """Per emotion, the score from which it counts as present, for the best F1 of each kind."""

    weighted: list[float] = [0.5] * len(EMOTIONS)
    positive: list[float] = [0.5] * len(EMOTIONS)


class ModelSettings(BaseModel):
    """The `model.json` of a saved model."""

    model_config = ConfigDict(extra="forbid")
    format: Literal["emanata.emotion"] = "emanata.emotion"
    version: Literal[1, 2] = 2
    """A model of version 1 has no `history` and no `confidence`."""
    text: EncoderSettings = EncoderSettings(name="FacebookAI/roberta-base", frozen=5, tuned=6)
    voice: EncoderSettings = EncoderSettings(name="openai/whisper-small", frozen=8, tuned=4, every_layer=True)
    signals: JsonValue = None
    """The settings of `recording.signals` in training."""
    without: list[Part] = []
    """The parts that were left out, or that the training data lacked."""
    knows_neutral: bool = True
    """Whether any training row was neutral. If none was, a line with no likely emotion is called so."""
    doubts_face: bool = False
    """Whether an unfamiliar voice also lowers the weight of the face. Training sets it."""
    paper: bool = False
    """Whether it is the paper's design, without our additions."""
    history: bool = False
    """Whether the context includes the preceding turns."""
    dialogue: bool = False
    """Whether the words of a conversation have a projection of their own."""
    confidence: list[float] = []
    """The weights that `confidence.py` fitted. Without them, a feeling has no confidence."""
    sizes: dict[str, int] = {}
    """The length of each input vector."""
    vocabulary: list[str] = []
    topics: list[list[str]] = []
    """The top words of each topic."""
    thresholds: Thresholds = Thresholds()
    trained_on: list[str] = []


@dataclass(frozen=True)
class TrainOptions:
    start: Path | None = None
    """A saved model to continue from."""
    without: tuple[Part, ...] = ()
    text_encoder: EncoderSettings | None = None
    voice_encoder: EncoderSettings | None = None
    text_epochs: int = 2
    """Passes that tune the text encoder; 0 leaves it as it is."""
    voice_epochs: int = 3
    tune_rows: int | None = None
    """The most rows of one table in a tuning pass."""
    epochs: int = 12
    """Passes that fit the fusion network."""
    topic_counts: tuple[int, ...] = (2, 3, 5, 8)
    seed: int = 0
    cpu: bool = False
    paper: bool = False
    """Fit the fusion network as the paper does. `plain` sets this and the rest of the paper's design."""
    ordinary_speech: tuple[Path, ...] = ()
    """Clip tables of ordinary talking, with no labels, which the voice must not take for an emotion."""

    def plain(self) -> "TrainOptions":
        """These options for the paper's own model."""
        return replace(self, text_epochs=0, voice_epochs=0, paper=True, without=(*self.without, "speaker"))
