"""Each cone near a point: the gradient of its barrier F, and a factor W of a matrix like μ∇²F.

Near the boundary that matrix has eigenvalues from μ to 1/μ, and rounding it would lose the small
ones. Each row of W has one size, so rounding W does not. All works in floats, and in balls.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov.model import Array, Matrix
from tikhonov.proof._arithmetic._numbers import BALLS, floats, midpoints, unpack
from tikhonov.proof._problems._cones import (
    Cone,
    Exponential,
    Nonnegative,
    Power,
    SecondOrder,
    Semidefinite,
)

# The lengths that a step in a curved cone may have.
LENGTHS = np.array([0, *np.geomspace(1e-4, 0.5, 14), *(1 - np.geomspace(0.4, 1e-6, 14)), 1, 1.1, 2])

# Up to this order, matrices are multiplied all at once, with their zeros.
SMALL_ORDER = 30

# Rows of a factor: their coefficients for each cone, and the entries of s that those multiply.
Rows = tuple[Any, Any]


class Outside(ArithmeticError):
    """Rounding has put a point outside its cone."""


def scaling(cone: Cone, s: Any, z: Any) -> "Scaling":
    """At a slack and a multiplier, with a row of the arrays for each cone."""
    return _SCALINGS[type(cone)](cone, s, z)


def degree(cone: Cone) -> int:
    """sᵀz/μ on the central path, for one cone."""
    if isinstance(cone, Semidefinite):
        return cone.order
    return 2 if isinstance(cone, SecondOrder) else cone.size


class Scaling:
    """F = −Σ log ψ for concave functions ψ, whose gradients and curvatures are the rows of W."""

    pull: Any  # −∇F(s)

    def __init__(self, cone: Any, s: Any, z: Any) -> None:
        self.cone, self.s, self.z = cone, s, z
        if not (self.is_inside(s) and self.is_inside(self._from_dual(z))):
            raise Outside
        self.pull, rows = self.barrier(s)
        root = np.sqrt(np.sum(s * z, axis=1) / degree(cone))[:, None, None]
        self._rows = [(root * values, np.asarray(places)) for values, places in rows]

    def is_inside(self, s: Any) -> bool:
        raise NotImplementedError

    def barrier(self, s: Any) -> tuple[Any, list[Rows]]:
        """−∇F, and the rows of a factor of ∇²F."""
        raise NotImplementedError

    def times(self, ds: Any) -> Any:
        """W ds."""
        return np.concatenate(
            [np.sum(W * ds[:, places], axis=2).ravel() for W, places in self._rows]
        )

    def transposed_times(self, v: Any) -> Any:
        total, start = 0 * self.s, 0
        for W, places in self._rows:
            part = v[start : (start := start + W[..., 0].size)].reshape(*W.shape[:2], 1)
            np.add.at(total.T, places, np.moveaxis(W * part, 0, -1))
        return total

    def times_matrix(self, A: Matrix) -> list[Any]:
        """W A in floats, as blocks of rows."""
        blocks = []
        for W, places in self._rows:
            columns = (self.cone.size * np.arange(len(W))[:, None, None] + places).ravel()
            starts = np.arange(0, W.size + 1, W.shape[2])
            shape = len(starts) - 1, A.shape[0]
            blocks.append(sparse.csr_array((floats(W).ravel(), columns, starts), shape) @ A)
        return blocks

    def lengths(self, ds: Any, dz: Any) -> tuple[float, float]:
        """About the longest steps that stay inside."""
        z, dz = self._from_dual(self.z), self._from_dual(dz)
        return self._length(self.s, ds), self._length(z, dz)

    def second_order(self, ds: Any, dz: Any) -> Any:
        """Mehrotra's correction, for the cones in which it is simple."""
        return 0

    def _length(self, s: Any, ds: Any) -> float:
        low, high = 0, len(LENGTHS)
        while high - low > 1:
            middle = (low + high) // 2
            is_inside = self.is_inside(s + float(LENGTHS[middle]) * ds)
            low, high = (middle, high) if is_inside else (low, middle)
        return float(LENGTHS[low])

    def _from_dual(self, z: Any) -> Any:
        return (self.cone.from_dual @ z.ravel()).reshape(z.shape)

    def _spread(self, *columns: Any) -> Any:
        """One row of the factor, over all of a cone's entries."""
        zero = 0 * self.s[:, 0]
        return np.stack([zero + column for column in columns], axis=1)[:, None]


class _Nonnegative(Scaling):
    def is_inside(self, s: Any) -> bool:
        return _positive(s)

    def barrier(self, s: Any) -> tuple[Any, list[Rows]]:
        return (pull := 1 / s), [(pull[:, None], [[0]])]

    def second_order(self, ds: Any, dz: Any) -> Any:
        return ds * dz * self.pull

    def _length(self, s: Any, ds: Any) -> float:
        return _until_zero(floats(ds) / floats(s))

    def _from_dual(self, z: Any) -> Any:
        return z


class _SecondOrder(Scaling):
    """F = −log ψ − log b, with ψ = a − ‖u‖²/b."""

    def is_inside(self, s: Any) -> bool:
        a, b, u = s[:, 0], s[:, 1], s[:, 2:]
        return _positive(b) and _positive(a * b - np.sum(u * u, axis=1))

    def barrier(self, s: Any) -> tuple[Any, list[Rows]]:
        a, b, slopes, others = (
            s[:, :1],
            s[:, 1:2],
            s[:, 2:] / s[:, 1:2],
            np.arange(2, self.cone.size),
        )
        steepness = np.sum(slopes * slopes, axis=1, keepdims=True)
        psi = a - b * steepness
        gradient = np.hstack([1 + 0 * a, steepness, -2 * slopes]) / psi
        curvature = np.stack([-slopes, 1 + 0 * slopes], axis=2) * np.sqrt(2 / (b * psi))[:, None]
        return np.hstack([1 + 0 * a, a / b, -2 * slopes]) / psi, [
            (gradient[:, None], [[0, 1, *others]]),
            (curvature, np.stack([1 + 0 * others, others], axis=1)),
            (1 / b[:, None], [[1]]),
        ]


class _Exponential(Scaling):
    """F = −log ψ − log y − log z, with ψ = y log(z/y) − x."""

    def is_inside(self, s: Any) -> bool:
        x, y, z = s.T
        return _positive(s[:, 1:]) and _positive(y * np.log(z / y) - x)

    def barrier(self, s: Any) -> tuple[Any, list[Rows]]:
        x, y, z = s.T
        psi = y * (logarithm := np.log(z / y)) - x
        gradient = self._spread(-1 / psi, (logarithm - 1) / psi, y / z / psi)
        curvature = self._spread(0, 1 / y, -1 / z) * np.sqrt(y / psi)[:, None, None]
        return gradient[:, 0] + self._spread(0, 1 / y, 1 / z)[:, 0], [
            (gradient, [[0, 1, 2]]),
            (curvature, [[0, 1, 2]]),
            (1 / s[:, 1:, None], [[1], [2]]),
        ]


class _Power(Scaling):
    """F = −log(g − z) − log(g + z) − Σ (1 − αᵢ) log xᵢ, with g = Π xᵢ^αᵢ."""

    def is_inside(self, s: Any) -> bool:
        return _positive(s[:, :-1]) and _positive(self._mean(s) - np.abs(s[:, -1:]))

    def barrier(self, s: Any) -> tuple[Any, list[Rows]]:
        x, z, g, alpha = s[:, :-1], s[:, -1:], self._mean(s), self._alpha
        bases = np.arange(len(alpha))
        gradients = np.stack(
            [np.hstack([g * alpha / x, sign + 0 * z]) / (g + sign * z) for sign in (-1, 1)], axis=1
        )
        weights = np.sqrt(alpha * (g / (g - z) + g / (g + z)))
        curvature = weights[:, :, None] * (np.eye(len(alpha), dtype=int) - alpha) / x[:, None]
        return gradients.sum(axis=1) + np.hstack([(1 - alpha) / x, 0 * z]), [
            (gradients, [[*bases, len(alpha)]] * 2),
            (curvature, [bases] * len(alpha)),
            ((np.sqrt(1 - alpha) / x)[:, :, None], bases[:, None]),
        ]

    @cached_property
    def _alpha(self) -> Any:
        exact = np.array(self.cone.alpha)
        return BALLS.numbers(exact) if self.s.dtype == object else floats(exact)

    def _mean(self, s: Any) -> Any:
        return np.exp(np.log(s[:, :-1]) @ self._alpha)[:, None]


class _Semidefinite(Scaling):
    """F = −log det S. W is the scaling S ↦ G S Gᵀ of Nesterov and Todd, with GᵀG S GᵀG = Z."""

    def __init__(self, cone: Any, s: Any, z: Any) -> None:
        self.cone, self.s, self.z = cone, s, z
        self._triangle = np.tril_indices(cone.order)
        self._twice = np.where(cone.centre, 1.0, 2.0)
        self._L, self._inverse = _cholesky(s[:, cone.positions])
        values, vectors = np.linalg.eigh(floats(_congruent(self._L.mT, self._matrices(z))))
        if not values.min() > 0:
            raise Outside
        self._evening = vectors.mT / np.sqrt(values)[:, :, None]  # it makes LᵀZL the identity
        # A triangular factor keeps the rows of L⁻¹ in their order of size.
        root = np.linalg.cholesky(vectors @ self._evening)
        self._G = _product(np.linalg.inv(root), self._inverse)
        self._S_inverse = _product(self._inverse.mT, self._inverse)
        self.pull = self._vectors(self._S_inverse) * self._twice

    def times(self, ds: Any) -> Any:
        scaled = _congruent(self._G, ds[:, self.cone.positions])
        return (self._vectors(scaled) * np.sqrt(self._twice)).ravel()

    def transposed_times(self, v: Any) -> Any:
        V = (v.reshape(self.s.shape) / np.sqrt(self._twice))[:, self.cone.positions]
        return self._vectors(_congruent(self._G.mT, V)) * self._twice

    def times_matrix(self, A: Matrix) -> list[Any]:
        """A block that is dense is given as its columns and its entries."""
        blocks, size = [], self.cone.size
        for k, G in enumerate(floats(self._G)):
            rows = A[k * size : (k + 1) * size]
            columns = np.unique(rows.indices)
            scaled = self._congruent_columns(G, rows[:, columns].T.toarray(order="C"))
            blocks.append((columns, (scaled * np.sqrt(self._twice)).T))
        return blocks

    def _congruent_columns(self, G: Array, columns: Array) -> Array:
        if self.cone.order <= SMALL_ORDER:
            return np.asarray(self._vectors(G @ columns[:, self.cone.positions] @ G.T))
        (i, j), flat = self._triangle, np.ravel_multi_index(self._triangle, G.shape)
        for column in columns:  # most have only a few rows of the matrix
            (entries,) = np.nonzero(column)
            used = np.union1d(i[entries], j[entries])
            F = column[self.cone.positions[used[:, None], used]]
            column[:] = (G[:, used] @ F @ G[:, used].T).take(flat)
        return columns

    def lengths(self, ds: Any, dz: Any) -> tuple[float, float]:
        primal = floats(_congruent(self._inverse, ds[:, self.cone.positions]))
        dual = _congruent(self._evening, floats(_congruent(self._L.mT, self._matrices(dz))))
        return _until_zero(np.linalg.eigvalsh(primal)), _until_zero(np.linalg.eigvalsh(dual))

    def second_order(self, ds: Any, dz: Any) -> Any:
        term = _product(_product(self._S_inverse, ds[:, self.cone.positions]), self._matrices(dz))
        return self._vectors(term + term.mT) * self._twice / 2

    def _matrices(self, z: Any) -> Any:
        return (z / self._twice)[:, self.cone.positions]

    def _vectors(self, matrices: Any) -> Any:
        return matrices[:, *self._triangle]


_SCALINGS: dict[type[Cone], Callable[..., Scaling]] = {
    Nonnegative: _Nonnegative,
    SecondOrder: _SecondOrder,
    Exponential: _Exponential,
    Power: _Power,
    Semidefinite: _Semidefinite,
}


def _positive(values: Any) -> bool:
    return bool(np.all(floats(values) > 0))


def _until_zero(rates: Any) -> float:
    """The length at which the first of the numbers 1 + length × rate is zero, up to 2."""
    return float(1 / max(-rates.min(), 0.5))


def _cholesky(S: Any) -> tuple[Any, Any]:
    """L with LLᵀ = S, and L⁻¹, for a stack of matrices. The largest pivot is taken first."""
    each, rest = np.arange(len(S)), 0 * S + np.eye(S.shape[1])
    columns, rows = [], []
    for _ in range(S.shape[1]):
        pivots = floats(np.diagonal(S, axis1=1, axis2=2)).argmax(axis=1)
        if not _positive(pivot := S[each, pivots, pivots]):
            raise Outside
        root = np.sqrt(pivot)[:, None]
        columns.append(column := _middle(S[each, pivots] / root))
        rows.append(row := _middle(rest[each, pivots] / root))
        S, rest = (M - column[:, :, None] * v[:, None] for M, v in ((S, column), (rest, row)))
        S[each, pivots] = S[each, :, pivots] = 0 * column
    return np.stack(columns, axis=2), np.stack(rows, axis=1)


def _middle(values: Any) -> Any:
    return midpoints(values) if values.dtype == object else values


def _product(A: Any, B: Any) -> Any:
    if A.dtype != object and B.dtype != object:
        return A @ B
    return np.stack(
        [unpack((BALLS.pack(a) * BALLS.pack(b)).mid()) for a, b in zip(A, B, strict=True)]
    )


def _congruent(G: Any, S: Any) -> Any:
    return _product(_product(G, S), G.mT)
