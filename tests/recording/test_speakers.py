import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from emanata.recording.speech import speakers
from emanata.recording.speech.speakers import Voice, group_voices
from emanata.recording.speech.voiceprint import voiceprints
from tests.recording.making import RATE


def voices(people, room=0.0):
    """Two seconds from each of `people`, whose prints share a part as strong as `room`."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(max(people) + 1, 128)) + room * random.normal(size=128)
    prints = centres[people] + 0.8 * random.normal(size=(len(people), 128))
    prints /= np.linalg.norm(prints, axis=1, keepdims=True)
    return [Voice(vector[None], 3 * n, 3 * n + 2, True) for n, vector in enumerate(prints)]


@pytest.mark.parametrize("room", [0, 1.2])
@pytest.mark.parametrize(
    "people",
    [[0], [0, 0], [0] * 300, [0, 1] * 6, [0, 1, 2, 3] * 10, [0] * 150 + [1] * 4 + [0] * 50],
    ids=["a line", "two lines", "a lecture", "a dialogue", "a panel", "a question"],
)
def test_the_number_of_speakers_is_found(people, room):
    assert adjusted_rand_score(people, group_voices(voices(people, room))) == 1


@pytest.mark.parametrize("people", [[0], [0, 0, 0], [0] * 4 + [1] * 4])
def test_a_replayed_clip_brings_no_new_speakers(people):
    assert adjusted_rand_score(people * 30, group_voices(voices(people) * 30)) == 1


def test_a_given_number_is_kept_to():
    assert len(set(group_voices(voices([0, 1, 2] * 5), 2))) == 2
    assert len(set(group_voices(voices([0, 1]), 5))) == 2


def test_a_long_recording_is_grouped_from_a_sample(monkeypatch):
    monkeypatch.setattr(speakers, "MOST_CLUSTERED", 40)
    people = [n // 7 % 3 for n in range(200)]
    assert adjusted_rand_score(people, group_voices(voices(people))) == 1


def test_a_scrap_in_mid_sentence_stays_with_its_speaker():
    heard = voices([0] * 6 + [1] * 6)
    before = heard[-1] = Voice(heard[-1].prints, 33, 35, ends_sentence=False)
    scrap = Voice(heard[0].prints, before.end, before.end + 0.2, True)
    assert len(set(group_voices([*heard, scrap])[6:])) == 1


def test_a_print_does_not_depend_on_loudness(speech):
    loud, faint = (voiceprints(level * speech[: 4 * RATE]) for level in (1, 0.01))
    assert loud.shape == (2, 128)
    assert np.sum(loud * faint, axis=1) == pytest.approx(1, abs=1e-3)
