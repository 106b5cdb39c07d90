"""A transcript's text to utterances, in the forms that people really type."""

import html
import re
import unicodedata
from collections import Counter
from dataclasses import replace

from emanata.script import NARRATOR
from emanata.script.tags import ASIDE, is_remark, kind_of
from emanata.script.transcripts.labels import has_manner, heading_of, name_in, speaker_in
from emanata.script.transcripts.prose import is_prose, narration, parse_prose, quotations
from emanata.script.transcripts.subjects import VERB, Subjects
from emanata.script.transcripts.turns import ENDED, SOUND, TranscriptTurn, labels_in, turns
from emanata.script.transcripts.utterance import Utterance

_PLAIN = str.maketrans("“”„‘’：\u00a0\u3000\f\v", '"""\'\':  \n\n', "\ufeff\u200b\u00ad\x1a\x00")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
# A note may run over several rows. One that is never closed ends with its row.
_NOTE = re.compile(
    r"\[\[(?:(?!\[\[|\n[^\n:]{1,30}: ).)*?\]\]+|\{\{(?:(?!\{\{).)*?\}\}|\(\((?:(?!\(\().)*?\)\)"
    r"|(?:\[\[|\{\{)[^\n]*|\]\]|\}\}",
    re.DOTALL,
)
_NEXT_LABEL = re.compile(rf"(?<=\s)(?=([^\W_][\w.'#-]*(?: [\w'#-]+){{0,3}}(?: ?{ASIDE})?)( ?:(?!\d|//) ?)\S)")
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,5}|#x[\da-f]{2,4});")
_BREAK = re.compile(r"<br ?/?>\n?|</p>", re.IGNORECASE)
_TAG = re.compile(r"(?<!<)</?(?:[biup]|em|strong|small|big)>")
_BOLD = re.compile(r"(?<![\w*])(\*\*|'{3})(?=[^\s*])([^*\n]+?)\1(?![\w*])")
_BRACKETED = re.compile(r"(?m)^:?[\[{(]{1,2} ?([A-Za-z][\w ]{1,40}): ?([^\[\]{}\n]*?)[\]})]{1,2}(?= |$)")
_NOT_SPEECH = re.compile(
    r"(alt|title|mouse ?over|hover|tooltip)([ -]?te?xt)?|transcri\w+( (by|of|for).*)?"
    r"|(scene|episode|chapter|issue) #?\d+|episode|chapter|date|source|url|tags|characters|cast|credits"
    r"|dialog(ue)?|notes? (to|for) .*|(art|artist|letterer|colou?rist|lettering)('s)? notes?",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(
    r"((image|panel|scene|visual) )?desc(ription)?|setting|scene|location"
    r"|(extreme )?close[ -]?up|(wide|long|medium|establishing) shot|(close|angle) on .*",
    re.IGNORECASE,
)
# These head a description, unless the page shows that they speak.
_PICTURE = re.compile(r"action|visuals?|image|background|foreground", re.IGNORECASE)
# These head a credit, unless the page shows that they speak.
_CREDIT = re.compile(r"author|artist|writer|translator|copyright|\w+ by", re.IGNORECASE)
_DIRECTION = re.compile(rf"^(?:{ASIDE}[\s:]*)+|\[[^\[\]]*\]|(?<=[.!?]) \([a-z ]+\)|^\*[a-z ]+\* (?=[A-Z])")


def parse(text: str, names: frozenset[str] = frozenset()) -> list[Utterance]:
    """The utterances of a transcript. `names` are speakers known from elsewhere, in lower case."""
    return [one for one in parse_described(text, names) if not one.describes]


def parse_described(text: str, names: frozenset[str] = frozenset()) -> list[Utterance]:
    """The utterances with the descriptions between them."""
    text = _tidied(text)
    counts = Counter(label.lower() for label in labels_in(text) if not _is_heading(label))
    sure = names | {name for name, count in counts.items() if count > 1}
    found = turns(text, frozenset(sure), counts.total())
    known = names | {
        name_in(turn.label).lower() for turn in found if turn.label and not _is_heading(turn.label)
    }
    told = (piece for turn in found if not turn.label for piece in narration(" ".join(turn.rows)))
    subjects = Subjects(told, known)
    utterances = [
        replace(_without_remark(one, names), section=turn.section, panel=turn.panel, paragraph=turn.paragraph)
        for turn in found
        for one in _utterances(turn, names, known, subjects)
    ]
    return _without_preamble(utterances, counts, names)


def _tidied(text: str) -> str:
    """Without markup and notes. A note that starts a row describes the scene, and gets a row of its own."""
    text = _ENTITY.sub(lambda found: html.unescape(found[0]), _COLOUR_CODE.sub("", text))
    text = unicodedata.normalize("NFC", text).translate(_PLAIN)
    text = _BRACKETED.sub(_unbracketed, _BOLD.sub(r"\2", _TAG.sub("", _BREAK.sub("\n", text))))

    def kept(note: re.Match[str]) -> str:
        words = " ".join(note[0].strip("[]").split())
        starts_row = not text[text.rfind("\n", 0, note.start()) + 1 : note.start()].strip()
        if not (starts_row and note[0].startswith("[[") and words):
            return " "
        if text.startswith(":", note.end()):  # `[[Ada]]: Hello`
            return words
        heading = heading_of(words)
        if heading and heading.panel:
            return f"Panel 1\n[[{heading.rest}]] " if heading.rest else "Panel 1\n"
        return f"[[{words}]] "

    text = _NOTE.sub(kept, text)
    return re.sub(r"(?m)^[ :]*(\[\[.*?\]\]|\[[^\[\]\n]{12,}\]) +(?=[^\s:])", r"\1\n", text)


def _unbracketed(found: re.Match[str]) -> str:
    """`[SFX: Bang]` and `[Caption below the panel:]` are labels, not descriptions."""
    return found[0] if kind_of(found[1]) == "speech" else f"{found[1]}: {found[2]}"


def _is_heading(label: str) -> bool:
    return bool(_NOT_SPEECH.fullmatch(label) or _DESCRIPTION.fullmatch(label))


def _without_remark(utterance: Utterance, names: frozenset[str]) -> Utterance:
    """What follows `Note:` is nobody's. It is either lettered on the page or the transcriber's own."""
    name = utterance.speaker or ""
    is_nobodys = is_remark(name) and name.lower() not in names
    return replace(utterance, speaker=None, bare=True, remark=True) if is_nobodys else utterance


def _without_preamble(
    utterances: list[Utterance], counts: Counter[str], names: frozenset[str]
) -> list[Utterance]:
    """A title, and a list of the cast above the first heading, count only if they are lettered."""
    spoken = [index for index, one in enumerate(utterances) if not one.describes]
    headed = [index for index in spoken if utterances[index].section or utterances[index].panel is not None]
    doubted = [
        index for index in spoken if headed and index < headed[0] and not _is_sentence(utterances[index].text)
    ]
    if len(spoken) > 1 and _may_be_title(utterances[spoken[0]], counts, names):
        doubted.append(spoken[0])
    for index in doubted:
        utterances[index] = replace(utterances[index], bare=True, remark=True)
    return utterances


def _is_sentence(text: str) -> bool:
    """Whether this could be speech, where a cast list has `a robot` or `A tired traveller, 30s.`"""
    return (
        text.endswith(("!", "?", "..."))
        or bool(re.search(r"(?i)\b(?:I|you|we|me|my)\b", text))
        or len(text.split()) < 2
    )


def _may_be_title(first: Utterance, counts: Counter[str], names: frozenset[str]) -> bool:
    """`My Comic: Episode 3` looks like a line by somebody who never speaks again."""
    name = (first.speaker or "").lower()
    titled = (first.text.istitle() and " " in first.text) or any(map(str.isdigit, first.text))
    return (
        first.kind == "speech"
        and counts[name] == 1
        and name not in names
        and titled
        and first.text[-1].isalnum()
    )


def _utterances(
    turn: TranscriptTurn, cast: frozenset[str], names: frozenset[str], subjects: Subjects
) -> list[Utterance]:
    rows, label, found = turn.rows, turn.label, []
    if turn.note:
        words = rows[0].strip("[]() ")
        subjects.notice(words)
        return [Utterance(None, words, bare=True, describes=True)] if words else []
    if label and _is_heading(label) and label.lower() not in cast:
        if not is_prose(rows[0]):
            if _DESCRIPTION.fullmatch(label):
                found = [Utterance(None, rows[0], bare=True, describes=True)]
            elif label.lower() == "title":
                found = [Utterance(None, rows[0], bare=True, remark=True)]
            rows = rows[1:]
    elif label:
        wrapped = 1
        while wrapped < len(rows) and _runs_on(rows[wrapped - 1], rows[wrapped]):
            wrapped += 1
        found = _speeches(label, " ".join(rows[:wrapped]), names)
        tail = next((" ".join(rows[at:wrapped]) for at in range(1, wrapped) if rows[at][0].isupper()), "")
        guessed = turn.guessed or has_manner(label)
        found = [
            replace(one, guessed=guessed, tail=tail if one.text.endswith(f" {tail}") else "") for one in found
        ]
        rows = rows[wrapped:]
        is_credit = bool(_CREDIT.fullmatch(label))
        if is_credit or (_PICTURE.fullmatch(label) and label.lower() not in cast):
            found[:1] = [replace(one, bare=True, remark=is_credit) for one in found[:1]]
    speaker = found[-1].speaker if found else None
    subjects.last = speaker if speaker and speaker != NARRATOR else subjects.last
    if is_prose(" ".join(rows)):
        return found + parse_prose(" ".join(_ended(rows)), subjects)
    for row in rows:
        subjects.notice(row)
    said = (one for row in _unwrapped(rows) for one in _unlabelled(row, speaker or "", names))
    return found + [replace(one, bare=one.kind != "sound") for one in said]


def _unlabelled(row: str, before: str, names: frozenset[str]) -> list[Utterance]:
    """More of the speech `before`, or in `Ada puts down her bag and sighs: Hello` a line of its own."""
    clause, _, words = row.partition(": ")
    starts = (" ".join(clause.split()[:count]) for count in (3, 2, 1))
    name = next((start for start in starts if start.lower() in names), None)
    if name and words[:1].isupper():
        return [replace(one, guessed=True, label=clause) for one in _said(name, words, names)]
    return _said(before, row, names)


def _ended(rows: list[str]) -> list[str]:
    """A title with no full stop must not run into the sentence under it."""
    following = [*rows[1:], ""]
    return [
        f"{row}." if row[-1].isalnum() and len(row) < 40 and after[:1].isupper() and '"' not in row else row
        for row, after in zip(rows, following, strict=True)
    ]


def _unwrapped(rows: list[str]) -> list[str]:
    joined: list[str] = []
    for row in rows:
        if joined and row[0].islower() and len(joined[-1]) > 50:
            joined[-1] += f" {row}"
        else:
            joined.append(row)
    return joined


def _runs_on(row: str, following: str) -> bool:
    return following[0].islower() or not (ENDED.search(row) or is_prose(following))


def _speeches(label: str, text: str, names: frozenset[str]) -> list[Utterance]:
    """A row's utterances: more than one where other speakers follow on the same row."""
    speeches: list[Utterance] = []
    start, doubted = 0, None
    for found in _NEXT_LABEL.finditer(text):
        before, name = text[start : found.start()], name_in(found[1])
        fresh = ENDED.search(before[-8:]) and name.istitle() and len(name.split()) <= 2
        if before.strip() and (name.lower() in names or fresh):
            said = _said(label, before.rstrip(" /|;\t"), names)
            speeches += [replace(one, label=doubted) for one in said[:1]] + said[1:]
            label, doubted, start = found[1], found[1], found.end(2)
    said = _said(label, text[start:], names)
    return speeches + [replace(one, label=doubted) for one in said[:1]] + said[1:]


def _said(label: str, text: str, names: frozenset[str]) -> list[Utterance]:
    """The speech without its stage directions, and the sounds that are marked within it."""
    sounds = [Utterance(None, sound.strip(), "sound") for sound in SOUND.findall(text) if sound.strip()]
    whole = " ".join(SOUND.sub(" ", text).split())
    spoken = " ".join(_DIRECTION.sub(" ", whole).split())
    directed = bool(re.search(ASIDE, whole) or _DIRECTION.search(whole))
    if label and (quoted := _quoted(spoken)):
        spoken, directed = quoted, directed or any(narration(spoken))
    name, kind = speaker_in(label, names)
    speaker = (
        (name.strip("?") or None) if kind_of(name) == "speech" else NARRATOR if kind == "narration" else None
    )
    if not spoken:
        return [Utterance(speaker, whole, kind, bare=True, remark=bool(label)), *sounds] if whole else sounds
    return [Utterance(speaker, spoken, kind, with_asides=whole if directed else None), *sounds]


def _quoted(text: str) -> str | None:
    """The speech in `"Hello."` or `"Hello." She waves. "Bye."`. None if the marks are part of the speech."""
    if found := re.fullmatch(r"«([^«»]+)»|「([^「」]+)」|\. ?o ?O ?\((.+)\)", text):
        return found[found.lastindex or 0].strip()
    if not text.startswith('"') or text.count('"') < 2:
        return None
    said = [text[start:end].removeprefix('"').removesuffix('"').strip() for start, end in quotations(text)]
    told = [piece for piece in narration(text) if re.search(r"\w", piece)]
    is_told = (
        re.match(r"(?:He|She|They) \w+s\b", piece) or VERB.search(" ".join(piece.split()[:3]))
        for piece in told
    )
    return " ".join(said).strip() if all(is_told) else None
