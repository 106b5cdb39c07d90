"""A recording's sound into segments with voiceprints. Both passes stream, and both are cached by content."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from emanata import cache
from emanata.errors import ModelError
from emanata.pretrained.threads import thread_count
from emanata.progress import track
from emanata.recording.media import SAMPLE_RATE, Sound
from emanata.recording.speech.activity import speech_stretches
from emanata.recording.threads import threaded_map
from emanata.recording.voices import segmentation
from emanata.recording.voices.channels import OwnSound, separate_sounds
from emanata.recording.voices.clustering import Grouping, Voices, group
from emanata.recording.voices.embedding import WEAKER, SpeakerModel, speaker_model
from emanata.recording.voices.segmentation import (
    FRAME,
    HOP,
    STEP,
    WINDOW_FRAMES,
    Segment,
    Span,
    find_segments,
    unsegmented,
)

_VERSION = 2


@dataclass
class Listener:
    """Hears the voices of one recording, within a `with` block. What it cannot do as well goes to `warn`."""

    sound: Sound
    warn: Callable[[str], None]
    other_tracks: bool = True
    face_links: Callable[[np.ndarray], np.ndarray] | None = None
    """Gives links between segments, from their spans, by who is seen to speak."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for sound in self.__dict__.get("sounds", ()):
            sound.close()

    @cached_property
    def sounds(self) -> list[Sound]:
        """The mix, or each channel or track that people have to themselves."""
        return separate_sounds(self.sound, self.other_tracks)

    @cached_property
    def model(self) -> SpeakerModel:
        model = speaker_model()
        if model.name != "campplus":
            self.warn(WEAKER)
        return model

    def other_track(self, channel: int) -> int | None:
        """The audio track of one of `sounds`, unless it is the recording's own."""
        number = self.sounds[channel].media.audio_track
        return None if number == self.sound.media.audio_track else number

    def speech(self, channel: int) -> list[Span]:
        """When anybody speaks in one of `sounds`."""
        return [segment.span for segment in find_segments(self._activities[channel])[0]]

    def voices(self, cuts: Sequence[Sequence[float]], worded: Sequence[Sequence[Span]] = ()) -> Voices:
        """For each of `sounds`, `cuts` are where the speaker may change, and `worded` where words are."""
        segments: list[Segment] = []
        channels, embeddings, links = [], [], []
        for channel, sound in enumerate(self.sounds):
            found, linked = find_segments(self._activities[channel], cuts[channel])
            if worded:
                found += unsegmented(found, worded[channel])
            links.append(linked + np.array([len(segments), len(segments), 0, 0]))
            embeddings += self._embeddings(sound, found)
            channels += [channel] * len(found)
            segments += found
        spans = np.array([segment.span for segment in segments]).reshape(-1, 2)
        return Voices(
            spans,
            np.array([segment.clear_seconds for segment in segments]),
            self.model.prints(np.array(embeddings)) if segments else np.zeros((0, 1)),
            np.array(channels, int),
            np.concatenate(links),
            self.face_links(spans) if self.face_links else np.zeros((0, 4)),
        )

    def group(self, voices: Voices, count: int | None, names: Sequence[str | None] = ()) -> Grouping:
        """The people among `voices`, by the settings that suit the speaker model."""
        return group(voices, self.model.within, count, names, self.model.minor_join)

    @cached_property
    def _activities(self) -> list[np.ndarray]:
        try:
            return [
                cache.cached("voices", _key(sound, segmentation.MODEL), partial(_segmented, sound))[
                    "activity"
                ]
                for sound in self.sounds
            ]
        except ModelError as error:
            self.warn(f"changes of speaker were found only at pauses and full stops: {error}")
            return [_by_pauses(sound) for sound in self.sounds]

    def _embeddings(self, sound: Sound, segments: list[Segment]) -> list[np.ndarray]:
        """Each is kept under its own frames, so that other cuts cost only the segments that they change."""
        if not segments:
            return []
        name = _key(sound, self.model.name)
        stored = cache.load("voices", name) or {"frames": np.zeros(0), "embeddings": np.zeros(0)}
        known = dict(zip(map(tuple, stored["frames"].tolist()), stored["embeddings"], strict=True))
        if missing := sorted((one for one in segments if _frames(one) not in known), key=_frames):
            found = threaded_map(self.model.embed, _excerpts(sound, missing), thread_count())
            shown = track(found, "Telling voices apart", len(missing), "turn")
            known |= zip(map(_frames, missing), shown, strict=True)
            cache.store(
                "voices", name, {"frames": np.array([*known]), "embeddings": np.array([*known.values()])}
            )
        return [known[_frames(segment)] for segment in segments]


def _key(sound: Sound, model: str) -> str:
    source = (
        cache.file_digest(sound.media.path),
        sound.media.audio_track,
        sound.channel,
        zlib.crc32(sound.gate.tobytes()) if isinstance(sound, OwnSound) else "Sound",
    )
    return cache.key(source, model, _VERSION)


def _frames(segment: Segment) -> tuple[int, int, int]:
    return segment.first, segment.stop, int(segment.alone.sum())


def _segmented(sound: Sound) -> cache.Arrays:
    hear = partial(segmentation.activity, segmentation.model_file())
    found = threaded_map(hear, segmentation.windows(sound.chunks()), thread_count())
    total = max(1, round((sound.media.duration / FRAME - WINDOW_FRAMES) / STEP + 1.5))
    activity = np.array(list(track(found, f"Finding turns in {sound.media.path.name}", total, "window")))
    return {"activity": activity.reshape(-1, WINDOW_FRAMES, segmentation.SLOTS)}


def _by_pauses(sound: Sound) -> np.ndarray:
    """In place of the model's windows: voice activity alone, as a single slot."""
    speaking = np.zeros(round(sound.media.duration / FRAME) + WINDOW_FRAMES, np.float16)
    for stretch in speech_stretches(sound, 0, sound.media.duration):
        speaking[round(stretch.start / FRAME) : round(stretch.end / FRAME)] = 1
    return np.lib.stride_tricks.sliding_window_view(speaking, WINDOW_FRAMES)[::STEP, :, None]


def _excerpts(sound: Sound, segments: list[Segment]) -> Iterator[np.ndarray]:
    """The sound of each of some segments in time order, read a minute at a time."""
    origin, held = 0, np.zeros(0, np.float32)
    for segment in segments:
        if segment.stop * HOP > origin + len(held):
            origin = segment.first * HOP
            held = sound.read(origin / SAMPLE_RATE, origin / SAMPLE_RATE + 60)
        yield segment.audio(held[segment.first * HOP - origin :])
