"""The one judge: an enclosure of a residual, against its tolerance."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import ROUND_UP, Context
from typing import TYPE_CHECKING, Any

import numpy as np

from tikhonov._errors import InputError
from tikhonov.model import Array, Enclosure, positive
from tikhonov.report import Check, Status

if TYPE_CHECKING:
    from tikhonov.convex import Residual

# Offending rows that a check lists.
MAX_ROWS = 100

UNDECIDED = (
    ", which rounding or a solver's tolerance can explain. Solve more accurately, standardize the "
    "data, or raise rtol."
)
IN_TINY_UNITS = (
    "The miss of {miss:.2g} is small in the problem's own units, but not beside the terms that "
    "make it. If that much does not matter, atol={enough} accepts it."
)
AMONG_LARGE_TERMS = (
    "The miss of {miss:.2g} is small beside the terms that make it, but not in the problem's own "
    "units. If that much does not matter, atol={enough} accepts it; a smaller rtol refutes it."
)
OF_NO_KNOWN_SIZE = (
    "The miss of {miss:.2g} is in unknowns that nothing gives a size to, and whose coefficients "
    "are small. If that much does not matter, atol={enough} accepts it; a smaller rtol refutes it."
)


def check_rtol(rtol: object) -> float:
    value = positive(rtol, "rtol")
    if value > 0.1:
        raise InputError(f"rtol must be at most 0.1, not {value:g}: nothing would be checked.")
    return value


def judge(name: str, formula: str, residual: Any, tolerance: Any) -> Check:
    """Wholly within the tolerance passes, wholly beyond it fails, and the rest is undecided.

    `residual` is an Enclosure, or numbers that are exact. Its first axis, if any, is the rows.
    """
    residual = Enclosure.of(residual)
    least, most, tolerance = np.broadcast_arrays(residual.lower, residual.upper, tolerance)
    if not most.size:
        return Check(name, Status.PASS, formula=formula)
    fails = bool(np.any(least > tolerance))
    shown = least if fails else np.where(np.isnan(most), np.inf, most)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = np.where(shown > 0, shown / tolerance, 0)
    worst = np.argmax(ratios)
    value, limit = max(float(shown.flat[worst]), 0.0), float(tolerance.flat[worst])
    if not fails and np.all(most <= tolerance):
        return Check(name, Status.PASS, value, limit, formula)
    detail = f"It is {ratios.flat[worst]:.2g} times its tolerance{'.' if fails else UNDECIDED}"
    status = Status.FAIL if fails else Status.INCONCLUSIVE
    return Check(name, status, value, limit, formula, rows=offending_rows(ratios), detail=detail)


def judge_by_both(residual: "Residual") -> Check:
    """Within both yardsticks passes, beyond both fails, and between them an atol must decide."""
    name, formula, value, plain, scale_free, shares, possible = residual
    check = judge(name, formula, value, np.minimum(plain, scale_free))
    if check.status != Status.FAIL:
        return check
    lenient = np.maximum(np.maximum(plain, scale_free), possible)
    check = judge(name, formula, value, lenient)
    if check.status != Status.FAIL:
        strict = np.minimum(plain, scale_free)
        check = replace(judge(name, formula, value, strict), status=Status.INCONCLUSIVE)
        misses = np.where(value.upper > strict, value.upper, 0)
        detail = IN_TINY_UNITS if np.any((misses > 0) & (plain > scale_free)) else AMONG_LARGE_TERMS
        if np.any(value.lower > np.maximum(plain, scale_free)):
            detail = OF_NO_KNOWN_SIZE
        return replace(check, detail=detail.format(miss=misses.max(), enough=_above(misses.max())))
    if shares is None:
        return check
    # No row need break a sum alone. Those that are listed have more than an even part of it.
    return replace(check, rows=offending_rows(shares * shares.size / lenient))


def _above(value: float) -> str:
    """Rounded up to one digit."""
    return f"{Context(prec=1, rounding=ROUND_UP).create_decimal(float(value)):e}".removesuffix(
        "e+0"
    )


def offending_rows(ratios: Array) -> tuple[int, ...]:
    """The rows with a ratio above 1, worst first."""
    if ratios.ndim == 0:
        return ()
    by_row = ratios.reshape(len(ratios), -1).max(axis=1)
    worst_first = np.argsort(-by_row, kind="stable")[:MAX_ROWS]
    return tuple(int(row) for row in worst_first if by_row[row] > 1)


def all_pass(checks: Iterable[Check]) -> bool:
    return all(check.status == Status.PASS for check in checks)
