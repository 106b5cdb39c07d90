"""Render the demo's strip and synthesise its clip.

Needs Chromium on the PATH, the Comic Neue font (SIL OFL), and `pip install playwright piper-tts`.
Both voices were trained on public-domain recordings: LJ Speech and LibriVox.
"""

import io
import shutil
from pathlib import Path

import av
import numpy as np
from PIL import Image
from piper import PiperVoice
from playwright.sync_api import sync_playwright

from emanata.pretrained import hub_model

SAMPLES = Path(__file__).parents[2] / "src/emanata/demo/samples"
RATE = 22050
TURNS = [
    ("ljspeech", "I am so happy to be home again, it was a wonderful trip."),
    ("john", "I am very sorry, but I have some sad news about your garden."),
    ("ljspeech", "You flooded the whole house, and I am absolutely furious with you!"),
    ("john", "Please don't switch me off, I am terrified of the dark."),
]


def render_strip():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": 1500, "height": 540})
        page.goto(Path(__file__).with_name("strip.svg").resolve().as_uri())
        Image.open(io.BytesIO(page.screenshot())).convert("RGB").save(SAMPLES / "strip.png", optimize=True)


def speak_clip():
    pieces = []
    for voice, text in TURNS:
        folder = hub_model("rhasspy/piper-voices", [f"*en_US-{voice}-medium*"])
        speaker = PiperVoice.load(next(folder.rglob(f"en_US-{voice}-medium.onnx")))
        pieces += [chunk.audio_float_array for chunk in speaker.synthesize(text)] + [np.zeros(RATE * 3 // 4)]
    frame = av.AudioFrame.from_ndarray(0.8 * np.concatenate(pieces, dtype=np.float32)[None], "fltp", "mono")
    frame.sample_rate = RATE
    with av.open(SAMPLES / "clip.mp3", "w") as clip:
        stream = clip.add_stream("mp3", rate=RATE, layout="mono", bit_rate=48_000)
        clip.mux(stream.encode(frame) + stream.encode(None))


if __name__ == "__main__":
    render_strip()
    speak_clip()
