"""The evaluation as tables for a terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from emanata.script.text import format_table, printable
from emanata.writer.evaluation.tally import CRITERIA, Tally

if TYPE_CHECKING:  # a tally does not wait for torch
    from emanata.writer.evaluation.report import Group
    from emanata.writer.evaluation.statistics import Difference

TITLES = {
    "perplexity": ("Perplexity per GPT-2 token", ".2f"),
    "persona_detection": ("Persona detection (chance: 50%)", ".1%"),
    "persona_detection_beyond_turns": ("The same, turn order balanced out", ".1%"),
    "mean_rank": ("Rank among ten (chance: 5.5)", ".2f"),
    "ranked_first": ("Ranked first (chance: 10%)", ".1%"),
    "precision": ("Unigram precision", ".3f"),
    "recall": ("Unigram recall", ".3f"),
    "f1": ("Unigram F1", ".3f"),
    "minilm_similarity": ("MiniLM cosine with the true line", ".3f"),
    "bleurt": ("BLEURT", ".3f"),
    "bert_next_sentence": ("BERT's next-sentence probability", ".3f"),
    "maude": ("MaUde", ".3f"),
}


def report_text(groups: Sequence["Group"]) -> str:
    return "\n\n".join(block for group in groups for block in _blocks(group))


def tally_text(tally: Tally) -> str:
    rows = [[system, *map(_number, means.values())] for system, means in tally.means.items()]
    rows.append(["Kendall's tau-b", *map(_number, tally.agreement.values())])
    summary = f"Raters: {tally.raters}. Ratings: {tally.ratings}. Mean tau-b: {_number(tally.mean_agreement)}"
    return f"{format_table(rows, ['', *CRITERIA])}\n\n{summary}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _blocks(group: "Group") -> Iterator[str]:
    yield f"# {printable(group.name)} ({'seen' if group.seen else 'unseen'})"
    for measure, (title, form) in TITLES.items():
        found = {system: own[measure] for system, own in group.figures.items() if measure in own}
        change = "+.1%" if measure == "perplexity" else f"+{form}"
        rows = [
            [
                system,
                f"{each.value:{form}} ({each.low:{form}} to {each.high:{form}})",
                str(each.lines),
                *_difference(group.differences.get(system, {}).get(measure), change),
            ]
            for system, each in found.items()
        ]
        if rows:
            yield format_table(
                rows, [title, "Value (95%)", "Lines", "The first against it (95%)", "Welch's p"]
            )
    if characters := list(next(iter(group.symmetric_kl.values()), ())):
        rows = [
            [system, *(f"{own[name]:.2f}" for name in characters)]
            for system, own in group.symmetric_kl.items()
        ]
        yield format_table(rows, ["Symmetric KL", *characters])


def _difference(found: "Difference | None", form: str) -> list[str]:
    if found is None:
        return ["", ""]
    p_value = "" if found.welch_p is None else f"{found.welch_p:.2g}"
    return [f"{found.value:{form}} ({found.low:{form}} to {found.high:{form}})", p_value]
