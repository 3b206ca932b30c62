"""What the declarations prove of an expression's sign, for all values."""

from itertools import product

import sympy as sp

from tikhonov.symbols._algebra._expression import Expr
from tikhonov.symbols._algebra._factors import (
    Coefficient,
    Fact,
    Factor,
    Identity,
    Term,
    over_its_range,
)


def is_nonnegative(e: Expr) -> bool:
    """A term of labels is at least −1 times its size, as in 1 − Y and 1 + y."""
    least = e.terms.get((), 0)
    for term, a in e.terms.items():
        if not term or _is(term, a, Fact.NONNEGATIVE):
            continue
        sizes = [size for size in (a, -a) if _is((), size, Fact.NONNEGATIVE)]
        if not sizes or not all(_is_a_label(factor, e.rank) for factor in term):
            return False
        least -= sizes[0]
    return _is((), sp.factor(least), Fact.NONNEGATIVE)


def is_positive(e: Expr) -> bool:
    terms = e.terms.items()
    has_none_below = all(_is(term, a, Fact.NONNEGATIVE) for term, a in terms)
    return has_none_below and any(_is(term, a, Fact.POSITIVE) for term, a in terms)


def magnitude(a: Coefficient) -> Coefficient | None:
    """|a|, if it is known to be positive or known to be negative."""
    return next((size for size in (a, -a) if _is((), size, Fact.POSITIVE)), None)


def is_nonzero(e: Expr) -> bool:
    """In every entry."""
    if len(e.terms) != 1:
        return is_positive(e) or is_positive(-e)
    ((term, a),) = e.terms.items()
    is_entrywise = all(index < e.rank for _, indices in term for index in indices)
    has_sign = magnitude(a) is not None
    is_nowhere_zero = is_entrywise and all(Fact.NONZERO in head.facts for head, _ in term)
    return (has_sign and is_nowhere_zero) or is_positive(e) or is_positive(-e)


def is_semidefinite(P: Expr) -> bool:
    return all(
        _is((), a, Fact.NONNEGATIVE) and _is_gram(list(term), 0, 1) for term, a in P.terms.items()
    )


def is_definite(P: Expr) -> bool:
    def is_invertible(term: Term, a: Coefficient) -> bool:
        core = [head for head, at in term if at == (0, 1) and Fact.DEFINITE in head.facts]
        scales = [head for head, at in term if at in ((0,), (1,)) and Fact.NONZERO in head.facts]
        return _is((), a, Fact.POSITIVE) and len(core) == 1 and len(scales) == len(term) - 1

    return is_semidefinite(P) and any(is_invertible(*pair) for pair in P.terms.items())


def _is_gram(factors: list[Factor], i: int, j: int) -> bool:
    """Whether a matrix with the indices i and j is AᵀMA, with M semidefinite."""
    across = [head for head, at in factors if set(at) == {i, j}]
    if i == j or any(isinstance(head, Identity) for head in across):
        return all(Fact.NONNEGATIVE in head.facts for head, _ in factors)
    if len(across) == len(factors):
        return all(Fact.SEMIDEFINITE in head.facts for head in across)
    at_i, at_j = ([f for f in factors if index in f[1]] for index in (i, j))
    for left, right in product(at_i, at_j):
        rest = [f for f in factors if f is not left and f is not right]
        if left is right or left[0] != right[0]:
            continue
        if len(left[1]) == 1:
            return _is_gram(rest, i, j)
        is_alike = left[1].index(i) == right[1].index(j) or Fact.SYMMETRIC in left[0].facts
        if is_alike and len(at_i) == len(at_j) == 1 and len(left[1]) == len(set(left[1])) == 2:
            return _is_gram(rest, sum(left[1]) - i, sum(right[1]) - j)
    return False


def _is_a_label(factor: Factor, rank: int) -> bool:
    head, indices = factor
    is_at_most_one = Fact.SIGNS in head.facts or Fact.ONE_HOT in head.facts
    return is_at_most_one and all(index < rank for index in indices)


def _is(term: Term, a: Coefficient, fact: Fact) -> bool:
    a = over_its_range(a)
    has_sign = a.is_positive if fact == Fact.POSITIVE else a.is_nonnegative
    return bool(has_sign) and all(fact in head.facts for head, _ in term)
