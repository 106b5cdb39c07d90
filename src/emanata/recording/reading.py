"""A recording into a scene: words, speakers, shots, faces."""

import logging
from collections.abc import Iterable
from pathlib import Path

from emanata.errors import InputError
from emanata.progress import track
from emanata.recording import footage, subtitles
from emanata.recording.faces.models import face_models
from emanata.recording.faces.speaking import link_faces
from emanata.recording.media import SUFFIXES, Media, Sound, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.panels import place_lines, save_key_frames, shot_panels
from emanata.recording.speech.lines import subtitled_lines, transcribed_lines
from emanata.recording.speech.transcription import Transcriber
from emanata.recording.threads import one_thread_a_call
from emanata.script import Scene

log = logging.getLogger(__name__)


def is_recording(path: Path) -> bool:
    """By suffix. What the file really holds is found when it is read."""
    return path.suffix.lower() in SUFFIXES


def transcript_files(source: Path, options: RecordingOptions) -> list[Path]:
    """The subtitle file that `read_recording` would use, if there is one."""
    given = options.transcripts
    if given and not given.exists():
        raise InputError(given, "no such file or folder")
    if given and given.is_file() and given.suffix.lower() in subtitles.SUFFIXES:
        return [given]
    folders = [given, source.parent] if given and given.is_dir() else [source.parent]
    stems = [source.stem, f"{source.stem}.{options.language}"] if options.language else [source.stem]
    suffixes = [*subtitles.SUFFIXES, *map(str.upper, subtitles.SUFFIXES)]
    paths = (folder / f"{stem}{suffix}" for folder in folders for stem in stems for suffix in suffixes)
    return [path for path in paths if path.is_file()][:1]


@one_thread_a_call()
def read_recording(source: Path, options: RecordingOptions, frames_dir: Path | None = None) -> Scene:
    """The scene of a video or audio file. Key frames are saved into `frames_dir`, if it is given."""
    media = probe(source)
    scene = media.scene([])
    if media.size is None:
        _listen(scene, media, options)
    else:
        with footage.watching(media, faces=options.faces) as cuts:
            _listen(scene, media, options)
            _add_shots(scene, media, cuts)
        if options.faces and face_models():
            link_faces(media, scene.dialogue)
        if frames_dir:
            save_key_frames(media, scene.panels, frames_dir)
    for warning in scene.warnings:
        log.warning("%s: %s", source, warning)
    return scene


def _listen(scene: Scene, media: Media, options: RecordingOptions) -> None:
    transcriber = Transcriber(options.speech_model, options.language)
    with Sound(media) as sound:
        if files := transcript_files(media.path, options):
            scene.lines = subtitled_lines(sound, files[0], transcriber, options)
            if late := sum((line.start or 0) >= media.duration for line in scene.lines):
                scene.warnings.append(f"{late} lines of {files[0].name} start after the recording ends")
        else:
            if options.transcripts and options.transcripts.is_file():
                unused = options.transcripts.name
                scene.warnings.append(f"{unused} was not used; a recording takes SRT or VTT")
            scene.lines = transcribed_lines(sound, transcriber, options)
    scene.language = transcriber.language


def _add_shots(scene: Scene, media: Media, cuts: Iterable[list[float]]) -> None:
    blocks = track(cuts, f"Watching {media.path.name}", footage.block_count(media.duration), "min")
    scene.panels = shot_panels([cut for block in blocks for cut in block], media.duration)
    place_lines(scene.lines, scene.panels)
