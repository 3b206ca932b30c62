"""A proven lower and upper bound on an optimum."""

from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import Any

from tikhonov._limits import MAX_DIGITS
from tikhonov.report import PrintedBracket

# Digits printed past the proven ones, so that rounding outward costs none of them.
GUARD_DIGITS = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Bracket:
    """lower ≤ the optimum ≤ upper, given `assumptions`, of which there are usually none.

    Attributes
    ----------
    lower, upper : fractions.Fraction
        Or an infinite float, on a side that has no finite bound.
    assumptions : tuple of str
        What the bounds rest on, besides arithmetic.
    """

    lower: Any
    upper: Any
    assumptions: tuple[str, ...] = ()
    _shown_digits: int = field(default=17 - GUARD_DIGITS, repr=False)

    @property
    def exact(self) -> bool:
        """Whether the bounds are equal."""
        return bool(self.lower == self.upper)

    @property
    def digits(self) -> int:
        """The most d, up to 10,000, for which upper − lower ≤ 10⁻ᵈ |optimum|."""
        return agreeing_digits(self.lower, self.upper)

    def decimal_bounds(self) -> tuple[str, str]:
        """The bounds as decimals, rounded outward."""
        return rounded_outward(self.lower, self.upper, self._shown_digits + GUARD_DIGITS)

    def printed(self) -> PrintedBracket:
        """As a report holds it."""
        return PrintedBracket(*self.decimal_bounds(), self.assumptions)


def agreeing_digits(lower: Any, upper: Any) -> int:
    if isinstance(lower, float) or isinstance(upper, float):  # an infinite side
        return 0
    if lower >= upper:
        return MAX_DIGITS
    ratio = max(lower, -upper) // (upper - lower)
    return min(Decimal(max(ratio, 1)).adjusted(), MAX_DIGITS)


def rounded_outward(lower: Any, upper: Any, digits: int) -> tuple[str, str]:
    def text(x: Fraction | float, rounding: str) -> str:
        if isinstance(x, float):
            return str(x)
        context = Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)
        return f"{context.divide(Decimal(x.numerator), Decimal(x.denominator)):g}"

    return text(lower, ROUND_FLOOR), text(upper, ROUND_CEILING)
