"""The primal, the dual and the gap between them, in binary64 with bounds on the rounding.

    P(f, b) = Σ Cᵢ φ(tᵢ) + ‖f‖²/(2κ),               tᵢ = offsetᵢ + signᵢ (f(xᵢ) + b)
    D(α) = Σ Cᵢ (offsetᵢ sᵢ − φ*(sᵢ)) − ‖f_α‖²/(2κ),    sᵢ the slope of φ that αᵢ claims
    P − D = Σ Cᵢ [φ(tᵢ) + φ*(sᵢ) − sᵢtᵢ] + ‖f − f_α‖²/(2κ) − b Σ cᵢ

Each bracket is at least zero, so the gap is summed from small terms, not left over from two large
ones. The multicategory problem has a term for each row and class, and κ = 2; otherwise κ = 1.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tikhonov.model import _numpy_atoms as atoms
from tikhonov.model._enclosure import Enclosure
from tikhonov.model._instance import BaseInstance, MulticlassInstance
from tikhonov.model._types import UNIT_ROUNDOFF, Array
from tikhonov.model.losses._loss import FORMULA_ROUNDOFFS, Loss


@dataclass(frozen=True, eq=False)
class Terms:
    loss: Loss
    costs: Array
    offset: Array
    sign: Array
    kappa: int = 1

    @classmethod
    def of(cls, instance: BaseInstance, rows: Any = slice(None)) -> Self:
        costs = instance.box[rows]
        if isinstance(instance, MulticlassInstance):
            # The margin for which (1 − m)₊ is (fⱼ + 1/(k − 1))₊.
            offset = np.full_like(costs, 1 - 1 / (instance.k - 1))
            return cls(instance.loss, costs, offset, -np.ones_like(costs), 2)
        return cls(instance.loss, costs, *instance.loss.frame(instance.y[rows]))

    def argument(self, f: Any) -> Any:
        """t, the margin or the residual, from f(xᵢ) + b as an array or an enclosure."""
        return self.offset + self.sign * f

    def scaled_slopes(self, alpha: Array) -> Array:
        """Cᵢ sᵢ. The map is its own inverse."""
        return alpha if self.loss.regression else -alpha

    def slopes(self, alpha: Array) -> Array:
        """s, held within the conjugate's domain. Whether α is feasible is another question."""
        scaled, (least, greatest) = self.scaled_slopes(alpha), map(float, self.loss.slopes)
        s = np.divide(scaled, self.costs, out=np.zeros(self.costs.shape), where=self.costs > 0)
        return np.asarray(np.clip(s, least, greatest))

    def losses(self, t: Enclosure) -> Enclosure:
        """φ(tᵢ). A convex function is greatest at an end."""
        lowest = self.loss.argument_with_slope(np.zeros(np.shape(t.lower)), t)
        least, left, right = (self.loss.value(u, atoms) for u in (lowest, t.lower, t.upper))
        return Enclosure(least, np.maximum(left, right)).rounded(FORMULA_ROUNDOFFS)

    def primal(self, losses: Enclosure, squared_norm: Enclosure) -> Enclosure:
        """P, from the losses or from slacks that stand for them."""
        return (losses * self.costs).sum() + squared_norm / (2 * self.kappa)

    def objective(self, t: Array, squared_norm: float) -> float:
        """P without its enclosure, for searching."""
        losses = self.loss.value(t, atoms)
        return float(np.vdot(self.costs, losses) + squared_norm / (2 * self.kappa))

    def dual(self, alpha: Array, squared_norm: Enclosure) -> Enclosure:
        """D(α), given ‖f_α‖²."""
        s = self.slopes(alpha)
        h = Enclosure.of(s).rounded() * self.offset - self.loss.enclosed_conjugate(s)
        return (h * self.costs).sum() - squared_norm / (2 * self.kappa)

    def shares(self, alpha: Array, t: Enclosure) -> Enclosure:
        """Each term's share of the gap, Cᵢ [φ(tᵢ) + φ*(sᵢ) − sᵢtᵢ]: zero just when s ∈ ∂φ(t)."""
        lowest = self.loss.argument_with_slope(self.slopes(alpha), t)
        at = self.shares_at(alpha, np.array([lowest, t.lower, t.upper]))
        return Enclosure(at.lower[0], at.upper[1:].max(axis=0))

    def shares_at(self, alpha: Array, t: Array) -> Enclosure:
        """The shares where t is known exactly. Several t may be stacked."""
        s = self.slopes(alpha)
        value, line, conjugate = self.loss.value(t, atoms), s * t, self.loss.enclosed_conjugate(s)
        rounding = FORMULA_ROUNDOFFS * UNIT_ROUNDOFF * (np.abs(value) + np.abs(line))
        least = np.maximum(value - line + conjugate.lower - rounding, 0)
        most = np.maximum(value - line + conjugate.upper + rounding, 0)
        # Neither end is negative, so this rounds outward.
        down, up = (self.costs * (1 + side * 4 * UNIT_ROUNDOFF) for side in (-1, 1))
        return Enclosure(least * down, most * up)

    def gap(self, shares: Enclosure, distance: Enclosure) -> Enclosure:
        """P − D for a feasible α, from the terms' shares and ‖f − f_α‖."""
        return shares.sum() + distance * distance / (2 * self.kappa)


def relative_gap(lower: Any, upper: Any) -> float:
    """`Solution.gap`: relative to the lower bound, and so a bound relative to the optimum."""
    if upper <= lower:
        return 0.0
    return float((upper - lower) / lower) if lower > 0 else math.inf
