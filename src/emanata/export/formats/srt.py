"""SubRip subtitles. Speakers are named where a recording has more than one."""

import re

from emanata.export.cues import cues, timing
from emanata.export.job import Job
from emanata.files import write_text

# SubRip has no escapes. An invisible word joiner keeps players from taking these for markup or a timing.
_MARKUP_START = re.compile(r"<(?=[^<>]*>|[a-zA-Z/!])|\\(?=[a-zA-Z])|&(?=#?\w+;)|--(?=>)")
# Players hide whatever lies between braces, joiner or not, so those become their full-width forms.
_BRACED = re.compile(r"\{([^{}]*)\}")


def write(job: Job) -> None:
    (scene,) = job.script.scenes
    several = len({line.speaker for line in scene.dialogue}) > 1
    blocks = (
        "\n".join([str(number), timing(cue, ","), _inert("\n".join(cue.rows))])
        for number, cue in enumerate(cues(scene, job.wrap, name_in_text=several), 1)
    )
    write_text(job.out, "".join(f"{block}\n\n" for block in blocks))


def _inert(text: str) -> str:
    return _MARKUP_START.sub("\\g<0>\u2060", _BRACED.sub(r"｛\1｝", text))
