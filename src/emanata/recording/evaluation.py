"""Measuring who speaks when against true turns, in a saved script or in recordings read for the purpose."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy
from pydantic import TypeAdapter, ValidationError

from emanata.errors import InputError
from emanata.files import read_text
from emanata.progress import track
from emanata.recording.options import RecordingOptions
from emanata.recording.reading import is_recording, read_recording
from emanata.recording.voices.turns import names_file, read_rttm
from emanata.script import Scene, Script
from emanata.script.model import Seconds
from emanata.script.storage import describe

log = logging.getLogger(__name__)

RATE = 100  # frames a second
LATEST = 48 * 3600  # seconds; a later turn is a mistake of units

Turns = Sequence[tuple[float, float, object]]


@dataclass(frozen=True)
class SpeakerScores:
    """Scores for who speaks when, under each recording's best one-to-one pairing of labels with people."""

    files: int
    missed: float
    """The share of the speech that has no line."""
    wrong_speaker: float
    """The share of the rest whose line has the wrong speaker. Where people overlap, any of them is right."""
    number_right: float
    """The share of recordings with as many labels as people who speak for a second or more."""
    der: float
    """The diarisation error rate, with no collar and with overlap counted."""


def score_turns(
    found: Mapping[str, Turns], truth: Mapping[str, Turns]
) -> tuple[SpeakerScores, SpeakerScores]:
    """The scores, and those of the same lines all given to one speaker. Both arguments are by recording."""
    ours, as_one = np.zeros(6), np.zeros(6)
    for name, turns in truth.items():
        own = found.get(name, [])
        frames = round(RATE * max((turn[1] for turn in (*turns, *own)), default=0))
        wanted, got = _activity(turns, frames), _activity(own, frames)
        ours += _counts(wanted, got)
        as_one += _counts(wanted, got.sum(axis=0)[None] > 0)

    def scores(
        speech: float, heard: float, right: float, counted: float, total: float, errors: float
    ) -> SpeakerScores:
        shares = [(speech - heard, speech), (heard - right, heard), (counted, len(truth)), (errors, total)]
        return SpeakerScores(len(truth), *(round(float(part / max(whole, 1)), 4) for part, whole in shares))

    return scores(*ours), scores(*as_one)


def spoken_turns(scene: Scene) -> Turns:
    return [
        (line.start, line.end, line.speaker)
        for line in scene.lines
        if line.kind == "speech" and line.start is not None and line.end is not None
    ]


def turns_file(path: Path) -> Path | None:
    """The true turns that a path means, if it means any. A JSON file that is no script is taken for them."""
    if path.is_dir():
        return path / "turns.json" if (path / "turns.json").is_file() else None
    if path.suffix.lower() == ".json" and path.is_file():
        return None if '"scenes"' in read_text(path) else path
    return path if path.suffix.lower() == ".rttm" else None


def evaluate_recordings(
    data: Sequence[Path], options: RecordingOptions
) -> Iterator[tuple[str, SpeakerScores, SpeakerScores]]:
    """The name, scores and baseline of each set of turns in `data`, for the scripts in it if it has any."""
    scripts = [Script.load(path) for path in data if not turns_file(path)]
    for file in filter(None, map(turns_file, data)):
        truth = load_turns(file)
        scenes = (
            [scene for script in scripts for scene in script.scenes]
            if scripts
            else _read(file, truth, options)
        )
        found = {}
        for name in truth:
            meant = [scene for scene in scenes if scene.id == name or names_file(name, scene.source)]
            meant = [
                scene for scene in meant if file.resolve().parent in scene.source.resolve().parents
            ] or meant
            if len(meant) > 1:
                raise InputError(
                    file, f"{name} may be scene {meant[0].id} or {meant[1].id}; give the scene's id"
                )
            if meant:
                found[name] = spoken_turns(meant[0])
        if absent := truth.keys() - found.keys():
            note = "%s: %d of its recordings were not read, such as %s; they count as silent"
            log.warning(note, file, len(absent), min(absent))
        yield file.absolute().parent.name, *score_turns(found, truth)


def load_turns(path: Path) -> dict[str, Turns]:
    """From RTTM, or from JSON that maps a recording's name to its `[start, end, speaker]` turns."""
    truth: dict[str, Turns]
    if path.suffix.lower() == ".rttm":
        truth = {name: [turn[:3] for turn in turns] for name, turns in read_rttm(path, log.warning).items()}
    else:
        try:
            form = TypeAdapter(dict[str, list[tuple[Seconds, Seconds, str | int]]])
            truth = {**form.validate_python(json.loads(read_text(path)))}
        except json.JSONDecodeError as error:
            raise InputError(path, f"line {error.lineno} is not valid JSON: {error.msg}") from None
        except ValidationError as error:
            raise InputError(path, f"not lists of [start, end, speaker] by file: {describe(error)}") from None
    for name, turns in truth.items():
        if wrong := [turn for turn in turns if not turn[0] <= turn[1] <= LATEST]:
            raise InputError(path, f"{name}: {list(wrong[0])} is no start and end in seconds")
    if not any(truth.values()):
        raise InputError(path, "no turns")
    return truth


def _read(file: Path, truth: Mapping[str, Turns], options: RecordingOptions) -> list[Scene]:
    folder = file.parent / "clips" if (file.parent / "clips").is_dir() else file.parent
    named = (path for path in sorted(folder.iterdir()) if any(names_file(name, path) for name in truth))
    if not (sources := list(filter(is_recording, named))):
        raise InputError(folder, f"none of the recordings of {file.name} is here; give a script.json as well")
    scenes = []
    for source in track(sources, "Reading", unit="file"):
        try:
            scenes.append(read_recording(source, replace(options, sound_alone=True)))
        except InputError as error:
            log.warning("%s", error)
    return scenes


def _activity(turns: Turns, frames: int) -> np.ndarray:
    """A row of booleans for each speaker."""
    names = sorted({str(turn[2]) for turn in turns})
    rows = np.zeros((len(names), frames), bool)
    for start, end, name in turns:
        rows[names.index(str(name)), round(start * RATE) : round(end * RATE)] = True
    return rows


def _counts(wanted: np.ndarray, got: np.ndarray) -> list[int]:
    speech = wanted.any(axis=0)
    single = got & (got.cumsum(axis=0) == 1)  # one label at a time, so that naming everybody gains nothing
    return [
        speech.sum(),
        (speech & got.any(axis=0)).sum(),
        _paired(wanted, single),
        len(got) == (wanted.sum(axis=1) >= RATE).sum(),
        wanted.sum(),
        np.maximum(wanted.sum(axis=0), got.sum(axis=0)).sum() - _paired(wanted, got),
    ]


def _paired(wanted: np.ndarray, got: np.ndarray) -> int:
    shared = wanted.astype(int) @ got.T
    return shared[scipy.optimize.linear_sum_assignment(shared, maximize=True)].sum()
