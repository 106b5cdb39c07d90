"""The fonts that pages are lettered in, and made-up words in nine writing systems."""

import itertools
from functools import cache, lru_cache

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from emanata.comic.lettering.words import english

CAP = 24
"""Glyphs are drawn with capitals this many pixels high, then scaled."""
ALPHABETS = {
    "latin": "abcdefghijklmnopqrstuvwxyz",
    "cyrillic": "абвгдежзийклмнопрстуфхцчшщыьэюяоеаинт",
    "greek": "αβγδεζηθικλμνξοπρστυφχψωάέίόαοε",
    "japanese": "あいうえおかきくけこさしすせそたちってとなにのはまもやよらりるれをんだでアイカスタトドラルン"
    "ー私君何今日本人大見行来言思気分時間話前後学校先生夢愛戦闘部屋様事者当然無理一二",
    "chinese": "的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年得就那要下以生会魔药赛谢",
    "korean": "이다는에고하가을지의로한서기리사도나어자아시게요있것수해그니까말했잖없좋괜찮뭐왜물약법",
    "arabic": "ابتجحخدرزسشصطعفقكلمنهويالمي",
    "thai": "กขคงจชดตถทนบปผพมยรลวสหอาะเแโไ",
    "devanagari": "कखगचजटडतदनपबमयरलवशसह",
}
VOWEL_SIGNS = {"thai": "ิีุู่้ั", "devanagari": "ािीुेों"}
JOINED = ("arabic", "thai", "devanagari")
"""Drawn a word at a time, since their letters change shape with their neighbours."""
HANDS = (
    "comic humor tomson bwht dkg breip femke rufscript sjfonts purisa yusei kiloji seto dustin klee chilanka"
)
"""Parts of the names of the packages whose fonts look most like comic lettering."""
TYPEWRITERS = "typewriter courier fantasque"


def load_fonts(folder):
    """Lists of fonts by family, for each writing system and `hand`, `typewriter`, `manga` and `display`."""
    fonts = {}
    for family in sorted(folder.iterdir()):
        found = {}
        for path in sorted(family.rglob("*.[ot]tf")):
            if path.is_symlink() or not (letters := letters_of(path)):
                continue
            for script, alphabet in ALPHABETS.items():
                if letters >= set(alphabet) and (script != "latin" or _is_legible(path)):
                    found.setdefault(script, []).append(path)
        if "aenigma" in family.name:
            found = {"display": found["latin"]}
        for group, names in (("hand", HANDS), ("typewriter", TYPEWRITERS)):
            if "latin" in found and any(name in family.name for name in names.split()):
                found[group] = found["latin"]
        if fixed := [path for path in found.get("latin", ()) if "mono" in path.name.lower()]:
            found["typewriter"] = fixed
        if "ipafont" in family.name:
            found["manga"] = found["japanese"]
        for group, paths in found.items():
            fonts.setdefault(group, []).append(paths)
    return fonts


@cache
def letters_of(path):
    return set(map(chr, TTFont(path, lazy=True).getBestCmap() or ()))


def _is_legible(path):
    """Not a font of dots, bars or hairlines."""
    mask = glyph(path, "HAMBURG", "latin")[0]
    pieces = cv2.connectedComponents((mask > 100).view(np.uint8))[0] - 1
    return 3 <= pieces <= 10 and 0.1 < mask.mean() / 255 < 0.62 and mask.shape[0] < 1.6 * CAP


@cache
def _face(path, script):
    """The font at the size that makes its tall letters `CAP` high, and where their feet are."""
    tall = {"latin": "H", "cyrillic": "Н", "greek": "Η", "japanese": "間", "korean": "한", "arabic": "لم"}
    sample = tall.get(script, ALPHABETS[script][0])
    _, top, _, bottom = ImageFont.truetype(path, 100).getmask(sample).getbbox() or (0, 0, 0, 70)
    face = ImageFont.truetype(path, min(90, round(100 * CAP / (bottom - top))))
    mask, (_, offset) = face.getmask2(sample, anchor="ls")
    return face, offset + (mask.getbbox() or (0, 0, 0, 0))[3]


@lru_cache(60_000)
def glyph(path, text, script):
    """The ink of `text`, its corner from the pen's place on the baseline, and how far the pen moves."""
    face, feet = _face(path, script)
    left, top, right, bottom = face.getbbox(text, anchor="ls")
    sheet = Image.new("L", (max(1, right - left), max(1, bottom - top)))
    ImageDraw.Draw(sheet).text((-left, -top), text, 255, face, anchor="ls")
    return np.array(sheet), left, top - feet, face.getlength(text)


@cache
def _english():
    return list(english()), list(itertools.accumulate(np.exp(list(english().values()))))


def words(script, count, rng, stop=True):
    made = []
    for _ in range(count):
        if script == "latin":
            word = rng.choices(_english()[0], cum_weights=_english()[1])[0]
            if rng.chance(0.15):
                word = word.replace("e", rng.choice("éèê"), 1).replace("a", rng.choice("àaä"), 1)
            word = "I" if word == "i" or rng.chance(0.02) else word
            word = str(rng.randint(0, 2000)) if rng.chance(0.01) else word
        else:
            length = rng.randint(1, 4 if script in ("korean", "japanese", "chinese", "devanagari") else 7)
            signs = VOWEL_SIGNS.get(script)
            word = "".join(
                letter + (rng.choice(signs) if signs and rng.chance(0.4) else "")
                for letter in rng.choices(ALPHABETS[script], k=length)
            )
        made.append(word + (rng.choice([",", ",", ".", "!", "?", "...", " !", "-"]) * rng.chance(0.14)))
    if stop:
        made[-1] += rng.choice([".", ".", "!", "!", "?", "...", "?!", "!!", " !", " ?", " !...", "--", ""])
        made[0] = "..." * rng.chance(0.08) + made[0]
    return " ".join(made).split()
