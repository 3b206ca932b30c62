"""The best primal and dual points seen so far, each with the bound that it proves."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx

from tikhonov._errors import InputError
from tikhonov.model import Array, BaseInstance, Indices, is_built_in
from tikhonov.proof._arithmetic._gram import ExactFunction
from tikhonov.proof._arithmetic._numbers import (
    ZERO,
    Numbers,
    at_least,
    at_most,
    balls,
    elementwise,
    rational,
    zeros,
)
from tikhonov.proof._arithmetic._semidefinite import gram_uncertainty
from tikhonov.proof._terms import ExactTerms

# Rationals grow with every operation. Up to these sizes they are as quick as balls.
MAX_EXACT_TERMS = 60
MAX_EXACT_ENTRIES = 10_000


@dataclass(frozen=True, eq=False)
class Witness:
    """P(f, b) is the upper bound and D(u) the lower. Every number is an exact rational."""

    kind: str  # whether `parameters` are the "c" or the "w" of f
    parameters: Numbers
    b: Numbers
    u: Numbers
    value_range: tuple[Array, Array]  # encloses f at the rows, without b
    bits: int
    uncertainty: float
    columns: Indices | slice  # of X that a w is given on; it is zero on the others


class BestPoints:
    """Starts from u = 0 and f = 0, and keeps whatever proves more. Offers cannot make it wrong."""

    def __init__(self, given: BaseInstance, keep: Any = ()) -> None:
        """`terms` may leave out the columns of X that are empty and not in `keep`."""
        instance, self.columns = given.without_empty_columns(keep)
        self.instance, self.terms = given, (terms := ExactTerms(instance))
        formula = instance.kernel.formula
        self.uncertainty = gram_uncertainty(instance)
        self.can_be_exact = (
            len(terms) <= MAX_EXACT_TERMS
            and instance.X.size <= MAX_EXACT_ENTRIES
            and not (formula and formula.radial)
            and not self.uncertainty
        )
        self.bits = ctx.prec
        self.u, self.b = zeros(len(terms)), zeros(terms.k)
        self.function = ExactFunction(
            "c", zeros(instance.n, terms.k), zeros(instance.n, terms.k), ZERO
        )
        self.scale = rational(1)
        lower = at_least(terms.dual(self.u, ZERO if self.can_be_exact else arb(0)))
        upper = at_most(terms.primal(self.function.values, ZERO, self.b))
        if lower is None or upper is None:
            raise InputError("the loss must be finite at f = 0, and its conjugate at 0.")
        self.lower, self.upper = lower, upper

    def offer_dual(self, u: Numbers, squared_norm: Any) -> Fraction | None:
        """D(u), rounded down. u is from `ExactTerms.feasible`; `squared_norm` encloses ‖f_u‖²."""
        lower = at_least(self.terms.dual(u, squared_norm))
        if lower is not None and lower > self.lower:
            self.lower, self.u, self.bits = lower, u, max(self.bits, ctx.prec)
        return lower

    def offer_primal(self, function: ExactFunction, b: Numbers, scale: Any = 1) -> Fraction | None:
        """P(scale f, b), rounded up. The rationals b and f's parameters are centred."""
        upper = at_most(self.terms.primal(function.values, function.squared_norm, b, scale))
        if upper is not None and upper < self.upper:
            self.upper, self.function, self.b, self.scale = upper, function, b, scale
            self.bits = max(self.bits, ctx.prec)
        return upper

    def distance(self, function: ExactFunction, upper: Fraction | None, scale: Any = 1) -> float:
        """A bound on ‖f − f*‖, if P(scale f, b) ≤ upper: ‖g − f*‖² ≤ 2κ (P(g, b) − P*)."""
        if upper is None:
            return math.inf
        gap = arb(2 * self.terms.kappa * rational(max(upper - self.lower, Fraction(0))))
        norm = arb(function.squared_norm).abs_upper().sqrt()
        bound = gap.sqrt() + abs(1 - scale) * norm + function.drift
        return 0.0 if bound == 0 else float(_round_up(bound)) if bound.is_finite() else math.inf

    def findings(self) -> dict[str, Any]:
        """The fields that every result has."""
        instance = self.instance
        if self.lower > self.upper and not self.uncertainty:
            raise InputError(
                f"the {instance.loss.name} loss's conjugate or slopes are wrong: they give a dual "
                "value above a primal value, which weak duality forbids."
            )
        kind, parameters, values, *_ = self.function
        values, u = balls(values) * self.scale, self.terms.table(self.u)
        with np.errstate(all="ignore"):
            ends = -_round_up(-values), _round_up(values)
        point = kind, parameters * self.scale, self.b, u
        witness = Witness(*point, ends, self.bits, self.uncertainty, self.columns)
        return {
            "instance": instance,
            "lower": min(self.lower, self.upper),
            "upper": self.upper,
            "assumptions": assumptions(instance, self.uncertainty),
            "_witness": witness,
        }


def assumptions(instance: BaseInstance, epsilon: float) -> tuple[str, ...]:
    """What a bracket rests on besides arithmetic."""
    assumed = []
    if epsilon:
        assumed.append(
            "K is not proven positive semidefinite, so it is taken as the rounding of a matrix "
            "that is: the bounds hold for every positive semidefinite matrix between "
            f"K − ε diag(K) and K + ε diag(K), with ε = {epsilon!r}."
        )
    if not is_built_in(instance.loss):
        assumed.append(
            f"The {instance.loss.name} loss is convex, and its `conjugate` on its `slopes` is "
            "the conjugate of its `value`."
        )
    return tuple(assumed)


def _round_up(x: Any) -> Any:
    return np.nextafter(np.asarray(elementwise(arb.upper)(x), dtype=float), np.inf)
