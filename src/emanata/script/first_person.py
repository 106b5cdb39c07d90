"""English facts about a character, put into that character's mouth.

Rules, not a parser: a pronoun is changed only when the facts show that it is the character's own.
"""

import re
from collections import Counter
from collections.abc import Sequence

_TOKEN = re.compile(r"\0(?:['’]s)?|\w+(?:['’]\w+)?|\S")
_NAME = "\0"  # stands in for the character's name, which may be several words
_NOT_NAMING = "(?<![Nn]ame is )(?<![Nn]ame: )(?<!named )(?<!called )(?<!known as )(?<! the )"
_GENDER = dict.fromkeys(("she", "her", "hers", "herself"), "she") | dict.fromkeys(
    ("he", "him", "his", "himself"), "he"
)
_AGREEING = {"is": "am", "isn't": "am not", "has": "have", "hasn't": "haven't", "doesn't": "don't"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ADVERBS = _words("also always never often sometimes still just seldom once now even already only then")
_CLAUSE_OPENERS = _words(
    "and but because when while if that though although so as until since whenever , ; :"
)
_FUNCTION_WORDS = _CLAUSE_OPENERS | _words("a an the to for with at in on of from by about or up out off")
_AUXILIARIES = _words(
    "is was has had does did can can't cannot will won't would could should must isn't doesn't"
)
# Verbs that can open a fact with no subject, or follow "and", without being mistaken for plural nouns.
_COMMON_VERBS = _words(
    "is isn't has hasn't does doesn't loves likes hates dislikes lives wants thinks believes knows enjoys "
    "wears speaks tells says makes keeps gets goes takes gives eats sleeps tries owns fears prefers refuses "
    "builds writes reads feels hopes seems becomes carries collects teaches avoids spends loses wins sings "
    "watches works plays runs talks studies worries needs uses helps finds asks admits forgets"
)


def first_person(facts: Sequence[str], names: Sequence[str]) -> list[str]:
    """Rewrite third-person facts about the character with these names. First-person ones are kept."""
    spellings = sorted({*names, *(name.title() for name in names)} - {""}, key=len, reverse=True)
    name = "|".join(map(re.escape, spellings))
    # A fact may open with more than the name: "The Professor", "Ada Lovelace". "Her name is Ada" keeps it.
    named = re.compile(rf"(?:^(?:The )?(?:{name})(?: [A-Z][a-z]+)*|{_NOT_NAMING}(?<!\w)(?:{name}))(?!\w)")
    marked = [None if re.search(r"\b(I|[Mm]y|me)\b", fact) else named.sub(_NAME, fact) for fact in facts]
    gender = _own_gender([text for text in marked if text])
    return [_rewrite(text, gender) if text else fact for fact, text in zip(facts, marked, strict=True)]


def _own_gender(facts: list[str]) -> str | None:
    """The pronoun that opens facts, or that follows the character before anyone else is named."""
    votes: Counter[str] = Counter()
    for fact in facts:
        tokens = _TOKEN.findall(fact)
        for index, token in enumerate(tokens):
            word = re.split("['’]", token.lower())[0]
            if word in _GENDER and word != "him" and not (word == "her" and _is_object(tokens, index)):
                votes[_GENDER[word]] += 1 if index else 3
                break
            if token[0].isupper() and index:
                break
    return votes.most_common(1)[0][0] if votes else None


def _rewrite(fact: str, gender: str | None) -> str:
    found = list(_TOKEN.finditer(fact))
    tokens = [token[0].replace("’", "'") for token in found]
    new = [token[0] for token in found]
    i_am_subject = awaiting_verb = False
    for index, token in enumerate(tokens):
        word, before = token.lower(), [token.lower() for token in tokens[:index] if not _is_adverb(token)]
        if own := _own_pronoun(tokens, index, gender):
            new[index] = own
            awaiting_verb = own == "I"
            i_am_subject |= own in ("I", "I'm", "I've")
        elif _is_adverb(token):
            continue
        elif not before and word in _COMMON_VERBS | {"was", "can", "can't", "cannot"}:
            new[0] = new[0].lower()
            new[index] = _agree(word)
            new[0], i_am_subject = f"I {new[0]}", True
        elif awaiting_verb or (
            i_am_subject and word in _COMMON_VERBS and before[-1] in ("and", "but", "or", ",")
        ):
            new[index], awaiting_verb = _agree(token), False
        elif word in ("who", "which", "that", "they", "it", "he", "she"):
            i_am_subject = False
    pieces = [fact[: found[0].start()]] if found else []
    for index, match in enumerate(found):
        gap_end = found[index + 1].start() if index + 1 < len(found) else len(fact)
        pieces += [new[index], fact[match.end() : gap_end]]
    text = re.sub(r"\b[Ii] and ((?:my )?\w+)", r"\1 and I", "".join(pieces))
    return text[:1].upper() + text[1:]


def _own_pronoun(tokens: list[str], index: int, gender: str | None) -> str | None:
    """The first-person form of the token, if it refers to the character."""
    word, _, clitic = tokens[index].lower().partition("'")
    if word != _NAME and (gender is None or _GENDER.get(word) != gender):
        return None
    following = tokens[index + 1].lower() if index + 1 < len(tokens) else "."
    if word == _NAME and not clitic:
        opens_clause = index == 0 or tokens[index - 1].lower() in _CLAUSE_OPENERS
        takes_verb = following in _AUXILIARIES or following.endswith(("s", "ed")) or _is_adverb(following)
        return "I" if index == 0 or (opens_clause and takes_verb) or following in _AUXILIARIES else "me"
    if word == _NAME:
        return "I'm" if following in ("a", "an", "the", "not", "always") else "my"
    if word in ("he", "she"):
        if clitic == "s":
            return "I've" if following in ("got", "been") else "I'm"
        return f"I'{clitic}" if clitic else "I"
    if word in ("her", "his"):
        return {"her": "me", "his": "mine"}[word] if _is_object(tokens, index) else "my"
    return {"him": "me", "hers": "mine"}.get(word, "myself")


def _is_object(tokens: list[str], index: int) -> bool:
    following = tokens[index + 1].lower() if index + 1 < len(tokens) else "."
    return not following[0].isalnum() or following in _FUNCTION_WORDS


def _is_adverb(token: str) -> bool:
    return token.lower() in _ADVERBS or (token.endswith("ly") and token.islower())


def _agree(verb: str) -> str:
    if verb in _AGREEING:
        return _AGREEING[verb]
    if verb == "was" or verb.endswith("ss") or not verb.endswith("s") or not verb.islower():
        return verb
    if verb.endswith("ies") and len(verb) > 4:
        return verb[:-3] + "y"
    return verb[:-2] if re.search(r"(ss|sh|ch|x|zz|o)es$", verb) else verb[:-1]
