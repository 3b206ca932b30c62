"""A problem's numbers as rationals. cvxpy's own standard form rounds as it multiplies constants."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq, fmpq_mat

from tikhonov._errors import InputError
from tikhonov._limits import MAX_EXACT_ROWS, MAX_EXACT_UNKNOWNS
from tikhonov.convex import (
    Rule,
    epigraph_form,
    is_known,
    kind,
    kind_of,
    minimised,
    multiplied,
    nodes,
    own_domain,
    parts_of,
    picked,
    plain_stand_in,
    rule_of,
    sketch,
    squared,
    summed,
    with_variables,
)
from tikhonov.model import dense

# Stands for an infinite bound. No product of a few binary64 numbers comes near its root.
INFINITE = fmpq(2) ** 20_000

# A higher power of a constant is left to binary64.
MAX_EXACT_POWER = 1_000

NO_CONES = (
    "the problem needs a cone, for {}, which allows no exact proof. Only linear and quadratic "
    "programs have one; tk.check_problem judges the others."
)

# The curved atoms that cvxpy writes with rows and squares, and with no rounding.
_POLYHEDRAL = {"abs", "cummax", "dotsort", "max", "maximum", "min", "minimum", "sum_largest"}
_POLYHEDRAL |= {"norm1", "norm_inf"}
_SQUARES = "huber", "quadform"


@dataclass(frozen=True)
class RationalProgram:
    """min ½ xᵀPx + qᵀx + r  subject to  Ax ≤ b, with equality in the first rows."""

    P: fmpq_mat
    q: fmpq_mat
    r: fmpq
    A: fmpq_mat
    b: fmpq_mat
    equations: int

    def objective(self, x: fmpq_mat) -> fmpq:
        value: fmpq = (x.transpose() * (self.P * x / 2 + self.q))[0, 0] + self.r
        return value


class NotQuadratic(InputError):
    """The problem has a cone, or a size, that allows no exact solution."""


class Quadratic:
    """Coefficients by monomial: () for the constant, (j,) for xⱼ, (j, k) for xⱼxₖ."""

    def __init__(self, terms: dict[tuple[int, ...], fmpq]) -> None:
        self.terms = terms

    def __add__(self, other: Any) -> "Quadratic":
        terms = self.terms.copy()
        for monomial, coefficient in _terms(other).items():
            terms[monomial] = terms.get(monomial, 0) + coefficient
        return Quadratic(terms)

    def __mul__(self, other: Any) -> "Quadratic":
        pairs = ((m + n, a * b) for m, a in self.terms.items() for n, b in _terms(other).items())
        return Quadratic({monomial: product for monomial, product in pairs if product})

    def __neg__(self) -> "Quadratic":
        return self * fmpq(-1)

    __radd__, __rmul__ = __add__, __mul__


def rational_program(problem: cp.Problem) -> tuple[RationalProgram, list[str]]:
    """As a minimum; and the constant parts, such as a root, that only binary64 could evaluate."""
    if conic := [node for node in nodes(problem) if _needs_a_cone(node)]:
        raise NotQuadratic(NO_CONES.format(kind(conic[0])))
    reduced = epigraph_form(_with_plain_variables(problem))
    constraints = sorted(reduced.constraints, key=lambda c: kind_of(c) != "equation")
    if any(kind_of(c) == "cone" for c in constraints):
        squares = (kind(node) for node in nodes(problem) if _is_square(node))
        raise NotQuadratic(NO_CONES.format(f"{next(squares)} in a constraint or another atom"))
    n, m = sum(v.size for v in reduced.variables()), sum(c.size for c in constraints)
    if n > MAX_EXACT_UNKNOWNS or m > MAX_EXACT_ROWS:
        raise NotQuadratic(
            f"the problem has {n:,} unknowns and {m:,} rows in standard form, and an exact optimum "
            f"takes at most {MAX_EXACT_UNKNOWNS:,} and {MAX_EXACT_ROWS:,}. Use tk.check_problem."
        )
    reader = _Reader(reduced.variables())
    rows = [_terms(g) for c in constraints for g in reader.read(parts_of(c)[0]).ravel()]
    rows = [row for row in rows if row.get((), 0) ** 2 < INFINITE or row[()] < 0]
    objective = _terms(reader.read(reduced.objective.expr).item())

    P, q, A = fmpq_mat(n, n), fmpq_mat(n, 1), fmpq_mat(len(rows), n)
    for monomial, coefficient in objective.items():
        for j, k in (monomial, monomial[::-1]) if len(monomial) == 2 else ():
            P[j, k] += coefficient
        if len(monomial) == 1:
            q[monomial[0], 0] = coefficient
    for i, row in enumerate(rows):
        for (j,), coefficient in ((m, c) for m, c in row.items() if m):
            A[i, j] = -coefficient
    b = fmpq_mat(len(rows), 1, [row.get((), 0) for row in rows])
    equations = sum(c.size for c in constraints if kind_of(c) == "equation")
    return RationalProgram(P, q, fmpq(objective.get((), 0)), A, b, equations), reader.rounded


def _is_square(node: Any) -> bool:
    if (
        isinstance(node, cp.Constraint | cp.Problem | cp.Minimize | cp.Maximize)
        or not node.variables()
    ):
        return False
    if kind(node) == "power":
        return bool(node.p.value == 2)
    return kind(node) in _SQUARES or (
        kind(node) == "quad_over_lin" and not node.args[1].variables()
    )


def _needs_a_cone(node: cp.Expression) -> bool:
    if isinstance(node, cp.Constraint):
        return kind_of(node) == "cone"
    if isinstance(node, cp.Variable):
        return bool(node.attributes["PSD"] or node.attributes["NSD"])
    if not isinstance(node, cp.Expression) or not node.variables():
        return False
    return rule_of(node).is_curved and kind(node) not in _POLYHEDRAL and not _is_square(node)


def _with_plain_variables(problem: cp.Problem) -> cp.Problem:
    """As a minimum, with each sign and bound as a constraint."""
    bounds = [c for variable in problem.variables() for c in own_domain(variable)]
    minimum = cp.Problem(cp.Minimize(minimised(problem)), [*problem.constraints, *bounds])
    return with_variables(minimum, {v.id: plain_stand_in(v)[0] for v in problem.variables()})


class _Reader:
    """Evaluates an expression on arrays of rationals and polynomials."""

    def __init__(self, variables: list[Any]) -> None:
        self.rounded: list[str] = []
        self._variables, start = {}, 0
        for variable in variables:
            unknowns = [Quadratic({(start + j,): fmpq(1)}) for j in range(variable.size)]
            self._variables[variable.id] = np.array(unknowns).reshape(variable.shape)
            start += variable.size

    def read(self, node: Any) -> Any:
        if isinstance(node, cp.Variable):
            return self._variables[node.id]
        if (atom := squared(node)) is not None:
            value = self._square(atom, self.read(node.args[0]))
        elif node.variables() or is_known(node):
            value = self._by_rule(node)
        else:
            value = self._rounded(node)
        return np.asarray(value, dtype=object).reshape(node.shape)

    def _by_rule(self, node: Any) -> Any:
        rule = rule_of(node)
        if rule is Rule.LEAF:
            return _rationals(node)
        if rule.is_curved:
            return self._curved_constant(node)
        args = [self.read(arg).ravel() for arg in node.args]
        if rule is Rule.NEGATION:
            return -args[0]
        if rule is Rule.PICK:
            return np.concatenate([*args, np.array([fmpq(0)])])[picked(node)]
        total = np.full(node.size, fmpq(0))
        if rule is Rule.SUM:
            for k, arg in enumerate(args):
                targets, sources = summed(node, k)
                np.add.at(total, targets, arg[sources])
            return total
        k = int(bool(node.args[1].variables()))
        factors = args[1 - k][places := np.flatnonzero(args[1 - k])]
        if kind(node) == "divexpression":
            if len(places) < len(args[1]):
                raise InputError(f"`{sketch(node)}` divides by zero.")
            factors = 1 / factors
        targets, sources, which = multiplied(node, k, places)
        np.add.at(total, targets, args[k][sources] * factors[which])
        return total

    def _curved_constant(self, node: Any) -> Any:
        if node.variables():
            raise NotQuadratic(NO_CONES.format(kind(node)))
        is_whole_power = kind(node) == "power" and float(node.p.value).is_integer()
        if is_whole_power and abs(node.p.value) <= MAX_EXACT_POWER:
            return self.read(node.args[0]) ** int(node.p.value)
        if kind(node) == "abs":
            return np.abs(self.read(node.args[0]))
        if kind(node) in ("maximum", "minimum"):
            return reduce(getattr(np, kind(node)), map(self.read, node.args))
        return self._rounded(node)

    def _rounded(self, node: cp.Expression) -> Any:
        self.rounded.append(sketch(node))
        return _rationals(node)

    def _square(self, atom: Any, x: Any) -> Any:
        if isinstance(atom, cp.quad_over_lin):
            return np.sum(x * x, axis=getattr(atom, "axis", None)) * (
                1 / self.read(atom.args[1]).item()
            )
        if not isinstance(atom, cp.QuadForm):
            return x * x
        P, unknowns = self.read(atom.args[1]), [next(iter(entry.terms)) for entry in x.ravel()]
        pairs = np.ndenumerate(P.reshape(x.size, x.size))
        return Quadratic({unknowns[j] + unknowns[k]: entry for (j, k), entry in pairs if entry})


def _rationals(constant: cp.Expression) -> Any:
    return np.frompyfunc(_rational, 1, 1)(dense(constant.value))


def _rational(number: float) -> fmpq:
    if np.isinf(number):
        return INFINITE if number > 0 else -INFINITE
    return fmpq(*float(number).as_integer_ratio())


def _terms(entry: Any) -> dict[tuple[int, ...], fmpq]:
    return entry.terms if isinstance(entry, Quadratic) else {(): entry}
