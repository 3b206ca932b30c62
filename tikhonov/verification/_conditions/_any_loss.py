"""Optimality under any loss: α claims a slope s of φ at each point, and s ∈ ∂φ(t) must hold.

The Fenchel–Young gap φ(t) + φ*(s) − s t is at least zero, and is zero just when s ∈ ∂φ(t). Times
C it is the row's share of the duality gap, so its tolerance is G.
"""

from tikhonov.model import Enclosure, Loss
from tikhonov.verification._conditions._condition import (
    GAP,
    MULTIPLIER,
    Condition,
    Residual,
    condition,
)
from tikhonov.verification._conditions._quantities import Quantities


def named_conditions(loss: Loss) -> list[Condition]:
    """The loss's own, each on the rows of its region."""

    def on_rows(lower: float, upper: float) -> Residual:
        def residual(p: Quantities) -> Enclosure:
            t = p.exact_t.middle
            shares: Enclosure = p.shares * ((lower <= t) & (t <= upper))
            return shares

        return residual

    return [Condition(r.name, r.formula, on_rows(r.lower, r.upper), GAP) for r in loss.conditions]


@condition("dual feasibility", "−cᵢ/Cᵢ is a slope of V", within=MULTIPLIER)
def dual_feasibility(p: Quantities) -> Enclosure:
    """A row of weight zero has no slope, and so no multiplier."""
    terms, alpha = p.claim.terms, p.claim.alpha
    return abs(p.alpha - Enclosure.of(terms.scaled_slopes(p.C * terms.slopes(alpha))).rounded(4))


@condition("tight slack", "ξᵢ = V(yᵢ, f(xᵢ))", within=GAP)
def tight_slack(p: Quantities) -> Enclosure:
    terms, t = p.claim.terms, p.exact_t.widened(p.slip)
    left_open = terms.losses(Enclosure.around(t.middle, p.budget.margin))
    miss: Enclosure = abs(p.xi - terms.losses(t)) - 2 * left_open.radius
    return miss.pos() * Enclosure.of(p.C)


@condition("duality gap", "½‖f − f_α‖² + Σ Cᵢ (V + V* + cᵢ f(xᵢ)/Cᵢ) = 0", within=GAP)
def fenchel_gap(p: Quantities) -> Enclosure:
    return p.claim.terms.gap(p.shares, p.distance)
