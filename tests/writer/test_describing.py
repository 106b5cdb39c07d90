import base64
import io

import pytest
from click.testing import CliRunner
from PIL import Image

import emanata
from emanata import EmanataError, InputError, Line, ModelError, Panel, Scene, Script, SourceErrors, cache
from emanata.cli import main
from emanata.demo import SAMPLES
from emanata.project.identity import identify
from emanata.writer import descriptions
from tests.writer.test_endpoint import server  # noqa: F401

COLOURS = ("red", "lime", "blue", "yellow")


@pytest.fixture
def out(tmp_path, monkeypatch):
    """A page of four panels. A person has described the first, and a transcript the second."""
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    image, panels = Image.new("RGB", (400, 80)), [Panel(box=(x, 0, x + 100, 80)) for x in range(0, 400, 100)]
    for panel, colour in zip(panels, COLOURS, strict=True):
        image.paste(colour, panel.box)
    image.save(tmp_path / "p5.png")
    panels[0].description, panels[0].described_by = "Mine.", "person"
    panels[1].description, panels[1].described_by = "The writer's.", "transcript"
    lines = [Line(id="0", speaker="Ada", text='Say "no".', panel=2)]
    page = Scene(
        id="p5", source=tmp_path / "p5.png", kind="comic", size=image.size, panels=panels, lines=lines
    )
    identify(page)
    emanata.read(Script(scenes=[page]), tmp_path / "out")
    return tmp_path / "out"


@pytest.fixture
def describe(server, out):  # noqa: F811
    def run(*replies, **options):
        answers = iter(replies)
        server.answer = lambda to: one(to) if callable(one := next(answers)) else to.say(one)
        return emanata.describe(out, endpoint=server.url, model="eyes", **{"send_pictures": True} | options)

    run.asked, run.url = server.asked, server.url
    return run


def held(out):
    return [(panel.description, panel.described_by) for panel in Script.load(out).scenes[0].panels]


def edit(out, index, **values):
    script = Script.load(out)
    script.scenes[0].panels[index] = script.scenes[0].panels[index].model_copy(update=values)
    script.save(out)


def test_no_picture_is_sent_unless_that_is_allowed(describe, out):
    result = CliRunner().invoke(main, ["describe", str(out), "--endpoint", describe.url, "--model", "eyes"])
    assert result.exit_code == 1 and "--send-pictures" in result.stderr and not describe.asked


def test_drafts_fill_only_the_empty_panels_and_can_be_undone(describe, out):
    before = held(out)
    describe("<think>Hm.</think>**Description:** Ada\nwaits.", lambda to: to.say("Sun. It is", "length"))
    assert held(out) == [*before[:2], ("Ada waits.", "model"), ("Sun.", "model")]
    picture, question = describe.asked[0][2]["messages"][0]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].partition(",")[2])))
    assert sent.size == (100, 80) and sent.getpixel((50, 40))[2] > 250 > 5 > sent.getpixel((50, 40))[0]
    assert '{"speaker": "Ada", "text": "Say \\"no\\"."}' in question["text"]
    assert emanata.read(out, out).scenes[0].panels[2].described_by == "model"
    describe()
    assert len(describe.asked) == 2
    emanata.undo(out)
    assert held(out) == before


def test_again_replaces_drafts_but_not_one_that_a_person_accepted(describe, out):
    describe("One.", "Two.")
    edit(out, 2, described_by="person")
    script = describe("Three.", again=True)
    assert held(out)[2:] == [("One.", "person"), ("Three.", "model")]
    assert "panels.description" in script.scenes[0].corrected


def test_what_a_person_types_meanwhile_wins(describe, out):
    describe(lambda to: (edit(out, 2, description="Typed."), to.say("One.")), "Two.")
    assert held(out)[2:] == [("Typed.", "person"), ("Two.", "model")]


def test_a_failing_server_loses_no_draft_and_an_empty_reply_is_named(describe, out, caplog):
    with pytest.raises(ModelError, match="HTTP 500"):
        describe("One.", lambda to: to.send(b"no", 500))
    describe("")
    assert held(out)[2:] == [("One.", "model"), (None, None)]
    assert "page 5, panel 4: not described" in caplog.text


def test_bad_requests_send_nothing(describe, out, tmp_path):
    with pytest.raises(EmanataError, match="has 4 panels"):
        describe(panels=[4])
    with pytest.raises(InputError, match="output folder"):
        emanata.describe(tmp_path, endpoint=describe.url, model="eyes", send_pictures=True)
    Image.effect_noise((400, 80), 99).save(tmp_path / "p5.png")
    with pytest.raises(SourceErrors, match="has changed"):
        describe()
    assert not describe.asked


def test_the_local_describer_says_a_sentence_about_a_real_panel(monkeypatch):
    monkeypatch.setattr(cache, "load", lambda *_: None)
    monkeypatch.setattr(descriptions, "MAX_TOKENS", 6)
    page = Scene(
        id="strip", source=SAMPLES / "strip.png", kind="comic", panels=[Panel(box=(18, 18, 492, 522))]
    )
    said = descriptions.describe(page, 0, "HuggingFaceTB/SmolVLM-256M-Instruct")
    descriptions._load.cache_clear()
    assert said.startswith("One character is")
    assert len(said.split()) > 3
