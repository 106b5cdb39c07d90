"""Transcripts written as `Name: text`, in the forms that people really type."""

import re
from dataclasses import dataclass, field, replace

from emanata.comic.transcripts.prose import VERB, is_prose, parse_prose
from emanata.comic.transcripts.utterance import Utterance
from emanata.script import NARRATOR, LineKind

_PLAIN = str.maketrans("“”„‘’：\u00a0\u3000\f\v", '"""\'\':  \n\n', "\ufeff\u200b\u00ad\x1a\x00")
_NOTE = re.compile(
    r"\[\[(?:(?!\[\[|\n[^\n:]{1,30}: ).)*?\]\]+|\{\{(?:(?!\{\{).)*?\}\}|\(\((?:(?!\(\().)*?\)\)"
    r"|(?:\[\[|\{\{)[^\n]*|\]\]|\}\}",
    re.DOTALL,
)
_SOUND = re.compile(r"<<([^<>\n]*)>>")
_ASIDE = r"(?:\([^()]*\)|\[[^\[\]]*\])"
_BULLET = re.compile(r"^(?:[-*•>#]+\s+|\d{1,3}[.)]\s+)")
_HEADING = re.compile(
    r"^[\W_]*(page|panel|frame)\s*#?(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten)\b[\s:.)\]=*–—-]*",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"^[*_]*((?:[^:()\[\]\"!?\t]|{_ASIDE}){{1,60}}?)[*_]*\s*(?::(?:\*\*|__)?(?!//)|\t)\s*(.*)$"
)
_DASHED = re.compile(r"^([^\W\d][\w. ]{0,25}?) [-–—]+ (.+)$")
_NEXT_LABEL = re.compile(
    rf"(?<=\s)(?=((?:[^\W_][\w.'#-]*|#\d)(?: [\w'#-]+){{0,3}}(?: ?{_ASIDE})?) ?:(?!\d|//) ?\S)"
)
_ENDED = re.compile(r"[.!?…。！？\"')\]*/|;—-]\s*$")
_NOT_SPEECH = re.compile(
    r"(alt|title|mouse ?over|hover|tooltip)([ -]?te?xt)?|transcri\w+( by| (of|for) .*)?|scene( \d+)?|setting|description"
    r"|episode( \d+)?|chapter( \d+)?|date|source|url|tags|characters|cast|credits|exported|generated|created",
    re.IGNORECASE,
)
_KINDS: dict[str, LineKind] = {
    **dict.fromkeys(("narrator", "narration", "caption", "cap"), "narration"),
    **dict.fromkeys(("sfx", "fx", "sound effect", "sound effects"), "sound"),
    "sign": "sign",
}


def parse(text: str, names: frozenset[str] = frozenset()) -> list[Utterance]:
    """The utterances of a transcript. `names` are speakers known from elsewhere, in lower case."""
    # A note leaves a mark, so that the row after it is not taken for more of the row before.
    rows = [row.strip() for row in _NOTE.sub(" \0", text.translate(_PLAIN)).split("\n")]
    labels = [label for row in rows if (label := _label(_unmarked(row)))]
    known = names | {_name(label[0]).lower() for label in labels}
    reader = _Reader(known, labelled=any(not _NOT_SPEECH.fullmatch(label[0]) for label in labels))
    for row in rows:
        reader.take(_unmarked(row))
    reader.close()
    return reader.utterances


def _unmarked(row: str) -> str:
    return _BULLET.sub("", row.replace("\0", "").strip())


def _label(row: str) -> tuple[str, str] | None:
    """The label and the rest, if the row starts with what could be a speaker's name."""
    found = _LABEL.match(row)
    if not found:
        return None
    name = _name(found[1])
    clock = found[1][-1].isdigit() and re.match(r":\d\d", row[found.end(1) :])
    narrated = " " in name and VERB.search(name.split(maxsplit=1)[1]) and found[2].startswith('"')
    sentence = len(name.split()) > 6 or re.search(r"\w{5}\. |\.\.", name)
    return None if clock or narrated or sentence or not any(map(str.isalnum, name)) else (found[1], found[2])


def _name(label: str) -> str:
    """`Ada (whispering)` and `Ada, whispering` are Ada."""
    name = " ".join(re.sub(_ASIDE, " ", label).split()) or label.strip("()[] ")
    return re.sub(r", (\w+ing|\w+ly|to|off)\b.*", "", name).strip(" *_")


@dataclass
class _Reader:
    """Gathers rows into one speaker's turn or one paragraph, and then turns that into utterances."""

    names: frozenset[str]
    labelled: bool
    """Whether any row of the file has a `Name:`. If none has, looser forms are accepted."""
    utterances: list[Utterance] = field(default_factory=list)
    section: int = 0
    label: str | None = None
    rows: list[str] = field(default_factory=list)

    def take(self, row: str) -> None:
        if heading := _HEADING.match(row):
            self.close()
            self.section += heading[1].lower() == "page"
            row = row[heading.end() :]
        if not any(map(str.isalnum, row)) and not re.search(r"[.!?…]", row) or re.fullmatch(_ASIDE, row):
            if self.rows:
                self.close()
        elif start := self._start(row):
            self.close()
            self.label, self.rows = start[0], [start[1]] if start[1] else []
        elif _SOUND.match(row) and not _SOUND.sub("", row).strip() and self.rows:
            self.close()
            self.rows = [row]
            self.close()
        else:
            self.rows.append(row)

    def close(self) -> None:
        rows, label = self.rows, self.label
        self.rows, self.label = [], None
        if label is not None and _NOT_SPEECH.fullmatch(label):
            rows, label = (rows if is_prose(" ".join(rows)) else rows[1:]), None
        found: list[Utterance] = []
        if label is not None and rows:
            wrapped = 1
            while wrapped < len(rows) and (
                not _ENDED.search(rows[wrapped - 1]) or rows[wrapped][0].islower()
            ):
                wrapped += 1
            found, rows = self._turn(label, " ".join(rows[:wrapped])), rows[wrapped:]
        if is_prose(" ".join(rows)):
            found += parse_prose(" ".join(rows), self.names)
        elif rows:
            speaker = found[-1].speaker if found else None
            found += [replace(one, bare=one.kind == "speech") for row in rows for one in _said(speaker, row)]
        self.utterances += [replace(utterance, section=self.section) for utterance in found]

    def _start(self, row: str) -> tuple[str, str] | None:
        """The label and the rest, if this row starts a new turn."""
        if label := _label(row):
            unfinished = (
                self.rows and not _ENDED.search(self.rows[-1]) and self.rows[-1] != self.rows[-1].lower()
            )
            return (
                None
                if unfinished and row[0].islower() and " " in label[0] and "voice" not in label[0]
                else label
            )
        name = _name(row)
        if name.lower() in self.names and (self.rows or self.label is None) and not self.labelled:
            return row, ""
        if self.labelled or is_prose(row):
            return None
        if dashed := _DASHED.match(row):
            return (dashed[1], dashed[2]) if len(dashed[1].split()) <= 3 else None
        # A screenplay puts the name, in capitals, on a row of its own.
        is_cue = name.isupper() and re.fullmatch(r"[\w.]+( [\w.]+){0,2}(?<!\.)", name)
        return (row, "") if is_cue and (self.rows or self.label is None or self.label.isupper()) else None

    def _turn(self, label: str, text: str) -> list[Utterance]:
        """One row's utterances: more than one where other speakers follow on the same row."""
        for found in _NEXT_LABEL.finditer(text):
            before, name = text[: found.start()], _name(found[1])
            fresh = _ENDED.search(before) and name.istitle() and len(name.split()) <= 2
            if (
                before.strip()
                and (name.lower() in self.names or fresh)
                and (rest := _label(text[found.start() :]))
            ):
                later = self._turn(*rest)
                first = _said(_name(label), before.rstrip(" /|;\t"))
                return first + [replace(one, label=found[1]) for one in later[:1]] + later[1:]
        return _said(_name(label), text)


def _said(speaker: str | None, text: str) -> list[Utterance]:
    """The speech without its stage directions, and the sounds that are marked within it."""
    sounds = [Utterance(None, sound.strip(), "sound") for sound in _SOUND.findall(text) if sound.strip()]
    whole = " ".join(_SOUND.sub(" ", text).split())
    spoken = " ".join(
        re.sub(rf"^(?:{_ASIDE}[\s:]*)+|\[[^\[\]]*\]|(?<=[.!?]) \([a-z ]+\)", " ", whole).split()
    )
    if re.fullmatch(r'"[^"]*"', spoken):
        spoken = spoken[1:-1].strip()
    kind = _KINDS.get((speaker or "").lower(), "speech")
    speaker = {"speech": speaker, "narration": NARRATOR}.get(kind)
    if not spoken:
        return [Utterance(speaker, whole, kind, bare=True), *sounds] if whole else sounds
    return [
        Utterance(speaker, spoken, kind, with_asides=whole if re.search(_ASIDE, whole) else None),
        *sounds,
    ]
