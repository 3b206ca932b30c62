"""How a dual point c and the unknowns x give f + b: through features, or through K.

A term is a row or, in the multicategory problem, a row and a class. With G the terms' Gram
matrix, the values are Gc + Bβ, where β are the intercept's free coordinates, and Bᵀc must be 0.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from tikhonov.model import Array, BaseInstance, Indices
from tikhonov.native._dense._systems import FeatureSystem, KernelSystem

# A term whose squared sine to the span of the others is less than this depends on them.
INDEPENDENT = 1e-10


class FeatureSpace(NamedTuple):
    """x = (w, β′), f + b = Ax and ‖f‖ = ‖Ex‖. Ax keeps its digits where Gc cancels."""

    A: Array
    E: Array
    means: Array

    @classmethod
    def of(cls, Phi: Array, B: Array) -> Self:
        """A = [Φ − B means, B]. Centring keeps the columns apart, and changes only β′."""
        means = np.asarray(np.linalg.solve(B.T @ B, B.T @ Phi), dtype=float)
        A = np.hstack([Phi - B @ means, B]) if B.size else Phi
        return cls(A, (np.arange(A.shape[1]) < Phi.shape[1]).astype(float), means)

    @property
    def unknowns(self) -> int:
        return len(self.E)

    def evaluate(self, x: Array, c: Array) -> tuple[Array, Array, float]:
        """f + b; what must be zero for x and c to agree; and ‖f‖²."""
        return self.A @ x, self.A.T @ c - self.E * x, float((self.E * x) @ x)

    def system(self, theta: Array) -> FeatureSystem:
        """Newton's equations, where each cᵢ has the curvature 1/θᵢ of its own."""
        return FeatureSystem(self.A, self.E, theta)

    def function(self, x: Array) -> tuple[Array, Array]:
        """w and β."""
        w, beta = x[: self.means.shape[1]], x[self.means.shape[1] :]
        return w, beta - self.means @ w


class KernelSpace(NamedTuple):
    """x = β, and f + b = Gc + Bβ. A step costs a sixth of one on as many features as rows."""

    G: Array
    B: Array

    @property
    def unknowns(self) -> int:
        return int(self.B.shape[1])

    def evaluate(self, x: Array, c: Array) -> tuple[Array, Array, float]:
        f = self.G @ c
        return f + self.B @ x, self.B.T @ c, float(c @ f)

    def system(self, theta: Array) -> KernelSystem:
        return KernelSystem(self.G.copy(), self.B, 1 / theta)

    def function(self, x: Array) -> tuple[None, Array]:
        return None, x


Space = FeatureSpace | KernelSpace


class Geometry:
    """G and B of any of an instance's terms, given by their rows and their classes or zeros."""

    def __init__(self, instance: BaseInstance) -> None:
        self.instance, k = instance, instance.box.size // instance.n
        basis = np.vstack([np.eye(k - 1), -np.ones(k - 1)]) if k > 1 else np.ones((1, 1))
        self.basis = basis if instance.intercept else basis[:, :0]  # b = basis β
        self.k = k

    @property
    def cancellation(self) -> int:
        """The bits that are lost when Gc, with c up to C, cancels to a margin near 1."""
        box, diagonal = self.instance.box, self.instance.diagonal[self.instance.weights > 0]
        sizes = np.count_nonzero(box), box.max(), np.abs(diagonal).max() or 1
        return max(0, math.ceil(sum(map(math.log2, sizes))))

    def over_features(self, rows: Indices, classes: Indices) -> FeatureSpace:
        R = self.instance.features.span.R[rows]
        if self.k > 1:  # the functions sum to zero
            directions = math.sqrt(2) * linalg.null_space(np.ones((1, self.k)))
            R = (directions[classes, :, None] * R[:, None, :]).reshape(len(rows), -1)
        return FeatureSpace.of(R, self.basis[classes])

    def over_rows(self, rows: Indices, classes: Indices) -> KernelSpace:
        G = np.ascontiguousarray(self.instance.gram(rows, rows))
        if self.k > 1:
            G *= 2 * ((classes[:, None] == classes) - 1 / self.k)
        return KernelSpace(G, self.basis[classes])

    def system(self, rows: Indices, classes: Indices, h: Array) -> KernelSystem:
        with np.errstate(all="ignore"):
            return KernelSystem(*self.over_rows(rows, classes), h)

    def independent(self, rows: Indices, classes: Indices) -> Indices:
        """The positions of terms whose equations are independent, as far as binary64 can tell."""
        with np.errstate(all="ignore"):
            G, B = self.over_rows(rows, classes)
            if B.size:
                G += (B * (np.diag(G).mean() or 1)) @ B.T
            norms = np.sqrt(np.where(G.diagonal() > 0, G.diagonal(), 1.0))
            G /= norms
            G /= norms[:, None]
        _, order, rank, _ = linalg.lapack.dpstrf(G.T, tol=INDEPENDENT, overwrite_a=True)
        return np.asarray(order[:rank] - 1)
