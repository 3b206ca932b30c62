"""MPS, QPS and LP files, through the reader of HiGHS, which must change and ignore nothing."""

import math
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cvxpy as cp
import highspy
import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.data._problems._quadratic import Rows, quadratic_program
from tikhonov.data._request import Request, quoted
from tikhonov.model import Matrix

# HiGHS drops a matrix entry of this size or less, and takes no lower setting. Such entries come
# from a second reading, in which they are magnified by a power of two.
SMALLEST = 1e-12
MAGNIFIED = 2.0**1000

OPTIONS = {
    "log_to_console": False,
    "small_matrix_value": SMALLEST,
    "large_matrix_value": math.inf,
    "infinite_cost": math.inf,
}

_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?")
_NOT_FIXED = re.compile(r"^ (?:.{2}|.{11,12}|.{21,22})\S", re.M)
_DROPPED = re.compile(r"\|values?\| in")
_COMPLAINT = re.compile(r"^(?:ERROR:\s*(.*)|WARNING:\s*(.*ignored.*))(?:\n\s*-->.*?:(\d+):)?", re.M)


def read_with_highs(text: str, form: str, request: Request) -> cp.Problem:
    if form == "MPS" and not re.search(r"^\s*ENDATA", text, re.M | re.I):
        raise request.error("there is no ENDATA. Is it cut short?", len(text.splitlines()) or 1)
    model, has_dropped = _model(text, form, request)
    lp, matrices = model.lp_, _matrices(model)
    if has_dropped:
        magnified, has_dropped = _model(_NUMBER.sub(_magnified, text), form, request)
        others = _matrices(magnified)
        if has_dropped or [M.shape for M in others] != [M.shape for M in matrices]:
            raise request.error(f"its coefficients below {SMALLEST:g} cannot all be read.")
        lost = (other - other * (M != 0) for M, other in zip(matrices, others, strict=True))
        matrices = [M + tiny / MAGNIFIED for M, tiny in zip(matrices, lost, strict=True)]
    names, lower, upper = lp.col_names_, np.array(lp.col_lower_), np.array(lp.col_upper_)
    if not lp.num_col_:
        raise request.error("it has no variables.")
    for name, kind in zip(names, lp.integrality_, strict=False):
        if kind != highspy.HighsVarType.kContinuous:
            cause = f"{quoted(name)} is an integer or semi-continuous variable"
            raise request.error(f"{cause}, so the problem is not convex.", _line_of([name], text))
    for name in np.array(names)[(lower == 0) & (upper < 0)] if form == "MPS" else ():
        if not _line_of(["LO", name], text):
            raise request.error(
                f"{quoted(name)} has a negative upper bound and no lower one, which some programs "
                "take as 0 and others as −∞. Give it an LO or MI bound.",
                _line_of(["UP", name], text),
            )
    (A, triangle), n = matrices, lp.num_col_
    blocks = [
        Rows("rows", A, np.array(lp.row_lower_), np.array(lp.row_upper_)),
        Rows("bounds", sparse.eye_array(n), lower, upper),
    ]
    P, maximise = triangle + sparse.tril(triangle, -1).T, lp.sense_ == highspy.ObjSense.kMaximize
    return quadratic_program(P, np.array(lp.col_cost_), lp.offset_, blocks, maximise=maximise)


def _model(text: str, form: str, request: Request) -> tuple[Any, bool]:
    """And whether tiny entries were dropped. HiGHS says what it ignores only in its log."""
    with TemporaryDirectory() as folder:
        file, log, highs = (
            Path(folder, f"file.{form.lower()}"),
            Path(folder, "log"),
            highspy.Highs(),
        )
        file.write_text(text, encoding="utf-8")
        for name, value in (OPTIONS | {"log_file": str(log)}).items():
            highs.setOptionValue(name, value)
        status = highs.readModel(str(file))
        highs.setOptionValue("log_file", "")
        said = log.read_text(encoding="utf-8", errors="replace").replace(str(file), "the file")
    # After a name that it does not know, it takes the file for one with fixed columns.
    if "switching to fixed format" in said and (free := _NOT_FIXED.search(text)):
        unknown = re.search(r'Line "(.*?)"', said)
        place = _line_of(unknown[1].split(), text) if unknown else None
        cause = "this line has a name that is not defined, or is not in fixed columns."
        raise request.error(cause, place or text.count("\n", 0, free.start()) + 1)
    for error, warning, line in _COMPLAINT.findall(said):
        if not _DROPPED.search(warning):
            raise _broken(error or warning, int(line or 0), text, form, request)
    if status == highspy.HighsStatus.kError:
        raise request.error(f"it cannot be read as {form}.")
    return highs.getModel(), bool(_DROPPED.search(said))


def _broken(complaint: str, line: int, text: str, form: str, request: Request) -> InputError:
    named = [a or b for a, b in re.findall(r'"([^"]+)"|\((\S+)\)', complaint)]
    cause = re.sub(r": ignored$| by HiGHS", "", complaint).replace("is ignored", "is not allowed")
    place = (
        line
        or _line_of(" ".join(named).split(), text)
        or _line_of("".join(named[:1]).split(), text)
    )
    return request.error(f"it cannot be read as {form}: {cause}.", place)


def _line_of(words: list[str], text: str) -> int | None:
    """The first that has them all."""
    lines = enumerate(text.splitlines(), 1) if words else ()
    return next((number for number, line in lines if set(words) <= set(line.split())), None)


def _matrices(model: Any) -> list[Matrix]:
    """A, and the lower triangle of P."""
    m, n = model.lp_.num_row_, model.lp_.num_col_
    return [
        sparse.csc_array((M.value_, M.index_, M.start_), shape)
        if len(M.value_)
        else sparse.csc_array(shape)
        for M, shape in ((model.lp_.a_matrix_, (m, n)), (model.hessian_, (n, n)))
    ]


def _magnified(number: re.Match[str]) -> str:
    """An LP file's quadratic terms are halved, so a few times SMALLEST is dropped too."""
    value = float(number[0].lower().replace("d", "e"))
    return repr(value * MAGNIFIED) if 0 < value <= 4 * SMALLEST else number[0]
