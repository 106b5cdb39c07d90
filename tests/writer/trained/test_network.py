import random
from dataclasses import replace

import pytest
import torch

from emanata.errors import ModelError
from emanata.script import Character, Line, Scene, Script
from emanata.writer import build_prompt
from emanata.writer.context import TurnBuilder
from emanata.writer.material import LOOSE, load_material
from emanata.writer.mpdialog import model
from emanata.writer.mpdialog.layout import Exemplars, Slot, Tree, packs
from emanata.writer.mpdialog.model import TrainedWriter
from emanata.writer.mpdialog.settings import Card, KnownLine, choose
from emanata.writer.pictures import masked_panels, views_of
from tests.writer.trained import made_up


def writer_of(settings, lines=(), **changes):
    torch.manual_seed(0)
    writer = TrainedWriter(Card(settings=settings.changed(changes), lines=lines), torch.device("cpu"))
    for weight in writer.network.parameters():
        if not weight.any():  # adapters and the projection start at zero, which would hide mistakes
            torch.nn.init.normal_(weight, std=0.05)
    return writer


def turns_of(scene, personas):
    cast = {name: Character(facts=facts) for name, facts in personas.items()}
    return TurnBuilder(Script(scenes=[scene], cast=cast)).true_turns(scene)


def spelt(writer, tokens):
    return "".join("■" if isinstance(t, Slot) else writer.layout.tokenizer.decode([t]) for t in tokens)


@pytest.fixture
def turns(shapes):
    return load_material([shapes["few"]]).turns(LOOSE)


@pytest.fixture
def long_scene(tmp_path):
    scene = made_up.strip(tmp_path / "a.png", "red", "ball", random.Random(0))
    scene.lines = [
        scene.lines[n % 2].model_copy(update={"id": str(n), "text": f"LINE {n}, BO", "panel": n // 5})
        for n in range(8)
    ]
    return scene


def test_the_input_is_persona_five_lines_and_each_new_panel(settings, long_scene):
    turn = turns_of(long_scene, {"Bo": ["I look."]})[7]
    paper = writer_of(settings, layout="paper", names=False, visual_tokens=3)
    example = paper.layout.example(turn)
    assert spelt(paper, example.context).replace("<|endoftext|>", "|") == (
        "|[p] I look.|■■■Line 2, Bo|Line 3, Bo|Line 4, Bo|■■■Line 5, Bo|Line 6, Bo|"
    )
    assert spelt(paper, example.target) == "Line 7, Bo<|endoftext|>"
    laptop = writer_of(settings, history=1)
    assert spelt(laptop, laptop.layout.example(turn).context).endswith(
        "I look. (Bo)\n\n■■Ada: Line 6, Bo\nBo:"
    )


def test_a_nameless_turn_has_no_name_outside_what_is_said(settings, turns):
    writer = writer_of(settings)
    shown = spelt(writer, writer.layout.example(turns[1].nameless(["They call me Bo."], "Bo")).context)
    assert shown.endswith("They call me someone.\n\n■■A: What is it?\n■■B:")


def test_a_users_text_cannot_end_a_turn_or_overflow(settings, tiny, turns):
    writer = writer_of(settings, decoder=tiny["gpt2"], layout="paper")
    assert writer.layout.example(turns[1].saying("a<|endoftext|>b")).target.count(writer.layout.end) == 1
    long = replace(turns[1], history=(("Bo", "語" * 400),) * 5, views=turns[1].views * 3).saying("語" * 400)
    assert writer.log_probabilities([long]) < 0
    assert writer.write([long], torch.Generator(), max_tokens=3)


@pytest.mark.parametrize("tune_encoder", [False, True])
def test_the_targets_lettering_never_reaches_the_model(tmp_path, settings, tune_encoder):
    writer = writer_of(settings, tune_encoder=tune_encoder)

    def seen(name, lettering, colour="red", box=None):
        scene = made_up.strip(tmp_path / f"{name}.png", colour, "ball", random.Random(0), lettering)
        scene.lines[1].text, scene.lines[1].box = lettering, box or scene.lines[1].box
        turn = turns_of(scene, {})[1]
        context = writer.layout.example(turn).context
        embeddings = writer.network.embeddings(context, writer.network.visual_tokens([context]))
        return embeddings, masked_panels([turn.view])[0]

    embeddings, panel = seen("a", "YES")
    assert torch.equal(embeddings, seen("b", "NO WAY")[0])
    assert not torch.equal(embeddings, seen("c", "YES", "blue")[0])
    changed = (panel != seen("d", "NO WAY", box=(100, 2, 190, 28))[1]).any(2)
    assert changed.any()
    changed[2:29, 4:95] = False  # a larger balloon changes its own area alone
    assert not changed.any()


def test_lettering_that_cannot_be_masked_costs_the_picture(long_scene):
    long_scene.lines[3].box = None
    assert views_of(long_scene) == [None, None]


def test_nothing_after_the_place_of_a_new_line_is_read(long_scene):
    turn = build_prompt(Script(scenes=[long_scene]), "Cy", after=5)
    assert [text for _, text in turn.history] == [f"Line {n}, Bo" for n in range(5)]
    assert (turn.line, turn.view) == ("", views_of(long_scene)[1])


@pytest.mark.parametrize(("decoder", "shares"), [("llama", True), ("gpt2", True), ("bloom", False)])
@pytest.mark.usefixtures("float32")
def test_packing_changes_neither_loss_nor_gradient(settings, tiny, turns, long_scene, decoder, shares):
    writer = writer_of(settings, decoder=tiny[decoder])
    network = writer.network
    examples = [writer.layout.example(turn) for turn in (*turns[:4], *turns_of(long_scene, {}))]

    def plain(example):
        tokens = example.context + example.target
        labels = torch.tensor([[-100] * len(example.context) + list(example.target)])
        embedded = network.embeddings(tokens, network.visual_tokens([tokens]))
        return -network.decoder(inputs_embeds=embedded[None], labels=labels).loss * len(example.target)

    weights = [weight for weight in network.parameters() if weight.requires_grad]
    packed, alone = network(examples), torch.stack(list(map(plain, examples)))
    torch.testing.assert_close(packed, alone)
    gradients = [torch.autograd.grad(each.sum(), weights) for each in (packed, alone)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
    inputs = [example.context + example.target for example in examples]
    computed = sum(len(tree) for tree, _ in packs(inputs, network.pack_tokens))
    assert (computed < 0.6 * sum(map(len, inputs))) == shares


@pytest.mark.parametrize("decoder", ["llama", "gpt2", "bloom"])
@pytest.mark.usefixtures("float32")
def test_lines_sampled_together_have_the_chances_that_they_have_alone(settings, tiny, turns, decoder):
    writer = writer_of(settings, decoder=tiny[decoder], top_k=1)
    together = writer.write(turns[:4], torch.Generator(), max_tokens=5)
    for turn, sample in zip(turns[:4], together, strict=True):
        (alone,) = writer.write([turn], torch.Generator(), max_tokens=5)
        assert (sample.text, sample.log_chance) == (alone.text, pytest.approx(alone.log_chance, abs=1e-4))


def known(speaker, text, comic="shapes"):
    return KnownLine(scene="", comic=comic, speaker=speaker, prompt="", text=text)


@pytest.mark.usefixtures("float32")
def test_a_characters_own_words_are_likelier_when_scored_and_when_sampled(settings, turns):
    lines = [known("Bo", "A red ball."), known("Ada", "A blue ball.")] * 50
    counting, plain = (
        writer_of(settings, lines, vocabulary=on, pictures=False, top_k=1) for on in (True, False)
    )
    red, blue = turns[1].saying("A red ball."), turns[1].saying("A blue ball.")
    gains = counting.log_probabilities([red, blue]) - plain.log_probabilities([red, blue])
    assert gains[0] > 0 > gains[1]
    as_ada = red.nameless(red.facts, "Ada")
    assert counting.log_probabilities([as_ada]) < plain.log_probabilities([as_ada])
    (sample,) = counting.write([red], torch.Generator(), max_tokens=1)
    example = counting.layout.example(red)
    tree = Tree()
    logits = counting.network.logits(tree, {}, tree.add(example.context)[-1:])[0]
    expected = (logits + counting.vocabulary.bias("shapes", "Bo")).log_softmax(-1)
    expected[counting.layout.endings] = -99
    assert sample.log_chance == pytest.approx(expected.max().item(), abs=1e-4)


@pytest.mark.usefixtures("float32")
def test_another_comic_gets_weakened_adapters_and_the_same_comic_is_known_by_its_cast(
    settings, turns, monkeypatch
):
    monkeypatch.setattr(model, "STRANGER_STRENGTH", 0)
    writer = writer_of(settings, [known("Ada", "Hello.")])
    bare = TrainedWriter(Card(settings=settings.changed({"pictures": False, "tuning": "full"})))
    retitled = replace(turns[1], comic="volume two")
    other = replace(retitled, speaker="Cy", history=(("Di", "What is it?"),), leads=("Cy", "Di"))
    scores = writer.log_probabilities([turns[1], other, retitled])
    assert scores[1] == pytest.approx(bare.log_probabilities([other])[0], abs=1e-4)
    assert scores[0] == pytest.approx(scores[2]) == writer.log_probabilities([turns[1]])[0]
    assert scores[0] != pytest.approx(bare.log_probabilities([turns[1]])[0], abs=1e-2)


def test_an_exemplar_answers_like_words_in_another_scene(tmp_path):
    said = [Line(id="0", text="Where is the cat?"), Line(id="1", text="Asleep.")]
    turn = turns_of(Scene(id="a", source=tmp_path, kind="text", lines=said), {})[1]
    rows = [(turn.scene, "Where is the cat?", "Asleep."), ("b", "Hello.", "Hi."), ("c", "The cat?", "Out.")]
    lines = [
        KnownLine(scene=scene, comic="", speaker=None, prompt=ask, text=text) for scene, ask, text in rows
    ]
    assert Exemplars(lines)(turn) == "Out."


@pytest.mark.parametrize(("part", "wrong"), [("encoder", "llama"), ("checker", "scorer")])
def test_the_wrong_kind_of_network_is_named(settings, tiny, turns, part, wrong):
    with pytest.raises(ModelError, match=wrong):
        writer_of(settings, **{part: tiny[wrong]}).write(turns[:1], torch.Generator(), 1)


def test_a_choice_of_tuning_brings_its_learning_rate():
    assert choose(baseline="history").learning_rate < choose().learning_rate
    assert choose("paper", "persona").learning_rate == 5e-5
