"""A transcript for screen readers: a heading per scene and panel to jump by, and a paragraph per line."""

import jinja2

from emanata.export import outline
from emanata.export.job import Job
from emanata.export.text import clock
from emanata.files import write_text


def write(job: Job) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(clock=clock, plain=outline.plain)
    page = environment.get_template("transcript.html").render(script=job.script, outline=outline)
    write_text(job.out, page)
