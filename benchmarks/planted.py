"""Seeded LPs, QPs and cone programs in whole numbers, each built around a known optimum.

    min ½ ‖Rx − d‖² + qᵀx  subject to  b − Ax in a product of cones

A point, slacks and multipliers that meet the KKT conditions are drawn first, and b and q follow.
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import cvxpy as cp
import numpy as np

CONES = ("soc", "psd", "exp", "pow")
EXPONENT = 0.25  # of each power cone


@dataclass(frozen=True)
class Block:
    """b − Ax lies in the cone, and z is its multiplier."""

    cone: str  # "zero", "nonneg" or one of CONES
    A: np.ndarray
    b: np.ndarray
    z: np.ndarray

    def constraint(self, x):
        s = self.b - self.A @ x
        if self.cone in ("zero", "nonneg"):
            return self.A @ x == self.b if self.cone == "zero" else self.A @ x <= self.b
        if self.cone == "psd":
            return cp.reshape(s, (3, 3), order="C") >> 0
        if self.cone == "soc":
            return cp.SOC(s[0], s[1:])
        if self.cone == "exp":
            return cp.ExpCone(s[:1], s[1:2], s[2:])
        return cp.PowCone3D(s[0], s[1], s[2], EXPONENT)


@dataclass(frozen=True)
class Planted:
    family: str
    R: np.ndarray
    d: np.ndarray
    q: np.ndarray
    blocks: tuple[Block, ...]
    x: np.ndarray  # an optimum
    inside: np.ndarray  # another feasible point
    as_matrix: bool  # whether the square is multiplied out

    @property
    def optimum(self):
        x, (R, d, q) = (_exact(self.x), map(_exact, (self.R, self.d, self.q)))
        return sum((R @ x - d) ** 2, Fraction(0)) / 2 + q @ x

    def value(self, x):
        return np.sum((self.R @ x - self.d) ** 2) / 2 + self.q @ x

    def objective(self, x):
        R, d = self.R, self.d
        if not len(R):
            return self.q @ x
        if self.as_matrix:
            return cp.quad_form(x, cp.psd_wrap(R.T @ R)) / 2 + (self.q - R.T @ d) @ x + d @ d / 2
        return cp.sum_squares(R @ x - d) / 2 + self.q @ x

    def problem(self):
        x = cp.Variable(len(self.x), name="x")
        return cp.Problem(cp.Minimize(self.objective(x)), [b.constraint(x) for b in self.blocks])

    def in_units(self, variables=1.0, rows=lambda count: 1.0):
        """x is `variables` times the new variable. `rows(count)` draws factors for a block."""
        blocks = []
        for block in self.blocks:
            factor = np.ones(len(block.b)) * rows(1 if block.cone in CONES else len(block.b))
            A = factor[:, None] * block.A * variables
            blocks.append(Block(block.cone, A, factor * block.b, block.z / factor))
        points = {"x": self.x / variables, "inside": self.inside / variables}
        R, q = self.R * variables, self.q * variables
        return replace(self, R=R, q=q, blocks=tuple(blocks), **points)


def draw(seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(2, 13))
    shape = random.choice(["lp", "qp", "cone"])
    optimum = random.choice(["plain", "degenerate", "zero", "origin"], p=[0.4, 0.3, 0.22, 0.08])
    density = random.choice([0.4, 0.7, 1.0])

    def whole(*size, most=4):
        return (random.integers(-most, most + 1, size) * (random.random(size) < density)) * 1.0

    x = whole(n, most=9) * (optimum != "origin")
    step = whole(n)
    step[pivot := random.integers(n)] = 1
    share = {"degenerate": 0.5, "zero": 0.0}.get(optimum, 1.0)  # of active rows with a price

    def block(cone, slack, z, later):
        """Its slack is `later` at x + step."""
        A = whole(len(slack), n)
        if cone == "psd":
            A = A + A.reshape(3, 3, n).transpose(1, 0, 2).reshape(9, n)
        A[:, pivot] += slack - later - A @ step
        return Block(cone, A, A @ x + slack, z * (random.random() < share or cone == "nonneg"))

    def prices(is_active):
        return (
            is_active
            * random.integers(1, 6, len(is_active))
            * (random.random(len(is_active)) < share)
        )

    blocks = []
    if count := random.integers(n // 2 + 1):
        blocks.append(block("zero", np.zeros(count), whole(count), np.zeros(count)))
    count = random.integers(1, 2 * n)
    slack = random.integers(1, 9, count) * (random.random(count) < 0.5) * 1.0
    blocks.append(block("nonneg", slack, prices(slack == 0), random.integers(1, 6, count)))
    if (signed := np.flatnonzero((x >= 0) & (x + step >= 0))).size and random.random() < 0.7:
        blocks.append(Block("nonneg", -np.eye(n)[signed], 0.0 * signed, prices(x[signed] == 0)))
    for cone in random.choice(CONES, random.integers(1, 3)) if shape == "cone" else ():
        slack, z, later = (np.array(v, float).ravel() for v in _complementary(cone, random))
        blocks.append(block(cone, random.integers(1, 4) * slack, random.integers(1, 4) * z, later))

    rank = (
        random.integers(1, n + 2)
        if shape == "qp" or random.random() < 0.2 * (shape == "cone")
        else 0
    )
    R = whole(rank, n)
    d = R @ x + whole(rank) * (optimum != "zero")
    q = -R.T @ (R @ x - d) - sum(each.A.T @ each.z for each in blocks)
    if optimum == "zero" and not rank and random.random() < 0.8:
        # The sum of the unknowns that are at their bound of zero, which is all noise in an answer.
        q = 1.0 * ((x == 0) & (step >= 0))
        blocks.append(Block("nonneg", -np.eye(n)[q > 0], 0 * q[q > 0], q[q > 0]))
    blocks = tuple(each for each in blocks if len(each.b))
    return Planted(f"{shape}, {optimum}", R, d, q, blocks, x, x + step, random.random() < 0.5)


def _complementary(cone, random):
    """A point on the cone's boundary, a multiplier for it, and a point inside."""
    if cone == "soc":
        is_apex = random.random() < 0.3
        return ([0, 0, 0], [3, 1, 1], [2, 1, 0]) if is_apex else ([5, 3, 4], [5, -3, -4], [3, 1, 1])
    if cone == "psd":
        u, v, w = random.permutation([[1, 2, 2], [2, 1, -2], [2, -2, 1]])
        return np.outer(u, u), np.outer(v, v) + random.integers(2) * np.outer(w, w), 5 * np.eye(3)
    if cone == "exp":
        return [0, 1, 1], [-1, -1, 1], [0, 1, 2]
    return [16, 1, 2], [1, 48, -32], [2, 2, 1]


def _exact(numbers):
    return np.frompyfunc(Fraction, 1, 1)(numbers)
