"""Features that occur only through their Gram matrix: the dual in K, and f at a new point."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from tikhonov.symbols import (
    Alphabet,
    Applied,
    Expr,
    Program,
    Relation,
    Symbol,
    Tree,
    applied,
    at_most,
    functions_in,
    replaced,
    total_of,
    tree_of,
    trees,
    without_factor,
)

NEW_POINT = "a new point, or with a subscript, that of a row"


def with_gram_matrices(e: Expr) -> Expr:
    """‖Φᵀv‖² as vᵀKv."""

    def changed(summand: Expr) -> Expr:
        ((term, a),) = summand.terms.items()
        indices = [index for _, at in term for index in at]
        for factor in term:
            h, at = factor
            is_total = at and all(index >= e.rank and indices.count(index) == 1 for index in at)
            if not (is_total and isinstance(h, Applied) and h.function == "square"):
                continue
            if (form := _squared_length(h.arguments[0])) is not None:
                return Expr.sum([(tuple(f for f in term if f is not factor), a)], e.shape) * form
        return summand

    inside = replaced(e, lambda h: _again(h) if isinstance(h, Applied) else None)
    return total_of(map(changed, inside.summands()), e.shape)


def as_printed(relation: Relation) -> Relation:
    """‖Φᵀv‖ ≤ t as √(vᵀKv) ≤ t. A solver needs the features for that."""
    is_one_ball = relation.cone == "soc" and not relation.parts[0].shape
    if is_one_ball and (form := _squared_length(relation.parts[1])) is not None:
        return at_most(applied("power", form, setting=trees.HALF), relation.parts[0])
    return relation


def functions_at_a_new_point(primal: Program, dual: Program, alphabet: Alphabet) -> Iterator[Tree]:
    """f(x) = Σ vᵢ K(xᵢ, x) + b, wherever the primal has Φw with w = Φᵀv, or has Kv."""
    data = sorted({s for e in primal.expressions for s in e.symbols}, key=lambda s: s.key)
    grams = {Phi.gram: Phi for Phi in alphabet.names if getattr(Phi, "gram", None)}
    point = None
    for A, w in product(data, primal.variables):
        K = A.gram or (A if A in grams else None)
        if K is None or not _acts_on(A, w, primal):
            continue
        value = dual.resolved(Expr.of(w))
        if (v := without_factor(value, A, 1) if A.gram else value) is None:
            continue
        point = point or trees.name(
            alphabet.abbreviate(Symbol("", K.shape[:1]), "x z u", lambda: (NEW_POINT,))
        )
        f = trees.name(alphabet.abbreviate(Symbol(""), "f g h"))
        kernel = Tree("apply", (trees.name(K), Tree("entry", (point,)), point))
        weights = tree_of(v) if v.rank == 1 else Tree("row", (tree_of(v),))
        total = Tree("total", (Tree("times", (weights, kernel), v.shape[:1]),))
        b = tree_of(_intercept(A, w, primal))
        yield trees.compared(Tree("apply", (f, point)), "=", trees.added([total, b]))


def _again(h: Applied) -> Expr | None:
    arguments = [with_gram_matrices(u) for u in h.arguments]
    if arguments == list(h.arguments):
        return None
    return applied(h.function, *arguments, setting=h.setting, bends=h.bends)


def _squared_length(u: Expr) -> Expr | None:
    for Phi, turned in product((s for s in u.symbols if s.gram), (u, u.T)):
        if (v := without_factor(turned, Phi, 1)) is not None:
            return applied("quad_form", v, Phi.gram)
    return None


def _terms_with(A: Symbol, w: Symbol, e: Expr) -> Iterator[tuple[tuple[object, ...], Any]]:
    """What multiplies Aw, in each term that has it."""
    for term, a in e.terms.items():
        pair = [at for head, at in term if head in (A, w)]
        if len(pair) == 2 and {A, w} <= {head for head, _ in term} and set(pair[0]) & set(pair[1]):
            yield tuple(factor for factor in term if factor[0] not in (A, w)), a


def _everywhere(primal: Program) -> list[Expr]:
    outer = [primal.objective, *(g for c in primal.constraints for g in c.relation.g)]
    return outer + [u for e in outer for h in functions_in(e) for u in h.arguments]


def _acts_on(A: Symbol, w: Symbol, primal: Program) -> bool:
    return any(True for e in _everywhere(primal) for _ in _terms_with(A, w, e))


def _intercept(A: Symbol, w: Symbol, primal: Program) -> Expr:
    """A variable that is added to Aw, alike wherever that stands."""
    places = [
        (e, rest, a) for e in _everywhere(primal) if e.shape for rest, a in _terms_with(A, w, e)
    ]
    for b in (b for b in primal.variables if len(b.shape) == len(w.shape) - 1):
        multiples = {_multiple(b, rest, e) / a for e, rest, a in places}
        if len(multiples) == 1 and multiples != {0}:
            return Expr.of(b).scaled(multiples.pop())
    return Expr.of(0)


def _multiple(b: Symbol, rest: tuple[object, ...], e: Expr) -> Any:
    """The coefficient in e of b times these other factors."""
    with_b = ((term, c) for term, c in e.terms.items() if b in dict(term))
    return sum(c for term, c in with_b if tuple(f for f in term if f[0] != b) == rest)
