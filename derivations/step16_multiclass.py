"""The multicategory SVM, for every n and every number k of classes."""

from typing import Any

import sympy as sp

from derivations.machine.matrices import dot, gradient, same, simplify, solve, substitute
from derivations.machine.page import Page
from derivations.machine.problem import Problem
from derivations.machine.reals import pos, prove
from derivations.step03_hinge import hinge
from derivations.step07_dual import dual
from derivations.symbols import GRAM, IS_LABEL, C, K, Phi, Y, d, f_i, k, n, one, y_i
from derivations.symbols import alpha as binary_alpha
from derivations.tie import TIED, tie
from tikhonov import formulations

page = Page(__name__)

# One column a class. `weights` is zero at each point's own class.
w, b = sp.MatrixSymbol("w", d, k), sp.MatrixSymbol("b", 1, k)
xi, alpha, zeta, weights = (sp.MatrixSymbol(s, n, k) for s in ("xi", "alpha", "zeta", "weights"))
one_k = sp.MatrixSymbol("one_k", k, 1)
mu, nu = sp.MatrixSymbol("mu", d, 1), sp.MatrixSymbol("nu", 1, 1)

MULTIPLIERS = {"margin": alpha, "slack": zeta, "sum": mu, "sum of intercepts": nu}
GIVEN = GRAM | {one_k.T * one_k: k * sp.Identity(1)}
a = alpha - alpha * one_k * one_k.T / k  # each column less the mean of the columns


def multiclass_primal(intercept: bool) -> Problem:
    f = Phi * w + one * b if intercept else Phi * w
    return Problem(
        "minimize",
        C * dot(weights, xi) + dot(w, w) / 4,
        {"margin": xi - f - one * one_k.T / (k - 1), "slack": xi},
        {"sum": w * one_k} | ({"sum of intercepts": b * one_k} if intercept else {}),
    )


def stationary_point(L: Any) -> dict[Any, Any]:
    """ζ, and the w and μ at which L is stationary and the functions sum to zero."""
    w_of_mu = solve(gradient(L, w), w)
    mu_star = solve(simplify(w_of_mu * one_k, GIVEN), mu)
    w_star = substitute(w_of_mu, {mu: mu_star})
    return {zeta: solve(gradient(L, xi), zeta), w: w_star, mu: mu_star}


def multiclass_dual(intercept: bool) -> Problem:
    L = multiclass_primal(intercept).lagrangian(MULTIPLIERS)
    point, balance = stationary_point(L), {}
    if intercept:
        nu_star = solve(simplify(gradient(L, b) * one_k, GIVEN), nu)
        balance = {"balance": substitute(gradient(L, b), {nu: nu_star})}
    D = simplify(substitute(L, point | {b: sp.ZeroMatrix(1, k)}), GIVEN)
    return Problem("maximize", D, {"lower": alpha, "upper": point[zeta]}, balance)


@page.step("stationarity gives fⱼ = −2 Σᵢ aᵢⱼ K(·, xᵢ) and ζ = C − α")
def stationarity_centres_alpha() -> None:
    point = stationary_point(multiclass_primal(False).lagrangian(MULTIPLIERS))
    same(point[w], -2 * Phi.T * a)
    same(point[zeta], C * weights - alpha)


@page.step("substitution leaves Σ αᵢⱼ/(k − 1) − Σ aⱼᵀKaⱼ; intercepts add Σᵢ aᵢⱼ = 0")
def substitution_gives_the_multiclass_dual() -> None:
    problem = multiclass_dual(intercept=True)
    same(problem.objective, dot(one * one_k.T, alpha) / (k - 1) - dot(a, K * a), GIVEN)
    same(problem.zero["balance"], one.T * a)


@page.step("primal − dual = ¼ Σ ‖fⱼ − f_αⱼ‖² + Σ α (ξ − f − 1/(k − 1)) + Σ ζξ")
def multiclass_gap_is_a_sum_of_residuals() -> None:
    primal, distance = multiclass_primal(intercept=True), w + 2 * Phi.T * a
    parts = dot(distance, distance) / 4 + dot(alpha, primal.nonnegative["margin"])
    parts += dot(C * weights - alpha, xi)
    feasible = {w * one_k: 0, b * one_k: 0}
    gap = primal.objective - multiclass_dual(intercept=True).objective
    same(gap, parts + dot(b, one.T * a), GIVEN | feasible)  # the last term is the balance


@page.step("with two classes, primal and dual are the binary ones at the same C")
def two_classes_give_the_binary_problem() -> None:
    signs, f = sp.MatrixSymbol("signs", k, 1), sp.MatrixSymbol("f", d, 1)  # signs = (−1, 1)
    two = {signs.T * signs: 2 * sp.Identity(1), one_k.T * one_k: 2 * sp.Identity(1)}
    two |= {signs.T * one_k: 0}
    at_two = {substitute(product, {k: 2}): value for product, value in two.items()}
    penalty = substitute(multiclass_primal(False).objective, {C: 0, w: f * signs.T})
    same(penalty, dot(f, f) / 2, two)
    other_class = sp.Piecewise((-f_i, y_i > 0), (f_i, True))
    prove(sp.Eq(pos(other_class + 1), hinge(y_i * f_i)), given=[IS_LABEL])

    spread = (binary_alpha * one_k.T - Y * binary_alpha * signs.T) / 2  # αᵢ at the other class
    D = substitute(multiclass_dual(False).objective, {alpha: spread})
    same(substitute(D, {k: 2}), dual().objective, at_two)


@page.step("the builder multiclass_primal is that primal, at k = 3 and 4", TIED)
def multiclass_primal_is_tied() -> None:
    for classes in 3, 4:
        tie(multiclass_primal, formulations.multiclass_primal, classes=classes)


@page.step("the builder multiclass_dual is the computed dual, at k = 3 and 4", TIED)
def multiclass_dual_is_tied() -> None:
    for classes in 3, 4:
        tie(multiclass_dual, formulations.multiclass_dual, classes=classes)
