"""Input past each limit of docs/limits.md is refused by name, in a process with little memory."""

import json
import struct
import subprocess
import sys
import zipfile
import zlib

import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

READ_UNDER_A_CAP = """
import json, resource, sys, time, psutil, emanata.api
cap = psutil.Process().memory_info().vms + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name, (source, options) in json.loads(sys.argv[1]).items():
    began, message = time.process_time(), "not refused"
    try:
        emanata.api.read(source, **options)
    except emanata.EmanataError as error:
        message = str(error)
    print(json.dumps([name, message, time.process_time() - began]), flush=True)
"""


def png_claiming(path, side):
    Image.new("1", (8, 8)).save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def zip_of(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in entries:
            archive.writestr(name, content)


def pdf_of(path, pages):
    import pypdfium2

    document = pypdfium2.PdfDocument.new()
    for _ in range(pages):
        document.new_page(10, 10).close()
    document.save(path)


def sparse(path, size):
    with path.open("wb") as file:
        file.write(b"{ text")
        file.truncate(size)


def deep_folder(path):
    path.joinpath(*"a" * 70).mkdir(parents=True)


def text(content):
    return lambda path: path.write_text(content())


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))

# The file, how to make it, the option that takes it (or None for a source), and what the refusal says.
CASES = {
    "huge.png": (lambda path: png_claiming(path, 60_000), None, "80 million pixels"),
    "large.png": (lambda path: png_claiming(path, 9_000), None, "80 million pixels"),
    "long.cbz": (lambda path: zip_of(path, ((f"{n}.png", "") for n in range(5001))), None, "limit is 5,000"),
    "long.pdf": (lambda path: pdf_of(path, 5001), None, "limit is 5,000"),
    "bomb.cbz": (lambda path: zip_of(path, [("1.png", bytes(70 * 2**20))]), None, "the limit is 100"),
    "crowded.cbz": (lambda path: zip_of(path, ((str(n), "") for n in range(100_001))), None, "100,000"),
    "nested.cbz": (lambda path: zip_of(path, [("inner.cbz", "PK")]), None, "holds no pictures"),
    "folder": (deep_folder, None, "limit of 64"),
    "heavy.csv": (lambda path: sparse(path, 2**28 + 1), None, "limit of 256 MB"),
    "long.csv": (text(lambda: "text\n" + "a\n" * 10**7), None, "500,000"),
    "wide.csv": (text(lambda: "text\n" + "a," * 10**7), None, "limit"),
    "heavy.json": (lambda path: sparse(path, 2**32 + 1), None, "limit of 4096 MB"),
    "foreign.json": (lambda path: sparse(path, 2**31), None, "not an Emanata script"),
    "deep.json": (text(lambda: '{"scenes": ' + "[" * 10**6), None, "nests too deeply"),
    "heavy.yaml": (lambda path: sparse(path, 2**22 + 1), "cast", "limit of 4 MB"),
    "deep.yaml": (text(lambda: "Ada: " + "[" * 600), "cast", "deep.yaml: "),
    "bomb.yaml": (text(lambda: ALIAS_BOMB), "cast", "bomb.yaml: "),
    "card.json": (text(lambda: '{"data": ' + "[" * 10**6), "cast", "card.json: "),
    "card.png": (lambda path: sparse(path, 2**25 + 1), "cast", "limit of 32 MB"),
}


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder, calls = tmp_path_factory.mktemp("limits"), {}
    for name, (make, option, _) in CASES.items():
        make(folder / name)
        calls[name] = ("large.png", {option: name}) if option else (name, {})
    command = [sys.executable, "-c", READ_UNDER_A_CAP, json.dumps(calls)]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert run.stderr == ""
    print(run.stdout)  # with `pytest -s`, the CPU seconds that each refusal took
    return {name: message for name, message, _ in map(json.loads, run.stdout.splitlines())}


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(refusals, name):
    assert CASES[name][2] in refusals[name]
    assert "memory" not in refusals[name]
