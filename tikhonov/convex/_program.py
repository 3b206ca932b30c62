"""A problem in standard form, where scaling is a matter of rows and columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tikhonov.convex._cones import Cones
from tikhonov.model import Array, Indices, Matrix, product


class Point(NamedTuple):
    x: Array
    z: Array  # the multipliers, one a row


@dataclass(frozen=True)
class ConeProgram:
    """min ½ xᵀPx + qᵀx  subject to  b − Ax in the cones."""

    P: Matrix
    q: Array
    A: Matrix
    b: Array
    cones: Cones
    blocks: tuple[int, ...] = ()  # the rows that came from each cvxpy constraint

    @property
    def is_quadratic_program(self) -> bool:
        return self.cones.linear == len(self.b)

    @property
    def curvature(self) -> float:
        """The least that a curved variable has, up to 1."""
        diagonal = self.P.diagonal()
        return float(diagonal[diagonal > 0].min(initial=1))

    @cached_property
    def fingerprint(self) -> tuple[int, ...]:
        """Equal for two programs that differ only in the order of their rows and columns."""
        parts = (self.P.data, self.q, self.A.data, self.b)
        return *self.A.shape, *(int(np.abs(part).view(np.uint64).sum()) for part in parts)

    def slack(self, x: Array) -> Array:
        return -product(self.A, x, -self.b)

    def stationarity(self, point: Point) -> Array:
        """Px + q + Aᵀz."""
        both = sparse.hstack([self.P, self.A.T.tocsr()], format="csr")
        return product(both, np.concatenate(point), self.q)

    def error(self, point: Point) -> float:
        """The largest KKT residual, in the program's own units. It ranks answers, and no more."""
        slack, z, linear = self.slack(point.x), point.z, self.cones.linear
        rows = slice(self.cones.zero, linear)
        residuals: list[Any] = [
            self.stationarity(point),
            slack[: self.cones.zero],
            np.minimum(slack[rows], z[rows]),  # zero only if both are ≥ 0 and one is 0
            [slack[linear:] @ z[linear:] / len(z)] if len(z) else [],
        ]
        return float(np.abs(np.concatenate(residuals)).max())

    def gap(self, point: Point, pull: Array | float = 0.0) -> float:
        """How far the value may be from the optimum, if no unknown is off by more than its size.

        `pull` is added to the residual in stationarity.
        """
        slack, (x, z) = self.slack(point.x), point
        rows = slice(self.cones.zero, self.cones.linear)
        wrong_signs = np.maximum(-z[rows], 0) @ np.maximum(np.abs(slack[rows]), 1)
        products = np.abs(slack * z)[: rows.stop].sum() + abs(slack[rows.stop :] @ z[rows.stop :])
        residual = np.abs(self.stationarity(point) + pull)
        return float(products + wrong_signs + residual @ (np.abs(x) + 1))

    def unseen(self, point: Point) -> float:
        """What variables far from stationary could gain, in units too small for `error` to show."""
        pull = np.maximum(np.abs(self.q), np.sqrt(self.P.diagonal().clip(0)))
        gradient = self.P @ point.x + self.q + self.A.T @ point.z
        terms = pull + abs(self.A).T @ np.abs(point.z)
        is_far = (pull > 0) & (np.abs(gradient) > terms / 100) & (self.caps > 100)
        return float(np.abs(gradient[is_far]) @ self.caps[is_far])

    @cached_property
    def bounds(self) -> tuple[Indices, Indices, Array]:
        """The linear rows that bound one variable; and for each, its column and coefficient."""
        rows = np.flatnonzero(np.diff(self.A.indptr)[: self.cones.linear] == 1)
        return rows, self.A.indices[self.A.indptr[rows]], self.A.data[self.A.indptr[rows]]

    @cached_property
    def caps(self) -> Array:
        """The most that each |xⱼ| can be by its bounds, which takes one on each side."""
        rows, columns, a = self.bounds
        ends = np.full((2, len(self.q)), np.inf)
        for side, limits in zip((a > 0, a < 0), ends, strict=True):
            side |= rows < self.cones.zero
            np.minimum.at(limits, columns[side], np.abs(self.b[rows] / a)[side])
        return np.asarray(ends.max(axis=0))
