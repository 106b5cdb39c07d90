"""Where a recording's lines come from: subtitles, a transcript timed by the speech, or the speech alone."""

import logging
from collections.abc import Callable

from emanata.errors import InputError, ModelError
from emanata.recording import subtitles
from emanata.recording.options import RecordingOptions
from emanata.recording.pairing import Supplied, supplied_files, supplied_track
from emanata.recording.speech.lines import transcribed_lines
from emanata.recording.speech.transcription import Transcriber
from emanata.recording.subtitles.formats import subtitle_tracks, track_cues
from emanata.recording.transcripts import Speech, align, has_name_rows, read_speeches
from emanata.recording.voices.attribution import still_unread
from emanata.recording.voices.listening import Listener
from emanata.recording.voices.naming import name_untagged
from emanata.recording.voices.turns import TURN_SUFFIXES, SpeakerTurn, read_turns, turn_lines
from emanata.script import Line, Scene
from emanata.script.languages import language_name
from emanata.script.transcripts import MAX_TRANSCRIPT_BYTES
from emanata.script.transcripts.documents import plain_text

log = logging.getLogger(__name__)


class LineFinder:
    """Gives a scene its lines and language, and says which of the supplied texts it used and passed over."""

    def __init__(self, scene: Scene, listener: Listener, options: RecordingOptions) -> None:
        self._scene, self._sound, self._options = scene, listener.sound, options
        self._listener = listener
        self._turns: list[SpeakerTurn] = []
        self._transcriber = Transcriber(options.speech_model, options.language)
        self._warn: Callable[[str], None] = scene.warnings.append
        self._heard: list[Line] | None = None

    def add_lines(self) -> None:
        scene, media = self._scene, self._sound.media
        tracks = sorted(subtitle_tracks(media), key=lambda track: not track.is_default)
        supplied = supplied_files(media.path, self._options.transcripts)
        supplied += [supplied_track(media.path, track) for track in tracks if track.is_text]
        supplied = [] if self._options.sound_alone else supplied
        turn_files = [one for one in supplied if one.path.suffix.lower() in TURN_SUFFIXES]
        supplied = [one for one in supplied if one not in turn_files]
        turn_file = self._take_turns(turn_files)
        waiting, used = self._in_order(supplied), None
        untried = list(supplied)
        while waiting and not used:
            untried.remove(one := waiting.pop(0))
            used = one if self._use(one) else None
        if used:
            scene.transcripts = [used.path.absolute()]
        elif turn_file and any(turn.text for turn in self._turns):
            self._use_cues(turn_file, turn_lines(self._turns))
        else:
            scene.lines = self._hear()
        if self._heard is not None and self._heard is not scene.lines:
            scene.unread = still_unread(scene.unread, self._heard, scene.lines)
        if turn_file:
            scene.transcripts.append(turn_file.path.absolute())
        self._settle_language(used)
        self._warn_of_unused(used, untried)
        self._check_speakers(turn_file or used)
        if not used and (pictures := sum(not track.is_text for track in tracks)):
            self._warn(
                f"{_counted(pictures, 'subtitle track')} of pictures or broadcast captions could not be "
                "read, so the words are the recogniser's"
            )

    def _take_turns(self, files: list[Supplied]) -> Supplied | None:
        """Keep the turns of the first of `files` that has some for this recording."""
        media, used = self._sound.media, None
        for one in files:
            if used:
                self._warn(f"the turns of {used.name} were used, and not {one.name}; --transcripts chooses")
                continue
            try:
                turns = read_turns(one.path, media.path, self._options.cast, self._warn)
            except InputError as error:
                if one.path == self._options.transcripts:
                    raise
                self._warn(f"{one.name} was not used: {error.cause}")
                continue
            self._turns = [turn for turn in turns if turn.start < media.duration]
            used = one if self._turns else None
            if not turns:
                self._warn(f"{one.name} was not used: it has no turns for {media.path.stem}")
            elif late := len(turns) - len(self._turns):
                self._warn(f"{_counted(late, 'turn')} of {one.name} would start after the recording ends")
        return used

    def _in_order(self, supplied: list[Supplied]) -> list[Supplied]:
        """Those that may be used, best first. A translation is used only if there is no choice to make."""
        given = self._options.transcripts
        if given and given.is_file():
            return supplied[:1]
        languages = {one.language for one in supplied if one.language}
        if languages:
            self._find_language(0.0)
        wanted = self._transcriber.language
        if not self._options.language and (len(languages) == 1 or not wanted):
            usable = supplied
        else:
            usable = [one for one in supplied if one.language in (wanted, None)]
        return sorted(
            usable,
            key=lambda one: (
                one.is_forced,
                not one.is_given,
                one.language not in (wanted, None),
                not one.track and one.path.suffix.lower() not in subtitles.SUFFIXES,
                bool(one.track),
                one.language != wanted,
            ),
        )

    def _use(self, supplied: Supplied) -> bool:
        try:
            cues, speeches = self._load(supplied)
        except InputError as error:
            # A file that is clearly meant for this is worth mending before an hour is spent listening.
            source, path = self._sound.media.path, supplied.path
            if path in (self._options.transcripts, source.with_suffix(".srt"), source.with_suffix(".vtt")):
                raise
            self._warn(f"{supplied.name} was not used: {error.cause}")
            return False
        if not cues and not speeches:
            self._warn(f"{supplied.name} was not used: it holds no words")
            return False
        return self._use_cues(supplied, cues) if cues else self._use_speeches(supplied, speeches)

    def _load(self, supplied: Supplied) -> tuple[list[Line], list[Speech]]:
        path, cast = supplied.path, self._options.cast
        if supplied.track:
            return subtitles.cue_lines(track_cues(self._sound.media, supplied.track.number), cast), []
        if path.suffix.lower() in subtitles.SUFFIXES:
            return subtitles.read_subtitles(path, cast, self._warn), []
        text = plain_text(path, MAX_TRANSCRIPT_BYTES)
        if path.suffix.lower() != ".docx" and subtitles.is_subtitles(text) and not has_name_rows(text):
            return subtitles.read_subtitles(path, cast, self._warn), []
        return [], read_speeches(text, cast)

    def _use_cues(self, supplied: Supplied, lines: list[Line]) -> bool:
        if late := sum((line.start or 0) >= self._sound.media.duration for line in lines):
            self._warn(f"{_counted(late, 'line')} of {supplied.name} would start after the recording ends")
        if supplied.is_forced and self._hear():
            self._scene.lines = self._among_heard(lines, supplied.language)
            self._warn(f"{supplied.name} covers only some speech, so the other words are the recogniser's")
            return True
        if not supplied.language:
            self._find_language(next((line.start or 0.0 for line in lines if line.kind == "speech"), 0.0))
        name_untagged(self._listener, lines, self._options, self._turns)
        self._scene.lines = lines
        return True

    def _among_heard(self, cues: list[Line], language: str | None) -> list[Line]:
        """Forced subtitles in place of the lines that were heard while they are shown."""
        heard, span = self._hear(), self._sound.media.span
        for cue in (cue for cue in cues if cue.kind == "speech"):
            (start, end), middles = span(cue), [sum(span(line)) / 2 for line in heard]
            covered = [line for line, middle in zip(heard, middles, strict=True) if start <= middle <= end]
            heard = [line for line, middle in zip(heard, middles, strict=True) if not start <= middle <= end]
            if covered and not cue.speaker:
                cue.speaker, cue.speaker_confidence = covered[0].speaker, covered[0].speaker_confidence
            cue.language = language if language != self._transcriber.language else None
        lines = sorted([*cues, *heard], key=span)
        return [line.model_copy(update={"id": str(number)}) for number, line in enumerate(lines)]

    def _use_speeches(self, supplied: Supplied, speeches: list[Speech]) -> bool:
        name, aligned = supplied.name, align(speeches, self._hear())
        if aligned is None:
            cause = (
                "its words are not those that are heard" if self._hear() else "no speech was heard to time it"
            )
            self._warn(f"{name} was not used: {cause}")
            return False
        self._scene.lines = aligned.lines
        if aligned.kept:
            self._warn(
                f"{name} lacks {_counted(aligned.kept, 'line')} of speech, kept in the recogniser's words"
            )
        if unheard := aligned.unheard:
            self._warn(
                f"{_counted(len(unheard), 'sentence')} of {name} could not be found in the speech, "
                f'such as "{max(unheard, key=len):.60}"'
            )
        return True

    def _hear(self) -> list[Line]:
        if self._heard is None:
            self._heard, self._scene.unread = transcribed_lines(
                self._listener, self._transcriber, self._options, self._turns
            )
            self._transcriber.mark_languages(self._heard)
        return self._heard

    def _find_language(self, start: float) -> None:
        try:
            self._transcriber.find_language(self._sound, start)
        except ModelError as error:
            log.warning("%s: the language is left unknown: %s", self._sound.media.path, error)

    def _settle_language(self, used: Supplied | None) -> None:
        """A scene's language is that of its words, which subtitles may have translated."""
        spoken = self._scene.language = self._transcriber.language
        if used and used.language and self._heard is None and not self._options.language:
            self._scene.language = used.language
            if spoken and spoken != used.language:
                self._warn(
                    f"{used.name} is in {language_name(used.language)}, but the speech seems to be in "
                    f"{language_name(spoken)}"
                    + (
                        ""
                        if used.path == self._options.transcripts
                        else f"; --language {spoken} reads the speech"
                    )
                )

    def _check_speakers(self, used: Supplied | None) -> None:
        asked, found = self._options.speakers, len({line.speaker for line in self._scene.dialogue} - {None})
        if asked and found and found != asked:
            cause = f"with {used.name} there are" if used else "the words heard are those of only"
            self._warn(f"--speakers is {asked}, but {cause} {found}")

    def _warn_of_unused(self, used: Supplied | None, rest: list[Supplied]) -> None:
        if not rest:
            return
        names = ", ".join(map(_with_language, rest[:4])) + (f" and {len(rest) - 4} more" if rest[4:] else "")
        chosen = f"{_with_language(used)} was used" if used else "the words are the recogniser's"
        by_language = any(one.language and one.language != self._scene.language for one in rest)
        remedy = "--language or --transcripts" if by_language else "--transcripts"
        self._warn(f"{chosen}, and not {'' if used else 'those of '}{names}; {remedy} chooses")


def _with_language(supplied: Supplied) -> str:
    return supplied.name + (f" ({language_name(supplied.language)})" if supplied.language else "")


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
