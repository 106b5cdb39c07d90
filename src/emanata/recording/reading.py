"""A recording into a scene: words, speakers, shots, faces."""

import logging
import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

import numpy as np

from emanata.progress import track
from emanata.recording import footage
from emanata.recording.faces.identity import FaceGallery
from emanata.recording.faces.models import face_models
from emanata.recording.faces.speaking import face_links, link_faces, record_face
from emanata.recording.footage import Track, tracks_between
from emanata.recording.media import SAMPLE_RATE, SUFFIXES, Media, Sound, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.pairing import supplied_files
from emanata.recording.shots import place_lines, save_key_frames, shot_panels
from emanata.recording.speech.activity import speech_spans
from emanata.recording.speech.whisper import language_code
from emanata.recording.threads import one_thread_a_call
from emanata.recording.voices.listening import Listener
from emanata.recording.wording import LineFinder
from emanata.script import Line, Panel, Scene
from emanata.script.languages import language_name, language_of

log = logging.getLogger(__name__)


_SAMPLES, _SAMPLE_SECONDS = 8, 20.0
_ENOUGH = 0.25  # of the most talkative track's speech; a commentary talks more than its film

LINE_SECONDS = 4.0
SHORTEST_SIGHTING = 0.5


def is_recording(path: Path) -> bool:
    """Whether a file has the suffix of video or audio. What it really holds is found when it is read."""
    return path.suffix.lower() in SUFFIXES


def transcript_files(source: Path, options: RecordingOptions) -> list[Path]:
    """Every subtitle file and transcript that `read_recording` would choose among."""
    return [supplied.path for supplied in supplied_files(source, options.transcripts)]


@one_thread_a_call()
def read_recording(source: Path, options: RecordingOptions, frames_dir: Path | None = None) -> Scene:
    """The scene of a video or audio file. Key frames are saved into `frames_dir`, if it is given."""
    media, choice = probe(source, options.audio_track), None
    if options.audio_track is None and len(media.audio_tracks) > 1:
        media, choice = speech_track(media, language_code(options.language))
    scene = media.scene([])
    if media.size is None:
        _listen(scene, media, options, choice)
    else:
        with footage.watching(media, faces=options.faces) as cuts:
            shots = cache(partial(_shots, media, cuts))

            def seen(spans: np.ndarray) -> np.ndarray:
                shots()  # the picture is watched beside the listening, and has to be whole by now
                return face_links(media, spans)

            _listen(scene, media, options, choice, seen if options.faces and face_models() else None)
            scene.panels = shots()
        place_lines(scene.lines, scene.panels)
        if options.faces and face_models():
            link_faces(media, scene.dialogue)
        if frames_dir:
            save_key_frames(media, scene.panels, frames_dir)
    for warning in scene.warnings:
        log.warning("%s: %s", source, warning)
    return scene


def _listen(
    scene: Scene,
    media: Media,
    options: RecordingOptions,
    choice: str | None,
    seen: Callable[[np.ndarray], np.ndarray] | None = None,
) -> None:
    """`choice` says which of several tracks was chosen. It is moot if people have a track each."""
    with Sound(media) as sound, Listener(sound, scene.warnings.append, bool(choice), seen) as listener:
        if choice and len({one.media.audio_track for one in listener.sounds}) == 1:
            scene.warnings.append(choice)
        LineFinder(scene, listener, options).add_lines()
    if not scene.lines:
        scene.warnings.append(
            f"it gave no lines, as {'no speech was heard' if media.has_audio else 'it has no sound'}"
        )


def _shots(media: Media, cuts: Iterable[list[float]]) -> list[Panel]:
    blocks = track(cuts, f"Watching {media.path.name}", footage.block_count(media.duration), "min")
    return shot_panels([cut for block in blocks for cut in block], media.duration)


def speech_track(media: Media, language: str | None) -> tuple[Media, str]:
    """The recording with its track chosen, and a sentence that says which and why.

    That is the one in `language`, else the default, unless another has far more speech.
    """
    spoken = {track.number: _speech(media.with_track(track.number)) for track in media.audio_tracks}
    talking = [
        track for track in media.audio_tracks if spoken[track.number] >= _ENOUGH * max(spoken.values())
    ]
    best = max(
        talking,
        key=lambda track: (
            not track.is_commentary,
            bool(language) and language_of(track.language) == language,
            track.number == media.audio_track,
            spoken[track.number],
        ),
    )
    if language and language_of(best.language) == language:
        reason = f"it is in {language_name(language)}"
    else:
        reason = "it is the default" if best.number == media.audio_track else "it holds the speech"
    said = f"audio track {best.number} of {len(spoken)} was read, as {reason}"
    if others := [str(track.number) for track in talking if track is not best]:
        said += f", but there is speech on track {', '.join(others)} too"
    return media.with_track(best.number), f"{said}; --audio-track chooses another"


def _speech(media: Media) -> float:
    """Seconds of speech, in stretches spread over the whole recording."""
    step = max(_SAMPLE_SECONDS, media.duration / _SAMPLES)
    with Sound(media) as sound:
        stretches = (
            sound.read(start, start + _SAMPLE_SECONDS)
            for start in np.arange(0.0, media.duration, step).tolist()
        )
        return sum(stop - first for audio in stretches for first, stop in speech_spans(audio)) / SAMPLE_RATE


def add_silent_face_lines(scene: Scene) -> None:
    """Where a video has no speech, add lines of a few seconds with empty text wherever a face is seen."""
    spoken = any(line.kind in ("speech", "narration") for line in scene.lines)
    if scene.kind != "recording" or spoken or "lines" in scene.corrected:
        return
    media, gallery, added = probe(scene.source), FaceGallery(), []
    taken = {line.id for line in scene.lines}
    ids = (str(number) for number in range(2**31) if str(number) not in taken)
    count = math.ceil(media.duration / LINE_SECONDS) if media.size else 0
    for index in track(range(count), f"Watching {media.path.name}", unit="line"):
        start, end = (media.duration * edge / count for edge in (index, index + 1))
        for number, tracks in gallery.by_face(tracks_between(media, start, end)).items():
            first, last = float(tracks[0].times[0]), float(tracks[-1].times[-1])
            if _seconds_seen(tracks) >= SHORTEST_SIGHTING:
                line = Line(id=next(ids), speaker=f"Face {number + 1}", text="")
                line.start, line.end = round(first, 3), round(min(last + 0.04, end), 3)
                line.face = record_face(number, tracks)
                added.append(line)
    place_lines(added, scene.panels)
    scene.lines = sorted([*scene.lines, *added], key=lambda line: line.start or 0.0)


def _seconds_seen(tracks: list[Track]) -> float:
    return sum(piece.times[-1] - piece.times[0] for piece in tracks)
