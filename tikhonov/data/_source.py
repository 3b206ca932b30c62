"""A file or standard input as bytes: unpacked, and within the limits on size."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from tikhonov import _limits as limits
from tikhonov._errors import InputError
from tikhonov._files import failure_reported
from tikhonov.data._request import Request

BLOCK_BYTES = 1 << 20

_PACKERS: dict[bytes | tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    tuple(b"BZh%d" % level for level in range(1, 10)): bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}


def content_of(path: str, request: Request) -> bytes:
    """Of a file, or of standard input if `path` is "-". A zip archive is left as it is."""
    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise request.error("nothing is piped in. Pipe a file, or give its name.")
    with failure_reported(f"read {request.name}"):
        if path == "-":
            content = _drained(sys.stdin.buffer, None, request)
        else:
            check_size(os.path.getsize(path), None, request)
            with open(path, "rb") as file:
                content = file.read() if os.path.isfile(path) else _drained(file, None, request)
    with damage_reported(request):
        for signature, unpack in _PACKERS.items():
            if content.startswith(signature):
                return _drained(unpack(io.BytesIO(content)), len(content), request)
    return content


@contextmanager
def damage_reported(request: Request) -> Iterator[None]:
    """Turn a library's complaint about the bytes, which may be of any type, into a message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise request.error(f"it is damaged or cut short ({error}). Save it again.") from error


def opened_zip(content: bytes, request: Request) -> zipfile.ZipFile:
    with damage_reported(request):
        archive = zipfile.ZipFile(io.BytesIO(content))
    # zipfile stops at a member's declared size, so these sizes can be trusted. But it unpacks
    # bzip2 and LZMA in pieces of any size.
    check_size(sum(member.file_size for member in archive.filelist), len(content), request)
    if {m.compress_type for m in archive.filelist} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise request.error("this archive is packed in an unusual way. Unpack it first.")
    return archive


def check_size(size: int, packed: int | None, request: Request) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise request.too_large(limits.MAX_FILE_BYTES, "bytes")
    ratio = limits.MAX_UNPACKING_RATIO
    if packed is not None and size > max(limits.UNPACKING_FLOOR_BYTES, ratio * packed):
        raise request.error(
            f"it unpacks to more than {ratio} times its size, which is the limit for a compressed "
            "file. If you trust it, save it uncompressed."
        )


def _drained(stream: IO[bytes], packed: int | None, request: Request) -> bytes:
    """Through a temporary file, so that a bomb is refused before it fills the memory."""
    with SpooledTemporaryFile(16 * BLOCK_BYTES) as copy:
        while chunk := stream.read(BLOCK_BYTES):
            check_size(copy.tell() + len(chunk), packed, request)
            copy.write(chunk)
        copy.seek(0)
        return copy.read()
