"""Which points are support vectors, from multipliers that are small rather than zero."""

import numpy as np

from tikhonov.model import _numpy_atoms as atoms
from tikhonov.model._instance import BaseInstance, MulticlassInstance
from tikhonov.model._types import Array, Indices

# A multiplier with less than this share is a solver's noise, wherever its point lies.
NOISE = 1e-10
# At a point on the margin with α = 0, α and m − 1 shrink together. At a support vector α wins,
# by this factor at least.
DOMINANCE = 100
# The most that a point's pull on its own value counts for; on unscaled data noise has pull too.
MAX_PULL = 1e-4


def support_vectors(instance: BaseInstance, alpha: Array, f: Array) -> Indices:
    """The rows whose α outweighs their distance into the flat part of the loss.

    Both are relative, so no threshold depends on the scale of C or of the data.
    """
    size = np.abs(alpha).reshape(instance.n, -1)
    unit = np.abs(instance.y).max() if instance.loss.regression else 1.0
    largest = size.max()
    if largest == 0 or unit == 0:
        return np.zeros(0, dtype=np.intp)
    pull = size * instance.diagonal[:, None] / unit
    share = np.maximum(size / largest, np.minimum(pull, MAX_PULL))
    reach = unit * share / DOMINANCE

    if isinstance(instance, MulticlassInstance):
        flat = (f + reach + 1 / (instance.k - 1) < 0) | (instance.class_weights == 0)
    else:
        offset, sign = instance.loss.frame(instance.y)
        t = (offset + sign * f)[:, None]
        left, middle, right = (instance.loss.value(t + side * reach, atoms) for side in (-1, 0, 1))
        flat = (left == middle) & (middle == right)
    supports = (share > NOISE) & ~flat
    return np.flatnonzero(supports.any(axis=1) & (instance.weights > 0))
