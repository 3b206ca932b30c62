"""What optimality says of each cᵢ and of b, once f is known."""

import math
from typing import Any

import numpy as np
from scipy import optimize

from tikhonov.model import _numpy_atoms as atoms
from tikhonov.model._instance import BaseInstance
from tikhonov.model._search import minimize_convex
from tikhonov.model._terms import Terms
from tikhonov.model._types import UNIT_ROUNDOFF, Array


def has_slopes(instance: BaseInstance) -> bool:
    return instance.loss.quadratic is not None or instance.loss.has_derivatives


def slopes_at(loss: Any, t: Array) -> Array:
    """φ′(t); at a kink, one of the slopes."""
    if loss.quadratic is None:
        return np.asarray(loss.derivatives(t, atoms)[0])
    linear, kink, curvature = loss.quadratic
    beyond = np.sign(t - linear) * np.maximum(np.abs(t - linear) - kink, 0)
    s = beyond / curvature if curvature else np.where(beyond, np.copysign(np.inf, beyond), 0)
    least, greatest = map(float, loss.slopes)
    return np.asarray(np.clip(s, least, greatest))


def loss_slopes(instance: BaseInstance, f: Array) -> Array:
    """Cᵢ ∂V/∂f at these values."""
    terms = Terms.of(instance)
    return np.asarray(terms.costs * terms.sign * slopes_at(instance.loss, terms.argument(f)))


def best_intercept(instance: BaseInstance, f: Array) -> float:
    """A b at which f + b has the least loss."""
    terms = Terms.of(instance)

    def total_loss(b: Array) -> Any:
        return instance.weights @ instance.loss.value(terms.argument(f + b), atoms)

    # Past every point by this much, even the logistic loss has no slope left in binary64.
    reach = np.abs(f).max() + np.abs(instance.y).max() + 40
    return float(minimize_convex(total_loss, -reach, reach)) if np.isfinite(reach) else 0.0


def optimal_intercepts(instance: BaseInstance, f: Array) -> tuple[float, float]:
    """The least and the greatest such b."""

    def rises(b: float, side: int) -> float:
        slopes = loss_slopes(instance, f + b)  # costs are rounded products, so 0 is 0 to a roundoff
        rounding = 4 * UNIT_ROUNDOFF * np.abs(slopes).sum()
        return 1 if side * math.fsum(slopes) > rounding else -1

    # Past every point by this much, the loss has its last slope.
    unit = np.abs(instance.y).max() or 1.0
    reach = 2 * np.abs(f).max() + getattr(instance.loss, "epsilon", 0) + 752 * unit
    least, greatest = (
        optimize.bisect(rises, -reach, reach, (side,), UNIT_ROUNDOFF * unit) for side in (-1, 1)
    )
    return least, greatest
