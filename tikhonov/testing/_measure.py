"""What runs for each cell: the proof, our best effort, and the plain solve."""

import math
import time
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError, SolverError
from tikhonov.convex import (
    ACCURATE,
    Search,
    Solver,
    StandardForm,
    UnsupportedCone,
    Values,
    best_of,
    counted_iterations,
    hold,
    number_of,
)
from tikhonov.formulations import numbers_of
from tikhonov.model import BaseInstance
from tikhonov.proof import reference
from tikhonov.report import Check, Report, Status
from tikhonov.testing._grid import SweptProblem
from tikhonov.verification import check_answer, check_problem

# The optimum is proven past all that binary64 holds.
PROOF_DIGITS, MOST_DIGITS = 17, 15

# Residuals are measured against the tolerances that this rtol gives them.
RTOL = 1e-6

# A solver whose second run differs from its first is run this often, to learn its own noise.
RUNS = 5

Fields = dict[str, Any]  # those of a Solve


def prove(problem: SweptProblem, seconds: float) -> list[str]:
    """Bounds on the optimum, in the C-form. There are none if it is proven that there is none."""
    if problem.is_instance:
        return list(reference(problem.subject, PROOF_DIGITS).decimal_bounds())
    form = problem.build(problem.formulations[-1])
    proven = reference(form, PROOF_DIGITS, time_limit=seconds)
    proven = proven.without_residue or proven
    if proven.sensitivity == math.inf:
        raise InputError("rounding in the data decides whether there is one")
    if proven.status in ("infeasible", "unbounded"):
        return []
    if proven.status != "optimal":
        raise InputError(proven.cause)
    return [
        str(Fraction(getattr(form, "to_C_form", 1)) * Fraction(v)) for v in proven.decimal_bounds()
    ]


def best_effort(problem: SweptProblem, formulation: str, solver: str) -> Fields:
    """An instance always has a proven optimum. Another problem has at least its KKT conditions."""
    form = problem.build(formulation)
    fields, _ = _timed(partial(_solve, form, solver))
    return (
        fields
        if problem.is_instance
        else fields | _judged(fields, lambda: check_problem(form, RTOL))
    )


def plain_runs(
    problem: SweptProblem, formulation: str, solver: Solver, patience: float
) -> list[Fields]:
    """Its runs, if they differ. It is repeated only within the first `patience` seconds."""
    if solver.is_function:
        solve = partial(_call, problem.subject, solver)
    else:
        solve = partial(_solve, form := problem.build(formulation), solver)

    def report(answer: Any) -> Report:
        if not problem.is_instance:
            return check_problem(form, RTOL)
        # This asks nothing of a cvxpy solver, so one solver's fault stays out of another's cell.
        numbers = answer if solver.is_function else numbers_of(answer)
        return check_answer(solver, problem.subject, numbers, RTOL)

    runs: list[Fields] = []
    started = time.monotonic()
    while not runs or (len(runs) < RUNS and time.monotonic() - started < patience):
        fields, answer = _timed(solve)
        if solver.is_function:
            fields |= _judged(fields, partial(report, answer))
        if len(runs) == 1 and (fields | {"seconds": runs[0]["seconds"]}).items() <= runs[0].items():
            break
        runs.append(
            fields if solver.is_function else fields | _judged(fields, partial(report, answer))
        )
    return runs


def _solve(form: Any, solver: str | Solver) -> tuple[Fields, Any]:
    if isinstance(form, cp.Problem):
        status, values = solver.solve(form) if isinstance(solver, Solver) else _search(form, solver)
        hold(form, values)
        solution, objective = None, number_of(form.objective)
    else:
        solution = form.solve(solver)
        status, objective = solution.status, solution.objective
    if not math.isfinite(objective):
        return {
            "outcome": "failed",
            "status": status,
            "detail": f"the objective is {objective}",
        }, None
    return {"outcome": "solved", "status": status, "objective": float(objective)}, solution


def _call(instance: BaseInstance, solver: Solver) -> tuple[Fields, Any]:
    answer = solver.answer(instance)
    return {"outcome": "solved", "status": str(getattr(answer, "status", ""))}, answer


def _search(problem: cp.Problem, solver: str) -> tuple[str, Values]:
    terms = sum(variable.size for variable in problem.variables())
    best = best_of(
        [Search(StandardForm(problem), solver, terms=terms)],
        rank=lambda answer: answer.residual,
        is_enough=lambda answer: answer.residual <= ACCURATE,
        is_acceptable=lambda _: True,
    )
    return best.status, best.values


def _timed(solve: Callable[[], tuple[Fields, Any]]) -> tuple[Fields, Any]:
    start, answer = time.monotonic(), None
    # A poor answer shows in its digits.
    with warnings.catch_warnings(action="ignore"), counted_iterations() as counts:
        try:
            fields, answer = solve()
        except UnsupportedCone:
            fields = {"outcome": "skipped", "detail": "the solver cannot take this problem's cones"}
        except SolverError as error:
            fields = {"outcome": "failed", "status": error.status, "detail": str(error)}
    seconds, iterations = round(time.monotonic() - start, 4), sum(counts) if counts else None
    return fields | {"seconds": seconds, "iterations": iterations}, answer


def _judged(fields: Fields, report: Callable[[], Report]) -> Fields:
    """The digits in the KKT conditions, which see the multipliers as the objective does not.

    A function states no objective, and has the digits of the worse of its primal and dual values.
    """
    if fields["outcome"] != "solved":
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            checks = report().checks
    except (InputError, SolverError) as error:  # such as multipliers that are missing, or NaN
        found: Fields = {"kkt_digits": 0.0} if "objective" in fields else {"outcome": "failed"}
        return found | {"detail": str(error)}
    found = {"kkt_digits": _kkt_digits(checks)}
    errors = [c.value or 0.0 for c in checks if c.name in ("objective", "dual objective")]
    return (
        found if "objective" in fields or not errors else found | {"digits": _digits(max(errors))}
    )


def _kkt_digits(checks: tuple[Check, ...]) -> float:
    def share(check: Check) -> float:
        if check.value is not None and check.tolerance:
            return check.value / check.tolerance
        return 0.0 if check.status == Status.PASS else math.inf

    return _digits(RTOL * np.max([share(check) for check in checks]))


def _digits(error: float) -> float:
    """Rounded down to a tenth."""
    if not error < 1:
        return 0.0
    return math.floor(-10 * math.log10(max(error, 10.0**-MOST_DIGITS))) / 10
