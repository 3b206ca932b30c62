"""A dual, and the same dual with fewer variables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tikhonov.duality._comparison._canonical import always_holds, canonical, flat, multiple, pieces
from tikhonov.symbols import (
    Applied,
    Constraint,
    Expr,
    Fact,
    Program,
    Relation,
    Symbol,
    applied,
    inner,
    is_nonnegative,
    is_positive,
    magnitude,
    solved,
    substituted,
    total_of,
    weight_of,
)

# How many ways of eliminating are tried.
MOST_FORMS = 6


@dataclass(frozen=True, eq=False)
class Dual:
    """A maximum. `grams` has ΦΦᵀ for each K."""

    objective: Expr
    relations: tuple[Relation, ...]
    grams: dict[Any, Expr]
    eliminated: tuple[Symbol, ...] = ()

    @classmethod
    def of(cls, program: Program, grams: dict[Any, Expr]) -> "Dual":
        relations = (piece for c in program.constraints for piece in pieces(c.relation))
        return cls(program.objective.scaled(-program.sign), tuple(relations), grams)

    @property
    def program(self) -> Program:
        return Program(-1, self.objective, tuple(map(Constraint.of, self.relations)))

    @cached_property
    def variables(self) -> list[Symbol]:
        return self.program.variables

    @cached_property
    def value(self) -> Expr:
        return flat(self.objective, self.grams)

    @cached_property
    def rows(self) -> dict[Any, Relation]:
        """By their canonical forms."""
        pairs = ((canonical(relation, self.grams), relation) for relation in self.relations)
        return {key: relation for key, relation in pairs if key}

    def with_values(self, change: Mapping[Symbol, Expr]) -> "Dual":
        relations = (r.mapped(lambda e: substituted(e, change)) for r in self.relations)
        objective = substituted(self.objective, change)
        return replace(self, objective=objective, relations=tuple(relations))

    def within(self, variables: set[Symbol]) -> "Dual":
        """The part of it that has no other variables."""
        objective = self.value.part(lambda term: term.variables <= variables)
        relations = tuple(r for r in self.relations if r.variables <= variables)
        return replace(self, objective=objective, relations=relations)


def forms(dual: Dual) -> list[Dual]:
    """It, and what is left once no variable can be eliminated."""
    found, seen = [dual], {frozenset(dual.variables)}
    for form in found:
        for smaller in _with_one_fewer(form):
            if (left := frozenset(smaller.variables)) not in seen and len(found) < MOST_FORMS**2:
                seen.add(left)
                found.append(smaller)
    fewest = min(len(form.variables) for form in found)
    return [dual, *[form for form in found[1:] if len(form.variables) == fewest][:MOST_FORMS]]


def _with_one_fewer(dual: Dual) -> Iterator[Dual]:
    def without(v: Symbol, value: Expr, spent: list[Relation]) -> Dual:
        rest = tuple(r for r in dual.relations if r not in spent)
        return replace(dual, relations=rest, eliminated=(*dual.eliminated, v)).with_values(
            {v: value}
        )

    for v in dual.variables[::-1]:
        around = [r for r in dual.relations if v in r.variables]
        for equation in (r for r in around if r.cone == "="):
            value = solved(equation.g[0], v)
            if value is not None and (Fact.SYMMETRIC not in v.facts or value == value.T):
                yield without(v, value, [equation])
        if (least := _least(v, around, dual.objective)) is not None:
            yield without(v, least, around)
        minus = Symbol("", v.shape, v.facts, is_variable=True)
        turned = replace(dual, relations=tuple(around)).with_values({v: -Expr.of(minus)})
        if (least := _least(minus, list(turned.relations), turned.objective)) is not None:
            yield without(v, -least, around)
        if (nearest := _with_the_nearest(v, around, dual.objective)) is not None:
            rest = tuple(r for r in dual.relations if r not in around)
            yield replace(dual, objective=nearest, relations=rest, eliminated=(*dual.eliminated, v))


def _with_the_nearest(v: Symbol, bounds: list[Relation], objective: Expr) -> Expr | None:
    """If v stands only in |v| ≤ t and in −a‖u − v‖², then at its best that is −a‖(|u| − t)₊‖²."""
    squares = [h for h in objective.heads if v in h.symbols]
    if len(bounds) != 2 or len(squares) != 1 or any(r.cone != "≤" for r in bounds):
        return None
    (h,), (g,), (other,) = squares, *(r.g for r in bounds)
    if not isinstance(h, Applied) or h.function != "square" or not h.shape == g.shape == v.shape:
        return None
    (inside,), weight = h.arguments, weight_of(h, objective)
    u = inside.part(lambda e: v not in e.symbols)
    slopes = [multiple(e, Expr.of(v)) for e in (inside - u, (g - other) * 0.5)]
    t = (g + other) * 0.5
    if None in slopes or t.variables or weight.variables or Fact.SYMMETRIC in v.facts:
        return None
    ratio = magnitude(slopes[0] / slopes[1])
    if not (ratio and is_nonnegative(t) and is_nonnegative(-weight)):
        return None
    beyond = applied("maximum", applied("abs", u) - t.scaled(ratio), 0, bends=(1, 0))
    return objective + inner(weight, applied("square", beyond, bends=(1,)) - h)


def _least(t: Symbol, bounds: list[Relation], objective: Expr) -> Expr | None:
    """The largest of its lower bounds, if it has no other constraint, and less of it is better."""
    lows = [solved(r.g[0], t) for r in bounds if r.cone == "≤" and r.g[0].shape == t.shape]
    known = [low for low in lows if low is not None]
    if not bounds or len(known) < len(bounds) or Fact.SYMMETRIC in t.facts:
        return None
    if not all(is_positive(weight_of(t, r.g[0].summed_to())) for r in bounds):
        return None
    is_a_size, cost = any(map(always_holds, known)), -objective.part(lambda e: t in e.symbols)
    powers = [t, *(applied("square", t).heads if is_a_size else ())]
    weights = [weight_of(power, cost) for power in powers]
    is_rising = all(not w or (is_positive(w) and not w.variables) for w in weights)
    if not (cost and is_rising and cost == total_of(map(inner, weights, powers))):
        return None
    known = [
        low for low in known if low or not any(always_holds(other) for other in known if other)
    ]
    return known[0] if len(known) == 1 else applied("maximum", *known)
