"""The script: all that one stage tells the next.

Paths are absolute in memory and relative to the file on disk. Unknown fields are refused, so that a
misspelling in a hand-edited file is reported and not dropped.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    PrivateAttr,
    model_validator,
)

from emanata.errors import EmanataError
from emanata.script import storage
from emanata.script.origin import Loaded, Remembered
from emanata.script.storage import StoredPath

if TYPE_CHECKING:
    import pandas

Emotion = Literal["happy", "sad", "angry", "surprise", "disgust", "fear"]
Modality = Literal["text", "voice", "face"]
LineKind = Literal["speech", "narration", "sound", "sign"]
EMOTIONS: tuple[Emotion, ...] = get_args(Emotion)
MODALITIES: tuple[Modality, ...] = get_args(Modality)
NARRATOR = "Narrator"
ORIGINAL = "original"
"""Stands for a line's own `text` among the codes of its translations."""


def _ordered(box: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
    if box[0] > box[2] or box[1] > box[3]:
        raise ValueError("a box is [x0, y0, x1, y1] with x0 <= x1 and y0 <= y1")
    return box


def _empty(kind: type) -> Any:
    """An empty default. Pydantic deep-copies a literal one, which is a third of the time of loading."""
    return Field(default_factory=kind, json_schema_extra={"default": kind()})


Box = Annotated[tuple[int, int, int, int], AfterValidator(_ordered)]
Polygon = Annotated[list[tuple[int, int]], Field(min_length=3)]
Seconds = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


class Timed(Record):
    start: Seconds | None = None
    end: Seconds | None = None

    @model_validator(mode="after")
    def _ends_after_start(self) -> Self:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        return self


class Feeling(Record):
    """How observers would likely label a line."""

    emotions: dict[Emotion, Share]
    """The chance that each emotion is present. They need not sum to 1."""
    top: Emotion | Literal["neutral"]
    """The single likeliest of the six and neutral."""
    confidence: Share | None = None
    """The calibrated chance that `top` is right. Under 0.5, it is a weak guess."""
    sentiment: Annotated[float, Field(ge=-3, le=3)]
    used: list[Modality]
    contributions: dict[Modality, Share] | None = None
    """The share of the result that each used input accounts for."""
    topic: list[str] = _empty(list)
    """The top words of the line's topic, if one fits it."""

    @model_validator(mode="before")
    @classmethod
    def _typed_in(cls, given: object) -> object:
        """A person's label needs only `top`."""
        if isinstance(given, dict) and given.keys() <= {"top", "sentiment"}:
            return {"emotions": {}, "sentiment": 0, "used": [], **given}
        return given


class Label(Record):
    """A line's value under one of a user's own labels."""

    value: float | str
    """A class or a number."""
    confidence: Share | None = None
    """Of a model's guess: the chance that a class is right, or that a number is near a person's."""


def with_label_marks(corrected: list[str], names: Collection[str]) -> list[str]:
    """A line's `corrected`, once these are the labels that a person has marked on it."""
    wanted = ["labels", *(f"labels.{name}" for name in names)] if names else []
    kept = [mark for mark in corrected if mark in wanted or mark.partition(".")[0] != "labels"]
    return list(dict.fromkeys(kept + wanted))


class Word(Record):
    text: str
    start: Seconds
    end: Seconds


class Face(Record):
    """Where the face that speaks a line is while it speaks."""

    track: NonNegativeInt
    """Lines of a scene with the same number have the same face."""
    times: list[Seconds]
    boxes: list[Box]
    confidence: Share | None = None

    @model_validator(mode="after")
    def _a_box_per_time(self) -> Self:
        if len(self.times) != len(self.boxes):
            raise ValueError("times and boxes differ in length")
        return self


class Panel(Timed):
    """A frame of a page, or a shot of a recording."""

    box: Box | None = None
    time: Seconds | None = None
    """When a shot's key frame is shown."""
    image: StoredPath | None = None
    """A shot's key frame."""
    confidence: Share | None = None
    description: str | None = None
    """What happens in the panel or shot."""
    described_by: Literal["transcript", "person", "model"] | None = None
    translations: dict[str, str] = _empty(dict)
    """The description in other languages, by their codes."""


class Unread(Timed):
    """Lettering or speech that was found and could not be read: a box, or a span of time."""

    box: Box | None = None
    speaker: str | None = None


class Trace(Timed):
    """Where a line was read and what was read there. A fresh reading is matched against it."""

    text: str
    box: Box | None = None


class Typesetting(Record):
    """How a person wants a line lettered. What they leave out is chosen to suit the balloon."""

    size: Annotated[float, Field(ge=0.3, le=4)] | None = None
    """A multiple of the size of the lettering that it replaces."""
    box: Box | None = None
    """Where the new words go. The old ones are still erased where they were."""
    rows: list[str] = _empty(list)
    """The words, broken into rows. An empty row leads on to the line's next balloon."""


class Line(Timed):
    """One balloon, caption or spoken sentence."""

    id: str
    """Unique within the scene."""
    kind: LineKind = "speech"
    speaker: str | None = None
    text: str
    language: str | None = None
    """An ISO 639-1 code, where it differs from the scene's."""
    translations: dict[str, str] = _empty(dict)
    """The text in other languages, by their codes."""
    typesetting: dict[str, Typesetting] = _empty(dict)
    """By the code of a translation, or `original` for the text itself."""
    panel: NonNegativeInt | None = None
    """An index into the scene's panels."""
    box: Box | None = None
    lettering: str | None = None
    """What was read off the page, where a transcript supplied the text."""
    words: list[Word] = _empty(list)
    face: Face | None = None
    audio_track: PositiveInt | None = None
    """Where it differs from the scene's, as the speaker has a track of their own."""
    video: str | None = None
    """From a clip table: lines with the same value share context across scenes."""
    confidence: Share | None = None
    """That the text is right."""
    speaker_confidence: Share | None = None
    """That the likeliest speaker is right. Set only where it was guessed from pictures or voices."""
    figure: Box | None = None
    """The drawn figure that the balloon points at."""
    off_panel: bool = False
    """The balloon's tail leaves the panel."""
    feeling: Feeling | None = None
    labels: dict[str, Label] = _empty(dict)
    """A user's own labels, by name. A person's has no `confidence`, or has `labels.NAME` in `corrected`."""
    generated: bool = False
    """Made by the writer."""
    replaced: "Line | None" = None
    """The line as it was before a written one took its place."""
    added: bool = False
    """A person added the line, so all that it holds is theirs."""
    read_as: Trace | None = None
    """What was read, where a person has changed the words, the box or the times."""
    stale: list[str] = _empty(list)
    """The results that were made for words or times that have since changed."""
    outdated: list[str] = _empty(list)
    """The languages whose translation was made for words that have since changed."""
    corrected: list[str] = _empty(list)
    """The fields that a person has set, and parts such as `feeling.top`. No stage overwrites them."""

    @model_validator(mode="after")
    def _names_its_marks(self) -> Self:
        """A label with no confidence is a person's, and so are all if `corrected` has only `labels`."""
        if self.labels or "labels" in self.corrected:
            named = [mark.removeprefix("labels.") for mark in self.corrected if mark.startswith("labels.")]
            are_all = "labels" in self.corrected and not named
            own = [
                name
                for name, one in self.labels.items()
                if are_all or name in named or one.confidence is None
            ]
            self.corrected = with_label_marks(self.corrected, own)
        return self

    @property
    def labelled(self) -> set[str]:
        """The parts of the feeling that a person has set. A mark that names no part covers them all."""
        if self.feeling is None or "feeling" not in self.corrected:
            return set()
        parts = {mark.removeprefix("feeling.") for mark in self.corrected if mark.startswith("feeling.")}
        return parts or set(Feeling.model_fields)

    @property
    def top_confidence(self) -> float | None:
        """The feeling's confidence, unless a person has since put their own `top` beside it."""
        return self.feeling.confidence if self.feeling and "top" not in self.labelled else None

    @property
    def marked(self) -> dict[str, Label]:
        """The labels that a person gave, as against a model's guesses."""
        own = (name for name in self.labels if f"labels.{name}" in self.corrected)
        return {name: Label(value=self.labels[name].value) for name in own}

    @property
    def guessed(self) -> dict[str, Label]:
        return {name: one for name, one in self.labels.items() if f"labels.{name}" not in self.corrected}

    def guess(self, name: str, label: Label | None) -> None:
        """Take a model's value for a label, or its lack of one, unless a person has marked the line."""
        if "labels" in self.stale:  # the other guesses are of the old words too
            self.labels = {key: one for key, one in self.labels.items() if key not in self.guessed}
        if name not in self.marked:
            self.labels = {key: one for key, one in (self.labels | {name: label}).items() if one}
        self.stale = [one for one in self.stale if one != "labels"]

    def score(self, scored: Feeling | None) -> None:
        """Take a model's feeling, in all the parts that no person has set."""
        self.feeling = self.with_labels(scored)
        self.stale = [name for name in self.stale if name != "feeling" or scored is None]

    def with_labels(self, scored: Feeling | None) -> Feeling | None:
        """A model's feeling for this line, with the parts that a person has set put over it."""
        if not (labelled := self.labelled & Feeling.model_fields.keys()):
            return scored
        parts = {part: getattr(self.feeling, part) for part in labelled}
        scored = scored or Feeling(emotions={}, top="neutral", sentiment=0, used=[])
        return scored.model_copy(update=({"confidence": None} if "top" in parts else {}) | parts)


class Scene(Record, Remembered):
    """One page, strip or recording, or the rows of a clip table that have text alone."""

    id: str
    source: StoredPath
    kind: Literal["comic", "recording", "text"]
    page: NonNegativeInt | None = None
    """The page within an archive or PDF, from 0."""
    entry: str | None = None
    """The page's name within an archive."""
    digest: str | None = None
    """A hash of the page's pixels, the recording's bytes or the rows' words."""
    look: Annotated[str, Field(pattern="^[0-9a-f]+$")] | None = None
    """A hash of a page that changes little when the page is scanned again."""
    drawn: Box | None = None
    """The part of a page within its plain margins, by which boxes follow it to another scan."""
    gone: bool = False
    """The source no longer holds it. It stays for the sake of its corrections."""
    series: str | None = None
    """The comic or clip table. Within a series, one name is one speaker."""
    title: str | None = None
    """The title of its book, where the book or a person states one."""
    page_label: str | None = None
    """The page's number or name in its book, such as `5`, `iv` or `Cover`, where one is stated."""
    size: tuple[PositiveInt, PositiveInt] | None = None
    """Width and height of the upright picture."""
    rotation: Literal[90, 180, 270] | None = None
    """The degrees, counter-clockwise, by which a page that was scanned askew is turned to stand upright."""
    duration: Seconds | None = None
    audio_track: PositiveInt | None = None
    """Which of a recording's several audio tracks was heard, from 1."""
    direction: Literal["ltr", "rtl"] | None = None
    language: str | None = None
    """An ISO 639-1 code."""
    transcripts: list[StoredPath] = _empty(list)
    """The files that supplied its words, names or turns."""
    masked: StoredPath | None = None
    """The page with its lettering cleaned away, for people."""
    regions: list[Polygon] = _empty(list)
    """All the lettering on the page, to be masked before a model sees it."""
    panels: list[Panel] = _empty(list)
    lines: list[Line] = _empty(list)
    unread: list[Unread] = _empty(list)
    warnings: list[str] = _empty(list)
    """What a person should check."""
    dismissed: list[str] = _empty(list)
    """The warnings that a person has taken away."""
    removed: list[Trace] = _empty(list)
    """The lines that a person has taken away, so that no fresh reading brings them back."""
    copied: bool = False
    """Its corrections were all made in another script, so that script's later ones replace them."""
    corrected: list[str] = _empty(list)
    """The fields that a person has set; `lines` means that some were added, removed or reordered."""

    @model_validator(mode="after")
    def _lines_fit(self) -> Self:
        _require_unique("line", [line.id for line in self.lines])
        for index, line in enumerate(self.lines):
            if line.panel is not None and line.panel >= len(self.panels):
                raise ValueError(
                    f"lines[{index}].panel is {line.panel}, but the scene has {len(self.panels)} "
                    "panels, numbered from 0"
                )
        return self

    @property
    def dialogue(self) -> list[Line]:
        """The lines that somebody says: speech and narration with words in them."""
        return [line for line in self.lines if line.kind in ("speech", "narration") and line.text.strip()]

    @property
    def is_corrected(self) -> bool:
        return bool(self.corrected) or any(line.corrected for line in self.lines)


class Character(Record, Remembered):
    aliases: list[str] = _empty(list)
    facts: list[str] = _empty(list)
    """Persona facts in the first person."""
    pictures: list[StoredPath] = _empty(list)


Cast = dict[str, Character]


class Removed(Record):
    """A page or recording that a person took out of the script."""

    id: str
    file: str
    """Its source's name."""
    digest: str | None = None


class Script(Record):
    """Scenes in reading order, and the cast that appears in them."""

    format: Literal["emanata.script"] = "emanata.script"
    version: Annotated[Literal[2], BeforeValidator(storage.migrated)] = 2
    revision: str | None = None
    """Names the state of its output folder from which this script started. Leave it as it is."""
    title: str | None = None
    """What a person calls the whole of it."""
    warnings: list[str] = _empty(list)
    """The files that the last reading could not use."""
    removed: dict[str, Removed] = _empty(dict)
    """The scenes that a person took out in the studio, so that no fresh reading brings them back."""
    renamed: dict[str, str] = _empty(dict)
    """The new name of each speaker whom a person renamed. Pages that are read later follow it."""
    corrected: list[str] = _empty(list)
    """`order` if a person put the scenes in order, and `cast.NAME` for each character that they edited."""
    cast: Cast = _empty(dict)
    scenes: list[Scene]
    _loaded: Loaded = PrivateAttr(Loaded())

    @model_validator(mode="after")
    def _scenes_differ(self) -> Self:
        _require_unique("scene", [scene.id for scene in self.scenes])
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a `script.json` or its folder. A mistake raises `InputError` with the field and the cause."""
        script = storage.load(cls, storage.script_file(Path(path)))
        script.remember()
        script._loaded = Loaded(storage.script_file(Path(path)).absolute())
        return script

    @property
    def loaded_from(self) -> Path | None:
        """Its file, if it came straight from `load`, and so may hold edits that nothing has marked."""
        return self._loaded.path

    def remember(self) -> None:
        """Take the script as it is now for Emanata's work: later changes are a person's."""
        self._loaded = Loaded()
        records: list[Remembered] = [*self.scenes, *self.cast.values()]
        for record in records:
            record.remember()

    def save(self, path: str | Path) -> None:
        """Write JSON atomically, with paths relative to the file."""
        storage.save(self, storage.script_file(Path(path)))

    def scene(self, scene_id: str) -> Scene:
        """The scene with this id. Raises `EmanataError` if there is none."""
        for scene in self.scenes:
            if scene.id == scene_id:
                return scene
        known = ", ".join(scene.id for scene in self.scenes[:8]) + (", …" if len(self.scenes) > 8 else "")
        raise EmanataError(f"no scene {scene_id!r} (the scenes are: {known or 'none'})")

    def lines(self) -> Iterator[Line]:
        """Every line of every scene, in order."""
        for scene in self.scenes:
            yield from scene.lines

    def to_pandas(self) -> "pandas.DataFrame":
        """A row per line, with the CSV export's columns and a user's own labels. It needs pandas."""
        from emanata.script import table

        return table.to_pandas(self)

    def _repr_html_(self) -> str:
        from emanata.script import table

        return table.preview(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook stores this beside the HTML, and would otherwise store the whole script."""
        from emanata.script import table

        printer.text(table.size(self))


def _require_unique(what: str, ids: list[str]) -> None:
    if len(set(ids)) < len(ids):
        name, count = Counter(ids).most_common(1)[0]
        raise ValueError(f"{count} {what}s have the id {name!r}")
