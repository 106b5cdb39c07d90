"""Video and audio to script: who speaks, what they say, and how their face moves."""

from emanata.recording.options import RecordingOptions
from emanata.recording.reading import is_recording, read_recording, transcript_files
from emanata.recording.silent import add_silent_face_lines

__all__ = ["RecordingOptions", "add_silent_face_lines", "is_recording", "read_recording", "transcript_files"]
