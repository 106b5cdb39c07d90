"""Two Ray nodes on loopback."""

import os
import secrets
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import emanata
from emanata import EmanataError, InputError, SourceErrors
from emanata.batch import find_sources
from emanata.comic import ComicOptions
from emanata.recording import RecordingOptions
from tests.batch import standins
from tests.batch.standins import GATED, HANG, PLAIN, make_book, make_pages, readers, reads, wait_until

# Ray reads these when it is imported. The first keeps every address on loopback.
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")


@pytest.fixture
def cluster(monkeypatch):
    cluster_utils = pytest.importorskip("ray.cluster_utils", reason="the ray extra is not installed")
    # Even with reporting off, this part of a head node calls cloud metadata addresses and Ray's makers.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *args, **kwargs: None)
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    with tempfile.TemporaryDirectory() as short_enough_for_a_socket:
        monkeypatch.setenv("RAY_TMPDIR", short_enough_for_a_socket)
        nodes = cluster_utils.Cluster()
        try:
            lean = {"node_ip_address": "127.0.0.1", "include_log_monitor": False}
            nodes.add_node(no_monitor=True, include_dashboard=False, **lean)
            nodes.add_node(**lean)
            yield nodes
        finally:
            nodes.shutdown()


def test_a_node_killed_midway_changes_nothing_and_a_hang_costs_only_itself(cluster, tmp_path, monkeypatch):
    def kill_a_node():
        try:
            wait_until(lambda: len(reads(pages)) == 2)  # each node is now in the middle of a page
            (node,) = cluster.worker_nodes
            raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
            workers = {pid for _, pid in readers(pages)}
            (worker,) = [child for child in raylet.children(recursive=True) if child.pid in workers]
            cluster.remove_node(node, allow_graceful=False)
            wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
        finally:
            (pages / ".gate").touch()

    monkeypatch.setattr("emanata.batch.reading.MediaReader", standins.StandIn)
    monkeypatch.chdir(tmp_path)
    pages = make_book(tmp_path / "pages", GATED, GATED, GATED, PLAIN).parent
    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_a_node)
        emanata.read("pages", "there", ray=cluster.address)
        killing.result()
    assert len(reads(pages)) == 5
    emanata.read("pages", "here")
    assert (tmp_path / "there/script.json").read_bytes() == (tmp_path / "here/script.json").read_bytes()

    with pytest.raises(SourceErrors, match="given up") as raised:
        emanata.read(make_pages(tmp_path / "more", HANG, PLAIN), ray=cluster.address, timeout=3)
    assert standins.texts(raised.value.script) == ["1"]


def test_a_wrong_address_is_refused_at_once(tmp_path):
    pytest.importorskip("ray", reason="the ray extra is not installed")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "local"):
            with pytest.raises(EmanataError, match=f"cannot join a Ray cluster at {address}: "):
                emanata.read(make_pages(tmp_path, PLAIN), ray=address)


def test_a_node_that_cannot_see_the_output_folder_says_so(tmp_path):
    (source,), _ = find_sources([make_pages(tmp_path, PLAIN)])
    with pytest.raises(InputError, match="every node must share it"):
        standins.StandIn(ComicOptions(), RecordingOptions(), tmp_path / "unshared").read(source, None, None)
