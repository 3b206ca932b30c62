"""Sums that cancel, such as Σ cⱼ K(x, xⱼ), computed with about 20 bits more than binary64 has."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tikhonov.model._features import features, has_workable_map, is_its_own_map
from tikhonov.model._instance import TILE_ENTRIES, BaseInstance
from tikhonov.model._kernels import Linear
from tikhonov.model._types import UNIT_ROUNDOFF, Array, Matrix

# A stored coefficient, a kernel value and a factor of K are each off by a roundoff or two.
FLOOR = 8 * UNIT_ROUNDOFF


def product(A: Matrix, x: Array, plus: Any = 0.0) -> Array:
    """A x + plus.

    Both factors are split into a head and a tail. The heads are so short that their product is
    exact in any order of summation, and only the tails are rounded (Ozaki et al. 2012).
    """
    if x.ndim == 2:
        shifts = np.broadcast_to(plus, (A.shape[0], x.shape[1])).T
        return np.column_stack([product(A, *pair) for pair in zip(x.T, shifts, strict=True)])
    bits = (52 - math.ceil(math.log2(max(len(x), 2)))) // 2
    mantissas, exponents = np.frexp(x)
    powers = np.ldexp(np.abs(np.sign(x)), exponents)
    if sparse.issparse(A):
        terms = sparse.csr_array(A, copy=True)
        terms.data *= powers[terms.indices]
        largest = abs(terms).max(axis=1).toarray().ravel()
        heads = terms.copy()
        heads.data = _head(terms.data, np.repeat(largest, np.diff(terms.indptr)), bits)
    else:
        terms = A * powers
        heads = _head(terms, np.abs(terms).max(axis=1, keepdims=True, initial=0), bits)
    x_head = _head(mantissas, 0.5, bits)
    tail = heads @ (mantissas - x_head) + (terms - heads) @ mantissas
    return np.asarray((heads @ x_head + plus) + tail)


def _head(values: Array, largest: Any, bits: int) -> Array:
    shift = bits - np.frexp(largest)[1]
    return np.asarray(np.ldexp(np.round(np.ldexp(values, shift)), -shift))


class Function(NamedTuple):
    """A member of the Hilbert space, evaluated on the data. It has no intercept."""

    values: Array
    squared_norm: float
    floor: Array  # how far binary64's rounding of its coefficients alone can move each value


def from_coefficients(instance: BaseInstance, c: Array) -> Function:
    """f = Σ cⱼ K(·, xⱼ). With a column of c a class, the squared norms are summed."""
    lengths = np.sqrt(np.abs(instance.diagonal))
    floor = FLOOR * np.multiply.outer(lengths, lengths @ np.abs(c))
    Phi = explicit_features(instance)
    if Phi is not None:
        w = product(Phi.T, c)
        return Function(product(Phi, w), float(np.sum(w**2)), floor)
    values = _kernel_product(instance, c)
    squared_norm = product(c.reshape(1, -1), values.ravel())[0]
    return Function(values, float(squared_norm), floor)


def from_weights(Phi: Matrix, w: Array) -> Function:
    """f = ⟨w, Φ(·)⟩."""
    floor = FLOOR * (abs(Phi) @ np.abs(w))
    return Function(product(Phi, w), float(np.sum(w**2)), floor)


def explicit_features(instance: BaseInstance, *, needed: bool = False) -> Matrix | None:
    """Φ if it is at hand. K in binary64 has lost digits that Φ still has.

    A w that somebody gave makes Φ `needed`, however wide it is.
    """
    if is_its_own_map(instance) or (needed and isinstance(instance.kernel, Linear)):
        return instance.X
    return features(instance).Phi if has_workable_map(instance) else None


def _kernel_product(instance: BaseInstance, c: Array) -> Array:
    rows = np.flatnonzero(c.reshape(instance.n, -1).any(axis=1))
    values = np.zeros_like(c)
    step = max(1, TILE_ENTRIES // max(len(rows), 1))
    for start in range(0, instance.n if len(rows) else 0, step):
        tile = slice(start, start + step)
        if "K" in vars(instance):  # already computed
            values[tile] = product(instance.K[tile][:, rows], c[rows])
        else:
            values[tile] = product(instance.kernel_values(instance.X[tile], rows), c[rows])
    return values
