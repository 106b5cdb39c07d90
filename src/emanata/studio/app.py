"""The routes behind the guard, and every failure as one sentence for the page to show."""

import mimetypes
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from emanata import export
from emanata.errors import EmanataError
from emanata.files import is_disk_full
from emanata.project.changes import Conflict
from emanata.script.storage import describe
from emanata.studio import Writing
from emanata.studio.book import Unreadable
from emanata.studio.guard import Guard
from emanata.studio.messages import explain, for_the_page
from emanata.studio.routes import books, files, labels, media, script, writing
from emanata.studio.routes.common import reply
from emanata.studio.shelf import Shelf

_PAGE = Path(__file__).with_name("static")
_FONTS = Path(export.__file__).with_name("lettering") / "fonts"


def create_app(shelf: Shelf, how_to_write: Writing) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text
    failures = (HTTPException, ValidationError, EmanataError, OSError, ClientDisconnect)
    app = Starlette(
        routes=[
            Mount(
                "/api",
                routes=books.ROUTES
                + files.ROUTES
                + script.ROUTES
                + media.ROUTES
                + writing.ROUTES
                + labels.ROUTES,
            ),
            Mount("/fonts", StaticFiles(directory=_FONTS)),
            Mount("/", StaticFiles(directory=_PAGE, html=True)),
        ],
        middleware=[Middleware(Guard)],
        exception_handlers=dict.fromkeys(failures, _failure),
    )
    app.state.shelf, app.state.writing = shelf, how_to_write
    return app


def _failure(request: Request, error: Exception) -> Response:
    """From 500 up, the same request may work later, so the page keeps a correction and tries again."""
    project = (
        request.app.state.shelf.project(request.path_params["book"])
        if "book" in request.path_params
        else None
    )
    folder = project.folder if project else None
    match error:
        case Conflict():
            details = {"change": error.change, "current": error.current, "gone": error.gone}
            return reply({"error": str(error), **details}, 409)
        case HTTPException():
            return reply({"error": error.detail}, error.status_code)
        case ValidationError():
            return reply({"error": describe(error)}, 400)
        case ClientDisconnect():
            return Response(status_code=400)
        case OSError() | Unreadable():
            cause = "The disk is full." if is_disk_full(error) else for_the_page(explain(error), folder)
            return reply({"error": cause, "broken": isinstance(error, Unreadable)}, 503)
    return reply({"error": for_the_page(str(error), folder)}, 400)
