"""Bytes as text: its encoding, and its size in lines, known before any of it is parsed."""

import codecs
import io
from dataclasses import dataclass
from typing import IO

from tikhonov import _limits as limits
from tikhonov.data._request import Request
from tikhonov.data._source import CHUNK_BYTES, first_bytes, size_of

# The top of a file, from which its format and layout are worked out.
HEAD_LINES = 500
HEAD_CHARACTERS = 200_000
FEWEST_HEAD_LINES = 12

# Lines are parsed in blocks of about this size: large enough for NumPy, small enough for the cache.
BLOCK_CHARACTERS = 1 << 18

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    b"PAR1": "a Parquet file",
    b"ARROW1": "an Arrow file",
    b"\x89HDF": "an HDF5 file",
    b"MATLAB 5": "a MATLAB file",
    b"SQLite f": "a database",
    b"%PDF": "a PDF document",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
    b"version https://git-lfs": "a Git LFS pointer, not the data",
    **{b"\x80%c" % protocol: "a pickle, which could run code if read" for protocol in range(2, 6)},
}
_FORMATS_READ = "Save the data as CSV, LIBSVM, ARFF, npz or xlsx."


@dataclass(frozen=True)
class Text:
    stream: IO[str]  # with every kind of line end as "\n"
    head: list[str]  # its first lines that are not blank
    lines: int
    size: int


def decoded(file: IO[bytes], request: Request) -> Text:
    encoding = _declared_encoding(first_bytes(file, 4096), request)
    try:
        lines = _count_lines(file, encoding or "utf-8", request)
    except UnicodeError as error:
        if encoding is not None:
            raise request.error(f"it begins as {encoding} text but is damaged.") from error
        # The numbers are the same in every such encoding, and Latin-1 keeps different bytes apart.
        lines = _count_lines(file, "latin-1", request)
        encoding = "cp1252" if _is_windows_text(file) else "latin-1"
        request.note(f"it is not UTF-8, so names and labels are read as {encoding}.")
    size = size_of(file)
    stream = io.TextIOWrapper(file, encoding or "utf-8")
    head = _head(stream)
    if not head:
        raise request.error("it is empty: there are no rows of data.")
    if head[0].lstrip().startswith(("{", "[{", "[[", "<?xml", "<!", "<html")) or head[0] == "[\n":
        raise request.error(f"this looks like JSON, HTML or XML. {_FORMATS_READ}")
    stream.seek(0)
    return Text(stream, head, lines, size)


def _declared_encoding(start: bytes, request: Request) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    for signature, kind in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise request.error(f"this is {kind}. {_FORMATS_READ}")
    # In UTF-16, every other byte of digits and separators is zero.
    even, odd, most = start[::2].count(0), start[1::2].count(0), len(start) / 4
    if max(even, odd) > most > 8 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    controls = sum(byte < 9 or 13 < byte < 26 for byte in start)
    if controls > len(start) / 25:  # random bytes have twice as many
        raise request.error(f"this is not text, nor a binary format that is read. {_FORMATS_READ}")
    return None


def _count_lines(file: IO[bytes], encoding: str, request: Request) -> int:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    lines, unbroken = 1, 0
    file.seek(0)
    while chunk := file.read(CHUNK_BYTES):
        breaks = decoder.decode(chunk).count("\n")
        lines, unbroken = lines + breaks, 0 if breaks else unbroken + len(chunk)
        if unbroken > limits.MAX_LINE_BYTES:
            raise request.error(
                f"it is longer than the limit of {limits.MAX_LINE_BYTES:,} bytes. Put each row "
                "on a line of its own.",
                lines,
            )
        if lines > limits.MAX_FILE_LINES + 1:
            raise request.error(
                f"it has more than the limit of {limits.MAX_FILE_LINES:,} lines. Use a part of "
                "it, or read it in Python and pass the arrays to tikhonov.Instance."
            )
    decoder.decode(b"", final=True)
    return lines


def _is_windows_text(file: IO[bytes]) -> bool:
    file.seek(0)
    chunks = iter(lambda: file.read(CHUNK_BYTES), b"")
    return not any("\ufffd" in chunk.decode("cp1252", "replace") for chunk in chunks)


def _head(stream: IO[str]) -> list[str]:
    head: list[str] = []
    characters = 0
    for line in filter(str.strip, stream):
        if head and line.startswith("# "):
            continue  # a long comment must not fill the head
        head.append(line)
        characters += len(line)
        if head_is_full(len(head), characters):
            break
    return head


def head_is_full(lines: int, characters: int) -> bool:
    return lines >= HEAD_LINES or (characters >= HEAD_CHARACTERS and lines >= FEWEST_HEAD_LINES)
