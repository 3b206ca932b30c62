"""A solver's answer to an instance or to a problem, before the judge."""

from dataclasses import replace

import cvxpy as cp

from tikhonov._errors import InputError, SolverError
from tikhonov.convex import Names, Solver, Values, convex_form
from tikhonov.formulations import numbers_of
from tikhonov.model import BaseInstance, Solution
from tikhonov.report import Check, Report, Status
from tikhonov.verification._check_kkt import _report
from tikhonov.verification._check_problem import values_report
from tikhonov.verification._proofs import status_report

# In the place of a formulation's name: the function chose how to state the problem.
OWN = "own"


def check_answer(
    solver: object, instance: BaseInstance, answer: object, rtol: float, *, explain: bool = False
) -> Report:
    """`check_kkt`'s report, with the search for a cause only if it is to `explain`.

    What is no answer at all is the solver's failure, not bad input.
    """
    try:
        solution = answer if isinstance(answer, Solution) else None
        return _report(instance, numbers_of(answer), solution, rtol, explain)
    except InputError as error:
        raise SolverError(f"{solver} gave no usable answer: {error}") from error


def check_solve(problem: cp.Problem, answer: Values | str, rtol: float) -> Report:
    """`check_problem`'s report on values, or on the status of a solver that found no optimum."""
    tested = convex_form(problem, names := Names(problem))
    if isinstance(answer, str):
        return status_report(tested, names, answer, rtol)
    try:
        return values_report(tested, names, answer, rtol)
    except InputError as error:  # such as a NaN
        raise SolverError(f"the answer is not usable: {error}") from error


def with_own_solver(report: Report, solver: Solver, instance: BaseInstance, rtol: float) -> Report:
    """`verify` judges the formulations, so there the function's miss is undecided."""
    try:
        own = check_answer(solver, instance, solver.answer(instance), rtol)
    except SolverError as error:
        own = Report((Check("answer", Status.INCONCLUSIVE, detail=str(error)),))
    advice = f"{solver} missed. tk.check_solver judges the solver, and looks for the cause."
    checks = [replace(check, formulation=OWN, solver=str(solver)) for check in own.checks]
    checks = [
        replace(c, status=Status.INCONCLUSIVE, detail=advice) if c.status == Status.FAIL else c
        for c in checks
    ]
    return replace(report, checks=(*report.checks, *checks))
