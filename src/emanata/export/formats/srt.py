"""SubRip subtitles. Speakers are named where a recording has more than one."""

import re

from emanata.export.cues import cues, timing
from emanata.export.job import Job
from emanata.files import write_text

# SubRip has no escapes. An invisible word joiner keeps players from taking these for markup or a timing.
_MARKUP_START = re.compile(r"<(?=[^<>]*>|[a-zA-Z/!])|\{(?=\\|\w:)|\\(?=[a-zA-Z])|&(?=#?\w+;)|--(?=>)")
_JOINER = "\u2060"


def write(job: Job) -> None:
    (scene,) = job.script.scenes
    several = len({line.speaker for line in scene.dialogue}) > 1
    blocks = (
        f"{number}\n{timing(cue, ',')}\n" + _MARKUP_START.sub(rf"\g<0>{_JOINER}", "\n".join(cue.rows))
        for number, cue in enumerate(cues(scene, job.wrap, name_in_text=several), 1)
    )
    write_text(job.out, "".join(f"{block}\n\n" for block in blocks))
