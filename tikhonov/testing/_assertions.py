"""Assertions whose failures say what is wrong, on which instance and by how much."""

import dataclasses
import math
from fractions import Fraction
from typing import Any

import cvxpy as cp

from tikhonov._errors import InputError, SolverError
from tikhonov.convex import (
    Names,
    NoOptimum,
    UnsupportedCone,
    Values,
    answer_of,
    convex_form,
    solvers_named,
)
from tikhonov.model import Enclosure, finite_array, number, positive
from tikhonov.proof import reference
from tikhonov.report import Check, Report, Status, Verdict, VerificationError
from tikhonov.trials import battery as battery
from tikhonov.trials import qp_battery as qp_battery
from tikhonov.verification import check_kkt, check_problem, check_rtol, check_solve, judge, verify

# The optimum is proven to this many digits more than the tolerance asks of the value.
SPARE_DIGITS = 4


def over_battery(**options: Any) -> Any:
    """A pytest mark that runs a test on each ``instance`` of the battery, under its name.

    Parameters
    ----------
    **options
        As for `battery`.
    """
    import pytest

    instances = battery(**options)
    return pytest.mark.parametrize("instance", list(instances.values()), ids=list(instances))


def assert_solvers_agree(instance: Any, solvers: Any = None, *, rtol: float = 1e-6) -> None:
    """Assert that each solver reaches the optimum and the KKT conditions on each formulation.

    Parameters
    ----------
    instance, solvers, rtol
        As for `tikhonov.verify`. A cvxpy problem is solved as it is, and each answer, or claim that
        there is none, goes to `tikhonov.check_problem`.
    """
    __tracebackhide__ = True
    if not isinstance(instance, cp.Problem):
        return _require_verified(verify(instance, solvers, rtol), instance)
    convex_form(instance, Names(instance))
    named, rtol = solvers_named("all" if solvers is None else solvers), check_rtol(rtol)
    checks = []
    for solver in named:
        try:
            found = _judged_solve(instance, solver, rtol).checks
        except UnsupportedCone as error:
            found = (
                ()
                if solvers is None
                else (Check("answer", Status.INCONCLUSIVE, detail=str(error)),)
            )
        except SolverError as error:
            found = (Check("answer", Status.FAIL, detail=str(error)),)
        checks += [dataclasses.replace(check, solver=str(solver)) for check in found]
    return _require_verified(Report(tuple(checks), "assert_solvers_agree", rtol=rtol), instance)


def _judged_solve(problem: cp.Problem, solver: Any, rtol: float) -> Report:
    try:
        return check_solve(problem, answer_of(problem, solver)[1], rtol)
    except NoOptimum as error:
        return check_solve(problem, error.status, rtol)


def assert_optimal(instance: Any, *, rtol: float = 1e-6, **point: Any) -> None:
    """Assert that a point meets the KKT conditions.

    Parameters
    ----------
    instance : Instance or cvxpy.Problem
    rtol : float
    **point
        As for `tikhonov.check_kkt`: ``alpha``, ``c``, ``w``, ``b`` and so on. For a problem, a
        value for each variable by its name; or none, to judge what the problem holds.
    """
    __tracebackhide__ = True
    if not isinstance(instance, cp.Problem):
        report = check_kkt(instance, rtol=rtol, **point)
    elif not point:
        report = check_problem(instance, rtol)
    else:
        variables = instance.variables()
        if sorted(point) != sorted(names := [variable.name() for variable in variables]):
            raise InputError(
                f"give a value for each of the variables {', '.join(names)}, and no other."
            )
        values = {v.id: finite_array(point[v.name()], v.name()) for v in variables}
        if wrong := [v for v in variables if values[v.id].shape != v.shape]:
            raise InputError(f"{wrong[0].name()} must have the shape {wrong[0].shape}.")
        report = check_solve(instance, Values(values, {}), rtol)
    _require_verified(report, instance)


def assert_objective(
    instance: Any, value: float, *, lambda_form: bool = False, rtol: float = 1e-6, atol: float = 0.0
) -> None:
    """Assert that a value is the proven optimum.

    Parameters
    ----------
    instance : Instance or cvxpy.Problem
    value : float
        For a problem with no optimum, the infinity that cvxpy gives.
    lambda_form : bool
        Whether an instance's value is in the λ-form, and not the C-form.
    rtol, atol : float
        It may be off by atol + rtol × the optimum.
    """
    __tracebackhide__ = True
    if not positive(rtol, "rtol") < 1 or number(atol, "atol") < 0:
        raise InputError(f"rtol must be below 1 and atol 0 or more, not {rtol} and {atol}.")
    if (is_problem := isinstance(instance, cp.Problem)) and lambda_form:
        raise InputError("a cvxpy problem has no λ-form.")
    proven = reference(instance, math.ceil(-math.log10(rtol)) + SPARE_DIGITS)
    proven = getattr(proven, "without_residue", None) or proven
    factor = 1 / (instance.exact_C * instance.n) if lambda_form else 1
    lower, upper = factor * proven.lower, factor * proven.upper
    form = "" if is_problem else f" in the {'λ-form' if lambda_form else 'C-form'}"
    detail = f"The value is {value}, and the proven optimum{form} is {float(upper):.15g}."
    # What a solver leaves behind when it fails is a failure of the test, not bad input.
    is_finite = not (value is None or (isinstance(value, float) and not math.isfinite(value)))
    if is_problem and proven.status == "undecided":
        check, detail = Check("objective", Status.INCONCLUSIVE), proven.cause
    elif not is_finite or abs(upper) == math.inf:
        check = Check("objective", Status.PASS if value == upper else Status.FAIL)
    else:
        v, sizes = Fraction(number(value, "value")), (max(upper, -lower), max(lower, -upper, 0))
        errors = max(lower - v, v - upper, Fraction(0)), max(upper - v, v - lower)
        # Past the largest float, or against an optimum of zero, an error is without bound.
        shares = (
            float(error / P) if error < P * 10**308 else math.inf if error else 0.0
            for error, P in zip(
                errors, (size + Fraction(atol) / Fraction(rtol) for size in sizes), strict=True
            )
        )
        check = judge("objective", "|value − P*|/|P*|", Enclosure(*shares), rtol)
    checks = (dataclasses.replace(check, detail=f"{detail} {check.detail or ''}".strip()),)
    facts = {} if is_problem else instance.describe()
    _require_verified(Report(checks, "assert_objective", facts, rtol), instance)


def _require_verified(report: Report, instance: Any) -> None:
    __tracebackhide__ = True
    if report.verdict != Verdict.VERIFIED:
        notes = (
            report.notes
            if isinstance(instance, cp.Problem)
            else (*report.notes, f"On {instance!r}.")
        )
        raise VerificationError(dataclasses.replace(report, notes=notes))
