"""Words for the rows of a clip table that have none: short rows together, and then what is left, alone."""

from collections import defaultdict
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
    for first in range(0, len(rows), 2 * GROUP):  # one long recording may have thousands
        part = rows[first : first + 2 * GROUP]
        clips = [_clip(scene, line) for scene, line in track(part, "Opening short rows", unit="row")]
        found = hear_together(clips, options.speech_model, language_code(options.language))
        for place, heard in found.items():
            _give_words(part[place][1], heard.words, heard.language)
    for scene in scenes:
        _settle_language(scene)


@one_thread_a_call()
def transcribe_rows(scene: Scene, options: RecordingOptions) -> None:
    """Give words, in place, to the lines of a table's recording that have none."""
    media, transcriber = probe(scene.source), Transcriber(options.speech_model, options.language)
    unwritten = [line for line in scene.lines if not line.text]
    with Sound(media) as sound:
        heard = [
            [word for _, words in transcriber.transcribe(sound, *media.span(line)) for word in words]
            for line in track(unwritten, f"Listening to {media.path.name}", unit="row")
        ]
    for line, words in zip(unwritten, heard, strict=True):
        if words:
            _give_words(line, words, transcriber.language)
    _settle_language(scene)


def _settle_language(scene: Scene) -> None:
    """The scene takes the language that was heard longest, and only the lines in another name their own."""
    heard = [(line, line.language or scene.language) for line in scene.lines if line.words]
    seconds: dict[str | None, float] = defaultdict(float)
    for line, language in heard:
        seconds[language] += line.words[-1].end - line.words[0].start
    scene.language = max(seconds, key=seconds.__getitem__, default=scene.language)
    for line, language in heard:
        line.language = None if language == scene.language else language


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


def _give_words(line: Line, words: list[Heard], language: str | None) -> None:
    spoken = spoken_line(line.id, line.speaker, words)
    line.text, line.words, line.confidence = spoken.text, spoken.words, spoken.confidence
    line.language = language
