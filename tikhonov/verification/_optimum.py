"""The proven bracket that everything is judged against. It never stands in for an answer."""

import math
import warnings
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from tikhonov._errors import InputError, SolverError

# As many as a binary64 objective can have right.
DIGITS = 15


def tightest(proofs: Iterable[Callable[[], Any]], rtol: float) -> Any:
    """The first proof whose bracket is narrow beside rtol, or else the narrowest."""
    best, failure = None, None
    for prove in proofs:
        try:
            with warnings.catch_warnings(action="ignore"):  # a poor solve only widens a bracket
                proof = prove()
        except (InputError, SolverError) as error:  # this route cannot take the instance
            failure = failure or error
            continue
        if best is None or _width(proof) < _width(best):
            best = proof
        if _width(best) <= Fraction(rtol) / 100 * best.lower:
            break
    if best is None:
        raise InputError(f"the optimum cannot be bounded: {failure}")
    return best


def right_digits(value: float, lower: Fraction, upper: Fraction) -> float | None:
    """How many leading digits of `value` are proven right, to a tenth, rounded down."""
    if lower <= 0 or not math.isfinite(value):
        return None
    error = max(Fraction(value) - lower, upper - Fraction(value)) / lower
    error = min(max(error, Fraction(1, 10**DIGITS)), Fraction(1))
    return abs(math.floor(-10 * math.log10(error)) / 10)


def _width(proof: Any) -> Fraction:
    return Fraction(proof.upper - proof.lower)
