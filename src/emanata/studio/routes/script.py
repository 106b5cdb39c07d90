"""Reading, searching and correcting a book's script."""

from typing import Annotated, Any

from pydantic import BaseModel, NonNegativeInt, StringConstraints
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from emanata import api, cache
from emanata.project import cutting
from emanata.project.changes import Change, casting, known_name, renaming
from emanata.project.history import stamp
from emanata.script.doubts import is_weak
from emanata.script.languages import language_code
from emanata.studio.messages import for_the_page
from emanata.studio.naming import safe_name
from emanata.studio.outline import Outline, shown_warnings
from emanata.studio.project import StudioFolder
from emanata.studio.reading import imported_cast
from emanata.studio.routes.books import status_of
from emanata.studio.routes.common import (
    as_file,
    lettering_stamp,
    mended_lines,
    project_of,
    reply,
    scene_of,
    with_body,
)
from emanata.studio.search import find_lines

MOST_MATCHES = 200


class Changes(BaseModel):
    changes: list[Change]


class Renaming(BaseModel):
    old: str
    new: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Cut(BaseModel):
    scene: str
    line: str
    at: NonNegativeInt | None = None
    """The number of characters before the cursor."""
    time: float | None = None


def show_book(request: Request) -> Response:
    return reply(summary(request))


def show_scene(request: Request) -> Response:
    project, scene = project_of(request), scene_of(request)
    view = project.book.read()
    naming, names = view.has_names, dict(zip(view.edition.ids, view.names, strict=True))
    doubts = {row.id: doubt for row in Outline.of(scene).rows if (doubt := row.doubt_if(naming))}
    data = scene.model_dump(mode="json", exclude={"regions", "source", "masked"})
    # These go into the pictures' addresses, so that a browser can keep each until it changes.
    source = cache.key(scene.source, scene.page, stamp(scene.source))
    stamps = {"source": source, "lettering": lettering_stamp(project, scene)}
    shown: dict[str, Any] = {
        "file": scene.source.name,
        "name": names.get(scene.id, scene.id),
        "doubts": doubts,
        "weak": [line.id for line in scene.lines if is_weak(line.top_confidence)],
        "weak_labels": [
            (line.id, name)
            for line in scene.lines
            for name, one in line.guessed.items()
            if is_weak(one.confidence)
        ],
    }
    shown |= {"stamps": stamps, "mended": mended_lines(scene)}
    return reply(data | shown | {"messages": _messages(shown_warnings(scene), project)})


def search(request: Request) -> Response:
    query, view = request.query_params.get("q", "").strip(), project_of(request).book.read()
    found = find_lines(view.outlines, query)
    matches = [
        {"scene": index, "name": view.names[index], "line": row.id, "speaker": row.speaker, "text": row.text}
        for index, row in found[:MOST_MATCHES]
    ]
    return reply({"matches": matches, "total": len(found)})


def change(request: Request, body: Changes) -> Response:
    return changed(request, body.changes)


def split(request: Request, cut: Cut) -> Response:
    scene = project_of(request).book.read().scene(cut.scene)
    return changed(request, cutting.splitting(scene, cut.line, cut.at, cut.time))


def join(request: Request, cut: Cut) -> Response:
    return changed(request, cutting.joining_next(project_of(request).book.read().scene(cut.scene), cut.line))


def rename(request: Request, body: Renaming) -> Response:
    view = project_of(request).book.read()
    others = {name: one for name, one in view.cast.items() if name != body.old}
    new = known_name(body.new, others, view.speakers.keys() - {body.old})
    changes = renaming(body.old, new, view.cast, view.scenes_of(body.old), view.edition.head.renamed)
    return changed(request, [] if body.old == new else list(changes), name=new)


def undo(request: Request) -> Response:
    """One step back in the folder's history, which outlasts the tab and mends a broken hand edit."""
    action, _ = project_of(request).book.project.undo()
    return reply({"action": action, "book": summary(request)})


async def import_cast(request: Request) -> Response:
    name, content = safe_name(request.query_params.get("name", "")) or "cast", await request.body()
    return await run_in_threadpool(_import_cast, request, name, content)


def _import_cast(request: Request, name: str, content: bytes) -> Response:
    with as_file(name, content) as path:
        characters = imported_cast(path)
    view = project_of(request).book.read()
    return changed(request, list(casting(characters, view.cast, view.speakers)))


async def import_table(request: Request) -> Response:
    name, content = safe_name(request.query_params.get("name", "")) or "table.csv", await request.body()
    return await run_in_threadpool(_import_table, request, name, content)


def _import_table(request: Request, name: str, content: bytes) -> Response:
    project = project_of(request)
    with as_file(name, content) as path:
        imported = api.import_table(path, project.folder, language=request.query_params.get("language"))
    *details, totals = (for_the_page(one, project.folder) for one in imported.sentences())
    report = {"sentences": [totals, *details], "language": imported.language}
    return reply({"undo": [], "book": summary(request), **report})


def language(request: Request) -> Response:
    return reply({"code": language_code(request.query_params.get("name", ""))})


def changed(request: Request, changes: list[Change], **more: Any) -> Response:
    book = project_of(request).book
    undoing = book.change(changes) if changes or book.revision() else []
    return reply({"undo": undoing, "book": summary(request), **more})


def summary(request: Request) -> dict[str, Any]:
    """If the page says which revision it has, the reply's size does not grow with the book's."""
    project = project_of(request)
    view = project.book.read()
    head = view.edition.head
    return (
        status_of(project)
        | project.book.lists_since(view, request.headers.get("known-revision"))
        | {
            "revision": view.revision,
            "folder": str(project.folder),
            "own_title": head.title,
            "warnings": head.warnings,
            "messages": _messages(head.warnings, project),
            "overwritten": [],  # released; what an editor saves over is now put back without asking
        }
    )


def _messages(warnings: list[str], project: StudioFolder) -> dict[str, str]:
    return {warning: for_the_page(warning, project.folder) for warning in warnings}


ROUTES = [
    Route("/books/{book}", show_book),
    Route("/books/{book}/scenes/{scene:int}", show_scene),
    Route("/books/{book}/search", search),
    Route("/books/{book}/changes", with_body(Changes, change), methods=["POST"]),
    Route("/books/{book}/split", with_body(Cut, split), methods=["POST"]),
    Route("/books/{book}/join", with_body(Cut, join), methods=["POST"]),
    Route("/books/{book}/undo", undo, methods=["POST"]),
    Route("/books/{book}/rename", with_body(Renaming, rename), methods=["POST"]),
    Route("/books/{book}/cast", import_cast, methods=["POST"]),
    Route("/books/{book}/table", import_table, methods=["POST"]),
    Route("/language", language),
    Route("/books/{book}/overwritten", show_book, methods=["DELETE"]),
]
