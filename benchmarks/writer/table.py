"""MPDialog's Table 3: every baseline, the paper's layout and our default, on seen and unseen material.

    python benchmarks/writer/table.py SCRIPTS OUT [--scenes N] [--sample N] [--limit N] [--decoder NAME]

SCRIPTS is the folder that `prepare.py` made. Each model is trained on meld and mimi-eunice together, and
pepper-carrot is unseen. Only the comics have pictures. `paper` is the paper's input layout and pooled panel
vector on GPT-2 and SigLIP, the nearest backbones to PersonaGPT and CLIP that could be had, with the encoder
frozen. A stopped run carries on, and OUT/table.json gets every figure.
"""

import argparse
import json
import shutil
from dataclasses import asdict
from pathlib import Path

from emanata import Script
from emanata.script.text import format_table
from emanata.writer.evaluation.report import Options, evaluate
from emanata.writer.mpdialog import is_trained
from emanata.writer.mpdialog.settings import Card, choose
from emanata.writer.mpdialog.training.trainer import train

SEEN, UNSEEN = ("meld", "mimi-eunice"), ("pepper-carrot",)
SIGLIP = {"encoder": "google/siglip-base-patch16-224", "pooling": "pooler"}
COLUMNS = ("perplexity", "minilm_similarity", "bert_next_sentence", "precision", "recall", "f1")


def models(decoder):
    baselines = {name: choose(baseline=name) for name in ("history", "exemplars", "persona", "pictures")}
    paper = baselines["persona"].changed({"pictures": True} | SIGLIP)
    baselines["pictures"] = paper.changed({"persona": False})
    return {"default": choose().changed({"decoder": decoder}), **baselines, "paper": paper}


def with_checker(persona, folder, checker):
    """`consistency` is trained just as `persona` is, and differs only in how it writes."""
    shutil.copytree(persona, folder, dirs_exist_ok=True)
    card = Card.load(folder)
    card.settings = card.settings.changed({"checker": checker})
    card.save(folder)


def shortened(path, scenes, out):
    """A script's first scenes, or all of it."""
    script = Script.load(path)
    script.scenes = script.scenes[:scenes]
    script.save(short := out / f"{path.name}.json")
    return short


def main(scripts, out, scenes, sample, limit, decoder, checker, **changes):
    data = [shortened(scripts / f"{name}-train", scenes, out) for name in SEEN]
    valid = [shortened(scripts / f"{name}-valid", scenes and 1, out) for name in SEEN]
    for name, settings in (chosen := models(decoder)).items():
        if not is_trained(out / name):
            train(data, out / name, settings.changed(changes), valid=valid)
    with_checker(out / "persona", out / "consistency", checker)
    tests = [scripts / f"{name}-test" for name in (*SEEN, *UNSEEN)]
    options = Options(("lines",), limit, untrained=True, sample=sample)
    groups = evaluate(tests, [out / name for name in (*chosen, "consistency")], options)
    (out / "table.json").write_text(json.dumps(list(map(asdict, groups)), indent=1), "utf-8")
    for group in groups:
        rows = [
            [
                name.removeprefix(f"{out}/"),
                *(f"{own[one].value:.3g}" if one in own else "" for one in COLUMNS),
            ]
            for name, own in group.figures.items()
        ]
        print(
            format_table(rows, [f"{group.name} ({'seen' if group.seen else 'unseen'})", *COLUMNS]), end="\n\n"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=int, help="train on only this many scenes of each")
    parser.add_argument("--sample", type=int, help="the most lines of each to score")
    parser.add_argument("--limit", type=int, help="the most lines of each to write")
    parser.add_argument("--history", type=int)
    parser.add_argument("--decoder", help="the default's")
    parser.add_argument("--checker", default=choose(baseline="consistency").checker)
    main(**vars(parser.parse_args()))
