"""The shelf and its books' jobs."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from emanata.errors import EmanataError
from emanata.export import FORMATS
from emanata.options import described
from emanata.studio import naming, uploads
from emanata.studio.guard import MAX_UPLOAD_BYTES
from emanata.studio.jobs import Status, Task
from emanata.studio.messages import for_the_page
from emanata.studio.project import StudioFolder
from emanata.studio.routes.common import project_of, reply, with_body

# The page chooses these from a list, where the command takes a path.
_HELP = {
    "panel_model": "One that was tuned on your pages and put in the studio’s folder.",
    "examples": "Another book whose named lines show who is who.",
    "speech_model": "A larger one hears better, and is slower.",
}


class NewBook(BaseModel):
    title: str


def list_books(request: Request) -> Response:
    shelf = request.app.state.shelf
    books = [{"key": key, **status_of(project)} for key, project in shelf.projects().items()]
    return reply({"folder": str(shelf.folder), "books": books, "removed": shelf.removed()})


def settings(request: Request) -> Response:
    formats = {name: form._asdict() for name, form in FORMATS.items()}
    limits = {"bytes": MAX_UPLOAD_BYTES, "files": uploads.MOST_FILES}
    suffixes = {"comic": naming.COMICS, "recording": naming.RECORDINGS, "accepted": naming.ACCEPTED}
    choices = request.app.state.shelf.choices()
    options = {
        name: asdict(option) | {"choices": choices.get(name), "help": _HELP.get(name, option.help)}
        for name, option in described().items()
        if option.label
    }
    return reply(
        {
            "formats": formats,
            "limits": limits,
            "options": options,
            "endpoint": _host(request.app.state.writing.endpoint),
        }
        | {kind: sorted(suffixes[kind]) for kind in suffixes}
    )


def create(request: Request, book: NewBook) -> Response:
    return reply({"key": request.app.state.shelf.create(book.title)}, 201)


def discard(request: Request) -> Response:
    request.app.state.shelf.discard(project_of(request))
    return reply({})


def remove(request: Request) -> Response:
    request.app.state.shelf.remove(project_of(request))
    return reply({})


def put_back(request: Request, book: NewBook) -> Response:
    request.app.state.shelf.put_back(book.title)
    return reply({})


def status(request: Request) -> Response:
    return reply(status_of(project_of(request)))


def status_of(project: StudioFolder) -> dict[str, Any]:
    """Cheap enough to be asked for every second: the script is not opened."""
    export = project.export.status
    return {
        "title": project.title,
        "revision": project.book.revision(),
        "takes_files": True,  # released; a book that a command read now takes them too
        "font": project.font and project.font.name,
        "work": _shown(project.work.status, project),
        "export": _shown(export, project),
        "export_is_stale": bool(export and export.made_from != project.exported_state),
    }


def start(request: Request, task: Task) -> Response:
    project = project_of(request)
    if task.kind == "read":
        for name, choices in request.app.state.shelf.choices().items():
            if task.options.get(name) not in (None, *choices):
                raise EmanataError(f"Choose “{described()[name].label}” from the list.")
    (project.export if task.kind == "export" else project.work).start(task, project.exported_state)
    return reply(status_of(project), 202)


def cancel(request: Request) -> Response:
    project = project_of(request)
    (project.export if request.path_params["job"] == "export" else project.work).cancel()
    return reply(status_of(project))


def download(request: Request) -> Response:
    project = project_of(request)
    path = (project.folder / ((project.export.status and project.export.status.file) or "")).resolve()
    if not (path.is_file() and path.is_relative_to(project.folder / "exports")):
        raise HTTPException(404, "That export is gone. Make it again.")
    return FileResponse(path, filename=path.name, media_type="application/octet-stream")


def _host(endpoint: str | None) -> str | None:
    """The rest of the address may hold a key."""
    return urlsplit(endpoint).hostname if endpoint else None


def _shown(status: Status | None, project: StudioFolder) -> Status | None:
    if status is None:
        return None
    messages = [for_the_page(message, project.folder) for message in status.messages]
    return status.model_copy(update={"messages": list(dict.fromkeys(messages))})


ROUTES = [
    Route("/settings", settings),
    Route("/books", list_books),
    Route("/books", with_body(NewBook, create), methods=["POST"]),
    Route("/books/{book}", discard, methods=["DELETE"]),
    Route("/books/{book}/remove", remove, methods=["POST"]),
    Route("/removed", with_body(NewBook, put_back), methods=["POST"]),
    Route("/books/{book}/status", status),
    Route("/books/{book}/jobs", with_body(Task, start), methods=["POST"]),
    Route("/books/{book}/jobs/{job}", cancel, methods=["DELETE"]),
    Route("/books/{book}/export", download),
]
