import pytest

from emanata.comic.alignment.doubts import settled
from emanata.comic.transcripts import finding, load_transcript, spelling
from emanata.errors import InputError
from emanata.script import Character

CLEAN = 'Ada: Who ate my "lunch"?\nBob: It wasn\'t me.\nAda: Fine.\n'
LINES = [("Ada", 'Who ate my "lunch"?'), ("Bob", "It wasn't me."), ("Ada", "Fine.")]


@pytest.fixture
def load(tmp_path):
    def load(content, cast=None):
        path = tmp_path / "page.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_transcript(path, cast or {})

    return load


def spoken(utterances):
    return [
        (one.speaker, one.text) for one in utterances if not one.bare and one.kind in ("speech", "narration")
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\n\n  "),
        "The Lunch Thief\n===\n" + CLEAN,
        "Title: The Lunch Thief\n" + CLEAN,
        "Office Life: Episode 3\n\n" + CLEAN,
        CLEAN.replace("Ada", "ADA").replace("Bob", "bob"),
        CLEAN.replace('"lunch"', "“lunch”").replace("'", "’").encode("cp1252"),
        CLEAN.replace("Bob:", "Bob (whispering):"),
        CLEAN.replace("Bob:", "Bob: (off-panel)"),
        CLEAN.replace("Bob:", "[[Bob looks up,\nwith crumbs]]\nBob [[chewing]] :"),
        CLEAN + "{{Title text: Ada: it was him.}}",
        CLEAN.replace("\n", " "),
        CLEAN.replace("my ", "my\n"),
        CLEAN.replace(": ", ":\n"),
        CLEAN.replace(": ", "\t"),
        CLEAN.replace(": ", " - "),
        CLEAN.replace("Ada: ", "\nADA\n").replace("Bob: ", "\nBOB\n(quietly)\n"),
        CLEAN.replace("Ada:", "- **Ada:**"),
        CLEAN.replace("Ada:", "\x1b[1;31mAda:\x1b[0m"),
        CLEAN.replace("Ada: W", "1 ADA: W").replace("Bob:", "2\tBOB O.S.:"),
        CLEAN.replace("Ada:", "Ada says:").replace("Bob:", "Bob, nervous:"),
        CLEAN.replace("Bob:", "Bob: *gulps*"),
        "Author: Jo Lee\nArtist: Al Roe\n" + CLEAN + "Transcribed by: Jo\nLettered by: Al",
        "Page 1\nPanel 1: " + CLEAN.replace("Bob", "PANEL 2\nBob"),
    ],
    ids=repr,
)
def test_an_untidy_transcript_reads_as_the_clean_one(load, content):
    assert spoken(load(content)) == LINES


@pytest.mark.parametrize(
    ("row", "speaker", "text"),
    [
        ("Voice from TV: Breaking news: cats.", "Voice from TV", "Breaking news: cats."),
        ("Ada: Meet me at 10:30, not 9:15.", "Ada", "Meet me at 10:30, not 9:15."),
        ("Mr. Lee: See https://example.com now.", "Mr. Lee", "See https://example.com now."),
        ("Man #2: <<cough>> Hello.", "Man #2", "Hello."),
        ("CAPTION: Later that day...", "Narrator", "Later that day..."),
        ("CAPTION 2: Later that day...", "Narrator", "Later that day..."),
        ("太郎：こんにちは", "太郎", "こんにちは"),
    ],
)
def test_speaker_and_text_part_at_the_right_colon(load, row, speaker, text):
    assert spoken(load(row)) == [(speaker, text)]


@pytest.mark.parametrize("form", ["{} - {}\n", "{}\n{}\n\n"])
def test_a_colon_in_speech_does_not_hide_names_that_have_none(load, form):
    lines = [*LINES, ("Bob", "One more thing: sorry.")]
    assert spoken(load("".join(form.format(name.upper(), text) for name, text in lines))) == lines


def test_an_unknown_speaker_is_not_the_one_before(load):
    assert spoken(load("Ada: Who's there\n???: Guess.")) == [("Ada", "Who's there"), (None, "Guess.")]


def test_a_member_of_the_cast_is_never_a_heading(load):
    assert spoken(load("Date: Hello.", {"Date": Character()})) == [("Date", "Hello.")]


def test_sounds_and_signs_have_no_speaker(load):
    found = [(one.kind, one.speaker, one.text) for one in load("<<BANG>>\nSFX: thud\nSign on door: Keep out")]
    assert found == [("sound", None, "BANG"), ("sound", None, "thud"), ("sign", None, "Keep out")]


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ('Ada is holding Bolt and says, "Mine."', [("Ada", "Mine.")]),
        ('Ada looks at Bob and Cy and shouts, "Out!" She adds, "Now."', [("Ada", "Out!"), ("Ada", "Now.")]),
        ('Ada waits by the door as Bob yells, "Run!"', [("Bob", "Run!")]),
        ('"Hello," says Bob. "Go," Ada snaps, "right now."', [("Bob", "Hello."), ("Ada", "Go, right now.")]),
        ('In the kitchen, Mr. Lee, who is tired,\nsays: "Tea at 5:00?"', [("Mr. Lee", "Tea at 5:00?")]),
        ('Ada is reading a book called "Cats". A man asks, "Good?"', [("Man", "Good?")]),
        ('Ada points at Bob, who replies, "What?" A sign reads, "Exit".', [("Bob", "What?")]),
        ('Ada says, "Hi." Then Bob says, "Go."', [("Ada", "Hi."), ("Bob", "Go.")]),
        ('Ada says, "Hi." In the hall Bob says, "Go."', [("Ada", "Hi."), ("Bob", "Go.")]),
        ('Ada says, "Hi." Irving says, "Go."', [("Ada", "Hi."), ("Irving", "Go.")]),
        ('Ada says, "Hi." Irving is cross and says, "Go."', [("Ada", "Hi."), ("Irving", "Go.")]),
        ("Ada thinks, 'I can't go.' Bob answers, 'Fine.'", [("Ada", "I can't go."), ("Bob", "Fine.")]),
    ],
)
def test_prose_gives_each_quotation_to_the_one_who_speaks(load, prose, expected):
    assert spoken(load(prose)) == expected


def test_aliases_and_slips_resolve_through_the_cast(load):
    cast = {"Adelaide": Character(aliases=["Professor"])}
    found = load("PROFESSOR: One.\nAdelaid: Two.\nBob: Three.", cast)
    assert [one.speaker for one in found] == ["Adelaide", "Adelaide", "Bob"]


def test_a_slip_is_mended_from_the_frequent_speakers_of_other_pages(tmp_path):
    for number in range(3):
        (tmp_path / f"{number}.txt").write_text("Beatrice: Hi.\nGuard 1: Halt.\nTom: Yes.")
    page = tmp_path / "page.txt"
    page.write_text("Beatirce: One.\nGuard 2: Two.\nTim: Three.")
    found = load_transcript(page, {}, finding.neighbours(page, tmp_path))
    assert [one.speaker for one in found] == ["Beatrice", "Guard 2", "Tim"]


def test_an_empty_file_is_a_silent_page_and_a_huge_one_is_refused(load):
    assert load("") == []
    with pytest.raises(InputError, match="limit of 2 MB"):
        load("Ada: Hi.\n" * 300_000)


def test_transcripts_are_found_by_stem(tmp_path):
    source, folder = tmp_path / "one" / "p1.png", tmp_path / "texts"
    source.parent.mkdir()
    (folder / "one").mkdir(parents=True)
    assert finding.for_source(source, None) is None
    for path in (source.with_suffix(".txt"), folder / "p1.txt", folder / "one" / "p1.txt"):
        path.write_text(CLEAN)
        assert finding.for_source(source, folder) == path
    with pytest.raises(InputError, match="no such transcript"):
        finding.for_source(source, tmp_path / "missing")


@pytest.mark.parametrize("tag", ["Sign 1", "SIGN #2", "Sign B", "Poster on the wall", "Banner reads"])
def test_a_sign_is_no_speaker_however_it_is_told_from_others(load, tag):
    assert [(one.kind, one.speaker) for one in load(f"{CLEAN}{tag}: Keep out")][-1] == ("sign", None)


@pytest.mark.parametrize("tag", ["Note", "NOTE 2", "Translator’s note", "N.B.", "Text reads"])
def test_a_note_is_nobodys_and_is_kept_only_if_it_is_lettered(load, tag):
    found = load(f"{CLEAN}{tag}: Back at five.\n{tag}: Check this later.")
    assert spoken(found) == LINES
    kept = settled(found, spelling("Who ate my lunch? It wasn't me. Fine. Back at five."))
    assert [(one.speaker, one.text) for one in kept] == [*LINES, (None, "Back at five.")]


def test_a_member_of_the_cast_may_be_called_note(load):
    assert spoken(load("Note: Hello.", {"Note": Character()})) == [("Note", "Hello.")]


def test_an_empty_quotation_is_not_a_line(load):
    assert spoken(load('Ada says, "Hi." Bob says, " "')) == [("Ada", "Hi.")]


@pytest.mark.parametrize("mark", "*_")
def test_a_very_long_rule_is_passed_over(load, mark):
    assert spoken(load(mark * 50_000 + "\n" + CLEAN)) == LINES
