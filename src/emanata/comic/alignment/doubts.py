"""Letting the page settle what a transcript's text leaves open."""

from dataclasses import replace

from rapidfuzz import fuzz

from emanata.comic.transcripts import Utterance, spelling


def settled(utterances: list[Utterance], page: str) -> list[Utterance]:
    """`page` is all the page's lettering, as `spelling` gives it."""
    result: list[Utterance] = []
    for utterance in utterances:
        if utterance.with_asides and _is_lettered(utterance.with_asides, utterance.text, page):
            utterance = replace(utterance, text=utterance.with_asides)
        if utterance.bare and likeness(spelling(utterance.text), page) < 0.8:
            continue
        more = _continuation(result[-1], utterance, page) if result else None
        if more:
            result[-1] = replace(result[-1], text=f"{result[-1].text} {more}")
        else:
            result.append(utterance)
    return result


def _continuation(before: Utterance, utterance: Utterance, page: str) -> str | None:
    """The words to add to the utterance before, if this is only more of it."""
    if utterance.label:
        end, start = before.text[-14:], utterance.text[:14]
        if _is_lettered(f"{end} {utterance.label} {start}", f"{end} {start}", page):
            return f"{utterance.label}: {utterance.text}"
    return (
        utterance.text
        if utterance.bare and utterance.speaker and utterance.speaker == before.speaker
        else None
    )


def likeness(part: str, whole: str) -> float:
    """How nearly `part` occurs within `whole`, from 0 to 1."""
    return (fuzz.partial_ratio(part, whole) if len(part) <= len(whole) else fuzz.ratio(part, whole)) / 100


def _is_lettered(longer: str, shorter: str, page: str) -> bool:
    return likeness(spelling(longer), page) >= max(0.8, likeness(spelling(shorter), page))
