"""Resolving a transcript's ambiguous rows by checking which words are lettered on the page."""

from dataclasses import replace

from rapidfuzz import fuzz

from emanata.comic.transcripts import Utterance, spelling


def settled(utterances: list[Utterance], page: str) -> list[Utterance]:
    """The utterances, with each ambiguous row resolved. `page` is the `spelling` of all its lettering."""
    return [one for one in settled_described(utterances, page) if not one.describes]


def settled_described(utterances: list[Utterance], page: str) -> list[Utterance]:
    """As `settled`, with the descriptions too. Sentences that prove not to be lettered join those."""
    result: list[Utterance] = []
    for utterance in utterances:
        if utterance.describes:
            result.append(utterance)
            continue
        if utterance.with_asides and _is_lettered(utterance.with_asides, utterance.text, page):
            utterance = replace(utterance, text=utterance.with_asides)
        if utterance.bare and likeness(spelling(utterance.text), page) < 0.8:
            result += _as_description(utterance, utterance.text)
            continue
        head, after = utterance.text.removesuffix(utterance.tail).strip(), []
        if utterance.tail and _ends_early(head, utterance.tail, page):
            utterance, after = replace(utterance, text=head), _as_description(utterance, utterance.tail)
        more = _continuation(result[-1], utterance, page) if result and not result[-1].describes else None
        if more:
            result[-1] = replace(result[-1], text=f"{result[-1].text} {more}")
        else:
            result.append(utterance)
        result += after
    return result


def _ends_early(head: str, tail: str, page: str) -> bool:
    """Whether a speech with no full stop is lettered, and the sentence on the row under it is not."""
    return (
        len(tail.split()) > 1
        and likeness(spelling(head), page) >= 0.8
        and likeness(spelling(tail), page) < 0.65
        and not _is_lettered(f"{head} {tail}", head, page)
    )


def _as_description(utterance: Utterance, text: str) -> list[Utterance]:
    """A sentence, or anything under a panel's heading. A title, a credit or a remark describes nothing."""
    text = text.strip("*_ ")
    is_sentence = len(text.split()) > 1 and text.endswith(".")
    if utterance.remark or not text or not (is_sentence or utterance.panel is not None):
        return []
    return [replace(utterance, speaker=None, text=text, bare=True, describes=True)]


def _continuation(before: Utterance, utterance: Utterance, page: str) -> str | None:
    """The words to add to the utterance before, if this is only more of it."""
    if utterance.label:
        end, start = before.text[-14:], utterance.text[:14]
        if _is_lettered(f"{end} {utterance.label} {start}", f"{end} {start}", page):
            return f"{utterance.label}: {utterance.text}"
    is_unlabelled = utterance.bare and not (utterance.label or utterance.remark)
    return (
        utterance.text
        if is_unlabelled and utterance.speaker and utterance.speaker == before.speaker
        else None
    )


def likeness(part: str, whole: str) -> float:
    """How nearly `part` occurs within `whole`, from 0 to 1."""
    return (fuzz.partial_ratio(part, whole) if len(part) <= len(whole) else fuzz.ratio(part, whole)) / 100


def _is_lettered(longer: str, shorter: str, page: str) -> bool:
    """Whether most of the letters that the longer text adds are found too, however well the rest is read."""
    longer, shorter = spelling(longer), spelling(shorter)
    alike = likeness(longer, page)
    misses = (1 - alike) * len(longer) - (1 - likeness(shorter, page)) * len(shorter)
    return alike >= 0.75 and misses <= 0.25 * (len(longer) - len(shorter))
