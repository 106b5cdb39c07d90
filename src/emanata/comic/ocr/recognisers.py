"""Which recogniser reads which language."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from emanata.comic.ocr.paddle import paddle
from emanata.comic.ocr.row import Row
from emanata.comic.ocr.strip import Strip
from emanata.comic.ocr.tesseract import Tesseract, installed_packs
from emanata.pretrained.download import models_folder

_BY_MODEL = {
    "korean": "ko:kor",
    "cyrillic": "ru:rus uk:ukr be:bel bg:bul mk:mkd sr:srp kk:kaz ky:kir mn:mon tg:tgk",
    "arabic": "ar:ara fa:fas ur:urd ps:pus ug:uig",
    "el": "el:ell",
    "th": "th:tha",
    "devanagari": "hi:hin mr:mar ne:nep sa:san",
    "ta": "ta:tam",
    "te": "te:tel",
    "": "he:heb yi:yid hy:hye ka:kat bn:ben gu:guj pa:pan kn:kan ml:mal si:sin "
    "km:khm lo:lao my:mya am:amh vi:vie",
}
_OTHERS = {pair[:2]: (model, pair[3:]) for model, pairs in _BY_MODEL.items() for pair in pairs.split()}
"""For each language whose letters the built-in recogniser lacks: PP-OCR's model, and Tesseract's pack."""
_PARTLY_BUILT_IN = ("el", "vi", "sr")
"""It knows their letters but not all their accents, or they are also written in Latin letters."""


class Recogniser(Protocol):
    """What a text recogniser must offer."""

    def read(self, image: np.ndarray, strips: Sequence[tuple[Strip, int]]) -> list[Row]:
        """A row for each strip, which is first given that many quarter turns anticlockwise."""


def recogniser_for(language: str | None) -> Recogniser | None:
    """A PP-OCR model in the user's folder of models, or else Tesseract. None if neither is at hand."""
    if language not in _OTHERS:
        return paddle()
    model, pack = _OTHERS[language]
    if model and (path := models_folder() / _file(model)).is_file():
        return paddle(path)
    if pack in installed_packs():
        return Tesseract(pack)
    return paddle() if language in _PARTLY_BUILT_IN else None


def how_to_get(language: str) -> str:
    model, pack = _OTHERS[language]
    other = f", or put {_file(model)} in the folder that EMANATA_MODELS names" if model else ""
    return f"install Tesseract with its {pack} language data{other}"


def _file(model: str) -> str:
    return f"{model}_PP-OCRv5_rec_mobile.onnx"
