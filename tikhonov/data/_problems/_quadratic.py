"""A linear or quadratic program from its arrays, and those from a MATLAB file."""

from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.convex import NotConvex, is_semidefinite
from tikhonov.data._formats._arrays import mat_arrays, mat_variables
from tikhonov.data._request import Request
from tikhonov.model import Array, Matrix, dense

# A bound this far out is none. Some files hold it less a few roundings.
NO_BOUND = 1e20 * (1 - 1e-12)


class Rows(NamedTuple):
    """lower ≤ Ax ≤ upper."""

    name: str
    A: Matrix
    lower: Array
    upper: Array


def quadratic_program(
    P: Matrix, q: Array, r: float, blocks: list[Rows], *, maximise: bool = False
) -> cp.Problem:
    """Of ½ xᵀPx + qᵀx + r. Each constraint has a label."""
    x, sign = cp.Variable(len(q), name="x"), -1 if maximise else 1
    objective = q @ x + r
    if P.count_nonzero():
        # cvxpy's own test can fail on a singular matrix, so it is left only the nonconvex.
        curved = cp.psd_wrap(sign * P) if is_semidefinite(sign * P) else sign * P
        objective += sign * cp.quad_form(x, curved) / 2
    constraints = []
    for name, A, lower, upper in blocks:
        is_equation = lower == upper
        for relation, is_kept, compare, side in (
            ("=", is_equation, cp.Expression.__eq__, lower),
            ("≥", ~is_equation & (lower > -NO_BOUND), cp.Expression.__ge__, lower),
            ("≤", ~is_equation & (upper < NO_BOUND), cp.Expression.__le__, upper),
        ):
            if is_kept.any():
                constraint: Any = compare(sparse.csr_array(A)[is_kept] @ x, side[is_kept])
                constraint.label = f"{name} {relation}"
                constraints.append(constraint)
    return cp.Problem((cp.Maximize if maximise else cp.Minimize)(objective), constraints)


def not_continuous(what: str, line: int | None, request: Request) -> NotConvex:
    cause = f"{what} is an integer or semi-continuous variable, so the problem is not convex."
    return NotConvex(str(request.error(cause, line)), None)


def read_matlab(content: bytes, request: Request) -> cp.Problem:
    """min ½ xᵀPx + qᵀx + r  subject to  l ≤ Ax ≤ u."""
    held = mat_variables(content, request)
    if others := sorted(held.keys() & {"lb", "ub", "G", "h", "b", "Aeq", "beq"}):
        raise request.error(
            f"it also has {others[0]}, which would be ignored. Put all rows in A, l and u."
        )
    keys = [key for key in "PAqlur" if key in held]
    arrays = dict(zip(keys, mat_arrays(content, keys, request), strict=True))
    for key, array in arrays.items():
        numbers = array.data if sparse.issparse(array) else array
        if array.dtype.kind not in "biuf" or np.isnan(numbers).any():
            raise request.error(f"{key} must hold real numbers, and no NaN.")
        if key not in "lu" and np.isinf(numbers).any():
            raise request.error(f"{key} holds an infinite number.")
    P, A = (sparse.csr_array(arrays[key], dtype=float) for key in "PA")
    q, lower, upper, r = (
        dense(arrays.get(key, np.zeros(1))).ravel().astype(float) for key in "qlur"
    )
    n, m = len(q), len(lower)
    if not n or (P.shape, len(upper), len(r)) != ((n, n), m, 1) or (m and A.shape != (m, n)):
        shapes = ", ".join(f"{key} is {'×'.join(map(str, a.shape))}" for key, a in arrays.items())
        raise request.error(f"the sizes do not fit together: {shapes}.")
    if (P != P.T).nnz:
        raise request.error("P is not symmetric. Give both of its triangles.")
    return quadratic_program(P, q, float(r[0]), [Rows("rows", A, lower, upper)])
