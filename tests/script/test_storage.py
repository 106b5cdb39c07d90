"""Scripts are read and written a scene at a time, and must still be plain JSON."""

import json

import pytest

from emanata import Character, InputError, Line, Scene, Script
from emanata.script import storage
from emanata.script.piecewise import decode_piecewise

WHOLE = '{"a": [1], "scenes": [{"b": "]"}, [2] , 3],\n "c": {"scenes": [4]}}'


def outcome(decode, text):
    try:
        return decode(text)
    except json.JSONDecodeError as error:
        return "refused", error.lineno


def script_of(count, folder):
    lines = [Line(id="0", text="Hé [\n1]", box=(1, 2, 3, 4))]
    scenes = [Scene(id=str(n), source=folder / "a.png", kind="comic", lines=lines) for n in range(count)]
    return Script(scenes=scenes, cast={"Ada": Character(facts=["I hum."])})


@pytest.mark.parametrize("slip", ["", *'{}[],:" 1'])
def test_piecewise_decoding_agrees_with_json_wherever_a_slip_falls(slip):
    for at in range(len(WHOLE) + 1):
        for text in (WHOLE[:at] + slip + WHOLE[at:], WHOLE[:at] + slip + WHOLE[at + 1 :], WHOLE[:at]):
            piecewise = outcome(lambda t: decode_piecewise(t, "scenes", lambda _, own: json.loads(own)), text)
            assert piecewise == outcome(json.loads, text)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_script_split_and_joined_is_the_same_file(tmp_path, count):
    script, path = script_of(count, tmp_path), tmp_path / "script.json"
    script.save(path)
    _, texts = storage.split(path)
    assert [storage.parse(Scene, text, path, 0) for text in texts] == script.scenes
    assert [storage.dump(scene, path) for scene in script.scenes] == texts
    storage.join(tmp_path / "copy.json", script.cast, texts)
    assert (tmp_path / "copy.json").read_bytes() == path.read_bytes()
    assert Script.load(path) == script


def test_whatever_saves_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_TEXT_BYTES", 100)
    monkeypatch.setattr(storage, "MAX_SCRIPT_BYTES", 2000)
    script_of(3, tmp_path).save(tmp_path / "script.json")
    with pytest.raises(InputError, match="several folders"):
        script_of(30, tmp_path).save(tmp_path / "script.json")
    assert len(Script.load(tmp_path / "script.json").scenes) == 3
