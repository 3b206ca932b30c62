"""A point that meets every KKT condition of a convex quadratic program exactly.

A solver's answer is refined in many digits, which settles the rows that are active. Their linear
system is then solved in rationals, and the result is checked. Only that check is trusted.
"""

from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, nmod_mat

from tikhonov._errors import SolverError
from tikhonov.convex import best_answer
from tikhonov.model import Array
from tikhonov.proof._exact._rational_program import RationalProgram

# Each proximal step has the weight 2⁻ᵇⁱᵗˢ, and gains about that many bits.
PROXIMAL_BITS = (30, 60, 120, 240, 480)
MAX_NEWTON_STEPS = 60
# Ranks are found modulo this prime. An unlucky one only makes the check fail.
PRIME = 2**61 - 1


def floats(matrix: fmpq_mat) -> Array:
    return np.array([float(arb(entry)) for entry in matrix.entries()]).reshape(-1, matrix.ncols())


def guess(program: RationalProgram) -> tuple[Array, Array] | None:
    """x and z from a solver, if it finds any."""
    P, A, b = floats(program.P), floats(program.A), floats(program.b)[:, 0]
    x, first = cp.Variable(len(P)), program.equations
    objective = floats(program.q)[:, 0] @ x + cp.quad_form(x, P, assume_PSD=True) / 2
    rows = [A[:first] @ x == b[:first]] if first else []
    rows += [A[first:] @ x <= b[first:]] if first < len(b) else []
    try:
        found = best_answer(cp.Problem(cp.Minimize(objective), rows)).values
    except (SolverError, ValueError):
        return None
    z = [found.multipliers[row.id][0] for row in rows]
    return found.variables[x.id], np.concatenate([np.zeros(0), *z])


def candidates(
    program: RationalProgram, start: tuple[Array, Array] | None
) -> Iterator[fmpq_mat | None]:
    """At each precision in turn, an exact minimiser or None."""
    sizes = program.A.ncols(), program.A.nrows()
    x, z = (arb_mat(len(v), 1, v.tolist()) for v in start or map(np.zeros, sizes))
    for bits in PROXIMAL_BITS:
        with ctx.workprec(4 * bits + 128):
            x, z = _proximal_step(program, x, z, arb(2) ** -bits)
        yield _exact_near(program, _rationals(x), _rationals(z))


def _proximal_step(program: RationalProgram, x0: Any, z0: Any, delta: arb) -> tuple[Any, Any]:
    """The proximal method of multipliers (Rockafellar 1976), whose systems are never singular.

    It minimises f(x) + δ/2 ‖x − x₀‖² + δ/2 ‖z(x)‖², where z(x) = z₀ + (Ax − b)/δ, held at zero or
    above on the inequalities. That is piecewise quadratic, so Newton's method ends.
    """
    P, q, A, b = map(arb_mat, (program.P, program.q, program.A, program.b))
    n, rows, x, before = A.ncols(), A.tolist(), x0, None
    for i in range(n):
        P[i, i] += delta
    q -= delta * x0
    for _ in range(MAX_NEWTON_STEPS):
        raw = (z0 + (A * x - b) / delta).mid().entries()
        active = [i < program.equations or value > 0 for i, value in enumerate(raw)]
        z = arb_mat(len(raw), 1, [value * int(on) for value, on in zip(raw, active, strict=True)])
        if active == before:
            break
        B = arb_mat(
            sum(active), n, [e for row, on in zip(rows, active, strict=True) if on for e in row]
        )
        smooth = P * x + q
        hessian = (P + B.transpose() * B / delta).mid()
        step = hessian.solve(-(smooth + A.transpose() * z).mid(), algorithm="approx").mid()
        slope, curvature = ((step.transpose() * v)[0, 0] for v in (smooth, P * step))
        length = _line_search(slope, curvature, raw, (A * step).entries(), delta, program.equations)
        x, before = (x + length * step).mid(), active
    return x, z


def _line_search(
    slope: arb, curvature: arb, raw: list[arb], change: list[arb], delta: arb, equations: int
) -> arb:
    """Where the derivative along a step is zero. It is linear between the rows' kinks."""

    def derivative(t: arb) -> arb:
        values = ((z + t * a / delta).mid() for z, a in zip(raw, change, strict=True))
        pairs = enumerate(zip(values, change, strict=True))
        pressed = (z * a for i, (z, a) in pairs if i < equations or z > 0)
        total: arb = sum(pressed, slope + t * curvature).mid()
        return total

    pairs = list(zip(raw, change, strict=True))[equations:]
    kinks = sorted(t for z, a in pairs if a.mid() != 0 and (t := (-delta * z / a.mid()).mid()) > 0)
    ends = [arb(0), *kinks, 2 * max(kinks, default=arb(1))]
    low, high = 0, len(ends) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if derivative(ends[middle]) < 0 else (low, middle)
    left, right = ends[low], ends[high]
    rise = (derivative(right) - derivative(left)).mid()
    return (left - derivative(left) * (right - left) / rise).mid() if rise > 0 else arb(0)


def _exact_near(program: RationalProgram, x: list[fmpq], z: list[fmpq]) -> fmpq_mat | None:
    """A row whose slack or multiplier comes out negative was weakly active: both are zero."""
    P, A, b, n = program.P.tolist(), program.A.tolist(), program.b.entries(), len(x)
    inequalities = range(program.equations, len(b))
    priced = [i for i in range(len(b)) if i < program.equations or z[i] > 0]
    tight = list(priced)
    while True:
        system = [P[j] + [A[i][j] for i in priced] for j in range(n)]
        system += [A[i] + [fmpq(0)] * len(priced) for i in tight]
        right = (-program.q).entries() + [b[i] for i in tight]
        found = _solution_near(system, right, x + [z[i] for i in priced])
        if found is None:
            return None
        exact = fmpq_mat(n, 1, found[:n])
        slack = (program.b - program.A * exact).entries()
        violated = [i for i in inequalities if slack[i] < 0]
        negative = {
            i for i, v in zip(priced, found[n:], strict=True) if i in inequalities and v < 0
        }
        if not violated and not negative:
            return exact
        tight, priced = tight + violated, [i for i in priced if i not in negative]


def _solution_near(system: list[list[fmpq]], right: list[fmpq], near: list[fmpq]) -> Any:
    """An exact solution that keeps the free unknowns of `near`, or None if there is none."""
    M, target = fmpq_mat(system), fmpq_mat(len(right), 1, right)
    columns, rows = independent_columns(M), independent_columns(M.transpose())
    point = [fmpq(0) if j in columns else value for j, value in enumerate(near)]
    rest = target - M * fmpq_mat(len(point), 1, point)
    if columns:
        square = fmpq_mat([[system[i][j] for j in columns] for i in rows])
        solved = square.solve(fmpq_mat([[rest[i, 0]] for i in rows]))
        for j, value in zip(columns, solved.entries(), strict=True):
            point[j] = value
    return point if M * fmpq_mat(len(point), 1, point) == target else None


def independent_columns(M: fmpq_mat) -> list[int]:
    echelon, rank = nmod_mat(M.numer_denom()[0], PRIME).rref()
    return [next(j for j, e in enumerate(row) if int(e)) for row in echelon.tolist()[:rank]]


def _rationals(column: arb_mat) -> list[fmpq]:
    parts = (entry.mid().man_exp() for entry in column.entries())
    return [mantissa * fmpq(2) ** int(exponent) for mantissa, exponent in parts]
