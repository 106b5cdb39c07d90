"""What the script says about where a new balloon belongs, and where its speaker stands."""

import numpy as np

from emanata.comic.lettering.balloon import around, overlap, share_inside
from emanata.export.lettering.balloon import Point, Site
from emanata.export.lettering.blocks import centre
from emanata.script import Box, Line, Polygon, Scene


def panel_around(scene: Scene, box: Box) -> Box | None:
    frames = (panel.box for panel in scene.panels if panel.box and share_inside(box, panel.box) > 0.5)
    return max(frames, key=lambda frame: share_inside(box, frame), default=None)


def at_box(scene: Scene, box: Box, page: Box, lettering: list[Polygon]) -> Site:
    panel = panel_around(scene, box)
    return Site(around([panel, box]) if panel else page, lettering, centre(box), pull=0.2)


def anywhere(scene: Scene, line: Line, page: Box, lettering: list[Polygon]) -> Site:
    """In the line's panel, or that of the line before: high up, near its speaker, and after that line."""
    earlier = scene.lines[: scene.lines.index(line)]
    panels = [one.panel for one in (*earlier, line) if one.panel is not None] or [0]
    frame = (scene.panels[panels[-1]].box if scene.panels else None) or page
    spoken = [
        one.box for one in earlier if one.box and one.kind != "sign" and share_inside(one.box, frame) > 0.5
    ]
    speaker, _ = speaker_place(scene, line, frame)
    start = frame[2] if scene.direction == "rtl" else frame[0]
    return Site(
        frame,
        lettering,
        wish=(speaker[0] if speaker else centre(frame)[0] if line.kind == "speech" else start, frame[1]),
        pull=0.012,
        figures=[one.figure for one in scene.lines if one.figure and min(overlap(one.figure, frame)) > 0],
        follows=spoken[-1] if spoken else None,
        rtl=scene.direction == "rtl",
    )


def speaker_place(scene: Scene, line: Line, frame: Box) -> tuple[Point | None, str | None]:
    """Where a tail should point, and what is doubtful about that."""
    same = [one for one in scene.lines if line.speaker and one.speaker == line.speaker and not one.off_panel]
    in_frame = (one.figure for one in same if one.figure and share_inside(one.figure, frame) > 0.5)
    if figure := line.figure or next(in_frame, None):
        return (centre(figure)[0], 0.7 * figure[1] + 0.3 * figure[3]), None
    # Characters mostly keep to their side of the panel, under their balloons.
    sides = [
        (share_inside(panel, frame), (centre(one.figure or one.box)[0] - panel[0]) / (panel[2] - panel[0]))
        for one in same
        if one is not line and one.box and (panel := panel_around(scene, one.box))
    ]
    if not sides:
        return None, "its new balloon has no tail, as the script does not show where the speaker stands"
    side = np.median([side for here, side in sides if here == max(sides)[0]])
    place = float(np.interp(side, (0.15, 0.85), frame[::2]).clip(*np.interp((0.2, 0.8), (0, 1), frame[::2])))
    doubt = f"check its new balloon's tail, which is aimed by where {line.speaker}'s other balloons are"
    return (place, 0.4 * frame[1] + 0.6 * frame[3]), doubt
