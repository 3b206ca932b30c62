"""Sparsity and support vectors."""

import sympy as sp

from derivations.examples import B, Example, equal
from derivations.machine.page import Page, fixed
from derivations.machine.reals import prove
from derivations.step08_kkt import conditions, optimal
from derivations.symbols import C_i, alpha_i, m_i

page = Page(__name__)

QUARTER, HALF = sp.Rational(1, 4), sp.Rational(1, 2)


@page.step("a support vector has m ≤ 1")
def support_vectors_are_not_outside_the_margin() -> None:
    prove(m_i <= 1, given=[*conditions().values(), alpha_i > 0])


@page.step("every training error is a support vector")
def errors_are_support_vectors() -> None:
    prove(alpha_i > 0, given=[*conditions().values(), C_i > 0, m_i <= 0])


@page.step("a point with α = 0 is rightly classified, and can be removed without moving f")
def other_points_can_be_removed() -> None:
    prove((m_i > 0) & optimal().subs(C_i, 0), given=[optimal(), C_i > 0, sp.Eq(alpha_i, 0)])


@page.step("five points of the three kinds: α = (0, 3, 8, 0, 8)", fixed(5))
def three_kinds_of_points() -> None:
    example = Example([[3], [1], [QUARTER], [-2], [HALF]], [1, 1, 1, -1, -1], C=8)
    example.has_only_solution([0, 3, 8, 0, 8])
    prove(equal(example.margins([0, 3, 8, 0, 8]), [3, 1, QUARTER, 2, -HALF]))


@page.step(
    "with a singular K, which points are support vectors can be a matter of choice", fixed(2)
)
def support_need_not_be_unique() -> None:
    first, second = B.unknowns
    segment = (first >= 0) & (second >= 0) & sp.Eq(first + second, 1)
    prove(sp.Equivalent(B.is_optimal(B.unknowns), segment))
