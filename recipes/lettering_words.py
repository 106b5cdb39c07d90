"""Make the English word list with which the reader mends misread words.

    python recipes/lettering_words.py GOEMOTIONS_FOLDER

The folder holds a `labels.csv` with the columns `text` and `split`. Words of its `train` comments come
first, commonest first, because they are how people talk. BERT's vocabulary adds the rarer ones.
"""

import csv
import re
import sys
from collections import Counter
from pathlib import Path

from emanata.files import write_text
from emanata.pretrained import hub_model, shipped

WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
TWO_LETTERS = "ad ah am an as at aw be by do dr eh er ex go ha he hi hm if in is it ma me mr ms my no of oh ok on or ow pa so to tv uh um up us vs we ya yo"  # noqa: E501


def main(folder: Path) -> None:
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        comments = [row["text"].lower() for row in csv.DictReader(file) if row["split"] == "train"]
    counts = Counter(word for text in comments for word in set(WORD.findall(text.replace("’", "'"))))
    vocabulary = hub_model("google-bert/bert-base-uncased", ["vocab.txt"]) / "vocab.txt"
    rarer = [word for word in vocabulary.read_text(encoding="utf-8").split() if WORD.fullmatch(word)]
    known = set(rarer)
    common = [word for word, count in counts.most_common() if count >= (1 if word in known else 3)]
    # Nearly any short string is somebody's abbreviation, and would pass a misreading off as a word.
    short = {"a", "i", *TWO_LETTERS.split()}
    words = [
        word
        for word in dict.fromkeys(common + rarer)
        if word in short or len(word) > 3 or (len(word) == 3 and counts[word] >= 4)
    ]
    write_text(shipped("english-words.txt"), "\n".join(words) + "\n")
    print(f"{len(words)} words")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
