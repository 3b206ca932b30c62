"""A problem as a cone program, and the way back from a point of that to the problem's values."""

import copy
from dataclasses import replace

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov._errors import InputError, SolverError
from tikhonov.convex._cvxpy import Reduction
from tikhonov.convex._names import shortened
from tikhonov.convex._program import Point
from tikhonov.convex._values import Values, detached, values_of
from tikhonov.model import RESIDUE, Array, Indices, product


class StandardForm:
    """`program`, as cvxpy would hand it to Clarabel; its objective lacks `constant`."""

    def __init__(self, problem: cp.Problem) -> None:
        self._copy = detached(problem)
        try:
            self._reduction = Reduction(self._copy)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # cvxpy fails in many ways on rare uses of its atoms
            cause = f"{type(error).__name__}: {shortened(error)}"
            raise SolverError(f"cvxpy cannot put the problem in standard form ({cause})") from error
        self.program, self.constant = self._reduction.program, self._reduction.constant
        self._centre = np.zeros(len(self.program.q))
        A, b = self.program.A, self.program.b
        if (is_free := b == np.inf).any():  # such a row becomes 0 ≤ 1
            A = sparse.csr_array(sparse.diags_array(1.0 - is_free) @ A)
        is_residue = (np.diff(A.indptr) == 0) & (np.abs(b) <= RESIDUE)  # as in 0 = 1e-17
        self.program = replace(self.program, A=A, b=np.where(is_free, 1, b) * ~is_residue)

    def map_back(self, point: Point) -> tuple[float, Values]:
        """The problem's objective, and its variables and multipliers."""
        value = self._reduction.unpack(Point(point.x + self._centre, point.z))
        return value, values_of(self._copy)

    def centred(self, centre: Array) -> "StandardForm":
        """In the unknowns x − centre."""
        moved, program = copy.copy(self), self.program
        q, b = product(program.P, centre, program.q), program.slack(centre)
        moved.program, moved._centre = replace(program, q=q, b=b), self._centre + centre
        return moved

    def columns(self) -> dict[int, Indices]:
        """For each variable with no attributes, the columns of its entries."""
        numbered = Point(np.arange(len(self.program.q), dtype=float), np.zeros_like(self.program.b))
        variables = self.map_back(numbered)[1].variables
        return {key: value.astype(np.intp) for key, value in variables.items()}
