import csv
import json
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy import stats

from emanata import Script, write
from emanata.cli import main
from emanata.errors import InputError
from emanata.writer.evaluation import likelihood, wording
from emanata.writer.evaluation.cases import Comic
from emanata.writer.evaluation.statistics import Values, difference, figure
from emanata.writer.evaluation.tally import CRITERIA, Item, RatingsKey, tally
from emanata.writer.mpdialog import load_trained
from emanata.writer.mpdialog.gradcam import explain
from emanata.writer.turn import Turn

PERSONAS = {"Ada": ["I ask."], "Bo": ["I look."]}


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def turn(number, text, speaker="Bo"):
    return Turn(speaker, tuple(PERSONAS[speaker]), (("Ada", "Well?"),), scene=str(number), line=text)


class Scorer:
    def __init__(self, score):
        self.score = score

    def log_probabilities(self, turns, label):
        return np.array([self.score(each) for each in turns], float)


def test_perplexity_is_per_gpt2_token_with_one_end_token():
    turns = [turn(0, "Hello"), turn(1, "Hello there, you")]
    assert figure(likelihood.perplexity(Scorer(lambda _: -7), turns)).value == pytest.approx(math.exp(14 / 7))


def test_a_scorer_that_knows_nothing_gains_nothing():
    comic = Comic("c", True, [turn(n, f"Line {n}", "Bo" if n % 4 else "Ada") for n in range(12)], PERSONAS)
    for score in (lambda each: each.facts == ("I look.",), lambda _: 0):
        found = likelihood.persona_detection(Scorer(score), comic)
        assert figure(found["persona_detection"]).value == pytest.approx(0.5)
    assert figure(likelihood.turn_order_detection(comic)["persona_detection"]).value == 1
    assert figure(likelihood.ranks(Scorer(lambda _: 0), comic, comic.turns, 0)["ranked_first"]).value == 0


def test_a_scorer_that_knows_the_voices_detects_them():
    turns = [turn(n, *said) for n, said in enumerate([("I ask.", "Ada"), ("I look.", "Bo")] * 2)]
    found = likelihood.persona_detection(
        Scorer(lambda t: t.line in t.facts), Comic("c", True, turns, PERSONAS)
    )
    assert figure(found["persona_detection"]).value == 1


def test_every_lead_is_told_from_each_of_the_others():
    personas = {name: [f"I am {name}ish."] for name in ("Ada", "Bo", "Cy", "Extra")}
    speakers = ["Ada", "Bo", "Cy"] * 4 + ["Extra"]
    turns = [replace(turn(n, f"I am {name}ish."), speaker=name) for n, name in enumerate(speakers)]
    knows_only_ada = Scorer(lambda t: (t.owner == "Ada") * (1 if "Ada" in t.line else -1))
    found = figure(
        likelihood.persona_detection(knows_only_ada, Comic("c", True, turns, personas))["persona_detection"]
    )
    assert (found.lines, found.value) == (12, pytest.approx((1 + 0.75 + 0.75) / 3))


def test_words_are_counted_not_tokens():
    found = wording.overlap([turn(0, "It’s the cat, the CAT!")], ["it's the dog"])
    assert [figure(each).value for each in found.values()] == pytest.approx([2 / 3, 2 / 5, 1 / 2])
    assert wording.symmetric_kl(Counter("aab"), Counter("aab")) == 0
    assert wording.symmetric_kl(Counter("a"), Counter("b")) == pytest.approx(2 * math.log(11) / 1.2)


def test_the_lines_of_a_lone_scene_still_give_an_interval():
    found = figure(Values(np.arange(10.0), np.ones(10), np.array(["talk"] * 10)))
    assert found.low < found.value < found.high


def test_a_paired_interval_sees_what_welchs_test_cannot():
    turns, spread = [turn(n, "") for n in range(50)], np.random.default_rng(0).normal(size=50)
    ours, theirs = Values.of(turns, spread), Values.of(turns, 1.01 * spread + 0.1)
    found = difference(ours, theirs)
    assert found.low < found.value < found.high < 0
    assert found.welch_p == pytest.approx(stats.ttest_ind(ours.values, theirs.values, equal_var=False).pvalue)
    two_scenes = figure(replace(ours, scenes=np.arange(50) // 25))  # which are resampled whole
    assert [two_scenes.low, two_scenes.high] == pytest.approx(sorted(spread.reshape(2, 25).mean(1)))


def test_eval_writer_reports_seen_and_unseen_comics(tmp_path, model, shapes, tiny):
    other = Script.load(shapes["few"] / "script.json")
    for scene in other.scenes:
        scene.series = "other"
    other.save(tmp_path / "other.json")
    command = ["eval", "writer", shapes["test"], shapes["train"], tmp_path / "other.json", "--model", model]
    command += ["--untrained", "--bleurt", tiny["scorer"], "--maude", tiny["judge"]]
    seen, unseen = json.loads(run(*command, "--json"))["comics"]
    assert [(each["name"], each["seen"]) for each in (seen, unseen)] == [("shapes", True), ("other", False)]
    ours = seen["figures"][str(model)]
    assert ours["perplexity"]["lines"] == 12 + 4  # the training comic gives only its held-out scenes
    assert ours["f1"]["value"] > seen["figures"]["another line of the comic"]["f1"]["value"]
    assert {"bleurt", "maude"} < set(ours)
    for rival in (f"{model}, panels shuffled", f"{tiny['llama']}, untrained"):
        assert seen["differences"][rival]["perplexity"]["high"] < 0
    assert list(seen["symmetric_kl"][str(model)]) == ["Bo"]
    assert all(title in run(*command) for title in ("# other (unseen)", "BLEURT", "Symmetric KL"))


@pytest.mark.parametrize("kind", ["pretrained", "trained"])
def test_eval_writer_scores_the_line_that_write_puts_first(tmp_path, model, shapes, tiny, kind):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct" if kind == "pretrained" else str(model)
    script = Script.load(shapes["test"] / "script.json")
    script.scenes[1].panels[1].description = "A green ball rolls by."
    Script(scenes=script.scenes[:2], cast=script.cast).save(tmp_path / "two.json")
    command = ["eval", "writer", tmp_path / "two.json", "--model", name, "--seed", 5, "--json"]
    judges = ["--bleurt", tiny["scorer"], "--maude", tiny["judge"]]
    (group,) = json.loads(run(*command, *judges, "--only", "lines", "--only", "pictures"))["comics"]
    for case in group["lines"]:
        scene = case["place"].partition("/")[0]
        lines = write(tmp_path / "two.json", "Bo", scene=scene, after=1, model=name, seed=5)
        assert case["written"][name] == lines[0].text
    if kind == "pretrained":
        assert group["differences"][f"{name}, no descriptions"]["perplexity"]["value"] < 0


def test_gradcam_lights_the_panel_that_tells_the_line(tmp_path, model, shapes):
    script, writer = Script.load(shapes["test"] / "script.json"), load_trained(model)
    found = [
        explain(writer, script, "Bo", scene_id=s.id, after=1, text=s.lines[1].text) for s in script.scenes
    ]
    empty, telling = np.mean([each.heat.max((1, 2)) for each in found], 0)
    assert telling > empty
    run(
        "gradcam", shapes["test"], "--model", model, "--as", "Bo", "--text", "$\\a$", "-o", tmp_path / "a.png"
    )
    assert Image.open(tmp_path / "a.png").width > 400


def test_the_sheet_is_blind_and_empty(tmp_path, model, shapes, tiny):
    run(
        "ratings", "sheet", shapes["test"], "--model", model, "--model", tiny["gpt2"], "-n", 8, "-o", tmp_path
    )
    page = (tmp_path / "raters/index.html").read_text("utf-8")
    assert "Ada:" not in page and str(model) not in page and "I look." in page
    assert len(list((tmp_path / "raters/pictures").iterdir())) == 16
    with (tmp_path / "raters/ratings.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 16 and not any(row[name] for row in rows for name in CRITERIA)
    items = list(RatingsKey.model_validate_json((tmp_path / "key.json").read_text()).items.values())
    assert len({item.system for item in items[::2]}) == len({item.persona for item in items}) == 2
    with pytest.raises(InputError, match="no ratings"):
        tally(tmp_path, [tmp_path / "raters/ratings.csv"])


@pytest.fixture
def filled(tmp_path):
    items = {str(n): Item(system=system, place="", persona=1) for n, system in enumerate("abc", 1)}
    (tmp_path / "key.json").write_text(RatingsKey(items=items).model_dump_json())

    def fill(name, *rows, delimiter=","):
        text = "\n".join([",".join(["item", *CRITERIA]), *rows])
        (tmp_path / name).write_text(text.replace(",", delimiter), "utf-8-sig")
        return tmp_path / name

    return fill


def test_the_tally_gives_means_and_kendalls_tau(tmp_path, filled):
    one = filled("one.csv", "1,1,1,1,3,1", "2,2,2,2,3,2", "3,3,3,3,3,2")
    two = filled("two.csv", "3,5,1,2,,2", "2,4,2,3,,1", "1,3,3,1,,1", delimiter=";")
    result = tally(tmp_path, [one, two])
    assert list(result.means["b"].values()) == [3, 2, 2.5, 3, 0.5]
    assert list(result.agreement.values()) == pytest.approx([1, -1, 1 / 3, None, 0.5])
    assert "Mean tau-b: 0.21" in run("ratings", "tally", tmp_path, one, two)


@pytest.mark.parametrize(
    ("row", "cause"), [("2,6", "from 1 to 5"), ("2,,,,,3", "1 to 2"), ("1,2", "twice"), ("9,2", "not on")]
)
def test_a_wrong_rating_names_its_row(tmp_path, filled, row, cause):
    with pytest.raises(InputError, match=f"row 3: .*{cause}"):
        tally(tmp_path, [filled("one.csv", "1,1", row)])
