"""The options of `read`, `feel` and `write`. The command's flags and the studio's form are made from here."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict, get_type_hints

from emanata.errors import EmanataError
from emanata.script import Cast, Script

PathLike = str | os.PathLike[str]
Medium = Literal["comic", "recording"]


@dataclass(frozen=True)
class Option:
    """How one reading option is shown, checked and given."""

    help: str
    form: Literal["flag", "path", "text", "whole", "number", "pairs"]
    """How a person gives it."""
    metavar: str | None = None
    default: str | None = None
    """What holds without it, in words."""
    only: Medium | None = None
    rereads: bool = False
    """It changes a reading, so a saved one is used again only while it stays the same."""
    least: float | None = None
    most: float | None = None
    label: str | None = None
    """Its name on the studio's form. One that has none is given there by dropping a file, or not at all."""


class ReadOptions(TypedDict, total=False):
    """How media is read, by `read`, `feel` and `write` alike."""

    transcripts: Annotated[
        PathLike | None, Option("A transcript or subtitle file, or a folder of them.", "path", rereads=True)
    ]
    cast: Annotated[
        PathLike | Cast | None,
        Option("A YAML cast, a card, or a folder of those.", "path", "FILE", rereads=True),
    ]
    series: Annotated[
        str | None, Option("The comic or show that the sources belong to.", "text", "NAME", label="Series")
    ]
    language: Annotated[
        str | None,
        Option("The language, such as en or ko.", "text", "CODE", "detected", rereads=True, label="Language"),
    ]
    rtl: Annotated[
        bool,
        Option("Read pages from right to left.", "flag", only="comic", rereads=True, label="Right to left"),
    ]
    panel_model: Annotated[
        PathLike | None,
        Option(
            "A detector made by `emanata train panels`.",
            "path",
            only="comic",
            rereads=True,
            label="Panel detector",
        ),
    ]
    examples: Annotated[
        PathLike | Script | None,
        Option(
            "A script whose named lines show who is who, by looks or by voice.",
            "path",
            "SCRIPT",
            label="Examples",
        ),
    ]
    find_speakers: Annotated[
        bool,
        Option(
            "Tell a comic's speakers apart without examples.", "flag", only="comic", label="Find speakers"
        ),
    ]
    speaker_threshold: Annotated[
        float | None,
        Option(
            "How sure a guess at a name must be, from 0 to 1.",
            "number",
            "P",
            least=0,
            most=1,
            label="Certainty of names",
        ),
    ]
    speech_model: Annotated[
        str,
        Option(
            "A Whisper size, name or folder.",
            "text",
            "SIZE",
            "base",
            "recording",
            rereads=True,
            label="Speech model",
        ),
    ]
    speakers: Annotated[
        int | None,
        Option("How many people speak.", "whole", "N", "found", "recording", True, least=1, label="Speakers"),
    ]
    audio_track: Annotated[
        int | None,
        Option(
            "Which audio track to hear.",
            "whole",
            "N",
            "found",
            "recording",
            True,
            least=1,
            label="Audio track",
        ),
    ]
    columns: Annotated[
        Mapping[str, str] | None,
        Option(
            "A clip table's heading for one of our columns. OURS= leaves one unread.", "pairs", "OURS=THEIRS"
        ),
    ]
    workers: Annotated[
        int | None,
        Option(
            "How many processes read at once; 0 starts none.",
            "whole",
            "N",
            "what fits",
            least=0,
            label="Workers",
        ),
    ]
    ray: Annotated[
        str | None, Option("Read on this Ray cluster, such as auto or host:6379.", "text", "ADDRESS")
    ]
    timeout: Annotated[
        float | None,
        Option(
            "Give up a file or page after this long without progress.",
            "number",
            "SECONDS",
            "600",
            least=0,
            label="Time limit",
        ),
    ]


@functools.cache
def described() -> dict[str, Option]:
    return {
        name: hint.__metadata__[0] for name, hint in get_type_hints(ReadOptions, include_extras=True).items()
    }


def check(options: Mapping[str, Any]) -> None:
    """Refuse a name that is no option, and a number that is out of range."""
    if unknown := options.keys() - described().keys():
        raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
    for name, value in options.items():
        least, most = described()[name].least, described()[name].most
        if (
            value is not None
            and least is not None
            and not least <= value <= (value if most is None else most)
        ):
            raise EmanataError(
                f"{name} must be {f'{least:g} or more' if most is None else f'from {least:g} to {most:g}'}"
            )


def changing(medium: Medium, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the given options that change how a comic or a recording is read."""
    names = (name for name, option in described().items() if option.rereads and option.only in (None, medium))
    return {name: options[name] for name in names if options.get(name) is not None}
