"""min Σ Cᵢ V + ‖w‖₁, whose dual has ‖Xᵀc‖∞ ≤ 1."""

import math

import numpy as np

from tikhonov.model import UNIT_ROUNDOFF, Array, Enclosure, Instance, Terms, enclosed_product


def l1_objective(instance: Instance, values: Enclosure, w: Array) -> Enclosure:
    terms = Terms.of(instance)
    losses: Enclosure = (terms.losses(terms.argument(values)) * terms.costs).sum()
    return losses + Enclosure.of(np.abs(w)).sum()


def l1_lower_bound(instance: Instance, alpha: Array) -> float:
    """D is concave and D(0) = 0, so α may shrink until ‖Xᵀc‖∞ ≤ 1, and D shrinks no faster."""
    terms = Terms.of(instance)
    alpha = terms.scaled_slopes(terms.costs * terms.slopes(alpha))
    c = instance.coefficients(alpha)
    imbalance = abs(math.fsum(c)) if instance.intercept else 0.0
    lower = terms.dual(alpha, Enclosure.of(0.0))
    if imbalance:  # the larger class shrinks first, and the other's part of D stays
        share = 1 - imbalance / (np.abs(c).sum() / 2)
        parts = (terms.dual(alpha * side, Enclosure.of(0.0)).lower for side in (c > 0, c < 0))
        lower = lower * share + min(0.0, *parts) * (1 - share)
    correlations = abs(enclosed_product(instance.X.T, c)).upper
    correlations = correlations + 4 * UNIT_ROUNDOFF * (abs(instance.X.T) @ np.abs(c))
    largest = correlations.max() + imbalance * abs(instance.X).max()
    return max(float((lower / max(largest, 1.0)).lower), 0.0)
