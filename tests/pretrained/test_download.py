import functools
import hashlib
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from emanata import ModelError
from emanata.pretrained import download_file, hub_model

CONTENT = b"weights" * 100
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("EMANATA_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EMANATA_MODELS", str(tmp_path / "models"))


@pytest.fixture
def served(tmp_path):
    (tmp_path / "net.task").write_bytes(CONTENT)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/net.task"
        server.shutdown()


def test_a_file_is_downloaded_once(served, tmp_path):
    assert download_file(served, SHA256).read_bytes() == CONTENT
    (tmp_path / "net.task").unlink()
    assert download_file(served, SHA256).read_bytes() == CONTENT


def test_a_bad_download_is_not_kept_and_names_the_remedy(served, tmp_path):
    with pytest.raises(ModelError, match=r"checksum is wrong.*EMANATA_MODELS"):
        download_file(served, "0" * 64)
    with pytest.raises(ModelError, match=r"did not deliver.*EMANATA_MODELS"):
        download_file(served + ".missing", SHA256)
    assert not list((tmp_path / "cache").rglob("*.task*"))


def test_a_hub_model_works_offline_after_its_first_use(tmp_path, monkeypatch):
    def offline(*args, **kwargs):
        raise ConnectionError("no route")

    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *args, **kwargs: str(tmp_path))
    assert hub_model("maker/model") == tmp_path
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    assert hub_model("maker/model") == tmp_path
    with pytest.raises(ModelError, match=r"maker/other \(no route\).*EMANATA_MODELS"):
        hub_model("maker/other")
    (tmp_path / "models/maker/other").mkdir(parents=True)
    assert hub_model("maker/other") == tmp_path / "models/maker/other"
