"""A weak guess is shown as weak wherever a feeling is shown."""

import csv

import pympi
import pytest
from bs4 import BeautifulSoup

import emanata
from emanata import Feeling, Line, Scene, Script
from emanata.export.report import write_report
from emanata.export.summary import wording
from emanata.export.text import transcript


@pytest.fixture
def script(talk):
    """A weak guess, one on the limit, an older model's, and a person's label over a weak guess."""
    lines = [
        Line(
            id=str(at),
            speaker="Ada",
            text="Well.",
            start=at,
            end=at + 1,
            feeling=Feeling(
                emotions={"happy": 0.16}, top="happy", confidence=confidence, sentiment=0, used=["text"]
            ),
        )
        for at, confidence in enumerate([0.31, 0.5, None, 0.2])
    ]
    lines[1].feeling.topic = ["soup", "bread"]
    lines[3].corrected = ["feeling", "feeling.top"]
    return Script(scenes=[Scene(id="talk", source=talk.source, kind="recording", duration=9, lines=lines)])


def test_the_terminal_and_the_notebook_give_the_confidence(script):
    shown = [row.partition("<")[2].partition(", sentiment")[0] for row in transcript(script).splitlines()[1:]]
    assert shown == ["happy (weak guess, 31% sure)", "happy (50% sure)", "happy", "happy"]
    assert script._repr_html_().count("weak guess") == 1


def test_the_report_gives_the_confidence_and_not_the_score(script, tmp_path):
    write_report(script, tmp_path)
    feelings = BeautifulSoup((tmp_path / "index.html").read_text(), "html.parser").select(".feeling")
    assert [bool(one.select(".weak")) for one in feelings] == [True, False, False, False]
    assert [bool(one.select(".topic")) for one in feelings] == [False, True, False, False]
    assert "weak guess, 31% sure" in feelings[0].text
    assert "%" not in feelings[2].text + feelings[3].text


def test_every_export_with_feelings_marks_it(script, tmp_path):
    (table,) = emanata.export_script(script, "csv", tmp_path / "lines.csv")
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    cells = [(row["feeling_confidence"], row["feeling_weak"]) for row in rows]
    assert cells == [("0.31", "true"), ("0.5", "false"), ("", ""), ("", "")]
    assert script.to_pandas()["feeling_weak"].sum() == 1

    (play,) = emanata.export_script(script, "text", tmp_path / "play.txt")
    assert (play.read_text().count("(happy: a weak guess)"), play.read_text().count("(happy)")) == (1, 3)

    (elan,) = emanata.export_script(script, "eaf", tmp_path / "talk.eaf")
    tier = pympi.Elan.Eaf(str(elan)).get_ref_annotation_data_for_tier("confidence@Ada")
    assert [one[2] for one in tier] == ["weak guess, 31% sure", "50% sure"]


def test_stats_counts_weak_guesses(script):
    summary = emanata.stats(script)
    assert (summary.total.weak, summary.total.scored) == (1, 4)
    assert "a weak guess, likelier wrong than right: 1." in wording.as_text(summary)
