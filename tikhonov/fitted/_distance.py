"""How far a model is from the optimum, as proven bounds: in its objective, and in its values."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import lsmr

from tikhonov.fitted._claim import ModelClaim, Optimum
from tikhonov.model import UNIT_ROUNDOFF, Enclosure, Terms, optimal_intercepts, relative_gap
from tikhonov.report import Check, Status
from tikhonov.verification import judge

# A model is verified within this distance, unless rtol asks for another.
NEAR = 0.01

# f* is small if it stays inside the margin, and gains less than this share of P* over f = 0.
SMALL_GAIN = 0.1

OBJECTIVE, VALUES = "distance from the optimum", "decision values"
OF_THE_GAIN, OWN_SIZE = "(P − P*)/(P(0) − P*)", "the size of f*"


class Smallness(NamedTuple):
    """The scale of a small f*. In units of the margin, nearly any small f would be near it."""

    size: float  # of its values, as a share of the margin
    gain: Enclosure  # P(0) − P*
    is_nonzero: bool


def smallness(claim: ModelClaim, optimum: Optimum) -> Smallness | None:
    values = optimum.function.values().middle[claim.instance.weights > 0]
    size = np.ptp(values, axis=0).max() / 2 if claim.instance.intercept else np.abs(values).max()
    if size >= claim.unit or not claim.has_fixed_unit:
        return None
    gain = claim.objective_at_zero - _enclosed(optimum)
    if gain.lower >= SMALL_GAIN * optimum.upper:
        return None
    doubt = optimum.radius * math.sqrt(np.abs(claim.instance.diagonal).max())
    is_nonzero = size > 0 and (gain.lower > 0 or doubt < NEAR * size)
    return Smallness(float(size / claim.unit), gain, bool(is_nonzero))


def nearness(claim: ModelClaim, optimum: Optimum, rtol: float | None) -> list[Check]:
    """One check that passes or is undecided, or else the checks that fail."""
    objective = judge(OBJECTIVE, "(P − P*)/P*", excess(claim, optimum), rtol or NEAR)
    if rtol is not None:
        return [objective]
    share, unit = 1.0, claim.unit_name
    if (small := smallness(claim, optimum)) and small.is_nonzero:
        share, unit = small.size, OWN_SIZE
        lost = (claim.objective - _enclosed(optimum)).pos()
        most = lost.upper / small.gain.lower if small.gain.lower > 0 else math.inf
        objective = judge(
            OBJECTIVE, OF_THE_GAIN, Enclosure(lost.lower / small.gain.upper, most), NEAR
        )
    if objective.status == Status.PASS:
        return [objective]
    is_own = claim.is_instances_problem
    if (apart := _displacement(claim, optimum) if is_own else claim.displacement(optimum)) is None:
        return [objective]
    values = judge(VALUES, f"|f(xᵢ) − f*(xᵢ)| / {unit}", apart / share, NEAR)
    if values.status == Status.FAIL:
        return [objective, values] if objective.status == Status.FAIL else [objective]
    reach = NEAR * share * claim.unit
    if is_own and values.status != Status.PASS and _loses_too_much(claim, optimum, reach):
        return [objective]
    return [values]


def _enclosed(optimum: Optimum) -> Enclosure:
    return Enclosure(float(optimum.lower), float(optimum.upper)).rounded()


def excess(claim: ModelClaim, optimum: Optimum) -> Enclosure:
    """(P − P*)/|P*|."""
    if np.any(claim.b) and not claim.instance.intercept:  # it is no point of the problem
        return Enclosure(0.0, math.inf)
    least, most = Fraction(float(claim.objective.lower)), Fraction(float(claim.objective.upper))
    if optimum.upper < 0:
        return Enclosure(
            max(float((optimum.upper - least) / optimum.lower), 0.0),
            float((optimum.lower - most) / optimum.upper),
        )
    if optimum.lower < 0:  # nothing is relative to an optimum that may be zero
        return Enclosure(0.0, math.inf)
    return Enclosure(relative_gap(optimum.upper, least), relative_gap(optimum.lower, most))


def _displacement(claim: ModelClaim, optimum: Optimum) -> Enclosure:
    """|f(xᵢ) − f*(xᵢ)| in units of f, for the optimal intercept that is nearest."""
    instance, counts = claim.instance, claim.instance.weights > 0
    lengths = np.sqrt(np.abs(instance.diagonal)) * counts
    best = optimum.function.values(2 * UNIT_ROUNDOFF).widened(optimum.radius * lengths)
    difference = claim.values - best
    if instance.intercept:  # if no value moves by more than r, neither does an optimal intercept
        middle = Enclosure(difference.middle[counts].min(), difference.middle[counts].max()).middle
        b = np.clip(middle, *optimal_intercepts(instance, best.middle))
        difference = (difference - b).widened(best.radius[counts].max())
    unseen: Enclosure = _unseen_part(claim, optimum) * lengths.max()
    return unseen.maximum(abs(difference) * counts) / claim.unit


def _unseen_part(claim: ModelClaim, optimum: Optimum) -> Enclosure:
    """The length of w outside the span of the rows. Only new points feel it, and w* has none."""
    if claim.w is None:
        return Enclosure.of(0.0)
    rows, w = claim.instance.X[claim.instance.weights > 0].T, claim.w - optimum.function.w
    z, outcome = lsmr(rows, w, atol=1e-14, btol=1e-14, conlim=0, maxiter=1_000)[:2]
    length = np.linalg.norm(w - rows @ z)
    return Enclosure(length if outcome == 2 else 0.0, length)  # 2: least squares were reached


def _loses_too_much(claim: ModelClaim, optimum: Optimum, reach: float) -> bool:
    """Whether the objective alone proves some value further than `reach` from the optimal one.

    Within that reach, P − P* ≤ ½‖f − f*‖² + reach Σ Cᵢ (V′(fᵢ + reach) − V′(fᵢ − reach)).
    """
    f = claim.values.widened(reach)
    bends = reach * (claim.loss_slopes(f.upper) - claim.loss_slopes(f.lower))
    apart = claim.function.distance(optimum.function, 2 * UNIT_ROUNDOFF) + optimum.radius
    allowed = Terms.of(claim.instance).gap(Enclosure.of(bends), apart)
    return bool((claim.objective - allowed).lower > optimum.upper)
