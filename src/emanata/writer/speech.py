"""Finding the spoken words in what a model wrote: without its reasoning, stage directions or repetitions."""

import re
from collections.abc import Collection

from emanata.script.text import fold

_TAGS = "think|thinking|thought|reasoning|seed:think"
_REASONING_START = re.compile(rf"<({_TAGS})>|\[THINK\]|◁think▷|<\|channel\|?>(analysis|thought)", re.I)
_REASONING_END = re.compile(
    rf"</({_TAGS})>|\[/THINK\]|◁/think▷|<\|channel\|>final<\|message\|>|<channel\|>", re.I
)
_MUSING = re.compile(
    r"\W*((okay|ok|alright|hm+|so|well|first)\W+)*"
    r"(the user|thinking process|let me (think|see)|let's (think|see|tackle)|(i|we) need to (write|figure))",
    re.I,
)
_HEADING = re.compile(r"\W*(Strip|Scene|Panel) \d+\W*")
_MARK = re.compile('["“”„«»]')
_ASIDE = re.compile(r"(?<![\w*])(\*+|_)(?=\S)([^*_\n]+?)\1(?!\w)|\(([^()\n]*)\)|\[([^\[\]\n]*)\]")
_ACTION = re.compile(
    r"(\w+ly )?((sigh|laugh|chuckle|giggle|gasp|groan|grin|smirk|smile|shrug|wink|nod|cough|sob|sniff|"
    r"whisper|mutter|pause|gulp|yawn|snort|scoff)s|sigh|ahem|gulp|clears|rolls)\b",
    re.I,
)
_NARRATED = re.compile(r"(?!(This|It|That|There|I|You|We|My|Your)\b)(\w+ )?\w{3,}(s|ing|ly)\b")
NOT_A_TITLE = r"(?<!\b[DM]r)(?<!\b[MS][st])(?<!\bMrs)"  # whose full stop ends no sentence
_PREAMBLE = re.compile(r"(sure|certainly|of course|okay)\W*(here\b.*)?|here('s| is| you go)\b.*", re.I)
_SENTENCE = re.compile(rf".+?(?:{NOT_A_TITLE}(?<![.!?…])[.!?…]+[\"”'’)]*(?:\s+|$)|[。！？]+|$)")
_STUTTER = re.compile(r"\b((?:[\w'’]+,? ){1,11}?[\w'’]+)(?:[,;:]? \1(?![\w'’]))+", re.I)


def without_reasoning(reply: str, is_whole: bool) -> tuple[str, bool]:
    """The answer, and whether reasoning came with it. Many chat templates hold the opening tag."""
    ends = [found.end() for found in _REASONING_END.finditer(reply)]
    answer = reply[max(ends, default=0) :]
    if start := _REASONING_START.search(answer):
        return answer[: start.start()].strip(), True
    if not ends and not is_whole and not starts_with_a_line(reply) and _MUSING.match(reply):
        return "", True
    return re.sub(r"</?answer>", "", answer).strip(), bool(ends)


def starts_with_a_line(reply: str) -> bool:
    return bool(_MARK.match(reply := reply.lstrip("* \n"))) and quotation(reply[1:])[1] is not None


def quotation(text: str) -> tuple[str, str | None]:
    """Split what follows an opening quotation mark at the closing one. Without one, the rest is `None`."""
    depth, opened_at = 1, -1
    for mark in _MARK.finditer(text):
        at = mark.start()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        opens = (at == opened_at + 1 or before in " ([") and not after.isspace()
        if mark[0] in "„«" or (mark[0] in '"“' and (opens or (after.isalpha() and before in "—:"))):
            depth, opened_at = depth + 1, at
        elif not (depth := depth - 1):
            return text[:at], text[at + 1 :]
    return text, None


def spoken(reply: str, speaker: str, others: Collection[str] = ()) -> tuple[str, bool]:
    """The line within what a chat model puts around it, and whether it is seen to end."""
    name = re.escape(speaker)
    label = re.compile(rf"^\W*{name}\W*?(\([^)]*\))?\W*?:[*_]*\s*|^\s*(\d+[.)]|[->•])\s+", re.I)
    rows = [without_directions(label.sub("", row)) for row in reply.replace('\\"', '"').splitlines()]
    # A small model may carry on the script, with its headings and the turns of the `others`.
    turns = tuple(f"{other}:".casefold() for other in others)
    rows = [row for row in rows if any(map(str.isalnum, row)) and not _HEADING.fullmatch(row)]
    rows = [row for row in rows if not row.casefold().replace(" :", ":").startswith(turns)]
    for number, row in enumerate(rows):
        if number and not rows[0].endswith(":") and re.match(r"(?!Option|Line)[A-Z]\w*( [A-Z]\w*)?: ", row):
            break  # a newcomer's turn
        if found := _quoted(row, name):
            return found
    rows = rows[1:] if len(rows) > 1 and _PREAMBLE.fullmatch(rows[0]) else rows
    first, *rest = [row for row in rows if not row.endswith(":")] or [""]
    return re.sub(r"^['‘](.*\W)['’]$", r"\1", first), bool(rest)


def without_directions(text: str) -> str:
    """Drop `*sighs*` and `(to Bo)`, but keep a stressed word and an aside within a sentence."""

    def keep(found: re.Match[str]) -> str:
        words = (found[2] or found[3] or found[4] or "").strip()
        before, after = text[: found.start()].rstrip(), text[found.end() :].lstrip()
        is_apart = not (re.search(r"[\w,]$", before) or re.match(r"[,.!?;:]|[a-z]", after))
        is_told = not found[2] or words[:1].islower() or _NARRATED.match(words)
        is_all = not (before or after) and found[2] and words.endswith((".", "!", "?"))
        if _MARK.match(words) or not (_ACTION.match(words) or (is_apart and is_told and not is_all)):
            return found[2] or found[0]
        return " "

    return re.sub(r" +(?=[,.!?](\s|$))", "", " ".join(_ASIDE.sub(keep, text).replace("*", "").split()))


def without_repeats(text: str) -> str:
    """Each sentence once, and no phrase twice running. "No, no, no!" is ordinary speech, and stays."""
    sentences: dict[str, str] = {}
    for sentence in _SENTENCE.findall(_STUTTER.sub(r"\1", text)):
        sentences.setdefault(sentence if has_open_quotation(sentence) else fold(sentence), sentence)
    return "".join(sentences.values()).strip()


def has_open_quotation(text: str) -> bool:
    return len(_MARK.findall(text)) % 2 == 1


def _quoted(row: str, name: str) -> tuple[str, bool] | None:
    """A quotation that is the row's speech, as opposed to words that the speech quotes."""
    lead = rf"^|:\s*|^(?:{name}|he|she)\b[^\"“]*?(?:\.|s,)\s+"
    if not (start := re.search(rf'(?:{lead})["“„«]', row, re.I)):
        return None
    text, rest = quotation(row[start.end() :])
    if (
        rest
        and text[-1:].isalnum()
        and re.match(r"[?!,]| (?!s?he |they |says|said)[a-z]", rest)
        and not start.start()
    ):
        if has_open_quotation(row) and row.endswith(('"', "”")):
            return row[1:-1], True  # "It is 5" long."
        return None  # "Lunch" is a strong word.
    # A speech goes on after a direction, or after "she says,".
    while rest and (more := re.match(r'[^"“]*["“]' if text.endswith(",") else r'\s*["“]', rest)):
        part, rest = quotation(rest[more.end() :])
        text = f"{text.strip()} {part}"
    if rest is None and text.endswith(('"', "”")):  # one mark closed both quotations, or it stood apart
        return (text[:-1] if has_open_quotation(text) else text).strip(), True
    return text.strip(), rest is not None
