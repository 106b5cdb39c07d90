"""Two scripts into one: which scenes stay and in what order, their ids, the cast and the speakers' names."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from emanata.project.edition import Edition
from emanata.project.edits import ORDER
from emanata.project.fields import SceneMerge
from emanata.project.identity import identities, pair_scenes
from emanata.project.marks import owned
from emanata.project.pairing import Pairs, interleave
from emanata.project.voices import number_voices
from emanata.script import Scene, Script
from emanata.script.names import unique


@dataclass
class Outcome:
    """A merged script, and what a person should be told about it."""

    script: Script
    named: list[Scene] = field(default_factory=list)
    """Its scenes that are from the sources of this run."""
    left: list[Scene] = field(default_factory=list)
    """Scenes that were held and are no longer. They have no lines."""
    kept: list[Scene] = field(default_factory=list)
    """Scenes that stay only for their corrections."""
    untranscribed: list[Scene] = field(default_factory=list)
    """Scenes that had a transcript, and were now read without one."""
    removed: list[Scene] = field(default_factory=list)
    """Scenes that were read and stay out, as a person removed them."""
    conflicts: list[Scene] = field(default_factory=list)
    """Scenes in which one field was set in two ways."""


@dataclass(eq=False)
class _SceneSlot:
    scene: Scene
    held: int | None = None
    new: int | None = None
    """Where the two scripts have it."""


@dataclass
class Merge:
    """The scenes of `new`, with the work that `held` has on them. Other held scenes stay if corrected."""

    held: Edition
    new: Script
    base: Edition | None = None
    """A state from which both grew."""
    add: bool = False
    """Held scenes stay unless their source was read again."""
    only_changes: bool = False
    """`new` names no sources, and only what changed from `base` to it is done to `held`."""
    failed: Collection[Path] = ()
    """Sources that could not be read, and whose held scenes stay."""
    later: Collection[str] = ()
    """The scenes of `new` whose edits win over the held ones."""

    def result(self) -> Outcome:
        held, new = self.held, self.new
        self._outcome, self._old, self._now = Outcome(new), identities(held.scenes()), identities(new.scenes)
        self._failed = {str(path.resolve()) for path in self.failed}
        self._removed = {(one.file, one.digest) for one in held.head.removed.values()}
        self._read, self._holds = ({one.source for one in side} for side in (self._now, self._old))
        pairs = pair_scenes(
            self._old, self._now, lambda then, at: (held.scene(then), new.scenes[at]), self.add
        )
        self._new_in_base, self._held_in_base = self._in_base(pairs)
        theirs = [slot for at in range(len(new.scenes)) if (slot := self._from_new(at, pairs.get(at)))]
        paired = {slot.held: slot for slot in theirs}
        ours = [slot for at in range(len(self._old)) if (slot := paired.get(at) or self._from_held(at))]
        self._outcome.named = [slot.scene for slot in theirs]
        script = self._outcome.script = self._head()
        script.scenes = [slot.scene for slot in self._order(ours, theirs)]
        established = [slot.scene for slot in dict.fromkeys(ours + theirs)]
        first = [
            slot.scene for slot in dict.fromkeys(ours + theirs if self.add or self.base else theirs + ours)
        ]
        _name_scenes(sorted(first, key=lambda scene: scene.gone))
        number_voices(established, script.cast)
        for line in script.lines() if script.renamed else ():
            if line.speaker and "speaker" not in owned(line):
                line.speaker = script.renamed.get(line.speaker, line.speaker)
        return self._outcome

    def _in_base(self, pairs: Pairs) -> tuple[Pairs, Pairs]:
        if (base := self.base) is None:
            return {}, {}
        if base.revision == self.held.revision:
            return pairs, {at: at for at in range(len(self._old))}
        then = identities(base.scenes())
        return (
            pair_scenes(then, self._now, lambda one, at: (base.scene(one), self.new.scenes[at])),
            pair_scenes(then, self._old, lambda one, at: (base.scene(one), self.held.scene(at))),
        )

    def _before(self, index: int | None) -> Scene | None:
        return None if self.base is None or index is None else self.base.scene(index)

    def _from_new(self, at: int, then: int | None) -> _SceneSlot | None:
        scene, before = self.new.scenes[at], self._before(self._new_in_base.get(at))
        if then is not None:
            return _SceneSlot(self._merged(self.held.scene(then), scene, before), then, at)
        if (scene.source.name, scene.digest) in self._removed:
            self._outcome.removed.append(scene)
            return None
        is_held_source = self._now[at].source in self._holds
        if before and (self.only_changes or is_held_source):  # it has left the held script since
            scene.gone |= is_held_source
            return _SceneSlot(scene, new=at) if _is_edited(scene, before) else None
        return _SceneSlot(scene, new=at)

    def _from_held(self, at: int) -> _SceneSlot | None:
        scene, source = self.held.scene(at), self._old[at].source
        before, is_read = self._before(self._held_in_base.get(at)), source in self._read
        if self.only_changes:
            stays = before is None or _is_edited(scene, before)
        elif (self.base and is_read and not before) or (self.add and not is_read) or source in self._failed:
            stays = True
        elif stays := scene.is_corrected:
            scene.gone |= (is_read and not self.base) or not scene.source.exists()
            self._outcome.kept.append(scene)
        else:
            self._outcome.left.append(scene.model_copy(update={"lines": [], "regions": [], "panels": []}))
        return _SceneSlot(scene, held=at) if stays else None

    def _merged(self, held: Scene, new: Scene, before: Scene | None) -> Scene:
        if new in (held, before):
            return new if new == held else held
        work = SceneMerge(held, new, before, new.id in self.later or held.copied)
        scene = work.result()
        if work.conflicts and not held.copied:
            self._outcome.conflicts.append(scene)
        if held.transcripts and not scene.transcripts:
            self._outcome.untranscribed.append(scene)
        return scene

    def _order(self, ours: list[_SceneSlot], theirs: list[_SceneSlot]) -> list[_SceneSlot]:
        if self.base:
            order = [self._new_in_base[at] for at in sorted(self._new_in_base)]
            keeps_order = order == sorted(order)
        else:
            keeps_order = ORDER in self.held.head.corrected and ORDER not in self.new.corrected
        if keeps_order:
            return interleave(ours, theirs)
        if self.add:  # those that were read again share their old places, in their new order
            again = (slot for slot in theirs if slot.held is not None)
            return interleave([slot if slot.new is None else next(again) for slot in ours], theirs)
        return interleave(theirs, ours)

    def _head(self) -> Script:
        """A script with no scenes. Characters that a person edited win over those that were given."""
        held, new, base = self.held.head, self.new, self.base.head if self.base else None
        known = base.renamed if base else {}
        renamed = held.renamed | {old: name for old, name in new.renamed.items() if known.get(old) != name}
        given = {renamed[name]: one for name, one in new.cast.items() if name in renamed}
        given |= {name: one for name, one in new.cast.items() if name not in renamed}
        keeps_cast = self.add or not given
        cast = {}
        for name in dict.fromkeys([*held.cast, *given] if keeps_cast or base else [*given, *held.cast]):
            mark, mine, theirs = f"cast.{name}", held.cast.get(name), given.get(name)
            if (base and theirs == base.cast.get(name)) or (
                mark in held.corrected and mark not in new.corrected
            ):
                theirs = mine
            elif keeps_cast and not base:
                theirs = theirs or mine
            if theirs:
                cast[name] = theirs
        marks = list(dict.fromkeys(held.corrected + new.corrected))
        warnings = held.warnings if base and new.warnings == base.warnings else new.warnings
        script = Script(scenes=[], cast=cast, renamed=renamed, corrected=marks, warnings=warnings)
        script.title = held.title if base and new.title == base.title else new.title or held.title
        script.removed = new.removed if base and new.removed != base.removed else held.removed
        return script


def _is_edited(scene: Scene, before: Scene) -> bool:
    def work(one: Scene) -> object:
        fields = [getattr(one, name, None) for name in one.corrected if name != "lines"]
        return [values for line in one.lines if (values := owned(line))], one.removed, fields

    return scene.is_corrected and work(scene) != work(before)


def _name_scenes(scenes: list[Scene]) -> None:
    """The first to claim an id keeps it. A namesake from another folder takes that folder's name too."""
    taken: set[str] = set()
    waiting = []
    for scene in scenes:
        if scene.id.casefold() in taken:
            waiting.append(scene)
        taken.add(scene.id.casefold())
    for scene in waiting:
        scene.id = unique(
            f"{scene.id}-old" if scene.gone else f"{scene.source.parent.name}-{scene.id}", taken
        )
