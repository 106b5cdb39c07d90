from dataclasses import replace

import numpy as np
import pytest

from emanata.recording.faces.series import face_series, style_code
from emanata.recording.faces.speaking import record_face, tracks_at
from emanata.recording.footage import FACE_RATE, Track
from emanata.script import Face


def track(times, level=0.5, swing=0.2):
    """A face whose every number sways once a second."""
    times = np.array(times, float)
    sway = swing * np.sin(2 * np.pi * times)[:, None]
    return Track(
        id=(0, 0),
        look=np.zeros((16, 16, 3)),
        times=times,
        boxes=np.tile([50, 50, 150, 150], (len(times), 1)),
        position=100 + 50 * sway * np.ones(3),
        expression=level + sway * np.ones(52),
        rotation=sway * np.ones(3),
        landmarks=np.zeros((len(times), 146, 3)),
    )


def code(*tracks):
    return style_code([face_series(tracks)])


def test_the_code_is_the_deviation_of_expression_and_of_rates_per_second():
    found = code(track(np.arange(0, 20, 1 / FACE_RATE)))
    deviation = 0.2 / np.sqrt(2) * np.exp(-0.5 * (2 * np.pi * 0.12) ** 2)  # of a smoothed sine
    assert found[:52] == pytest.approx(deviation, rel=0.03)
    assert found[52:107] == pytest.approx(2 * np.pi * deviation, rel=0.03)
    assert found[107:] == pytest.approx(np.pi * deviation, rel=0.03)


@pytest.mark.parametrize("steps", [[1 / 15], [1 / 24], [1 / 30, 1 / 8, 1 / 15]])
def test_the_code_does_not_depend_on_frame_rate(steps):
    assert code(track(np.cumsum(np.resize(steps, 300)))) == pytest.approx(
        code(track(np.arange(600) / 30)), rel=0.05
    )


def test_a_cut_is_not_motion():
    before, after = track(np.arange(25) / 12.5, 0.1, 0), track(np.arange(25, 50) / 12.5, 0.9, 0)
    assert code(before, replace(after, position=after.position + 300))[52:] == pytest.approx(0, abs=1e-5)


def test_a_long_absence_is_left_out():
    series = face_series([track([0, 0.3, 0.6, 3.0, 3.3])])
    assert not np.any((series.times > 0.7) & (series.times < 2.9))
    assert np.diff(series.times).min() == pytest.approx(1 / FACE_RATE)


def test_too_little_face_gives_a_zero_code():
    assert face_series([]) is None
    assert not style_code([]).any()
    assert not code(track([1.0])).any()


def test_a_recorded_face_leads_back_to_its_own_tracks():
    first, cutaway, last = (replace(track(np.arange(n, n + 1, 0.08)), id=(0, n)) for n in range(3))
    beside = replace(first, id=(0, 3), position=first.position + 300)
    seen = [first, cutaway, last, beside]
    assert [one.id for one in tracks_at(record_face(0, [first, last]), seen)] == [first.id, last.id]
    corrected = Face(track=1, times=[0.5], boxes=[(350, 350, 450, 450)])
    assert [one.id for one in tracks_at(corrected, seen)] == [beside.id]
