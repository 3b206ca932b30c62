"""Statements about real numbers: written in SymPy, decided for all values by z3."""

import math
import operator
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from typing import Any

import sympy as sp
import z3

from derivations.machine.page import StepFailed, require

# z3 gives up after this much work. It counts steps, not seconds, so a busy machine decides the
# same statements; the hardest one here takes under a tenth of it.
EFFORT = 20_000_000

_RELATIONS = {
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
    sp.Le: operator.le,
    sp.Lt: operator.lt,
    sp.Ge: operator.ge,
    sp.Gt: operator.gt,
}
_CONNECTIVES: dict[Any, Callable[..., Any]] = {
    sp.And: z3.And,
    sp.Or: z3.Or,
    sp.Not: z3.Not,
    sp.Implies: z3.Implies,
    sp.Equivalent: lambda first, *rest: z3.And(*(first == other for other in rest)),
    sp.ITE: z3.If,
}

# A piecewise polynomial: each piece with the conditions under which it is the value.
Cases = list[tuple[list[Any], Any]]


class NotPolynomial(StepFailed):
    """z3 decides statements about piecewise polynomials only."""


def pos(t: Any) -> Any:
    return sp.Max(t, 0)


def indicator(condition: Any) -> Any:
    return sp.Piecewise((1, condition), (0, True))


def prove(claim: Any, given: Iterable[Any] = (), for_some: Iterable[Any] = ()) -> None:
    """Wherever `given` holds, `claim` does: for some value of the symbols in `for_some`."""
    given = list(given)
    require(example(*given) is not None, f"nothing satisfies {given}, so it proves nothing")
    witness = _model(given, z3.Not(_exists(for_some, claim)))
    require(witness is None, f"{claim} is false at {witness}")


def refute(claim: Any, given: Iterable[Any] = ()) -> None:
    """Somewhere `given` holds and `claim` does not."""
    require(example(*given, sp.Not(claim)) is not None, f"{claim} has no counterexample")


def example(*statements: Any) -> str | None:
    """Values at which all the statements hold, or None if there are none."""
    return _model(statements)


def identical(left: Any, right: Any) -> None:
    """An identity of calculus, by SymPy's simplification."""
    rest = sp.simplify(left - right)
    require(rest == 0, f"the two sides differ by {rest}")


def is_decidable(*expressions: Any) -> bool:
    try:
        for expression in expressions:
            _cases(expression)
    except NotPolynomial:
        return False
    return True


def _exists(symbols: Iterable[Any], claim: Any) -> Any:
    bound = [z3.Real(symbol.name) for symbol in symbols]
    return z3.Exists(bound, _formula(claim)) if bound else _formula(claim)


def _model(statements: Iterable[Any], *formulas: Any) -> str | None:
    # Both procedures are complete for real polynomials; the first takes quantifiers.
    decide = z3.Cond(z3.Probe("has-quantifiers"), z3.Tactic("nlqsat"), z3.Tactic("qfnra-nlsat"))
    solver = z3.Then("simplify", decide).solver()
    solver.set("rlimit", EFFORT)
    solver.add(*map(_formula, statements), *formulas)
    answer = solver.check()
    require(answer != z3.unknown, f"z3 could not decide it: {solver.reason_unknown()}")
    if answer == z3.unsat:
        return None
    model = solver.model()
    return ", ".join(sorted(f"{name} = {model[name]}" for name in model if name.arity() == 0))


@cache
def _formula(statement: Any) -> Any:
    if statement in (sp.true, sp.false):
        return z3.BoolVal(bool(statement))
    if statement.func in _CONNECTIVES:
        return _CONNECTIVES[statement.func](*map(_formula, statement.args))
    cases = _combined(_RELATIONS[statement.func], statement.args)
    return z3.Or(*(z3.And(*conditions, holds) for conditions, holds in cases))


def _combined(operation: Callable[..., Any], parts: Iterable[Any]) -> Cases:
    return [
        ([c for conditions, _ in choice for c in conditions], operation(*(v for _, v in choice)))
        for choice in product(*map(_cases, parts))
    ]


def _cases(expression: Any) -> Cases:
    parts = expression.args
    match expression:
        case sp.Symbol():
            return [([], z3.Real(expression.name))]
        case sp.Rational():
            return [([], z3.Q(expression.p, expression.q))]
        case sp.Add():
            return _combined(lambda *terms: sum(terms), parts)
        case sp.Mul():
            return _combined(lambda *factors: math.prod(factors), parts)
        case sp.Pow() if expression.exp.is_Integer and expression.exp > 0:
            return _combined(lambda base: math.prod([base] * int(expression.exp)), parts[:1])
        case sp.Abs():
            return _pieces([(parts[0], parts[0] >= 0), (-parts[0], sp.true)])
        case sp.Max():
            return _pieces((a, sp.And(*(a >= other for other in parts))) for a in parts)
        case sp.Min():
            return _pieces((a, sp.And(*(a <= other for other in parts))) for a in parts)
        case sp.Piecewise() if parts[-1].cond == sp.true:
            return _pieces(parts)
    raise NotPolynomial(f"{expression} is not a piecewise polynomial")


def _pieces(pieces: Iterable[Any]) -> Cases:
    """The first value whose condition holds."""
    cases: Cases = []
    earlier: list[Any] = []
    for value, condition in pieces:
        chosen = [*earlier, _formula(condition)]
        cases += [(chosen + conditions, piece) for conditions, piece in _cases(value)]
        earlier.append(z3.Not(chosen[-1]))
    return cases
