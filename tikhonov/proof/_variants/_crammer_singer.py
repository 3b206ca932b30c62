"""min Σ Cᵢ maxⱼ (fⱼ(xᵢ) − f_yᵢ(xᵢ) + [j ≠ yᵢ]) + ½ Σ ‖fⱼ‖²."""

import numpy as np

from tikhonov.model import UNIT_ROUNDOFF, Array, Enclosure, Function, MulticlassInstance


def crammer_singer_objective(
    instance: MulticlassInstance, values: Enclosure, squared_norm: Enclosure
) -> Enclosure:
    own = values[np.arange(instance.n), instance.y]
    misses = (values - own[:, None] + 1) * _rivals(instance)
    losses = Enclosure(misses.lower.max(axis=1), misses.upper.max(axis=1))
    total: Enclosure = (losses * instance.costs).sum()
    return total + squared_norm / 2


def crammer_singer_lower_bound(instance: MulticlassInstance, alpha: Array) -> tuple[float, Array]:
    """From α, moved into Σⱼ αᵢⱼ ≤ Cᵢ and α ≥ 0; and the coefficients c of that α."""
    rivals, doubt = _rivals(instance), 2 * instance.k * UNIT_ROUNDOFF
    alpha = np.maximum(alpha, 0) * rivals
    alpha *= np.fmin(1, (1 - doubt) * instance.costs / alpha.sum(axis=1))[:, None]
    c = (1 - rivals) * alpha.sum(axis=1, keepdims=True) - alpha
    lower = Enclosure.of(alpha).sum() - Function(instance, c).squared_norm(doubt) / 2
    return max(float(lower.lower), 0.0), c


def _rivals(instance: MulticlassInstance) -> Array:
    return np.asarray(1 - np.eye(instance.k)[instance.y])
