import base64
import json

import pytest
from PIL import Image, PngImagePlugin

from emanata.errors import InputError
from emanata.script import Character
from emanata.script.cast import load_cast, resolve
from emanata.script.first_person import first_person

CAST = "Zoë:\n  aliases: [Professor]\n  facts: [I build robots., I don’t admit a mistake.]\n"
CARD = {
    "spec": "chara_card_v2",
    "data": {
        "name": "Ada",
        "description": "{{char}} is a pupil of Dr. Moss. She teases {{user}}.",
        "personality": "proud, curious",
    },
}
CARD_FACTS = ["I am a pupil of Dr. Moss.", "I tease the reader.", "My personality: proud, curious."]


def cast_from(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "cast.yaml"
    path.write_bytes(text.encode(encoding))
    return load_cast(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_cast_reads_the_same_however_it_was_saved(tmp_path, encoding):
    assert cast_from(tmp_path, CAST.replace("\n", "\r\n"), encoding) == {
        "Zoë": Character(aliases=["Professor"], facts=["I build robots.", "I don’t admit a mistake."])
    }


def test_yaml_does_not_reinterpret_what_people_type(tmp_path):
    cast = cast_from(tmp_path, "No:\n007:\n\tAliases: Yes\n\tfacts:\n\t- My motto: never\n")
    assert cast == {"No": Character(), "007": Character(aliases=["Yes"], facts=["My motto: never"])}


def test_null_is_no_fact(tmp_path):
    assert cast_from(tmp_path, "Ada: null\nBo: {facts: null, aliases: ~}\n") == {
        "Ada": Character(),
        "Bo": Character(),
    }


def test_utf_16_without_its_mark_is_refused_and_not_misread(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        cast_from(tmp_path, "Ada:\n", "utf-16-le")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ada:\n  fact: [x]\n", "Ada.fact: unknown field"),
        ("Ada:\nBo:\nAda:\n", "line 3: Ada is given twice"),
        ("Ada: [x\n", "not valid YAML at line 2"),
        ("- Ada\n", "each character's name"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"cast.yaml: .*{cause}"):
        cast_from(tmp_path, text)


@pytest.mark.parametrize("chunk", ["chara", "ccv3"])
def test_cards_load_from_json_and_png(tmp_path, chunk):
    (tmp_path / "ada.json").write_text(json.dumps(CARD))
    info = PngImagePlugin.PngInfo()
    info.add_text(chunk, base64.b64encode(json.dumps(CARD).encode()).decode())
    Image.new("RGB", (4, 4)).save(tmp_path / "ada.png", pnginfo=info)
    for path in (tmp_path / "ada.json", tmp_path / "ada.png", tmp_path):
        assert load_cast(path) == {"Ada": Character(facts=CARD_FACTS)}


def test_a_plain_picture_is_not_a_card(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "ada.png")
    with pytest.raises(InputError, match="holds no character card"):
        load_cast(tmp_path / "ada.png")


def test_a_card_pasted_together_from_elsewhere_reads_as_a_typed_one(tmp_path):
    card = {"name": "Zoe\u0308", "description": "Zoë\u00a0is a gardener. She loves\train.\0"}
    (tmp_path / "card.json").write_text(json.dumps(card))
    assert load_cast(tmp_path / "card.json") == {"Zoë": Character(facts=["I am a gardener.", "I love rain."])}


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("PROFESSOR", "Marigold"),
        ("Marigodl", "Marigold"),
        ("Profesor", "Marigold"),
        ("Tim", None),
        ("Mary", None),
        ("Guard 2", None),
        ("Mrs Quill", None),
        ("", None),
    ],
)
def test_names_resolve_without_merging_different_people(name, meant):
    cast = {other: Character() for other in ("Tom", "Mark", "Guard 1", "Mr Quill")}
    assert resolve(name, cast | {"Marigold": Character(aliases=["Professor"])}) == meant


@pytest.mark.parametrize(
    ("fact", "mine"),
    [
        ("Ada is a witch and loves her cat.", "I am a witch and love my cat."),
        ("She never tidies up, but watches birds.", "I never tidy up, but watch birds."),
        ("Ada's robots obey Ada.", "My robots obey me."),
        ("She doesn’t trust Bo because he lies to her.", "I don't trust Bo because he lies to me."),
        ("Loves cats and dogs.", "I love cats and dogs."),
        ("Her brother thinks that she is mad.", "My brother thinks that I am mad."),
        ("Ada hates Bo because he snores.", "I hate Bo because he snores."),
        ("Ada has a cat who sleeps and eats.", "I have a cat who sleeps and eats."),
        ("Ada and Bo share a boat.", "Bo and I share a boat."),
        ("She's proud of herself.", "I'm proud of myself."),
        ("I like Bo, and he likes Ada.", "I like Bo, and he likes Ada."),
        ("Ada Lovelace is clever.", "I am clever."),
        ("The Professor builds robots.", "I build robots."),
        ("Her name is Ada.", "My name is Ada."),
        ("Ada is known as the Professor.", "I am known as the Professor."),
        ("Robots are expensive.", "Robots are expensive."),
    ],
)
def test_facts_become_first_person(fact, mine):
    assert first_person([fact], ["Ada", "Professor"]) == [mine]
