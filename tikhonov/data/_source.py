"""A file or standard input as seekable bytes: unpacked, and within the limits on size."""

import bz2
import gzip
import lzma
import os
import stat
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from tikhonov import _limits as limits
from tikhonov._errors import InputError
from tikhonov.data._request import Request, listed

CHUNK_BYTES = 1 << 20

# What is unpacked or piped in goes to a temporary file beyond this size.
SPOOL_BYTES = 1 << 24

# What the standard library raises on a damaged, encrypted or unusual archive.
DAMAGE = (EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)

_PACKERS: dict[bytes | tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    tuple(b"BZh%d" % level for level in range(1, 10)): bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}


@contextmanager
def opened(path: str, request: Request) -> Iterator[IO[bytes]]:
    """The content of a file, or of standard input if `path` is "-"."""
    with ExitStack() as stack:
        try:
            yield _unpacked(_seekable(path, request, stack), request, stack)
        except OSError as error:
            reason = error.strerror or f"it is damaged ({error})"
            raise InputError(f"cannot read {request.name}: {reason}.") from error


@contextmanager
def damage_reported(request: Request, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about the bytes into a message about the file."""
    damage: tuple[type[Exception], ...] = (*DAMAGE, *errors)
    try:
        yield
    except (InputError, MemoryError):
        raise
    except damage as error:
        raise request.error(f"it is damaged or cut short ({error}). Save it again.") from error


def first_bytes(file: IO[bytes], count: int = 8) -> bytes:
    file.seek(0)
    start = file.read(count)
    file.seek(0)
    return start


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def zip_members(file: IO[bytes], request: Request) -> list[str]:
    """The files in a zip archive, which a workbook and an npz file are; none if it is not one."""
    if not first_bytes(file).startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return []
    packed = size_of(file)
    with damage_reported(request), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    # zipfile stops at a member's declared size, so these sizes can be trusted. But it unpacks
    # bzip2 and LZMA in pieces of any size.
    _check_size(sum(member.file_size for member in members), packed, request)
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise request.error("this archive is packed in an unusual way. Unpack it first.")
    names = [m.filename for m in members if not m.is_dir() and "__MACOSX/" not in m.filename]
    if not names:
        raise request.error("this archive is empty.")
    return names


def is_workbook(members: list[str]) -> bool:
    return any(name.startswith("xl/") for name in members)


def is_npz(members: list[str]) -> bool:
    return any(name.endswith(".npy") for name in members)


def _seekable(path: str, request: Request, stack: ExitStack) -> IO[bytes]:
    if path == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise request.error("nothing is piped in. Pipe a file, or give its name.")
        return _spooled(sys.stdin.buffer, None, request, stack)
    file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
    mode = os.fstat(file.fileno()).st_mode
    if stat.S_ISREG(mode):
        _check_size(size_of(file), None, request)
        return file
    return _spooled(file, None, request, stack)


def _unpacked(file: IO[bytes], request: Request, stack: ExitStack) -> IO[bytes]:
    start, size = first_bytes(file), size_of(file)
    with damage_reported(request):
        for signature, unpack in _PACKERS.items():
            if start.startswith(signature):
                return _spooled(stack.enter_context(unpack(file)), size, request, stack)
        members = zip_members(file, request)
        if not members or is_workbook(members) or is_npz(members):
            return file
        if len(members) > 1:
            raise request.error(
                f"this archive holds several files ({listed(members)}). Give the one with the "
                "data, as CSV, LIBSVM, ARFF, npz or xlsx."
            )
        archive = stack.enter_context(zipfile.ZipFile(file))
        return _spooled(stack.enter_context(archive.open(members[0])), size, request, stack)


def _spooled(
    stream: IO[bytes], packed: int | None, request: Request, stack: ExitStack
) -> IO[bytes]:
    copy = stack.enter_context(SpooledTemporaryFile(SPOOL_BYTES))  # noqa: SIM115
    while chunk := stream.read(CHUNK_BYTES):
        _check_size(copy.tell() + len(chunk), packed, request)
        copy.write(chunk)
    copy.seek(0)
    return copy


def _check_size(size: int, packed: int | None, request: Request) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise request.error(
            f"it is larger than the limit of {limits.MAX_FILE_BYTES:,} bytes. Use a part of it, "
            "or read it in Python and pass the arrays to tikhonov.Instance."
        )
    ratio = limits.MAX_UNPACKING_RATIO
    if packed is not None and size > max(limits.UNPACKING_FLOOR_BYTES, ratio * packed):
        raise request.error(
            f"it unpacks to more than {ratio} times its size, which is the limit for a compressed "
            "file. If you trust it, save it uncompressed."
        )
