"""Assigning each of a transcript's descriptions to a panel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from emanata.comic.transcripts import Utterance


@dataclass
class _TranscriptPanel:
    """What a transcript gives as one panel: descriptions, and the panels in which its lines were found."""

    texts: list[str] = field(default_factory=list)
    panels: list[int] = field(default_factory=list)
    paragraph: int = 0

    @property
    def panel(self) -> int:
        return self.panels[0]


def panel_descriptions(
    items: Sequence[tuple[Utterance, int | None]], panels: int
) -> tuple[dict[int, str], int]:
    """Each panel's description, and how many fit none. `items` pair utterances with their panels."""
    headed = any(one.panel is not None for one, _ in items)
    blocks = _headed(items) if headed else _unheaded(items)
    texts: dict[int, list[str]] = {}
    lost, before, waiting = 0, None, list[_TranscriptPanel]()
    for block in [*blocks, _TranscriptPanel(panels=[panels])]:
        if not block.panels:
            waiting.append(block)
            continue
        for silent, panel in zip(waiting, _between(waiting, before, block, panels), strict=True):
            if panel is None:
                lost += bool(silent.texts)
            else:
                texts.setdefault(panel, []).extend(silent.texts)
        texts.setdefault(block.panel, []).extend(block.texts)
        before, waiting = block, []
    return {panel: " ".join(map(_sentence, parts)) for panel, parts in texts.items() if parts}, lost


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("." if text[-1].isalnum() else "")


def _headed(items: Sequence[tuple[Utterance, int | None]]) -> list[_TranscriptPanel]:
    """A block for each heading. Headings count drawn panels, which the detector may join or part."""
    blocks: list[_TranscriptPanel] = []
    for (_, number), group in groupby(items, lambda item: (item[0].section, item[0].panel)):
        under = list(group)
        found = Counter(panel for _, panel in under if panel is not None)
        texts = [one.text for one, _ in under if one.describes and number is not None]
        if found or number is not None:
            blocks.append(
                _TranscriptPanel(texts, [panel for panel, _ in found.most_common(1)], -1 - len(blocks))
            )
    return blocks


def _unheaded(items: Sequence[tuple[Utterance, int | None]]) -> list[_TranscriptPanel]:
    """A description goes with the lines after it, unless it closes the paragraph of the lines before."""
    blocks = [_TranscriptPanel(paragraph=-1)]
    for one, panel in items:
        last = blocks[-1]
        if one.describes:
            blocks.append(_TranscriptPanel([one.text], paragraph=one.paragraph))
        elif panel is not None:
            closes = len(blocks) > 1 and blocks[-2].paragraph == last.paragraph != one.paragraph
            if closes and not last.panels:
                blocks.append(last := _TranscriptPanel())
            last.panels.append(panel)
            last.paragraph = one.paragraph
    return [block for block in blocks if block.texts or block.panels]


def _between(
    silent: list[_TranscriptPanel], before: _TranscriptPanel | None, after: _TranscriptPanel, panels: int
) -> Sequence[int | None]:
    """Panels for blocks without lettering, from those that their neighbours leave free."""
    previous = before.panels[-1] if before else -1
    free = range(previous + 1, after.panel)
    if len(free) == len(silent):
        return free
    if len(free) == 1:
        return [free[0]] * len(silent)
    if not free and panels:
        opens = [not before or before.paragraph != one.paragraph == after.paragraph for one in silent]
        return [after.panel if it_opens else previous for it_opens in opens]
    if len(silent) == 1 and not before and panels:  # it sets the scene
        return [0]
    return [None] * len(silent)
