"""The cones of an exact program, and rigorous tests that a box lies in them.

An object stands for `count` cones of `size` rows each. Their vectors are the rows of an array.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, fmpq

from tikhonov.model import Indices
from tikhonov.proof._arithmetic._numbers import Numbers, rationals
from tikhonov.proof._arithmetic._semidefinite import is_semidefinite_table
from tikhonov.proof._arithmetic._sparse import Sparse


@dataclass(frozen=True, eq=False)
class Cone:
    count: int
    size: int

    def holds(self, s: Numbers, radius: Numbers) -> bool:
        """Whether one cone has every vector within `radius` of s, entry by entry."""
        raise NotImplementedError

    @property
    def centre(self) -> list[int]:
        """A vector well inside."""
        raise NotImplementedError

    @cached_property
    def from_dual(self) -> Sparse:
        """T, such that z is in the dual cones just when Tz is in these."""
        return self._diagonal(fmpq(1))

    def _diagonal(self, entries: Any) -> Sparse:
        rows = np.arange(self.count * self.size)
        entries = np.broadcast_to(np.asarray(entries, object), (self.count, self.size))
        return Sparse.of((len(rows), len(rows)), rows, rows, entries.ravel())


class Nonnegative(Cone):
    """s ≥ 0, of one row."""

    def holds(self, s: Numbers, radius: Numbers) -> bool:
        return bool(s[0] >= radius[0])

    @property
    def centre(self) -> list[int]:
        return [1]


class SecondOrder(Cone):
    """(a, b, u) with ‖u‖² ≤ ab and a, b ≥ 0.

    ‖(v, u)‖ ≤ t is this with a, b = t ± v. A square that cvxpy has written so is then whole again.
    """

    def holds(self, s: Numbers, radius: Numbers) -> bool:
        (a, b), u = s[:2] - radius[:2], np.abs(s[2:]) + radius[2:]
        return bool(a >= 0 and b >= 0 and a * b >= u @ u)

    @property
    def centre(self) -> list[int]:
        return [1, 1] + [0] * (self.size - 2)

    @cached_property
    def from_dual(self) -> Sparse:
        return self._diagonal([fmpq(1 + entry) for entry in self.centre])


class Semidefinite(Cone):
    """S ⪰ 0, by the rows of its lower triangle. A multiplier has twice Zᵢⱼ off the diagonal."""

    @property
    def order(self) -> int:
        return math.isqrt(2 * self.size)

    @cached_property
    def positions(self) -> Indices:
        """Of each entry of the matrix in the vector."""
        table, (i, j) = np.empty((self.order,) * 2, dtype=np.intp), np.tril_indices(self.order)
        table[i, j] = table[j, i] = np.arange(self.size)
        return table

    def holds(self, s: Numbers, radius: Numbers) -> bool:
        # With the row sums of the radius on its diagonal, any change is diagonally dominant.
        S = s[self.positions]
        S[np.diag_indices(self.order)] -= radius[self.positions].sum(axis=1)
        return is_semidefinite_table(S)

    @property
    def centre(self) -> list[int]:
        return [int(i == j) for i, j in zip(*np.tril_indices(self.order), strict=True)]

    @cached_property
    def from_dual(self) -> Sparse:
        return self._diagonal([fmpq(1 + on_diagonal, 2) for on_diagonal in self.centre])


class Exponential(Cone):
    """(x, y, z) with y exp(x/y) ≤ z and y > 0, and their limits at y = 0."""

    def holds(self, s: Numbers, radius: Numbers) -> bool:
        x, (y, z) = s[0] + radius[0], s[1:] - radius[1:]
        if y < 0 or z < 0:
            return False
        # The left side is convex in y, and so largest at an end.
        ends = {y, s[1] + radius[1]}
        return all(x <= 0 if y == 0 else arb(x / y).exp() <= z / y for y in ends)

    @property
    def centre(self) -> list[int]:
        return [-1, 1, 1]

    @cached_property
    def from_dual(self) -> Sparse:
        """(u, v, w) ↦ (u − v, −u, w)."""
        first = 3 * np.arange(self.count)[:, None]
        rows, columns = (first + np.array(each) for each in ([0, 0, 1, 2], [0, 1, 0, 2]))
        entries = rationals(np.tile([1.0, -1, -1, 1], self.count))
        return Sparse.of((3 * self.count,) * 2, rows.ravel(), columns.ravel(), entries)


@dataclass(frozen=True, eq=False)
class Power(Cone):
    """(x, z) with Πᵢ xᵢ^αᵢ ≥ |z| and x ≥ 0. The exponents are positive, and their sum is 1."""

    alpha: tuple[fmpq, ...]

    def holds(self, s: Numbers, radius: Numbers) -> bool:
        x, z = s[:-1] - radius[:-1], abs(s[-1]) + radius[-1]
        if z == 0 or min(x) <= 0:
            return bool(z == 0 and min(x) >= 0)
        return bool(sum(a * arb(xi / z).log() for a, xi in zip(self.alpha, x, strict=True)) >= 0)

    @property
    def centre(self) -> list[int]:
        return [1] * len(self.alpha) + [0]

    @cached_property
    def from_dual(self) -> Sparse:
        return self._diagonal([*(1 / a for a in self.alpha), fmpq(1)])
