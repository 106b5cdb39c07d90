"""Steering a decoder towards a feeling: a stage direction for each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mood:
    direction: str
    openings: tuple[str, ...] = ()
    """No writer uses these stock first words. They are what the released `Prompt.openings` returns."""


MOODS = {
    "happy": Mood(
        "overjoyed",
        (
            "Hooray!",
            "I'm so glad",
            "I love",
            "Yay! Now",
            "What a joy to",
            "Oh, wonderful! I",
            "It makes me so happy",
        ),
    ),
    "sad": Mood(
        "heartbroken, in tears",
        (
            "It breaks my heart",
            "I'm so sad",
            "Sob... I",
            "How sad that",
            "It hurts so much",
            "I miss the",
            "I could cry,",
        ),
    ),
    "angry": Mood(
        "furious, shouting",
        ("How dare", "I hate", "Damn", "You idiot,", "Shut up about", "I'm so mad", "It makes me furious"),
    ),
    "surprise": Mood(
        "astonished",
        (
            "What?! You",
            "Wow, I never",
            "I can't believe",
            "Whoa,",
            "I had no idea",
            "No way! You",
            "Good heavens, is",
        ),
    ),
    "disgust": Mood(
        "disgusted, retching",
        (
            "Ugh,",
            "Yuck! Your",
            "That's disgusting! You",
            "Ew, gross! I",
            "It makes me sick",
            "What a revolting",
            "How vile to",
        ),
    ),
    "fear": Mood(
        "terrified",
        (
            "I'm scared",
            "Help! The",
            "I'm terrified",
            "Oh no, what if",
            "Please don't hurt",
            "It frightens me",
            "Yikes! I'm afraid",
        ),
    ),
    "neutral": Mood("matter-of-fact"),
}
