"""Every stage on our own samples: a drawn strip and a synthesised clip."""

import logging
import shutil
from pathlib import Path

from emanata import api
from emanata.project import Project
from emanata.script import Line, Script
from emanata.writer import SMALL_DECODER

log = logging.getLogger(__name__)

SAMPLES = Path(__file__).with_name("samples")
NEXT_SPEAKER = "Juno"


def run_demo(out: Path) -> tuple[Script, list[Line]]:
    """Copy the samples into `out`, and leave their script and report there."""
    Project(out).check()  # refuses an unusable folder before anything is copied
    samples = out / "samples"
    samples.mkdir(parents=True, exist_ok=True)
    for sample in SAMPLES.iterdir():
        if not (samples / sample.name).exists():  # a newcomer may have edited their copy
            shutil.copyfile(sample, samples / sample.name)

    log.info("1/3 Reading the strip and the clip")
    script = api.read([samples / "strip.png", samples / "clip.mp3"], out, cast=samples / "cast.yaml")
    log.info("2/3 Writing %s's next line", NEXT_SPEAKER)
    strip = script.scene("strip")
    strip.lines = [line for line in strip.lines if line.corrected or not line.generated]  # an earlier run's
    lines = api.write(script, NEXT_SPEAKER, scene=strip.id, model=SMALL_DECODER, seed=1)
    strip.lines += lines[:1]
    log.info("3/3 Scoring feelings")
    return api.feel(script, out), lines
