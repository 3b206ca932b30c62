"""The proven optimum of an LP or QP, or a proof that it has none."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb_mat, ctx, fmpq, fmpq_mat

from tikhonov.model import ROUNDOFFS_PER_ENTRY, UNIT_ROUNDOFF
from tikhonov.proof._bracket import Bracket
from tikhonov.proof._exact._kkt_point import candidates, floats, guess, independent_columns
from tikhonov.proof._exact._rational_program import RationalProgram, rational_program

# Past this many unknowns an exact optimum can take seconds.
QUICKLY_EXACT = 150

# The second ridge that is tried is this many times the first.
STIFFER = 16

INDEFINITE = (
    "The quadratic term P is indefinite, though by no more than rounding explains. It is taken as "
    "the rounding of a semidefinite matrix: the optimum is that for P plus the least ridge that "
    "makes it so, and the bounds leave room of {:.1e}, twice what the ridge adds."
)
ONLY_BY_ROUNDING = (
    "The quadratic term P is indefinite by rounding, and the objective falls along a direction in "
    "which it is flat but for that. So no lower bound is known."
)
ROUNDED = "The constant `{}` has the value that binary64 gives it."


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ProblemBracket(Bracket):
    """Of a cvxpy problem, in its own units.

    Attributes
    ----------
    status : str
        "optimal", "infeasible" or "unbounded", each proven; or "undecided". An infeasible minimum
        is +∞ and an unbounded one −∞, and a maximum is the other way round.
    """

    status: str

    def __repr__(self) -> str:
        lower, upper = self.decimal_bounds()
        return f"Reference({self.status}, {lower=!s}, {upper=!s}, assumptions={self.assumptions})"


def exact_optimum(problem: cp.Problem) -> ProblemBracket:
    """Of a problem from `convex_form`."""
    program, rounded = rational_program(problem)
    assumptions = [ROUNDED.format(text) for text in dict.fromkeys(rounded)]
    ridge = _ridge(program.P)
    convex = replace(program, P=program.P + ridge)

    status, x = _solved(convex)
    lower: Any = {"infeasible": math.inf}.get(status, -math.inf)
    upper: Any = {"unbounded": -math.inf}.get(status, math.inf)
    if x is not None:
        value, room = convex.objective(x), _form(ridge, x)
        lower, upper = (Fraction(int(v.p), int(v.q)) for v in (value - room, value))
        if room:
            assumptions.append(INDEFINITE.format(float(room)))
            # What a ridge adds grows with it, unless the ridge alone keeps the optimum finite.
            stiffer = _solved(replace(program, P=program.P + STIFFER * ridge))[1]
            if stiffer is None or STIFFER * _form(ridge, stiffer) < room:
                status, lower, assumptions[-1] = "undecided", -math.inf, ONLY_BY_ROUNDING
                if stiffer is not None and _falls_without_end(program, x - stiffer):
                    status, upper, assumptions = "unbounded", -math.inf, assumptions[:-1]
        elif any(ridge.entries()):
            assumptions.append(INDEFINITE.format(0.0))
    if isinstance(problem.objective, cp.Maximize):
        lower, upper = -upper, -lower
    return ProblemBracket(status=status, lower=lower, upper=upper, assumptions=tuple(assumptions))


def _form(P: fmpq_mat, x: fmpq_mat) -> fmpq:
    value: fmpq = (x.transpose() * P * x)[0, 0]
    return value


def _falls_without_end(program: RationalProgram, d: fmpq_mat) -> bool:
    """Whether d is a feasible ray of negative curvature."""
    change = (program.A * d).entries()
    is_feasible = not any(change[: program.equations]) and all(a <= 0 for a in change)
    return is_feasible and _form(program.P, d) < 0


def _solved(program: RationalProgram) -> tuple[str, fmpq_mat | None]:
    """The solver's word only says which proof to try first."""
    start = guess(program)
    points = candidates(program, start)
    x = _first(islice(points, 0 if start is None else 2))
    if x is None:
        violation = _least(_violation(program))
        if violation:
            return "infeasible", None
        if violation is not None and _least(_descent(program)):
            return "unbounded", None
        x = _first(points)
    return "undecided" if x is None else "optimal", x


def _first(points: Any) -> fmpq_mat | None:
    return next((x for x in points if x is not None), None)


def _least(program: RationalProgram) -> fmpq | None:
    x = _first(candidates(program, guess(program)))
    return None if x is None else program.objective(x)


def _violation(program: RationalProgram) -> RationalProgram:
    """min t ≥ 0 with no row off by more than t. It is zero just when the program is feasible."""
    A, b, n = program.A.tolist(), program.b.entries(), program.A.ncols()
    rows: list[Any] = [[*row, -1] for row in A] + [
        [*(-a for a in row), -1] for row in A[: program.equations]
    ]
    rows.append([0] * n + [-1])
    right = [*b, *(-value for value in b[: program.equations]), 0]
    return _linear([0] * n + [1], rows, right, 0)


def _descent(program: RationalProgram) -> RationalProgram:
    """min qᵀd ≥ −1 over the flat rays d. It is −1 just when a feasible program is unbounded."""
    flat, q = [row for row in program.P.tolist() if any(row)], program.q.entries()
    rows = [*flat, *program.A.tolist(), [-value for value in q]]
    return _linear(q, rows, [0] * (len(rows) - 1) + [1], len(flat) + program.equations)


def _linear(q: list[Any], rows: list[Any], right: list[Any], equations: int) -> RationalProgram:
    n, b = len(q), fmpq_mat(len(right), 1, right)
    return RationalProgram(fmpq_mat(n, n), fmpq_mat(n, 1, q), fmpq(0), fmpq_mat(rows), b, equations)


def _ridge(P: fmpq_mat) -> fmpq_mat:
    """Zero if P is proven semidefinite, else a small diagonal that makes it so."""
    table, basis, ridge = P.tolist(), independent_columns(P), fmpq_mat(P.nrows(), P.nrows())
    # A symmetric matrix is semidefinite if a principal part of the same rank is definite.
    if _is_definite([[table[i][j] for j in basis] for i in basis]) and P.rank() == len(basis):
        return ridge
    used = [i for i, row in enumerate(table) if any(row)]
    part = floats(P)[np.ix_(used, used)]
    # A share of each diagonal entry or, where a row is all residue, of the largest.
    for sizes in (np.diag(part), np.full(len(used), np.abs(part).max())):
        least = (
            np.linalg.eigvalsh(part / np.sqrt(np.outer(sizes, sizes)))[0] if min(sizes) > 0 else -1
        )
        if least >= -ROUNDOFFS_PER_ENTRY * UNIT_ROUNDOFF * len(used):
            break
    epsilon = fmpq(2) ** math.ceil(math.log2(max(-least, 0) + len(used) * UNIT_ROUNDOFF))
    while True:
        for i, size in zip(used, sizes, strict=True):
            ridge[i, i] = epsilon * fmpq(*size.as_integer_ratio())
        if _is_definite([[table[i][j] + ridge[i, j] for j in used] for i in used]):
            return ridge
        epsilon *= 2


def _is_definite(table: list[list[Any]]) -> bool:
    """In ball arithmetic, by halves: the first half, and then its Schur complement."""
    if len(table) <= 1:
        return all(row[0] > 0 for row in table)
    k = len(table) // 2
    head = [row[:k] for row in table[:k]]
    if not _is_definite(head):
        return False
    with ctx.workprec(1024):
        side, tail = (arb_mat([row[k:] for row in rows]) for rows in (table[:k], table[k:]))
        complement = tail - side.transpose() * arb_mat(head).solve(side, nonstop=True)
    return _is_definite(complement.tolist())
