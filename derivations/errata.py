"""Slips that circulate with this derivation, each with its counterexample."""

from itertools import permutations
from typing import Any

import sympy as sp

from derivations.examples import A, B, Example, equal
from derivations.machine.matrices import dot, gradient, same, solve
from derivations.machine.page import Page, fixed
from derivations.machine.reals import indicator, pos, prove, refute
from derivations.step03_hinge import below_its_chord, hinge, m, zero_one
from derivations.step04_lambda_to_c import hinge_tikhonov
from derivations.step07_dual import dual, dual_of
from derivations.step08_kkt import conditions
from derivations.symbols import (
    C,
    C_i,
    K,
    Y,
    alpha,
    alpha_i,
    b,
    c,
    lam,
    m_i,
    one,
    w,
    weights,
    xi,
    xi_i,
    y_i,
    zeta,
)

page = Page(__name__)

t, bound = sp.symbols("t bound", real=True)


@page.step("λ must be positive: B is unbounded at λ < 0, and has many minimisers at 0", fixed(2))
def lambda_must_be_positive() -> None:
    value = B.at(hinge_tikhonov(False).objective, {w: [t], lam: lam})
    prove(value < bound, given=[lam < 0], for_some=[t])
    prove(sp.Eq(value, 0), given=[sp.Eq(lam, 0), t >= 1])


@page.step("K is only semidefinite: in B, K(1, 1)ᵀ = 0", fixed(2))
def gram_matrix_can_be_singular() -> None:
    prove(equal(B.at(K * c, {c: [1, 1]}), [0, 0]))


@page.step("the 0-1 loss is of sign f: 1[f ≠ y] charges f = 2y")
def zero_one_loss_is_of_the_sign() -> None:
    charged, true_loss = indicator(sp.Ne(2 * y_i, y_i)), zero_one(y_i * 2 * y_i)
    prove(sp.Eq(charged, 1) & sp.Eq(true_loss, 0), given=[sp.Eq(y_i**2, 1)])


@page.step("no convex upper bound on the 0-1 loss lies wholly below the hinge")
def hinge_is_a_minimal_upper_bound() -> None:
    # The bound's values at m and at −1, 0 and 1 are any reals that keep it convex.
    values = {point: sp.Symbol(f"g({point})", real=True) for point in map(sp.S, (m, -1, 0, 1))}
    between = [(g >= zero_one(x)) & (g <= hinge(x)) for x, g in values.items()]
    convex = [
        ((x < mid) & (mid < z))
        >> (values[mid] * (z - x) <= values[x] * (z - mid) + values[z] * (mid - x))
        for x, mid, z in permutations(values, 3)
    ]
    prove(sp.Eq(values[m], hinge(m)), given=between + convex)


@page.step("but it is not the tightest: (1 − 2m)₊ is another, and lower on 0 < m < 1")
def hinge_is_not_the_least_upper_bound() -> None:
    def steeper(m: Any) -> Any:
        return pos(1 - 2 * m)

    prove(below_its_chord(steeper) & (steeper(m) >= zero_one(m)))
    prove(steeper(m) < hinge(m), given=[m > 0, m < 1])


@page.step("infinite data needs a rich space: every line errs on XOR, and on +, −, +", fixed(4))
def linear_kernel_cannot_learn_xor() -> None:
    xor = Example([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1], C=1)
    for example in xor, Example([[-1], [0], [1]], [1, -1, 1], C=1):
        prove(sp.Or(*(margin <= 0 for margin in example.margins(example.unknowns, b))))


@page.step("and it needs λ → 0: at λ = 1 two separable points are not separated", fixed(2))
def fixed_lambda_misses_the_bayes_rule() -> None:
    # Probabilities 3/4 and 1/4 as weights; then Cᵢ is the probability over 2λ.
    eighth = sp.Rational(1, 8)
    population = Example([[1, 0], [1, 1]], [1, -1], C=eighth, weights=[3, 1])
    population.has_only_solution([3 * eighth, eighth])
    prove(equal(population.margins([3 * eighth, eighth]), [2 * eighth, -eighth]))
    refute(sp.Or(*(margin <= 0 for margin in population.margins(population.unknowns))))


@page.step("− 1 − ξ in L gives ζ = C + α and loses α ≤ C")
def sign_of_xi_keeps_the_box() -> None:
    same(solve(gradient(_slipped_lagrangian(), xi), zeta), C * weights + alpha)


@page.step("on x = 1, 1 with opposite labels that dual is unbounded, not 2C", fixed(2))
def slipped_dual_is_unbounded() -> None:
    clash, slipped = Example([[1], [1]], [1, -1], C=C), dual_of(_slipped_lagrangian())
    ray = {alpha: [t, t]}
    feasible = [entry >= 0 for g in slipped.nonnegative.values() for entry in clash.at(g, ray)]
    prove(sp.And(*feasible, clash.at(slipped.objective, ray) > bound), [C > 0], for_some=[t])
    true_optimum = sp.Eq(clash.at(dual().objective, {alpha: [C, C]}), 2 * C)
    prove(clash.is_optimal([C, C]) & true_optimum, given=[C > 0])


def _slipped_lagrangian() -> Any:
    objective = C * dot(weights, xi) + dot(c, K * c) / 2
    return objective - dot(alpha, Y * K * c - one - xi) - dot(zeta, xi)


@page.step("the dual is a maximum over α ≥ 0: A needs α₂ = 0, and its minimum is −230", fixed(2))
def dual_is_a_maximum_over_a_closed_box() -> None:
    A.has_only_solution([1, 0])
    D = A.at(dual().objective, {alpha: A.unknowns})
    box = [(a >= 0) & (a <= A.C) for a in A.unknowns]
    prove((D >= -230) & (sp.Rational(1, 2) >= D), given=box)
    refute(D > -230, given=box)


@page.step("with − ½ cᵀKc the infimum over c is −∞, whatever α", fixed(2))
def quadratic_term_keeps_its_sign() -> None:
    slipped = -dot(c, K * c) / 2 + dot(alpha, one - Y * K * c)
    prove(B.at(slipped, {c: [t, 0], alpha: B.unknowns}) < bound, for_some=[t])


@page.step("stationarity does not force c = α∘y: B is solved by c = (5, 4)", fixed(2))
def stationarity_fixes_only_kc() -> None:
    point = {c: [5, 4], alpha: B.unknowns}
    solved = [B.is_optimal(B.unknowns)]
    prove(equal(B.at(K * c, point), B.at(K * Y * alpha, point)), given=solved)
    prove(~equal(B.at(c, point), B.at(Y * alpha, point)), given=solved)


@page.step("K1 with yᵢ inside the sum rejects A's optimum, by −2 at the second point", fixed(2))
def k1_takes_the_label_of_the_other_point() -> None:
    optimum = {alpha: [1, 0], c: [1, 0]}
    prove(A.is_optimal([1, 0]) & equal(A.at(K * c - K * Y * alpha, optimum), [0, 0]))
    prove(equal(A.at(K * c - Y * K * alpha, optimum), [0, -2]))


@page.step("α = 0 gives ξ = 0, but m ≥ 1 then needs K3")
def last_step_of_i4_is_k3() -> None:
    kkt = conditions()
    others = [kkt[name] for name in kkt if name != "K3"] + [C_i > 0, sp.Eq(alpha_i, 0)]
    prove(sp.Eq(xi_i, 0), given=others)
    refute(m_i >= 1, given=others)
    prove(m_i >= 1, given=[*others, kkt["K3"]])


@page.step("a point with m ≤ 1 need not be a support vector: A's second", fixed(2))
def margin_point_can_have_no_weight() -> None:
    A.has_only_solution([1, 0])
    prove(equal(A.margins([1, 0]), [1, 1]))
