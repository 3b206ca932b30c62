"""ν-SVC, ν-SVR and the one-class SVM. In LIBSVM's units, each of them is

    min ½‖f‖² + Σ over its sides of (Σ Cᵢ (level − zᵢ)₊ − total × level).

A side of ν-SVC is a class, with z = y f. Those of ν-SVR have z = ±(f − y), and the one side of the
one-class SVM has z = f. The multipliers of a side add up to the total.
"""

import math
from dataclasses import dataclass

import numpy as np

from tikhonov.model import UNIT_ROUNDOFF, Array, Enclosure, Function, Instance


@dataclass(frozen=True)
class NuProblem:
    """Objectives and bounds are in the variant's own units, and f, c and the levels in LIBSVM's."""

    name: str  # in `tikhonov.variants`
    instance: Instance
    nu: float

    @property
    def sides(self) -> list[tuple[int, Array]]:
        """Each one's sign, and its Cᵢ."""
        costs, y = self.instance.costs, self.instance.y
        if self.name == "one_class":
            return [(1, costs)]
        return [(sign, costs * (y == sign) if self.name == "nu_svc" else costs) for sign in (1, -1)]

    @property
    def total(self) -> float:
        return float(self.nu * self.instance.costs.sum() / len(self.sides))

    @property
    def scale(self) -> float:
        """LIBSVM's f over the variant's."""
        scales = {"nu_svc": self.instance.costs.sum(), "one_class": self.total, "nu_svr": 1}
        return float(scales[self.name])

    @property
    def box(self) -> tuple[Array, Array]:
        """The least and the most of each cᵢ."""
        ends = {sign: sign * costs for sign, costs in self.sides}
        return ends.get(-1, 0 * ends[1]), ends[1]

    def objective(self, f: Enclosure, squared_norm: Enclosure, levels: list[float]) -> Enclosure:
        value = squared_norm / 2
        for (sign, costs), level in zip(self.sides, levels, strict=True):
            value += ((level - (f - self._targets) * sign).pos() * costs).sum()
            value -= Enclosure.of(self.total).rounded(self.instance.n) * level
        return value * self.scale**-2

    def lower_bound(self, c: Array) -> float:
        """From c in the box."""
        away, longest = self.infeasibility(c), np.abs(self.instance.diagonal).max() ** 0.5
        length = Function(self.instance, c).squared_norm().sqrt() + away * longest
        linear = (Enclosure.of(c) * self._targets).sum() - away * np.abs(self._targets).max()
        return float(((linear - length * length / 2) * self.scale**-2).lower)

    def infeasibility(self, c: Array) -> float:
        """There are feasible multipliers within this 1-norm of c, if c is in the box."""
        if self.name == "nu_svr":
            excess = math.fsum(np.abs(c)) * (1 + 4 * UNIT_ROUNDOFF) - 2 * self.total
            return abs(math.fsum(c)) + max(excess, 0)
        rounding = 4 * len(c) * UNIT_ROUNDOFF * self.total
        sums = (math.fsum(sign * c[costs > 0]) for sign, costs in self.sides)
        return sum(abs(each - self.total) + rounding for each in sums)

    def best_levels(self, f: Array) -> list[Enclosure]:
        """For this f: those with the total weight below them."""
        return [
            quantiles(sign * (f - self._targets), costs, self.total) for sign, costs in self.sides
        ]

    @property
    def _targets(self) -> Array | float:
        return self.instance.y if self.instance.loss.regression else 0.0


def quantiles(z: Array, costs: Array, total: float) -> Enclosure:
    """The levels that minimise Σ Cᵢ (level − zᵢ)₊ − total × level."""
    z, costs = z[costs > 0], costs[costs > 0]
    order, rounding = np.argsort(z), 4 * len(z) * UNIT_ROUNDOFF
    totals = [total * (1 - rounding), total * (1 + rounding)]
    places = np.searchsorted(np.cumsum(costs[order]), totals)
    return Enclosure(*z[order][np.minimum(places, len(z) - 1)])
