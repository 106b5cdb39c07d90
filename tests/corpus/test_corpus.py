import json
import random
import string
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emanata import Character, EmanataError, InputError, Line, Panel, Scene, Script
from emanata.corpus import build_corpus, save_corpus
from emanata.corpus.reruns import find_reruns
from emanata.corpus.speakers import training_labels
from emanata.corpus.statistics import by_comic, summary


def babble(rng, words=12):
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(words))


def save_comic(folder, name, count, speakers=("Ada", "Bo")):
    rng = random.Random(name)
    scenes = [
        Scene(
            id=f"2001-03-{day:02d}",
            source=folder / name / f"2001-03-{day:02d}.png",
            kind="comic",
            panels=[Panel(box=(0, 0, 9, 9))] * 3,
            regions=[[(0, 0), (4, 0), (4, 4)]],
            lines=[Line(id=str(n), speaker=who, text=babble(rng), panel=n) for n, who in enumerate(speakers)]
            + [Line(id="noise", kind="sound", text="BAM"), Line(id="new", text="Made up", generated=True)],
        )
        for day in range(1, count + 1)
    ]
    Script(scenes=scenes, cast={"Ada": Character(facts=["I build robots."])}).save(
        folder / name / "script.json"
    )
    return folder / name / "script.json"


@given(st.integers(0, 10**6))
def test_small_changes_are_reruns_and_large_ones_are_not(seed):
    rng = random.Random(seed)
    texts = [babble(rng, 20) for _ in range(10)]
    cut = rng.randrange(100)
    rerun = (texts[3][:cut] + "new" + texts[3][cut + 2 :]).upper() + "!"
    sequel = texts[4][:80] + babble(rng, 7)
    assert find_reruns([*texts, rerun, sequel, "Oh no.", "Oh no."]) == {10: 3}


def test_speakers_are_merged_conflated_and_folded():
    names = ["Professor", "BO", *["Bo"] * 4, "Voice from TV", "Noise", "Sound", "Postman", "Narrator"]
    assert training_labels(names, {"Ada": Character(aliases=["Professor"])}, 5) == {
        "Professor": "Ada",
        "BO": "Bo",
        "Bo": "Bo",
        "Voice from TV": "Voice",
        "Noise": "Voice",
        "Sound": "Voice",
        "Postman": "OTHER",
        "Narrator": "Narrator",
    }


def test_each_seen_comic_is_split_70_10_20_whatever_the_order(tmp_path):
    scripts = [save_comic(tmp_path, name, count) for name, count in [("a", 30), ("b", 10), ("c", 7)]]
    corpus = build_corpus(scripts, unseen=["C"])
    assert {name: Counter(strip.series for strip in split) for name, split in corpus.splits.items()} == {
        "train": {"a": 21, "b": 7},
        "validation": {"a": 3, "b": 1},
        "test": {"a": 6, "b": 2},
        "unseen": {"c": 7},
    }
    assert build_corpus(scripts[::-1], unseen=["c"]).splits == corpus.splits
    assert (
        by_comic(corpus)["b"].items()
        >= {"Strips": 10, "Panels": 30, "Utterances": 20, "Characters": 2}.items()
    )
    assert summary(corpus).items() >= {"Tokens per utterance": 12, "Tokens per persona fact": 4}.items()
    with pytest.raises(EmanataError, match="no comic is called 'd'"):
        build_corpus(scripts, unseen=["d"])


def test_a_rerun_is_removed_before_the_split(tmp_path):
    path = save_comic(tmp_path, "a", 10)
    script = Script.load(path)
    script.scenes.append(script.scenes[0].model_copy(update={"id": "again"}))
    script.save(path)
    corpus = build_corpus([path])
    assert [(rerun.id, original.id) for rerun, original in corpus.reruns] == [("again", "2001-03-01")]
    assert len(corpus.strips) == 10


def test_the_comset_lists_decide_the_split(tmp_path):
    lists = {"seen/train": [1, 2], "seen/validation": [3], "seen/test": [4], "unseen/all": [1]}
    for name, days in lists.items():
        comic = "bignate" if "unseen" in name else "calvinandhobbes"
        path = tmp_path / "release" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([f"https://example.com/{comic}/2001/03/{day:02d}" for day in days]))
    scripts = [save_comic(tmp_path, "Calvin & Hobbes", 5), save_comic(tmp_path, "big-nate", 1)]
    splits = build_corpus(scripts, comset=tmp_path / "release").splits
    assert [[int(strip.id[-2:]) for strip in split] for split in splits.values()] == list(lists.values())
    assert splits["unseen"][0].series == "bignate"


def test_datasets_and_pandas_load_the_files(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)

    scripts = [save_comic(tmp_path, "a", 10, speakers=[None]), save_comic(tmp_path, "b", 2)]
    save_corpus(build_corpus(scripts, unseen=["b"]), tmp_path / "corpus")
    loaded = datasets.load_dataset(str(tmp_path / "corpus"), cache_dir=tmp_path / "cache")
    assert loaded.num_rows == {"train": 7, "validation": 1, "test": 2, "unseen": 2}
    row = loaded["unseen"][0]
    assert [line["speaker"] for line in row["lines"]] == ["Ada", "OTHER"]
    assert (row["source"], row["regions"]) == ("../b/2001-03-01.png", [[[0, 0], [4, 0], [4, 4]]])
    assert len(pd.read_json(tmp_path / "corpus/train.jsonl", lines=True)) == 7
    assert pd.read_json(tmp_path / "corpus/personas.jsonl", lines=True).facts[0] == ["I build robots."]


@pytest.mark.parametrize("name", ["README.md", "train.jsonl", "unseen.jsonl"])
def test_somebody_elses_file_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="would replace"):
        save_corpus(build_corpus([save_comic(tmp_path, "a", 3)]), tmp_path)
