"""A script as plain text, safe to print in a terminal."""

from collections.abc import Sequence

from emanata.script import Line, Scene, Script
from emanata.script.doubts import sureness
from emanata.script.table import label_text
from emanata.script.text import printable


def transcript(script: Script) -> str:
    return "\n\n".join(_scene(scene) for scene in script.scenes)


def candidates(lines: Sequence[Line]) -> str:
    return "\n".join(
        printable(f"{number}. {line.speaker}: {line.text}") for number, line in enumerate(lines, 1)
    )


def clock(seconds: float) -> str:
    """`1:02.5`, or `1:01:02.5` past an hour."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02d}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"


def _scene(scene: Scene) -> str:
    rows = [f"  {_line(line)}" for line in scene.lines]
    rows += [f"  (found and not read: {len(scene.unread)})"] * bool(scene.unread)
    return "\n".join([printable(scene.id), *(rows or ["  (no lines)"])])


def _line(line: Line) -> str:
    parts = []
    if line.start is not None:
        parts.append(f"[{clock(line.start)}]")
    elif line.panel is not None:
        parts.append(f"[panel {line.panel + 1}]")
    if line.kind in ("sound", "sign"):
        parts.append(f"({line.kind})")
    elif line.speaker:
        parts.append(f"{line.speaker}:")
    parts.append(line.text or "(no words)")
    if line.generated:
        parts.append("(generated)")
    if feeling := line.feeling:
        basis = f", from {'+'.join(feeling.used)}" if feeling.used else ""  # a person's label has none
        sure = "" if line.top_confidence is None else f" ({sureness(line.top_confidence)})"
        parts.append(f"<{feeling.top}{sure}, sentiment {feeling.sentiment:+z.1f}{basis}>")
    for name, label in (line.labels | line.marked).items():
        sure = "" if label.confidence is None else f" ({sureness(label.confidence)})"
        parts.append(f"<{name}: {label_text(label.value)}{' (marked)' if name in line.marked else sure}>")
    return printable(" ".join(parts))
