import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest

from tikhonov import _limits as limits

ROWS = b"0,0,0,1\n" * 250_000


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def peak_bytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_bomb_is_refused_before_it_fills_memory(refusal, pack, request):
    bomb = pack(bytes(10_000_000)) * 100  # streams may be joined: this unpacks to 1 GB
    peak_bytes = request.getfixturevalue("peak_bytes")
    assert "unpacks to more than 200 times" in refusal(bomb)
    assert peak_bytes() < 50e6


@pytest.mark.parametrize("member", ["data.csv", "X.npy", "xl/worksheets/sheet1.xml"])
def test_a_zip_bomb_is_refused_unopened(refusal, monkeypatch, member):
    monkeypatch.setattr(limits, "UNPACKING_FLOOR_BYTES", 1_000_000)
    assert "unpacks to more than" in refusal(zipped(member, ROWS))


def test_a_small_file_may_pack_as_well_as_it_likes(read):
    assert read(gzip.compress(ROWS)).X.shape == (250_000, 3)


def test_an_array_that_claims_a_huge_shape_is_not_allocated(refusal, peak_bytes):
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**4, 10**4)}
    np.lib.format.write_array_header_1_0(file, header)
    assert "claims the shape" in refusal(zipped("X.npy", file.getvalue()))
    assert peak_bytes() < 10e6


@pytest.mark.parametrize("index", [limits.MAX_FEATURE_INDEX + 1, 2**32 + 1, 10**400])
def test_a_huge_feature_index_is_refused_with_its_line(refusal, index):
    message = refusal(f"1 1:1\n-1 {index}:1\n")
    assert "line 2" in message
    assert "above the limit of 20,000,000" in message


def test_the_largest_feature_index_costs_no_memory(read, refusal, peak_bytes):
    content = f"1 1:1\n-1 {limits.MAX_FEATURE_INDEX}:1\n"
    assert read(content).X.shape == (2, limits.MAX_FEATURE_INDEX)
    assert "standardizing" in refusal(content, standardize=True)
    assert peak_bytes() < 10e6


@pytest.mark.parametrize(
    ("limit", "value", "unit"),
    [
        ("MAX_FILE_BYTES", 8000, "bytes"),
        ("MAX_FILE_LINES", 1000, "lines"),
        ("MAX_TABLE_COLUMNS", 4, "columns"),
        ("MAX_DENSE_ENTRIES", 3000, "numbers"),
    ],
)
def test_a_table_is_read_at_a_limit_and_refused_past_it(
    read, refusal, monkeypatch, limit, value, unit
):
    monkeypatch.setattr(limits, limit, value)
    assert read(ROWS[:8000]).X.shape == (1000, 3)
    monkeypatch.setattr(limits, limit, value - 1)
    assert f"limit of {value - 1:,} {unit}" in refusal(ROWS[:8000])


def test_an_endless_line_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1_000_000)
    assert "line 2: it is longer than" in refusal(b"a,b\n" + b"1," * 1_500_000)


def test_a_sheet_with_far_flung_cells_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 50_000)
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in range(1, 9):
        book.active.cell(row, 16_384, 1)
    book.save(file)
    assert "50,000 cells" in refusal(file.getvalue())
