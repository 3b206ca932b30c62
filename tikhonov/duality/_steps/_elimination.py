"""What a textbook eliminates from a dual, with the way back from each elimination.

If the equation of x gives v, then x is its multiplier, and stationarity in v gives x.
"""

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from tikhonov.duality._steps._infimum import Infimum
from tikhonov.symbols import (
    Constraint,
    Expr,
    Fact,
    NotSmooth,
    Program,
    Relation,
    Symbol,
    axes_of,
    functions_in,
    gradient,
    is_nonnegative,
    on_axes,
    sided,
    solved,
    substituted,
    symmetric_part,
    without_factor,
)

QUADRATIC = "square", "quad_form"


def for_a_solver(infimum: Infimum, dual: Program) -> Program:
    """Without the slopes of squares and norms, and the multipliers that are fixed or only slacks.

    The slope of another function stays. A solver then gives its x as a multiplier, with all the
    digits that a gradient at the solver's point would lose.
    """
    slopes = [v for each in infimum.opened for v in _parts(dual, each.variables)]
    multipliers = [m for c in infimum.primal.constraints for m in _parts(dual, c.multipliers)]
    for m in multipliers:
        own = (
            c for c in dual.constraints if c.relation.cone == "=" and c.relation.variables == {m}
        )
        if any(solved(c.relation.g[0], m) is not None for c in own):
            dual = _eliminated(dual, m, only_quadratic=True)
    for each in infimum.opened:
        u, P = each.function.arguments[0], each.function.arguments[-1]
        if each.function.function == "quad_form" and each.conjugate.gradient == u:
            dual = _eliminated_behind(dual, each.variables[0], u, P)
    in_squares = {v for h in functions_in(dual.objective) for v in h.symbols}
    of_a_variable = {
        v for each in infimum.opened if each.function.arguments[0].head for v in each.variables
    }
    for v in sorted(slopes, key=lambda v: (v not in of_a_variable, v not in in_squares)):
        dual = _eliminated(dual, v, only_quadratic=True)
    for m in reversed(multipliers):
        equations = [
            c for c in dual.constraints if c.relation.cone == "=" and m in c.relation.variables
        ]
        if len(equations) == 1 and m not in dual.objective.variables:
            dual = _eliminated(dual, m, only_quadratic=True)
    return _without_free_features(dual)


def for_a_reader(infimum: Infimum, dual: Program) -> Program:
    """Also without the slopes of the other smooth functions."""
    for v in (v for each in infimum.opened for v in _parts(dual, each.variables)):
        dual = _eliminated(dual, v, only_quadratic=False)
    zeros = {m: Expr.of(0, m.shape) for m in infimum.never_active}
    return replace(dual, known={x: substituted(e, zeros) for x, e in dual.known.items()})


def tidied(dual: Program) -> Program:
    """Each constraint once, with new multipliers, and without those that always hold."""
    kept: dict[Relation, Constraint] = {}
    known = dict(dual.known)
    for c in dual.constraints:
        if c.relation.cone == "soc" and c.relation.parts[1].is_all_minus:
            radius, X = c.relation.parts
            old_prices, c = c.multipliers, Constraint.of(Relation("soc", (radius, -X)))
            known |= zip(
                old_prices, (Expr.of(c.multipliers[0]), -Expr.of(c.multipliers[1])), strict=True
            )
        if not c.relation.is_comparison:
            if kept.setdefault(c.relation, c) is not c:
                known |= {m: Expr.of(0, m.shape) for m in c.multipliers}
            continue
        (g,), (old,) = c.relation.g, c.multipliers
        axes = sorted(axes_of(g))  # along the others, it says one thing many times
        scale = _scale(g, c.relation.cone)
        relation = sided(on_axes(g, axes) * (1 / scale), c.relation.cone)
        is_idle = not g or (c.relation.cone == "≤" and is_nonnegative(g))
        if is_idle or relation in kept:
            known[old] = Expr.of(0, old.shape)
            continue
        kept[relation] = new = Constraint.of(relation)
        times = sp.Mul(*(size for axis, size in enumerate(g.shape) if axis not in axes))
        price = Expr.of(new.multipliers[0]).repeated(g.shape, axes) * (1 / (scale * times))
        known[old] = symmetric_part(price) if Fact.SYMMETRIC in old.facts else price
    return replace(dual, constraints=tuple(kept.values()), known=known)


def _parts(dual: Program, wholes: Iterable[Symbol]) -> list[Symbol]:
    """Those that are left of them, after any were split."""
    found = (part for x in wholes for part in dual.parts_of(x))
    return [part for part in found if part not in dual.known]


def _eliminated(dual: Program, v: Symbol, *, only_quadratic: bool) -> Program:
    near = replace(
        dual, constraints=tuple(c for c in dual.constraints if v in c.relation.variables)
    )
    around = (h for e in near.expressions for h in functions_in(e) if v in h.symbols)
    if only_quadratic and any(h.function not in QUADRATIC for h in around):
        return dual
    equations = (c for c in near.constraints if c.relation.cone == "=")
    for c in sorted(equations, key=lambda c: len(c.relation.variables) > 1):
        (x,), value = c.multipliers, solved(c.relation.g[0], v)
        if value is None or (Fact.SYMMETRIC in x.facts) != (Fact.SYMMETRIC in v.facts):
            continue
        try:
            back = solved(gradient(near.lagrangian, v), x)
        except NotSmooth:
            return dual
        if back is not None:
            return _without(dual, c, back).with_values({v: value})
    return dual


def _eliminated_behind(dual: Program, v: Symbol, x: Expr, P: Expr) -> Program:
    """K(v − α∘y) = 0 leaves v open, but only by what vᵀKv does not see. So v = α∘y will do."""
    for c in dual.constraints:
        if c.multipliers[0] == x.head and P.head is not None and v in c.relation.variables:
            inside = without_factor(c.relation.g[0], P.head, 0)
            if inside is not None and (value := solved(inside, v)) is not None:
                return _without(dual, c, Expr.of(v)).with_values({v: value})
    return dual


def _without_free_features(dual: Program) -> Program:
    """A free vector as long as the features would keep the dual from being in K."""
    lengths = {Phi.shape[1] for Phi in dual.objective.symbols if Phi.gram}
    bound = {v for c in dual.constraints for v in c.relation.variables}
    for v in (v for v in dual.variables if v not in bound and lengths & set(v.shape)):
        functions = {h.function for h in functions_in(dual.objective) if v in h.symbols}
        if functions == {"square"} and (best := solved(gradient(dual.objective, v), v)) is not None:
            dual = dual.with_values({v: best})
    return dual


def _without(dual: Program, equation: Constraint, back: Expr) -> Program:
    rest = tuple(c for c in dual.constraints if c is not equation)
    return replace(dual, constraints=rest, known={**dual.known, equation.multipliers[0]: back})


def _scale(g: Expr, cone: str) -> sp.Rational:
    """The number that all the variables share. An equation is turned to begin with a plus."""
    numbers = [a.as_coeff_Mul()[0] for a in g.variable_part.terms.values()] or [sp.S.One]
    size = abs(numbers[0]) if len(set(map(abs, numbers))) == 1 else sp.S.One
    return size if cone == "≤" else -size * sp.sign(numbers[0])
