"""From a file to a cvxpy problem. The format is told by the content."""

import os
import re
from typing import TYPE_CHECKING

from tikhonov._errors import InputError
from tikhonov._files import PathLike
from tikhonov._limits import MAX_PROBLEM_FILE_BYTES
from tikhonov.data._formats._arrays import mat_variables
from tikhonov.data._request import Request
from tikhonov.data._source import content_of
from tikhonov.data._text import as_utf8

if TYPE_CHECKING:
    import cvxpy as cp

PROBLEM_SUFFIXES = (".mps", ".qps", ".lp", ".dat-s", ".mat")

# What each format begins with, after its comments.
_OPENINGS = {
    "MPS": rb"(?:\s|^\*.*$)*+(?:(?:NAME|OBJSENSE)\b.*\n(?:.*\n){0,50}?)?\s*ROWS[ \t]*$",
    "LP": rb"(?:\s|\\.*$)*+(?:min|max)(?:imi[sz]e|imum)?\s"
    rb"[^,;]*?^\s*(?:subject|such|s\.?t\.?|bounds?|end)\s",
    "SDPA": rb'(?:\s|^["*].*$)*+(?:\d+[ \t]*(?:[=(a-z].*)?\n\s*){2}'
    rb"[^a-z\n]*(?:=.*)?\n(?:.*\n)+?\s*(?:\d+[ \t,]+){4}\S+[ \t]*$",
}
# The part of a file in which that is looked for. The costs of an SDPA file come before its entries.
OPENING_BYTES = 1_000_000


class ProblemFile(InputError):
    """The file holds an optimisation problem, where data were expected."""

    def __init__(self, content: bytes, form: str, request: Request) -> None:
        advice = "`tikhonov certify` and `tikhonov sweep` take it, as does load_problem."
        super().__init__(f"{request.name} is an optimisation problem ({form}), not data. {advice}")
        self._file = content, form, request

    def problem(self) -> "cp.Problem":
        return _read(*self._file)


def load_problem(path: PathLike) -> "cp.Problem":
    """Read a linear, quadratic or semidefinite program, with each number as the file has it.

    Parameters
    ----------
    path : path
        An MPS, QPS, LP or sparse SDPA file, or a MATLAB file with P, q, A, l, u and perhaps r. It
        may be packed with gzip, bzip2 or xz.

    Returns
    -------
    cvxpy.Problem
        Its one variable is called x, and has the file's columns in their order.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load_problem reads a file by its name, not a {type(path).__name__}.")
    request = Request(name := os.fsdecode(path))
    if os.path.isfile(name):
        _check_size(os.path.getsize(name), request)
    content = content_of(name, request)
    if not content.startswith(b"MATLAB 5"):
        content = as_utf8(content, request)[0]
    # A file that is broken at its very start is best told what its name says.
    by_name = re.search(r"\.(mps|qps|lp|dat-s)(\.\w+)?$", name.lower())
    named = by_name and {"lp": "LP", "dat-s": "SDPA"}.get(by_name[1], "MPS")
    if not (form := problem_format(content, request) or named):
        raise request.error(
            "this is not an MPS, QPS, LP or sparse SDPA file, nor MATLAB's P, q, A, l and u."
        )
    return _read(content, form, request)


def problem_format(content: bytes, request: Request) -> str | None:
    """Of a MATLAB file, or of text."""
    if content.startswith(b"MATLAB 5"):
        return "MATLAB" if set("PqAlu") <= mat_variables(content, request).keys() else None
    opening, flags = content[:OPENING_BYTES] + b"\n", re.IGNORECASE | re.MULTILINE
    return next(
        (form for form, start in _OPENINGS.items() if re.match(start, opening, flags)), None
    )


def _read(content: bytes, form: str, request: Request) -> "cp.Problem":
    from tikhonov.data._problems._lp import read_lp
    from tikhonov.data._problems._mps import read_mps
    from tikhonov.data._problems._quadratic import read_matlab
    from tikhonov.data._problems._sdpa import read_sdpa

    _check_size(len(content), request)
    if form == "MATLAB":
        return read_matlab(content, request)
    return {"MPS": read_mps, "LP": read_lp, "SDPA": read_sdpa}[form](content.decode(), request)


def _check_size(size: int, request: Request) -> None:
    if size > MAX_PROBLEM_FILE_BYTES:
        raise request.error(f"a problem's file may have {MAX_PROBLEM_FILE_BYTES:,} bytes at most.")
