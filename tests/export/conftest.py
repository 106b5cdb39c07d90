"""A small drawn strip and a script of every kind of scene, with text that looks like markup."""

import wave

import pytest
from PIL import Image, ImageDraw, ImageFont

from emanata.script import Feeling, Line, Panel, Scene, Script, Word


def draw_strip(path, rows=("WHO ATE", "MY LUNCH?"), ink="black", paper="white"):
    """Two panels on blue. The first has a balloon each for Ada and Bo; the second has none."""
    image = Image.new("RGB", (900, 360), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    frames = [(10, 10, 560, 350), (570, 10, 890, 350)]
    for frame in frames:
        draw.rectangle(frame, "lightblue", "black", 3)
    for x in range(600, 720, 8):  # a busy figure, low on the left
        draw.line((x, 200, x, 340), "black", 3)
    lines, regions = [], []
    for speaker, x, said in (("Ada", 150, rows), ("Bo", 420, [row[::-1] for row in rows])):
        draw.ellipse((x - 120, 30, x + 120, 170), paper, "black", 3)
        boxes = []
        for y, row in zip((95, 122), said, strict=True):
            draw.text((x, y), row, ink, font, anchor="ms", stroke_width=0.3)
            x0, y0, x1, y1 = map(round, draw.textbbox((x, y), row, font, anchor="ms"))
            regions.append([(x0 - 5, y0 - 5), (x1 + 5, y0 - 5), (x1 + 5, y1 + 5), (x0 - 5, y1 + 5)])
            boxes.append((x0, y0, x1, y1))
        box = tuple(
            pick(side) for pick, side in zip((min, min, max, max), zip(*boxes, strict=True), strict=True)
        )
        lines.append(Line(id=str(len(lines)), speaker=speaker, text=" ".join(said), panel=0, box=box))
    image.save(path, compress_level=1)
    panels = [Panel(box=frame) for frame in frames]
    return Scene(
        id=path.stem, source=path, kind="comic", size=image.size, panels=panels, lines=lines, regions=regions
    )


@pytest.fixture
def drawn():
    return draw_strip


@pytest.fixture
def strip(tmp_path):
    (tmp_path / "my pages").mkdir()
    return draw_strip(tmp_path / "my pages" / "strip #1.png")


@pytest.fixture
def markup():
    return '=1+1 <i>&amp;</i> "so" {\\an8} --> ]]> שלום'


@pytest.fixture
def talk(tmp_path, markup):
    with wave.open(str(tmp_path / "talk.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 8000 * 9))
    guess = Feeling(emotions={"happy": 0.9}, top="happy", sentiment=2.1, used=["text"])
    words = [
        Word(text=text, start=0.5 * at + 0.4, end=0.5 * at + 1)
        for at, text in enumerate(["I", "loved", "it."])
    ]
    lines = [
        Line(id="0", speaker="Ada", text="I loved it.", start=0.4, end=1.9, words=words, feeling=guess),
        Line(id="1", speaker="<Bo>", text=markup.replace(" ", "\n\n\x1b", 1), start=2, end=4),
        Line(id="2", speaker="Ada", text="Twice over.", start=1.5, end=2.5, words=words),
        Line(id="3", text="Who, me?", start=5, end=5),
        Line(id="4", kind="sound", text="door slams", start=6, end=7),
        Line(id="5", speaker="Ada", text="Made up.", generated=True),
    ]
    shots = [Panel(start=0, end=9)]
    return Scene(
        id="talk", source=tmp_path / "talk.wav", kind="recording", duration=9, lines=lines, panels=shots
    )


@pytest.fixture
def script(strip, talk, markup):
    strip.lines[1].text, strip.lines[1].speaker, strip.language = markup, None, "en"
    return Script(scenes=[strip, talk])
