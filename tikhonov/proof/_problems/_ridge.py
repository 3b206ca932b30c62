"""A quadratic term that is semidefinite only but for rounding."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from scipy import sparse

from tikhonov.model import UNIT_ROUNDOFF
from tikhonov.proof._arithmetic._numbers import Numbers, rationals
from tikhonov.proof._arithmetic._semidefinite import is_semidefinite_sparse, passes_cholesky
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._clock import Clock
from tikhonov.proof._problems._bounds import Goal
from tikhonov.proof._problems._outcome import Outcome, outcome_of
from tikhonov.proof._problems._program import Program

# The second ridge that is tried is this many times the first.
STIFFER = 16

# No ridge leaves more digits than binary64 has.
RIDGE_DIGITS = 16

# Up to this order, a smaller ridge than floats can prove is worth an exact test.
EXACT_ORDER = 200

INDEFINITE = (
    "The quadratic term P may be indefinite, though by no more than rounding explains. It is taken "
    "as the rounding of a semidefinite matrix: the bounds are not for P as it stands, but for "
    "P plus the least ridge that proves it so, with room of {:.1e}, twice what the ridge adds."
)
ONLY_BY_ROUNDING = (
    "The quadratic term P is indefinite by rounding, and the objective falls along a direction in "
    "which it is flat but for that. So no lower bound is known."
)


def convex_outcome(program: Program, goal: Goal, clock: Clock) -> tuple[Outcome, str]:
    """For any P that `convex_form` accepts; and what was assumed of it."""
    if is_semidefinite_sparse(program.P):
        return outcome_of(program, goal, clock), ""
    ridge, goal = _ridge(program.P, clock), goal._replace(digits=min(goal.digits, RIDGE_DIGITS))
    found = outcome_of(replace(program, P=program.P + ridge), goal, clock)
    if found.x is None or found.lower == -math.inf:
        return found, ""
    room = _form(ridge, found.x)
    if room > found.upper - found.lower:
        # What a ridge adds grows with it, unless the ridge alone keeps the optimum finite.
        stiff = replace(ridge, entries=STIFFER * ridge.entries)
        stiffer = outcome_of(replace(program, P=program.P + stiff), goal, clock)
        if stiffer.x is None:
            return replace(found, lower=-math.inf, is_out_of_time=stiffer.is_out_of_time), ""
        if _form(stiff, stiffer.x) < room - (stiffer.upper - stiffer.lower):
            if _falls_without_end(program, ray := found.x - stiffer.x):
                return Outcome(-math.inf, -math.inf, found.x, ray=ray), ""
            return replace(found, lower=-math.inf), ONLY_BY_ROUNDING
    return replace(found, lower=found.lower - room), INDEFINITE.format(float(room))


def _form(P: Sparse, x: Numbers) -> Fraction:
    value = x @ (P @ x)
    return Fraction(int(value.p), int(value.q))


def _falls_without_end(program: Program, d: Numbers) -> bool:
    """Whether d is a feasible ray of negative curvature."""
    slack = -(program.A @ d)
    is_inside = all(cone.holds(s, 0 * s) for cone, rows in program.by_cone(slack) for s in rows)
    return is_inside and not slack[: program.equations].any() and _form(program.P, d) < 0


def _ridge(P: Sparse, clock: Clock) -> Sparse:
    """A small diagonal that makes P semidefinite."""
    used = np.unique(P.rows)
    part = P.floats[used][:, used]
    # A share of each diagonal entry or, where a row is all residue, of the largest.
    sizes = part.diagonal()
    if not passes_cholesky(part, shift=-(UNIT_ROUNDOFF**0.5)):
        sizes = np.full(len(used), abs(part).max())
    share = 2.0 ** math.ceil(math.log2(2 * len(used) * UNIT_ROUNDOFF))
    while True:
        clock.tick("proving the quadratic term convex")
        ridge = Sparse.of(P.shape, used, used, rationals(share * sizes))
        if len(used) <= EXACT_ORDER:
            if is_semidefinite_sparse(P + ridge):
                return ridge
        elif passes_cholesky(part + sparse.diags_array(share * sizes)):
            return ridge
        share *= 4
