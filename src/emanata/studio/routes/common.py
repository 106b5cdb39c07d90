"""From a request to what it names, and from data to a response."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from emanata import cache
from emanata.errors import InputError
from emanata.export.translation import is_unlike
from emanata.project.history import stamp
from emanata.project.marks import trace
from emanata.script import Scene
from emanata.studio.project import StudioFolder

Body = TypeVar("Body", bound=BaseModel)


def reply(data: Any, status: int = 200) -> Response:
    """As ASCII, since a script can hold half an emoji and UTF-8 cannot."""
    text = json.dumps(data, default=lambda model: model.model_dump(mode="json"))
    return Response(text, status, media_type="application/json")


def project_of(request: Request) -> StudioFolder:
    project: StudioFolder | None = request.app.state.shelf.project(request.path_params["book"])
    if project is None:
        raise HTTPException(404, "There is no such book in this folder.")
    return project


def scene_of(request: Request) -> Scene:
    edition, index = project_of(request).book.read().edition, request.path_params["scene"]
    if index >= len(edition.texts):
        raise HTTPException(404, "There is no such page in this book.")
    return edition.scene(index)


def lettering_stamp(project: StudioFolder, scene: Scene) -> str:
    """Differs whenever the scene would be lettered differently."""
    lines = [line.model_dump(mode="json") for line in scene.lines]
    files = [path and stamp(path) for path in (scene.source, project.font)]
    return cache.key(scene.source, scene.page, scene.language, scene.regions, scene.unread, lines, files)


def mended_lines(scene: Scene) -> list[str]:
    """The corrected lines that say what the artist lettered, and were only misread."""
    corrected = (line for line in scene.lines if "text" in line.corrected and not line.generated)
    return [line.id for line in corrected if not (line.added or is_unlike(trace(line).text, line.text))]


@contextmanager
def as_file(name: str, content: bytes) -> Iterator[Path]:
    """An upload as a passing file. A fault in it is reported under the name that its owner knows."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content)
        try:
            yield path
        except InputError as error:
            raise InputError(error.where.replace(str(path), name), error.cause) from None


def with_body(
    shape: type[Body], handle: Callable[[Request, Body], Response]
) -> Callable[[Request], Awaitable[Response]]:
    """An endpoint that checks a JSON body, and hands it to `handle` in a thread."""

    async def endpoint(request: Request) -> Response:
        try:
            data = await request.json()
        except (ValueError, RecursionError):
            raise HTTPException(400, "The request is not JSON.") from None
        return await run_in_threadpool(handle, request, shape.model_validate(data))

    return endpoint
