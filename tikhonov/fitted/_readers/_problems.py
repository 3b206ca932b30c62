"""From a library's terms to ours: its kernels and losses, and the problems that a fit solves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.fitted._claim import Fit, ModelClaim
from tikhonov.fitted._readers._data import Data
from tikhonov.model import (
    RBF,
    Array,
    Indices,
    Instance,
    Linear,
    Loss,
    Matrix,
    Polynomial,
    Precomputed,
    QuadraticConjugate,
)

# A model that predicts from other numbers than it shows does so on nearly any row.
OUTPUT_ROWS = 100


def claims_of(fit: Fit, data: Data) -> Iterable[ModelClaim]:
    if not fit.variant:
        return _claims(fit, data)
    from tikhonov.fitted import _variant_claims as variants  # it loads cvxpy

    if fit.variant == "crammer_singer":
        return [
            variants.CrammerSingerClaim.joint(
                fit, _with_bias(fit, data), data.positions(fit.classes), data.weights
            )
        ]
    return map(variants.on_its_variant, _claims(fit, data))


def _with_bias(fit: Fit, data: Data) -> Matrix:
    if not fit.bias:
        return data.X
    parts = [data.X, np.full((data.n, 1), fit.bias)]
    return sparse.hstack(parts, "csr") if sparse.issparse(data.X) else np.hstack(parts)


def _claims(fit: Fit, data: Data) -> Iterator[ModelClaim]:
    X = _with_bias(fit, data)
    outputs = np.full((data.n, len(fit.b)), np.nan)
    if fit.predict:
        probes = np.arange(0, data.n, -(-data.n // OUTPUT_ROWS))
        outputs[probes] = fit.predict(probes)
    C, iterations = (np.broadcast_to(each, len(fit.b)) for each in (fit.C, fit.iterations))
    for k, (name, rows, y, weights, sign) in enumerate(_problems(fit, data)):
        own = X if len(rows) == data.n else X[rows]
        own = own[:, rows] if isinstance(fit.kernel, Precomputed) and own is not X else own
        instance = Instance(own, y, fit.kernel, C[k], None, fit.intercept, weights, fit.loss)
        w: Any = sign * fit.coefficients[:, k]
        c, b = None, sign * float(fit.b[k])
        if fit.support is not None:
            c, w = np.bincount(fit.support, w, data.n)[rows].astype(float), None
        elif fit.bias:
            w, b = np.append(w, b / fit.bias), 0.0
        yield ModelClaim(
            fit, instance, rows, c, w, b, int(iterations[k]), name, sign * outputs[rows, k]
        )


def _problems(fit: Fit, data: Data) -> Iterator[tuple[str, Indices, Any, Array, int]]:
    """Each one's name, rows, targets and weights, and the sign that turns the fit's f into ours."""
    every, several = np.arange(data.n), len(fit.b) > 1
    if fit.classes is None:
        for k, y in enumerate(data.targets(len(fit.b)).T):
            yield (f"target {k}" if several else ""), every, y, data.weights, 1
        return
    positions, labels = data.positions(fit.classes), fit.classes.tolist()
    if several and fit.support is None:
        by_class = fit.class_weights
        if by_class.ndim == 1:  # LIBLINEAR counts a class's weight only in its own problem
            by_class = np.where(np.eye(len(labels)), by_class, 1.0)
        for k, label in enumerate(labels):
            y, weights = np.where(positions == k, 1, -1), data.weights * by_class[k, positions]
            yield f"{label} against the rest", every, y, weights, 1
        return
    y, weights = fit.classes[positions], data.weights * fit.class_weights[positions]
    for (i, first), (j, second) in combinations(enumerate(labels), 2):
        rows = np.flatnonzero((positions == i) | (positions == j))
        sign = 1 if first > second else -1  # our positive class is the one that sorts last
        yield (f"{first} against {second}" if several else ""), rows, y[rows], weights[rows], sign


def by_pair(table: Array, owners: Indices) -> Array:
    """Support vectors × pairs, from LIBSVM's (classes − 1) × support vectors and their classes."""
    pairs = combinations(range(len(table) + 1), 2)
    return np.column_stack(
        [table[j - 1] * (owners == i) + table[i] * (owners == j) for i, j in pairs]
    )


def kernel_named(name: Any, gamma: float, degree: int, coef0: float) -> Any:
    """Any other name, or a function, comes back as it is."""
    if name == "sigmoid":
        raise InputError(
            "cannot audit the sigmoid kernel: it is not positive semidefinite, so the problem is "
            "not convex and has no optimum to prove. Use the RBF kernel."
        )
    if name in ("poly", "polynomial"):
        return Polynomial(degree, gamma, coef0)
    if name == "rbf":
        return RBF(gamma)
    return {"linear": Linear(), "precomputed": Precomputed()}.get(str(name), name)


def loss_named(name: str, epsilon: float) -> Loss | str:
    if name == SquaredEpsilonInsensitive.name:
        return SquaredEpsilonInsensitive(epsilon) if epsilon else "square"
    return f"{name}:epsilon={float(epsilon)}" if "epsilon" in name else name


@dataclass(frozen=True)
class SquaredEpsilonInsensitive(Loss):
    """LIBLINEAR's L2-loss regression."""

    name = "squared_epsilon_insensitive"
    formula = "(|r| − ε)₊²"
    regression = True
    epsilon: float = 0.0

    def value(self, r: Any, xp: Any) -> Any:
        return xp.square(xp.pos(xp.abs(r) - self.epsilon))

    @property
    def quadratic(self) -> QuadraticConjugate:
        return QuadraticConjugate(kink=self.epsilon, curvature=0.5)
