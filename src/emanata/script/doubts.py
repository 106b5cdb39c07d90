"""Which lines a person should check: one rule for the command, the report, the exports and the studio."""

from emanata.script.model import Line

SURE_OF_TEXT = 0.9
SURE_OF_SPEAKER = 0.7


def has_doubtful_text(line: Line) -> bool:
    """The words were read with low confidence, and no person has set them."""
    return line.confidence is not None and line.confidence < SURE_OF_TEXT and "text" not in line.corrected


def has_doubtful_speaker(line: Line) -> bool:
    """The speaker was guessed with low confidence, or sought and not found, and no person has set one."""
    if line.speaker_confidence is None or "speaker" in line.corrected:
        return False
    return line.speaker_confidence < SURE_OF_SPEAKER or not line.speaker
