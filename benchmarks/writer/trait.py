"""Whether one ruling trait in the cast shows: five lines for each of some characters, with and without it.

python benchmarks/writer/trait.py

The scenes have nothing to do with the traits. A line is counted if it has one of its trait's words, which
misses subtler lines, so read them too. `--valid` takes the characters on which the prompt was chosen.
"""

import argparse
import re
from pathlib import Path

import emanata
from emanata import Character, Line, Scene, Script
from emanata.writer import DEFAULT_DECODER

MONEY = r"money|cash|pa(y|id)|cost|pric|\brich|dollar|\$|profit|sell|buy|worth"
SPLITS = {
    "valid": [
        ("I am obsessed with cheese.", "chee|brie|cheddar|gouda|fondue", "The bus is late again."),
        ("I am terrified of germs.", "germ|saniti|bacteri|infect|wash|glove", "I got the job!"),
        ("I boast about my muscles.", "musc|bicep|strong|abs|flex|lift|gym|pecs", "Is it going to rain?"),
    ],
    "test": [
        ("I care about nothing but money.", MONEY, "Look at that sunset."),
        (
            "I believe that aliens are behind everything.",
            "alien|ufo|abduct|martian|mothership|extraterr",
            "I can't find my keys.",
        ),
        (
            "I am always sleepy.",
            r"sleep|\bnap|\bbed|tired|yawn|wake|snooz|pillow|dream|zz|doz",
            "We should repaint the fence.",
        ),
    ],
}


def main(valid, model):
    for seed, (fact, words, cue) in enumerate(SPLITS["valid" if valid else "test"]):
        for facts in ([fact], []):
            scene = Scene(id="a", source=Path(), kind="comic", lines=[Line(id="0", speaker="Nell", text=cue)])
            script = Script(scenes=[scene], cast={"Otto": Character(facts=facts)})
            lines = [line.text for line in emanata.write(script, "Otto", model=model, count=5, seed=seed)]
            count = sum(bool(re.search(words, line, re.IGNORECASE)) for line in lines)
            print(
                f"{count} of {len(lines)} with {facts or 'no facts'}, after {cue!r}",
                *lines,
                sep="\n  ",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--model", default=DEFAULT_DECODER)
    main(**vars(parser.parse_args()))
