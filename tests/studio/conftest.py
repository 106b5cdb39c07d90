"""A real server on a free loopback port, with stand-ins for the models."""

import threading

import pytest

from emanata import Feeling, Line, Panel, Scene, comic, emotion, recording
from emanata.progress import track
from emanata.script import EMOTIONS, Face
from tests.studio.serving import Served, strip_scene


@pytest.fixture
def reader(monkeypatch):
    """The stand-in reader waits while `reader` is cleared, and reports progress meanwhile."""
    may_read = threading.Event()
    may_read.set()

    def read_comic(source, options, masked_dir=None, page=None):
        with track(None, "Reading", 4) as bar:
            while not may_read.wait(0.02):
                bar.update(1 - bar.n)
        yield strip_scene(source)

    def read_recording(source, options, frames_dir=None):
        face = Face(track=0, times=[0], boxes=[(24, 16, 48, 48)])
        lines = [
            Line(id="0", speaker="Speaker 1", text="I love it.", start=0.2, end=1.8, face=face),
            Line(id="1", speaker="Speaker 2", text="I dew not.", start=2, end=5.8, face=face, confidence=0.4),
        ]
        shots = [Panel(start=0, end=6)]
        return Scene(
            id=source.stem,
            source=source,
            kind="recording",
            size=(96, 64),
            duration=6,
            panels=shots,
            lines=lines,
        )

    def score_script(script, model, without):
        shares = {"text": 0.5, "voice": 0.3, "face": 0.2}
        for line in script.lines():
            if "feeling" not in line.corrected:
                chances = dict.fromkeys(EMOTIONS, 0.1) | {"happy": 0.8}
                line.feeling = Feeling(
                    emotions=chances,
                    top="happy",
                    confidence=0.3 if line.id == "1" else 0.7,
                    sentiment=1.5,
                    used=list(shares),
                    contributions=shares,
                )

    monkeypatch.setattr(comic, "read_comic", read_comic)
    monkeypatch.setattr(recording, "read_recording", read_recording)
    monkeypatch.setattr(recording, "add_silent_face_lines", lambda scene: None)
    monkeypatch.setattr("emanata.batch.watch_clips", lambda scenes, pool: {})
    monkeypatch.setattr(emotion, "score_script", score_script)
    yield may_read
    may_read.set()


@pytest.fixture
def studio(tmp_path, reader):
    served = Served(tmp_path / "shelf")
    yield served
    served.stop()
