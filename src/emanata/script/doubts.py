"""Which lines to check and which guesses are weak: one rule for the command, report, exports and studio."""

from emanata.script.model import Line

SURE_OF_TEXT = 0.9
SURE_OF_SPEAKER = 0.7
SURE_OF_GUESS = 0.5  # below this, a feeling or a label is likelier wrong than right


def has_doubtful_text(line: Line) -> bool:
    """The words were read with low confidence, and no person has set them."""
    return line.confidence is not None and line.confidence < SURE_OF_TEXT and "text" not in line.corrected


def has_doubtful_speaker(line: Line) -> bool:
    """The speaker was guessed with low confidence, or sought and not found, and no person has set one."""
    if line.speaker_confidence is None or "speaker" in line.corrected:
        return False
    return line.speaker_confidence < SURE_OF_SPEAKER or not line.speaker


def is_weak(confidence: float | None) -> bool:
    """Of a feeling or a label. One with no confidence, a person's or an older model's, is not called weak."""
    return confidence is not None and confidence < SURE_OF_GUESS


def sureness(confidence: float) -> str:
    """A guess's confidence in words."""
    return "weak guess, " * is_weak(confidence) + f"{confidence:.0%} sure"
