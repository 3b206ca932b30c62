"""A user's function of (P, q, G, h, A, b): the arrays that it gets, and what it gives back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov._limits import MAX_DENSE_ENTRIES
from tikhonov.convex._program import ConeProgram
from tikhonov.convex._solving._solvers import UnsupportedCone
from tikhonov.model import Array, finite_array

INEQUALITIES, EQUATIONS = "Gx ≤ h", "Ax = b"


class QPAnswer(NamedTuple):
    """Px + q + Gᵀz + Aᵀy = 0. Multipliers that were not given are None."""

    x: Array
    z: Array | None = None
    y: Array | None = None


class QP(NamedTuple):
    """min ½ xᵀPx + qᵀx  subject to  Gx ≤ h and Ax = b, in dense arrays that may have no rows."""

    P: Array
    q: Array
    G: Array
    h: Array
    A: Array
    b: Array

    @classmethod
    def of(cls, program: ConeProgram) -> "QP":
        (m, n), first = program.A.shape, program.cones.zero
        if not program.is_quadratic_program:
            raise UnsupportedCone("it needs a cone, and so is no linear or quadratic program")
        if (m + n) * n > MAX_DENSE_ENTRIES:
            raise UnsupportedCone(f"its dense arrays would have over {MAX_DENSE_ENTRIES:,} entries")
        rows, b = program.A.toarray(), program.b
        return cls(program.P.toarray(), program.q, rows[first:], b[first:], rows[:first], b[:first])

    def arguments(self) -> list[Array | None]:
        """Copies, which the function may write to. A pair with no rows is None."""
        return [np.array(array + 0.0) if len(array) else None for array in self]

    def problem(self) -> cp.Problem:
        """Its constraints are labelled INEQUALITIES and EQUATIONS."""
        x = cp.Variable(len(self.q), name="x")
        curved = cp.quad_form(x, cp.psd_wrap(self.P)) / 2 if abs(self.P).sum() else 0
        rows: dict[str, Any] = {INEQUALITIES: self.G @ x <= self.h} if len(self.h) else {}
        rows |= {EQUATIONS: self.A @ x == self.b} if len(self.b) else {}
        for label, constraint in rows.items():
            constraint.label = label
        return cp.Problem(cp.Minimize(curved + self.q @ x), list(rows.values()))

    def answer(self, returned: Any) -> QPAnswer | None:
        """From x, or from an object or a dict with x, z and y. None says there is no optimum."""
        if isinstance(returned, Mapping):
            parts = dict(returned)
        elif hasattr(returned, "x"):
            parts = {name: getattr(returned, name, None) for name in ("x", "z", "y", "found")}
        else:
            parts = {"x": returned}
        if "x" not in parts:
            raise InputError("it is a dict with no key 'x'.")
        # qpsolvers leaves its last iterate in a solution that was not found.
        if parts["x"] is None or (parts.get("found") is not None and not parts["found"]):
            return None
        sizes = zip("xzy", map(len, (self.q, self.h, self.b)), strict=True)
        x, z, y = (_vector(parts.get(name), name, size) for name, size in sizes)
        assert x is not None
        return QPAnswer(x, z, y)


def _vector(given: Any, name: str, size: int) -> Array | None:
    if given is None or not size:
        return None
    try:
        vector = finite_array(given, name).ravel()
    except InputError:
        advice = "Return x, or a dict with x, z and y, or None."
        raise InputError(f"{name} is not an array of finite numbers. {advice}") from None
    if len(vector) != size:
        raise InputError(f"{name} has {len(vector)} numbers, not {size}.")
    return vector
