"""Tikhonov regularization and the RKHS, in coordinates: f = ⟨w, Φ(·)⟩ and ‖f‖ = ‖w‖."""

from typing import Any

import sympy as sp

from derivations.machine.matrices import dot, same, substitute
from derivations.machine.page import Page
from derivations.machine.reals import prove
from derivations.symbols import GRAM, K, Phi, c, d, lam, n, w, weights

page = Page(__name__)


def tikhonov(losses: Any) -> Any:
    """(1/n) Σ V(yᵢ, f(xᵢ)) + λ‖f‖², from the vector of the losses."""
    return dot(weights, losses) / n + lam * dot(w, w)


@page.step("cᵀKc = ‖Σ cⱼ K(·, xⱼ)‖², so K is positive semidefinite")
def gram_matrix_is_semidefinite() -> None:
    same(dot(c, K * c), dot(Phi.T * c, Phi.T * c), GRAM)


@page.step("f(x)² ≤ K(x, x) ‖f‖²")
def norm_bounds_every_value() -> None:
    section, t = sp.MatrixSymbol("section", d, 1), sp.Symbol("t", real=True)
    square = dot(w - t * section, w - t * section)
    same(square, dot(w, w) - 2 * t * dot(w, section) + t**2 * dot(section, section))

    norm2, value, Kxx = sp.symbols("norm2 value Kxx", real=True)
    negative = norm2 - 2 * t * value + t**2 * Kxx < 0
    prove(negative, given=[Kxx >= 0, value**2 > Kxx * norm2], for_some=[t])


@page.step("the midpoint of f and g saves λ‖f − g‖²/4, so the minimiser is unique")
def penalty_is_strictly_convex() -> None:
    v, penalty = sp.MatrixSymbol("v", d, 1), tikhonov(sp.ZeroMatrix(n, 1))
    mean = (penalty + substitute(penalty, {w: v})) / 2
    same(mean - substitute(penalty, {w: (w + v) / 2}), lam * dot(w - v, w - v) / 4)
