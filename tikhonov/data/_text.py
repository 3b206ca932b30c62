"""Bytes as text, and its first lines, from which the format and the layout are worked out."""

import io
import math
import re
from collections.abc import Iterable, Iterator

import charset_normalizer

from tikhonov import _limits as limits
from tikhonov.data._request import Request

Line = tuple[int, str]  # its number and its text

HEAD_LINES = 500
HEAD_CHARACTERS = 200_000
FEWEST_HEAD_LINES = 12

# Latin-1 decodes any bytes, and keeps different ones apart.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    rb"ARROW1|\x89HDF|SQLite f|%PDF|\x28\xb5\x2f\xfd": "Arrow, HDF5, SQLite, PDF or Zstandard",
    rb"MATLAB 7\.3": "a MATLAB file of version 7.3, which is HDF5 (use save -v7)",
    rb"version https://git-lfs": "a Git LFS pointer, not the data",
    rb"\x80[\2-\5]": "a pickle, which could run code if read",
    rb"(\xef\xbb\xbf)?\s*(\{|\[[{[\r\n]|<\?xml|<!|<html)": "JSON, HTML or XML",
}
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_FORMATS_READ = "Save the data as CSV in UTF-8, or as LIBSVM, ARFF, Parquet, mat, npz or xlsx."


def as_utf8(content: bytes, request: Request) -> tuple[bytes, int]:
    """With every kind of line end as a line feed; and the number of those."""
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, content):
            raise request.error(f"this is {kind}. {_FORMATS_READ}")
    # A table is too unlike prose to be judged by its letters. With a sample of one byte, a
    # byte-order mark decides, or else that the whole decodes.
    match = charset_normalizer.from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    # Random bytes have twice as many control characters.
    if match is None or 25 * len(_CONTROL.findall(top := str(match)[:4096])) > len(top) + 25:
        raise request.error(
            "this is not text, nor a binary format that is read; or it is UTF-16 with no "
            f"byte-order mark. {_FORMATS_READ}"
        )
    if not match.encoding.startswith("utf"):
        request.note(f"it is not UTF-8, so names and labels are read as {match.encoding}.")
    text = content if match.encoding == "utf_8" and not match.bom else str(match).encode()
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    line_ends = text.count(b"\n")
    if line_ends > limits.MAX_FILE_LINES:
        raise request.too_large(limits.MAX_FILE_LINES, "lines")
    return text, line_ends


def numbered_lines(lines: Iterable[bytes], request: Request, at: int = 1) -> Iterator[Line]:
    for number, line in enumerate(lines, at):
        if len(line) > limits.MAX_LINE_BYTES:
            problem = f"it is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes."
            raise request.error(f"{problem} Put each row on a line of its own.", number)
        yield number, line.decode()


def head_of(text: bytes, request: Request) -> dict[int, str]:
    """The first lines that hold something, by their numbers."""
    head: dict[int, str] = {}
    characters, in_comment = 0, False
    for number, line in numbered_lines(io.BytesIO(text), request):
        if in_comment and line.startswith("# "):  # a long comment must not fill the head
            characters -= len(head.popitem()[1])
        if line.strip().strip(",;\t "):
            head[number], in_comment = line, line.startswith("# ")
            characters += len(line)
        if len(head) >= (HEAD_LINES if characters < HEAD_CHARACTERS else FEWEST_HEAD_LINES):
            break
    if not head:
        raise request.error("it is empty: there are no rows of data.")
    return head
