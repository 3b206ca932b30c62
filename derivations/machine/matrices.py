"""Matrix algebra for every n.

SymPy differentiates matrix expressions of symbolic size, but seldom sees that two are equal.
`simplify` multiplies an expression out into words, which are products of matrix symbols, and
applies what is `given`, such as {Phi * Phi.T: K}. Every move is valid at every size, so a
difference that cancels is a proof. A scalar is a sum of multiples of traces.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import sympy as sp
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction

from derivations.machine.page import StepFailed, require

Word = tuple[Any, ...]
Terms = list[tuple[Word, Any]]  # each word with its coefficient
Rules = dict[Word, Terms]
Given = Mapping[Any, Any]


class Symmetric(sp.MatrixSymbol):  # type: ignore[misc]
    def _eval_transpose(self) -> Any:
        return self


def dot(a: Any, b: Any) -> Any:
    """⟨a, b⟩, the sum of the products of the entries."""
    return sp.Trace(a.T * b)


def simplify(expression: Any, given: Given | None = None) -> Any:
    """The normal form. Each key of `given` is a product that its value is to replace."""
    terms = _collect(_rewritten(expression, _rules(given or {})))
    if not isinstance(expression, sp.MatrixExpr):
        return sp.Add(*(a * sp.Trace(_product(word)) if word else a for word, a in terms))
    parts = [a * (_product(word) if word else sp.Identity(expression.rows)) for word, a in terms]
    return sum(parts[1:], parts[0]) if parts else sp.ZeroMatrix(*expression.shape)


def same(left: Any, right: Any, given: Given | None = None) -> None:
    """Prove left = right at every size. 0 stands for a zero of any shape."""
    rest = simplify(left if right == 0 else left - right, given)
    require(rest == 0 or isinstance(rest, sp.ZeroMatrix), f"the two sides differ by {rest}")


def substitute(expression: Any, values: Mapping[Any, Any]) -> Any:
    return expression.xreplace({symbol: sp.sympify(value) for symbol, value in values.items()})


@cache
def gradient(scalar: Any, variable: Any) -> Any:
    """SymPy's derivative of a scalar by a number, a vector or a matrix."""
    terms = _collect(_rewritten(scalar, {}))
    if not isinstance(variable, sp.MatrixSymbol):
        return simplify(sp.Add(*(a.diff(variable) * _trace(word) for word, a in terms)))
    parts = [a * _trace(word).diff(variable) for word, a in terms if _trace(word).has(variable)]
    return simplify(sum(parts, sp.ZeroMatrix(*variable.shape)))


@cache
def solve(equation: Any, unknown: Any) -> Any:
    """A root of `equation` = 0, which must read F (a · unknown + rest) for some product F.

    It is the only root if there is no F.
    """
    terms = _collect(_rewritten(equation, {}))
    found = [(word, a) for word, a in terms if any(letter.has(unknown) for letter in word)]
    require(len(found) == 1 and found[0][0][-1] == unknown, f"cannot solve {equation} = 0")
    factor, scale = found[0][0][:-1], found[0][1]
    shared = all(len(word) > len(factor) and word[: len(factor)] == factor for word, _ in terms)
    require(shared, f"cannot solve {equation} = 0")
    root = sp.ZeroMatrix(*unknown.shape)
    for word, a in terms:
        if word != found[0][0]:
            root -= a / scale * _product(word[len(factor) :])
    same(substitute(equation, {unknown: root}), 0)
    return simplify(root)


def entry(vector: Any, entries: Mapping[Any, Any]) -> Any:
    """Row i of a vector, given the name of row i of each product in it."""
    names = {_words(product)[0][0]: name for product, name in entries.items()}
    return sp.Add(*(a * names[word] for word, a in _collect(_rewritten(vector, {}))))


def evaluate(expression: Any, values: Mapping[Any, Any]) -> Any:
    """The value at NumPy arrays, of floats or of SymPy's exact numbers and symbols."""
    if expression in values:
        return values[expression]
    if isinstance(expression, ElementwiseApplyFunction):
        function, argument = expression.function, evaluate(expression.expr, values)
        return np.vectorize(function, otypes=[argument.dtype])(argument)
    if expression.is_Number:
        return expression
    parts = [evaluate(part, values) for part in expression.args]
    match expression:
        case sp.Identity():
            return np.eye(parts[0], dtype=int)
        case sp.Transpose():
            return parts[0].T
        case sp.Trace():
            return np.trace(parts[0])
        case sp.MatPow():
            return np.linalg.matrix_power(parts[0], int(parts[1]))
        case sp.Pow():
            return parts[0] ** parts[1]
        case sp.Add():
            return sum(parts[1:], parts[0])
        case sp.Mul():
            product = parts[0]
            for part in parts[1:]:
                product = np.dot(product, part)
            return product
    raise StepFailed(f"{expression} has no value")


def _words(matrix: Any) -> Terms:
    match matrix:
        case sp.ZeroMatrix():
            return []
        case sp.Identity():
            return [((), sp.S.One)]
        case sp.MatrixSymbol() | ElementwiseApplyFunction():
            return [((matrix,), sp.S.One)]
        case sp.Transpose():
            return _transposed(_words(matrix.arg))
        case sp.MatAdd():
            return [term for part in matrix.args for term in _words(part)]
        case sp.MatMul():
            return _multiplied(map(_words, matrix.args))
        case sp.MatPow() if matrix.exp.is_Integer and matrix.exp > 0:
            return _multiplied([_words(matrix.base)] * int(matrix.exp))
    require(not matrix.has(sp.MatrixExpr), f"{matrix} is not a polynomial in matrices")
    return [((), matrix)]


def _multiplied(factors: Iterable[Terms]) -> Terms:
    product: Terms = [((), sp.S.One)]
    for factor in factors:
        product = [(u + v, a * b) for u, a in product for v, b in factor]
    return product


def _transposed(terms: Terms) -> Terms:
    return [(tuple(_flip(letter) for letter in reversed(word)), a) for word, a in terms]


def _flip(letter: Any) -> Any:
    if isinstance(letter, sp.Transpose):
        return letter.arg
    return letter if isinstance(letter, Symmetric) else sp.Transpose(letter)


def _product(word: Word) -> Any:
    return word[0] if len(word) == 1 else sp.MatMul(*word)


def _trace(word: Word) -> Any:
    return sp.Trace(_product(word)) if word else sp.S.One


def _rules(given: Given) -> Rules:
    rules: Rules = {}
    for product, value in given.items():
        left, right = _words(product), _words(sp.sympify(value))
        require(len(left) == 1 and left[0][1] == 1, f"{product} is not a bare product")
        rules[_transposed(left)[0][0]] = _transposed(right)
        rules[left[0][0]] = right
    return rules


def _rewrite_once(word: Word, rules: Rules) -> Terms | None:
    for old, new in rules.items():
        for start in range(len(word) - len(old) + 1):
            if word[start : start + len(old)] == old:
                return [(word[:start] + v + word[start + len(old) :], a) for v, a in new if a != 0]
    return None


def _reduced(terms: Terms, rules: Rules) -> Terms:
    result: Terms = []
    for word, a in terms:
        new = _rewrite_once(word, rules)
        result += [(word, a)] if new is None else _reduced([(v, a * b) for v, b in new], rules)
    return result


def _reduced_trace(word: Word, a: Any, size: Any, rules: Rules) -> Terms:
    """A trace is the same for every rotation of its word, and for their transposes."""
    if not word:
        return [((), a * size)]
    turns = [word[i:] + word[:i] for i in range(len(word))]
    for turn in turns:
        new = _rewrite_once(turn, rules)
        if new is not None:
            return [term for v, b in new for term in _reduced_trace(v, a * b, turn[0].rows, rules)]
    turns += [v for v, _ in _transposed([(turn, a) for turn in turns])]
    return [(min(turns, key=lambda turn: (turn[0].rows != 1, _spelling(turn))), a)]


def _spelling(word: Word) -> list[tuple[bool, str]]:
    bare = [letter.arg if isinstance(letter, sp.Transpose) else letter for letter in word]
    return [(u is v, getattr(u, "name", None) or str(u)) for u, v in zip(bare, word, strict=True)]


def _rewritten(expression: Any, rules: Rules) -> Terms:
    if isinstance(expression, sp.MatrixExpr):
        return _reduced(_words(expression), rules)
    if isinstance(expression, sp.Trace):
        size, terms = expression.arg.rows, _words(expression.arg)
        return [term for word, a in terms for term in _reduced_trace(word, a, size, rules)]
    if isinstance(expression, sp.Add):
        return [term for part in expression.args for term in _rewritten(part, rules)]
    if isinstance(expression, sp.Mul) and sum(part.has(sp.Trace) for part in expression.args) == 1:
        return _multiplied(_rewritten(part, rules) for part in expression.args)
    return _words(expression)


def _collect(terms: Terms) -> Terms:
    sums: dict[Word, Any] = defaultdict(lambda: sp.S.Zero)
    for word, a in terms:
        sums[word] += a
    cancelled = [(word, a if a.is_Number else sp.cancel(a)) for word, a in sums.items()]
    return [(word, a) for word, a in cancelled if a != 0]
