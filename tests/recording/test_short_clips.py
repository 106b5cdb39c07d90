"""Short clips are heard together, and what is doubtful is left to be heard alone."""

import numpy as np
import pytest

import emanata
from emanata.recording.speech import clips, transcription, whisper
from emanata.recording.speech.activity import Stretch
from emanata.recording.speech.whisper import Heard, Recognition
from tests.recording.making import RATE, silence, write_recording

STEP = 2.3  # a clip of two seconds, after its gap


@pytest.fixture
def hear(monkeypatch):
    """Hears three clips whose voices end after 1.5 seconds, as (text, time in the window, probability)."""
    monkeypatch.setattr(clips, "speech_spans", lambda audio: [(0, int(1.5 * RATE))] * bool(audio.any()))

    def heard_as(*words, sure=0.99, silent=()):
        heard = [Heard(f" {text}", time, time + 0.1, probability) for text, time, probability in words]
        monkeypatch.setattr(clips, "recognise", lambda *_: Recognition(heard, "en", sure))
        given = [Stretch(10, np.full(2 * RATE, n not in silent, np.float32)) for n in range(3)]
        return clips.hear_together(given, "tiny", None)

    return heard_as


def texts(found):
    return {place: "".join(word.text for word in heard.words).strip() for place, heard in found.items()}


def test_each_clip_gets_its_words_on_its_own_clock(hear):
    found = hear(("One.", 0.1, 0.9), ("Two.", STEP + 1.3, 0.9), silent=[1])
    assert texts(found) == {0: "One.", 2: "Two."}
    assert [heard.words[0].start for heard in found.values()] == [10, 11]


@pytest.mark.parametrize(("time", "said"), [(2.0, []), (1.2, ["No. I", "do."])])
def test_a_word_that_is_timed_after_the_voice_is_given_to_neither_clip(hear, time, said):
    found = hear(("No.", 0.5, 0.9), ("I", time, 0.9), ("do.", STEP + 1, 0.9), silent=[2])
    assert list(texts(found).values()) == said


def test_a_recording_takes_the_language_of_most_of_its_speech(tmp_path, speech, monkeypatch):
    short, long = [Heard(" Hi.", 0.4, 1, 0.9)], [Heard(" Bonjour", 0, 1, 0.9), Heard(" tous.", 1, 9, 0.9)]
    monkeypatch.setattr(clips, "recognise", lambda *_: Recognition(short, "en", 0.99))
    monkeypatch.setattr(transcription, "recognise", lambda *_: Recognition(long, "fr", 0.99))
    write_recording(tmp_path / "a.wav", audio=speech)
    (tmp_path / "clips.csv").write_text("file,start,end\na.wav,0,2\na.wav,2,4\na.wav,4,14\n")
    (scene,) = emanata.read(tmp_path / "clips.csv").scenes
    assert (scene.language, [line.language for line in scene.lines]) == ("fr", ["en", None, None])


def test_a_doubtful_clip_is_left_out_with_a_neighbour_that_runs_on_from_it(hear):
    first, last = ("Yes.", 1, 0.9), ("wonder.", 2 * STEP + 1, 0.9)
    assert texts(hear(first, ("I", STEP + 1, 0.3), last)) == {0: "Yes."}
    assert texts(hear(first, ("Oh.", STEP + 1, 0.3), last)) == {0: "Yes.", 2: "wonder."}


def test_clips_of_an_unsure_language_are_all_left_out(hear):
    assert hear(("One.", 1, 0.9), ("Two.", STEP + 1, 0.9), sure=0.5) == {}


def test_a_table_of_loud_and_faint_clips_costs_one_window(tmp_path, speech, monkeypatch):
    def counted(model, audio, language):
        windows.append(len(audio))
        return recognise(model, audio, language)

    windows, recognise = [], whisper._recognise
    monkeypatch.setattr(whisper, "_recognise", counted)
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    sounds = {
        "a": speech[: int(3.8 * RATE)],
        "hush": silence(2),
        "b": 0.05 * speech[4 * RATE : int(8.6 * RATE)],
    }
    for name, audio in sounds.items():
        write_recording(tmp_path / f"{name}.wav", audio=audio)
    (tmp_path / "clips.csv").write_text("file\na.wav\nhush.wav\nb.wav\n")
    first, hush, second = emanata.read(tmp_path / "clips.csv", speech_model="tiny").scenes
    assert "happy" in first.lines[0].text
    assert "sad news" in second.lines[0].text
    assert (hush.lines[0].text, hush.language, second.language, len(windows)) == ("", None, "en", 1)
