"""What a solver's answer leaves open: whether there is another optimum, or none."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsmr

from tikhonov.convex._program import Point
from tikhonov.convex._solving import _solvers as solvers
from tikhonov.convex._solving._clarabel import call_clarabel
from tikhonov.convex._solving._scaling import Scaled
from tikhonov.convex._solving._search import SOUND
from tikhonov.convex._standard_form import StandardForm
from tikhonov.convex._values import Values
from tikhonov.model import RESIDUE, Array


def what_is_unfixed(problem: cp.Problem, unit: float) -> Values:
    """Values of the variables and multipliers that are zero just where the optimum fixes them.

    The prices and the right sides are tilted a little, one way and the other. A unique optimum then
    moves a little, and any other jumps across its face.
    """
    standard = StandardForm(problem)
    scaled, random, found = Scaled.naturally(standard.program, unit), np.random.default_rng(0), []
    program = scaled.program
    prices, room = random.normal(size=len(program.q)), random.uniform(-1, 1, len(program.b))
    is_inequality = np.arange(len(room)) >= program.cones.zero
    for side in (1, -1):
        tilted = replace(
            program,
            P=program.P + SOUND * sparse.eye_array(len(prices)),  # it keeps a flat ray bounded
            q=program.q + SOUND * side * prices,
            b=program.b + SOUND * (1 + side * room) * is_inequality,
        )
        point = solvers.solve(tilted, "CLARABEL", solvers.TIGHT)[1]
        found.append(point or Point(side * prices, side * room))  # with no answer, all is in doubt
    jumps = (np.abs(a - b) / (1 + np.abs(a)) > SOUND**0.5 for a, b in zip(*found, strict=True))
    return standard.map_back(Point(*(jump.astype(float) for jump in jumps)))[1]


def is_shown_infeasible(constraints: list[cp.Constraint]) -> bool:
    """By Farkas: z in the dual cone with Aᵀz = 0 and bᵀz < 0. The solver only suggests z."""
    program = StandardForm(cp.Problem(cp.Minimize(0), constraints)).program
    program = Scaled.naturally(program, 1.0).program
    settings = solvers.settings("CLARABEL", solvers.TIGHT)
    z = call_clarabel(program, settings).point.z
    return bool(np.abs(program.A.T @ z).sum() < -SOUND * (program.b @ z))


def descent_ray(standard: StandardForm, size: float, units: Array) -> dict[int, Array] | None:
    """A direction d with Pd = 0, −Ad in the cones and qᵀd < 0, each to the rounding of its terms.

    The solver only suggests d. The result has it for each variable.
    """
    scaled = Scaled.naturally(standard.program, size, known=units)
    program, settings = scaled.program, solvers.settings("CLARABEL", solvers.TIGHT)
    P, A, cones = program.P, program.A, program.cones
    d = call_clarabel(program, settings).point.x
    d = np.nan_to_num(d / np.abs(d).max())
    d[np.abs(d) < SOUND] = 0
    rows, (moving,) = np.arange(A.shape[0]), np.nonzero(d)
    is_tight = (rows < cones.zero) | (np.abs(A @ d) <= SOUND * (abs(A) @ np.abs(d)))
    flat = sparse.vstack([P, A[is_tight]], "csr")[:, moving]
    d[moving] -= lsmr(flat, flat @ d[moving], atol=RESIDUE, btol=RESIDUE, conlim=0)[0]

    slack, room = -(A @ d), RESIDUE * (abs(A) @ np.abs(d))
    holds = (
        program.q @ d < -SOUND * (np.abs(program.q) @ np.abs(d))
        and (np.abs(P @ d) <= RESIDUE * (abs(P) @ np.abs(d))).all()
        and (np.abs(slack) <= room)[: cones.zero].all()
        and (slack >= -room)[cones.zero : cones.linear].all()
        and cones.miss(slack[cones.linear :]) <= room[cones.linear :].max(initial=0)
    )
    ray = scaled.map_back(Point(d, np.zeros(len(rows))))
    return standard.map_back(ray)[1].variables if holds else None
