"""A book's own labels. Marks are changes like any other, and training is a job."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from emanata.emotion.codebook.definition import LEAST_OF_A_CLASS, LEAST_ROWS, Definition
from emanata.studio.codebook import MODEL_FOLDER
from emanata.studio.routes.common import project_of, reply, with_body
from emanata.studio.routes.script import summary


class Named(BaseModel):
    name: str


def list_labels(request: Request) -> Response:
    least = {"of_a_class": LEAST_OF_A_CLASS, "lines": LEAST_ROWS}
    return reply({"labels": project_of(request).codebook.shown(), "least": least, "model": MODEL_FOLDER})


def define(request: Request, label: Definition) -> Response:
    project_of(request).codebook.define(label, is_new=request.method == "POST")
    return list_labels(request)


def remove(request: Request, label: Named) -> Response:
    undo = project_of(request).codebook.remove(label.name)
    return reply({"undo": undo, "book": summary(request)})


ROUTES = [
    Route("/books/{book}/labels", list_labels),
    Route("/books/{book}/labels", with_body(Definition, define), methods=["POST", "PUT"]),
    Route("/books/{book}/labels/remove", with_body(Named, remove), methods=["POST"]),
]
