"""Reading video and audio into scripts: who speaks, what they say, and how their face moves.

`reading` is the entry point. `media` decodes a file, and `footage` finds its `shots` and `faces`. `wording`
takes the lines from `speech`, or from the `subtitles` and `transcripts` that `pairing` finds, and `voices`
gives them speakers. `table` reads lists of clips. `signals` gives the emotion model its inputs, and
`evaluation` scores who speaks when.
"""

from emanata.recording.options import RecordingOptions
from emanata.recording.pairing import TRANSCRIPT_SUFFIXES
from emanata.recording.reading import add_silent_face_lines, is_recording, read_recording, transcript_files
from emanata.recording.voices.naming import name_voices

__all__ = [
    "TRANSCRIPT_SUFFIXES",
    "RecordingOptions",
    "add_silent_face_lines",
    "is_recording",
    "name_voices",
    "read_recording",
    "transcript_files",
]
