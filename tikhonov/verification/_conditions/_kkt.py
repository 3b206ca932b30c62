"""The six KKT conditions of the hinge loss, and those that an intercept or many classes add.

In the multicategory problem the same conditions hold for each point and class.
"""

import math

import numpy as np

from tikhonov.model import Enclosure
from tikhonov.verification._conditions._condition import GAP, MULTIPLIER, RTOL, condition
from tikhonov.verification._conditions._quantities import Quantities


@condition(
    "K1 stationarity in c",
    "‖f − f_α‖ = 0",
    within=lambda budget: budget.distance,
    defined=lambda claim: not claim.has_own_f,
)
def stationarity_in_c(p: Quantities) -> Enclosure:
    return p.distance / math.sqrt(p.claim.terms.kappa)


@condition(
    "K2 stationarity in ξ",
    "Cᵢ − αᵢ − ζᵢ = 0",
    within=lambda budget: budget.rtol * np.maximum(budget.instance.box, budget.multiplier),
    defined=lambda claim: claim.zeta is None,
)
def stationarity_in_xi(p: Quantities) -> Enclosure:
    return abs(Enclosure.of(p.C) - p.alpha - p.zeta)


@condition(
    "K3 margin feasibility",
    "mᵢ − 1 + ξᵢ ≥ 0",
    within=lambda budget: budget.slack,
    defined=lambda claim: claim.xi is None,
)
def margin_feasibility(p: Quantities) -> Enclosure:
    return Enclosure.of(0.0) if p.claim.xi is None else 1 - p.t - p.xi


@condition("K4 complementary margin", "αᵢ (mᵢ − 1 + ξᵢ) = 0", within=GAP)
def complementary_margin(p: Quantities) -> Enclosure:
    return abs(p.alpha * (p.t - 1 + p.xi))


@condition("K5 complementary slack", "ζᵢ ξᵢ = 0", within=GAP)
def complementary_slack(p: Quantities) -> Enclosure:
    return abs(p.zeta * p.xi)


@condition("K6 signs", "ξᵢ, αᵢ, ζᵢ ≥ 0", within=RTOL)
def signs(p: Quantities) -> Enclosure:
    """Each of the three relative to its own size."""
    budget = p.budget
    xi = p.xi * budget.rtol / (budget.slack + budget.margin)
    alpha, zeta = p.alpha / budget.multiplier, p.zeta / np.maximum(p.C, budget.multiplier)
    return (-xi).maximum(-alpha).maximum(-zeta)


@condition("stationarity in b", "Σ cᵢ = 0, with c = α∘y", within=MULTIPLIER)
def balance(p: Quantities) -> Enclosure:
    c = p.claim.f_alpha.c
    imbalance = abs(Enclosure.around(c, p.doubt * np.abs(c)).sum(axis=0))
    return Enclosure(np.max(imbalance.lower), np.max(imbalance.upper))


@condition(
    "sum to zero",
    "Σⱼ fⱼ(xᵢ) = 0",
    within=lambda budget: budget.margin * budget.instance.box.shape[1],
    defined=lambda claim: not claim.has_own_f and not claim.instance.intercept,
)
def sum_to_zero(p: Quantities) -> Enclosure:
    return abs(p.claim.values(p.doubt).sum(axis=1))


@condition("duality gap", "½‖f − f_α‖² + Σ αᵢ (mᵢ − 1 + ξᵢ) + Σ ζᵢ ξᵢ = 0", within=GAP)
def duality_gap(p: Quantities) -> Enclosure:
    """P − D as a sum of terms that are each at least zero, so that none can hide another."""
    products = complementary_margin.residual(p) + complementary_slack.residual(p)
    return p.claim.terms.gap(products, p.distance)


K2_TO_K6 = (
    stationarity_in_xi,
    margin_feasibility,
    complementary_margin,
    complementary_slack,
    signs,
)
