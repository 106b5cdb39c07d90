"""Every parser of people's files, on text spliced from the pieces that it gives a meaning.

Run it for longer with `FUZZ_EXAMPLES=5000`, which also makes the examples random.
"""

import csv
import io
import os
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emanata.comic.transcripts import load_transcript
from emanata.errors import InputError
from emanata.recording.subtitles import read_subtitles
from emanata.recording.table import load_table
from emanata.script import Character, Script
from emanata.script.cast import load_cast

EXAMPLES = os.environ.get("FUZZ_EXAMPLES")
fuzzed = settings(max_examples=int(EXAMPLES or 40), derandomize=not EXAMPLES, database=None, deadline=None)
CAST = {"Ada": Character(aliases=["Professor"])}
MARKS = [*"\n\n\n  \t:,.;?!\"'()[]{}<>*_-–#|\\/%&0²", "…", "：", "\u200f", "\x1c", "İ", "é"]
SCRIPT = (
    '{"format": "emanata.script", "version": 1, "cast": {"Ada": {"facts": ["I build."]}}, "scenes": [{"id": '
    '"a", "source": "a.png", "kind": "comic", "size": [9, 9], "panels": [{"box": [0, 0, 9, 9]}], "lines": '
    '[{"id": "0", "speaker": "Ada", "text": "Hi", "panel": 0, "box": [1, 1, 2, 2], "start": 0.5}]}]}'
)


def spliced(*pieces):
    return st.lists(st.sampled_from(pieces) | st.sampled_from(MARKS), max_size=30).map("".join)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")

    def save(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    return save


@fuzzed
@given(
    spliced(
        *("\nAda: ", "\nBOB\n", "Bob - ", "Note", "Sign 1", "Title:", "Author:", "Page 2", "Panel", "10:30"),
        *("[[", "]]", "<<", ">>", "((", "hi there", ' says, "', '" asks ', "The ", "who ", "and ", "V.O."),
    )
)
def test_a_transcript_gives_no_empty_speaker_or_line(saved, text):
    with suppress(InputError):
        for one in load_transcript(saved("page.txt", text), CAST):
            assert one.text.strip()
            assert one.speaker is None or one.speaker.strip()


@fuzzed
@given(
    st.sampled_from(["", "WEBVTT\n\n"]),
    spliced(
        *("\n\n2\n00:00:03,000 --> 00:00:04,000\n", "00:01.5", " --> ", "NOTE ", "\nADA: ", "\nBo (x): "),
        *("\n- ", ">> ", "<v ", "<v Bo>", "<i>", "<br>", "<00:01.0><c>", "&#0;", "&amp;", "hi", "SIGN", "♪"),
    ),
)
def test_subtitles_give_lines_that_a_script_can_hold(saved, top, text):
    with suppress(InputError):
        for line in read_subtitles(saved("a.srt", f"{top}1\n00:00:01,000 --> 00:00:02,000\n{text}"), CAST):
            assert line.text.strip()
            assert line.speaker is None or line.speaker.strip()
            assert 0 <= line.start <= line.end


@fuzzed
@given(
    st.sampled_from(["", "text,start,end\n", "text\tfile\n", "file;sentiment;joy;emotion\n"]),
    spliced("text", "file", "start (", "s)", "Total", "1,5", "1:02", "1e999", "nan", "TRUE", "```", "a.csv"),
)
def test_a_table_is_read_or_refused(saved, header, text):
    with suppress(InputError):
        rows = load_table(saved("a.csv", header + text))
        assert [row.number for row in rows] == list(range(len(rows)))


@fuzzed
@given(
    st.lists(spliced("a", "Total", "text").map("x{}".format), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_text_survives_a_spreadsheet(saved, texts, separator, quoting):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting)
    writer.writerows([("text", "end"), *((text, 1) for text in texts)])
    rows = load_table(saved("a.csv", file.getvalue()))
    assert [(row.text, row.end) for row in rows] == [(" ".join(text.split()), 1) for text in texts]


@fuzzed
@given(
    spliced(
        *("Ada:", "\nBo: ", "\n  facts: ", "\n  aliases: ", "\n  pictures: ", "\n    - ", "[She is.]", "~"),
        *("&a ", "*a", "<<: ", "? ", "!!set ", "---\n", "Ada's cat is hers.", '"\\0"', '"\\ud800"', "{a: b}"),
    )
)
def test_a_cast_is_read_or_refused(saved, text):
    with suppress(InputError):
        assert all(isinstance(one, Character) for one in load_cast(saved("cast.yaml", text)).values())


@fuzzed
@given(
    st.integers(0, SCRIPT.count(": ") - 1),
    st.sampled_from(
        ["null", "[]", "{}", '""', '"\\u0000"', '"\\ud800"', "-1", "1e999", "NaN", "[[1]]", "9" * 30]
    ),
    st.sampled_from([', "x": ', "", ", "]),
)
def test_a_script_with_a_wrong_value_is_refused_or_can_be_saved_again(saved, place, value, rest):
    parts = SCRIPT.split(": ")
    parts[place + 1] = value + rest + parts[place + 1]
    try:
        script = Script.load(path := saved("script.json", ": ".join(parts)))
    except InputError:
        return
    script.save(path)
    assert len(Script.load(path).scenes) == len(script.scenes)
