"""Carrying out changes, on copies of the script's head and of the scenes that they touch."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from emanata import cache
from emanata.errors import EmanataError, InputError
from emanata.files import write_text
from emanata.project import cutting, marks
from emanata.project.changes import (
    SCENE_FIELDS,
    SCRIPT_FIELDS,
    Change,
    Conflict,
    complete,
    label_name,
    labelling,
    same,
)
from emanata.project.edition import Edition
from emanata.project.edits import ORDER
from emanata.project.identity import identify
from emanata.script import Scene, Script, storage
from emanata.script.model import with_label_marks
from emanata.script.names import unique

Data = dict[str, Any]


class Draft:
    def __init__(self, edition: Edition, removed: Path) -> None:
        """`removed` is the folder that keeps the scenes which are taken out, with their corrections."""
        self._head, self._path, self._removed = edition.head.model_dump(mode="json"), edition.path, removed
        self._ids, self._texts = list(edition.ids), dict(zip(edition.ids, edition.texts, strict=True))
        self._scenes: dict[str, Data] = {}
        self._described: set[str] = set()
        self._vouched: set[tuple[str, str]] = set()  # lines whose changes say which translations hold

    def current(self, change: Change) -> Any:
        if change.field == "character":
            return self._head["cast"].get(change.id)
        if change.field == "place":
            is_out = change.id in self._head["removed"] or change.scene not in self._ids
            return None if is_out else self._ids.index(change.scene)
        if _is_of_script(change):
            return self._head[change.field]
        scene = self._scene(change)
        if change.field == "order":
            return [line["id"] for line in scene["lines"]]
        if change.field == "panel_words":
            return complete(change.field, _panel(scene, change))
        if change.field == "line":
            return _line(scene, change.id)
        return _owner(scene, change)[change.field]

    def apply(self, change: Change) -> Change:
        """Make a change, and return the one that undoes it."""
        if name := label_name(change.field):
            return _label(_owner(self._scene(change), change), name, change)
        current, after = self.current(change), complete(change.field, change.after)
        if not (same(change.field, current, change.before) or same(change.field, current, after)):
            if change.field == "feeling" and not change.corrected and change.before is None:
                return change.model_copy(update={"before": current, "after": current})  # scored anew since
            raise Conflict(change, current)
        before = current if same(change.field, current, change.before) else change.before
        undo = change.model_copy(update={"before": after, "after": before})
        if change.field == "character":
            cast = self._head["cast"] | {change.id: after}
            self._head["cast"] = {name: one for name, one in cast.items() if one is not None}
            _mark(self._head, f"cast.{change.id}", change, undo)
        elif change.field == "place":
            self._place(change, current, after, undo)
        elif _is_of_script(change):
            self._head[change.field] = after
        elif change.field == "outdated":
            _owner(self._scene(change), change)[change.field] = after
            self._vouched.add((change.scene, change.id))
        else:
            scene = self._scene(change)
            if change.field == "line" and current:
                undo.index = scene["lines"].index(current)
            if change.field == "panel_words":
                self._described.add(change.scene)
            _mark(*_set(scene, change, after), change, undo)
        return undo

    def consequences(self, changes: Sequence[Change]) -> Iterator[Change]:
        """What follows from new times, unless `changes` see to it themselves. Apply each as it comes."""
        given = {(one.scene, "" if one.field == "order" else one.id, one.field) for one in changes}
        retimed = dict.fromkeys((one.scene, one.id) for one in changes if one.field in ("start", "end"))
        for scene_id, line_id in retimed:
            data = self._scenes[scene_id]
            if data["kind"] == "recording" and (line := _line(data, line_id)):
                cutting.check_times(line["start"], line["end"], self._held(scene_id))
                found = cutting.following_times(Scene.model_validate(data), line_id)
                yield from (one for one in found if (scene_id, one.id, one.field) not in given)

    def finish(self) -> tuple[Edition, list[Change]]:
        """The changed script, and the changes that give back what went as a result of them."""
        undo: list[Change] = []
        for scene_id in self._scenes.keys() & self._ids:
            scene = Scene.model_validate(self._scenes[scene_id])
            undo += self._settle(scene)
            self._texts[scene_id] = storage.dump(scene, self._path)
        texts = [self._texts[one] for one in self._ids]
        return Edition(self._path, Script.model_validate(self._head), texts, self._ids), undo

    def _settle(self, scene: Scene) -> Iterator[Change]:
        stated = scene.model_copy(deep=True)
        marks.settle(scene, self._held(scene.id))
        if scene.id in self._described:  # the change says who wrote it, so that an undo restores a draft
            scene.panels, scene.corrected = stated.panels, stated.corrected
        if scene.unread != stated.unread:
            yield Change(
                field="unread",
                scene=scene.id,
                before=scene.unread,
                after=stated.unread,
                corrected="unread" in scene.corrected,
            )
        for line, was in zip(scene.lines, stated.lines, strict=True):
            if (scene.id, line.id) in self._vouched:
                line.outdated = was.outdated
            for name in was.labels.keys() - line.labels.keys():
                yield labelling(scene, line, name, was.labels[name], is_mark=False)
            for name in ("feeling", "outdated"):
                if getattr(line, name) != getattr(was, name):
                    yield Change(
                        field=name,
                        scene=scene.id,
                        id=line.id,
                        before=getattr(line, name),
                        after=getattr(was, name),
                        corrected=name in line.corrected,
                        labels=[mark for mark in line.corrected if mark.startswith(f"{name}.")],
                    )

    def _place(self, change: Change, current: int | None, after: int | None, undo: Change) -> None:
        if current == after:
            return
        if current is None:
            undo.scene, undo.id = self._put_back(change), ""
        else:
            del self._ids[current]
        if after is None:
            undo.id = self._take_out(change.scene)
            return
        self._ids.insert(after, undo.scene)
        undo.before = self._ids.index(undo.scene)
        if current is not None:
            _mark(self._head, ORDER, change, undo)

    def _take_out(self, scene_id: str) -> str:
        scene = self._held(scene_id)
        if scene.digest is None:  # version 1 kept none, and a fresh reading is known by it
            with suppress(InputError, OSError):
                identify(scene)
        key = cache.key(scene.id, scene.source.name, scene.digest)[:12]
        write_text(self._removed / f"{key}.json", self._texts[scene_id])
        self._head["removed"][key] = {"id": scene.id, "file": scene.source.name, "digest": scene.digest}
        return key

    def _put_back(self, change: Change) -> str:
        path = self._removed / f"{change.id}.json"
        if change.id not in self._head["removed"] or not (change.id.isalnum() and path.is_file()):
            raise Conflict(change, None, gone=True)
        del self._head["removed"][change.id]
        scene = storage.parse(Scene, path.read_text("utf-8"), self._path, 0)
        if (free := unique(scene.id, {one.casefold() for one in self._ids})) != scene.id:
            scene.id, scene.masked = free, None  # the cleaned page of that name is another's now
        self._texts[scene.id] = storage.dump(scene, self._path)
        return scene.id

    def _held(self, scene_id: str) -> Scene:
        return storage.parse(Scene, self._texts[scene_id], self._path, 0)

    def _scene(self, change: Change) -> Data:
        if change.scene not in self._ids:
            raise Conflict(change, None, gone=True)
        if change.scene not in self._scenes:
            self._scenes[change.scene] = self._held(change.scene).model_dump(mode="json")
        return self._scenes[change.scene]


def _is_of_script(change: Change) -> bool:
    return change.field in SCRIPT_FIELDS and not (change.scene and change.field in SCENE_FIELDS)


def _mark(owner: Data, name: str, change: Change, undo: Change) -> None:
    own = [mark for mark in owner["corrected"] if mark == name or mark.startswith(f"{name}.")]
    if name == "panels":  # where they are is marked apart from what is said of them
        own = [mark for mark in own if mark == name]
    undo.corrected, undo.labels = name in own, [mark for mark in own if mark != name]
    wanted = [name, *change.labels] * change.corrected
    kept = [mark for mark in owner["corrected"] if mark in wanted or mark not in own]
    owner["corrected"] = list(dict.fromkeys(kept + wanted))


def _label(line: Data, name: str, change: Change) -> Change:
    """Set one label of a line, and return the change that undoes it. Only a mark can be in conflict."""
    marked = [one for one in line["labels"] if f"labels.{one}" in line["corrected"]]
    current, after = line["labels"].get(name), complete(change.field, change.after)
    seen = [one["value"] for one in (complete(change.field, change.before), after) if one]
    if name in marked and current["value"] not in seen:
        raise Conflict(change, current)
    undo = change.model_copy(update={"before": after, "after": current, "corrected": name in marked})
    line["labels"] = {key: one for key, one in (line["labels"] | {name: after}).items() if one}
    marked = [one for one in marked if one != name] + [name] * bool(after and change.corrected)
    line["corrected"] = with_label_marks(line["corrected"], marked)
    return undo


def _set(scene: Data, change: Change, value: Any) -> tuple[Data, str]:
    """Returns the record and the field that are to be marked."""
    if change.field == "line":
        if value and value["id"] != change.id:
            raise EmanataError("A line cannot take another's id.")
        others = [line for line in scene["lines"] if line["id"] != change.id]
        scene["lines"] = others[: change.index] + ([value] if value else []) + others[change.index :]
        return scene, "lines"
    if change.field == "order":
        if sorted(value) != sorted(line["id"] for line in scene["lines"]):
            raise EmanataError("A new order must hold each line once.")
        scene["lines"].sort(key=lambda line: value.index(line["id"]))
        return scene, "lines"
    if change.field == "panel_words":
        _panel(scene, change).update(value)
        return scene, "panels.description"
    if change.field == "panels" and (scene["kind"] != "comic" or any(panel["image"] for panel in value)):
        raise EmanataError("Only the panels of a comic can be changed.")
    owner = _owner(scene, change)
    owner[change.field] = value
    return owner, change.field


def _owner(scene: Data, change: Change) -> Data:
    if change.field in SCENE_FIELDS:
        return scene
    if (line := _line(scene, change.id)) is None:
        raise Conflict(change, None, gone=True)
    return line


def _panel(scene: Data, change: Change) -> Data:
    if change.index >= len(scene["panels"]):
        raise Conflict(change, None, gone=True)
    panel: Data = scene["panels"][change.index]
    return panel


def _line(scene: Data, line_id: str) -> Data | None:
    return next((line for line in scene["lines"] if line["id"] == line_id), None)
