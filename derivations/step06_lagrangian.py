"""The Lagrangian, and where it is stationary."""

from typing import Any

import sympy as sp

from derivations.machine.matrices import dot, gradient, same, solve, substitute
from derivations.machine.page import Page
from derivations.machine.reals import prove
from derivations.step05_slack import representer_primal, slack_primal
from derivations.symbols import (
    C,
    K,
    Phi,
    Y,
    alpha,
    alpha_i,
    b,
    c,
    one,
    w,
    weights,
    xi,
    zeta,
)

page = Page(__name__)

MULTIPLIERS = {"margin": alpha, "slack": zeta}


def lagrangian(intercept: bool = False) -> Any:
    """L as the page writes it. The dual and the KKT conditions are computed from this."""
    margins = Y * (K * c + b * one if intercept else K * c)
    objective = C * dot(weights, xi) + dot(c, K * c) / 2
    return objective - dot(alpha, margins - one + xi) - dot(zeta, xi)


@page.step("L is the representer primal's objective less its constraints times α and ζ")
def lagrangian_belongs_to_the_primal() -> None:
    for intercept in False, True:
        same(lagrangian(intercept), representer_primal(intercept).lagrangian(MULTIPLIERS))


@page.step("a multiplier ≥ 0 charges a kept constraint nothing, and a broken one without limit")
def multipliers_enforce_the_constraints() -> None:
    g, bound = sp.symbols("g bound", real=True)
    prove(-alpha_i * g <= 0, given=[alpha_i >= 0, g >= 0])
    prove((alpha_i >= 0) & (-alpha_i * g > bound), given=[g < 0], for_some=[alpha_i])


@page.step("∂L/∂c = K(c − α∘y), which c = α∘y makes zero")
def stationarity_in_c() -> None:
    slope = gradient(lagrangian(), c)
    same(slope, K * (c - Y * alpha))
    same(solve(slope, c), Y * alpha)


@page.step("that point is a minimum: L exceeds its value there by ½ (c − α∘y)ᵀK(c − α∘y)")
def stationary_point_is_a_minimum() -> None:
    L, step = lagrangian(), c - Y * alpha
    same(L - substitute(L, {c: Y * alpha}), dot(step, K * step) / 2)


@page.step("∂L/∂ξ = C − α − ζ, and L is affine in ξ")
def stationarity_in_xi() -> None:
    L = lagrangian()
    same(gradient(L, xi), C * weights - alpha - zeta)
    same(L, substitute(L, {xi: 0 * xi}) + dot(gradient(L, xi), xi))


@page.step("on features, stationarity reads w = Φᵀ(α∘y)")
def stationarity_in_w() -> None:
    L = slack_primal(False).lagrangian(MULTIPLIERS)
    same(solve(gradient(L, w), w), Phi.T * Y * alpha)
