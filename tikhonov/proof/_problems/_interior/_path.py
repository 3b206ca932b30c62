"""Newton's method along the central path, with residuals in as many digits as the gap needs."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from tikhonov.proof._arithmetic._numbers import Numbers, balls, elementwise, floats, midpoints
from tikhonov.proof._problems._interior._barriers import degree, scaling
from tikhonov.proof._problems._interior._newton import Newton
from tikhonov.proof._problems._interior._start import Iterate
from tikhonov.proof._problems._program import Program

# Floats serve until the gap is this share of the terms of the objective.
FLOAT_GAP = 1e-10

# The digits that one solve in floats can be expected to add.
DIGITS_A_ROUND = 8


def centre(program: Program, size: float) -> Iterate:
    """So many times as far inside as the data are large, as in SDPT3 (Toh et al. 1999)."""
    e, A, q = floats(program.centre), program.A.floats, floats(program.q)
    columns = np.sqrt((A * A).sum(axis=0))
    primal = size * max(1, columns.max(initial=0), np.linalg.norm(floats(program.b)))
    dual = size * math.sqrt(1 + e @ e) * np.max((1 + np.abs(q)) / (1 + columns), initial=1)
    z = np.zeros(len(e))
    for (cone, s), (_, pull) in zip(program.by_cone(e), program.by_cone(z), strict=True):
        pull[:] = scaling(cone, s, s).pull  # the centre is inside the dual cone too
    return Iterate(np.zeros(len(q)), primal * e, dual * z)


class PathPoint:
    """An iterate, the feasible points near it, and the next one."""

    def __init__(self, program: Program, iterate: Iterate) -> None:
        x, s, z = map(floats, iterate)
        P, q, b = program.P.floats, floats(program.q), floats(program.b)
        self.program, self.gap = program, float(iterate.s @ iterate.z)
        self.value = float(x @ (P @ x / 2 + q)) + float(balls(program.r))
        self.terms = float(np.abs(x) @ (np.abs(q) + abs(P) @ np.abs(x)) + np.abs(b) @ np.abs(z))
        self._digits = math.log10(max(self.terms, self.gap) / self.gap) if self.gap > 0 else 0
        is_fine = 10**-self._digits < FLOAT_GAP
        self.iterate = Iterate(*map(midpoints, iterate)) if is_fine else Iterate(x, s, z)

    @cached_property
    def newton(self) -> Newton:
        return Newton(self.program, self.iterate)

    def primal(self) -> tuple[Numbers, bool]:
        """x less its residual, by the move that the cones feel least; and whether it is inside."""
        x, s, z = map(balls, self.iterate)
        step = self.newton.step(self._primal_residual(x, s), 0 * x, 0 * z, self._rounds + 1)
        return _exactly(x + step.x), self._lengths(step)[0] > 1

    def dual(self) -> tuple[Numbers, bool]:
        """Likewise (w, z)."""
        x, s, z = map(balls, self.iterate)
        step = self.newton.step(0 * s, self._dual_residual(x, z), 0 * z, self._rounds + 1)
        return _exactly(np.concatenate([x + step.x, z + step.z])), self._lengths(step)[1] > 1

    def tight_rows(self) -> Any:
        """Those whose slack would fall by a larger share than their multiplier (Tapia 1980)."""
        (_, s, z), step = self.iterate, self._predictor
        return floats(step.s * z - step.z * s) < 0

    def next(self, goal: float) -> "PathPoint":
        """A step of Mehrotra's method, which aims at no smaller gap than `goal`."""
        predictor, pairs = self._predictor, sum(c.count * degree(c) for c in self.program.cones)
        length = min(1, *self.newton.lengths(predictor))
        aim = max((1 - length) ** 2 * self.gap, 1e-5 * self.gap, goal)
        centring = aim / max(pairs, 1) * self.newton.pull() - self.iterate.z
        step = self._step(centring - length**2 * self.newton.second_order(predictor) * (aim > goal))
        length = min(1, (0.9 + 0.09 * length) * min(self.newton.lengths(step)))
        moved = (now + length * change for now, change in zip(self.iterate, step, strict=True))
        return PathPoint(self.program, Iterate(*moved))

    @cached_property
    def _predictor(self) -> Iterate:
        return self._step(-self.iterate.z)

    @cached_property
    def _residuals(self) -> tuple[Any, Any]:
        x, s, z = self.iterate
        return self._primal_residual(x, s), self._dual_residual(x, z)

    @property
    def _rounds(self) -> int:
        return 1 + int(self._digits / DIGITS_A_ROUND)

    def _step(self, centring: Any) -> Iterate:
        return self.newton.step(*self._residuals, centring, self._rounds)

    def _lengths(self, step: Iterate) -> tuple[float, float]:
        return self.newton.lengths(
            step if self.iterate.x.dtype == object else Iterate(*map(floats, step))
        )

    def _primal_residual(self, x: Any, s: Any) -> Any:
        return _like(x, self.program.b) - self.program.A @ x - s

    def _dual_residual(self, x: Any, z: Any) -> Any:
        return self.program.P @ x + _like(x, self.program.q) + self.program.A.T @ z


_exactly = elementwise(lambda ball: ball.mid().fmpq())


def _like(x: Any, exact: Numbers) -> Any:
    return exact if x.dtype == object else floats(exact)
