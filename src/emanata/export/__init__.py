"""Scripts in other forms: a module per format in `formats`, the report, and lettering into balloons."""

from typing import Literal, NamedTuple

Art = Literal["original", "clean", "relettered"]


class Format(NamedTuple):
    """What an export format can hold, and how its files are named."""

    suffix: str
    kinds: tuple[str, ...]
    """The kinds of scene that it can hold."""
    description: str
    per_scene: bool = False
    """Whether each scene needs a file of its own."""
    shows_art: bool = False


_ANY, _COMIC, _RECORDING = ("comic", "recording", "text"), ("comic",), ("recording",)

FORMATS = {
    "text": Format(".txt", _ANY, "A screenplay"),
    "csv": Format(".csv", _ANY, "A table with a row per line"),
    "html": Format(".html", _ANY, "A transcript that a screen reader follows"),
    "epub": Format(".epub", _COMIC, "An accessible e-book: panels, descriptions and words", shows_art=True),
    "guided-navigation": Format(
        ".json", _COMIC + _RECORDING, "Readium Guided Navigation, for reading apps", shows_art=True
    ),
    "acbf": Format(".acbf", _COMIC, "Advanced Comic Book Format: frames and a text layer", shows_art=True),
    "coco": Format(".json", _COMIC, "COCO boxes of panels and lettering", shows_art=True),
    "cbz": Format(".cbz", _COMIC, "A comic book of clean or relettered art", shows_art=True),
    "srt": Format(".srt", _RECORDING, "SubRip subtitles", per_scene=True),
    "vtt": Format(".vtt", _RECORDING, "WebVTT subtitles", per_scene=True),
    "eaf": Format(".eaf", _RECORDING, "ELAN tiers of speech, words and feelings", per_scene=True),
    "textgrid": Format(".TextGrid", _RECORDING, "Praat tiers of speech and words", per_scene=True),
    "rttm": Format(".rttm", _RECORDING, "Who speaks when, for diarisation tools"),
    "clips": Format(".csv", _ANY, "Your corrected lines and labels, as a clip table for training"),
}
