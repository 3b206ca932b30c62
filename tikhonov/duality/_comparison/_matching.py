"""The change of variables that brings the derived dual nearest to a user's.

Each derived variable becomes a multiple of something that one of the user's gives, and that gives
that one back. So the derived dual, in the user's variables, is the same problem still.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import sympy as sp

from tikhonov.duality._comparison._canonical import is_a_quotient
from tikhonov.duality._comparison._forms import Dual
from tikhonov.symbols import (
    Expr,
    Fact,
    Symbol,
    divided,
    functions_in,
    is_nonzero,
    solved,
)

# At each step, so many partial changes are kept for their fit, and so many for being plain.
BEAM, PLAINEST = 3, 2

Change = dict[Symbol, Expr]


def have_like_variables(one: Dual, other: Dual) -> bool:
    return Counter(map(_kind, one.variables)) == Counter(map(_kind, other.variables))


def nearest_changes(derived: Dual, theirs: Dual) -> list[tuple[int, Change]]:
    """Each with how far it is from a mere renaming. The two must have like variables."""
    beam: list[tuple[int, Change]] = [(0, {})]
    for v in derived.variables:
        ranked = []
        for strain, change in beam:
            taken = {u for e in change.values() for u in e.variables}
            ours = derived.within({*change, v}).with_values(change)
            for u in (u for u in theirs.variables if u not in taken and _kind(u) == _kind(v)):
                target = theirs.within({*taken, u})
                for more, value in _candidates(v, _bases(v, u, derived, theirs), ours, target):
                    misfit = _misfit(ours.with_values({v: value}), target)
                    ranked.append(((misfit, strain + more), change | {v: value}))
        ranked.sort(key=lambda pair: pair[0])
        plainest = sorted(ranked, key=lambda pair: pair[0][::-1])[:PLAINEST]
        kept = [*ranked[:BEAM], *(each for each in plainest if each not in ranked[:BEAM])]
        beam = [(strain, change) for (_, strain), change in kept]
    return beam


def _kind(v: Symbol) -> tuple[Any, ...]:
    return Fact.SYMMETRIC in v.facts, *sorted(map(sp.srepr, v.shape))


def _candidates(
    v: Symbol, bases: list[Expr], ours: Dual, target: Dual
) -> Iterator[tuple[int, Expr]]:
    for place, base in enumerate(bases):
        (u,) = base.variables
        scales = [sp.S.One, -sp.S.One, *_scales(ours.with_values({v: base}), target, u)]
        for scale in dict.fromkeys(scales):
            if is_a_quotient(scale) and is_nonzero(Expr.of(scale)):
                yield bool(place) + (abs(scale) != 1), base.scaled(scale)


def _bases(v: Symbol, u: Symbol, derived: Dual, theirs: Dual) -> list[Expr]:
    """u; u times labels or weights; and what the user bounds, or applies a function to."""
    found = [plain := Expr.of(u)]
    if Fact.SYMMETRIC not in u.facts:
        data = {s for d in (derived, theirs) for e in d.program.expressions for s in e.symbols}
        for s in sorted(data, key=lambda s: s.key):
            if s.shape == u.shape and Fact.NONZERO in s.facts and not s.is_variable:
                found += [plain * s, divided(plain, s)]
        found += [r.g[0] for r in theirs.relations if r.cone == "≤"]
        found += [h.arguments[0] for h in functions_in(theirs.objective)]
    own = (e for e in dict.fromkeys(found) if e.variables == {u} and e.shape == u.shape)
    invertible = [e for e in own if _gives_back(e, u)]
    turned = dict.fromkeys(each for e in invertible for each in (e, e.T))
    return [e for e in turned if e.shape == v.shape]


def _gives_back(e: Expr, u: Symbol) -> bool:
    return not any(u in h.symbols for h in functions_in(e)) and solved(e, u) is not None


def _scales(ours: Dual, target: Dual, u: Symbol) -> Iterator[Any]:
    """Those of u that make a term, or the ratio of two in a constraint, the user's."""
    for term, a in ours.value.terms.items():
        degree = sum(u in head.symbols for head, _ in term)
        if term in target.value.terms and degree in (1, 2):
            root = sp.root(target.value.terms[term] / a, degree)
            yield from (root, -root) if root.is_real else ()
    for mine in (parts[0] for _, parts in ours.rows):
        for other in (
            parts[0] for _, parts in target.rows if set(parts[0].terms) == set(mine.terms)
        ):
            ratios = {
                any(u in head.symbols for head, _ in term): other.terms[term] / a
                for term, a in mine.terms.items()
            }
            if len(ratios) == 2:
                yield sp.factor(ratios[True] / ratios[False])


def _misfit(ours: Dual, theirs: Dual) -> int:
    """The terms and constraints that differ, less those that agree."""

    def items(dual: Dual) -> set[Any]:
        return {*dual.value.terms.items(), *dual.rows}

    return len(items(ours) ^ items(theirs)) - len(items(ours) & items(theirs))
