"""The tolerances that follow from the duality gap."""

from typing import Any

import sympy as sp

from derivations.examples import Example, equal
from derivations.machine.matrices import dot, same, substitute
from derivations.machine.page import Page, fixed
from derivations.machine.reals import pos, prove
from derivations.step03_hinge import hinge
from derivations.step04_lambda_to_c import c_form, hinge_losses, values
from derivations.step05_slack import slack_primal
from derivations.step07_dual import dual
from derivations.step08_kkt import BOX, conditions
from derivations.step09_implications import IMPLICATIONS
from derivations.step11_intercept import BALANCED
from derivations.symbols import (
    GRAM,
    C,
    C_i,
    K,
    Phi,
    Y,
    alpha,
    alpha_i,
    b,
    m_i,
    one,
    w,
    weights,
    xi,
    xi_i,
)

page = Page(__name__)

G, K_ii, t = sp.symbols("G K_ii t", real=True)


def gap() -> Any:
    """½‖f − f_α‖² + Σ αᵢ (mᵢ − 1 + ξᵢ) + Σ ζᵢ ξᵢ, with ζ = C − α."""
    distance, margins = w - Phi.T * Y * alpha, Y * values(intercept=True)
    return (
        dot(distance, distance) / 2 + dot(alpha, margins - one + xi) + dot(C * weights - alpha, xi)
    )


@page.step("G = ½‖f − f_α‖² + Σ αᵢ (mᵢ − 1 + ξᵢ) + Σ ζᵢ ξᵢ, for any f and with an intercept")
def gap_splits() -> None:
    same(slack_primal(True).objective - dual(True).objective, gap(), GRAM | BALANCED)


@page.step("G = gap(f, α*) + gap(f*, α), so ½‖f − f*‖² + ½‖f_α − f*‖² ≤ G")
def gap_splits_at_the_optimum() -> None:
    primal = {v: sp.MatrixSymbol(f"{v}*", *v.shape) for v in (w, xi)} | {b: sp.Symbol("b*")}
    best = sp.MatrixSymbol("alpha*", *alpha.shape)
    closed = substitute(gap(), primal | {alpha: best})  # zero at an optimum
    halves = substitute(gap(), {alpha: best}) + substitute(gap(), primal)
    same(gap() + closed, halves, GRAM | BALANCED | {one.T * Y * best: 0})


@page.step("a point's share of G is at least α (m − 1)₊ + (C − α)(1 − m)₊")
def gap_bounds_the_implications() -> None:
    share = alpha_i * (m_i - 1 + xi_i) + (C_i - alpha_i) * xi_i
    breach = alpha_i * pos(m_i - 1) + (C_i - alpha_i) * pos(1 - m_i)
    prove((share >= breach) & (breach >= 0), given=[*BOX, xi_i >= hinge(m_i)])
    prove(sp.Eq(share.subs(xi_i, hinge(m_i)), breach))


@page.step("each implication has a residual within that share, positive wherever it is broken")
def each_implication_has_a_residual() -> None:
    above, below = pos(m_i - 1), pos(1 - m_i)
    residuals = {
        "I1": alpha_i * above,
        "I2": (C_i - alpha_i) * below,
        "I3": pos(2 * alpha_i - C_i) * above,
        "I4": pos(C_i - 2 * alpha_i) * below,
        "I5": sp.Min(alpha_i, C_i - alpha_i) * (above + below),
    }
    for name, residual in residuals.items():
        prove(residual <= residuals["I1"] + residuals["I2"], given=BOX)
        prove(residual > 0, given=[*BOX, C_i > 0, ~IMPLICATIONS[name].statement])


@page.step("without an intercept, a margin further than √(2G Kᵢᵢ) from 1 decides αᵢ*")
def gap_screens_points() -> None:
    seen, radius, norm2 = sp.symbols("seen radius norm2", real=True)  # m_i is the optimum's
    cauchy_schwarz = [(seen - m_i) ** 2 <= K_ii * norm2, K_ii >= 0, norm2 / 2 <= G]
    prove(abs(seen - m_i) <= radius, [*cauchy_schwarz, radius >= 0, sp.Eq(radius**2, 2 * G * K_ii)])
    near = [*conditions().values(), abs(seen - m_i) <= radius]
    prove(sp.Eq(alpha_i, 0), given=[*near, seen - radius > 1])
    prove(sp.Eq(alpha_i, C_i), given=[*near, seen + radius < 1])


@page.step("with an intercept it does not: x = 0, 0 and b = 2", fixed(2))
def screening_fails_with_an_intercept() -> None:
    example = Example([[0], [0]], [1, -1], C=1)
    prove(example.margins([0, 0], b=2)[0] > 1)  # and K = 0, so the radius is zero
    prove(equal(example.unknowns, [1, 1]), given=[example.is_optimal(example.unknowns, b)])


@page.step("the square root is attained: an error t in f can cost only G = t²/2", fixed(2))
def square_root_is_sharp() -> None:
    quarter = sp.Rational(1, 4)
    example = Example([[1], [-1]], [1, -1], C=quarter)
    example.has_only_solution([quarter, quarter])
    point = {w: [2 * quarter + t], alpha: [quarter, quarter]}
    observed = example.at(c_form(hinge_losses(False)) - dual().objective, point)
    prove(sp.Eq(observed, t**2 / 2), given=[t <= 2 * quarter])


@page.step("rounding α by u moves f_α(xᵢ) by up to u Σⱼ |Kᵢⱼ| αⱼ")
def rounding_moves_each_term() -> None:
    u, K_ij = sp.symbols("u K_ij", real=True)
    moved = abs(K_ij * alpha_i * (1 + t) - K_ij * alpha_i)
    prove(moved <= u * abs(K_ij) * alpha_i, given=[abs(t) <= u, alpha_i >= 0])


@page.step("that floor is attained, while D moves only by its square", fixed(2))
def rounding_floor_is_attained() -> None:
    cost, u = sp.symbols("cost u", real=True)
    example = Example([[1], [1]], [1, -1], C=cost)
    rounded = {alpha: [cost * (1 + u), cost * (1 - u)]}
    floor = 2 * cost * u
    prove(equal(example.at(K * Y * alpha, rounded), [floor, floor]))
    prove(sp.Eq(example.at(dual().objective, rounded), 2 * cost - floor**2 / 2))
