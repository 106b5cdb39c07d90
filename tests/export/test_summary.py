import io
import json
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from scipy import stats as reference

import emanata
from emanata import EmanataError, Feeling, InputError, Line, Scene, Script
from emanata.cli import main
from emanata.export.report import write_report
from emanata.export.summary import wording
from emanata.export.summary.intervals import ClusteredSample
from emanata.script import Label, Unread

MARKUP = r"<img src=x> $\nope{$ &amp;"


def felt(top="happy", sentiment=1.0, chance=0.8, **more):
    emotions = {} if top == "neutral" else {top: chance}
    return Feeling(emotions=emotions, top=top, sentiment=sentiment, used=["text"], **more)


def scene(name, lines, kind="recording", **more):
    lines = [Line(**{"id": str(at), "text": "Hello", "speaker": "Ada"} | one) for at, one in enumerate(lines)]
    return Scene(id=name, source=f"{name}.wav", kind=kind, lines=lines, **more)


def saved(folder, *scenes):
    Script(scenes=list(scenes)).save(folder / "script.json")
    return folder


def run(*arguments):
    return CliRunner().invoke(main, ["stats", *map(str, arguments)])


def sizes(summary):
    return {group.name: group.lines for group in summary.groups}


@pytest.fixture
def mixed():
    lines = [
        {"feeling": felt(sentiment=2, confidence=0.6), "start": 0, "end": 2},
        {"feeling": felt("sad", -1), "start": 2, "end": 3.5, "text": "Alas"},
        {"feeling": Feeling(top="angry"), "corrected": ["feeling", "feeling.top"], "start": 4, "end": 5},
        {"feeling": felt(sentiment=3), "stale": ["feeling"], "start": 5, "end": 6},
        {},
        {"feeling": felt(sentiment=3), "generated": True, "start": 6, "end": 9},
        {"kind": "sound", "start": 6, "end": 9},
    ]
    scenes = [
        scene("a", lines, unread=[Unread(start=9, end=10)]),
        scene("b", []),
        scene("c", [{}], gone=True),
    ]
    return Script(scenes=scenes)


def test_every_line_is_accounted_for_and_only_current_feelings_are_averaged(mixed):
    summary = emanata.stats(mixed)
    [ada] = summary.groups
    assert (ada.lines, ada.scored, ada.stale, ada.without_feeling, ada.by_person) == (5, 3, 1, 1, 1)
    assert (ada.seconds, ada.confidence) == (5.5, 0.6)
    assert (ada.sentiment.value, ada.sentiment.lines, ada.sentiment.low) == (0.5, 2, None)
    shares = {name: one.value for name, one in ada.emotions.items() if one.value}
    assert shares == dict.fromkeys(["happy", "sad", "angry"], 1 / 3)
    moments = [(one.kind, one.line, one.score) for one in ada.moments]
    assert moments == [("positive", "0", 2), ("negative", "1", -1), ("happy", "0", 0.8), ("sad", "1", 0.8)]
    counted = {"generated", "sounds_and_signs", "gone", "unread", "silent_scenes", "untimed"}
    assert summary.counts == {name: int(name in counted) for name in summary.counts}
    assert sum(note.endswith(": 1.") for note in wording.notes(summary)) == len(counted) + 3


def test_names_are_pooled_across_folders_and_numbers_are_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [{"speaker": name} for name in ("Ada", "Speaker 1", "Character 1", None)]
    for folder in ("x", "y"):
        saved(tmp_path / folder, scene("a", lines, series="Show", digest="same"))
    summary = emanata.stats([".", "x/script.json"])
    unnamed = ("Speaker 1", "Character 1", "Unknown speaker")
    assert sizes(summary) == {"Ada": 2} | {f"{name} ({at})": 1 for name in unnamed for at in "xy"}
    assert (summary.groups[0].scenes, summary.counts["repeated"]) == (2, 4)
    assert sizes(emanata.stats(".", by="scene")) == {"a (x)": 4, "a (y)": 4}
    assert sizes(emanata.stats(".", by="series")) == {"Show": 8}


def test_namesakes_in_one_script_stay_apart():
    voice = [{"speaker": "Speaker 1"}]
    scenes = [scene("a", voice), scene("b", voice), *(scene(name, [{}], series=name) for name in "CD")]
    assert list(sizes(emanata.stats(Script(scenes=scenes)))) == [
        *("Speaker 1 (a)", "Speaker 1 (b)", "Ada (C)", "Ada (D)")
    ]


def test_the_clips_of_one_video_are_one_scene():
    script = Script(scenes=[scene(str(at), [{"video": f"v{at // 2}"}], duration=3) for at in range(4)])
    groups = emanata.stats(script, by="scene").groups
    assert [(one.name, one.scenes, one.seconds) for one in groups] == [("v0", 1, 6), ("v1", 1, 6)]


def test_lines_that_each_have_a_scene_get_the_textbook_intervals():
    values, sample = [0.5, -1, 2, 0.1, 1.4, 0.9], ClusteredSample(range(6))
    mean = sample.mean(values)
    assert (mean.low, mean.high) == pytest.approx(reference.ttest_1samp(values, 0).confidence_interval())
    for hits in (0, 2, 6):
        share = sample.share([at < hits for at in range(6)])
        assert (share.low, share.high) == pytest.approx(reference.binomtest(hits, 6).proportion_ci())
    assert sample.mean([1] * 6).low is None


def test_intervals_hold_the_truth_when_lines_of_a_scene_are_alike():
    rng, scenes = np.random.default_rng(0), np.repeat(range(6), 20)
    runs = 0.7 * rng.normal(size=(400, 6))[:, scenes] + rng.normal(size=(400, 120))
    sample = ClusteredSample(scenes.tolist())
    assert 0.92 < np.mean([one.low <= 0 <= one.high for one in map(sample.mean, runs)]) < 0.99
    assert np.mean([one.low <= 0.5 <= one.high for one in map(sample.share, runs > 0)]) > 0.92
    assert np.mean(reference.ttest_1samp(runs, 0, axis=1).pvalue > 0.05) < 0.7


def test_one_scene_is_marked_and_a_drifting_mood_widens_its_interval():
    def summary(values):
        return emanata.stats(Script(scenes=[scene("a", [{"feeling": felt(sentiment=x)} for x in values])]))

    steady, drifting = summary([-1, 1] * 18), summary([-1] * 18 + [1] * 18)
    assert drifting.total.sentiment.high > 2 * steady.total.sentiment.high > 0
    assert "]*" in wording.as_text(steady)


@pytest.fixture
def labelled():
    def line(at):
        values = {"stance": "for" if at else MARKUP, "arousal": at, "sarcasm": at % 2}
        labels = {name: Label(value=value, confidence=0.7) for name, value in values.items()}
        return {
            "labels": labels,
            "speaker": MARKUP,
            "text": MARKUP + "\x1b[2J",
            "feeling": felt(sentiment=at / 2),
        }

    lines = [*map(line, range(5)), line(5) | {"stale": ["labels"]}, {"speaker": "Bo", "start": 0, "end": 1}]
    return Script(scenes=[scene("a", lines)])


def test_a_users_labels_are_summarised_where_lines_have_them(labelled):
    summary = emanata.stats(labelled)
    labels = summary.groups[0].labels
    assert {name: one.value for name, one in labels["stance"].shares.items()} == {"for": 0.8, MARKUP: 0.2}
    assert (labels["arousal"].mean.value, labels["arousal"].lines) == (2, 5)
    assert labels["sarcasm"].shares["1"].value == 0.4
    assert (summary.groups[1].labels, summary.counts["stale_labels"]) == ({}, 1)


def test_the_command_prints_tables_or_json_and_draws_names_as_text(labelled, tmp_path):
    folder, plot = saved(tmp_path / "out", *labelled.scenes), tmp_path / "figure.svg"
    text = run(folder).stdout
    assert "Label stance" in text and "Strongest moments" in text and "\x1b" not in text
    result = run(folder, "--json", "--plot", plot)
    assert json.loads(result.stdout)["groups"][0]["sentiment"]["value"] == 1.25
    assert {MARKUP, "Bo", "fear", "arousal"} <= set(ElementTree.parse(plot).getroot().itertext())


def test_a_plot_replaces_only_its_own_file_and_never_a_page(strip, tmp_path):
    script, plot = Script(scenes=[strip]), tmp_path / "figure.pdf"
    plot.write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        emanata.stats(script, plot=plot)
    emanata.stats(script, plot=plot, force=True)
    emanata.stats(script, plot=plot)
    assert plot.read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="never replaced"):
        emanata.stats(script, plot=strip.source, force=True)
    with pytest.raises(EmanataError, match="ends in"):
        emanata.stats(script, plot=tmp_path / "figure.docx")


def test_a_folder_that_cannot_be_read_stops_the_summary(tmp_path):
    good = saved(tmp_path / "good", scene("a", []))
    assert "Nobody says anything" in run(good).stdout
    (tmp_path / "empty").mkdir()
    result = run(good, tmp_path / "empty", tmp_path / "missing")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "empty" in result.stderr and "missing" in result.stderr
    with pytest.raises(EmanataError, match="choose from"):
        emanata.stats(good, by="mood")


def test_the_report_opens_with_the_same_summary_and_its_timeline_has_a_scale(labelled, tmp_path):
    labelled.scenes[0].lines[0].feeling.confidence = 0.42
    write_report(labelled, tmp_path)
    page = BeautifulSoup((tmp_path / "index.html").read_text("utf-8"), "html.parser")
    head, summary = page.select_one("main section"), emanata.stats(labelled)
    tables = wording.tables(summary, summary.groups)
    cells = [" ".join(cell).strip() for table in tables for row in table.rows for cell in row]
    assert [one.text for one in head.select("td, th[scope=row]")] == cells
    assert MARKUP in head.select_one("li").text and not head.select("img")
    assert "42% sure" in page.select_one(".feeling").text
    assert {one.text for one in page.select(".timeline .scale i")} == {"100%", "0", "+3", "−3"}


def test_the_data_frame_agrees_with_the_csv_export(mixed, tmp_path):
    frame = mixed.to_pandas()
    [path] = emanata.export_script(Script(scenes=mixed.scenes[:1]), "csv", tmp_path / "a.csv")
    exported = pd.read_csv(io.BytesIO(path.read_bytes()))
    assert len(frame) == 8 and set(exported) - set(frame) == {"key"}
    for name in ("start", "score_sentiment", "score_sad", "feeling_confidence", "feeling", "generated"):
        assert frame[name][:7].dropna().to_dict() == exported[name].dropna().to_dict()
    assert list(Script(scenes=[]).to_pandas()) == list(frame)


def test_the_data_frame_keeps_text_and_labels_and_says_when_pandas_is_absent(labelled, monkeypatch):
    frame = labelled.to_pandas()
    assert frame.text[0] == labelled.scenes[0].lines[0].text
    assert (frame["labels.arousal"].sum(), frame["labels.stance.confidence"][0]) == (15, 0.7)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(EmanataError, match="pip install pandas"):
        labelled.to_pandas()


def test_a_notebook_shows_a_few_lines_as_text():
    script = Script(scenes=[scene("a", [{"speaker": MARKUP, "text": MARKUP, "feeling": felt()}] * 500)])
    shown = BeautifulSoup(script._repr_html_(), "html.parser")
    assert [one.text for one in shown.select("td")] == ["a", MARKUP, MARKUP, "happy, sentiment +1.0"] * 10
    assert "lines: 500" in shown.text and not shown.select("img")
