"""Assertions whose failures say what is wrong, on which instance and by how much."""

import dataclasses
import math
from fractions import Fraction
from typing import Any

from tikhonov._errors import InputError
from tikhonov.model import Enclosure, Instance, number, positive
from tikhonov.proof import reference
from tikhonov.report import Check, Report, Status, Verdict, VerificationError
from tikhonov.trials import battery as battery
from tikhonov.verification import check_kkt, judge, verify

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


def assert_solvers_agree(instance: Instance, solvers: Any = None, *, rtol: float = 1e-6) -> None:
    """Assert that each solver reaches the optimum and the KKT conditions on each formulation.

    Parameters
    ----------
    instance, solvers, rtol
        As for `tikhonov.verify`.
    """
    __tracebackhide__ = True
    _require_verified(verify(instance, solvers, rtol), instance)


def assert_optimal(instance: Instance, *, rtol: float = 1e-6, **point: Any) -> None:
    """Assert that a point meets the KKT conditions.

    Parameters
    ----------
    instance : Instance
    rtol : float
    **point
        As for `tikhonov.check_kkt`: ``alpha``, ``c``, ``w``, ``b`` and so on.
    """
    __tracebackhide__ = True
    _require_verified(check_kkt(instance, rtol=rtol, **point), instance)


def assert_objective(
    instance: Instance, value: float, *, lambda_form: bool = False, rtol: float = 1e-6
) -> None:
    """Assert that a value is the proven optimum.

    Parameters
    ----------
    instance : Instance
    value : float
    lambda_form : bool
        Whether the value is in the λ-form, and not the C-form.
    rtol : float
        There is no absolute floor.
    """
    __tracebackhide__ = True
    if not positive(rtol, "rtol") < 1:
        raise InputError(f"rtol must be below 1, not {rtol}.")
    proven = reference(instance, math.ceil(-math.log10(rtol)) + SPARE_DIGITS)
    factor = 1 / (instance.exact_C * instance.n) if lambda_form else 1
    form = "λ-form" if lambda_form else "C-form"
    lower, upper = factor * proven.lower, factor * proven.upper
    # What a solver leaves behind when it fails is a failure of the test, not bad input.
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        check = Check("objective", Status.FAIL)
    else:
        v = Fraction(number(value, "value"))
        errors = max(lower - v, v - upper, Fraction(0)), max(upper - v, v - lower)
        # Past the largest float, or against an optimum of zero, an error is without bound.
        shares = (
            float(error / P) if error < P * 10**308 else math.inf if error else 0.0
            for error, P in zip(errors, (upper, lower), strict=True)
        )
        check = judge("objective", "|value − P*|/P*", Enclosure(*shares), rtol)
    detail = f"The value is {value}, and the proven optimum in the {form} is {float(upper):.15g}."
    checks = (dataclasses.replace(check, detail=f"{detail} {check.detail or ''}".strip()),)
    _require_verified(Report(checks, "assert_objective", instance.describe(), rtol), instance)


def _require_verified(report: Report, instance: Instance) -> None:
    __tracebackhide__ = True
    if report.verdict != Verdict.VERIFIED:
        notes = (*report.notes, f"On {instance!r}.")
        raise VerificationError(dataclasses.replace(report, notes=notes))
