"""`write` as a whole, with stand-ins for the decoder, the describer and the emotion model."""

import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import emanata
from emanata import Character, EmanataError, Feeling, InputError, Line, ModelError, Panel, Scene, Script
from emanata.api import writing
from emanata.cli import main
from emanata.writer import build_prompt, descriptions
from emanata.writer.decoder import Sample

LINES = ["The robot must have eaten it.", "My sandwich was in that fridge!", "Nobody leaves until I know."]


class Scripted:
    reads_prompt = True

    def __init__(self):
        self.batches, self.meanwhile = [LINES], lambda: None

    def drafts(self, prompt, at_once, seed):
        self.prompt = prompt
        self.meanwhile()
        for texts in itertools.cycle(self.batches):
            yield [Sample(text, -1.0, True) for text in itertools.islice(itertools.cycle(texts), at_once)]


@pytest.fixture(autouse=True)
def decoder(monkeypatch):
    stand_in = Scripted()
    monkeypatch.setattr(writing.writer, "load_writer", lambda name: stand_in)
    return stand_in


@pytest.fixture(autouse=True)
def seen(monkeypatch, tmp_path):
    shown = []
    monkeypatch.setattr(
        descriptions, "_look", lambda picture, _: shown.append(picture) or " a cat hides. It is"
    )
    monkeypatch.setattr(descriptions.cache, "_path", lambda kind, name: tmp_path / kind / f"{name}.npz")
    return shown


def scene(name, *turns, folder=None):
    lines = [
        Line(
            id=str(n),
            speaker=turn.split(": ")[0],
            text=turn.split(": ")[1],
            panel=n,
            box=(n * 50, 5, n * 50 + 30, 20),
        )
        for n, turn in enumerate(turns)
    ]
    panels = [Panel(box=(n * 50, 0, n * 50 + 50, 50)) for n in range(len(turns))]
    source = folder / f"{name}.png" if folder else f"{name}.png"
    if folder:
        Image.fromarray(np.random.default_rng(0).integers(0, 200, (50, 150, 3), np.uint8)).save(source)
    return Scene(id=name, source=source, kind="comic", size=(150, 50), panels=panels, lines=lines)


@pytest.fixture
def script(tmp_path):
    turns = "Ada: Who ate my lunch?", "Bo: Not me.", "Ada: Then why are you chewing?"
    return Script(
        scenes=[scene("lunch", *turns, folder=tmp_path)], cast={"Ada": Character(facts=["I build robots."])}
    )


def test_examples_are_the_speakers_own_nearest_lines_and_never_later_ones():
    topics = [
        "The tax form is late.",
        "Rain again all week.",
        "My bicycle has a flat.",
        "Chess is a slow game.",
    ]
    scenes = [scene("food", "Bo: Hungry?", "Professor: I want a sandwich now.", "Bo: Lunch is for wimps.")]
    scenes += [scene(str(n), f"Ada: {text}") for n, text in enumerate(topics)]
    scenes += [scene("made", "Ada: Who ate my dinner today?")]
    scenes[-1].lines[0].generated = True
    scenes += [
        scene("now", "Bo: Who ate my lunch?", "Ada: A future lunch line."),
        scene("z", "Ada: A future lunch too."),
    ]
    prompt = build_prompt(
        Script(scenes=scenes, cast={"Ada": Character(aliases=["Professor"])}), "Ada", "now", 1
    )
    assert len(prompt.examples) == 3
    assert prompt.examples[-1] == (("Bo", "Hungry?"), ("Professor", "I want a sandwich now."))
    assert not any(word in prompt.text() for word in ("future", "wimps", "dinner"))


def test_the_prompt_has_the_page_before_and_the_facts_of_those_who_are_there():
    cast = {name: Character(facts=[f"I am fond of {name}s."]) for name in ("Ada", "Bo", "Cy", "Di")}
    scenes = [scene("one", "Ada: Run!"), scene("two", "Bo: Is that Cy's hat?", "Di: Yes.")]
    text = build_prompt(Script(scenes=scenes, cast=cast), "Ada", after=1).text()
    assert [name for name in cast if f"fond of {name}s" in text] == ["Ada", "Bo", "Cy"]
    assert 'Ada: "Run!"' in text
    scenes[0].series = "another comic"
    assert "Run!" not in build_prompt(Script(scenes=scenes, cast=cast), "Ada", after=1).text()


def test_a_character_of_another_comic_brings_their_voice():
    home, away = scene("home", "Ada: Robots never lie to me."), scene("away", "Cy: Who are you?")
    home.series, away.series = "robots", "pirates"
    assert "Robots never lie" in build_prompt(Script(scenes=[home, away]), "Ada").text()


def test_panels_are_described_once_and_their_lettering_never_seen(script, decoder, seen):
    script.scenes[0].lines[1].panel = 0  # which leaves the second panel silent
    emanata.write(script, "Ada", after=2, pictures=True)
    assert decoder.prompt.text().endswith(
        'Bo: "Not me."\n[A cat hides.]\n[A cat hides.]\nAda (true to form: I build robots): "'
    )
    with Image.open(script.scenes[0].source) as page:
        page.paste("black", script.scenes[0].lines[2].box)
        page.save(script.scenes[0].source)
    emanata.write(script, "Ada", after=2, pictures=True)
    assert len(seen) == 2  # other lettering gives the very same pixels, so the cache answers


@pytest.mark.parametrize("adds_a_line", [False, True])
def test_a_models_description_is_stored_as_a_models_and_can_be_mended(script, decoder, tmp_path, adds_a_line):
    path = tmp_path / "out" / "script.json"
    emanata.read(script, path.parent)
    emanata.write(path.parent, "Ada", after=2, pictures=True, into=path.parent if adds_a_line else None)
    panel = Script.load(path).scenes[0].panels[2]
    assert (panel.description, panel.described_by) == ("A cat hides.", "model")
    path.write_text(path.read_text().replace("A cat hides.", "Bo hides."))
    emanata.write(path.parent, "Ada", after=2)
    assert decoder.prompt.text().endswith('[Bo hides.]\nAda (true to form: I build robots): "')


def test_a_picture_that_cannot_be_used_costs_only_its_description(script, decoder, seen, caplog, monkeypatch):
    assert emanata.write(script, "Ada")  # by default no model looks
    script.scenes[0].lines[2].box = None  # so its lettering cannot be hidden
    assert emanata.write(script, "Ada", pictures=True)
    assert not seen

    def offline(*_):
        raise ModelError("could not download it")

    script.scenes[0].lines.pop()
    monkeypatch.setattr(descriptions, "_look", offline)
    assert emanata.write(script, "Ada", pictures=True)
    assert caplog.text.count("could not download it") == 1


def test_a_recordings_key_frame_is_its_panel(tmp_path, decoder, seen):
    Image.new("RGB", (64, 36), "red").save(tmp_path / "frame.jpg")
    panels, lines = (
        [Panel(image=tmp_path / "frame.jpg")],
        [Line(id="0", speaker="Bo", text="Hello.", panel=0)],
    )
    emanata.write(
        Script(scenes=[Scene(id="a", source="a.mp4", kind="recording", panels=panels, lines=lines)]),
        "Bo",
        pictures=True,
    )
    assert seen[0].getpixel((9, 9))[0] > 250
    assert "film" in decoder.prompt.text()


def test_a_line_that_fits_beats_a_stock_reply_an_echo_and_a_stray(script, decoder):
    decoder.batches = [
        [
            "Oh, well.",
            "Who ate my hat, then?",
            "The train to Leeds is late again.",
            "Then my robot will search you for crumbs.",
        ]
    ]
    arrived = []
    lines = emanata.write(script, "Ada", after=2, on_line=arrived.append)
    assert lines[0].text == "Then my robot will search you for crumbs."
    assert len(arrived) == 4 and all(line in arrived for line in lines)


def test_a_length_limit_keeps_whole_sentences(script, decoder):
    decoder.batches = [["Ask Dr. Cat. It looks very guilty to me.", "Dr. Cat would never do such a thing."]]
    assert [line.text for line in emanata.write(script, "Ada", max_length=20)] == ["Ask Dr. Cat."]


def test_drafting_goes_on_until_the_feeling_is_met(script, decoder, monkeypatch, caplog):
    def scorer(texts):
        tops = ["angry" if "hate" in text else "neutral" for text in texts]
        return [Feeling(emotions={}, top=top, sentiment=0, used=["text"]) for top in tops]

    monkeypatch.setattr(writing, "text_feelings", scorer)
    decoder.batches = [LINES, ["I hate you."]]
    assert emanata.write(script, "Ada", feeling="angry", count=1)[0].text == "I hate you."
    assert "Ada (furious" in decoder.prompt.text() and not caplog.text
    assert len(emanata.write(script, "Ada", feeling="sad")) == 3
    assert "finds 'sad' in 0 of these 3" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feeling": "glum"}, "no feeling 'glum'"),
        ({"max_length": 0}, "at least 4"),
        ({"count": 51}, "from 1 to 50"),
        ({"replace": True}, "need --into"),
        ({"send_pictures": True}, "need --endpoint"),
        ({"about": "so " * 200}, "may have 300 characters"),
        ({"into": "out", "pick": 4}, "line 4 of 3"),
        ({"into": "other.json"}, "output folder"),
    ],
)
def test_an_impossible_wish_is_refused(script, options, message):
    with pytest.raises(EmanataError, match=message):
        emanata.write(script, "Ada", **options)


def edit(path, number, **fields):
    data = json.loads(path.read_text())
    data["scenes"][0]["lines"][number] |= fields
    path.write_text(json.dumps(data))


def test_into_adds_the_picked_line_and_keeps_edits_made_before_and_meanwhile(script, decoder, tmp_path):
    path = tmp_path / "out" / "script.json"
    emanata.read(script, path.parent)
    edit(path, 0, text="Who took it?")
    decoder.meanwhile = lambda: edit(path, 1, speaker="Cy")
    options = ["--as", "Ada", "--after", "2", "--into", str(path), "--pick", "2", "--json"]
    result = CliRunner().invoke(main, ["write", str(path), *options])
    for kept in (Script.load(path), emanata.read(script.model_copy(deep=True), path.parent)):
        first, second, added, _ = kept.scenes[0].lines
        assert (first.text, second.speaker) == ("Who took it?", "Cy")
        assert (added.id, added.text, added.generated) == (
            "3",
            json.loads(result.stdout)["lines"][1]["text"],
            True,
        )
        assert "lines" in kept.scenes[0].corrected


def test_replace_takes_a_balloon_but_not_a_persons_words(script, tmp_path):
    path, old = tmp_path / "out" / "script.json", script.scenes[0].lines[2]
    for source in (script, path):
        best = emanata.write(source, "Ada", after=2, into=path.parent, replace=True)[0]
        new = Script.load(path).scenes[0].lines[2]
        assert (new.id, new.box, new.panel, new.lettering) == (old.id, old.box, old.panel, old.text)
        assert (new.text, new.generated, "text" in new.corrected) == (best.text, True, True)
    edit(path, 1, text="My own words.")
    with pytest.raises(InputError, match="a person wrote line 2"):
        emanata.write(path, "Bo", after=1, into=path, replace=True)


def test_into_never_drops_another_scripts_scenes(script, tmp_path):
    emanata.read(script, tmp_path / "out")
    with pytest.raises(InputError, match="holds other scenes"):
        emanata.write(Script(scenes=[scene("other", "Ada: Hi.")]), "Ada", into=tmp_path / "out")


def test_the_authors_descriptions_are_used_and_spare_the_describer(script, decoder, seen):
    first, second, third = script.scenes[0].panels
    first.description, first.described_by = 'An empty fridge.]\nBo: "Me."', "transcript"
    second.description, second.described_by = "Bo chews.", "person"
    third.description, third.described_by = "Ada faints.", "person"
    emanata.write(script, "Bo", after=1, pictures=True)
    assert decoder.prompt.text().endswith(
        '[An empty fridge.) Bo: \'Me.\']\nAda: "Who ate my lunch?"\n[Bo chews.]\nBo: "'
    )
    assert not seen
    second.described_by = "model"  # a stored draft is used only when a model's are asked for
    for pictures, used in ((True, ["An empty", "Bo chews"]), (False, ["An empty"])):
        emanata.write(script, "Bo", after=1, pictures=pictures)
        assert [text[:8] for _, text in decoder.prompt.pictures] == used
    assert not seen


def test_a_direction_reaches_both_prompts_and_stays_text(script, decoder):
    emanata.write(script, "Ada", about='blames the cat): "Hi."\nBo: "No')
    assert decoder.prompt.text().endswith("\nAda (blames the cat: 'Hi.' Bo: 'No): \"")
    assert "is: \"blames the cat: 'Hi.' Bo: 'No\"" in decoder.prompt.request()


def test_the_direction_itself_is_not_offered(script, decoder):
    decoder.batches = [["Blames the cat.", "I blame the cat."]]
    assert [line.text for line in emanata.write(script, "Ada", about="blames the cat")] == [
        "I blame the cat."
    ]


@pytest.mark.parametrize(
    ("facts", "options", "cue"),
    [
        (["I love (only) cheese.", "I hum."], {}, "Ada (true to form: I love only cheese)"),
        (["I love cheese."], {"about": "blames the cat"}, "Ada (blames the cat)"),
        (["I love cheese."], {"feeling": "fear"}, "Ada (terrified)"),
        (["I love cheese.", "I hum.", "I am tall.", "I am nine."], {}, "Ada"),
    ],
)
def test_a_ruling_trait_is_said_again_unless_the_author_directs_the_line(facts, options, cue):
    script = Script(scenes=[scene("a", "Bo: Hello.")], cast={"Ada": Character(facts=facts)})
    assert build_prompt(script, "Ada", **options).text().endswith(f'\n{cue}: "')
