"""A recording into a scene: words, speakers, shots, faces."""

import logging
from pathlib import Path

from emanata.errors import InputError
from emanata.progress import track
from emanata.recording import footage, subtitles
from emanata.recording.media import SUFFIXES, Media, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.panels import place_lines, save_key_frames, shot_panels
from emanata.recording.speech.sentences import join_phrases, split_phrases
from emanata.recording.speech.transcription import Transcriber
from emanata.script import Line, Scene

log = logging.getLogger(__name__)


def is_recording(path: Path) -> bool:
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


def read_recording(source: Path, options: RecordingOptions, frames_dir: Path | None = None) -> Scene:
    media = probe(source)
    transcriber = Transcriber(options.speech_model, options.language)
    if files := transcript_files(source, options):
        lines = subtitles.read_subtitles(files[0], options.cast)
    else:
        lines = _transcribed(media, transcriber, options) if media.has_audio else []
    scene = media.scene(lines)
    scene.language = transcriber.language
    if media.size:
        cuts = [
            cut
            for block in footage.blocks(media, 0, media.duration, faces=options.faces)
            for cut in block.cuts
        ]
        scene.panels = shot_panels(cuts, media.duration)
        place_lines(lines, scene.panels)
        if frames_dir:
            save_key_frames(media, scene.panels, frames_dir)
    return scene


def _transcribed(media: Media, transcriber: Transcriber, options: RecordingOptions) -> list[Line]:
    phrases = []
    with track(None, f"Listening to {media.path.name}", round(media.duration), "s") as bar:
        for stretch, words in transcriber.transcribe(media, 0, media.duration):
            phrases.extend(split_phrases(words))
            bar.update(int(stretch.end) - bar.n)
    return join_phrases(phrases, [None] * len(phrases))
