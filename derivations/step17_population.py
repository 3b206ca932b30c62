"""What each loss estimates: the value f with the least expected loss at one x."""

from typing import Any, NamedTuple

import sympy as sp

from derivations.examples import equal
from derivations.machine.page import Page, require
from derivations.machine.reals import identical, indicator, pos, prove
from derivations.step03_hinge import PROBABILITY, p, risk
from derivations.step14_conjugates import LOGISTIC, ROWS, delta, epsilon, f, tau, y

page = Page(__name__)

g = sp.Symbol("g", real=True)


def of_margin(V: Any) -> Any:
    return lambda margin: V.subs({y: 1, f: margin}, simultaneous=True)


@page.step("squared_hinge: 2p − 1")
def squared_hinge_estimates_the_mean_label() -> None:
    loss, best = of_margin(ROWS["squared_hinge"].V), 2 * p - 1
    prove(risk(loss, g) >= risk(loss, best), PROBABILITY)
    prove(risk(loss, g) > risk(loss, best), given=[p > 0, p < 1, sp.Ne(g, best)])


@page.step("logistic: log(p/(1 − p))")
def logistic_estimates_the_log_odds() -> None:
    odds = sp.Symbol("odds", positive=True)
    expected = risk(of_margin(LOGISTIC), g)
    identical(expected.diff(g).subs({p: odds / (1 + odds), g: sp.log(odds)}), 0)
    require(sp.simplify(expected.diff(g, 2)).is_positive, "the risk is not strictly convex")


class Slopes(NamedTuple):
    """The derivatives of V(y, f) in f from the left and from the right."""

    estimates: str
    left: Any
    right: Any


_clipped = sp.Max(-delta, sp.Min(delta, f - y))
SLOPES = {
    "square": Slopes("the mean", 2 * (f - y), 2 * (f - y)),
    "absolute": Slopes("a median", 2 * indicator(y < f) - 1, 2 * indicator(y <= f) - 1),
    "pinball": Slopes("a τ-quantile", indicator(y < f) - tau, indicator(y <= f) - tau),
    "huber": Slopes("where the clipped residual has mean zero", _clipped, _clipped),
    "epsilon_insensitive": Slopes(
        "where the tube leaves as much above as below",
        indicator(y < f - epsilon) - indicator(y >= f + epsilon),
        indicator(y <= f - epsilon) - indicator(y > f + epsilon),
    ),
}


def slopes_are_the_one_sided_derivatives(name: str) -> None:
    """For every y, so the mean over any distribution of y keeps each inequality."""
    row, slopes = ROWS[name], SLOPES[name]
    other = sp.Symbol("other", real=True)
    rise = row.V.subs(f, g) - row.V
    for slope in slopes.left, slopes.right:
        prove(rise >= slope * (g - f), given=row.parameters)
    outside = (other < slopes.left) | (other > slopes.right)
    prove(rise < other * (g - f), given=[outside, *row.parameters], for_some=[g])


for name, slopes in SLOPES.items():
    page.case(name, slopes.estimates, slopes_are_the_one_sided_derivatives, name)


@page.step("epsilon_insensitive: not a median, but within ε of one")
def tube_is_centred_within_epsilon_of_a_median() -> None:
    V, median, tube = (
        ROWS["epsilon_insensitive"].V,
        SLOPES["absolute"],
        SLOPES["epsilon_insensitive"],
    )
    prove(median.left.subs(f, f - epsilon) <= tube.left, given=[epsilon >= 0])
    prove(median.right.subs(f, f + epsilon) >= tube.right, given=[epsilon >= 0])

    expected = (2 * V.subs(y, 0) + V.subs(y, 3)).subs(epsilon, 1)  # the only median is 0
    prove(expected > expected.subs(f, 1), given=[sp.Ne(f, 1)])


def multiclass_estimates_the_likeliest_class(k: int) -> None:
    ps, fs = sp.symbols(f"p:{k}", real=True), sp.symbols(f"f:{k}", real=True)
    floor = -sp.Rational(1, k - 1)
    code = [1] + [floor] * (k - 1)

    def expected(values: Any) -> Any:
        return sum((1 - p_j) * pos(f_j - floor) for p_j, f_j in zip(ps, values, strict=True))

    first_is_likeliest = [ps[0] < 1, *((ps[0] > p_j) for p_j in ps[1:])]
    given = [*first_is_likeliest, sp.Eq(sum(fs), 0), ~equal(list(fs), code)]
    prove(expected(fs) > expected(code), given)


for classes in 3, 4:
    page.case(
        f"{classes} classes",
        "1 at the likeliest class and −1/(k − 1) elsewhere",
        multiclass_estimates_the_likeliest_class,
        classes,
    )
