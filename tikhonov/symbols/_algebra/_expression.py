"""A scalar, vector or matrix, as a sum of terms in normal form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import count, product
from typing import Any

import sympy as sp

from tikhonov.symbols._algebra._factors import (
    Coefficient,
    Factor,
    Head,
    Shape,
    Size,
    Symbol,
    Term,
    has_minus,
)
from tikhonov.symbols._algebra._normal_form import normal_form

# A float is read as a fraction with no larger denominator, if that rounds to it.
PLAIN_DENOMINATOR = 10_000


@dataclass(frozen=True, eq=False)
class Expr:
    """A term that lacks a free index is repeated along that axis.

    As in NumPy, `*` is entrywise and `@` is the matrix product. Only a scalar is broadcast.
    """

    shape: Shape
    terms: Mapping[Term, Coefficient]

    @classmethod
    def of(cls, thing: Any, shape: Shape = ()) -> "Expr":
        """From a head, or from a number that fills this shape."""
        if isinstance(thing, Expr):
            return thing if thing.shape or not shape else thing.repeated(shape, ())
        if isinstance(thing, Head):
            return cls(thing.shape, {((thing, tuple(range(len(thing.shape)))),): sp.S.One})
        return cls.sum([((), exact(thing))], shape)

    @classmethod
    def sum(cls, terms: Iterable[tuple[Term, Coefficient]], shape: Shape) -> "Expr":
        collected: dict[Term, Coefficient] = {}
        for term, a in terms:
            collected[term] = collected[term] + a if term in collected else a
        factored = ((term, _factored(a)) for term, a in collected.items())
        return cls(shape, {term: a for term, a in factored if a != 0})

    @property
    def rank(self) -> int:
        return len(self.shape)

    @cached_property
    def key(self) -> str:
        """Equal just for equal expressions of one rank."""
        spelled = (
            f"{sp.srepr(a)}{[(head.key, at) for head, at in term]}".replace("'", "")
            for term, a in self.terms.items()
        )
        return f"{self.rank}({'+'.join(sorted(spelled))})"

    @cached_property
    def heads(self) -> list[Head]:
        return list(dict.fromkeys(head for term in self.terms for head, _ in term))

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*(head.symbols for head in self.heads))

    @cached_property
    def variables(self) -> frozenset[Symbol]:
        return frozenset(symbol for symbol in self.symbols if symbol.is_variable)

    @property
    def coefficient(self) -> Coefficient | None:
        """Its value in every entry, if that holds no array and no variable."""
        return self.terms.get((), sp.S.Zero) if set(self.terms) <= {()} else None

    @property
    def head(self) -> Head | None:
        """The head that it is, if it is just one."""
        return next((head for head in self.heads[:1] if self == Expr.of(head)), None)

    @property
    def variable_part(self) -> "Expr":
        return self.part(lambda summand: summand.variables)

    @property
    def is_all_minus(self) -> bool:
        """Whether each term is written with a minus sign."""
        return bool(self) and all(map(has_minus, self.terms.values()))

    @property
    def begins_with_minus(self) -> bool:
        return bool(self) and self.summands()[0].is_all_minus

    @property
    def content(self) -> Coefficient:
        """The factor that its terms share. It has a minus only if all of them have one."""
        numbers, rests = zip(*(a.as_coeff_Mul() for a in self.terms.values()), strict=True)
        number = abs(numbers[0]) if len(set(map(abs, numbers))) == 1 else sp.S.One
        powers = [rest.as_powers_dict() for rest in rests]
        for base in (base for base in powers[0] if all(base in each for each in powers)):
            exponents = [each[base] for each in powers]
            if min(exponents) * max(exponents) > 0:
                number *= base ** min(exponents, key=abs)
        return -number if self.is_all_minus else number

    def summands(self) -> list["Expr"]:
        return [Expr(self.shape, {term: a}) for term, a in self.terms.items()]

    def part(self, is_wanted: Callable[["Expr"], Any]) -> "Expr":
        """The sum of the terms that are wanted."""
        wanted = (each for each in self.summands() if is_wanted(each))
        return Expr(self.shape, {t: a for each in wanted for t, a in each.terms.items()})

    def scaled(self, b: Coefficient) -> "Expr":
        return Expr.sum(((term, a * b) for term, a in self.terms.items()), self.shape)

    def repeated(self, shape: Shape, axes: Sequence[int]) -> "Expr":
        """In a larger shape, of which its own axes become `axes`."""
        return contracted([(self, axes)], range(len(shape)), shape)

    def summed_to(self, axes: Sequence[int] = ()) -> "Expr":
        """Summed over the other axes."""
        return contracted([(self, range(self.rank))], axes)

    @property
    def T(self) -> "Expr":
        return self.summed_to(range(self.rank)[::-1])

    def __add__(self, other: Any) -> "Expr":
        return total_of([self, other])

    def __sub__(self, other: Any) -> "Expr":
        return self + -Expr.of(other)

    def __rsub__(self, other: Any) -> "Expr":
        return Expr.of(other) - self

    def __neg__(self) -> "Expr":
        return self * -1

    def __mul__(self, other: Any) -> "Expr":
        other = Expr.of(other)
        if not other.shape and (b := other.coefficient) is not None:
            return self.scaled(b)
        rank = len(_common_shape([self, other]))
        return contracted([(self, range(self.rank)), (other, range(other.rank))], range(rank))

    def __matmul__(self, other: Any) -> "Expr":
        other = Expr.of(other)
        left, right = (0, 1)[-self.rank :], (1, 2)[: other.rank]
        return contracted([(self, left), (other, right)], left[:-1] + right[1:])

    def __radd__(self, other: Any) -> "Expr":
        return total_of([self, other])

    def __rmul__(self, other: Any) -> "Expr":
        return self * Expr.of(other)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and (self.rank, self.terms) == (other.rank, other.terms)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))


def total_of(parts: Iterable[Any], shape: Shape = ()) -> Expr:
    expressions = [Expr.of(part) for part in parts]
    shape = shape or _common_shape(expressions)
    return Expr.sum(
        (pair for each in expressions for pair in Expr.of(each, shape).terms.items()), shape
    )


def inner(a: Any, b: Any) -> Expr:
    """⟨a, b⟩, the sum of the products of the entries."""
    return (Expr.of(a) * Expr.of(b)).summed_to()


def contracted(
    operands: Sequence[tuple[Expr, Sequence[int]]], free: Sequence[int], shape: Shape | None = None
) -> Expr:
    """As `numpy.einsum`: the product, summed over each index that is not among the `free`."""
    sizes = {i: n for each, indices in operands for i, n in zip(indices, each.shape, strict=True)}
    shape = tuple(sizes[index] for index in free) if shape is None else shape
    numbers, rank = {index: axis for axis, index in enumerate(free)}, len(shape)
    unused = count(rank)
    numbers |= {index: next(unused) for index in sizes if index not in numbers}
    terms = []
    for choice in product(*(each.terms.items() for each, _ in operands)):
        summed = {numbers[index]: size for index, size in sizes.items() if index not in free}
        factors: list[Factor] = []
        for (_, indices), (term, _) in zip(operands, choice, strict=True):
            own = {axis: numbers[index] for axis, index in enumerate(indices)}
            for index, size in sizes_in(term).items():
                if index not in own:
                    own[index] = next(unused)
                    summed[own[index]] = size
            factors += [(head, tuple(own[index] for index in at)) for head, at in term]
        term, multiple = normal_form(factors, rank, summed)
        terms.append((term, sp.Mul(multiple, *(a for _, a in choice))))
    return Expr.sum(terms, shape)


def sizes_in(term: Iterable[Factor]) -> dict[int, Size]:
    return {i: n for head, indices in term for i, n in zip(indices, head.shape, strict=True)}


def exact(number: Any) -> Coefficient:
    """A float is the short fraction or decimal that rounds to it, as its author wrote it."""
    if not isinstance(number, float):
        return sp.S(number)
    fraction = Fraction(number).limit_denominator(PLAIN_DENOMINATOR)
    return sp.Rational(fraction if float(fraction) == number else Fraction(repr(float(number))))


def _common_shape(expressions: list[Expr]) -> Shape:
    shapes = [each.shape for each in expressions if each.shape]
    if len(set(map(len, shapes))) > 1:
        raise TypeError(f"the shapes {shapes} do not agree")
    return shapes[0] if shapes else ()


@lru_cache(maxsize=4096)
def _factored(a: Coefficient) -> Coefficient:
    """SymPy keeps a product in one form, but not a sum."""
    return sp.factor(a) if a.has(sp.Add) else a
