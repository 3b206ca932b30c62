"""What refutes a model however near to the optimum it is."""

import math
from dataclasses import replace

import numpy as np

from tikhonov.fitted._claim import GradientNorm, KktViolation, ModelClaim
from tikhonov.model import (
    FLOAT32_ROUNDOFF,
    RBF,
    ROUNDOFFS_PER_ENTRY,
    Array,
    Enclosure,
    Linear,
    Terms,
)
from tikhonov.report import Check, Status
from tikhonov.verification import judge, offending_rows

STOPPING, LIMIT, PREDICTIONS = "stopping tolerance", "iteration limit", "predictions"

# A coefficient this near to its bound is on it: some solvers hold C and the weights in float32.
AT_BOUND = 4 * FLOAT32_ROUNDOFF

# Each step of SMO rounds Σ cᵢ once, and some solvers take thousands of steps in float32.
BALANCE_DRIFT = 1e-5

# An error in f of this share of its unit matters to no one: it is LIBSVM's default tolerance.
HARMLESS = 1e-3


def membership(claim: ModelClaim) -> list[Check]:
    """That the model is a point of the problem that it claims, and predicts with that point."""
    instance, checks = claim.instance, claim.constraints()
    has_c = claim.c is not None and claim.is_instances_problem
    if not instance.intercept and np.any(claim.b):
        checks.append(judge("intercept", "b = 0", np.abs(claim.b).max(), 0.0))
    if has_c and np.isfinite(instance.loss.slopes[0]):
        least, greatest = (float(s) * instance.costs for s in instance.loss.slopes)
        slopes = -Terms.of(instance).sign * claim.c
        formula = "|cᵢ| ≤ Cᵢ" if instance.loss.regression else "0 ≤ αᵢ ≤ Cᵢ"
        beyond = np.maximum(least - slopes, slopes - greatest)
        checks.append(judge("box", formula, beyond, AT_BOUND * instance.costs))
    if has_c and instance.intercept:
        drift = BALANCE_DRIFT * np.abs(claim.c).sum()
        checks.append(judge("balance", "Σ cᵢ = 0", abs(math.fsum(claim.c)), drift))
    if claim.fit.predict:
        errors = np.where(np.isnan(claim.outputs), 0, np.abs(claim.outputs - claim.values.middle))
        # A file's vectors have eight digits.
        allowed = HARMLESS * claim.unit + _rounding(claim, FLOAT32_ROUNDOFF * claim.fit.is_file)
        checks.append(judge(PREDICTIONS, "its own output = Σ cⱼ K(x, xⱼ) + b", errors, allowed))
    return checks


def stopping_test(claim: ModelClaim) -> Check | None:
    """The solver's own test, made again. Undecided if it missed by what the solver cannot see."""
    rule = claim.fit.rule
    if isinstance(rule, KktViolation):
        return _kkt_test(claim, rule)
    return _gradient_test(claim, rule) if rule else None


def iteration_limit(claim: ModelClaim, stopping: Check | None) -> list[Check]:
    """A failure if the limit was reached, unless the last iteration was enough."""
    passes = stopping is not None and stopping.status == Status.PASS
    tests_more = claim.fit.solver == "newton-cholesky"
    if not claim.reached_limit or (passes and not tests_more):
        return []
    return [Check(LIMIT, Status.FAIL, formula="the solver ends before max_iter")]


def _allowed_values(claim: ModelClaim) -> tuple[Array, Array]:
    """The interval in which optimality puts each f(xᵢ), given cᵢ: that of t ∈ ∂φ*(s)."""
    terms, loss = Terms.of(claim.instance), claim.instance.loss
    linear, kink, curvature = loss.quadratic
    least, greatest = map(float, loss.slopes)
    s = terms.slopes(claim.instance.coefficients(claim.c))
    low = linear + curvature * s + np.where(s > 0, kink, -kink)
    high = linear + curvature * s + np.where(s < 0, -kink, kink)
    low[(terms.costs == 0) | (s <= least * (1 - AT_BOUND))] = -math.inf
    high[(terms.costs == 0) | (s >= greatest * (1 - AT_BOUND))] = math.inf
    ends = terms.sign * (low - terms.offset), terms.sign * (high - terms.offset)
    return np.minimum(*ends), np.maximum(*ends)


def _kkt_test(claim: ModelClaim, rule: KktViolation) -> Check:
    """LIBSVM stops when the most that any f(xᵢ) is too low and too high add up to under tol."""
    (low, high), f = _allowed_values(claim), claim.values.middle
    unseen = _rounding(claim, rule.roundoff)

    def violation(excused: Array | float) -> float:
        return float((low - f - excused).max(initial=0) + (f - high - excused).max(initial=0))

    formula = "largest KKT violation up + largest down ≤ tol"
    check = judge(STOPPING, formula, Enclosure(violation(unseen), violation(0)), rule.tol)
    if check.status != Status.FAIL:
        return check
    return replace(check, rows=offending_rows(1 + np.maximum(low - f, f - high) - rule.tol / 2))


def _gradient_test(claim: ModelClaim, rule: GradientNorm) -> Check:
    instance, f = claim.instance, claim.values.middle

    def norm(w: Array, f: Array) -> float:
        slopes = claim.loss_slopes(f)
        gradient = np.append(w + instance.X.T @ slopes, slopes.sum(axis=0) * instance.intercept)
        return float(np.linalg.norm(gradient, 2 if rule.relative else math.inf))

    # A step against a gradient g gains g²/(2 curvature), and no loss here has V″ above 2.
    curvature = 1 + 2 * instance.costs @ (instance.diagonal + instance.intercept)
    unseen = math.sqrt(2 * curvature * rule.stall * (claim.objective.upper + instance.costs.sum()))
    scale, formula = instance.costs.sum(), "max |∇P(w, b)| ≤ tol Σ Cᵢ"
    if rule.relative:
        scale, formula = norm(0 * claim.w, 0 * f), "‖∇P(w)‖ ≤ tol ‖∇P(0)‖"
        if not instance.loss.regression:  # LIBLINEAR scales tol by the smaller class's share
            y = instance.y[instance.weights > 0]
            scale *= max(min((y > 0).sum(), (y < 0).sum()), 1) / len(y)
    value = norm(claim.w, f)
    return judge(STOPPING, formula, Enclosure(value - unseen, value), rule.tol * scale)


def _rounding(claim: ModelClaim, stored: float) -> Array:
    """How far f(xᵢ) moves if kernel values are computed as the library does, and rounded so."""
    kernel, X = claim.instance.kernel, claim.instance.X
    # The libraries use ‖x‖² + ‖x′‖² − 2⟨x, x′⟩, which cancels.
    cancelled = kernel.gamma * Linear().diagonal(X).max() if isinstance(kernel, RBF) else 0
    roundoff = stored + claim.fit.roundoff * (ROUNDOFFS_PER_ENTRY + 8 * cancelled)
    offsets = np.abs(claim.instance.y) + abs(claim.b)
    return np.asarray(claim.function.values(roundoff).radius + roundoff * offsets)
