"""An affine expression as a matrix of rationals. cvxpy rounds as it multiplies constants."""

from functools import reduce
from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov._limits import MAX_PROBLEM_ENTRIES
from tikhonov.convex import (
    WRAPPERS,
    Rule,
    entries_of,
    is_known,
    kind,
    multiplied,
    picked,
    rule_of,
    sketch,
    squared,
    summed,
)
from tikhonov.model import Indices
from tikhonov.proof._arithmetic._numbers import Numbers, floats, rationals, zeros
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._clock import Clock

# No product of a few binary64 numbers comes near the first. The second stands for infinity.
BEYOND_ALL = fmpq(2) ** 10_000
INFINITE = BEYOND_ALL**2

# A higher power of a constant is left to binary64.
MAX_EXACT_POWER = 1_000

ROUNDED = "The constant `{}` has the value that binary64 gives it."


class ExactConstant(cp.Constant):
    """Rationals in a cvxpy expression."""

    def __init__(self, exact: Numbers) -> None:
        super().__init__(floats(exact))
        self.exact = exact


class Reader:
    """A matrix has a row for each entry of an expression, in NumPy's order.

    Its columns are the unknowns, the number 1, and the entries of the `squares`.
    """

    def __init__(self, variables: list[Any], squares: list[Any], clock: Clock) -> None:
        self._clock = clock
        self.assumptions: list[str] = []
        self.unknowns: dict[int, Indices] = {}  # of each entry of each variable; −1 for a zero
        self.one = 0
        for variable in variables:
            entries = entries_of(variable)
            self.unknowns[variable.id] = np.where(entries >= 0, entries + self.one, -1)
            self.one += int(entries.max(initial=-1)) + 1
        starts = np.cumsum([self.one + 1, *(square.size for square in squares)]).tolist()
        self._squares = {square.id: (square, j) for square, j in zip(squares, starts, strict=False)}
        self.width: int = starts[-1]

    def read(self, node: Any) -> Sparse:
        if isinstance(node, cp.Variable):
            return self._unit_rows(self.unknowns[node.id].ravel())
        if squared(node) is not None:
            return self._unit_rows(self._squares[node.id][1] + np.arange(node.size))
        if isinstance(node, ExactConstant):
            return self._constant(node.exact)
        self._clock.tick()
        if kind(node) in WRAPPERS:
            return self.read(node.args[0])
        if not is_known(node) and not node.variables():
            return self._rounded(node)
        rule = rule_of(node)
        if rule is Rule.LEAF:
            return self._leaf(node)
        if rule is not Rule.NEGATION and node.size > MAX_PROBLEM_ENTRIES:  # a sparse matrix
            return self._rounded(node)
        if rule.is_curved:
            return self._curved_constant(node)
        if rule is Rule.PRODUCT:
            return self._product(node)
        args = list(map(self.read, node.args))
        if rule is Rule.NEGATION:
            return -args[0]
        if rule is Rule.PICK:
            (targets,) = np.nonzero((sources := picked(node)) >= 0)
            return Sparse.stacked(self.width, args).combined(node.size, targets, sources[targets])
        terms = [(0, 0, arg.combined(node.size, *summed(node, k))) for k, arg in enumerate(args)]
        return Sparse.assembled((node.size, self.width), terms)

    def numbers(self, constant: Any) -> Numbers:
        matrix, values = self.read(constant), zeros(constant.size)
        values[matrix.rows] = matrix.entries
        return values.reshape(constant.shape)

    def hessian(self, coefficients: Numbers) -> Sparse:
        """Of the squares, with a row of these coefficients."""
        shape, halves = (self.one, self.one), []
        for square, start in self._squares.values():
            atom, x = squared(square), self.unknowns[square.args[0].id]
            weights = coefficients[start : start + square.size]
            if isinstance(atom, cp.QuadForm):
                P = self.read(atom.args[1])
                (i, j), entries = np.divmod(P.rows, x.size), P.entries * weights[0]
            else:
                i = j = np.arange(x.size)
                if isinstance(atom, cp.quad_over_lin):
                    axis = getattr(atom, "axis", None)
                    kept = np.sum(x, axis=axis, keepdims=True).shape
                    weights = weights.reshape(kept) / self.numbers(atom.args[1]).item()
                    weights = np.broadcast_to(weights, x.shape).ravel()
                entries = weights
            i, j = x.ravel()[i], x.ravel()[j]
            is_used = (i >= 0) & (j >= 0)
            halves.append((0, 0, Sparse.of(shape, i[is_used], j[is_used], entries[is_used])))
        half = Sparse.assembled(shape, halves)
        return half + half.T

    def _product(self, node: Any) -> Sparse:
        k = int(bool(node.args[1].variables()))
        constant = self.read(node.args[1 - k])
        factors = constant.entries
        if kind(node) == "divexpression":
            if len(factors) < node.args[1].size:
                raise InputError(f"`{sketch(node)}` divides by zero.")
            factors = 1 / factors
        targets, sources, which = multiplied(node, k, constant.rows)
        return self.read(node.args[k]).combined(node.size, targets, sources, factors[which])

    def _curved_constant(self, node: Any) -> Sparse:
        if node.variables():
            raise InputError(f"cvxpy has no cones for `{sketch(node)}`.")
        is_whole_power = kind(node) == "power" and float(node.p.value).is_integer()
        if is_whole_power and abs(node.p.value) <= MAX_EXACT_POWER:
            return self._constant(self.numbers(node.args[0]) ** int(node.p.value))
        if kind(node) == "abs":
            return self._constant(np.abs(self.numbers(node.args[0])))
        if kind(node) in ("maximum", "minimum"):
            return self._constant(reduce(getattr(np, kind(node)), map(self.numbers, node.args)))
        return self._rounded(node)

    def _rounded(self, node: cp.Expression) -> Sparse:
        self.assumptions.append(ROUNDED.format(sketch(node)))
        return self._leaf(node)

    def _leaf(self, node: Any) -> Sparse:
        if sparse.issparse(node.value):
            stored = sparse.coo_array(node.value, copy=True)
            stored.sum_duplicates()
            rows, values = np.ravel_multi_index(stored.coords, stored.shape), stored.data
        else:
            values = np.ravel(node.value)
            values = values[rows := np.flatnonzero(values)]
        values = values.astype(float)
        entries = rationals(np.where(is_infinite := np.isinf(values), np.sign(values), values))
        entries[is_infinite] *= INFINITE
        return Sparse.of((node.size, self.width), rows, np.full(len(rows), self.one), entries)

    def _constant(self, values: Any) -> Sparse:
        column = Sparse.column(np.ravel(np.asarray(values, object)))
        return Sparse.assembled((column.shape[0], self.width), [(0, self.one, column)])

    def _unit_rows(self, columns: Indices) -> Sparse:
        (rows,) = np.nonzero(columns >= 0)
        return Sparse((len(columns), self.width), rows, columns[rows], np.full(len(rows), fmpq(1)))
