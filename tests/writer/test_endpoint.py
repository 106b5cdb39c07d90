import base64
import io
import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from PIL import Image

import emanata
from emanata import Line, ModelError, Panel, Scene, Script
from emanata.cli import main
from emanata.writer import descriptions, endpoint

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


def respond(handler, reason="stop", **message):
    handler.send(json.dumps({"choices": [{"message": message, "finish_reason": reason}]}).encode())


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "hidden"])
def test_a_model_that_spends_its_tokens_on_thinking_is_asked_not_to(server, field):
    def answer(handler):
        if server.asked[-1][2].get("reasoning_effort") == "none":
            return handler.say('"Ask the cat."')
        return respond(handler, "length", content="", **{field: 'Perhaps "No way."'})

    server.answer = answer
    assert write(server.url)[0].text == "Ask the cat."
    assert len(server.asked) == 7  # only the first is wasted


@pytest.mark.parametrize("start", ["<think>", "Okay, the user wants a line. ", "Bo is hungry. "])
def test_a_model_that_always_thinks_is_given_room_and_its_thoughts_are_no_lines(server, start):
    def answer(handler):
        thought = f'{start}She could say: "No way." Or not.'
        if server.asked[-1][2]["max_tokens"] < 1000:
            return handler.say(thought, "length")
        return handler.say(f'{thought}</think>"Ask the cat."')

    server.answer, arrived = answer, []
    write(server.url, on_line=arrived.append)
    assert [line.text for line in arrived] == ["Ask the cat."]


def test_a_model_that_never_stops_thinking_is_soon_given_up(server, caplog):
    server.answer = lambda handler: respond(handler, "length", content="", reasoning="Hm.")
    assert write(server.url) == []
    assert len(server.asked) == 3 and "--reasoning-effort" in caplog.text


def test_a_reply_that_fills_any_room_is_no_line(server):
    server.answer = lambda to: to.say("Bo is hungry. " * (server.asked[-1][2]["max_tokens"] // 4), "length")
    assert write(server.url) == [] and len(server.asked) == 4


def test_a_chosen_effort_is_sent_and_never_dropped(server):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Ask the cat."}]
    server.answer = lambda handler: respond(handler, content=parts)
    assert write(server.url, reasoning_effort="high")[0].text == "Ask the cat."
    assert all(body["reasoning_effort"] == "high" and body["max_tokens"] > 4000 for *_, body in server.asked)
    server.answer = lambda handler: handler.send(b"bad reasoning_effort", 400)
    with pytest.raises(ModelError, match="bad reasoning_effort"):
        write(server.url, reasoning_effort="high")


def test_settings_that_a_server_refuses_are_replaced_or_left_out(server):
    refusals = {
        "max_tokens": b"'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "temperature": b"Unsupported value: 'temperature' does not support 0.85 with this model.",
        "seed": b"Unknown name 'seed'",
        "reasoning_effort": b"'reasoning_effort' does not support 'none' with this model.",
    }

    def answer(handler):
        body = server.asked[-1][2]
        if refused := [text for name, text in refusals.items() if name in body]:
            return handler.send(refused[0], 400)
        return (
            handler.say("Ask the cat.") if body["max_completion_tokens"] > 1000 else handler.say("", "length")
        )

    server.answer = answer
    assert write(server.url)[0].text == "Ask the cat."
    assert len(server.asked) == 6 + 5  # each lesson is learnt once


def busy(handler, wait):
    handler.send_response(429)
    handler.send_header("Retry-After", wait)
    handler.send_header("Content-Length", 0)
    handler.end_headers()


@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("Mon, 01 Jan 2001 00:00:00 GMT", 0), ("soon", 1)])
def test_a_busy_server_is_asked_again_when_it_says(server, monkeypatch, header, wait):
    waits = []
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic))
    server.answer = lambda to: busy(to, header) if len(server.asked) == 1 else to.say("Ask the cat.")
    assert write(server.url)[0].text == "Ask the cat."
    assert waits == [wait]


@pytest.mark.parametrize(
    "fault", [lambda to: busy(to, "0"), lambda to: busy(to, "3600"), lambda to: to.send(b"{", length=50)]
)
def test_drafts_are_kept_when_the_server_fails_midway(server, caplog, fault):
    server.answer = lambda to: to.say("Ask the cat.") if len(server.asked) == 1 else fault(to)
    assert write(server.url)[0].text == "Ask the cat."
    assert "the 1 usable so far" in caplog.text
    with pytest.raises(ModelError):
        write(server.url)


def test_masked_panels_are_sent_only_when_that_is_allowed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(descriptions, "describe", lambda *_: "A red room.")
    page = Image.new("RGB", (300, 50), "red")
    lines = [Line(id=str(n), text="Hi.", panel=n, box=(n * 100 + 10, 10, n * 100 + 50, 40)) for n in range(3)]
    for line in lines:
        page.paste("black", line.box)
    page.save(tmp_path / "a.png")
    panels = [Panel(box=(x, 0, x + 100, 50)) for x in (0, 100, 200)]
    scene = Scene(id="a", source=tmp_path / "a.png", kind="comic", size=page.size, panels=panels, lines=lines)
    Script(scenes=[scene]).save(tmp_path / "script.json")
    server.answer = lambda handler: handler.say("Ask the cat.")

    def sent(*flags):
        command = ["write", str(tmp_path / "script.json"), "--as", "Ada", "--after", "1", "-n", "1"]
        result = CliRunner().invoke(main, [*command, "--endpoint", server.url, *flags])
        assert result.exit_code == 0, result.output
        return server.asked[-1][2]["messages"][0]["content"]

    assert "[A red room.]" in sent("--pictures") and "image" not in json.dumps(server.asked)
    *images, words = sent("--send-pictures", "--about", "blames the cat")
    assert len(images) == 2 and "red room" not in words["text"] and '"blames the cat"' in words["text"]
    for image in images:
        seen = Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].partition(",")[2])))
        assert seen.size == (100, 50) and min(seen.getpixel((30, 25))) > 240 > seen.getpixel((80, 25))[1]


def test_a_served_model_is_measured_by_its_lines(server, tmp_path, monkeypatch):
    from emanata.writer.evaluation import report

    monkeypatch.setattr(report, "Judges", lambda *_: lambda *_: {})
    lines = [*SCRIPT.scenes[0].lines, Line(id="1", speaker="Ada", text="Ask the dog.")]
    Script(scenes=[Scene(id="a", source="a.png", kind="comic", lines=lines)]).save(tmp_path / "script.json")
    server.answer = lambda handler: handler.say('"Ask the cat."')
    command = ["eval", "writer", str(tmp_path), "--endpoint", server.url, "--json"]
    assert "needs --model" in CliRunner().invoke(main, command).output
    (group,) = json.loads(CliRunner().invoke(main, [*command, "--model", "theirs"]).stdout)["comics"]
    figures = group["figures"][f"theirs at 127.0.0.1:{server.server_port}"]
    assert figures["f1"]["value"] == pytest.approx(2 / 3) and "perplexity" not in figures
    measured = server.asked[0][2]["messages"]
    server.asked.clear()
    write(server.url)
    assert measured == server.asked[0][2]["messages"]


def test_a_picture_that_cannot_be_sent_is_named(server, caplog):
    server.answer = lambda handler: handler.say("Ask the cat.")
    assert write(server.url, send_pictures=True) and "sending no picture" in caplog.text
