"""Every check that one claim can be put to."""

from dataclasses import replace

import numpy as np

from tikhonov.model import Claim, Enclosure, MulticlassInstance, is_hinge
from tikhonov.report import Check, Status
from tikhonov.verification._conditions import _any_loss as any_loss
from tikhonov.verification._conditions import _kkt as kkt
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._condition import Condition
from tikhonov.verification._conditions._implications import IMPLICATIONS
from tikhonov.verification._conditions._quantities import STORAGE, Quantities
from tikhonov.verification._judge import judge, offending_rows

# Two functions that differ by more than this share of their values are not called equal, though
# the gap may leave room for it. A check that forgave more could hardly fail.
VISIBLE = 0.01


@np.errstate(all="ignore")  # wild numbers fail, without warnings
def claim_checks(claim: Claim, budget: Budget, doubt: float = STORAGE) -> list[Check]:
    """The values against the proven optimum, the KKT conditions, and what follows from them.

    A check fails only if it would for all numbers within a relative `doubt` of the claim's.
    """
    exact, doubted = Quantities(claim, budget), Quantities(claim, budget, doubt)
    checks = []
    if claim.has_own_f:
        formula = "Σ Cᵢ V + ½‖f‖² = the optimum"
        checks.append(value_check("objective", formula, primal(exact), primal(doubted), budget))
    if claim.c is not None and claim.w is not None:
        checks += _one_function(claim, budget, doubt)
    if claim.alpha is not None:
        formula = "D(α) = the optimum"
        checks.append(value_check("dual objective", formula, dual(exact), dual(doubted), budget))
        if not claim.has_own_f and checks[-1].status != Status.FAIL:
            # An α within G of optimal fixes f and b only this far: an excuse, but never a pass.
            slip = budget.reach + budget.reach.max() * claim.instance.intercept
            doubted = replace(doubted, slip=slip * np.sqrt(claim.terms.kappa))
        checks.append(_with_rows(kkt.stationarity_in_c.check(exact, doubted), claim, budget))
    return checks + [condition.check(exact, doubted) for condition in _conditions(claim)]


def _conditions(claim: Claim) -> list[Condition]:
    instance = claim.instance
    sums = [kkt.sum_to_zero] if isinstance(instance, MulticlassInstance) else []
    slack = [any_loss.tight_slack] if claim.xi is not None else []
    if claim.alpha is None:
        return slack + sums
    sums = ([kkt.balance] if instance.intercept else []) + sums
    if is_hinge(instance.loss):
        return [*kkt.K2_TO_K6, *sums, *IMPLICATIONS, kkt.duality_gap]
    is_bounded = (
        np.isfinite(np.array(instance.loss.slopes, float)).any() or not instance.costs.all()
    )
    return [
        *([any_loss.dual_feasibility] if is_bounded else []),
        *([kkt.stationarity_in_xi] if claim.zeta is not None else []),
        *any_loss.named_conditions(instance.loss),
        *slack,
        *sums,
        any_loss.fenchel_gap,
    ]


def primal(p: Quantities) -> Enclosure:
    """Slacks stand for the losses only beside multipliers, whose conditions then tie them to f."""
    claim = p.claim
    has_slacks = claim.xi is not None and claim.alpha is not None
    losses = p.xi if has_slacks else claim.terms.losses(p.exact_t)
    return claim.terms.primal(losses, claim.f.squared_norm(p.doubt))


def dual(p: Quantities) -> Enclosure:
    return p.claim.terms.dual(p.claim.alpha, p.claim.f_alpha.squared_norm(p.doubt))


def value_check(
    name: str, formula: str, value: Enclosure, doubted: Enclosure, budget: Budget
) -> Check:
    """A value against the proven optimum, relatively."""
    bracket, size = budget.bracket, budget.optimum
    error = Enclosure(abs(doubted - bracket).lower, abs(value - bracket).upper) / size
    check = judge(name, formula, error, budget.rtol)
    if check.status == Status.PASS:
        return check
    lower, upper = f"{bracket.lower:.10g}", f"{bracket.upper:.10g}"
    optimum = lower if lower == upper else f"proven only to lie in [{lower}, {upper}]"
    detail = f"The value is {value.middle:.10g} and the optimum is {optimum}. {check.detail}"
    return replace(check, detail=detail)


def same_on_the_data(
    name: str, formula: str, difference: Enclosure, values: Enclosure, reach: float, budget: Budget
) -> Check:
    """Two functions at each xᵢ, which the gap lets differ by `reach` times √(2GKᵢᵢ)."""
    derived = reach * budget.reach
    visible = max(VISIBLE, budget.rtol**0.5) * np.maximum(budget.unit, abs(values).lower)
    beyond_the_gap = np.where(difference.lower > derived, difference.lower, 0)
    residual = Enclosure(beyond_the_gap, difference.upper)
    return judge(name, formula, residual, np.minimum(derived, visible) + budget.margin)


def _one_function(claim: Claim, budget: Budget, doubt: float) -> list[Check]:
    """c beside w, which is what is judged. A c that is just α∘y is left to the checks of α."""
    alone = Quantities(
        Claim(claim.instance, c=claim.c, b=claim.b), budget, claim.instance.n * doubt
    )
    f, of_c, root = claim.f, alone.claim.f, np.sqrt(claim.terms.kappa)
    distance = Enclosure(f.distance(of_c, doubt).lower, f.distance(of_c).upper) / root
    least = most = abs(f.values(doubt) - of_c.values(alone.doubt)).lower
    formula, own = "Σ cⱼ K(·, xⱼ) = ⟨w, Φ(·)⟩", []
    is_from_alpha = claim.alpha is not None and np.allclose(claim.c, claim.f_alpha.c, doubt, 0)
    if not (is_from_alpha or claim.is_c_from_w):
        most = np.abs(f.values().middle - of_c.values().middle)
        excess = (primal(alone) - primal(Quantities(claim, budget, doubt))).lower / budget.optimum
        own = [judge("c in place of w", "the objective is no higher", excess, budget.rtol)]
    difference = Enclosure(least, most)
    return [
        judge("c and w", formula, distance, budget.distance),
        same_on_the_data("c and w on the data", formula, difference, f.values(), root, budget),
        *own,
    ]


def _with_rows(check: Check, claim: Claim, budget: Budget) -> Check:
    """K1 is one number, a norm. Its rows are those at which it shows."""
    if check.status == Status.PASS:
        return check
    difference = abs(claim.f.values() - claim.f_alpha.values()).lower
    return replace(check, rows=offending_rows(np.nan_to_num(difference / budget.reach)))
