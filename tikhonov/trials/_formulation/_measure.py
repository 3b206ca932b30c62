"""The optimal value of a user's problem: from a solver, and on evidence where it matters."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import cvxpy as cp

from tikhonov import convex
from tikhonov._errors import InputError, SolverError
from tikhonov.proof import proven_optimum
from tikhonov.trials._builder import UserProblem
from tikhonov.verification import PROOF_SECONDS, all_pass, answer_checks

BY_EXACT, BY_BOUNDS = "in exact arithmetic", "by proven bounds"
BY_KKT, BY_A_SOLVER = "by its KKT conditions", "by a solver alone"
UNBOUNDED = cp.UNBOUNDED, cp.UNBOUNDED_INACCURATE

PROVEN_DIGITS = 12


@dataclass(frozen=True)
class Measurement:
    """`value` is infinite where there is no optimum, with cvxpy's signs."""

    status: str = "undecided"  # or "optimal", "infeasible", "unbounded"
    value: float = math.nan
    is_accurate: bool = False  # relative to itself, which no optimum of zero is
    evidence: str = ""  # a solver alone will do for a search, but not for a verdict
    exact: Fraction | None = None
    solvers_value: float = math.nan  # what the value is to within the rounding of the data
    doubt: float = 0.0  # how far a solver's value may be off

    @property
    def values(self) -> list[float]:
        return [value for value in (self.value, self.solvers_value) if not math.isnan(value)]


def measure(problem: UserProblem, noise: float, size: float = 1.0) -> Measurement:
    """To within `noise` at least. The variables are left holding the answer."""
    size = abs(size / problem.scale) if 0 < abs(size) < math.inf else 1.0
    try:
        answer = convex.best_answer(problem.solvable, size, enough=noise / 100)
    except convex.NoOptimum as error:
        return _no_optimum(problem, "unbounded" if error.status in UNBOUNDED else "infeasible")
    except (SolverError, ValueError):
        return Measurement()
    convex.hold(problem.written, answer.values)
    if answer.error > convex.SOUND:
        return Measurement()
    value, doubt = problem.scale * answer.value, problem.scale * answer.doubt
    return Measurement("optimal", value, answer.is_settled, doubt=doubt)


def confirmed(problem: UserProblem, found: Measurement, other: float, rtol: float) -> Measurement:
    """With evidence that the value is not `other`, if any can be had."""
    with suppress(InputError):  # it is too large
        if proven := _proven(problem, found, other, rtol):
            return proven
    solvable = problem.solvable
    if found.status == "infeasible":
        holds = convex.is_shown_infeasible(solvable.constraints)
    elif found.status == "unbounded":
        holds = math.isfinite(other) and _has_point_beyond(
            problem, 4 * abs(other / problem.scale) + 1
        )
    else:
        apart = abs(abs(found.value) - abs(other)) / problem.scale or math.inf
        holds = (
            found.status == "optimal"
            and _gap_shown(solvable, convex.values_of(problem.written), rtol / 4) < apart
        )
    return replace(found, evidence=BY_KKT if holds else "")


def _gap_shown(problem: cp.Problem, values: convex.Values, rtol: float) -> float:
    """How far the values may be from the optimum; infinite unless they pass as an answer."""
    appraisal = convex.Appraisal(problem, convex.Names(problem), values, rtol)
    rows, optimality, _ = answer_checks(appraisal, values)
    return optimality.value or 0.0 if all_pass([*rows, optimality]) else math.inf


def _proven(
    problem: UserProblem, found: Measurement, other: float, rtol: float
) -> Measurement | None:
    """None if the proof leaves the value open."""
    sizes = [
        abs(value / problem.scale) for value in (found.value, other) if 0 < abs(value) < math.inf
    ]
    tested, width = problem.tested, rtol**2 * min(sizes, default=0)
    optimum = proven_optimum(
        tested, convex.Names(tested), PROVEN_DIGITS, PROOF_SECONDS, width=width
    )
    if optimum.status in ("infeasible", "unbounded"):
        exact = _no_optimum(problem, optimum.status)
        return replace(exact, evidence=BY_EXACT, solvers_value=found.value)
    if not optimum.upper - optimum.lower <= max(rtol / 4 * abs(optimum.upper), width) < math.inf:
        if not optimum.is_ridged:
            return None
        # The rounding of an indefinite matrix decides the value: it has none, or it is zero.
        return replace(found, evidence=BY_EXACT if found.status == "unbounded" else "")
    value = Fraction(optimum.upper) * Fraction(problem.scale)
    return Measurement(
        "optimal",
        float(value),
        found.is_accurate,
        evidence=BY_EXACT if optimum.exact else BY_BOUNDS,
        exact=value if optimum.exact and not optimum.assumptions else None,
        solvers_value=found.value,
    )


def _no_optimum(problem: UserProblem, status: str) -> Measurement:
    return Measurement(
        status, math.inf if problem.minimises == (status == "infeasible") else -math.inf
    )


def _has_point_beyond(problem: UserProblem, reach: float) -> bool:
    """A feasible point whose objective is this far out is a witness that anyone can check."""
    objective = problem.solvable.objective.expr * (1 if problem.minimises else -1)
    beyond = cp.Problem(cp.Minimize(0), [*problem.solvable.constraints, objective <= -reach])
    try:
        found = convex.best_answer(beyond, enough=convex.ACCURATE).values
    except SolverError:
        return False
    return _gap_shown(beyond, found._replace(multipliers={}), convex.SOUND) < math.inf
