"""Mehrotra's predictor–corrector method for a dual that is a quadratic program.

It solves  f + b + d∘c − p = λ_lower − λ_upper  and  λ∘slack = μ → 0, with f + b from a `Space`.
A step costs rows × features² over features, and rows³ over K.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tikhonov.model import UNIT_ROUNDOFF, Array
from tikhonov.native._dense._spaces import FeatureSpace, Space
from tikhonov.native._dense._systems import REFINEMENTS, System
from tikhonov.native._dual import BoxQP

# Hard instances take about sixty steps. One gains two digits at best, and α can be 150 below C.
MAX_STEPS = 200
# The share of the way to the boundary that a step goes.
STEP_SHARE = 0.995
# The directions in which the lower and the upper slack grow with c.
SIDES = np.array([1.0, -1.0])[:, None, None]

Watch = Callable[[], None]  # called before each step; it may raise


class Iterate(NamedTuple):
    x: Array
    c: Array
    error: float  # Σ λ∘slack over the objective: an estimate of the relative gap
    snapped: Array  # c, with each cᵢ that is heading for a bound put there
    theta: Array  # how freely each cᵢ moves; zero if it was snapped


def interior_points(qp: BoxQP, space: Space, watch: Watch) -> Iterator[Iterate]:
    qp = qp.parts()
    bounds = np.array([qp.lower, qp.upper])
    bounded = np.isfinite(bounds)  # where there is no bound, λ stays 0 and the slack is idle
    inward, count = SIDES * bounded, bounded.sum()
    x, c, slack, lam = _start(qp, space.unknowns, bounded)
    f, imbalance, _ = space.evaluate(x, c.sum(axis=0))
    for _ in range(MAX_STEPS):
        watch()
        theta = 1 / (qp.d + (lam / slack).sum(axis=0))
        if not np.isfinite(theta).all():
            return
        system, descent = space.system(theta.sum(axis=0)), qp.descent(c, f)
        total = float(np.vdot(lam, slack))

        # The predictor aims at μ = 0; how far it gets sets the corrector's aim.
        _, dc = _step(system, theta, descent, imbalance)
        d_slack = inward * dc
        d_lam = -lam - lam * d_slack / slack
        length = min(1.0, _reach(slack, d_slack), _reach(lam, d_lam))
        predicted = float(np.vdot(lam + length * d_lam, slack + length * d_slack))
        mu = (predicted / total) ** 3 * total / count if total else 0.0
        aim = bounded * (mu - length * d_lam * d_slack) / slack

        dx, dc = _step(system, theta, descent + aim[0] - aim[1], imbalance)
        d_slack = inward * dc
        d_lam = aim - lam - lam * d_slack / slack
        length = min(1.0, STEP_SHARE * min(_reach(slack, d_slack), _reach(lam, d_lam)))
        # A slack that shrinks faster than its multiplier is on its way to zero.
        binding = bounded & (d_slack * lam < d_lam * slack)
        x, c = x + length * dx, c + length * dc
        slack, lam = slack + length * d_slack, lam + length * d_lam
        if not (np.isfinite(x).all() and np.isfinite(c).all()):
            return
        # c carries the rounding of its large first steps; its nearer slack does not.
        nearer = bounded & ((slack <= slack[::-1]) | ~bounded[::-1])
        c = _either(nearer, bounds + inward * slack, c)

        f, imbalance, squared_norm = space.evaluate(x, c.sum(axis=0))
        value = abs(np.vdot(qp.p - qp.d * c / 2, c) - squared_norm / 2)
        error = float(np.vdot(lam, slack) / value) if value else np.inf
        snapped, theta = _either(binding, bounds, c), theta * ~binding.any(axis=0)
        yield Iterate(x, c.sum(axis=0), error, snapped.sum(axis=0), theta.sum(axis=0))
        if error < UNIT_ROUNDOFF and length > 0.5:
            return


def vertex(qp: BoxQP, space: FeatureSpace, iterate: Iterate) -> tuple[Array, Array]:
    """x and c after Newton steps without the barrier, on the rows that were not snapped."""
    x, c, free = iterate.x, iterate.snapped.copy(), np.flatnonzero(iterate.theta)
    A, E = space.A, space.E
    if not len(free):
        return np.where(E > 0, A.T @ c, x), c
    face, system = qp.on(free), space._replace(A=A[free]).system(iterate.theta[free])
    kink_slope = qp.kink * np.sign(c[free])
    for _ in range(1 + REFINEMENTS):
        dx, dc = system.solve(face.descent(c[free], system.A @ x) - kink_slope, A.T @ c - E * x)
        x = x + dx
        c[free] += dc
    return x, c


def _step(system: System, theta: Array, descent: Array, imbalance: Array) -> tuple[Array, Array]:
    """Newton's dx and dc. The system is solved for c⁺ + c⁻, which share that step and trade."""
    if len(theta) == 1:
        dx, dc = system.solve(descent[0], imbalance)
        return dx, dc[None]
    share = theta / theta.sum(axis=0)
    dx, dc = system.solve((share * descent).sum(axis=0), imbalance)
    return dx, share * (dc + theta[::-1] * (descent - descent[::-1]))


def _start(qp: BoxQP, size: int, bounded: Array) -> tuple[Array, Array, Array, Array]:
    """x = 0, c in the middle of its box, and multipliers of the size of the targets."""
    scale = float(np.abs(qp.p).mean()) or 1.0
    half = np.where(bounded.all(axis=0), (qp.upper - qp.lower) / 2, scale / qp.d)
    c = _either(bounded, (qp.lower + half, qp.upper - half), 0.0)
    lam = bounded * (scale + np.maximum(-SIDES * qp.descent(c, np.zeros_like(c)), 0))
    return np.zeros(size), c, np.array([half, half]), lam


def _either(sides: Any, values: Any, otherwise: Any) -> Any:
    return np.where(sides[0], values[0], np.where(sides[1], values[1], otherwise))


def _reach(value: Array, change: Array) -> float:
    """The longest step along `change` that keeps `value` from going negative."""
    fastest = float(np.fmin.reduce((change / value).ravel(), initial=0.0))
    return -1 / fastest if fastest else np.inf
