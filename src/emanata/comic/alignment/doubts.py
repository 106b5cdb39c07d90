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
        if utterance.label and result and result[-1].kind != "sound":
            labelled = f"{utterance.label}: {utterance.text}"
            if _is_lettered(
                f"{result[-1].text[-12:]} {labelled}", f"{result[-1].text[-12:]} {utterance.text}", page
            ):
                result[-1] = replace(result[-1], text=f"{result[-1].text} {labelled}")
                continue
        if utterance.bare and likeness(spelling(utterance.text), page) < 0.8:
            continue
        if utterance.bare and utterance.speaker and result and result[-1].speaker == utterance.speaker:
            result[-1] = replace(result[-1], text=f"{result[-1].text} {utterance.text}")
        else:
            result.append(utterance)
    return result


def likeness(part: str, whole: str) -> float:
    """How nearly `part` occurs within `whole`, from 0 to 1."""
    return (fuzz.partial_ratio(part, whole) if len(part) <= len(whole) else fuzz.ratio(part, whole)) / 100


def _is_lettered(longer: str, shorter: str, page: str) -> bool:
    return likeness(spelling(longer), page) >= max(0.8, likeness(spelling(shorter), page))
