"""Which transcript a page gets, and what the scene then says, on made-up lettering."""

import pytest

from emanata.comic import ComicOptions, separate_pages, transcript_files
from emanata.comic.lines import lettered_lines, transcribe
from emanata.comic.pages import open_pages
from emanata.comic.pairing import Transcripts, lines_on_no_page, transcript_speakers
from emanata.script import Panel, Scene
from tests.comic.lettered import make_balloons
from tests.comic.test_pages import shade, write_zip

ENGLISH = "Ada: Who ate my lunch?\nBob: It was the robot.\n"
FRENCH = "Adèle: Qui a mangé mon repas ?\nRobert: C'était le chat.\n"
SECOND = "Cy: Bring me a spanner.\n"
PAGE = [["WHO ATE MY LUNCH?"], ["IT WAS THE ROBOT."]]
SECOND_PAGE = [["BRING ME A SPANNER."]]


@pytest.fixture
def files(tmp_path):
    def files(contents):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / next(iter(contents))

    return files


def read(source, *lettering, given=None, language=None):
    transcripts, scenes = Transcripts(source, given, {}, language), []
    for page, panels in zip(open_pages(source), lettering, strict=True):
        balloons = make_balloons(*panels)
        scene = Scene(id="s", source=source, kind="comic", panels=[Panel() for _ in panels])
        scene.lines = lettered_lines(balloons)
        transcribe(scene, page, balloons, transcripts, lambda balloons=balloons: balloons)
        scenes.append(scene)
    return scenes


def speakers(scene):
    return [line.speaker for line in scene.dialogue]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("site/001/English.txt", None),
        ("site/001/English.txt", "site"),
        ("site/001/whatever.md", None),
        ("site/001/page.en.txt", None),
        ("site/001/page_transcript.txt", None),
        ("texts/001/English.txt", "texts"),
        ("texts/001.txt", "texts"),
        ("texts/en/page.txt", "texts"),
    ],
)
def test_a_page_in_its_own_folder_finds_a_transcript_of_any_name(files, tmp_path, name, given):
    extras = {"site/001/_thumbnail.png": shade(1), "site/001/post.txt": "Jo: Thanks for reading this week!"}
    page = files({"site/001/page.png": shade(1), name: ENGLISH} | extras)
    given = given and tmp_path / given
    (scene,) = read(page, PAGE, given=given)
    assert (speakers(scene), scene.transcripts, scene.warnings) == (["Ada", "Bob"], [tmp_path / name], [])
    assert tmp_path / name in transcript_files(page, ComicOptions(transcripts=given))


def test_the_lettering_or_the_option_chooses_the_language(files):
    page = files({"1/page.png": shade(1), "1/English.txt": ENGLISH, "1/Français.txt": FRENCH})
    assert speakers(read(page, PAGE)[0]) == ["Ada", "Bob"]
    assert speakers(read(page, [["QUI A MANGÉ MON REPAS ?"], ["C'ÉTAIT LE CHAT."]])[0]) == ["Adèle", "Robert"]
    assert speakers(read(page, [[]], language="fr")[0]) == ["Adèle", "Robert"]
    (unread,) = read(page, [[]])
    assert (unread.lines, unread.transcripts) == ([], [])
    assert "give its language" in unread.warnings[0]


def test_a_stray_text_is_not_taken_for_a_silent_pages_transcript(files):
    (scene,) = read(files({"1/page.png": shade(1), "1/post.txt": "Jo: Thanks for reading!"}), [[]])
    assert (scene.lines, scene.transcripts, scene.warnings) == ([], [], [])


def test_another_pages_transcript_is_not_listed_as_used(files):
    (scene,) = read(files({"1/page.png": shade(1), "1/English.txt": SECOND}), PAGE)
    assert scene.transcripts == [] and "does not match" in scene.warnings[0]


def test_loose_pages_share_the_script_of_their_folder(files, tmp_path):
    first = files({"1.png": shade(1), "2.png": shade(2), "script.txt": ENGLISH + SECOND + FRENCH * 2})
    scenes = read(first, PAGE) + read(tmp_path / "2.png", SECOND_PAGE)
    assert [speakers(scene) for scene in scenes] == [["Ada", "Bob"], ["Cy"]]
    assert lines_on_no_page(tmp_path / "script.txt", scenes)[0].startswith("4 of the lines")


@pytest.mark.parametrize(
    ("texts", "apart"),
    [
        ({"a/1.txt": ENGLISH, "transcripts/2.txt": SECOND}, 2),
        ({"a/English.txt": ENGLISH, "b/English.txt": SECOND}, 2),
        ({"script.txt": ENGLISH + SECOND}, 0),
    ],
)
def test_transcripts_inside_an_archive_are_used_or_named(tmp_path, texts, apart):
    book = write_zip(
        tmp_path / "book.cbz", {"a/1.png": shade(1), "b/2.png": shade(2), "readme.txt": "Hi"} | texts
    )
    first, second = read(book, PAGE, SECOND_PAGE)
    assert (speakers(first), speakers(second), second.transcripts) == (["Ada", "Bob"], ["Cy"], [book])
    assert first.warnings + second.warnings == ["book.cbz: text files not used: readme.txt"]
    assert separate_pages(book, ComicOptions()) == apart


def test_a_book_says_which_lines_are_on_no_page_and_keeps_each_pages_descriptions(tmp_path):
    book = write_zip(tmp_path / "book.cbz", {"1.png": shade(1), "2.png": shade(2)})
    pages = [
        f"Panel 1. A kitchen.\n{ENGLISH}",
        FRENCH * 2,
        f"Panel 1. A shed.\n{SECOND}\nPanel 2. It is dark.",
    ]
    book.with_suffix(".txt").write_text("".join(f"PAGE 1\n{page}\n" for page in pages), encoding="utf-8")
    first, last = read(book, PAGE, [*SECOND_PAGE, []])
    assert [panel.description for panel in first.panels + last.panels] == [
        "A kitchen.",
        None,
        "A shed.",
        "It is dark.",
    ]
    assert (first.warnings, last.warnings) == (
        [],
        ['4 of the lines in book.txt were found on no page; the first is "Qui a mangé mon repas ?"'],
    )


@pytest.mark.parametrize(
    "form",
    [
        "[[{}]]\nAda: {}\n[[{}]]\n[[{}]]\nBob: {}\n{{{{Title text: Yum.}}}}",
        "Lunch\n\n:[{}]\n:Ada: {}\n\n:[{}]\n\n:[{}] Bob: {}",
        "({})\nAda: {}\n\n*{}*\n\n{}\nBob: {}",
        "PAGE 1\nPanel 1: {}\nADA\n{}\nPanel 2: {}\nPanel 3:\nDescription: {}\nBOB\n{}",
        '1. {}\n\nAda, cross: "{}"\n\n2. {}\n\n3. {} Bob says "{}"',
    ],
)
def test_descriptions_reach_their_panels_and_are_never_spoken(files, form):
    told = ["Ada opens the door.", "The plate is empty.", "Bob points at a tin can."]
    said = ["Who ate my lunch?", "It was the robot."]
    page = files({"p.png": shade(1), "p.txt": form.format(told[0], said[0], *told[1:], said[1])})
    (scene,) = read(page, [PAGE[0], [], PAGE[1]])
    assert [(panel.description, panel.described_by) for panel in scene.panels] == [
        (one, "transcript") for one in told
    ]
    assert [(line.speaker, line.text) for line in scene.lines] == [("Ada", said[0]), ("Bob", said[1])]


def test_the_page_tells_a_description_from_the_rest_of_an_unfinished_speech(files):
    page = files(
        {
            "p.png": shade(1),
            "p.txt": "Ada: Who ate my lunch\nShe slams the fridge shut.\nBob: It was\nThe robot.",
        }
    )
    (scene,) = read(page, PAGE)
    assert [line.text for line in scene.lines] == ["Who ate my lunch", "It was The robot."]


def test_a_name_that_prose_gives_once_is_flagged_until_other_pages_have_it(files):
    prose = 'Ada asks, "Who ate my lunch?" Bob says, "It was the robot."'
    page = files({"site/1/p.png": shade(1), "site/1/English.txt": prose})
    assert read(page, PAGE)[0].warnings[0].endswith("only once in English.txt: Ada, Bob")
    files({"site/2/p.png": shade(1), "site/2/English.txt": "Ada: Hello."})
    assert read(page, PAGE)[0].warnings[0].endswith("English.txt: Bob")
    assert transcript_speakers(page, None, {}) == [("Ada", False), ("Bob", True)]


def test_a_long_clause_before_a_colon_names_its_subject_if_the_words_are_lettered(files):
    text = "Ada: Who ate my lunch?\nAda looks into the empty fridge and groans: It was the robot."
    (scene,) = read(files({"p.png": shade(1), "p.txt": text}), PAGE)
    assert [(line.speaker, line.text) for line in scene.lines] == [
        ("Ada", "Who ate my lunch?"),
        ("Ada", "It was the robot."),
    ]
