"""A made-up comic in which only the picture tells the line, and tiny networks to learn it."""

import random

from PIL import Image, ImageDraw

from emanata.script import Character, Line, Panel, Scene, Script

COLOURS = {"red": "#d22", "green": "#2a3", "blue": "#24d", "yellow": "#ec1"}
SIDE = 96
CAST = {"Ada": Character(facts=["I ask."]), "Bo": Character(facts=["I look."])}
QUESTION = "What is it?"


def answer(colour, shape):
    return f"A {colour} {shape}."


def strip(path, colour, shape, dice, lettering="WORDS"):
    """Two panels. Every balloon has one size, so that the mask tells nothing either."""
    page = Image.new("RGB", (2 * SIDE, SIDE), "white")
    pen = ImageDraw.Draw(page)
    size = dice.randint(36, 56)
    x, y = SIDE + dice.randint(2, SIDE - size - 2), dice.randint(30, SIDE - size - 2)
    (pen.ellipse if shape == "ball" else pen.rectangle)((x, y, x + size, y + size), COLOURS[colour])
    boxes = [(left + 10, 4, left + 86, 24) for left in (0, SIDE)]
    for box in boxes:
        pen.text((box[0] + 4, 8), lettering, "black")
    page.save(path)
    return Scene(
        id=path.stem,
        source=path,
        kind="comic",
        series="shapes",
        panels=[Panel(box=(left, 0, left + SIDE, SIDE)) for left in (0, SIDE)],
        lines=[
            Line(id="0", speaker="Ada", text=QUESTION, panel=0, box=boxes[0]),
            Line(id="1", speaker="Bo", text=answer(colour, shape), panel=1, box=boxes[1]),
        ],
    )


def comic(folder, count, shapes=("ball", "box")):
    """Write `count` strips and their script, with every answer equally often."""
    folder.mkdir(parents=True)
    dice = random.Random(folder.name)
    things = [(colour, shape) for colour in COLOURS for shape in shapes]
    scenes = [strip(folder / f"{folder.name}{n}.png", *things[n % len(things)], dice) for n in range(count)]
    Script(cast=CAST, scenes=scenes).save(folder / "script.json")
    return folder
