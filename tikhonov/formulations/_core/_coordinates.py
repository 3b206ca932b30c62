"""The variables in which a problem goes to the solver: its own, or orthonormal ones as a fallback.

K has the square of the features' condition number, and in binary64 it has lost the small
directions altogether. With K = RRᵀ and z = Rᵀc, Kc is Rz and cᵀKc is ‖z‖². Only the nodes that the
builder declared are replaced, so whatever else it or a user wrote is what is solved.
"""

from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.convex import Values, assign, hold, nodes, substituted
from tikhonov.formulations._core._pieces import multiplier
from tikhonov.formulations._core._statement import Statement
from tikhonov.model import Array, Instance, product

# Centring fills in the zeros of R, so only a column this many deviations from zero is centred.
FAR_OFF = 10


class Coordinates:
    """The formulation's own variables. `problem` goes to the solver."""

    name = "its own"
    has_fallback = False
    z: Any = None  # f in orthonormal coordinates, where the solver has that

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self._change(statement.roles.values, [], [])

    def _change(self, values: Any, pairs: list[tuple[Any, Any]], ties: list[Any]) -> None:
        """Without slacks no multiplier is in sight, so the values f(xᵢ) get one of their own."""
        roles, self._price = self.statement.roles, None
        if roles.alpha is None and self.statement.has(roles.values):
            named = cp.Variable(values.shape)
            ties, values = [named == values, *ties], named
            self._price = multiplier(ties[0])
        if roles.values is not None:
            pairs = [*pairs, (roles.values, values)]
        original = self.statement.problem
        constraints = [substituted(constraint, pairs) for constraint in original.constraints]
        self.problem = cp.Problem(substituted(original.objective, pairs), [*constraints, *ties])

    def hold(self, values: Values) -> None:
        """Give the formulation's variables and constraints an answer to `problem`."""
        hold(self.statement.problem, values)
        hold(self.problem, values)

    def dual_coefficients(self) -> Array | None:
        """The c of f_α, from this solve's own multipliers."""
        statement = self.statement
        if self._price is not None:
            return np.asarray(statement.to_C_form * self._price.value)
        alpha = statement.value(statement.roles.alpha)
        return None if alpha is None else statement.instance.coefficients(alpha)

    def coefficients_of(self, z: Array) -> Array:
        """A c for the function z. Where K is singular there are many: this one is near α∘y."""
        span, near = self.statement.instance.features.span, self.dual_coefficients()
        if near is None or not np.isfinite(near).all():
            return span.coefficients(z)
        return near - span.coefficients(product(span.R.T, near, -z))

    def drift(self) -> float:
        """How far Kc is from the solver's Rz, relatively."""
        return 0.0


class Orthonormal(Coordinates):
    """If the problem sees only f + b, the data are centred too: Rz + b = (R − mean)z + b′."""

    name = "orthonormal"

    def __init__(self, statement: Statement) -> None:
        self.statement, roles = statement, statement.roles
        R = statement.instance.features.span.R
        self._mean = _far_off_mean(statement)
        self._R = R - self._mean
        self.z = z = cp.Variable((R.shape[1], *statement.instance.box.shape[1:]))
        values, pairs = sparse.csr_array(self._R) @ z, [(roles.norm, cp.sum_squares(z))]
        if roles.column_sum is not None:
            pairs.append((roles.column_sum, cp.sum(z, axis=1)))
        self._change(values, pairs, [])

        # An f that occurs only through K needs no tie to z: it is found afterwards.
        self._f = statement.coefficients if roles.w is None else roles.w
        left = set(map(id, self.problem.variables()))
        self.is_tied = not isinstance(self._f, cp.Variable) or id(self._f) in left
        if self.is_tied and roles.w is None:
            self._change(values, pairs, [z == sparse.csr_array(self._R.T) @ self._f])

    def hold(self, values: Values) -> None:
        super().hold(values)
        roles, V, z = self.statement.roles, self.statement.instance.features.span.V, self.z.value
        if roles.w is not None:
            assign(roles.w, z if V is None else V @ z)
        elif not self.is_tied:
            assign(self._f, self.coefficients_of(z))
        for constraint in self.statement.problem.constraints:
            if V is not None and any(node is roles.column_sum for node in constraint.args):
                assign(multiplier(constraint), V @ constraint.dual_value)
        if self._mean.any():
            assign(roles.b, roles.b.value - self._mean @ z)

    def drift(self) -> float:
        """K magnifies a residual in z = Rᵀc."""
        if not self.is_tied:
            return 0.0
        instance, z = self.statement.instance, self.z.value
        R = instance.features.span.R
        size = max(np.abs(self._R @ z).max(), np.abs(instance.y).max())
        return float(np.abs(R @ product(R.T, self._f.value, -z)).max() / (size or 1))


def coordinates(statement: Statement) -> Iterator[Coordinates]:
    """The problem's own variables; then, if that is a change and a valid one, orthonormal ones."""
    own = Coordinates(statement)
    own.has_fallback = _has_fallback(statement)
    yield own
    if own.has_fallback:
        yield Orthonormal(statement)


def _has_fallback(statement: Statement) -> bool:
    roles = statement.roles
    if not statement.declarations_hold:
        return False
    if roles.w is None:
        return True
    # A constraint on w itself can draw it out of the span of the data.
    declared = set(map(id, (roles.values, roles.norm, roles.column_sum)))
    for node in nodes(statement.problem):
        if id(node) not in declared and any(arg is roles.w for arg in node.args):
            return False
    is_a_change = statement.instance.features.explicit or _far_off_mean(statement).any()
    return isinstance(roles.w, cp.Variable) and bool(is_a_change)


def _far_off_mean(statement: Statement) -> Array:
    instance = statement.instance
    sees_only_the_sum = statement.is_as_built and isinstance(statement.roles.b, cp.Variable)
    if not (sees_only_the_sum and isinstance(instance, Instance)):
        return np.zeros(1)
    R = instance.features.span.R
    return np.where(np.abs(R.mean(axis=0)) > FAR_OFF * R.std(axis=0), R.mean(axis=0), 0)
