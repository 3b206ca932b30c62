"""The six KKT conditions, read off the Lagrangian."""

from typing import Any

import sympy as sp

import tikhonov as tk
from derivations.machine.matrices import dot, entry, gradient, same, substitute
from derivations.machine.page import Page, require, sampled
from derivations.machine.reals import prove
from derivations.step03_hinge import hinge
from derivations.step05_slack import representer_primal
from derivations.step06_lagrangian import lagrangian
from derivations.step07_dual import dual
from derivations.symbols import (
    C,
    C_i,
    K,
    Y,
    alpha,
    alpha_i,
    c,
    m_i,
    n,
    one,
    weights,
    xi,
    xi_i,
    zeta,
    zeta_i,
)

page = Page(__name__)

ROW = {Y * K * c: m_i, one: 1, weights: C_i / C, xi: xi_i, alpha: alpha_i, zeta: zeta_i}
BOX = [alpha_i >= 0, alpha_i <= C_i]


def conditions() -> dict[str, Any]:
    """K2 to K6 at one point. K1 is what makes mᵢ the margin of f_α as well as of f."""
    L = lagrangian()
    margin, slack = (entry(-gradient(L, multiplier), ROW) for multiplier in (alpha, zeta))
    return {
        "K2": sp.Eq(entry(gradient(L, xi), ROW), 0),
        "K3": margin >= 0,
        "K4": sp.Eq(alpha_i * margin, 0),
        "K5": sp.Eq(zeta_i * slack, 0),
        "K6": (slack >= 0) & (alpha_i >= 0) & (zeta_i >= 0),
    }


def optimal() -> Any:
    """The conditions on αᵢ and mᵢ alone, at ξᵢ = (1 − mᵢ)₊ and ζᵢ = C − αᵢ."""
    return sp.And(*conditions().values()).subs({xi_i: hinge(m_i), zeta_i: C_i - alpha_i})


@page.step("K1 to K6 are L's derivatives, the constraints, and their products with α and ζ")
def conditions_are_as_stated() -> None:
    same(gradient(lagrangian(), c), K * c - K * (Y * alpha))
    stated = {
        "K2": sp.Eq(C_i - alpha_i - zeta_i, 0),
        "K3": m_i - 1 + xi_i >= 0,
        "K4": sp.Eq(alpha_i * (m_i - 1 + xi_i), 0),
        "K5": sp.Eq(zeta_i * xi_i, 0),
        "K6": (xi_i >= 0) & (alpha_i >= 0) & (zeta_i >= 0),
    }
    derived = conditions()
    for name, condition in stated.items():
        prove(sp.Equivalent(derived[name], condition))


@page.step("primal − dual = ½‖f − f_α‖² + Σ αᵢ (mᵢ − 1 + ξᵢ) + Σ ζᵢ ξᵢ, given K2")
def gap_is_a_sum_of_residuals() -> None:
    gap = representer_primal(False).objective - dual().objective
    step = c - Y * alpha
    parts = dot(step, K * step) / 2 + dot(alpha, Y * K * c - one + xi) + dot(zeta, xi)
    same(gap, substitute(parts, {zeta: C * weights - alpha}))


@page.step("a point's share of the gap is ≥ 0, and zero just when K4 and K5 hold")
def gap_closes_just_at_the_conditions() -> None:
    kkt, share = conditions(), alpha_i * (m_i - 1 + xi_i) + zeta_i * xi_i
    closes = sp.Equivalent(sp.Eq(share, 0), kkt["K4"] & kkt["K5"])
    prove((share >= 0) & closes, given=[kkt["K3"], kkt["K6"]])


@page.step("a maximiser of D satisfies all six with f = f_α, so the two optima are equal")
def dual_maximiser_closes_the_gap() -> None:
    move, curvature = sp.symbols("move curvature", real=True)
    gains = move * (1 - m_i) - curvature * move**2 / 2 > 0  # D(α + move eᵢ) − D(α)
    stays = (alpha_i + move >= 0) & (alpha_i + move <= C_i)
    prove(gains & stays, given=[*BOX, ~optimal()], for_some=[move])


@page.step("check_kkt fails a broken point on just the conditions that it breaks", sampled(3))
def check_kkt_has_these_conditions() -> None:
    instance = tk.Instance([[3], [1], [0.5]], [1, 1, -1], tk.Linear(), C=8)
    optimum: dict[Any, list[float]] = {alpha_i: [0, 5, 8], xi_i: [0, 0, 1.5], zeta_i: [8, 3, 0]}
    margins = [3, 1, -0.5]
    changes = [
        (xi_i, 0, 0),
        (zeta_i, 0, 4),
        (xi_i, 2, 1),
        (xi_i, 2, 2),
        (xi_i, 0, 1),
        (xi_i, 0, -1),
    ]
    kkt = conditions()
    for symbol, row, value in changes:
        point = {name: list(entries) for name, entries in optimum.items()}
        point[symbol][row] = value
        at = {name: point[name][row] for name in point} | {m_i: margins[row], C_i: 8}
        at = {name: sp.Rational(number) for name, number in at.items()}
        broken = {name for name, condition in kkt.items() if not condition.subs(at)}
        report = tk.check_kkt(instance, point[alpha_i], xi=point[xi_i], zeta=point[zeta_i])
        failed = {check.name[:2] for check in report.checks if check.status == "fail"} & set(kkt)
        require(failed == broken, f"it fails {sorted(failed)}, not {sorted(broken)}, at {at}")


@page.step("in the dual, the multiplier of α ≤ C plays ξ, and that of α ≥ 0 is m − 1 + ξ")
def multiplier_of_the_upper_bound_is_xi() -> None:
    surplus = sp.MatrixSymbol("surplus", n, 1)
    L = dual().lagrangian({"lower": surplus, "upper": xi})
    same(gradient(L, alpha), Y * K * (Y * alpha) - one + xi - surplus)
