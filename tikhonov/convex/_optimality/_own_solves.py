"""Our own answers to a problem, or to a piece of it, as vectors of its unknowns."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex._cvxpy import rewritten
from tikhonov.convex._linear_maps import plain_stand_in
from tikhonov.convex._optimality._requirements import Stack
from tikhonov.convex._solving._search import Answer, Search
from tikhonov.convex._standard_form import StandardForm
from tikhonov.convex._values import with_variables
from tikhonov.model import Array, Indices


class OwnProblem:
    """min `objective` subject to `constraints`, both in the variables of a stack.

    They get plain stand-ins, so a sign or a bound counts only if it is among the constraints.
    `fixed` gives values to some of them, and `box` is the least and the most of each unknown.
    """

    def __init__(
        self,
        stack: Stack,
        objective: cp.Expression,
        constraints: list[cp.Constraint],
        *,
        fixed: dict[int, Array] | None = None,
        box: tuple[Array, Array] | None = None,
    ) -> None:
        self._count, self._is_boxed = stack.form.unknowns, box is not None
        self._places: list[tuple[cp.Variable, Indices]] = []  # a stand-in, and its unknowns
        replacements: dict[int, Any] = {key: cp.Constant(x) for key, x in (fixed or {}).items()}
        for variable in stack.problem.variables():
            if variable.id not in replacements:
                replacements[variable.id], u = plain_stand_in(variable)
                entries = stack.form.entries[variable.id]
                self._places.append((u, np.unique(entries[entries >= 0]).reshape(u.shape)))
        problem = with_variables(cp.Problem(cp.Minimize(objective), constraints), replacements)
        objective, *kept = (
            rewritten(p, _folded) for p in (problem.objective, *problem.constraints)
        )
        kept = [c for c in kept if c.variables() or not fixed]
        if box is not None:
            for u, places in self._places:
                kept += [u >= box[0][places], u <= box[1][places]]
        self.problem = cp.Problem(objective, kept)

    @cached_property
    def standard(self) -> StandardForm:
        return StandardForm(self.problem)

    def answers(
        self, size: float, units: Array | None = None, solver: str = "CLARABEL"
    ) -> Iterator[tuple[Array, Answer]]:
        """In these units for the objective and the unknowns. A failure only ends them."""
        with suppress(SolverError, ValueError):  # wild units can overflow the problem's data
            known = None if units is None else self.in_columns(units)
            wary = not self._is_boxed
            for answer in Search(self.standard, solver, size, self._count, units=known, wary=wary):
                yield self.unknowns_of(answer.values.variables), answer

    def in_columns(self, numbers: Array) -> Array:
        """A number for each unknown, at its column of the standard form; zero at the others."""
        columns, result = self.standard.columns(), np.zeros(len(self.standard.program.q))
        for u, places in self._places:
            result[columns[u.id]] = numbers[places]
        return result

    def unknowns_of(self, values: dict[int, Array]) -> Array:
        """NaN for those that are fixed."""
        x = np.full(self._count, np.nan)
        for u, places in self._places:
            x[places] = values[u.id]
        return x


def _folded(node: Any) -> Any:
    """cvxpy fails on a quadratic form of constants."""
    is_constant = isinstance(node, cp.QuadForm) and not node.variables()
    return cp.Constant(np.reshape(node.value, node.shape)) if is_constant else None
