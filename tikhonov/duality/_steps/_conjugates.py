"""Each convex function as a supremum of affine ones: μ h(u) = sup over s of ⟨s, u⟩ − (μh)*(s).

The weight μ ≥ 0 is data in the objective, and holds multipliers in a constraint. For a concave
function, h is its negative.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy as sp

from tikhonov.symbols import (
    Applied,
    Expr,
    Fact,
    Identity,
    NoFormula,
    Relation,
    Selection,
    Symbol,
    applied,
    at_most,
    divided,
    equal,
    inner,
    is_definite,
    is_positive,
    letters,
    on_axes,
    padded,
    total_of,
)

# cvxpy solves a power with another exponent if its own needs larger whole numbers than this.
MAX_DENOMINATOR = 1024


class Kink(NamedTuple):
    """At the optimum, s < high only where u ≤ 0, and s > low only where u ≥ 0."""

    s: Expr
    low: Expr
    high: Expr
    u: Expr


@dataclass
class Conjugate:
    slopes: list[tuple[Expr, Expr]]  # each argument u, with its s
    value: Any = 0  # (μh)*(s), which is summed over its entries
    domain: list[Relation] = field(default_factory=list)
    gradient: Expr | None = None  # of a smooth function: its one new variable, at the optimum
    kink: Kink | None = None


class NewVariable:
    """Makes the variables of one conjugate."""

    def __init__(self, invent: Callable[[Symbol, str], Any]) -> None:
        self._invent = invent
        self.made: list[Symbol] = []

    def __call__(self, like: Expr, pool: str = "", *, symmetric: bool = False) -> Expr:
        facts = Fact.SYMMETRIC if symmetric else Fact.NONE
        self.made.append(symbol := Symbol("", like.shape, facts, is_variable=True))
        self._invent(symbol, pool or (letters.MATRICES if like.rank == 2 else letters.VECTORS))
        return Expr.of(symbol)


def _square(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """μu² = sup su − s²/(4μ). With s = 2μv it needs no division, and v is u at the optimum."""
    (u,) = h.arguments
    is_symmetric = u.rank == 2 and u == u.T and mu == mu.T
    if not (mu.variables or is_positive(mu)):
        v = new(u, symmetric=is_symmetric)
        return Conjugate([(u, 2 * mu * v)], mu * applied("square", v), gradient=u)
    # The square of u₊ is that of u, with only the slopes s ≥ 0.
    inside = u.head.positive_part_of if isinstance(u.head, Applied) else None
    s = new(u, letters.SHARES if inside else "", symmetric=is_symmetric and not inside)
    value = applied("square_over", s, mu) * 0.25
    return Conjugate([(inside or u, s)], value, [at_most(0, s)] if inside else [], 2 * mu * u)


def _square_over(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """μu²/t = sup su − rt, over r ≥ s²/(4μ)."""
    u, t = h.arguments
    t = on_axes(t, ())  # cvxpy has one denominator for all entries
    s, r = new(u), new(t)
    least = (applied("square_over", s, mu) * 0.25).summed_to()
    return Conjugate([(u, s), (t, -r)], 0, [at_most(least, r)])


def _quadratic_form(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """μ uᵀPu = sup 2μ vᵀPu − μ vᵀPv, which needs no inverse and so takes a singular P."""
    (u, P), s = h.arguments, new(h.arguments[0])
    if mu.variables:
        root = applied("root", P)
        value = applied("square_over", s, mu) * 0.25
        return Conjugate([(u, root @ s)], value, gradient=2 * mu * (root @ u))
    if is_definite(P) and is_positive(mu):
        value = divided(applied("quad_form", s, applied("inverse", P)), 4 * mu)
        return Conjugate([(u, s)], value, gradient=2 * mu * (P @ u))
    return Conjugate([(u, 2 * mu * (P @ s))], mu * applied("quad_form", s, P), gradient=u)


def _absolute_value(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    (u,), s = h.arguments, new(h.arguments[0])
    return Conjugate([(u, s)], 0, [at_most(-mu, s), at_most(s, mu)], kink=Kink(s, -mu, mu, u))


def _maximum(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """The slopes are shares of μ, and the last takes what is left."""
    pieces = sorted(h.arguments, key=lambda u: not u.variables)
    shares = [new(mu, letters.SHARES) for _ in pieces[1:]]
    shares.append(mu - total_of(shares))
    kink = Kink(shares[0], 0 * mu, mu, (pieces[0] - pieces[1]) * h.curvature)
    slopes = [(u, s * h.curvature) for u, s in zip(pieces, shares, strict=True)]
    return Conjugate(
        slopes, 0, [at_most(0, s) for s in shares], kink=kink if len(pieces) == 2 else None
    )


def _largest(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """The largest entry; the sum of the k largest; and log Σ exp, whose conjugate is entropy."""
    (u,), s = h.arguments, new(h.arguments[0])
    rows, each = range(mu.rank), mu.repeated(u.shape, range(mu.rank))
    found = Conjugate(
        [(u, s * h.curvature)], 0, [at_most(0, s), equal(s.summed_to(rows), mu * (h.setting or 1))]
    )
    if h.function == "sum_largest":
        found.domain.append(at_most(s, mu))
    if h.function == "log_sum_exp":
        found.value = applied("rel_entr", s, each)
        found.gradient = each * applied("exp", u - Expr.of(h).repeated(u.shape, rows))
    return found


def _norm(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """μ‖u‖ = sup ⟨s, u⟩ over the ball of the dual norm with radius μ."""
    (u,), p, s = h.arguments, h.setting, new(h.arguments[0])
    if p == 2:
        return Conjugate([(u, s)], 0, [Relation("soc", (mu, s))])
    if p == sp.oo:
        size = applied("abs", s).summed_to(range(mu.rank))
    elif p:
        size = applied("norm", s, setting=p / (p - 1))
    else:
        size = applied(
            {"nuclear": "spectral", "spectral": "nuclear"}.get(h.function, h.function), s
        )
    return Conjugate([(u, s)], 0, [at_most(size, mu)])


def _huber(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """cvxpy's Huber function is u² up to M, and goes on with the slope 2M."""
    (u, M), s = h.arguments, new(h.arguments[0])
    clipped = applied("maximum", -M, applied("minimum", u, M))
    if mu.variables or is_positive(mu):
        bounds = [at_most(-2 * M * mu, s), at_most(s, 2 * M * mu)]
        return Conjugate([(u, s)], applied("square_over", s, mu) * 0.25, bounds, 2 * mu * clipped)
    return Conjugate(
        [(u, 2 * mu * s)], mu * applied("square", s), [at_most(-M, s), at_most(s, M)], clipped
    )


def _logistic(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    (u,), s = h.arguments, new(mu, letters.SHARES)
    if mu.variables or is_positive(mu):
        entropy = applied("rel_entr", s, mu) + applied("rel_entr", mu - s, mu)
        return Conjugate([(u, s)], entropy, [at_most(0, s), at_most(s, mu)], mu * _sigmoid(u))
    # At a weight of zero, that would leave the cone no interior.
    entropy = mu * (applied("xlogx", s) + applied("xlogx", 1 - s))
    return Conjugate([(u, mu * s)], entropy, [at_most(0, s), at_most(s, 1)], _sigmoid(u))


def _sigmoid(u: Expr) -> Expr:
    return divided(1, 1 + applied("exp", -u))


def _exponential(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    s = new(mu)
    return Conjugate([(h.arguments[0], s)], applied("rel_entr", s, mu) - s, [at_most(0, s)], mu * h)


def _logarithm(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    (u,), s = h.arguments, new(mu)
    value = -mu * applied("log", divided(s, mu)) if is_positive(mu) else applied("rel_entr", mu, s)
    return Conjugate([(u, -s)], value - mu, [at_most(0, s)], divided(mu, u))


def _entropy(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """Of u log u, and of u log(u/t). The condition says that r ≥ μ exp(s/μ − 1)."""
    u, t = (*h.arguments, Expr.of(1, mu.shape))[:2]
    s = new(mu)
    if h.function == "xlogx" and is_positive(mu):
        value = mu * applied("exp", divided(s, mu) - 1)
        return Conjugate([(u, s)], value, gradient=mu * (applied("log", u) + 1))
    r = new(mu)
    return Conjugate([(u, s), (t, -r)], 0, [at_most(s + applied("rel_entr", mu, r), mu)])


def _power(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """With 1/p + 1/q = 1. cvxpy's uᵖ needs u ≥ 0, unless p is 2, 4, 8 and so on."""
    (u,), p, sign = h.arguments, h.setting, h.curvature
    q = p / (p - 1)
    if not is_positive(mu) or max(abs(q.p), q.q) > MAX_DENOMINATOR:
        raise NoFormula("power")
    s, gradient = new(mu), mu * applied("power", u, setting=p - 1) * abs(p)
    if p < 1:
        value = mu * applied("power", divided(s, mu * abs(p)), setting=q) * (sign * (p - 1))
        return Conjugate([(u, -s)], value, [at_most(0, s)], gradient)
    is_even = p.is_Integer and not p & (p - 1)
    size = applied("abs", s) if is_even else applied("maximum", s, 0)
    return Conjugate([(u, s)], mu * applied("power", divided(size, mu * p), setting=q) * (p - 1))


def _geometric_mean(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    """Π uᵢ^wᵢ is the least ⟨s, u⟩ with Π (sᵢ/wᵢ)^wᵢ ≥ 1."""
    (u,), s, (n,) = h.arguments, new(h.arguments[0]), h.arguments[0].shape
    if h.setting is None:
        mean = applied("geo_mean", s) * n
    else:
        shares = enumerate(sp.Rational(sum(h.setting), w) for w in h.setting)
        over_w = total_of(padded(Expr.of(a), Selection(n, k), 0) for k, a in shares)
        mean = applied("geo_mean", over_w * s, setting=h.setting)
    return Conjugate([(u, -s)], 0, [at_most(mu, mean)])


def _largest_eigenvalues(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    (U,), S = h.arguments, new(h.arguments[0], symmetric=True)
    unit = Expr.of(Identity(U.shape[0]))
    domain = [Relation("psd", (S,)), equal(inner(unit, S), mu * (h.setting or 1))]
    return Conjugate(
        [(U, S)], 0, [*domain, Relation("psd", (mu * unit - S,))] if h.setting else domain
    )


def _log_determinant(h: Applied, mu: Expr, new: NewVariable) -> Conjugate:
    if not is_positive(mu):
        raise NoFormula("log_det")
    (U,), S = h.arguments, new(h.arguments[0], symmetric=True)
    value = -mu * (applied("log_det", divided(S, mu)) + U.shape[0])
    return Conjugate([(U, -S)], value, gradient=mu * applied("inverse", U))


RULES: dict[str, Callable[[Applied, Expr, NewVariable], Conjugate]] = {
    "square": _square,
    "square_over": _square_over,
    "quad_form": _quadratic_form,
    "abs": _absolute_value,
    **dict.fromkeys(("maximum", "minimum"), _maximum),
    **dict.fromkeys(("max", "min", "sum_largest", "log_sum_exp"), _largest),
    **dict.fromkeys(("norm", "frobenius", "nuclear", "spectral"), _norm),
    "huber": _huber,
    "logistic": _logistic,
    "exp": _exponential,
    "log": _logarithm,
    **dict.fromkeys(("xlogx", "rel_entr"), _entropy),
    "power": _power,
    "geo_mean": _geometric_mean,
    **dict.fromkeys(("lambda_max", "lambda_sum_largest"), _largest_eigenvalues),
    "log_det": _log_determinant,
}


def dual_cone(relation: Relation, multipliers: tuple[Symbol, ...]) -> Relation | None:
    """That the multipliers lie in the dual of a relation's cone. An equation's are free."""
    parts, alpha = tuple(map(Expr.of, multipliers)), relation.exponent
    match relation.cone:
        case "=":
            return None
        case "≤":
            return at_most(0, parts[0])
        case "exp":
            parts = parts[0] - parts[1], -parts[0], parts[2]
        case "pow":
            parts = divided(parts[0], alpha), divided(parts[1], 1 - Expr.of(alpha)), parts[2]
        case "pownd":
            parts = divided(parts[0], alpha), parts[1]
    return Relation(relation.cone, parts, alpha)
