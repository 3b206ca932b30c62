"""Substituting, differentiating and solving."""

from collections.abc import Callable, Iterator, Mapping

from tikhonov.symbols._algebra._expression import Expr, contracted, inner, sizes_in, total_of
from tikhonov.symbols._algebra._factors import Coefficient, Fact, Head, Identity, Symbol, Term
from tikhonov.symbols._algebra._functions import Applied, applied, divided
from tikhonov.symbols._algebra._signs import is_nonzero


class NotSmooth(Exception):
    """A function on the way has no gradient that we know."""


def rewritten(e: Expr, rule: Callable[[Head], Expr | None]) -> Expr:
    """With each head for which `rule` gives an expression, from the inside out."""

    def replacement(head: Head) -> Expr | None:
        if isinstance(head, Applied):
            arguments = [rewritten(each, rule) for each in head.arguments]
            if any(new is not old for new, old in zip(arguments, head.arguments, strict=True)):
                again = (
                    divided(1, *arguments)
                    if head.function == "reciprocal"
                    else applied(head.function, *arguments, setting=head.setting, bends=head.bends)
                )
                return replaced(again, rule)
        return rule(head)

    return replaced(e, replacement)


def replaced(e: Expr, rule: Callable[[Head], Expr | None]) -> Expr:
    """Likewise, but not inside functions."""
    new = {head: found for head in e.heads if (found := rule(head)) is not None}
    if not new:
        return e

    def changed(term: Term, a: Coefficient) -> Expr:
        if not any(head in new for head, _ in term):
            return Expr(e.shape, {term: a})
        operands = [(new[head] if head in new else Expr.of(head), at) for head, at in term]
        return contracted(operands, range(e.rank), e.shape).scaled(a)

    return total_of((changed(*pair) for pair in e.terms.items()), e.shape)


def substituted(e: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """No value may hold a symbol that is to be replaced."""
    if e.symbols.isdisjoint(values):
        return e
    return rewritten(e, lambda head: values.get(head) if isinstance(head, Symbol) else None)


def functions_in(e: Expr) -> Iterator[Applied]:
    """Each before those inside it."""
    for head in e.heads:
        if isinstance(head, Applied):
            yield head
            for argument in head.arguments:
                yield from functions_in(argument)


def weight_of(head: Head, scalar: Expr) -> Expr:
    """The derivative by a head, where it stands outside any function."""
    found = (weight for other, weight in _weights(scalar, lambda other: other == head))
    return total_of(found, head.shape)


def gradient(scalar: Expr, x: Symbol) -> Expr:
    """Along the directions in which x can move."""
    slope = _pulled_back(scalar, Expr.of(1), x)
    return symmetric_part(slope) if Fact.SYMMETRIC in x.facts else slope


def symmetric_part(M: Expr) -> Expr:
    return (M + M.T) * 0.5


def solved(equation: Expr, x: Symbol) -> Expr | None:
    """The only x that makes the equation zero, if it holds x just times numbers that are not."""
    own = equation.part(lambda term: x in term.symbols)
    if not own or equation.rank != len(x.shape):
        return None
    bare = x, tuple(range(equation.rank))
    for with_x, whole in ((own, equation), (own.T, equation.T)):
        if all(term.count(bare) == 1 for term in with_x.terms):
            rests = ((tuple(f for f in t if f != bare), a) for t, a in with_x.terms.items())
            divisor = Expr.sum(rests, x.shape)
            if not divisor.variables and is_nonzero(divisor):
                value = divided(with_x - whole, divisor)
                return value.variable_part + (value - value.variable_part)  # in this order
    return None


def _weights(
    e: Expr, is_wanted: Callable[[Head], bool], weight: Expr | None = None
) -> Iterator[tuple[Head, Expr]]:
    """For each place where a wanted head stands, what multiplies it in ⟨weight, e⟩."""
    for term, a in e.terms.items():
        for k, (head, at) in enumerate(term):
            if is_wanted(head):
                rest = [(Expr.of(other), indices) for other, indices in term[:k] + term[k + 1 :]]
                if weight is not None:
                    rest.append((weight, tuple(range(e.rank))))
                if len(set(at)) < len(at):  # on a diagonal
                    unused = max(sizes_in(term)) + e.rank + 1
                    rest.append((Expr.of(Identity(head.shape[0])), (at[0], unused)))
                    at = at[0], unused
                yield head, contracted(rest, at, head.shape) * a


def _pulled_back(e: Expr, weight: Expr, x: Symbol) -> Expr:
    parts = []
    for head, own in _weights(e, lambda head: x in head.symbols, weight):
        if not isinstance(head, Applied):
            parts.append(own)
            continue
        for k, argument in enumerate(head.arguments):
            if x in argument.symbols:
                parts.append(_pulled_back(argument, own * _derivative(head, k), x))
    return total_of(parts, x.shape)


def _derivative(head: Applied, k: int) -> Expr:
    u, t = head.arguments[0], head.arguments[-1]
    match head.function, k:
        case "square", 0:
            return 2 * u
        case "square_over", 0:
            return 2 * divided(u, t)
        case "quad_form", 0:
            return 2 * (t @ u)
        case "exp", 0:
            return Expr.of(head)
        case "log", 0:
            return divided(1, u)
        case "xlogx", 0:
            return applied("log", u) + 1
        case "rel_entr", 0:
            return applied("log", divided(u, t)) + 1
        case "rel_entr", 1:
            return -divided(u, t)
        case "power", 0:
            return applied("power", u, setting=head.setting - 1).scaled(head.setting)
        case "log_det", 0:
            return applied("inverse", u)
    raise NotSmooth(head.function)


def expanded(e: Expr) -> Expr:
    """With squares and quadratic forms multiplied out."""

    def product(head: Head) -> Expr | None:
        if isinstance(head, Applied) and head.function in ("square", "quad_form"):
            u, P = head.arguments[0], head.arguments[-1]
            return u * u if head.function == "square" else inner(u, P @ u)
        return None

    return rewritten(e, product)


def without_factor(e: Expr, A: Head, side: int) -> Expr | None:
    """v, if e is Av (with `side` 0) or Aᵀv (with `side` 1)."""
    rests = []
    for term, a in e.terms.items():
        outermost = [(head, at) for head, at in term if 0 in at]
        if not e.rank or [head for head, _ in outermost] != [A]:
            return None
        at = outermost[0][1]
        if max(at) < e.rank or (at[side] != 0 and Fact.SYMMETRIC not in A.facts):
            return None
        others = [(Expr.of(head), indices) for head, indices in term if 0 not in indices]
        rests.append(
            contracted(others, (max(at), 1)[: e.rank], (A.shape[1 - side], *e.shape[1:])) * a
        )
    return total_of(rests) if rests else None
