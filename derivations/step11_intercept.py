"""What weights and an intercept change."""

import numpy as np
import sympy as sp

import tikhonov as tk
from derivations.examples import Example, equal
from derivations.machine.matrices import dot, gradient, same, substitute
from derivations.machine.page import Page, fixed, require, sampled
from derivations.machine.reals import prove, refute
from derivations.step06_lagrangian import lagrangian
from derivations.step07_dual import dual
from derivations.step08_kkt import BOX, conditions, optimal
from derivations.step09_implications import IMPLICATIONS
from derivations.symbols import IS_LABEL, C_i, K, Y, alpha, alpha_i, b, f_i, m_i, n, one, xi, y, y_i
from tikhonov import formulations

page = Page(__name__)

BALANCED = {y.T * alpha: 0}

# Clarabel stops at a gap of 1e-8, and multipliers can be off by its square root.
SOLVER_ACCURACY = 1e-4


@page.step("at a point of weight zero α = 0 whatever its margin, so I3 and I4 fail there")
def weight_zero_leaves_the_margin_free() -> None:
    prove(sp.Equivalent(optimal(), sp.Eq(alpha_i, 0)), given=[sp.Eq(C_i, 0)])
    for name in "I3", "I4":
        refute(IMPLICATIONS[name].statement, [*conditions().values(), sp.Eq(C_i, 0)])


@page.step("b adds −b Σ αᵢyᵢ to L, so the dual keeps D and gains Σ αᵢyᵢ = 0")
def intercept_adds_one_equation() -> None:
    same(lagrangian(intercept=True), lagrangian() - b * dot(alpha, y))
    same(dual(intercept=True).objective, dual().objective)
    same(dual(intercept=True).zero["balance"], dot(alpha, y))


@page.step("in the dual, the multiplier of that equation plays b")
def multiplier_of_the_balance_is_b() -> None:
    surplus = sp.MatrixSymbol("surplus", n, 1)
    L = dual(intercept=True).lagrangian({"lower": surplus, "upper": xi, "balance": b})
    same(gradient(L, alpha), Y * (K * Y * alpha + b * one) - one + xi - surplus)


@page.step("cvxpy's multipliers of the dual are the primal's ξ and b, sign and all", sampled(8))
def solver_returns_those_multipliers() -> None:
    X = [[0], [1], [2], [3], [4], [5], [7], [9]]
    instance = tk.Instance(X, [-1, -1, 1, -1, 1, 1, 1, 1], tk.Linear(), C=1, intercept=True)
    primal, dual_form = formulations.slack_primal(instance), formulations.dual(instance)
    for form in primal, dual_form:
        form.problem.solve(solver="CLARABEL")
    for variable, constraint in ("xi", "upper"), ("b", "balance"):
        error = primal.variables[variable].value - dual_form.constraints[constraint].dual_value
        require(np.abs(error).max() < SOLVER_ACCURACY, f"{constraint!r} does not give {variable}")


@page.step("each point bounds b by yᵢ − f_α(xᵢ): from both sides if 0 < αᵢ < Cᵢ")
def each_point_bounds_b() -> None:
    can_rise, can_fall, positive = alpha_i < C_i, alpha_i > 0, y_i > 0
    from_below = (positive & can_rise) | (~positive & can_fall)
    from_above = (positive & can_fall) | (~positive & can_rise)
    bounds = (from_below >> (b >= y_i - f_i)) & (from_above >> (b <= y_i - f_i))
    prove(sp.Equivalent(optimal().subs(m_i, y_i * (f_i + b)), bounds), given=[*BOX, IS_LABEL])


@page.step("x = 1, −1 at C = 1/8: every b from −3/4 to 3/4 is optimal", fixed(2))
def b_can_be_an_interval() -> None:
    eighth = sp.Rational(1, 8)
    example = Example([[1], [-1]], [1, -1], C=eighth)
    solutions = equal(example.unknowns, [eighth, eighth]) & (abs(b) <= 6 * eighth)
    prove(sp.Equivalent(example.is_optimal(example.unknowns, b), solutions))


@page.step("a constant added to the kernel changes nothing once Σ αᵢyᵢ = 0")
def constant_in_the_kernel_is_absorbed() -> None:
    D, shift = dual().objective, sp.Symbol("shift", real=True)
    same(substitute(D, {K: K + shift * one * one.T}), D, BALANCED)
