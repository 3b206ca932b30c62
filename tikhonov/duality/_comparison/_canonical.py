"""One spelling for what can be written in many ways. Each step holds for every size and value."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy as sp

from tikhonov.symbols import (
    NORMS,
    Applied,
    Expr,
    Fact,
    Head,
    Relation,
    applied,
    at_most,
    axes_of,
    blocks_of,
    expanded,
    functions_in,
    is_nonnegative,
    is_positive,
    magnitude,
    on_axes,
    rewritten,
    substituted,
    symmetric_part,
)

Canonical = tuple[str, tuple[Expr, ...]]  # a cone, and what lies in it

BLIND_TO_SIGNS = "abs", "norm", "frobenius"
BLIND_TO_TRANSPOSING = "frobenius", "nuclear", "spectral"
MAXIMA = "max", "maximum", "sum_largest", "lambda_max"


@lru_cache(maxsize=4096)
def _flat(e: Expr, _shape: Any) -> Expr:
    return rewritten(expanded(rewritten(rewritten(e, _unstacked), _square_inside)), _plainer)


def flat(e: Expr, grams: dict[Any, Expr]) -> Expr:
    """With ΦΦᵀ for K, squares multiplied out, and scalars drawn out of functions."""
    return _flat(substituted(e, grams), e.shape)


def canonical(relation: Relation, grams: dict[Any, Expr]) -> Canonical | None:
    """Equal for two relations only if they hold at the same points. None if it always holds."""
    parts = tuple(flat(g, grams) for g in relation.g)
    if relation.cone == "psd":
        return "psd", (_in_units(symmetric_part(parts[0])),)
    if not relation.is_comparison:
        return relation.cone, (*parts, *([] if relation.exponent is None else [relation.exponent]))
    g = on_axes(parts[0], sorted(axes_of(parts[0])))
    if not g or (relation.cone == "≤" and always_holds(g)):
        return None
    alike = _with_either_sign(g) if relation.cone == "=" else [_squared(g)]
    spellings = (_in_units(turned) for each in alike for turned in (each, each.T))
    return relation.cone, (min(spellings, key=lambda each: each.key),)


def always_holds(g: Expr) -> bool:
    """Whether g ≥ 0. A root is never negative either, but it has a domain."""
    curved = (h for h in functions_in(g) if Expr.of(h).variables)
    return is_nonnegative(g) and all(h.function in NORMS for h in curved)


def is_a_quotient(a: Any) -> bool:
    """Of polynomials with rational coefficients. Only canonical forms have logarithms or roots."""
    return not a.atoms(sp.Function) and all(power.exp.is_Integer for power in a.atoms(sp.Pow))


def multiple(e: Expr, of: Expr) -> Any:
    """a, if e is a times the other."""
    if set(e.terms) != set(of.terms):
        return None
    ratios = {sp.factor(a / of.terms[term]) for term, a in e.terms.items()}
    return next((a for a in ratios if len(ratios) == 1 and is_a_quotient(a)), None)


def pieces(relation: Relation) -> Iterator[Relation]:
    """A bound on a maximum, as one on each of the things that it is the maximum of."""
    if relation.cone == "soc":
        radius, X = relation.parts
        if radius.rank == X.rank - 1:
            relation = at_most(applied("norm", X, setting=sp.S(2)), radius)
    relation = relation.mapped(lambda e: rewritten(e, _unstacked))
    for h, room in _bounds(relation.g[0]) if relation.cone == "≤" else ():
        u = h.arguments[0]
        is_largest_size = h.function == "norm" and h.setting == sp.oo
        if h.function == "max" or is_largest_size:
            room = room.repeated(u.shape, range(room.rank))
        if h.function in ("abs", "max", "maximum") or is_largest_size:
            below = h.arguments if h.function.startswith("max") else (-u, u)
            yield from (piece for each in below for piece in pieces(at_most(each, room)))
            return
    yield relation


def domain(e: Expr) -> Iterator[Relation]:
    """What its functions ask of their arguments."""
    for h in functions_in(e):
        if h.function in ("xlogx", "log", "rel_entr", "power", "geo_mean"):
            is_even = h.function == "power" and h.setting > 1
            yield from (at_most(0, u) for u in h.arguments if not is_even)
        elif h.function == "square_over":
            yield at_most(0, h.arguments[1])


def _bounds(g: Expr) -> Iterator[tuple[Applied, Expr]]:
    """Each h and t for which g ≥ 0 says h ≤ t."""
    for h in (h for h in g.heads if isinstance(h, Applied) and h.shape == g.shape):
        a = g.terms.get(next(iter(Expr.of(h).terms)), sp.S.Zero)
        if Expr.of(h).variables and is_positive(Expr.of(-a)):
            yield h, g.scaled(-1 / a) + h


def _squared(g: Expr) -> Expr:
    """‖u‖ ≤ t as ‖u‖² ≤ t², where t is data and not negative."""
    for h, room in _bounds(g):
        is_length = h.function == "frobenius" or (h.function == "norm" and h.setting == 2)
        if is_length and not room.variables and is_nonnegative(room):
            return room * room - expanded(applied("square", h))
    return g


def _with_either_sign(u: Expr) -> list[Expr]:
    """What differs from it only in the signs of its entries."""
    signs = {(h, at) for term in u.terms for h, at in term if Fact.SIGNS in h.facts}
    turned = [u * Expr.of(h).repeated(u.shape, at) for h, at in signs if max(at) < u.rank]
    return [each.scaled(sign) for each in (u, *turned) for sign in (1, -1)]


def _unit(u: Expr) -> Any:
    """The size of one term's coefficient: the same term, whatever u was multiplied by."""
    terms = u.variable_part.terms or u.terms
    for term in sorted(terms, key=lambda term: Expr(u.shape, {term: sp.S.One}).key):
        if size := magnitude(terms[term]):
            return size
    return sp.S.One


def _in_units(u: Expr) -> Expr:
    return u.scaled(1 / _unit(u))


def _unstacked(h: Head) -> Expr | None:
    """The largest entry of a stack, as the largest of those of its blocks."""
    blocks = blocks_of(h.arguments[0]) if isinstance(h, Applied) and h.function == "max" else []
    if len(blocks) < 2:
        return None
    return applied("maximum", *(applied("max", u) if u.shape else u for u in blocks))


def _square_inside(h: Head) -> Expr | None:
    """The square of the largest of some norms, as the largest of their squares."""
    inside = h.arguments[0].head if isinstance(h, Applied) and h.function == "square" else None
    if not (isinstance(inside, Applied) and inside.function == "maximum"):
        return None
    squares = (applied("square", u) for u in inside.arguments)
    return applied("maximum", *squares) if all(map(always_holds, inside.arguments)) else None


def _log(a: Any) -> Any:
    return sp.expand_log(sp.log(a), force=True)


def _plainer(h: Head) -> Expr | None:
    if not isinstance(h, Applied):
        return None
    u, t = h.arguments[0], h.arguments[-1]

    def of(*arguments: Expr, function: str = h.function) -> Expr:
        return Expr.of(Applied(function, arguments, h.setting, ()))

    if h.function in ("reciprocal", "power", "log") and is_positive(u) and (a := u.coefficient):
        return Expr.of(_log(a) if h.function == "log" else a ** (h.setting or -1), h.shape)
    if h.function in ("min", "minimum"):
        negated = of(*(-each for each in h.arguments), function=h.function.replace("in", "ax"))
        return -rewritten(negated, _plainer)
    if h.function == "rel_entr" and not t.variables and is_positive(t):
        return rewritten(applied("xlogx", u) - u * applied("log", t), _plainer)
    if h.function in NORMS:
        alike = _with_either_sign(u) if h.function in BLIND_TO_SIGNS else [u, -u]
        alike += [each.T for each in alike] if h.function in BLIND_TO_TRANSPOSING else []
        least = min(alike, key=lambda each: _in_units(each).key)
        return of(_in_units(least)).scaled(_unit(least))
    if h.function in MAXIMA:
        ordered = sorted(h.arguments, key=lambda each: (not each.variables, _in_units(each).key))
        a = _unit(ordered[0])
        return of(*(each.scaled(1 / a) for each in ordered)).scaled(a)
    a, v = _unit(u), _in_units(u)
    if h.function == "xlogx":
        return of(v).scaled(a) + u.scaled(_log(a))
    if h.function == "log":
        return of(v) + Expr.of(_log(a))
    return of(v).scaled(a**h.setting) if h.function == "power" else None
