"""The optimal value of a user's problem, on better evidence than one solver's word."""

import contextlib
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import cvxpy as cp
import numpy as np

from tikhonov.audit._user_problem import UserProblem

# Tight settings first. A solver that stalls on them gets a second try on its own defaults.
# The limits on iterations keep the time bounded, and the same from run to run.
ATTEMPTS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("CLARABEL", {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}),
    ("ECOS", {"abstol": 1e-13, "reltol": 1e-11, "feastol": 1e-11}),
    ("OSQP", {"eps_abs": 1e-11, "eps_rel": 1e-11, "max_iter": 20_000, "polishing": False}),
    ("SCS", {"eps_abs": 1e-11, "eps_rel": 1e-11, "max_iters": 10_000}),
    ("CLARABEL", {}),
    ("ECOS", {}),
)

# A point counts as feasible within this fraction of the size of a constraint's terms, or of 1.
FEASIBLE = 1e-7

# Two solvers confirm a miss if they are this many times closer to each other than to the optimum.
CLOSER = 100


@dataclass(frozen=True)
class Measurement:
    """`value` is the user's objective at a feasible point; infinite if there is no optimum."""

    outcome: Literal["hit", "miss", "unbounded", "infeasible", "undecided"]
    value: float = math.nan
    solvers: tuple[str, ...] = ()

    @property
    def is_wrong(self) -> bool:
        return self.outcome in ("miss", "unbounded", "infeasible")


def distance(value: float, targets: Sequence[float]) -> float:
    """The relative distance to the nearest target."""
    return min(abs(value - target) / abs(target) for target in targets)


def measure(problem: UserProblem, targets: Sequence[float], rtol: float) -> Measurement:
    """Is the optimal value one of `targets`? One solver can say yes; it takes two to say no."""
    answers: list[tuple[str, float]] = []
    converged: list[tuple[str, float]] = []
    no_optimum = False
    for solver, status in _solve_in_turn(problem, min(map(abs, targets))):
        if status in cp.settings.INF_OR_UNB and not no_optimum:
            no_optimum = True
            if confirmed := _confirm_no_optimum(problem, targets):
                return confirmed
        if status not in cp.settings.SOLUTION_PRESENT or math.isnan(value := _value(problem)):
            continue
        if distance(value, targets) <= rtol:
            return Measurement("hit", value, (solver,))
        answers.append((solver, value))
        if status != cp.USER_LIMIT:
            converged.append((solver, value))
        for (one, u), (other, v) in combinations(converged, 2):
            if one != other and CLOSER * abs(u - v) <= min(abs(u - t) for t in targets):
                return Measurement("miss", u, (one, other))
    if not answers:
        return Measurement("undecided")
    solver, value = min(answers, key=lambda answer: distance(answer[1], targets))
    return Measurement("undecided", value, (solver,))


def _solve_in_turn(problem: UserProblem, size: float) -> Iterator[tuple[str, str]]:
    """Each solver on the problem as it stands, then with its objective scaled to about 1."""
    objective, constraints = problem.solvable.objective, problem.solvable.constraints
    for scale in dict.fromkeys((1.0, 2.0 ** -round(math.log2(size)))):
        scaled = cp.Problem(type(objective)(scale * objective.expr), constraints)
        for solver, settings in ATTEMPTS:
            yield solver, _solve(scaled, solver, settings)


def _solve(problem: Any, solver: str, settings: dict[str, Any]) -> str:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # some complain even when told not to
            problem.solve(solver=solver, ignore_dpp=True, warm_start=False, **settings)
    except Exception:  # not installed, not made for these cones, or broke down: the next one's turn
        return str(cp.SOLVER_ERROR)
    return str(problem.status)


def _value(problem: UserProblem) -> float:
    """The objective as written, at the variables' values; NaN unless they are feasible."""
    try:
        for constraint in problem.written.constraints:
            size = max(1.0, *(np.abs(arg.value).max() for arg in constraint.args))
            if not np.max(constraint.violation()) <= FEASIBLE * size:
                return math.nan
        value = float(np.asarray(problem.written.objective.value).real.item())
    except (TypeError, ValueError):  # a variable was left without a value
        return math.nan
    return value if math.isfinite(value) else math.nan


def _confirm_no_optimum(problem: UserProblem, targets: Sequence[float]) -> Measurement | None:
    """Bad scaling makes solvers cry "infeasible" or "unbounded", so ask two plainer questions."""
    objective, constraints = problem.solvable.objective.expr, problem.solvable.constraints
    sign = 1 if problem.minimises else -1

    feasibility = cp.Problem(cp.Minimize(0), constraints)
    statuses = {solver: _solve(feasibility, solver, {}) for solver in ("CLARABEL", "ECOS", "SCS")}
    deniers = tuple(solver for solver, status in statuses.items() if status == cp.INFEASIBLE)
    if len(deniers) >= 2 and cp.OPTIMAL not in statuses.values():
        return Measurement("infeasible", sign * math.inf, deniers)

    # A feasible point whose objective is far past every target is a witness that anyone can check.
    reach = max(map(abs, targets))
    beyond = cp.Problem(cp.Minimize(0), [*constraints, sign * objective <= -4 * reach])
    for solver in statuses:
        found = _solve(beyond, solver, {}) in cp.settings.SOLUTION_PRESENT
        if found and sign * _value(problem) <= -2 * reach:
            return Measurement("unbounded", -sign * math.inf, (solver,))
    return None
