"""ELAN Annotation Format 3.0: a tier per speaker, with tiers of words and feelings under it."""

import mimetypes
from datetime import datetime
from xml.etree.ElementTree import Element

from emanata.export.destination import relative
from emanata.export.job import Job
from emanata.export.markup import child, xml_text
from emanata.export.tiers import TimedLine, speaker_tiers, timed_words
from emanata.files import write_text
from emanata.script import Scene
from emanata.script.doubts import sureness

_CONSTRAINTS = {
    "line": None,
    "shot": None,
    "words": "Included_In",
    "emotion": "Symbolic_Association",
    "sentiment": "Symbolic_Association",
    "confidence": "Symbolic_Association",
}
_SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def write(job: Job) -> None:
    (scene,) = job.script.scenes
    document = _Document(scene, relative(scene.source, job.out))
    for name, lines in speaker_tiers(scene):
        _add_lines(document, name, lines)
    shots = [(panel.start, panel.end) for panel in scene.panels]
    if times := [(start, end) for start, end in shots if start is not None and end and end > start]:
        tier = document.tier("Shots", "shot")
        for number, (start, end) in enumerate(times, 1):
            document.aligned(tier, round(1000 * start), round(1000 * end), str(number))
    write_text(job.out, document.finish())


def _add_lines(document: "_Document", name: str, lines: list[TimedLine]) -> None:
    parent = document.tier(name, "line")
    if lines[0][2].speaker:
        parent.set("PARTICIPANT", name)
    ids = [document.aligned(parent, start, end, line.text) for start, end, line in lines]
    if words := [word for item in lines for word in timed_words(*item)]:
        tier = document.tier("words", "words", parent)
        for word in words:
            document.aligned(tier, *word)
    if felt := [(at, line.feeling) for at, (*_, line) in zip(ids, lines, strict=True) if line.feeling]:
        emotions, sentiments = (document.tier(kind, kind, parent) for kind in ("emotion", "sentiment"))
        for at, feeling in felt:
            document.referring(emotions, at, feeling.top)
            document.referring(sentiments, at, f"{feeling.sentiment:z.2f}")
    # A tier of its own, so that the emotion tier keeps its seven values.
    confidences = [(at, line.top_confidence) for at, (*_, line) in zip(ids, lines, strict=True)]
    if known := [(at, confidence) for at, confidence in confidences if confidence is not None]:
        tier = document.tier("confidence", "confidence", parent)
        for at, confidence in known:
            document.referring(tier, at, sureness(confidence))


class _Document:
    def __init__(self, scene: Scene, media_path: str) -> None:
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        self._root = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
        self._header = child(self._root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
        child(
            self._header,
            "MEDIA_DESCRIPTOR",
            MEDIA_URL=scene.source.as_uri(),
            RELATIVE_MEDIA_URL=media_path if media_path.startswith("../") else f"./{media_path}",
            MIME_TYPE=mimetypes.guess_type(scene.source)[0] or ("video/*" if scene.size else "audio/*"),
        )
        self._slots = child(self._root, "TIME_ORDER")
        self._names: set[str] = set()
        self._count = 0

    def tier(self, name: str, kind: str, parent: Element | None = None) -> Element:
        tier = child(self._root, "TIER", LINGUISTIC_TYPE_REF=kind)
        if parent is not None:
            tier.attrib = parent.attrib | tier.attrib | {"PARENT_REF": parent.attrib["TIER_ID"]}
            name = f"{name}@{parent.attrib['TIER_ID']}"
        while name in self._names:
            name += "+"
        self._names.add(name)
        tier.set("TIER_ID", name)
        return tier

    def aligned(self, tier: Element, start: int, end: int, text: str) -> str:
        slots = {"TIME_SLOT_REF1": self._slot(start), "TIME_SLOT_REF2": self._slot(end)}
        return self._annotation(tier, "ALIGNABLE_ANNOTATION", slots, text)

    def referring(self, tier: Element, annotation: str, text: str) -> None:
        self._annotation(tier, "REF_ANNOTATION", {"ANNOTATION_REF": annotation}, text)

    def finish(self) -> str:
        child(self._header, "PROPERTY", str(self._count), NAME="lastUsedAnnotationId")
        self._slots[:] = sorted(self._slots, key=lambda slot: int(slot.attrib["TIME_VALUE"]))
        for kind, constraint in _CONSTRAINTS.items():
            alignable = str(constraint != "Symbolic_Association").lower()
            element = child(self._root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE=alignable)
            element.attrib |= {"CONSTRAINTS": constraint} if constraint else {}
        for constraint in dict.fromkeys(filter(None, _CONSTRAINTS.values())):
            child(self._root, "CONSTRAINT", STEREOTYPE=constraint, DESCRIPTION=constraint.replace("_", " "))
        return xml_text(self._root)

    def _slot(self, time: int) -> str:
        name = f"ts{len(self._slots) + 1}"
        child(self._slots, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time))
        return name

    def _annotation(self, tier: Element, tag: str, attributes: dict[str, str], text: str) -> str:
        self._count += 1
        name = f"a{self._count}"
        child(
            child(child(tier, "ANNOTATION"), tag, ANNOTATION_ID=name, **attributes), "ANNOTATION_VALUE", text
        )
        return name
