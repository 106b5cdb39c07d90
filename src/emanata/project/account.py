"""The few sentences with which a run ends: what was read, what was not, and what a person should check."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from emanata.errors import InputError
from emanata.options import ReadOptions, described
from emanata.project.merge import Outcome
from emanata.recording import subtitles
from emanata.script import Scene, Script
from emanata.script.doubts import has_doubtful_speaker

log = logging.getLogger(__name__)

_NAMED = 4
_NOUNS = {"comic": "page", "recording": "recording", "text": "text scene"}


def unused_files(reasons: Mapping[Path, str]) -> list[str]:
    """A sentence for each reason why files were not used."""
    groups: dict[str, list[Path]] = {}
    for path, reason in reasons.items():
        groups.setdefault(reason, []).append(path)
    return [
        f"{counted(len(paths), 'file')} not used ({reason}): {_files(paths)}"
        for reason, paths in groups.items()
    ]


def failed_files(errors: Sequence[InputError]) -> list[str]:
    """A sentence for each cause of files that could not be read, for the report and the studio."""
    return unused_files({Path(error.where): error.cause.partition("\n")[0] for error in errors})


def idle_options(options: ReadOptions) -> list[str]:
    """A sentence if a run whose sources are all scripts was given options that only a reading heeds."""
    flags = [
        "--" + name.replace("_", "-")
        for name, value in options.items()
        if name != "cast" and described()[name].rereads and value and value != described()[name].default
    ]
    remedy = "name the pages or recordings themselves, and your corrections will stay"
    return [f"{_listed(flags)} had no effect, as a script is not read again; {remedy}"] if flags else []


def shared_times(scenes: Sequence[Scene]) -> list[str]:
    """A sentence for each subtitle file that gave its lines to recordings of different names."""
    sharing: dict[Path, list[Path]] = {}
    for scene in scenes:
        for path in scene.transcripts if scene.kind == "recording" else ():
            sharing.setdefault(path, []).append(scene.source)
    return [
        f"{path.name} gave its lines to {counted(len(sources), 'recording')} ({_files(sources)}); "
        "give --transcripts a folder to pair each with its own"
        for path, sources in sharing.items()
        if path.suffix.lower() in subtitles.SUFFIXES and len({source.stem for source in sources}) > 1
    ]


def tell(script: Script, outcome: Outcome, unused: Sequence[str], sources: int) -> None:
    """Log the summary of a run that read this many `sources`."""
    lines = sum(len(scene.lines) for scene in script.scenes)
    read = f"Read {counted(sources, 'source')}. " if sources else ""
    log.info("%sThe script holds %s with %s.", read, _scenes(script.scenes), counted(lines, "line"))
    if outcome.removed:
        log.info("Left out %s, as removed in the studio.", _listed(scene.id for scene in outcome.removed))
    for sentence in unused:
        log.warning("%s", sentence)
    lost = [scene for scene in script.scenes if not scene.gone and _is_lost(scene)]
    gone = [scene for scene in outcome.kept if scene.gone]
    for scenes, what in (
        (outcome.left, "left the script ({}); --add keeps what is there, and `emanata undo` steps back"),
        (
            [one for one in outcome.kept if not one.gone],
            "with corrections stayed, though not among these sources ({})",
        ),
        (
            outcome.untranscribed,
            "had a transcript before and now none ({}); give --transcripts again to keep it",
        ),
        (lost, "cannot be shown or scored, as the source is gone ({}); read it from its new place"),
    ):
        if scenes:
            log.warning("%s %s", _scenes(scenes), what.format(_files([scene.source for scene in scenes])))
    for scenes, what in (
        (gone, "no longer in any source stayed for their corrections; delete those that you do not want"),
        (outcome.conflicts, "had a field set in two ways; `emanata undo` shows the earlier script"),
        (
            [one for one in script.scenes if any("feeling" in line.stale for line in one.lines)],
            "had words changed since scoring; `emanata feel` scores them again",
        ),
        (
            [one for one in script.scenes if any("labels" in line.stale for line in one.lines)],
            "lost guessed labels, as words changed; --model with a model of those labels guesses them again",
        ),
    ):
        if scenes:
            log.warning("%s %s: %s", _scenes(scenes), what, _listed(scene.id for scene in scenes))
    if doubtful := [f"{scene.id} ({doubts})" for scene in script.scenes if (doubts := _doubts(scene))]:
        log.info("%s to check: %s", counted(len(doubtful), "scene"), _listed(doubtful))


def _is_lost(scene: Scene) -> bool:
    return scene.kind != "text" and not scene.source.exists()


def _doubts(scene: Scene) -> str:
    counts = {
        "warning": len(scene.warnings),
        "unread part": len(scene.unread),
        "doubtful speaker": sum(map(has_doubtful_speaker, scene.lines)),
    }
    return ", ".join(counted(count, noun) for noun, count in counts.items() if count)


def _scenes(scenes: Sequence[Scene]) -> str:
    counts = Counter(_NOUNS[scene.kind] for scene in scenes)
    return " and ".join(counted(count, noun) for noun, count in counts.items()) or "no scenes"


def _files(paths: Sequence[Path]) -> str:
    paths = list(dict.fromkeys(paths))
    names = Counter(path.name for path in paths)
    return _listed(
        path.name if names[path.name] == 1 else f"{path.parent.name}/{path.name}" for path in paths
    )


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED + 1 else ""
    return ", ".join(names[:_NAMED] if rest else names) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
