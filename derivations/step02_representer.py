"""The representer theorem."""

import sympy as sp

from derivations.machine.matrices import dot, same
from derivations.machine.page import Page
from derivations.symbols import GRAM, K, Phi, c, d, n

page = Page(__name__)

v = sp.MatrixSymbol("v", d, 1)  # the part of f that is orthogonal to every K(·, xᵢ)
f = Phi.T * c + v
ORTHOGONAL = {Phi * v: 0}


@page.step("f(xᵢ) = (Kc)ᵢ, whatever the part v of f outside the span")
def values_ignore_the_orthogonal_part() -> None:
    same(Phi * f, K * c, GRAM | ORTHOGONAL)


@page.step("‖f‖² = cᵀKc + ‖v‖², so v = 0 at a minimum")
def norm_pays_for_the_orthogonal_part() -> None:
    same(dot(f, f), dot(c, K * c) + dot(v, v), GRAM | ORTHOGONAL)


@page.step("c and c + u are the same function if Ku = 0")
def coefficients_need_not_be_unique() -> None:
    u = sp.MatrixSymbol("u", n, 1)
    difference = Phi.T * (c + u) - Phi.T * c
    same(dot(difference, difference), 0, GRAM | {K * u: 0})
