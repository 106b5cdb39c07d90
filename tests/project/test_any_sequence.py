"""Random sequences of habits against a plain model: no value of a person's is lost or lands elsewhere."""

import copy
import os
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import emanata
from emanata import InputError, Line
from emanata.project import Project
from emanata.project.changes import Change
from tests.project import comics
from tests.project.comics import page_in, row_of, sentiment_of

ANY = st.integers(0, 99)
FIELDS = st.sampled_from(["text", "speaker"])


class Killed(BaseException):
    pass


def pick(items, number):
    return items[number % len(items)]


class Habits(RuleBasedStateMachine):
    """The model is what a person set, by page and row, and which rows they deleted."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir="."))
        self.folder, self.out = self.root / "pages", self.root / "out"
        self.tokens, self.numbers = (f"token {n}" for n in count()), count(4)
        self.book, self.loose = [1, 2], {3: ("a.png", 1)}
        self.values, self.deleted, self.models = {}, set(), {}
        self.folder.mkdir()
        self.lay_out()
        emanata.read(self.folder, self.out)

    def teardown(self):
        shutil.rmtree(self.root)

    def lay_out(self, transcribed=()):
        transcribed = {*transcribed, *(int(path.read_text()) for path in self.folder.glob("*.txt"))}
        shutil.rmtree(self.folder)
        for page, (name, scale) in self.loose.items():
            comics.draw(self.folder / name, page, scale)
            if page in transcribed:
                (self.folder / name).with_suffix(".txt").write_text(str(page))
        comics.bind(self.folder / "book.cbz", *self.book)

    def lines(self):
        """Each line that has a row, under its page and row. Only the reader knows a page by its picture."""
        script = Project(self.out).read().script()
        return [
            ((self.page_of(scene), row_of(scene, line)), scene, line)
            for scene in script.scenes
            for line in scene.lines
            if line.box
        ]

    def page_of(self, scene):
        return self.digests.setdefault(scene.digest, scene.masked and page_in(scene.masked))

    digests = {}  # noqa: RUF012

    def by_hand(self, scene, line, change):
        def apply(data):
            (found,) = (one for one in data["scenes"] if one["id"] == scene.id)
            change(found["lines"], next(one for one in found["lines"] if one["id"] == line.id))

        Project(self.out).change([])  # the editor shows the file as it is now
        comics.edit(self.out, apply)

    @rule(which=ANY, field=FIELDS, in_studio=st.booleans())
    def correct(self, which, field, in_studio):
        key, scene, line = pick(self.lines(), which)
        self.values[(*key, field)] = token = next(self.tokens)
        if in_studio:
            where = {"scene": scene.id, "id": line.id, "field": field}
            Project(self.out).change([Change(**where, before=getattr(line, field), after=token)])
        else:
            self.by_hand(scene, line, lambda lines, one: one.update({field: token}))

    @rule(which=ANY, field=FIELDS, better=st.booleans())
    def correct_in_an_editor_left_open(self, which, field, better):
        key, scene, line = pick(self.lines(), which)
        self.values[(*key, field)] = token = next(self.tokens)
        before = Project(self.out).change([]) or (self.out / "script.json").read_text()
        self.by_hand(scene, line, lambda lines, one: one.update({field: token}))
        edited = (self.out / "script.json").read_text()
        (self.out / "script.json").write_text(before)
        self.remember(without=(*key, field), line=line)
        emanata.feel(self.folder, self.out, rtl=better)
        self.remember(without=(*key, field), line=line)
        (self.out / "script.json").write_text(edited)

    def remember(self, without=None, line=None):
        values = dict(self.values)
        if without:
            old = getattr(line, without[2])
            values |= {without: old}
            if not (old or "").startswith("token"):
                del values[without]
        self.models[Project(self.out).read().revision] = copy.deepcopy((values, self.deleted))

    @precondition(lambda self: len(self.deleted) < 2)
    @rule(which=ANY)
    def delete_a_line(self, which):
        key, scene, line = pick(self.lines(), which)
        self.by_hand(scene, line, list.remove)
        self.deleted.add(key)
        self.values = {place: value for place, value in self.values.items() if place[:2] != key}

    @rule(where=ANY)
    def insert_a_page(self, where):
        self.book.insert(where % (len(self.book) + 1), next(self.numbers))
        self.lay_out()

    @precondition(lambda self: len(self.book) > 1)
    @rule(which=ANY, name=st.none() | st.sampled_from(["b.png", "c.png"]))
    def take_a_page_out(self, which, name):
        page = self.book.pop(which % len(self.book))
        if name and name not in dict(self.loose.values()):
            self.loose[page] = (name, 1)
        self.lay_out()

    @rule(which=ANY, name=st.sampled_from(["a.png", "b.png", "z.png"]), scale=st.sampled_from([1, 1, 2]))
    def rename_or_rescan(self, which, name, scale):
        page = pick(list(self.loose), which)
        for other, (taken, its_scale) in self.loose.items():
            if taken == name:
                self.loose[other] = (self.loose[page][0], its_scale)
        self.loose[page] = (name, scale)
        self.lay_out()

    @rule()
    def move_the_pages(self):
        self.folder = self.folder.rename(self.root / f"pages{next(self.numbers)}")

    @rule(which=ANY)
    def supply_a_transcript(self, which):
        self.lay_out(transcribed=[pick(list(self.loose), which)])

    @rule(stage=st.sampled_from([emanata.read, emanata.feel]), better=st.booleans())
    def read(self, stage, better):
        scenes = stage(self.folder, self.out, rtl=better).scenes
        assert sorted(self.page_of(one) for one in scenes if not one.gone) == sorted(
            [*self.book, *self.loose]
        )
        assert all(page_in(one.masked) == self.page_of(one) for one in scenes if not one.gone)
        assert not {self.page_of(one) for one in scenes if one.gone} & {*self.book, *self.loose}

    @rule(which=ANY)
    def write(self, which):
        key, scene, line = pick(self.lines(), which)
        if "text" in line.corrected and not line.generated:
            return
        written = Line(id="", text=next(self.tokens), speaker=next(self.tokens), generated=True)
        with patch("emanata.writer.write_lines", lambda *_, **__: [written]):
            place = {"scene": scene.id, "after": scene.lines.index(line), "into": self.out, "replace": True}
            emanata.write(self.out, "Ada", endpoint="http://127.0.0.1:9", pictures=False, **place)
        self.values |= {(*key, "text"): written.text, (*key, "speaker"): written.speaker}

    @rule()
    def undo(self):
        with suppress(InputError):
            self.values, self.deleted = self.model_of(emanata.undo(self.out))

    def model_of(self, script):
        """A scene that comes back may have got a new clean page, and so the script a new revision."""
        said = [(line.speaker, line.text) for line in script.lines()]
        return copy.deepcopy(self.models.get(script.revision) or self.models[str(said)])

    @rule(writes=st.integers(0, 12), better=st.booleans())
    def kill(self, writes, better):
        def replace(*paths, real=os.replace):
            if next(done) >= writes:
                raise Killed
            real(*paths)

        done = count()
        with patch("os.replace", replace), suppress(Killed):
            emanata.feel(self.folder, self.out, rtl=better)

    @invariant()
    def every_value_is_on_its_line_and_no_other(self):
        lines = self.lines()
        found = [
            ((*key, field), value)
            for key, _, line in lines
            for field in ("text", "speaker")
            if (value := getattr(line, field) or "").startswith("token")
        ]
        assert sorted(found) == sorted(self.values.items())
        assert not self.deleted & {key for key, _, _ in lines}
        assert all(line.feeling.sentiment == sentiment_of(line.text) for *_, line in lines if line.feeling)
        self.remember()
        said = [(line.speaker, line.text) for line in Project(self.out).read().script().lines()]
        self.models[str(said)] = copy.deepcopy((self.values, self.deleted))


def test_no_sequence_of_habits_loses_or_misplaces_a_value(reads, monkeypatch):
    monkeypatch.setattr(
        "emanata.project.folder.write_report", lambda *_, **__: None
    )  # most of the time, otherwise
    examples = int(os.environ.get("EMANATA_SEQUENCES", 30))
    limits = settings(max_examples=examples, stateful_step_count=20, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(Habits, settings=limits)
