"""A server that speaks OpenAI's chat protocol, such as Ollama, llama.cpp or vLLM, as the decoder."""

import base64
import io
import itertools
import logging
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from emanata.errors import InputError, ModelError
from emanata.script.text import printable
from emanata.writer.decoder import TEMPERATURE, Sample
from emanata.writer.pictures import blanked_panels
from emanata.writer.speech import spoken, starts_with_a_line, without_reasoning
from emanata.writer.turn import Turn, one_row

log = logging.getLogger(__name__)

TIMEOUT = 120.0  # seconds for one line, which may include the server's loading its model
KEY_VARIABLE = "EMANATA_API_KEY"
NEEDS_ENDPOINT = "--send-pictures and --reasoning-effort need --endpoint, the server that takes them"
MAX_REPLY_BYTES = 2**20
SENT_PANELS = 4
SENT_SIDE = 768
_PREAMBLE_TOKENS = 20  # room for a name, or for "Here is a line:"
_USUAL_LENGTH = 240
_REASONING_TOKENS = 4096
_PROBE_TOKENS = 1024  # few enough that a model which only rambles stays within the time-out
_RETRIES = 4
_BUSY = (429, 503)


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class _Answer:
    text: str
    is_whole: bool
    reasoned: bool


@dataclass
class Endpoint:
    """It learns from the first replies which settings the server refuses, and whether the model reasons."""

    reads_prompt = True

    url: str = field(repr=False)
    """The address that ends in `/v1`."""
    model: str
    timeout: float = TIMEOUT
    reasoning_effort: str | None = None
    send_pictures: bool = False
    """Whether a turn's panels go with it, their lettering blanked."""
    _refused: set[str] = field(default_factory=set, init=False)
    _reasons: bool | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if not re.match(r"https?://[^\s/\[\]]+(/|$)|https?://\[[\da-f:]+\]", self.url, re.IGNORECASE):
            raise ModelError("an endpoint is an address such as http://localhost:11434/v1")
        if not 0 < self.timeout <= 86400:
            raise ModelError(
                f"the endpoint's time-out must be above 0 seconds, and a day at most: {self.timeout}"
            )

    def drafts(self, turn: Turn, at_once: int, seed: int) -> Iterator[list[Sample]]:
        """A request for each line, since not every server can give several."""
        heard: list[str] = []
        turn = _with_images(turn) if self.send_pictures else turn
        others = {name for lines in (turn.history, turn.before, *turn.examples) for name, _ in lines}
        others.discard(turn.speaker)
        lost = 0
        for number in itertools.count():
            content = _content(turn.request() + _something_else(heard), turn.images)
            tokens = _PREAMBLE_TOKENS + (turn.max_length or _USUAL_LENGTH) // 3
            sampling = {"temperature": TEMPERATURE, "seed": (seed + number) % 2**31}
            answer = self._answer(content, tokens, sampling)
            if self._reasons is None and not answer.is_whole and not starts_with_a_line(answer.text):
                answer = self._probe(content, answer, sampling)
            lost = lost + 1 if answer.reasoned and not answer.text else 0
            if lost == 2:
                log.warning(
                    "%s: %s runs on and gives no line; set --reasoning-effort, or choose another model",
                    self.host,
                    self.model,
                )
                return
            text, is_closed = spoken(answer.text, turn.speaker, others)
            heard += [text] if text else []
            yield [Sample(text, 0.0, finished=is_closed or answer.is_whole)]

    def log_probabilities(self, turns: Sequence[Turn], label: str = "Scoring") -> None:
        """The chat protocol has no way to ask how likely a given line is."""

    def look(self, picture: Image.Image, question: str, max_tokens: int) -> tuple[str, bool]:
        """The answer to a question about a picture, and whether the model finished it."""
        answer = self._answer(_content(question, [picture]), max_tokens, {})
        return answer.text, answer.is_whole

    @property
    def host(self) -> str:
        """The server, without any password that its address holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def _answer(self, content: Any, tokens: int, sampling: dict[str, Any]) -> _Answer:
        """An answer of up to `tokens`. A model that reasons is asked not to, and given room if it must."""
        if not self._reasons and self.reasoning_effort in (None, "none"):
            answer = self._ask(content, tokens, sampling)
            if answer.reasoned:
                self._reasons = True
            if not answer.reasoned or (answer.text and answer.is_whole):
                return answer
        self._reasons = True
        return self._ask(content, tokens + _REASONING_TOKENS, sampling)

    def _probe(self, content: Any, cut_off: _Answer, sampling: dict[str, Any]) -> _Answer:
        """Ask again with more room. Reasoning without an opening tag shows what it is only where it ends."""
        answer = self._ask(content, _PROBE_TOKENS, sampling)
        if not (answer.is_whole or answer.reasoned) and len(answer.text) > 2 * len(cut_off.text):
            return _Answer("", is_whole=False, reasoned=True)  # whatever this is, it is no line
        self._reasons = answer.reasoned
        return answer

    def _ask(self, content: Any, tokens: int, sampling: dict[str, Any]) -> _Answer:
        request = {"model": self.model, "messages": [{"role": "user", "content": content}]}
        request |= {"reasoning_effort": self.reasoning_effort} if self.reasoning_effort else {}
        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            wishes = {limit: tokens, **sampling}
            wishes |= {"reasoning_effort": "none"} if self._reasons and not self.reasoning_effort else {}
            wishes = {name: value for name, value in wishes.items() if name not in self._refused}
            status, body = self._post_patiently(request | wishes)
            if status == 200:
                return self._parsed(body)
            said = printable(body.decode(errors="replace"))
            if status not in (400, 422) or not (refused := _named(wishes, said)):
                raise self._http_failure(status, said)
            self._refused.add(refused)

    def _parsed(self, body: bytes) -> _Answer:
        try:
            choice = _Reply.model_validate_json(body).choices[0]
        except ValidationError:
            raise self._failure("the reply is not a chat completion") from None
        message, is_whole = choice.message, choice.finish_reason != "length"
        content = message.content or ""
        if not isinstance(content, str):
            content = "".join(part.text for part in content if part.type == "text")
        text, is_tagged = without_reasoning(content, is_whole)
        is_hidden = not (text or is_whole)  # the tokens went somewhere
        reasoned = is_tagged or is_hidden or message.reasoning or message.reasoning_content
        return _Answer(text, is_whole, bool(reasoned))

    def _post_patiently(self, request: dict[str, Any]) -> tuple[int, bytes]:
        """A busy server is asked again when it says, unless that is further off than the time-out."""
        for attempt in itertools.count():
            status, body, retry_after = self._post(request)
            if status not in _BUSY or attempt == _RETRIES:
                break
            wait = _seconds(retry_after, default=2**attempt)
            if wait > self.timeout:
                raise self._failure(f"HTTP {status} (it is busy, and asks for a wait of {wait:.0f} s)")
            log.warning("%s is busy (HTTP %d); asking again in %.0f s", self.host, status, wait)
            time.sleep(wait)
        return status, body

    def _post(self, request: dict[str, Any]) -> tuple[int, bytes, str]:
        """The reply's status, body and `Retry-After`."""
        import requests
        from urllib3.exceptions import HTTPError, ReadTimeoutError

        key = _key()
        deadline, body = time.monotonic() + self.timeout, b""
        try:
            with requests.Session() as session:
                session.trust_env = False  # the script goes to the named server alone: no proxy, no redirect
                response = session.post(
                    self._address(),
                    json=request,
                    headers={"Authorization": f"Bearer {key}"} if key else {},
                    timeout=self.timeout,
                    allow_redirects=False,
                    stream=True,
                )
                while part := response.raw.read1(2**16, decode_content=True):
                    if len(body := body + part) > MAX_REPLY_BYTES:
                        raise self._failure(f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MB")
                    if time.monotonic() > deadline:
                        raise requests.Timeout
        except (requests.Timeout, ReadTimeoutError):
            raise self._failure(f"no answer in {self.timeout:g} s; raise --endpoint-timeout") from None
        except requests.exceptions.SSLError:
            raise self._failure("no secure connection; check its certificate, or use http://") from None
        except (requests.RequestException, HTTPError):
            raise self._failure("the connection failed; is the server running there?") from None
        return response.status_code, body, response.headers.get("Retry-After", "")

    def _address(self) -> str:
        parts = urlsplit(self.url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        return parts._replace(path=f"{path}/chat/completions").geturl()

    def _http_failure(self, status: int, said: str) -> ModelError:
        said = said.replace(key, "…") if (key := _key()) else said
        remedy = f"; set {KEY_VARIABLE}" if status in (401, 403) else ""
        return self._failure(f"HTTP {status} ({said[:200] or responses.get(status, 'no reason')}){remedy}")

    def _failure(self, cause: str) -> ModelError:
        return ModelError(f"{self.host}: {cause}")


def _with_images(turn: Turn) -> Turn:
    """With the line's panel and the few before it."""
    if turn.place is None:
        return turn
    own, cause = turn.panel or 0, "there is none, or its lettering cannot be hidden"
    try:
        found = blanked_panels(turn.place.scene, range(own + 1)[-SENT_PANELS:])
    except InputError as error:
        found, cause = [], str(error)
    if not (images := tuple(filter(None, found))):
        log.warning("sending no picture: %s", cause)
    for image in images:
        image.thumbnail((SENT_SIDE, SENT_SIDE))
    return replace(turn, images=images)


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{KEY_VARIABLE} holds characters that no key has")
    return key


def _content(text: str, pictures: Sequence[Image.Image]) -> str | list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    for picture in pictures:
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=90)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
        parts.append({"type": "image_url", "image_url": {"url": url}})
    return [*parts, {"type": "text", "text": text}] if parts else text


def _named(wishes: dict[str, Any], complaint: str) -> str | None:
    """The setting that a refusal names first. Servers call `reasoning_effort` by several names."""
    words = {name: "reasoning|think|effort" if name == "reasoning_effort" else name for name in wishes}
    places = {name: found.start() for name in wishes if (found := re.search(words[name], complaint, re.I))}
    return min(places, key=places.__getitem__, default=None)


def _seconds(retry_after: str, default: float) -> float:
    """The header holds seconds or a date."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    try:
        return Retry().parse_retry_after(re.sub(r"\.\d+$", "", retry_after))
    except InvalidHeader:
        return default


def _something_else(heard: list[str]) -> str:
    """A server that does not sample gives one request the same answer every time."""
    lines = list(dict.fromkeys(heard))
    if len(lines) == len(heard):
        return ""
    return " Say something quite unlike " + ", ".join(f'"{one_row(line)}"' for line in lines[-8:]) + "."
