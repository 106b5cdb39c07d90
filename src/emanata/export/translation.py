"""A script in one of its other languages, and what is still to be translated."""

import re
from collections.abc import Iterable, Iterator

from rapidfuzz import fuzz

from emanata.comic.lettering import language_of as language_read
from emanata.script import Line, Scene, Script
from emanata.script.languages import language_name
from emanata.script.text import fold
from emanata.script.titles import place

_REWORDED_BELOW = 65  # per cent alike


def name_of(code: str) -> str:
    main, _, region = code.partition("-")
    return language_name(main) + (f" ({region})" if region else "")


def languages(script: Script) -> list[str]:
    """The codes of the languages into which something is translated."""
    described = {code for scene in script.scenes for one in scene.panels for code in one.translations}
    return sorted(described.union(*(line.translations for line in script.lines())))


def translation(line: Line, language: str) -> str | None:
    text = line.translations.get(language, "")
    return text if text.strip() else None


def is_untranslated(scene: Scene, line: Line, language: str) -> bool:
    """Whether a line still needs translating. One without letters, such as "?!", does not."""
    is_foreign = (line.language or scene.language) not in (language, language.partition("-")[0])
    return is_foreign and not translation(line, language) and any(map(str.isalpha, line.text))


def translated(scene: Scene, language: str) -> Scene:
    """A copy in that language. An untranslated line keeps its words, and states their own language."""
    copy = scene.model_copy(deep=True, update={"language": language})
    for line in copy.lines:
        if text := translation(line, language):
            line.lettering = line.lettering or (line.read_as or line).text if line.box else line.lettering
            line.text, line.language, line.words = text, None, []
        elif is_untranslated(scene, line, language):
            line.language = line.language or scene.language or "und"
        else:
            line.language = None
    for panel in copy.panels:
        panel.description = panel.translations.get(language) or panel.description
    return copy


def as_reworded(scene: Scene) -> Scene:
    """The scene under the language that it is now in, where a person has typed another over its lines."""
    reworded = [line for line in scene.lines if _is_reworded(line)]
    language = language_read(" ".join(line.text for line in reworded)) if reworded else None
    if language in (None, scene.language) or "language" in scene.corrected:
        return scene
    scene, ids = scene.model_copy(deep=True), {line.id for line in reworded}
    spoken = {
        line.id: language if line.id in ids else line.language or scene.language for line in scene.lines
    }
    if 2 * sum(len(line.text) for line in reworded) > sum(len(line.text) for line in scene.dialogue):
        scene.language = language
    for line in scene.lines:
        line.language = None if spoken[line.id] == scene.language else spoken[line.id]
    return scene


def _is_reworded(line: Line) -> bool:
    if "language" in line.corrected or not (line.generated or "text" in line.corrected):
        return False
    read = line.read_as or line.replaced
    return not read or is_unlike(read.text, line.text)


def is_unlike(text: str, other: str) -> bool:
    """Whether they are other words altogether, and not one text with its misreadings mended."""
    return fuzz.ratio(fold(text), fold(other)) < _REWORDED_BELOW


def untranslated(scenes: Iterable[Scene], language: str) -> Iterator[str]:
    """Each line and description that is not in that language yet."""
    for scene in scenes:
        for line in scene.lines:
            if is_untranslated(scene, line, language):
                yield f"{place(scene, line)} {quoted(line.text)}"
        for number, panel in enumerate(scene.panels, 1):
            if panel.description and not panel.translations.get(language) and scene.language != language:
                yield f"{place(scene)}, the description of panel {number}"
        if scene.unread:
            yield f"{place(scene)}, what was found there and could not be read"


def outdated(scenes: Iterable[Scene], language: str) -> Iterator[str]:
    """Each line that was changed after it was translated."""
    for scene in scenes:
        for line in scene.lines:
            if language in line.outdated and translation(line, language):
                yield f"{place(scene, line)} {quoted(line.text)}"


def quoted(text: str, longest: int = 40) -> str:
    text = re.sub(r"\s+", " ", text)
    return f"“{text[: longest - 1]}…”" if len(text) > longest else f"“{text}”"
