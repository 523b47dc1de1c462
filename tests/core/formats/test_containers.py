"""Compression and archives."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

MATRIX = b"%%MatrixMarket matrix coordinate integer general\n2 2 1\n2 1 7\n"
OTHER = MATRIX.replace(b"7", b"8")
ENTRIES = [[1, 0, 7]]


def zstd(content, window_log=17):
    """One frame of one raw block."""
    return (
        b"\x28\xb5\x2f\xfd\x00"
        + bytes([window_log - 10 << 3])
        + (len(content) << 3 | 1).to_bytes(3, "little")
        + content
    )


def tar(members, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def flipped(content, position):
    damaged = bytearray(content)
    damaged[position] ^= 1
    return bytes(damaged)


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd]
ARCHIVERS = [tar, lambda members: tar(members, "w:gz"), lambda members: tar(members, "w:xz"), zipped]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_known_by_content(converter, compress):
    assert converter.read(compress(MATRIX), "misnamed.npz")["data"] == ENTRIES
    assert converter.read(compress(MATRIX[:55]) + compress(MATRIX[55:]))["data"] == ENTRIES
    assert converter.read(compress(b"2 1 7\n"), "plain.TNS.gz")["data"] == ENTRIES
    assert "empty" in converter.refusal(compress(b""))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_cut_short(converter, compress):
    assert "damaged compression" in converter.refusal(compress(MATRIX)[:-3])


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_second_stream_cut_short_anywhere(converter, compress):
    first, second = compress(b"1 1 1\n"), compress(b"2 2 2\n")
    for length in range(1, len(second)):
        assert "damaged compression" in converter.run(first + second[:length], "a.tns", "json")[2], length
    assert "damaged compression" in converter.refusal(first + b"2 2 2\n" * 10, "a.tns")
    assert converter.read(first + bytes(8) + second + bytes(512), "a.tns")["data"] == [[0, 0, 1], [1, 1, 2]]


@pytest.mark.parametrize("length", [1024 + 100, 1536, 1536 + 30])
def test_later_member_cut_short(converter, length):
    assert "damaged archive" in converter.refusal(tar({"m/m.mtx": MATRIX, "m/m_b.mtx": OTHER})[:length])


@pytest.mark.parametrize(
    "pack",
    [
        lambda content, log: lzma.compress(
            content, filters=[{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 2**log}]
        ),
        zstd,
    ],
)
def test_declared_dictionary_counts_against_memory(converter, pack):
    def outcome(log):
        return converter.run(pack(MATRIX[:55], 16) + pack(MATRIX[55:], log), "a", "json", f"--memory={2**24}")

    assert outcome(22)[0] == 0
    assert "memory budget of 16 MiB" in outcome(24)[2]
    assert "memory budget of 16 MiB" in outcome(26)[2]


@pytest.mark.parametrize(("compress", "checksum"), [(gzip.compress, -6), (bz2.compress, 11), (lzma.compress, -26)])
def test_failed_checksum(converter, compress, checksum):
    assert "damaged compression" in converter.refusal(flipped(compress(MATRIX), checksum))


def test_damage_is_blamed_before_the_text_it_garbles(converter):
    stored = gzip.compress(MATRIX + b"%\n" * 100_000, compresslevel=0)
    assert "damaged compression" in converter.refusal(flipped(stored, stored.index(b"integer")))


def test_checksum_after_the_member_is_verified(converter):
    content = tar({"m/m.mtx": MATRIX, "m/rest.txt": b"x" * 1_000_000}, "w:gz")
    assert "damaged compression" in converter.refusal(flipped(content, -6))


def test_damaged_archives(converter):
    stored = zipped({"a.mtx": MATRIX}, zipfile.ZIP_STORED)
    assert "damaged archive" in converter.refusal(stored.replace(b"2 1 7", b"2 1 8"))
    assert "damaged archive" in converter.refusal(stored[:-30])
    assert "damaged archive" in converter.refusal(tar({"a.mtx": MATRIX})[:550])


@pytest.mark.parametrize("content", [b"PK\3\4" + b"2\n57 +2\n", b"PK\5\6" + b"\x83" * 200])
def test_zip_with_no_directory(converter, content):
    assert "damaged archive" in converter.refusal(content)


@pytest.mark.parametrize("pack", ARCHIVERS)
@pytest.mark.parametrize(
    ("members", "options"),
    [
        ({"readme.html": b"<p>", "graph.mtx": MATRIX, "__MACOSX/._graph.mtx": b"\0"}, []),
        ({"m/": b"", "m/m_b.mtx": OTHER, "m/m.mtx": MATRIX, "m/m_x.mtx": OTHER}, []),
        ({"./m/m.mtx": MATRIX, "./m/m_b.mtx": OTHER}, []),
        ({"barcodes.tsv.gz": gzip.compress(b"A\n"), "matrix.mtx.gz": gzip.compress(MATRIX)}, []),
        ({"no suffix": MATRIX}, []),
        ({"plain.tns": b"2 1 7\n"}, []),
        ({"../../größe.mtx": MATRIX, "notes.txt": b""}, []),
        ({"m/m.mtx": OTHER, "m/größe.mtx": MATRIX}, ["member=m/größe.mtx"]),
        ({"m/m.mtx": OTHER, "m/m_b.mtx": MATRIX}, ["member=m_b.mtx"]),
        ({"inner.zip": zipped({"a.mtx": MATRIX, "a.txt": b""})}, []),
    ],
)
def test_member_is_found(converter, pack, members, options):
    assert converter.read(pack(members), "download", *options)["data"] == ENTRIES


@pytest.mark.parametrize("pack", ARCHIVERS)
@pytest.mark.parametrize(
    ("members", "options", "words"),
    [
        ({"a.mtx": MATRIX, "b.mtx": OTHER, "c.txt": b""}, [], "set a.member to one of 'a.mtx', 'b.mtx'"),
        ({"a/a.mtx": MATRIX, "b/b.mtx": OTHER}, [], "set a.member to one of 'a/a.mtx', 'b/b.mtx'"),
        ({"a.mtx": MATRIX}, ["member=b.mtx"], "no member 'b.mtx'; it holds 'a.mtx'"),
        ({"folder/": b""}, [], "no files"),
        ({f"{index}.mtx": b"" for index in range(300)}, [], "300 files"),
    ],
)
def test_member_is_not_guessed(converter, pack, members, options, words):
    assert words in converter.refusal(pack(members), "download", *options)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda content: zipped({"a.mtx": content})])
def test_inflated_size_is_capped(converter, pack):
    content = MATRIX + b"\n" * 100_000
    assert "limit of 100000 bytes" in converter.refusal(pack(content), "a", "--inflate=100000")
    assert converter.read(pack(content), "a", f"--inflate={len(content)}")["data"] == ENTRIES


def test_nesting_is_bounded(converter):
    content = MATRIX
    for _ in range(7):
        content = gzip.compress(content)
    assert "nested" in converter.refusal(content)
