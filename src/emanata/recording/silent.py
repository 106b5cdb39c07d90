"""Lines for a video in which nobody speaks, so that its faces can still be scored."""

import math

from emanata.progress import track
from emanata.recording.faces.identity import FaceGallery
from emanata.recording.faces.speaking import record_face
from emanata.recording.footage import Track, tracks_between
from emanata.recording.media import probe
from emanata.recording.panels import place_lines
from emanata.script import Line, Scene

LINE_SECONDS = 4.0
SHORTEST_SIGHTING = 0.5


def add_silent_face_lines(scene: Scene) -> None:
    """Where a video has no speech, add lines of a few seconds with empty text wherever a face is seen."""
    spoken = any(line.kind in ("speech", "narration") for line in scene.lines)
    if scene.kind != "recording" or spoken or "lines" in scene.corrected:
        return
    media, gallery, added = probe(scene.source), FaceGallery(), []
    taken = {line.id for line in scene.lines}
    ids = (str(number) for number in range(2**31) if str(number) not in taken)
    count = math.ceil(media.duration / LINE_SECONDS) if media.size else 0
    for index in track(range(count), f"Watching {media.path.name}", unit="line"):
        start, end = (media.duration * edge / count for edge in (index, index + 1))
        for number, tracks in gallery.by_face(tracks_between(media, start, end)).items():
            first, last = float(tracks[0].times[0]), float(tracks[-1].times[-1])
            if _seconds_seen(tracks) >= SHORTEST_SIGHTING:
                line = Line(id=next(ids), speaker=f"Face {number + 1}", text="")
                line.start, line.end = round(first, 3), round(min(last + 0.04, end), 3)
                line.face = record_face(number, tracks)
                added.append(line)
    place_lines(added, scene.panels)
    scene.lines = sorted([*scene.lines, *added], key=lambda line: line.start or 0.0)


def _seconds_seen(tracks: list[Track]) -> float:
    return sum(piece.times[-1] - piece.times[0] for piece in tracks)
