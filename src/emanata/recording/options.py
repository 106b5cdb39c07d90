"""What a user can choose about reading a recording."""

from dataclasses import dataclass, field
from pathlib import Path

from emanata.script import Cast


@dataclass(frozen=True)
class RecordingOptions:
    """What a user can choose about reading a recording."""

    speech_model: str = "base"
    """A Whisper size, a name on Hugging Face, or a folder."""
    language: str | None = None
    """An ISO 639-1 code; found from the sound if not given."""
    speakers: int | None = None
    """How many people speak; found from the sound if not given."""
    transcripts: Path | None = None
    """A subtitle file or transcript, or a folder whose files pair with recordings by name."""
    cast: Cast = field(default_factory=dict)
    faces: bool = True
    audio_track: int | None = None
    """Which audio track to hear, from 1; the one with the speech if not given."""
    sound_alone: bool = False
    """Pass over all subtitles, transcripts and turns, as when the reading is to be scored against them."""
