"""What a small residual in stationarity can hide.

With Px + q + Aᵀz = r, the dual's value bounds the optimum only if no unknown has far to go. Where
columns are nearly dependent, one has: an r of 1e-9 hides a gain of 1 at a distance of 1e9. So r is
removed by the least change in x and z, and the gap is taken again. That change is then large.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from tikhonov.convex._program import ConeProgram, Point
from tikhonov.model import RESIDUE, Array

# Columns that are dependent but for this much count as dependent.
DEPENDENT = 16 * RESIDUE


class Correction(NamedTuple):
    gap: float  # of the point's x, against the corrected multipliers
    step: Array  # a Newton step from x, toward what r hides


def correction(program: ConeProgram, point: Point) -> Correction:
    """min ‖δz/w‖² + δxᵀPδx + ‖what is left of r / DEPENDENT‖², where w is each row's price."""
    (x, z), cones, r = point, program.cones, program.stationarity(point)
    if not np.abs(r).max() > RESIDUE:
        return Correction(0.0, np.zeros_like(x))
    slack, sizes = program.slack(x), np.array(cones.sizes, dtype=int)

    def by_cone(rows: Array) -> Array:
        return np.maximum.reduceat(np.abs(rows[cones.linear :]), np.cumsum(sizes) - sizes)

    prices = np.r_[np.maximum(np.abs(z[: cones.zero]), 1), np.abs(z[cones.zero : cones.linear])]
    prices = np.r_[prices, np.repeat(by_cone(z), sizes)]
    B = sparse.diags_array(prices) @ program.A
    P = program.P + sparse.diags_array(RESIDUE * program.P.diagonal() + DEPENDENT**2)
    # Scaled so, the system has the condition of B, and not its square.
    system = sparse.block_array([[-DEPENDENT * sparse.eye_array(len(z)), B], [B.T, P / DEPENDENT]])
    try:
        solution = splu(sparse.csc_array(system)).solve(np.r_[np.zeros(len(z)), -r])
    except RuntimeError:
        return Correction(np.inf, np.zeros_like(x))
    step, corrected = solution[len(z) :] / DEPENDENT, z + prices * solution[: len(z)]

    pull = program.P @ step
    gap = program.gap(Point(x, corrected), pull) + abs(step @ pull) / 2
    outside = cones.misses(corrected[cones.linear :], dual=True) @ (by_cone(slack) + 1)
    return Correction(float(np.nan_to_num(gap + outside, nan=np.inf)), step)
