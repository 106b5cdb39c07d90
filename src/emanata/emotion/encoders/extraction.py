"""Utterances to vectors: the one path for training and prediction. Memory is flat in the audio's length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from emanata.emotion.encoders import measures
from emanata.emotion.encoders.base import Encoder
from emanata.emotion.encoders.text import TextEncoder
from emanata.emotion.encoders.voice import VoiceEncoder
from emanata.emotion.utterances import LineInScene
from emanata.progress import track
from emanata.recording.signals import Signals, line_signals, style_code

TEXTS_AT_ONCE, SOUNDS_AT_ONCE = 2048, 128
LEAST_TICKS = 2  # of a face or a voice: one alone has no movement

Vectors = list[np.ndarray | None]


@dataclass
class Delivery:
    """How each utterance is said."""

    voice: Vectors
    levels: Vectors
    voice_style: Vectors
    face: Vectors
    face_style: Vectors


def text_vectors(utterances: Sequence[LineInScene], encoder: TextEncoder) -> Vectors:
    vectors: Vectors = []
    for chunk in chunks(utterances, TEXTS_AT_ONCE, "Reading the words"):
        vectors += _joined(encoder, [text_pieces(encoder, utterance) for utterance in chunk])
    return vectors


def delivery_vectors(utterances: Sequence[LineInScene], encoder: VoiceEncoder | None, face: bool) -> Delivery:
    delivery = Delivery([], [], [], [], [])
    heard = signals(utterances, voice=encoder is not None, face=face)
    for chunk in chunks(utterances, SOUNDS_AT_ONCE, "Listening and watching"):
        pieces = []
        for each in islice(heard, len(chunk)):
            pieces.append(voice_pieces(encoder, each) if encoder else [])
            delivery.levels.append(measures.voice_levels(each.prosody) if each.prosody else None)
            delivery.voice_style.append(measures.voice_style(each.prosody) if each.prosody else None)
            delivery.face.append(measures.face_vector(each.face) if each.face else None)
            delivery.face_style.append(style_code([each.face]) if each.face else None)
        delivery.voice += _joined(encoder, pieces) if encoder else [None] * len(chunk)
    return delivery


def text_pieces(encoder: TextEncoder, utterance: LineInScene) -> list[np.ndarray]:
    return encoder.pieces(utterance.text) if utterance.text else []


def voice_pieces(encoder: VoiceEncoder, heard: Signals) -> list[np.ndarray]:
    return [] if heard.audio is None else encoder.pieces(heard.audio)


def signals(utterances: Sequence[LineInScene], *, voice: bool, face: bool) -> Iterator[Signals]:
    for _, group in groupby(utterances, key=lambda utterance: id(utterance.scene)):
        run = list(group)
        for raw in line_signals(run[0].scene, [each.line for each in run], voice=voice, face=face):
            seen = raw.face if raw.face and len(raw.face.times) >= LEAST_TICKS else None
            if raw.audio is None or raw.prosody is None or len(raw.prosody.energy) < LEAST_TICKS:
                yield Signals(face=seen)
            else:
                yield Signals(*measures.spoken_part(raw.audio, raw.prosody), seen)


def chunks(utterances: Sequence[LineInScene], size: int, label: str) -> Iterator[Sequence[LineInScene]]:
    with track(None, label, len(utterances), "line") as progress:
        for first in range(0, len(utterances), size):
            chunk = utterances[first : first + size]
            yield chunk
            progress.update(len(chunk))


def _joined(encoder: Encoder, pieces: list[list[np.ndarray]]) -> Vectors:
    """Per utterance, the mean of its pieces' vectors by length."""
    vectors = iter(encoder.vectors([piece for own in pieces for piece in own]))
    return [
        np.average(list(islice(vectors, len(own))), axis=0, weights=list(map(len, own))).astype(np.float32)
        if own
        else None
        for own in pieces
    ]
