"""LP files, through the reader of HiGHS, which must change and ignore nothing."""

import math
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cvxpy as cp
import highspy
import numpy as np
from scipy import sparse

from tikhonov.data._problems._quadratic import Rows, not_continuous, quadratic_program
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

_NUMBER = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_DROPPED = re.compile(r"\|values?\| in")
_COMPLAINT = re.compile(r"^(?:ERROR:\s*(.*)|WARNING:\s*(.*ignored.*))(?:\n\s*-->.*?:(\d+):)?", re.M)


def read_lp(text: str, request: Request) -> cp.Problem:
    model, has_dropped = _model(text, request)
    lp, matrices = model.lp_, _matrices(model)
    if has_dropped:
        magnified, has_dropped = _model(_NUMBER.sub(_magnified, text), request)
        others = _matrices(magnified)
        if has_dropped or [M.shape for M in others] != [M.shape for M in matrices]:
            raise request.error(f"its coefficients below {SMALLEST:g} cannot all be read.")
        lost = (other - other * (M != 0) for M, other in zip(matrices, others, strict=True))
        matrices = [M + tiny / MAGNIFIED for M, tiny in zip(matrices, lost, strict=True)]
    if not lp.num_col_:
        raise request.error("it has no variables.")
    for name, kind in zip(lp.col_names_, lp.integrality_, strict=False):
        if kind != highspy.HighsVarType.kContinuous:
            lines = [k for k, line in enumerate(text.splitlines(), 1) if name in line.split()]
            raise not_continuous(quoted(name), max(lines, default=None), request)
    A, triangle = matrices
    blocks = [
        Rows("rows", A, np.array(lp.row_lower_), np.array(lp.row_upper_)),
        Rows(
            "bounds",
            sparse.eye_array(lp.num_col_),
            np.array(lp.col_lower_),
            np.array(lp.col_upper_),
        ),
    ]
    P, maximise = triangle + sparse.tril(triangle, -1).T, lp.sense_ == highspy.ObjSense.kMaximize
    return quadratic_program(P, np.array(lp.col_cost_), lp.offset_, blocks, maximise=maximise)


def _model(text: str, request: Request) -> tuple[Any, bool]:
    """And whether tiny entries were dropped. HiGHS says what it ignores only in its log."""
    with TemporaryDirectory() as folder:
        file, log, highs = Path(folder, "file.lp"), Path(folder, "log"), highspy.Highs()
        file.write_text(text, encoding="utf-8")
        for name, value in (OPTIONS | {"log_file": str(log)}).items():
            highs.setOptionValue(name, value)
        status = highs.readModel(str(file))
        highs.setOptionValue("log_file", "")
        said = log.read_text(encoding="utf-8", errors="replace").replace(str(file), "the file")
    for error, warning, line in _COMPLAINT.findall(said):
        if not _DROPPED.search(warning):
            cause = (
                (error or warning).replace(" by HiGHS", "").replace("is ignored", "is not allowed")
            )
            raise request.error(f"it cannot be read as LP: {cause}.", int(line) if line else None)
    if status == highspy.HighsStatus.kError:
        raise request.error("it cannot be read as LP.")
    return highs.getModel(), bool(_DROPPED.search(said))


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
    """Quadratic terms are halved, so a few times SMALLEST is dropped too."""
    value = float(number[0])
    return repr(value * MAGNIFIED) if 0 < value <= 4 * SMALLEST else number[0]
