"""Words for the rows of a clip table that have none: short rows together, and then what is left, alone."""

from collections.abc import Iterable, Sequence

from emanata.progress import track
from emanata.recording.media import Sound, probe
from emanata.recording.options import RecordingOptions
from emanata.recording.speech.activity import Stretch
from emanata.recording.speech.clips import SHORT, hear_together
from emanata.recording.speech.sentences import spoken_line
from emanata.recording.speech.transcription import Transcriber
from emanata.recording.speech.whisper import Heard, language_code
from emanata.recording.threads import one_thread_a_call
from emanata.script import Line, Scene

GROUP = 40  # rows. A group's last window is part empty, and a larger group is harder to share among workers


def lacks_words(scene: Scene) -> bool:
    return scene.kind == "recording" and scene.dialogue != scene.lines


def short_row_groups(scenes: Iterable[Scene]) -> list[list[Scene]]:
    """The scenes that have short rows without words, in groups of about `GROUP` such rows."""
    groups: list[list[Scene]] = []
    rows = GROUP
    for scene in filter(lacks_words, scenes):
        if count := len(_short_rows(scene)):
            if rows >= GROUP:
                groups.append([])
                rows = 0
            groups[-1].append(scene)
            rows += count
    return groups[:-1] if rows == 1 else groups


@one_thread_a_call()
def transcribe_short_rows(scenes: Sequence[Scene], options: RecordingOptions) -> None:
    """Give words, in place, to those short rows that are heard well in each other's company."""
    rows = [(scene, line) for scene in scenes for line in _short_rows(scene)]
    for first in track(range(0, len(rows), 2 * GROUP), "Listening to short rows", unit="group"):
        part = rows[first : first + 2 * GROUP]
        clips = [_clip(scene, line) for scene, line in part]
        for place, heard in hear_together(
            clips, options.speech_model, language_code(options.language)
        ).items():
            scene, line = part[place]
            _give_words(line, heard.words)
            scene.language = scene.language or heard.language
            line.language = None if heard.language == scene.language else heard.language


@one_thread_a_call()
def transcribe_rows(scene: Scene, options: RecordingOptions) -> None:
    """Give words, in place, to the lines of a table's recording that have none."""
    media, transcriber = probe(scene.source), Transcriber(options.speech_model, options.language)
    unwritten = [line for line in scene.lines if not line.text]
    with Sound(media) as sound:
        for line in track(unwritten, f"Listening to {media.path.name}", unit="row"):
            found = transcriber.transcribe(sound, *media.span(line))
            if words := [word for _, words in found for word in words]:
                _give_words(line, words)
    scene.language = scene.language or transcriber.language


def _short_rows(scene: Scene) -> list[Line]:
    whole = scene.duration or 0.0
    return [
        line for line in scene.lines if not line.text and (line.end or whole) - (line.start or 0) <= SHORT
    ]


def _clip(scene: Scene, line: Line) -> Stretch:
    media = probe(scene.source)
    start, end = media.span(line)
    with Sound(media) as sound:
        return Stretch(start, sound.read(start, end))


def _give_words(line: Line, words: list[Heard]) -> None:
    spoken = spoken_line(line.id, line.speaker, words)
    line.text, line.words, line.confidence = spoken.text, spoken.words, spoken.confidence
