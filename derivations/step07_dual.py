"""The dual, computed from the Lagrangian."""

from typing import Any

from derivations.machine.matrices import dot, gradient, same, simplify, solve, substitute
from derivations.machine.page import Page
from derivations.machine.problem import Problem
from derivations.step05_slack import slack_primal
from derivations.step06_lagrangian import MULTIPLIERS, lagrangian
from derivations.symbols import GRAM, C, K, Q, Y, alpha, b, c, one, w, weights, xi, zeta
from derivations.tie import TIED, tie
from tikhonov import formulations

page = Page(__name__)


def dual_of(L: Any, variable: Any = c) -> Problem:
    """max inf L: set each derivative to zero, solve, and substitute."""
    zeta_star = solve(gradient(L, xi), zeta)
    minimiser = solve(gradient(L, variable), variable)
    balance = {"balance": -gradient(L, b)} if L.has(b) else {}
    # The term in b is b times the balance, which is zero wherever the infimum is finite.
    D = simplify(substitute(L, {zeta: zeta_star, variable: minimiser, b: 0}), GRAM)
    return Problem("maximize", D, {"lower": alpha, "upper": zeta_star}, balance)


def dual(intercept: bool = False) -> Problem:
    return dual_of(lagrangian(intercept))


@page.step("ζ = C − α removes ξ and leaves ½ cᵀKc + Σ αᵢ (1 − yᵢ(Kc)ᵢ)")
def slacks_drop_out() -> None:
    L = lagrangian()
    reduced = substitute(L, {zeta: solve(gradient(L, xi), zeta)})
    same(reduced, dot(c, K * c) / 2 + dot(alpha, one - Y * K * c))


@page.step("c = α∘y then leaves D(α) = Σ αᵢ − ½ αᵀQα, and ζ ≥ 0 leaves α ≤ C")
def substitution_gives_the_dual() -> None:
    problem = dual()
    same(problem.objective, dot(one, alpha) - dot(alpha, Q * alpha) / 2)
    same(problem.nonnegative["upper"], C * weights - alpha)


@page.step("the slack primal, on features, has the same dual")
def both_primals_have_one_dual() -> None:
    on_features = dual_of(slack_primal(False).lagrangian(MULTIPLIERS), w)
    same(on_features.objective, dual().objective)
    same(on_features.nonnegative["upper"], dual().nonnegative["upper"])


@page.step("∂D/∂αᵢ = 1 − yᵢ f_α(xᵢ)")
def slope_of_the_dual_is_one_less_the_margin() -> None:
    same(gradient(dual().objective, alpha), one - Y * K * (Y * alpha))


@page.step("the builder dual is the computed dual", TIED)
def dual_is_tied() -> None:
    tie(dual, formulations.dual)
