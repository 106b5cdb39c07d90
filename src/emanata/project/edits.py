"""Finding a person's edits in a whole script: one saved by an editor, or one changed by a program."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from emanata.errors import InputError
from emanata.project.edition import Edition
from emanata.project.marks import ALL, add_marks, earlier_lines, mark_scene
from emanata.project.pairing import pair_equal
from emanata.script import Cast, Character, Scene, Script
from emanata.script.names import is_unnamed

ORDER = "order"


def mark_edition(saved: Edition, start: Edition | None, new_is_theirs: bool) -> Edition:
    """`saved` with its edits since `start` marked. Scenes that `start` lacks may be a person's work."""
    start, kept = start or Edition(saved.path), set(saved.texts)
    written = set(start.texts) if start.texts or new_is_theirs else kept  # else no scene can get a mark
    changed = {index: saved.scene(index) for index, text in enumerate(saved.texts) if text not in written}
    for name, times in Counter(saved.ids).items():
        if times > 1:
            raise InputError(saved.path, f"{times} scenes have the id {name!r}")
    scenes = list(changed.values())
    before = [start.scene(index) for index, text in enumerate(start.texts) if text not in kept]
    keys: list[Callable[[Scene], Hashable]] = [
        lambda one: (one.id, one.digest),
        lambda one: one.digest,
        lambda one: (one.id, one.source),
    ]
    pairs = pair_equal(before, scenes, keys)
    for index, scene in enumerate(scenes):
        if index in pairs:
            mark_scene(scene, before[pairs[index]])
        elif new_is_theirs:
            add_marks(scene, [ALL])
    head = saved.head.model_copy(deep=True)
    for name in dict.fromkeys([*head.cast, *start.head.cast]) if new_is_theirs or start.texts else ():
        if _portable(head.cast.get(name)) != _portable(start.head.cast.get(name)):
            add_marks(head, [f"cast.{name}"])
    mark_order(head, saved.ids, start.ids)
    others = (saved.scene(index) for index in range(len(saved.texts)) if index not in changed)
    _note_renames(head, [(scenes[now], before[then]) for now, then in pairs.items()], others)
    return saved.with_scenes(changed, head)


def mark_memory_edits(script: Script) -> set[str]:
    """Mark what a program changed since Emanata handed the script over. Returns ids and cast marks."""
    edited = {f"cast.{name}" for name, one in script.cast.items() if one.before_edits()}
    add_marks(script, sorted(edited))
    edits = []
    for index, scene in enumerate(script.scenes):
        if before := scene.before_edits():
            scene = script.scenes[index] = Scene.model_validate(scene.model_dump(warnings=False))
            edits.append((scene, before))
            if mark_scene(scene, before):
                edited.add(scene.id)
    _note_renames(script, edits, (scene for scene in script.scenes if scene.id not in edited))
    return edited


def mark_order(head: Script, ids: Sequence[str], before: Sequence[str]) -> None:
    both = set(ids) & set(before)
    if [one for one in ids if one in both] != [one for one in before if one in both]:
        add_marks(head, [ORDER])


def give_cast(script: Script, cast: Cast) -> None:
    """Add characters to a script. One that a person has edited there stays as it is."""
    script.cast |= {name: one for name, one in cast.items() if f"cast.{name}" not in script.corrected}


def with_rename(renamed: dict[str, str], old: str, new: str) -> dict[str, str]:
    """`renamed` after `old` becomes `new`. Earlier names of `old` follow, and a rename back cancels out."""
    names = {one: new if name == old else name for one, name in renamed.items()} | {old: new}
    return {one: name for one, name in names.items() if one != new and not is_unnamed(one)}


def _note_renames(head: Script, edits: Iterable[tuple[Scene, Scene]], others: Iterable[Scene]) -> None:
    """Record a rename where all of a speaker's lines, and more than one, were given the same new name."""
    became: dict[str | None, list[str | None]] = defaultdict(list)
    for scene, before in edits:
        earlier = earlier_lines(scene, before)
        for line in scene.lines:
            if line.id in earlier:
                became[earlier[line.id].speaker].append(line.speaker)
    renames = {old: new[0] for old, new in became.items() if len(new) > 1 and len(set(new)) == 1}
    renames = {old: new for old, new in renames.items() if new not in became}
    elsewhere = {line.speaker for scene in others for line in scene.lines} if renames else set()
    for old, new in renames.items():
        if old and new and not {old, new} & elsewhere:
            head.renamed = with_rename(head.renamed, old, new)


def _portable(character: Character | None) -> object:
    """A character without its pictures' folders, which differ between copies of a script."""
    return character and (character.aliases, character.facts, [path.name for path in character.pictures])
