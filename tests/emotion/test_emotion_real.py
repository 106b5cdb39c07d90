"""The shipped model on a little of each real set. The bounds are loose, as the samples are small."""

import numpy as np

from emanata.emotion import score_script
from emanata.recording.table import load_table, table_script


def scored(table, rows):
    script = table_script(table, rows)
    score_script(script)
    return [line.feeling for line in script.lines()]


def held_out(table):
    return [row for row in load_table(table) if row.split == "test"]


def test_sentiment_follows_moseis_raters(data):
    table = data / "emotion" / "mosei" / "labels.csv"
    rows = [row for row in held_out(table) if row.text][::50]
    found = [feeling.sentiment for feeling in scored(table, rows)]
    assert np.corrcoef(found, [row.sentiment for row in rows])[0, 1] > 0.65


def test_an_unseen_actors_voice_is_understood(data):
    table = data / "emotion" / "crema-d" / "labels.csv"
    rows = held_out(table)
    rows = [row for row in rows if row.speaker == rows[0].speaker][:18]
    right = [feeling.top == row.emotion for feeling, row in zip(scored(table, rows), rows, strict=True)]
    assert np.mean(right) >= 0.5


def test_words_count_over_a_neutral_voice_and_face(data, face_model):
    table = data / "emotion" / "ravdess" / "labels.csv"
    row = next(row for row in held_out(table) if row.emotion == "neutral")

    def saying(text):
        row.text = text
        return scored(table, [row])[0]

    kind, bitter = saying("I love it, you did a beautiful job."), saying("I hate it, you did a terrible job.")
    assert kind.used == ["text", "voice", "face"]
    assert kind.sentiment - bitter.sentiment >= 1.5


def test_goemotions_loads_whole(data):
    assert len(load_table(data / "emotion" / "goemotions" / "labels.csv")) == 54_263


def test_a_sitcoms_dialogue_is_read_better_than_by_always_answering_neutral(data):
    table = data / "emotion" / "meld" / "labels.csv"
    rows = held_out(table)[:240]
    tops = np.array([feeling.top for feeling in scored(table, rows)])
    true = np.array([row.emotion for row in rows])
    assert np.mean(tops == true) > np.mean(true == "neutral") + 0.05


def test_reading_aloud_is_not_taken_for_an_emotion(data):
    """Every fourth reader is kept out of the recipe's ordinary speech."""
    table = data / "recordings" / "librispeech" / "labels.csv"
    rows = list({row.speaker: row for row in load_table(table)}.values())[:40:4]
    for row in rows:
        row.start, row.end, row.text = 0.3, 1.9, "The train leaves from platform two."
    assert np.mean([feeling.top == "neutral" for feeling in scored(table, rows)]) >= 0.8
