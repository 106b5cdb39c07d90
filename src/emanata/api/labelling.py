"""Learning a label from the lines that a person has marked in an output folder."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from emanata.api.reading import with_media
from emanata.emotion.codebook.definition import Definition, learnable
from emanata.errors import EmanataError, InputError
from emanata.pretrained.loading import require_torch
from emanata.project import Project
from emanata.script import Line, Scene

if TYPE_CHECKING:
    from emanata.emotion.codebook.report import LabelReport

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lesson:
    report: "LabelReport"
    worth_marking: list[tuple[str, str]]
    """The ids of scenes and lines, the most useful first."""


def is_markable(scene: Scene, line: Line) -> bool:
    """Whether a label can learn from a mark on this line."""
    return line.kind in ("speech", "narration") and not (line.generated or scene.gone)


def learn_marks(folder: Path, label: Definition, model: Path) -> Lesson:
    """Train a label on its marks, save it in the folder `model`, and guess it for the other lines."""
    project, errors = Project(folder), list[InputError]()
    script = (started := project.read()).script()
    scenes = with_media([scene for scene in script.scenes if not scene.gone], errors)
    for error in errors:
        log.warning("%s", error)
    marks = {
        id(line): line.marked[label.name].value
        for scene in scenes
        for line in scene.lines
        if is_markable(scene, line) and label.name in line.marked
    }
    if label.kind == "number" and (words := [one for one in marks.values() if isinstance(one, str)]):
        raise EmanataError(f"{label.name!r} is a number, but a line is marked {words[0]!r}")
    learnable(label, list(marks.values()), "marked lines")

    require_torch("training a label")
    from emanata.emotion.codebook.guessing import guess, worth_marking
    from emanata.emotion.codebook.inputs import LabelInputReader
    from emanata.emotion.codebook.learning import learn
    from emanata.emotion.codebook.storage import Destination
    from emanata.emotion.utterances import script_utterances

    destination = Destination.open(model)
    reader = LabelInputReader(
        destination.model, script_utterances(script.model_copy(update={"scenes": scenes}))
    )
    trained = learn(reader, label, [marks.get(id(each.line)) for each in reader.utterances], (), seed=0)
    guess(reader, trained)
    offered = [(each.scene.id, each.line.id) for each in worth_marking(reader, trained)]
    destination.save([trained])
    project.save(script, started, "the guesses of a label")
    return Lesson(trained.learnt.report, offered)
