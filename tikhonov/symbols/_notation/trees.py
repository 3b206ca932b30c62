"""A formula in matrix notation. Text, LaTeX and Python are all written from this one tree."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from tikhonov.symbols._algebra._factors import Coefficient, Fact, Shape, Size, has_minus

# Past so many digits above or below the line, a fraction is written as a decimal.
FRACTION_DIGITS = 6

HALF, INFINITY = sp.S.Half, sp.oo


@dataclass(frozen=True, eq=False)
class Tree:
    """`op` is a function of the algebra, a cone, or one of those that this module makes."""

    op: str
    args: tuple["Tree", ...] = ()
    shape: Shape = ()
    setting: Any = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    def walk(self) -> Iterator["Tree"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def has_variables(self) -> bool:
        return any(t.op == "name" and getattr(t.setting, "is_variable", False) for t in self.walk())

    def is_number(self, value: Any) -> bool:
        return bool(self.op == "number" and self.setting == value)


def name(symbol: Any) -> Tree:
    return Tree("name", (), getattr(symbol, "shape", ()), symbol)


def number(value: Any) -> Tree:
    return Tree("number", setting=sp.Rational(value))


def entrywise(op: str, *args: Tree, setting: Any = None) -> Tree:
    return Tree(op, args, next((arg.shape for arg in args if arg.shape), ()), setting)


def added(parts: Iterable[Tree]) -> Tree:
    flat = [each for part in parts for each in (part.args if part.op == "add" else [part])]
    flat = [part for part in flat if not part.is_number(0)] or [number(0)]
    return flat[0] if len(flat) == 1 else entrywise("add", *flat)


def negated(tree: Tree) -> Tree:
    return tree.args[0] if tree.op == "neg" else entrywise("neg", tree)


def times(factors: Sequence[Tree]) -> Tree:
    """Entry by entry, with the scalars in front."""
    flat = [each for part in factors for each in (part.args if part.op == "times" else [part])]
    flat = sorted((f for f in flat if not f.is_number(1)), key=lambda f: f.rank) or [number(1)]
    return flat[0] if len(flat) == 1 else entrywise("times", *flat)


def scaled(a: Coefficient, body: Tree) -> Tree:
    ratio, rest = a.as_coeff_Mul(rational=True)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest) if factor != 1]
    powers.sort(key=lambda pair: (pair[0].is_Add, not pair[0].is_integer))
    above, below = list[Tree](), list[Tree]()
    for base, exponent in powers:
        if base.is_Add and has_minus(base):
            base, ratio = -base, ratio * (-1) ** exponent
        factor = (
            scalar(base)
            if abs(exponent) == 1
            else entrywise("power", scalar(base), setting=abs(exponent))
        )
        (above if exponent > 0 else below).append(factor)
    positive = _fraction(abs(ratio), above, below, body)
    return negated(positive) if ratio < 0 else positive


def _fraction(ratio: sp.Rational, above: list[Tree], below: list[Tree], body: Tree) -> Tree:
    is_decimal = ratio.q in (1, 5, 25) or ratio.q % 10 == 0 or ratio.q >= 16 or ratio.p > 1
    is_decimal &= set(sp.primefactors(ratio.q, limit=7)) <= {2, 5}
    if is_decimal or max(ratio.p, ratio.q) >= 10**FRACTION_DIGITS:
        p, q = ratio, 1
    else:
        p, q = ratio.p, ratio.q
    top, bottom = times([number(p), *above]), times([number(q), *below])
    if body.op == "over" and body.args[0].is_number(1):
        return entrywise("over", top, times([bottom, body.args[1]]))
    if bottom.is_number(1):
        return times([top, body])
    return Tree("scaled", (top, bottom, body), body.shape)


def scalar(a: Coefficient) -> Tree:
    """Of a SymPy expression."""
    a = sp.S(a)
    if a.is_Symbol:
        return name(a)
    if a.is_Add:
        terms = sorted(a.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        return added(map(scalar, terms))
    return scaled(a, number(1))


def ones(size: Size) -> Tree:
    return Tree("ones", (scalar(size),), (size,))


def identity(size: Size) -> Tree:
    return Tree("identity", (scalar(size),), (size, size))


def filled(tree: Tree, shape: Shape) -> Tree:
    """A scalar, in each entry of this shape."""
    if tree.rank == len(shape):
        return tree
    if tree.is_number(0):
        return Tree("zeros", tuple(map(scalar, shape)), shape)
    if tree.op == "neg":
        return negated(filled(tree.args[0], shape))
    return times([tree, ones(shape[0]) if len(shape) == 1 else outer(*map(ones, shape))])


def transposed(tree: Tree) -> Tree:
    if tree.op == "transpose":
        return tree.args[0]
    if tree.op == "identity" or (
        tree.op == "name" and tree.rank == 2 and Fact.SYMMETRIC in tree.setting.facts
    ):
        return tree
    return Tree("transpose", (tree,), tree.shape[::-1]) if tree.rank == 2 else tree


def outer(u: Tree, v: Tree) -> Tree:
    return Tree("outer", (u, v), u.shape + v.shape)


def matmul(A: Tree, B: Tree) -> Tree:
    if A.op == "slice" and A.args[0].op == "identity" and A.setting == 0:
        return sliced(B, 0, *A.args[1:], shape=A.shape[:-1] + B.shape[1:])
    return Tree("matmul", (A, B), A.shape[:-1] + B.shape[1:])


def sliced(tree: Tree, axis: int, *bounds: Tree, shape: Shape) -> Tree:
    """From one bound to the other; or with just one, at that place."""
    return Tree("slice", (tree, *bounds), shape, axis)


def total(tree: Tree) -> Tree:
    """The sum of its entries."""
    if not tree.shape:
        return tree
    if tree.op == "diagonal":
        return Tree("trace", tree.args)
    if tree.op == "square" or (tree.op == "square_over" and not tree.args[1].shape):
        return Tree(f"sum_{tree.op}", tree.args)
    return (
        Tree("norm", tree.args, (), 1)
        if tree.op == "abs" and tree.rank == 1
        else Tree("total", (tree,))
    )


def pairing(a: Tree, b: Tree) -> Tree:
    """⟨a, b⟩."""
    if not a.shape or not b.shape:
        return times([total(a), total(b)])
    return matmul(a, b) if a.rank == 1 else Tree("inner", (a, b))


def compared(left: Tree, *rest: Any) -> Tree:
    """Such as compared(zero, "≤", alpha, "≤", C)."""
    return entrywise("compared", left, *rest[1::2], setting=rest[::2])
