import io
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image

from emanata.comic.pages import count_pages, is_comic, keeping_open, load_page, open_pages, opening, unpack
from emanata.errors import InputError


@pytest.fixture
def libarchive():
    try:
        import libarchive
    except (OSError, AttributeError, TypeError):
        pytest.skip("libarchive is not installed")
    return libarchive


def drawing():
    image = Image.new("RGB", (64, 48), "white")
    image.paste((0, 0, 0), (0, 0, 32, 16))
    image.paste((128, 128, 128), (32, 32, 64, 48))
    return image


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def shade(value):
    return encoded(Image.new("L", (8, 8), value))


def shades(path):
    return [int(page.image[0, 0, 0]) for page in open_pages(path)]


def write_zip(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in entries.items():
            zipped.writestr(name, content)
    return path


def write_with(libarchive, kind, path, entries, **options):
    with libarchive.file_writer(str(path), kind, **options) as writer:
        for name, content in entries.items():
            writer.add_file_from_memory(name, len(content), content)
    return path


def write_rar(path, entries):
    """RAR 4 with stored entries. No free library writes RAR."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    data = b"Rar!\x1a\x07\x00" + block(0x73, 0, bytes(6))
    for name, content in entries.items():
        fields = (len(content), len(content), 3, zlib.crc32(content), 0, 20, 0x30, len(name), 0o100644)
        data += block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + name.encode()) + content
    path.write_bytes(data + block(0x7B, 0, b""))
    return path


def transparent():
    image = drawing().convert("RGBA")
    image.paste((255, 0, 0, 0), (0, 16, 64, 32))
    return image


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(drawing().transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)


PICTURES = {
    "palette": lambda: encoded(drawing().quantize()),
    "cmyk": lambda: encoded(drawing().convert("CMYK"), "JPEG", quality=95),
    "16-bit": lambda: encoded(Image.fromarray(np.asarray(drawing().convert("L"), np.uint16) * 257)),
    "transparent": lambda: encoded(transparent()),
    "transparent palette": lambda: encoded(transparent(), "GIF"),
    "webp": lambda: encoded(drawing(), "WEBP", lossless=True),
    "avif": lambda: encoded(drawing(), "AVIF", quality=95),
    "animated": lambda: encoded(drawing(), "GIF", save_all=True, append_images=[Image.new("RGB", (64, 48))]),
    "rotated": rotated,
    "tiff": lambda: encoded(drawing(), "TIFF"),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_every_kind_of_picture_gives_the_plain_page(tmp_path, kind):
    path = tmp_path / "no-suffix"
    path.write_bytes(PICTURES[kind]())
    (page,) = open_pages(path)
    assert is_comic(path)
    assert (page.index, page.entry, page.image.dtype) == (None, None, np.uint8)
    assert np.abs(page.image.astype(int) - np.asarray(drawing())).mean() < 2


BOOK = {
    "ch10/1.png": shade(50),
    "ch2/10.png": shade(30),
    "__MACOSX/ch2/._1.png": b"resource fork",
    "ch2/2.png": shade(20),
    "Thumbs.db": b"stray",
    "ch2/@eaDir/2.png/SYNOPHOTO_THUMB_M.jpg": shade(98),
    "ch2/été.png": shade(40),
    "ch2/.hidden.png": shade(99),
    "ch2/1.PNG": shade(10),
    "ComicInfo.xml": b"<ComicInfo><Series>Moon</Series><Manga>YesAndRightToLeft</Manga></ComicInfo>",
}


def check_book(path):
    assert shades(path) == [10, 20, 30, 40, 50]
    page = list(open_pages(path))[3]
    assert (page.index, page.entry, page.rtl, page.series) == (3, "ch2/été.png", True, "Moon")
    assert load_page(path, 3)[0, 0, 0] == 40
    assert count_pages(path) == 5


def test_zip_called_cbr_is_read_in_natural_order_without_strays(tmp_path):
    check_book(write_zip(tmp_path / "book.cbr", BOOK))


@pytest.mark.parametrize("kind", ["7zip", "pax"])
def test_7z_and_tar(tmp_path, libarchive, kind):
    check_book(write_with(libarchive, kind, tmp_path / "book.cb7", BOOK))


def test_rar_called_cbz(tmp_path, libarchive):
    assert shades(write_rar(tmp_path / "book.cbz", {"10.png": shade(2), "9.png": shade(1)})) == [1, 2]


def test_cut_rar_keeps_its_first_pages(tmp_path, libarchive):
    path = write_rar(tmp_path / "book.cbr", {"1.png": shade(1), "2.png": shade(2)})
    path.write_bytes(path.read_bytes()[:-30])
    first, second = open_pages(path)
    assert first.entry == "1.png"
    assert "2.png" in second.where


def test_without_libarchive_zips_open_and_rars_say_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "libarchive", None)
    check_book(write_zip(tmp_path / "book.cbz", BOOK))
    with pytest.raises(InputError, match="apt install libarchive"):
        list(open_pages(write_rar(tmp_path / "book.cbr", {"1.png": shade(1)})))


@pytest.mark.parametrize(
    ("info", "rtl", "warns"),
    [
        ("<ComicInfo><Manga>Yes</Manga></ComicInfo>", False, False),
        ("<ComicInfo><Manga>YesAndRightToLeft</Manga></ComicInfo>".encode("utf-16"), True, False),
        ('\ufeff<ComicInfo xmlns="urn:x"><Manga> YesAndRightToLeft\r\n</Manga></ComicInfo>', True, False),
        ("<ComicInfo><Manga>", False, True),
        ('<!DOCTYPE c [<!ENTITY a "b">]><ComicInfo>&a;</ComicInfo>', False, True),
    ],
)
def test_comic_info(tmp_path, caplog, info, rtl, warns):
    (page,) = open_pages(write_zip(tmp_path / "book.cbz", {"1.png": shade(1), "comicinfo.xml": info}))
    assert page.rtl == rtl
    assert ("ComicInfo.xml is ignored" in caplog.text) == warns


def test_truncated_page_costs_only_itself(tmp_path):
    entries = {"1.png": shade(1), "2.jpg": encoded(drawing(), "JPEG")[:-40], "3.png": shade(3)}
    first, bad, last = open_pages(write_zip(tmp_path / "book.cbz", entries))
    assert (first.index, last.index) == (0, 2)
    assert "book.cbz, 2.jpg" in bad.where
    assert "cut short" in bad.cause


def test_entry_names_never_reach_the_disk(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    path = write_zip(tmp_path / "inner" / "book.cbz", {"../x.png": shade(7)})
    assert shades(path) == [7]
    assert {found.name for found in tmp_path.rglob("*")} == {"inner", "book.cbz"}


def test_encrypted_zip(tmp_path, libarchive):
    path = write_with(
        libarchive,
        "zip",
        tmp_path / "a.cbz",
        {"1.png": shade(1)},
        options="encryption=zipcrypt",
        passphrase="x",
    )
    with pytest.raises(InputError, match="encrypted"):
        list(open_pages(path))


def test_expansion_limit(tmp_path):
    with pytest.raises(InputError, match="times its size; the limit is 100"):
        list(open_pages(write_zip(tmp_path / "book.cbz", {"1.png": bytes(65 * 2**20)})))


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_pixel_limit_is_applied_from_the_header(tmp_path, side, recwarn):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    path = tmp_path / "huge.png"
    path.write_bytes(shade(0)[:12] + header + struct.pack(">I", zlib.crc32(header)) + shade(0)[33:])
    with pytest.raises(InputError, match="limit is 80 million pixels"):
        load_page(path, None)
    assert not recwarn


def test_page_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MAX_PAGES", 4)
    with pytest.raises(InputError, match="has 5 pages; the limit is 4"):
        next(open_pages(write_zip(tmp_path / "book.cbz", BOOK)))


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_scanned_pages_keep_their_own_resolution(tmp_path, kind):
    path = tmp_path / "scan.bin"
    red = Image.new("RGB", (30, 70), "red")
    path.write_bytes(encoded(drawing(), kind, save_all=True, append_images=[red], resolution=200))
    first, second = open_pages(path)
    assert np.abs(first.image.astype(int) - np.asarray(drawing())).mean() < 3
    assert (second.index, second.image.shape) == (1, (70, 30, 3))
    assert load_page(path, 1)[5, 5].tolist() == pytest.approx([255, 0, 0], abs=3)
    with pytest.raises(InputError, match="has no page 3"):
        load_page(path, 2)


def vector_pdf(trailer=""):
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Rotate 90>>endobj\n"
        f"trailer<</Root 1 0 R{trailer}>>\n%%EOF"
    ).encode()


def test_vector_pdf_is_drawn_upright_on_white(tmp_path):
    (tmp_path / "a.pdf").write_bytes(vector_pdf())
    image = load_page(tmp_path / "a.pdf", 0)
    assert (image.shape, image.min()) == ((2800, 1400, 3), 255)


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<00><00>]"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", vector_pdf(LOCK), "encrypted"),
        ("a.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("a.cbz", b"PK\x03\x04 and no more", "damaged"),
        ("a.cbz", b"PK\x05\x06" + bytes(18), "holds no pictures"),
        ("a.cbz", b"<html>Not found</html>", "not a zip"),
        ("a.png", b"<html>Not found</html>", "not a PNG"),
        ("a.png", b"", "empty"),
    ],
)
def test_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        list(open_pages(tmp_path / name))


def test_other_files_are_not_comics(tmp_path):
    (tmp_path / "notes.txt").write_text("PKs and BMX bikes")
    write_zip(tmp_path / "sheet.xlsx", {"[Content_Types].xml": "", "media/1.png": shade(1)})
    assert not any(map(is_comic, [*tmp_path.iterdir(), tmp_path, tmp_path / "missing"]))
    assert is_comic(write_zip(tmp_path / "download", BOOK))


def test_reading_pages_and_panels_imports_neither_torch_nor_libarchive():
    code = (
        "import sys, numpy, emanata.comic.pages; from emanata.comic.panels import find_panels;"
        "find_panels(numpy.zeros((99, 99, 3), 'uint8')); print({'torch', 'libarchive'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_one_page_alone(tmp_path):
    book = tmp_path / "book.cbz"
    write_zip(book, {"1.png": shade(10), "2.png": shade(20)})
    (page,) = open_pages(book, only=1)
    assert (page.index, page.entry, page.image[0, 0, 0]) == (1, "2.png", 20)
    assert "has no page 3" in str(next(open_pages(book, only=2)))


def test_a_kept_book_is_listed_once_until_it_changes(tmp_path, monkeypatch):
    book, other, listed, plain_open = tmp_path / "book.cbz", tmp_path / "other.cbz", [], opening._open
    write_zip(book, {"1.png": shade(10), "2.png": shade(20)})
    write_zip(other, {"1.png": shade(90)})
    monkeypatch.setattr(opening, "_open", lambda path: listed.append(path) or plain_open(path))
    with keeping_open():
        assert [load_page(book, index)[0, 0, 0] for index in (1, 0, 1)] == [20, 10, 20]
        assert listed == [book]
        both = [(page.image[0, 0, 0], load_page(other, 0)[0, 0, 0]) for page in open_pages(book)]
        assert both == [(10, 90), (20, 90)]
        write_zip(book, {"1.png": shade(30)})
        assert shades(book) == [30]


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("comment", [b"", b"x" * 65535], ids=["bare", "long comment"])
def test_a_zip_with_too_many_entries_is_refused_unopened(tmp_path, monkeypatch, zip64, comment):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 2)
    path = write_zip(tmp_path / "book.cbz", {f"{n}.png": shade(n) for n in range(5)})
    with zipfile.ZipFile(path, "a") as zipped:
        zipped.comment = comment
    if zip64:  # whose older record may then state nothing
        data = bytearray(path.read_bytes())
        struct.pack_into("<HHL", data, data.rindex(b"PK\5\6") + 8, 0xFFFF, 0xFFFF, 0xFFFFFFFF)
        path.write_bytes(data)
    monkeypatch.setattr(unpack, "MAX_MEMBERS", 5)
    assert len(shades(path)) == 5
    monkeypatch.setattr(unpack, "MAX_MEMBERS", 4)
    monkeypatch.setattr(zipfile, "ZipFile", lambda *_: pytest.fail("it was opened"))
    with pytest.raises(InputError, match="limit of 4 entries"):
        unpack.ZipReader(path)
