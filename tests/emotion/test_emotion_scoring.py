from pathlib import Path

import pytest

from emanata.emotion import model as model_module
from emanata.emotion import score_script
from emanata.emotion.encoders import base
from emanata.errors import EmanataError
from emanata.recording.table import load_table, table_script
from emanata.script import Feeling, Line, Scene, Script


def page(*lines, name="page", language=None):
    lines = [line if isinstance(line, Line) else Line(id=str(n), text=line) for n, line in enumerate(lines)]
    return Scene(id=name, source=Path("page.png"), kind="comic", lines=lines, language=language)


def scored(*scenes, model=None, without=()):
    script = Script(scenes=list(scenes))
    score_script(script, model=model, without=without)
    return [line.feeling for line in script.lines()]


def clips(table, count=8):
    return table_script(table, load_table(table, labels=False)[:count]).scenes


def test_sounds_signs_and_corrections_are_left_alone(text_model):
    mine = Feeling(emotions={"sad": 1}, top="sad", sentiment=-3, used=[])
    feelings = scored(
        page(
            Line(id="a", text="lovely soup", feeling=mine, corrected=["feeling"]),
            Line(id="b", text="BANG", kind="sound"),
            Line(id="c", text=" ", feeling=mine),
            Line(id="d", text="lovely soup", kind="narration"),
        ),
        model=text_model,
    )
    assert feelings[:3] == [mine, None, None]
    assert (feelings[3].top, feelings[3].used, feelings[3].contributions) == ("happy", ["text"], {"text": 1})


def test_context_comes_from_the_scene_and_can_be_left_out(text_model):
    def first(*others, without=()):
        return scored(
            page("great soup", *others), page("sweet", name="b"), model=text_model, without=without
        )[0]

    assert first("awful bank") != first("sweet bread")
    assert first("awful bank", without=["context"]) == first()


def test_the_preceding_turns_count_and_their_order_matters(text_model):
    def last(*before, without=()):
        return scored(page(*before, "great soup"), model=text_model, without=without)[-1].emotions

    assert last("awful bank", "sweet bread") != pytest.approx(last("sweet bread", "awful bank"), abs=0.002)
    assert last("awful bank", "sweet bread", without=["context"]) == pytest.approx(last(), abs=0.002)


def test_another_language_is_scored_by_voice_with_one_warning(voice_model, hums, caplog):
    scenes = clips(hums)
    for scene in scenes:
        scene.language = "de"
    *spoken, written = scored(*scenes, page("Suppe", language="de"), model=voice_model)
    assert {tuple(feeling.used) for feeling in spoken} == {("voice",)}
    assert written is None
    assert caplog.text.count("only English") == 1


def test_a_modality_left_out_has_no_effect(voice_model, hums):
    scenes = clips(hums)
    before = scored(*scenes, model=voice_model, without=["text"])
    for scene in scenes:
        scene.lines[0].text = "awful cruel debt"
    assert scored(*scenes, model=voice_model, without=["text"]) == before
    assert scored(*scenes, model=voice_model, without=["text", "voice"]) == [None] * 8


def test_without_speaker_is_the_same_as_each_clip_alone(voice_model, hums):
    together = scored(*clips(hums), model=voice_model, without=["speaker"])[0]
    (alone,) = scored(*clips(hums, 1), model=voice_model)
    assert together.emotions == pytest.approx(alone.emotions, abs=0.002)
    assert sum(alone.contributions.values()) == pytest.approx(1, abs=0.002)


def test_batch_size_and_cache_change_nothing(voice_model, hums, tmp_path, monkeypatch):
    def scenes():
        return [*clips(hums), page("soup", "lovely great bank loan", "cruel tax " * 300)]

    expected = scored(*scenes(), model=voice_model)
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path))
    monkeypatch.setattr(base, "BATCH_STATES", 1)
    monkeypatch.setattr(model_module, "ROWS_AT_ONCE", 1)
    for one, other in zip(scored(*scenes(), model=voice_model), expected, strict=True):
        assert one.emotions == pytest.approx(other.emotions, abs=0.002)
        assert one.sentiment == pytest.approx(other.sentiment, abs=0.002)


def test_mistakes_in_the_call_are_named(tmp_path):
    with pytest.raises(EmanataError, match="cannot leave out audio"):
        scored(page("Hello"), without=["audio"])
    with pytest.raises(EmanataError, match="not an emotion model"):
        scored(page("Hello"), model=tmp_path)


BALLOONS = {
    "happy": "Thank you so much, this is wonderful!",
    "sad": "I am so sad and sorry. I feel so lonely.",
    "angry": "Get out of my house, you stupid thief!",
    "surprise": "Wow! I can't believe it's you!",
    "neutral": "The train leaves from platform two.",
}


def test_shipped_model_reads_balloons_in_capitals_or_not():
    ordinary = scored(page(*BALLOONS.values()))
    assert [feeling.top for feeling in ordinary] == list(BALLOONS)
    assert scored(page(*(text.upper() for text in BALLOONS.values()))) == ordinary


def test_shipped_model_shows_a_topic_only_where_it_fits():
    chat, review = scored(
        page(
            "Did you water my cactus?",
            "This movie has a weak plot, and the acting is the worst that I have seen in a film.",
        )
    )
    assert chat.topic == []
    assert "movie" in review.topic


def test_shipped_model_is_surer_of_a_plain_feeling_than_of_a_mixed_one():
    (plain,), (mixed,) = (scored(page(text)) for text in (BALLOONS["happy"], "Oh no, not you again!"))
    assert plain.confidence > 0.7 and plain.confidence > mixed.confidence + 0.2


def test_shipped_model_hears_the_words_over_the_same_voice():
    from emanata import demo

    def said(text):
        line = Line(id="0", text=text, start=0, end=3)
        source = Path(demo.__file__).with_name("samples") / "clip.mp3"
        return scored(Scene(id="clip", source=source, kind="recording", lines=[line]))[0]

    kind, bitter = said("I love it, you did a beautiful job."), said("I hate it, you did a terrible job.")
    assert kind.used == ["text", "voice"]
    assert kind.sentiment - bitter.sentiment >= 1.5


def test_shipped_model_makes_only_a_weak_guess_at_a_strange_voice_with_no_words(hums):
    feelings = scored(*clips(hums, 4), without=["text"])
    assert all(feeling.confidence < 0.5 for feeling in feelings)


def test_a_line_in_another_language_is_not_given_to_the_text_model(text_model, reviews, caplog):
    script = table_script(reviews, load_table(reviews, labels=False)[:2])
    english, german = script.lines()
    german.language = "de"
    score_script(script, model=text_model)
    assert english.feeling.used == ["text"] and german.feeling is None
    assert "words in de are not scored" in caplog.text
