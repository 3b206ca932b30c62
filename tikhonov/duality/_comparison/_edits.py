"""What must change in a user's dual, for it to be the derived one in the same variables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from tikhonov.duality._comparison._canonical import (
    Canonical,
    always_holds,
    canonical,
    domain,
    flat,
    multiple,
)
from tikhonov.duality._comparison._forms import Dual
from tikhonov.symbols import Expr, Relation, total_of


class Terms(NamedTuple):
    """Of the objective. Either may be nothing."""

    theirs: Expr
    right: Expr


class Rows(NamedTuple):
    """Constraints. Either may be none."""

    theirs: tuple[Relation, ...]
    right: tuple[Relation, ...]


Edit = Terms | Rows


def edits(theirs: Dual, right: Dual) -> list[Edit]:
    """With none, they are one problem."""
    return [*_in_the_objective(theirs, right), *_in_the_constraints(theirs, right)]


def edited(dual: Dual, made: Iterable[Edit]) -> Dual:
    for edit in made:
        if isinstance(edit, Terms):
            dual = replace(dual, objective=dual.objective - edit.theirs + edit.right)
        else:
            kept = (relation for relation in dual.relations if relation not in edit.theirs)
            dual = replace(dual, relations=(*kept, *edit.right))
    return dual


def _in_the_objective(theirs: Dual, right: Dual) -> Iterator[Terms]:
    equations = [parts[0] for cone, parts in theirs.rows.keys() & right.rows if cone == "="]
    if not _reduced(theirs.value - right.value, sorted(equations, key=lambda g: g.key)):
        return
    if multiple(theirs.value, right.value) is not None:
        yield Terms(theirs.objective, right.objective)
        return
    nothing, grams = Expr.of(0), theirs.grams
    singles = [Terms(each, nothing) for each in theirs.objective.summands()]
    singles += [Terms(nothing, each) for each in right.objective.summands()]
    groups: list[tuple[set[object], Terms]] = []  # with the terms that they have, multiplied out
    for single in singles:
        terms: set[object] = set(flat(single.theirs + single.right, grams).terms)
        near = [group for group in groups if group[0] & terms]
        groups = [group for group in groups if not group[0] & terms]
        groups.append(
            (terms.union(*(own for own, _ in near)), _sum([*(t for _, t in near), single]))
        )
    differing = [each for _, each in groups if flat(each.theirs - each.right, grams)]
    yield from (_as_a_factor(each, grams) for each in differing if each.theirs and each.right)
    alone: dict[object, list[Terms]] = {}  # one may stand for another in the same variables
    for each in (each for each in differing if not (each.theirs and each.right)):
        alone.setdefault((each.theirs + each.right).variables, []).append(each)
    yield from map(_sum, alone.values())


def _as_a_factor(edit: Terms, grams: dict[Any, Expr]) -> Terms:
    """In the user's own notation, if a factor on one or two of their terms does the same."""
    change = flat(edit.right - edit.theirs, grams)
    for some in (total_of(c) for k in (1, 2) for c in combinations(edit.theirs.summands(), k)):
        if (a := multiple(change, flat(some, grams))) is not None:
            return Terms(some, some.scaled(1 + a))
    return edit


def _sum(parts: list[Terms]) -> Terms:
    return Terms(*map(total_of, zip(*parts, strict=True)))


def _reduced(e: Expr, equations: list[Expr]) -> Expr:
    """Less the multiples of scalar equations that take its terms away."""
    left = [g for g in equations if not g.shape]
    while left:
        g = left.pop()
        for term, a in list(g.variable_part.terms.items())[:1]:
            if a.is_nonzero:
                e, *left = (each - g.scaled(each.terms.get(term, 0) / a) for each in (e, *left))
    return e


def _in_the_constraints(theirs: Dual, right: Dual) -> Iterator[Rows]:
    domains = ({canonical(r, d.grams) for r in domain(d.value)} - {None} for d in (theirs, right))
    shared = (theirs.rows.keys() & right.rows) | set.intersection(*domains)
    bounds = [parts[0] for cone, parts in filter(None, shared) if cone == "≤"]

    def own(dual: Dual) -> dict[Canonical, Relation]:
        return {k: r for k, r in dual.rows.items() if k not in shared and not _follows(k, bounds)}

    extra, missing = own(theirs), own(right)
    for likeness in (_variable_terms, _variables, _cone_and_variables, _rank_of_an_equation):
        for key in list(extra):
            alike = [[k for k in keys if likeness(k) == likeness(key)] for keys in (extra, missing)]
            if key in extra and alike[1]:
                yield Rows(tuple(map(extra.pop, alike[0])), tuple(map(missing.pop, alike[1])))
    for keys, is_extra in ((extra, True), (missing, False)):
        together: dict[object, list[Relation]] = {}  # such as the two sides of one bound
        for key, relation in keys.items():
            together.setdefault(_variable_terms(key), []).append(relation)
        for each in map(tuple, together.values()):
            yield Rows(each, ()) if is_extra else Rows((), each)


def _follows(key: Canonical, bounds: list[Expr]) -> bool:
    """Whether it is at least the sum of one or two of the bounds, as α ≤ C is of α + β ≤ C."""
    cone, (g, *_) = key
    alike = [bound for bound in bounds if bound.shape == g.shape]
    rests = (g - total_of(some, g.shape) for k in (1, 2) for some in combinations(alike, k))
    return cone == "≤" and any(map(always_holds, rests))


def _variable_terms(key: Canonical) -> object:
    return key[1][0].rank, frozenset(key[1][0].variable_part.terms)


def _variables(key: Canonical) -> object:
    return key[1][0].rank, frozenset().union(*(part.variables for part in key[1]))


def _cone_and_variables(key: Canonical) -> object:
    return key[0], frozenset().union(*(part.variables for part in key[1]))


def _rank_of_an_equation(key: Canonical) -> object:
    return key[1][0].rank if key[0] == "=" else key
