"""Newton's method on the primal, for a loss whose conjugate is not quadratic. Not trusted.

It runs in binary64 first, then in many digits. A loss without `derivatives` is averaged over
t ± width, which makes it smooth, and the width shrinks step by step.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb

from tikhonov.model import Loss, _numpy_atoms
from tikhonov.model._features import features
from tikhonov.model._types import Progress
from tikhonov.proof._atoms import evaluate
from tikhonov.proof._gram import Gram
from tikhonov.proof._interior_point import regularized_normal_equations
from tikhonov.proof._numbers import Numbers, midpoints, rationals, zeros
from tikhonov.proof._system import Geometry, System

# On separable data a step adds about 1 to the margins, which end near log(C K) < 1,000.
MAX_STEPS = 300
LINE_SEARCH_STEPS = 30

# Differences of binary64 values are good to about this width; each stage is so much narrower.
NARROWEST_IN_BINARY64 = 1e-5
NARROWING = 8


def has_derivatives(loss: Loss) -> bool:
    return loss.derivatives(np.zeros(1), _numpy_atoms) is not None


def newton_guess(geometry: Geometry, progress: Progress) -> tuple[Numbers, Numbers]:
    """u and β in binary64, over orthonormal coordinates z of the functions."""
    terms, loss = geometry.terms, geometry.terms.loss
    span = features(terms.instance).span
    A = np.hstack([geometry.term_features(span.R), geometry.E])
    rank, cost = span.R.shape[1], terms.float_cost
    x, penalised = np.zeros(A.shape[1]), np.arange(A.shape[1]) < rank
    width = 0.0 if has_derivatives(loss) else 1 + float(np.abs(terms.float_offset).max())

    def derivatives(t: Any) -> Any:
        if not width:
            return loss.derivatives(t, _numpy_atoms)
        return _differences(lambda t: loss.value(t, _numpy_atoms), t, width)

    with np.errstate(all="ignore"):
        for step in range(MAX_STEPS):
            progress(f"Newton step {step + 1} in binary64")
            t = terms.float_offset + A @ x
            first, second = derivatives(t)
            gradient = A.T @ (cost * first) + penalised * x
            curvature = cost * np.maximum(second, 1e-12 * np.abs(first).max() + 1e-300)
            dx = -regularized_normal_equations(A, curvature, rank)(gradient)
            dt, own = A @ dx, penalised * dx
            if not np.isfinite(dt).all():
                break
            x = x + dx * _step_length(
                lambda a: own @ (x + a * dx) + (cost * dt) @ derivatives(t + a * dt)[0]  # noqa: B023
            )
            if -gradient @ dx <= 1e-13 * (x @ (penalised * x) + cost @ np.abs(first * t)):
                if width <= NARROWEST_IN_BINARY64:
                    break
                width /= NARROWING
        u = -cost * derivatives(terms.float_offset + A @ x)[0]
        # Where Σ uₘ K(·, xₘ) cancels badly, correct it to be the function that was found.
        c = span.coefficients(x[:rank] - A[:, :rank].T @ u)
    return rationals(np.nan_to_num(u)), rationals(np.nan_to_num(np.concatenate([c, x[rank:]])))


def newton(
    geometry: Geometry, gram: Gram, u: Numbers, beta: Numbers, accuracy: arb
) -> tuple[Numbers, Numbers]:
    """Solve u = −C φ′(t), with t = offset + Gu + Eβ, in many digits."""
    terms, loss, E = geometry.terms, geometry.terms.loss, geometry.integer_E
    system, everyone = System(geometry, gram), np.arange(len(terms))
    cost, u, beta = midpoints(terms.cost), midpoints(u), midpoints(beta)
    width = arb(0 if has_derivatives(loss) else NARROWEST_IN_BINARY64)

    def derivatives(t: Numbers) -> Any:
        if width == 0:
            return tuple(map(midpoints, evaluate(loss.derivatives, midpoints(t))))
        return tuple(map(midpoints, _differences(lambda t: evaluate(loss.value, t), t, width)))

    f = midpoints(geometry.times(gram, u))
    for step in range(MAX_STEPS):
        gram.progress(f"Newton step {step + 1} in many digits")
        t = midpoints(terms.offset + f + E @ beta)
        first, second = derivatives(t)
        residual = -cost * first - u
        flat = midpoints(arb(2) ** -40 / (system.diagonal * len(terms) + 1 / cost))
        h = 1 / np.maximum(midpoints(cost * second), flat)
        du, dbeta = system.factor(everyone, h)(midpoints(h * residual), -(u @ E))
        df = midpoints(geometry.times(gram, du))
        dt = df + E @ dbeta
        length = _step_length(
            lambda a: ((u + a * du) @ df + (cost * dt) @ derivatives(t + a * dt)[0]).mid()  # noqa: B023
        )
        objective = abs(cost @ evaluate(loss.value, t) + u @ f / 2)
        u, beta, f = (midpoints(x + length * dx) for x, dx in ((u, du), (beta, dbeta), (f, df)))
        if not (du @ df + (dt / h) @ dt).mid() > (accuracy * objective).mid() or not length:
            if width < accuracy:
                break
            width /= NARROWING
    negligible = (np.abs(u).max() * accuracy**2 / 2**geometry.cancellation).mid()
    return rationals(np.where(np.abs(u) > negligible, u, zeros(len(u)))), rationals(beta)


def _differences(value: Callable[[Any], Any], t: Any, width: Any) -> tuple[Any, Any]:
    """The first and second derivatives of φ averaged over t ± width."""
    step = width / 64
    at = [value(t + side * width + shift * step) for side in (-1, 1) for shift in (-1, 1)]
    first = (at[2] + at[3] - at[0] - at[1]) / (4 * width)
    return first, (at[3] - at[2] - at[1] + at[0]) / (4 * width * step)


def _step_length(slope: Callable[[float], Any]) -> float:
    """A step, 1 if that will do, at which the slope of a convex function is nearly level."""
    start = slope(0.0)
    if not start < 0:
        return 1.0  # the step changes u but hardly f, as it does while u is unbalanced
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(LINE_SEARCH_STEPS):
        here = slope(length)
        if abs(here) <= -start / 4 or (length == 1 and here < 0):
            return length
        low, high = (length, high) if here < 0 else (low, length)
        length = (low + high) / 2 if low else high / 8
    return low
