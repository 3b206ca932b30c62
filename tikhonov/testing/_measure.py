"""What runs for each cell: the proof, our best effort, and the plain solve."""

import math
import pickle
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
    Solver,
    UnsupportedCone,
    answer_of,
    counted_work,
    detached,
    hold,
    number_of,
    shortened,
    values_of,
)
from tikhonov.formulations import named_problem, numbers_of
from tikhonov.model import BaseInstance
from tikhonov.proof import reference
from tikhonov.report import BY_RESIDUE, PASSING_DIGITS, Check, Report, Status
from tikhonov.testing._grid import SweptProblem
from tikhonov.verification import check_answer, check_solve

# The optimum is proven past all that binary64 holds.
PROOF_DIGITS, MOST_DIGITS = 17, 15

RTOL = 10**-PASSING_DIGITS

# A solver whose second run differs from its first is run this often, to learn its own noise.
RUNS = 5

Fields = dict[str, Any]  # those of a Solve


def prove(problem: SweptProblem, seconds: float) -> list[str]:
    """Bounds on the optimum in the C-form, perhaps with BY_RESIDUE after; or why there is none."""
    if problem.is_instance:
        return list(reference(problem.subject, PROOF_DIGITS).decimal_bounds())
    form = problem.build(problem.formulations[-1])
    whole = reference(form, PROOF_DIGITS, time_limit=seconds)
    proven = whole.without_residue or whole
    if proven.sensitivity == math.inf or (whole.without_residue and proven.status != "optimal"):
        raise InputError("rounding in the data decides whether there is one")
    if proven.status in ("infeasible", "unbounded"):
        return [proven.status]
    if proven.status != "optimal":
        raise InputError(proven.cause)
    factor = Fraction(getattr(form, "to_C_form", 1))
    bounds = [str(factor * Fraction(end)) for end in proven.decimal_bounds()]
    return [*bounds, BY_RESIDUE] if whole.without_residue else bounds


def best_effort(problem: SweptProblem, formulation: str, solver: str) -> Fields:
    """An instance always has a proven optimum. Another problem has at least its KKT conditions."""
    form = problem.build(formulation)
    fields, answer = _timed(partial(_solve, form, solver))
    if problem.is_instance:
        return fields
    return fields | _judged(fields, lambda: check_solve(named_problem(form)[0], answer[1], RTOL))


def plain_runs(
    problem: SweptProblem, formulation: str, solver: Solver, patience: float
) -> list[Fields]:
    """Its runs, if they differ. It is repeated only within the first `patience` seconds."""
    if solver.is_function:
        solve = partial(_call, problem.subject, solver)
    else:
        solve = partial(_solve, form := problem.build(formulation), solver)

    def report(answer: Any) -> Report:
        if solver.is_function:
            return check_answer(solver, problem.subject, answer, RTOL)
        if problem.is_instance:
            # This asks nothing of a cvxpy solver, so one's fault stays out of another's cell.
            return check_answer(solver, problem.subject, numbers_of(answer[0]), RTOL)
        return check_solve(named_problem(form)[0], answer[1], RTOL)

    runs: list[Fields] = []
    started, first = time.monotonic(), None
    while not runs or (len(runs) < RUNS and time.monotonic() - started < patience):
        fields, answer = _timed(solve)
        if solver.is_function:
            fields |= _judged(fields, partial(report, answer))
        numbers = None if solver.is_function or answer is None else pickle.dumps(answer[1])
        this = fields | {"seconds": 0}, numbers
        if len(runs) == 1 and this == first:
            break
        first = first or this
        runs.append(
            fields if solver.is_function else fields | _judged(fields, partial(report, answer))
        )
    return runs


def _solve(form: Any, solver: str | Solver) -> tuple[Fields, Any]:
    """The answer is the Solution, if there is such a thing, and the problem's values."""
    if isinstance(form, cp.Problem):
        status, values = answer_of(form, solver)
        hold(copy := detached(form), values)
        solution, objective = None, number_of(copy.objective)
    else:
        solution = form.solve(solver)
        status, objective, values = solution.status, solution.objective, values_of(form.problem)
    if not math.isfinite(objective):
        detail = f"the objective is {objective}"
        return {"outcome": "failed", "status": status, "detail": detail}, None
    fields = {"outcome": "solved", "status": status, "objective": float(objective)}
    return fields, (solution, values)


def _call(instance: BaseInstance, solver: Solver) -> tuple[Fields, Any]:
    answer = solver.answer(instance)
    return {"outcome": "solved", "status": str(getattr(answer, "status", ""))}, answer


def _timed(solve: Callable[[], tuple[Fields, Any]]) -> tuple[Fields, Any]:
    start, answer = time.monotonic(), None
    # A poor answer shows in its digits.
    with warnings.catch_warnings(action="ignore"), counted_work() as work:
        try:
            fields, answer = solve()
        except UnsupportedCone as error:
            fields = {"outcome": "skipped", "detail": shortened(error)}
        except SolverError as error:
            fields = {"outcome": "failed", "status": error.status, "detail": str(error)}
    seconds = round(work.get("seconds", time.monotonic() - start), 6)
    iterations = int(work["iterations"]) if "iterations" in work else None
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
    if failures := tuple(check for check in checks if check.status == Status.FAIL):
        found["wrong_digits"] = _kkt_digits(failures)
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
