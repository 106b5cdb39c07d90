"""Defining, marking and training a label of one's own, on the emotion tests' tiny model."""

# ruff: noqa: F401, F811 (fixtures of other modules)

import pytest
from playwright.sync_api import expect

import emanata
from emanata.emotion.codebook import storage
from tests.emotion.conftest import options, own_cache_and_short_calibration, reviews, text_model
from tests.emotion.test_codebook import remarks, stance, write_table
from tests.studio.serving import change
from tests.studio.test_page import (
    MARKUP,
    assert_accessible,
    assert_markup_is_text,
    browser,
    open_book,
    page,
    press,
)

ROWS = remarks(48, stance=stance)
STANCE = {"name": "stance", "kind": "classes", "classes": ["for", "against"]}


@pytest.fixture
def book(studio, text_model, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "shipped", lambda name: text_model)
    emanata.read(write_table(tmp_path / "remarks.csv", ROWS), studio.folder / "saga")
    return studio.address("saga")


def marks(studio, name):
    return [line.marked[name].value for line in studio.script().lines() if name in line.marked]


def mark_rows(studio, book, values, name="stance"):
    changes = [
        change(f"labels.{name}", None, {"value": value}, str(at), ROWS[at]["video"])
        for at, value in enumerate(values)
    ]
    assert studio.ask("POST", f"{book}/changes", {"changes": changes}).status == 200


def test_a_label_is_defined_marked_and_trained_from_the_keyboard(page, studio, book):
    open_book(page, studio, book)
    press(page, "l")
    expect(page.locator("#marking > .absent")).to_be_visible()
    press(page, "Tab", "Enter")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_label("Classes, one on each row").fill(f"{MARKUP}\nagainst")
    assert_accessible(page)
    press(page, "Tab", "Tab", "Enter")
    expect(page.locator("#marking [aria-current]")).to_be_focused()
    expect(page.locator("[data-do=trainLabel]")).to_be_disabled()

    wanted = [MARKUP if row["stance"] == "for" else "against" for row in ROWS]
    press(page, *("1" if value == MARKUP else "2" for value in wanted[:24]))  # across six scenes, at once
    expect(page.locator("#marked")).to_have_text("24 lines marked")
    assert marks(studio, MARKUP) == wanted[:24]
    press(page, "m", "Delete", "t")  # these would join and delete lines, if they were open
    expect(page.locator("#standing .bars li")).to_contain_text(["This model", "Always"])
    assert [line.labels[MARKUP].value for line in studio.script().lines()][:24] == wanted[:24]
    assert sum(MARKUP in line.guessed for line in studio.script().lines()) == 24

    current = page.locator("#marking [aria-current]")
    expect(current.locator("..")).to_have_attribute("data-line", "24")
    press(page, "n")
    expect(current.locator("..")).not_to_have_attribute("data-line", "24")  # it may be on offer too
    expect(current).to_contain_text("worth marking")
    expect(current.locator(".tag")).to_contain_text("% sure")
    offered = current.locator("..").get_attribute("data-line")
    press(page, "2")
    expect(current.locator("..")).not_to_have_attribute("data-line", offered)
    expect(page.locator("#standing")).to_contain_text("The marks have changed")
    assert_accessible(page)
    assert_markup_is_text(page)
    press(page, "Control+z")
    expect(page.locator("#marked")).to_have_text("24 lines marked")
    expect(current.locator("..")).to_have_attribute("data-line", offered)
    assert sum(MARKUP in line.guessed for line in studio.script().lines()) == 24


def test_numbers_are_marked_by_their_digits_and_a_removal_is_undone(page, studio, book):
    studio.ask("POST", f"{book}/labels", {"name": "arousal", "kind": "number", "low": 0, "high": 4})
    open_book(page, studio, book)
    press(page, "l")
    expect(page.locator("#marking .chip")).to_have_count(5)
    press(page, "n", "0", "4", "7")
    page.get_by_label("Another number").fill("2.5")
    press(page, "Enter")
    expect(page.locator("#marked")).to_have_text("3 lines marked")
    assert marks(studio, "arousal") == [0, 4, 2.5]
    page.click("[data-do=editLabel]")
    page.click("text=Remove this label")
    expect(page.locator("#marking > .absent")).to_be_visible()
    assert marks(studio, "arousal") == []
    press(page, "Control+z")
    expect(page.locator("#marked")).to_have_text("3 lines marked")


def test_a_label_and_its_figures_outlast_the_server(studio, book):
    studio.ask("POST", f"{book}/labels", STANCE | {"classes": ["for", "against", "neither"]})
    mark_rows(studio, book, [row["stance"] for row in ROWS[:28]])
    studio.ask("POST", f"{book}/jobs", {"kind": "label", "label": "stance"})
    studio.wait(book, "done")
    studio.stop()
    studio.start()
    (label,) = studio.ask("GET", f"{book}/labels").data["labels"]
    assert label["definition"]["classes"] == ["for", "against", "neither"]
    assert label["report"]["beats_constant"] and label["is_offered"] and not label["is_outdated"]
    sure = {line.id: line.guessed["stance"].confidence for line in studio.script().lines() if line.guessed}
    offered = [sure[one["line"]] for one in label["next"]]
    assert offered == sorted(offered) and offered[0] == min(sure.values()) < max(sure.values())
    assert list(storage.load_labels(studio.folder / "saga/exports/label-model")) == ["stance"]


def test_what_cannot_be_defined_or_trained_is_explained(studio, book):
    def refusal(label):
        return studio.ask("POST", f"{book}/labels", label).data.get("error")

    assert refusal(STANCE) is None
    assert "already" in refusal(STANCE | {"name": "Stance"})
    assert "two classes" in refusal({"name": "tone", "kind": "classes", "classes": ["dry"]})
    mark_rows(studio, book, ["for"] * 6)
    studio.ask("POST", f"{book}/jobs", {"kind": "label", "label": "stance"})
    (message,) = studio.wait(book, "failed")["messages"]
    assert message == "'stance' needs two classes of 5 marked lines each, and has 6 of 'for'"
