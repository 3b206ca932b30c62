"""A distribution whose Bayes risk is known: four Gaussian clouds, labelled like XOR."""

from typing import Any

import numpy as np
from scipy.stats import norm

import tikhonov as tk

# The clouds have unit variance and are centred at (±OFFSET, ±OFFSET).
OFFSET = 1.5
RBF = tk.RBF(gamma=0.25)

# The Bayes rule is the sign of x₁x₂. It errs when exactly one coordinate has crossed its axis.
BAYES_RISK = float(2 * norm.cdf(-OFFSET) * norm.cdf(OFFSET))


def sample(n: int, seed: int) -> tuple[Any, Any]:
    rng = np.random.default_rng([n, seed])
    corners = rng.choice([-1.0, 1.0], size=(n, 2))
    return OFFSET * corners + rng.normal(size=(n, 2)), corners.prod(axis=1)


def error_rate(decision_function: Any) -> float:
    """The expected error on a new point, by the midpoint rule: a test set with no noise."""
    axis = np.arange(-5.95, 6, 0.1)
    X = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    density = (norm.pdf(X - OFFSET) + norm.pdf(X + OFFSET)).prod(axis=1)
    p = (1 + np.tanh(OFFSET * X).prod(axis=1)) / 2
    return float(np.average(np.where(decision_function(X) > 0, 1 - p, p), weights=density))


def error_after_training(kernel: Any, n: int, seed: int) -> float:
    instance = tk.Instance(*sample(n, seed), kernel, lam=1 / (20 * np.sqrt(n)))
    return error_rate(tk.fit(instance, rtol=1e-6).decision_function)
