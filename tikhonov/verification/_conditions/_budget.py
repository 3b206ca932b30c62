"""One accuracy, G = rtol × the optimum, fixes every tolerance."""

import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from tikhonov._errors import InputError
from tikhonov.model import Array, BaseInstance, Enclosure, atoms


@dataclass(frozen=True)
class Budget:
    """The accuracy that was asked for. Nothing here depends on the answer that is judged."""

    instance: BaseInstance
    rtol: float
    lower: Fraction  # proven bounds on the optimum
    upper: Fraction

    def __post_init__(self) -> None:
        if self.upper > sys.float_info.max:
            raise InputError("the objective overflows binary64. Rescale the targets or C.")

    @property
    def bracket(self) -> Enclosure:
        return Enclosure(
            float(max(self.lower, -Fraction(sys.float_info.max))), float(self.upper)
        ).rounded()

    @cached_property
    def unit(self) -> float:
        """The size of the loss's argument: the margin's 1, or the spread of the targets.

        A weighted median, so that one far target does not widen the others' tolerances.
        """
        y, weights = self.instance.y, self.instance.weights
        if not self.instance.loss.regression:
            return 1.0
        centre = _median(y, weights) if self.instance.intercept else 0.0
        differs = (y != centre) & (weights > 0)
        if not differs.any():
            return abs(centre) or 1.0
        return _median(np.abs(y - centre)[differs], weights[differs])

    @cached_property
    def optimum_is_zero(self) -> bool:
        return self.lower <= 0 and abs(self.upper) <= self.rtol**2 * self._loss_of_a_miss

    @cached_property
    def optimum(self) -> float:
        """The scale of the tolerances: the optimum, or a small stand-in if that is zero.

        A bracket that is too wide makes this too large, but then no objective can pass.
        """
        return self.rtol * self._loss_of_a_miss if self.optimum_is_zero else abs(float(self.upper))

    @property
    def gap(self) -> float:
        """G."""
        return self.rtol * self.optimum

    @property
    def distance(self) -> float:
        """√(2G), which bounds ‖f − f*‖."""
        return float(np.sqrt(2 * self.gap))

    @property
    def reach(self) -> Array:
        """√(2GKᵢᵢ), which bounds |f(xᵢ) − f*(xᵢ)|."""
        lengths = np.sqrt(np.abs(self.instance.diagonal))
        return np.asarray(self.distance * lengths.reshape(-1, *[1] * (self.instance.box.ndim - 1)))

    @property
    def margin(self) -> float:
        """How well a margin or a target is known. Scaling f by 1 + rtol costs no more than 2G."""
        return self.rtol * self.unit

    @cached_property
    def slack(self) -> Array:
        """G/Cᵢ, the slack that is worth the whole gap."""
        with np.errstate(divide="ignore", over="ignore"):
            return self.gap / self.instance.box

    @cached_property
    def multiplier(self) -> float:
        """The size of the largest α: at most C, and Σ αᵢ is about the optimum."""
        steepest = max(abs(float(slope)) for slope in self.instance.loss.slopes)
        return float(min(self.optimum / self.unit, steepest * self.instance.costs.max()))

    @property
    def _loss_of_a_miss(self) -> float:
        """The total loss of being wrong by one unit."""
        loss, unit = self.instance.loss, self.unit
        typical = loss.value(np.array([-unit, unit]), atoms).max() or unit
        return float(self.instance.costs.sum() * typical)


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
