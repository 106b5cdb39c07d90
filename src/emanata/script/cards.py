"""Character cards, versions 2 and 3, as JSON or inside a PNG."""

import base64
import json
import re
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from emanata.errors import InputError
from emanata.files import read_text, require_file
from emanata.script.model import Cast, Character
from emanata.script.storage import describe
from emanata.script.text import printable

MAX_CARD_BYTES = 32 * 2**20
_SENTENCE_BREAK = re.compile(r"(?<!\b[DM]r\.)(?<!\b[MS][st]\.)(?<!\bMrs\.)(?<=[.!?])\s+(?=[A-Z])|\n+")


class _Card(BaseModel):
    name: str = Field(min_length=1)
    nickname: str | None = None
    description: str | None = None
    personality: str | None = None


def load_card(path: Path) -> Cast:
    """The card's character, with its description and personality as facts."""
    try:
        data = json.loads(
            _embedded(path) if path.suffix.lower() == ".png" else read_text(path, MAX_CARD_BYTES)
        )
        card = _Card.model_validate(data.get("data", data) if isinstance(data, dict) else data)
    except ValidationError as error:
        raise InputError(path, f"not a character card: {describe(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"the card is not valid JSON: {error}") from None
    facts = _sentences(card.description, card.name)
    for trait in _sentences(card.personality, card.name):
        facts.append(trait if trait[-1] in ".!?" else f"My personality: {trait}.")
    return {card.name: Character(aliases=[card.nickname] if card.nickname else [], facts=facts)}


def _embedded(path: Path) -> bytes:
    from PIL import Image, PngImagePlugin

    require_file(path, MAX_CARD_BYTES)
    try:
        with Image.open(path, formats=["PNG"]) as image:
            assert isinstance(image, PngImagePlugin.PngImageFile)
            chunks = {name.lower(): text for name, text in image.text.items()}
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(path, "not a readable PNG picture") from None
    encoded = chunks.get("ccv3") or chunks.get("chara")
    if not encoded:
        raise InputError(path, "the picture holds no character card")
    return base64.b64decode(encoded)


def _sentences(text: str | None, name: str) -> list[str]:
    text = re.sub(r"\{\{char\}\}|<bot>|<char>", lambda _: name, text or "", flags=re.IGNORECASE)
    text = re.sub(r"\{\{user\}\}|<user>", "the reader", text, flags=re.IGNORECASE)
    return [part for sentence in _SENTENCE_BREAK.split(text) if (part := printable(sentence).strip(" -*•"))]
