"""Candidate lines, sent as a row of JSON each while the writer works."""

import json
import queue
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import anyio.to_thread
from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from emanata import api, progress
from emanata.errors import EmanataError
from emanata.export import lettering
from emanata.script import Emotion, Line, Script
from emanata.studio import Writing
from emanata.studio.messages import explain, for_the_page
from emanata.studio.routes.common import project_of, with_body

CANDIDATES = 4

Send = Callable[[dict[str, Any]], None]
_decoder_lock = threading.Lock()


class Order(BaseModel):
    scene: str
    line: str
    """The line whose place the new one would take."""
    speaker: str
    feeling: Emotion | None = None
    about: str | None = None


def write(request: Request, order: Order) -> Response:
    project, how = project_of(request), request.app.state.writing
    script, font = project.book.read().script(), project.font
    rows = _rows(lambda send: _write(script, project.book.path, order, how, font, send))
    return StreamingResponse(rows, media_type="application/x-ndjson")


def _write(script: Script, path: Path, order: Order, how: Writing, font: Path | None, send: Send) -> None:
    def arrived(line: Line) -> None:
        send({"candidate": line.text})

    def report(label: str, done: int, total: int | None) -> None:
        send({"label": label})

    scene = script.scene(order.scene)
    after = next((index for index, line in enumerate(scene.lines) if line.id == order.line), None)
    if after is None:
        raise EmanataError("That line was removed elsewhere.")
    room = lettering.capacity(scene, order.line, font=font) if scene.lines[after].box else None
    with _decoder_lock, progress.reporting(report):
        send({"label": "Writing; the first time, the model is fetched and loaded"})
        lines = api.write(
            path if how.pictures else script,  # so that a model's descriptions are saved in the book
            order.speaker,
            scene=scene.id,
            after=after,
            model=how.model,
            pictures=how.pictures,
            endpoint=how.endpoint,
            count=CANDIDATES,
            feeling=order.feeling,
            about=order.about,
            max_length=room,
            on_line=arrived,
        )
    send({"ranking": [line.text for line in lines]})


async def _rows(work: Callable[[Send], None]) -> AsyncIterator[str]:
    """What `work` sends from its thread. Once the page stops listening, its next send stops it."""
    rows: queue.Queue[dict[str, Any] | None] = queue.Queue()
    gone = threading.Event()

    def send(row: dict[str, Any]) -> None:
        if gone.is_set():
            raise progress.Cancelled
        rows.put(row)

    def run() -> None:
        try:
            work(send)
        except progress.Cancelled:
            pass
        except Exception as error:
            rows.put({"error": for_the_page(explain(error))})
        finally:
            rows.put(None)

    threading.Thread(target=run, daemon=True).start()
    try:
        while row := await anyio.to_thread.run_sync(rows.get, abandon_on_cancel=True):
            yield json.dumps(row) + "\n"
    finally:
        gone.set()
        rows.put(None)


ROUTES = [Route("/books/{book}/write", with_body(Order, write), methods=["POST"])]
