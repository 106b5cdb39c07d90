"""The slow work on a clip table's recordings, shared among workers. The cache is what resumes it."""

import logging
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from emanata.batch.pool import Pool, PoolOptions, WorkItem
from emanata.errors import InputError
from emanata.progress import track
from emanata.recording import RecordingOptions
from emanata.recording.signals import line_signals
from emanata.recording.table.words import (
    lacks_words,
    short_row_groups,
    transcribe_rows,
    transcribe_short_rows,
)
from emanata.script import Scene

log = logging.getLogger(__name__)


def transcribe_clips(
    results: list[Scene | InputError], options: RecordingOptions, pool: Pool, alone: bool
) -> None:
    """Give words to the rows that lack them. A clip that fails keeps its rows, and adds its error."""
    _transcribe_short_rows(results, options, pool, alone)
    unwritten = [
        (index, one) for index, one in enumerate(results) if isinstance(one, Scene) and lacks_words(one)
    ]
    jobs = [WorkItem(str(scene.source), partial(_transcribed, scene, options)) for _, scene in unwritten]
    done = dict(pool.run(jobs, "Transcribing", "clip", alone and len(jobs) == 1))
    for number, (index, _) in enumerate(unwritten):
        if isinstance(done[number], InputError):
            results.append(done[number])
        else:
            results[index] = done[number]


def watch_clips(scenes: Sequence[Scene], options: PoolOptions) -> dict[str, InputError]:
    """Put in the cache the faces of the videos that reading did not watch. Returns failures by scene."""
    clips = [scene for scene in scenes if scene.kind == "recording" and scene.size and not scene.panels]
    if len(clips) < 2:
        return {}
    jobs = [WorkItem(str(scene.source), partial(_watch, scene)) for scene in clips]
    with closing(Pool(options, len(jobs))) as pool:
        done = dict(pool.run(jobs, "Watching", "clip"))
    return {scene.id: done[number] for number, scene in enumerate(clips) if done[number]}


def _transcribe_short_rows(
    results: list[Scene | InputError], options: RecordingOptions, pool: Pool, alone: bool
) -> None:
    """A group that fails stays wordless, so that its clips are tried singly and the right one is blamed."""
    places = {id(one): index for index, one in enumerate(results)}
    groups = short_row_groups(one for one in results if isinstance(one, Scene))
    jobs = [WorkItem(str(group[0].source), partial(_heard_together, group, options)) for group in groups]
    is_alone = alone and [len(group) for group in groups] == [1]
    for number, heard in pool.run(jobs, "Transcribing short clips", "group", is_alone):
        if isinstance(heard, InputError):
            log.debug("A group of short clips will be heard singly: %s", heard)
        else:
            for before, after in zip(groups[number], heard, strict=True):
                results[places[id(before)]] = after


def _heard_together(scenes: list[Scene], options: RecordingOptions) -> list[Scene]:
    transcribe_short_rows(scenes, options)
    return scenes


def _transcribed(scene: Scene, options: RecordingOptions) -> Scene:
    transcribe_rows(scene, options)
    return scene


def _watch(scene: Scene) -> None:
    signals = line_signals(scene, scene.lines, voice=False)
    for _ in track(signals, f"Watching {scene.source.name}", len(scene.lines), "line"):
        pass
