"""WebVTT subtitles, with each speaker in a voice span."""

from html import escape

from emanata.export.cues import WrappedCue, cues, timing
from emanata.export.job import Job
from emanata.files import write_text


def write(job: Job) -> None:
    (scene,) = job.script.scenes
    write_text(job.out, "".join(f"{block}\n\n" for block in ["WEBVTT", *map(_cue, cues(scene, job.wrap))]))


def _cue(cue: WrappedCue) -> str:
    voice = f"<v {escape(cue.speaker, quote=False)}>" if cue.speaker else ""
    return f"{timing(cue, '.')}\n{voice}" + escape("\n".join(cue.rows), quote=False)
