import pytest

from emanata.writer.candidates import choose
from emanata.writer.decoder import Sample
from emanata.writer.speech import spoken, without_reasoning, without_repeats


def line_of(reply):
    text, _ = spoken(without_reasoning(reply, is_whole=True)[0], "Ada", ["Bo"])
    return choose([Sample(text, 0.0, True)], [])


@pytest.mark.parametrize(
    "reply",
    [
        '*sighs* "Define water."',
        '"*sighs* Define water."',
        '"Define water." *rolls her eyes*',
        "Define water. *leans on the desk*",
        '*Ada looks up from her "work".*\n\n"Define water."',
        "(quietly, to Bo) Define water.",
        "[beat] Define water.",
        "_shrugs_ Define water.",
        "Define *coughs* water.",
        "Define *water*.",
        "**Define water.**",
        '**"Define water."**',
        '**Ada** (dryly): *sighs* "Define water."',
        'Ada folds her arms. "Define water."',
        '"Define water," she says.',
        "'Define water.'",
        "«Define water.»",
        "„Define water.“",
        '1. "Define water."\n2. "No."',
        'Define water.\nBo: "Why?"',
        'Strip 2\n[A bath.]\nBo: "Can it swim?"\nAda: "Define water."',
        'Define water.\nCy: "Why?"',
        'Sure! Here is one: "Define water." It works as "water" is vague.',
        'She might say: "No."\nToo short.\n</think>\n\n"Define water."',
        '[THINK]"No."[/THINK]Define water.',
        '<|channel|>analysis<|message|>"No."<|end|><|channel|>final<|message|>"Define water."',
    ],
)
def test_only_the_spoken_words_are_kept(reply):
    assert line_of(reply) == ["Define water."]


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        ('"He said "hello" to me."', 'He said "hello" to me.'),
        ('"He said \\"hello\\" to me."', 'He said "hello" to me.'),
        ("“He said “hello” to me.”", "He said “hello” to me."),
        ('"He said "hello.""', 'He said "hello."'),
        ('"He said "hello."', 'He said "hello."'),
        ('""Lunch" is a strong word."', '"Lunch" is a strong word.'),
        ('"Lunch" is a strong word.', '"Lunch" is a strong word.'),
        ('You call this "lunch"?', 'You call this "lunch"?'),
        ('"Wait," she says, "for me."', "Wait, for me."),
        ('"Fine." *sighs* "Take it."', "Fine. Take it."),
        ('"I *really* mean it (this time)."', "I really mean it (this time)."),
        ('"*What* I ate is *mine*!"', "What I ate is mine!"),
        ('"Ada is my name: use it."', "Ada is my name: use it."),
        ('"It is 5" long."', 'It is 5" long.'),
        ("*sighs*", None),
    ],
)
def test_quotations_stresses_and_asides_within_a_line_stay(reply, line):
    assert line_of(reply) == ([line] if line else [])


@pytest.mark.parametrize(
    ("draft", "line"),
    [
        ("I hate you!! " * 4, "I hate you!!"),
        ("I hate you, I hate you, I hate you!", "I hate you!"),
        ("Go away. It is mine. Go away! It is mine.", "Go away. It is mine."),
        ("Ha ha ha ha ha ha ha ha!", "Ha ha!"),
        ("No, no, no!", None),
        ("It is what it is, and costs 1,000,000,000,000.", None),
        ("I love you, I love your hat.", None),
        ("Ask Dr. Cat or Dr. Dog... or me.", None),
    ],
)
def test_no_line_repeats_itself(draft, line):
    assert choose([Sample(draft, 0.0, True)], []) == [line or draft]


def test_a_title_is_no_sentence_that_could_be_a_repeat():
    assert without_repeats("Mr. Smith left. Mr. Jones stayed.") == "Mr. Smith left. Mr. Jones stayed."


@pytest.mark.parametrize("preamble", ["Sure, here you go!", "Certainly.", "Here is a line for Bo"])
def test_a_preamble_is_not_the_line(preamble):
    assert spoken(f"{preamble}\n\nDefine water.", "Bo")[0] == "Define water."
    assert spoken(preamble, "Bo")[0] == preamble
