import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import emanata
from emanata import Line, ModelError, Scene, Script

SCRIPT = Script(
    scenes=[
        Scene(id="a", source="a.png", kind="comic", lines=[Line(id="0", speaker="Bo", text="Who ate it?")])
    ]
)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], body))
        with suppress(ConnectionError):
            self.server.answer(self)

    def send(self, body, status=200, length=None):
        self.send_response(status)
        self.send_header("Content-Length", length or len(body))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def say(self, text, reason="stop"):
        self.send(json.dumps({"choices": [{"message": {"content": text}, "finish_reason": reason}]}).encode())

    def trickle(self):
        self.send(b" ", length=1000)
        for _ in range(40):
            time.sleep(0.05)
            self.wfile.write(b" ")

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def write(url, **options):
    return emanata.write(SCRIPT, "Ada", endpoint=url, model="theirs", count=1, seed=1, **options)


@pytest.mark.parametrize("path", ["", "/v1/", "/v1/chat/completions"])
def test_the_request_holds_the_scene_the_model_and_the_key(server, monkeypatch, path):
    monkeypatch.setenv("EMANATA_API_KEY", "sesame")
    server.answer = lambda handler: handler.say('"Ask the cat."')
    assert write(server.url + path, max_length=30)[0].text == "Ask the cat."
    asked, key, body = server.asked[0]
    assert (asked, key, body["model"]) == ("/v1/chat/completions", "Bearer sesame", "theirs")
    assert 'Bo: "Who ate it?"' in body["messages"][0]["content"]
    assert "30 characters" in body["messages"][0]["content"]
    assert len({body["seed"] for *_, body in server.asked}) == len(server.asked)


@pytest.mark.parametrize(
    "reply",
    [
        "Ask the cat.",
        "**Ada:** Ask the cat.\nBo: Why?",
        "Ada (smug): “Ask the cat.”",
        '<think>Maybe "No"?</think>\nHere is a line:\n\n"Ask the cat." It is funny because',
    ],
)
def test_the_line_is_taken_out_of_a_chat_models_reply(server, reply):
    server.answer = lambda handler: handler.say(reply)
    assert write(server.url)[0].text == "Ask the cat."


@pytest.mark.parametrize(
    ("reply", "reason"), [(None, "stop"), ("<think>Hm, so", "length"), ("Ask the", "length")]
)
def test_a_reply_without_a_whole_line_gives_none(server, caplog, reply, reason):
    server.answer = lambda handler: handler.say(reply, reason)
    assert write(server.url) == []
    assert "only 0 of 1" in caplog.text


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda handler: handler.send(b'{"error": "no model theirs"}', 404), "HTTP 404.*no model theirs"),
        (lambda handler: handler.send(b"bad key sesame", 401), r"401 \(bad key …\); set EMANATA_API_KEY"),
        (lambda handler: handler.send(b"", 307), "HTTP 307"),
        (lambda handler: handler.send(b"<html>"), "not a chat completion"),
        (lambda handler: handler.send(b'{"choices": []}'), "not a chat completion"),
        (lambda handler: handler.send(b" " * 2**21), "larger than 1 MB"),
        (lambda handler: handler.send(b"{", length=50), "connection failed"),
    ],
)
def test_a_fault_is_one_message(server, monkeypatch, answer, message):
    monkeypatch.setenv("EMANATA_API_KEY", "sesame")
    server.answer = answer
    with pytest.raises(ModelError, match=f"^127.0.0.1:.*{message}"):
        write(server.url)
    assert len(server.asked) == 1


@pytest.mark.parametrize("answer", [lambda handler: time.sleep(2), Handler.trickle])
def test_a_silent_or_trickling_server_is_given_up(server, answer):
    server.answer = answer
    with pytest.raises(ModelError, match=r"no answer in 0\.2 s"):
        write(server.url, endpoint_timeout=0.2)


def test_a_server_that_is_not_running_or_not_an_address():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="is the server running"):
            write(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
    with pytest.raises(ModelError, match="an endpoint is an address"):
        write("ollama")


def test_a_server_that_repeats_itself_is_asked_for_something_else(server):
    def answer(handler):
        is_steered = 'unlike "Who ate it?"' in server.asked[-1][2]["messages"][0]["content"]
        handler.say('"Ask the cat."' if is_steered else '"Who ate it?"')

    server.answer = answer
    assert write(server.url)[0].text == "Ask the cat."
