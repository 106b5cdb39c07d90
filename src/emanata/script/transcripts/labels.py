"""What starts a row of a transcript: a heading such as `PAGE ONE`, or a speaker's label such as `Ada:`."""

import re
from dataclasses import dataclass

from emanata.script import LineKind
from emanata.script.tags import ASIDE, kind_of, without_direction
from emanata.script.transcripts.subjects import ADJECTIVES, VERB

_LABEL = re.compile(
    rf"[*_]{{0,3}}(\?+|(?:[^:()\[\]\"!?\t]|{ASIDE}){{1,160}}?|[^:()\[\]\"!?\t]{{1,30}}\?)[*_]{{0,3}}"
    r"\s*(?::(?:\*\*|__|[*_](?= ))?(?!//)|\t)\s*(.*)"
)
_SPACED = re.compile(rf"([A-Z][A-Z\d.'#/-]+(?: [A-Z\d.'#/-]+){{0,2}}(?: ?{ASIDE})?) {{3,}}(.+)")
# `Ada, in a panic` has a manner after its comma; `Ada, Bob and Cy` and `Ada, Jr.` have more of the name.
_MANNER = re.compile(
    r",\s+(?!and |& )[a-z].*|(?i:, (?:\w+ing|\w+ly|to|off|in|on|from|as|with|o\.?[ps])\b.*)"
    r"|(?<=\w) [-–—]+ [a-z].*"
    r"|(?i: (?:says|said|asks|replies|thinks|shouts|yells|whispers|thought|cont(?:'d|inued)\.?))$"
)
_CLAUSE = re.compile(r"(?:The|An?) [a-z]|\S+ (?:[a-z]+s|is)(?: |$)|.* (?:sign|text|label|letters|caption)$")
_LEAD_IN = re.compile(r"\w{4,}ly|Later|Meanwhile|Then|Now|Outside|Inside|(?:In|On|At|From|With) .*")
_DASHED = re.compile(rf"([^\W\d][\w.]*(?: [\w.]+){{0,2}}(?: {ASIDE})?) [-–—]+ (.+)")
_CUE = re.compile(r"[^\W\d_][\w.'’-]*(?:[ /][\w.'’#&-]+){0,3}(?<![.-])")
_SHOT = re.compile(
    r"(?:INT|EXT|CLOSE|WIDE|CUT|FADE|ANGLE|SPLASH|ESTABLISHING|THE END|END|NO COPY|NO DIALOGUE)\b"
)
_ACTING = re.compile(r"((?:[A-Z]\S+ )?[A-Z]\S+) [a-z]+[^s']s (?:[a-z]+\b|[A-Z])")  # `Ada turns to Bob`
_BOX = r"(?:cap(?:tion)?)"
_CAPTION_OF = re.compile(rf"{_BOX}(?: ?#?\d+)? ?(?:[/,–—-] ?(.+)|\((.+)\))", re.IGNORECASE)
_IN_CAPTION = re.compile(rf"[(\[/, ](?:{_BOX}|narrat(?:ing|ion))s?(?: box)?[)\]]?$", re.IGNORECASE)

_SMALL = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen"""
_NUMBER = (
    rf"(?:\d+(?:\.\d+|[a-d])?|(?:twenty|thirty|forty|fifty|sixty)(?:[ -](?:{'|'.join(_SMALL.split()[:9])}))?"
    rf"|{'|'.join(_SMALL.split())})\b"
)
_PAGE = r"pages?|pg\.?|planche|seite|p[aá]gina|tavola"
_PANEL = r"panels?|pnl\.?|frame|case|bild|vi[ñn]eta|vignetta|quadro"
_ORDINAL = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|next|last|final"
_HEADING = re.compile(
    rf"(?P<open>[^\w\"]*|_+)(?:(?:(?P<page>{_PAGE})|{_PANEL})\s*#?{_NUMBER}"
    rf"(?: ?(?:[-–&]|and|of) ?{_NUMBER}(?=\W*$|[.:( ]+[A-Z(]))?"
    rf"|(?P<prose>in (?:the (?:{_ORDINAL}) panel|panel {_NUMBER}),?)|(?:{_ORDINAL}) panel\b)"
    r"(?P<close>(?: ?\([^()]*\))?[\s:.,)\]=*_#–—-]*)",
    re.IGNORECASE,
)
_PANEL_COUNT = re.compile(rf"\W*{_NUMBER} panels?\W*", re.IGNORECASE)


def split_label(row: str) -> tuple[str, str] | None:
    """The label and the rest, if the row starts with what could be a speaker's name."""
    found = _SPACED.fullmatch(row) or _LABEL.fullmatch(row)
    if not found:
        return None
    name = name_in(found[1])
    clock = found[1][-1].isdigit() and re.match(r":\d\d", row[found.end(1) :])
    quoted = found[2].startswith('"')
    narrated = quoted and (
        VERB.search(name.partition(" ")[2]) or VERB.fullmatch(name) or _is_clause(found[1])
    )
    sentence = len(name.split()) > 6 or len(name) > 60 or re.search(r"\w{5}\. |\.\.", name)
    sentence = sentence or re.search(r"[a-z]{3}\. [A-Z]", without_direction(found[1]).partition(",")[2])
    named = re.search(r"[^\W_]|\?", name)
    return (found[1], found[2]) if named and not (clock or narrated or sentence) else None


def _is_clause(label: str) -> bool:
    """Whether the words before a quotation are prose, so that the first of them may be nobody's name."""
    name, _, manner = without_direction(label).partition(",")
    has_subject = re.match(r" (?:[A-Z]|the |an? |s?he |they )", manner)
    if manner and ADJECTIVES.match(label):
        return True
    return bool(_CLAUSE.match(name) or (has_subject and (_LEAD_IN.fullmatch(name) or VERB.search(manner))))


def name_in(label: str) -> str:
    """`Ada, whispering` and `Ada says` are Ada too. In subtitles those words would be speech."""
    return _MANNER.sub("", without_direction(label)).strip(" *_")


def has_manner(label: str) -> bool:
    """Whether the name had to be cut out of a longer phrase."""
    return "," in without_direction(label) and "," not in name_in(label)


def speaker_in(label: str, names: frozenset[str]) -> tuple[str, LineKind]:
    """The name and the kind of line. `Ada, in caption` and `CAPTION (ADA)` are narration by Ada."""
    label = label.strip(" *_")
    if found := _CAPTION_OF.fullmatch(label):
        name = name_in(found[1] or found[2])
        return name if name.lower() in names else "Caption", "narration"
    name = name_in(label)
    if (acting := _ACTING.match(name)) and acting[1].lower() in names:
        name = acting[1]
    if kind_of(name) == "speech" and _IN_CAPTION.search(label):
        shorter = _IN_CAPTION.sub("", name)
        if shorter == name or shorter.lower() in names:
            return shorter, "narration"
    return name, kind_of(name)


def split_dashed(row: str) -> tuple[str, str] | None:
    found = _DASHED.fullmatch(row)
    return (found[1], found[2]) if found else None


def is_cue(row: str) -> bool:
    """Whether a row could be a name alone, as in a screenplay."""
    name = name_in(row)
    return bool(_CUE.fullmatch(name)) and not name[0].islower() and not _SHOT.match(name)


@dataclass(frozen=True)
class Heading:
    """A page or panel heading."""

    page: bool = False
    panel: bool = False
    rest: str = ""
    """What follows on the same row."""


def heading_of(row: str) -> Heading | None:
    found = _HEADING.match(row)
    if not found:
        return None
    rest = row[found.end() :]
    if (
        rest[:1].islower()
        and not found["close"].strip(" ,")
        and not found["prose"]
        and not _HEADING.match(rest)
    ):
        # `Panel 2 shows a door` is a heading of a kind; `Page one is missing!` is speech.
        return Heading(panel=True, rest=row) if rest.startswith(("shows ", "depicts ")) else None
    if "[" in found["open"] and "]" not in found["close"]:
        rest = f"[{rest}"
    if not found["page"]:
        return Heading(panel=True, rest=rest)
    if (inner := _HEADING.match(rest)) and not inner["page"]:
        return Heading(page=True, panel=True, rest=rest[inner.end() :])
    return Heading(page=True, rest="" if _PANEL_COUNT.fullmatch(rest) else rest)
