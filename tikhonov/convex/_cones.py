"""The cones of the standard form, and how far a vector lies outside each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.model import Array, Indices

# Halvings of an interval of exponents that takes in all of binary64.
BISECTIONS = 40

# ‖x‖ ≤ t and, from cvxpy 1.10 on, the rotated cone ‖x‖² ≤ 2tu. Each is its own dual.
SECOND_ORDER: tuple[Any, ...] = cp.SOC, getattr(cp, "RSOC", cp.SOC)


@dataclass(frozen=True)
class Cones:
    """How many rows of each kind there are, in this order. The names are cvxpy's."""

    zero: int
    nonneg: int
    soc: tuple[int, ...] = ()  # each cone's rows
    psd: tuple[int, ...] = ()  # each matrix's order; its rows are a triangle, √2 off the diagonal
    exp: int = 0  # cones, of three rows each
    p3d: tuple[float, ...] = ()  # each cone's exponent
    pnd: tuple[tuple[float, ...], ...] = ()

    @property
    def linear(self) -> int:
        return self.zero + self.nonneg

    @property
    def sizes(self) -> list[int]:
        """The rows of each cone that is not linear."""
        triangles = [n * (n + 1) // 2 for n in self.psd]
        threes = [3] * (self.exp + len(self.p3d))
        return [*self.soc, *triangles, *threes, *(len(alpha) + 1 for alpha in self.pnd)]

    def misses(self, s: Array, *, dual: bool = False) -> Array:
        """How far s, the rows that are not linear, lies outside each cone."""
        constraints = self.constraints(cp.Constant(s)) if len(s) else ()
        misses = (
            outside(c, [np.array(arg.value) for arg in c.args], dual=dual) for c in constraints
        )
        return np.concatenate([np.zeros(0), *map(np.ravel, misses)]).clip(0)

    def miss(self, s: Array, *, dual: bool = False) -> float:
        return float(self.misses(s, dual=dual).max(initial=0))

    def constraints(self, s: Any) -> Iterator[Any]:
        """That s, a cvxpy expression for the rows that are not linear, lies in the cones."""
        start = 0

        def take(count: int) -> Any:
            nonlocal start
            start += count
            return s[start - count : start]

        for size in self.soc:
            yield cp.SOC(take(1)[0], take(size - 1))
        for n in self.psd:
            column, row = np.tril_indices(n)
            position = np.empty((n, n), dtype=int)
            position[row, column] = position[column, row] = np.arange(len(row))
            yield cp.multiply(take(len(row))[position], np.where(np.eye(n), 1, math.sqrt(0.5))) >> 0
        if self.exp:
            part = take(3 * self.exp)
            yield cp.ExpCone(part[0::3], part[1::3], part[2::3])
        if len(self.p3d) == 1:  # cvxpy 1.6 refuses vectors of one entry here
            part = take(3)
            yield cp.PowCone3D(part[0], part[1], part[2], self.p3d[0])
        elif self.p3d:
            part = take(3 * len(self.p3d))
            yield cp.PowCone3D(part[0::3], part[1::3], part[2::3], np.array(self.p3d))
        for alpha in self.pnd:
            yield cp.PowConeND(take(len(alpha)), take(1)[0], np.array(alpha))


def cone_numbers(constraint: Any) -> list[Indices]:
    """For each entry of each of a constraint's arguments, which of its cones it belongs to."""
    shapes = [arg.shape for arg in constraint.args]
    if isinstance(constraint, cp.constraints.PSD):
        stack = np.arange(math.prod(shapes[0][:-2])).reshape(*shapes[0][:-2], 1, 1)
        return [np.broadcast_to(stack, shapes[0])]
    cones = np.arange(min(map(math.prod, shapes)))

    def numbers(shape: tuple[int, ...]) -> Indices:
        if math.prod(shape) == len(cones):
            return cones.reshape(shape)
        is_by_row = len(shape) == 2 and constraint.axis == 1  # the cones are rows, or columns
        return np.broadcast_to(cones[:, None] if is_by_row else cones, shape)

    return list(map(numbers, shapes))


def outside(
    constraint: Any, parts: list[Array], steps: list[Array] | None = None, *, dual: bool = False
) -> Array:
    """For each cone of a constraint: how far `parts`, laid out as its arguments, must move inward.

    That is in multiples of each entry's step, which is otherwise 1. With `dual`, the cones are the
    dual ones, in which the constraint's multipliers must lie.
    """
    steps = steps or [np.ones(part.shape) for part in parts]
    if isinstance(constraint, cp.constraints.PSD):
        roots = np.sqrt(np.diagonal(steps[0], axis1=-2, axis2=-1))
        X = (parts[0] + parts[0].mT) / 2 / roots[..., None] / roots[..., None, :]
        return np.asarray(-np.linalg.eigvalsh(np.nan_to_num(X))[..., 0]).ravel()
    if isinstance(constraint, SECOND_ORDER):
        X, (t, u), (dt, du) = parts[-1], *([a[0].ravel(), a[-2].ravel()] for a in (parts, steps))
        norms = np.linalg.norm(X, axis=constraint.axis) if X.ndim > 1 else np.linalg.norm(X)
        if isinstance(constraint, cp.SOC):
            return np.asarray((norms - t) / dt)
        t, u = t / dt, u / du
        return np.asarray(np.hypot(norms / np.sqrt(2 * dt * du), (t - u) / 2) - (t + u) / 2)
    if isinstance(constraint, cp.ExpCone):
        (x, y, z), (dx, dy, dz) = (map(np.ravel, each) for each in (parts, steps))
        if dual:
            x, y, z = -y, -x, math.e * z

        def holds(t: Array, y: Array) -> Any:
            return (y > 0) & (y * np.exp((x - t * dx) / y) <= z + t * dz)

        return _least_step(lambda t: holds(t, y) | holds(t, y + t * dy))
    (W, z), (dW, dz) = (_bases_and_bound(constraint, each) for each in (parts, steps))
    alpha = np.asarray(constraint.alpha.value)
    if isinstance(constraint, cp.PowCone3D):
        alpha = np.array([alpha.ravel(), 1 - alpha.ravel()])
    else:
        alpha = _bases_and_bound(constraint, [alpha, z])[0]
    W = W / alpha if dual else W
    return _least_step(
        lambda t: (
            np.all(W + t * dW >= 0, axis=0)
            & (np.prod((W + t * dW) ** alpha, axis=0) >= np.abs(z) - t * dz)
        )
    )


def _bases_and_bound(constraint: Any, parts: list[Array]) -> tuple[Array, Array]:
    """W and z of the power cones Πᵢ Wᵢ^αᵢ ≥ |z|, with a column for each cone."""
    if isinstance(constraint, cp.PowCone3D):
        return np.array([parts[0].ravel(), parts[1].ravel()]), parts[2].ravel()
    W = parts[0].T if constraint.axis == 1 else parts[0]
    return W.reshape(len(W), -1), parts[1].ravel()


def _least_step(is_inside: Callable[[Any], Any]) -> Array:
    """The least t ≥ 0 for which a test holds, entry by entry."""
    low, high = np.float64(-1000), np.float64(1000)
    with np.errstate(all="ignore"):
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            inside = is_inside(np.exp2(middle))
            low, high = np.where(inside, low, middle), np.where(inside, middle, high)  # type: ignore[assignment]
    return np.where(low > -1000, np.exp2(high), 0.0)
