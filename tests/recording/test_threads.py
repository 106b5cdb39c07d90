import logging
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from threadpoolctl import ThreadpoolController

from emanata.errors import InputError
from emanata.recording import RecordingOptions, footage, read_recording
from emanata.recording.faces import mesh
from emanata.recording.speech import transcription, whisper
from emanata.recording.speech.whisper import Heard, Recognition
from emanata.recording.threads import threaded_map
from tests.recording.making import RATE, at_rate, plain, write_recording


def test_results_keep_their_order_and_few_items_are_taken_ahead():
    taken, second_done = [], threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(30)
        second_done.set()
        return number

    results = threaded_map(work, (taken.append(number) or number for number in range(50)), 2)
    assert (next(results), len(taken)) == (0, 5)
    assert list(results) == list(range(1, 50))


def test_any_number_of_threads_gives_the_same_scene(tmp_path, speech, monkeypatch):
    def recognise(audio, model, language, at_once):
        shared.add(at_once)
        return Recognition([Heard(f" {len(audio)}.", 0, len(audio) / RATE / 2, 1)], "en", 0.99)

    monkeypatch.setattr(transcription, "recognise", recognise)
    monkeypatch.setattr(transcription, "WORTH_SHARING", 10)
    monkeypatch.setattr(transcription, "WINDOW", 4 * RATE)
    monkeypatch.setattr(footage, "BLOCK", 4.0)
    path = write_recording(
        tmp_path / "a.mp4", at_rate(lambda time: plain(time // 5 % 2 * 200), 16, 5), speech
    )
    scenes, shared = [], set()
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / threads))
        scenes.append(read_recording(path, RecordingOptions(faces=False)))
    assert scenes[0] == scenes[1]
    assert (shared, len(scenes[0].panels), len(scenes[0].lines) > 2) == ({1, 3}, 4, True)


def test_a_failure_in_listening_stops_the_watching_and_caches_no_half_block(tmp_path, monkeypatch):
    def endless_frames(*_):
        while True:
            yield 0.0, plain(0)

    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(footage, "video_frames", endless_frames)
    path = write_recording(tmp_path / "a.mp4", at_rate(lambda _: plain(0), 1, 5))
    path.with_suffix(".srt").write_text("No times here")
    with pytest.raises(InputError, match="no subtitles"):
        read_recording(path, RecordingOptions(faces=False))
    assert not list(tmp_path.rglob("*.npz"))


def test_each_thread_has_its_own_face_network(faces):
    views = np.random.default_rng(0).uniform(-1, 1, (12, 128, 128, 3))
    together = list(threaded_map(lambda view: faces.detector(view)[1], views, 3))
    assert np.array_equal(together, [faces.detector(view)[1] for view in views])


def test_the_head_pose_is_the_one_that_scipy_finds():
    random = np.random.default_rng(0)
    neutral, angles = random.normal(size=(19, 3)), [0.3, -0.9, 2.0]
    turn, _, scale = mesh._pose(neutral, 7 * Rotation.from_euler("xyz", angles).apply(neutral) + 100)
    assert [*mesh._angles(turn), scale] == pytest.approx([*angles, 7])


@pytest.mark.parametrize(("gpu_works", "device"), [(True, "cuda"), (False, "cpu")])
def test_a_gpu_is_used_if_it_works(monkeypatch, caplog, gpu_works, device):
    class Model:
        def __init__(self, folder, device, **_):
            self.device, self.feature_extractor = device, np.asarray

        def encode(self, features):
            if not gpu_works:
                raise RuntimeError("Library libcublas.so.12 is not found")

    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("faster_whisper.WhisperModel", Model)
    with caplog.at_level(logging.WARNING):
        assert whisper.load_whisper(Path(device)).device == device
    assert ("libcublas" in caplog.text) != gpu_works


def test_the_recogniser_gets_one_blas_thread_so_that_its_words_do_not_vary(tmp_path, speech, monkeypatch):
    def recognise(*_):
        seen.update(pool["num_threads"] for pool in blas.info())
        return Recognition([], "en", 1)

    seen, blas = set(), ThreadpoolController().select(user_api="blas")
    monkeypatch.setattr(transcription, "recognise", recognise)
    with blas.limit(limits=2):
        read_recording(write_recording(tmp_path / "a.wav", audio=speech[: 2 * RATE]), RecordingOptions())
    assert seen <= {1}
