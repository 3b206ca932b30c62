"""What a Solution states besides its variables: its objective, its gap, f and the support."""

import numpy as np

from tikhonov.model import Claim, Enclosure, Solution, support_vectors
from tikhonov.report import Check
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._checks import dual, primal, value_check
from tikhonov.verification._conditions._quantities import STORAGE, Quantities
from tikhonov.verification._judge import judge


@np.errstate(all="ignore")
def objective_check(name: str, value: float, claim: Claim, budget: Budget, doubt: float) -> Check:
    """A value that somebody computed from the claim's numbers, and so with their rounding."""
    doubted = Quantities(claim, budget, doubt)
    rounding = 2 * (primal(doubted) if claim.has_own_f else dual(doubted)).radius
    formula, stated = "the stated value = the optimum", Enclosure.of(value)
    return value_check(name, formula, stated, stated.widened(rounding), budget)


@np.errstate(all="ignore")
def stated_checks(solution: Solution, claim: Claim, budget: Budget) -> list[Check]:
    doubt = claim.instance.n * STORAGE  # each is a sum of n terms, in somebody's arithmetic
    checks = [objective_check("stated objective", solution.objective, claim, budget, doubt)]
    if solution.gap is not None:
        error = (solution.objective - budget.bracket) / budget.optimum - solution.gap
        formula = "objective ≤ (1 + gap) × the optimum"
        checks.append(judge("stated gap", formula, Enclosure.of(error.lower), budget.rtol))
    if (f := solution.decision_values) is not None:
        error = Enclosure(abs(f - claim.values(doubt)).lower, abs(f - claim.values()).upper)
        tolerance = budget.margin + budget.rtol * abs(claim.values() - claim.b).lower
        checks.append(judge("stated decision values", "they are f(xᵢ) + b", error, tolerance))
    formula = "it has the rows with α ≠ 0, and only those"
    return [*checks, judge("stated support", formula, _misplaced(solution, claim, budget), 0.5)]


def _misplaced(solution: Solution, claim: Claim, budget: Budget) -> Enclosure:
    """1 at a row that is plainly wrong to list, or to leave out. A tiny α may count either way."""
    instance, alpha = claim.instance, claim.alpha
    is_listed = np.isin(np.arange(instance.n), solution.support)
    if alpha is None:
        # Without α only the loss can tell: it has a slope where it is large, and none where flat.
        t = Quantities(claim, budget).exact_t.widened(budget.rtol**0.5 * budget.unit)
        costs = claim.terms.losses(t) * claim.terms.costs
        is_needed, may_be = costs.lower > budget.rtol**0.5 * budget.optimum, costs.upper > 0
    else:
        is_needed, may_be = np.zeros(alpha.shape, bool), alpha != 0
        rows = support_vectors(instance, alpha, claim.values().middle)
        is_needed[rows] = np.abs(alpha[rows]) > budget.rtol**0.5 * budget.multiplier
    is_needed, may_be = (rows.reshape(instance.n, -1).any(axis=1) for rows in (is_needed, may_be))
    return Enclosure.of(np.where(is_listed, ~may_be, is_needed).astype(float))
