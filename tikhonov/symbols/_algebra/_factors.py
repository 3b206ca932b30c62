"""What a term is a product of: symbols, and the matrices of 0 and 1 that rearrange entries."""

from dataclasses import dataclass, field
from enum import Flag, auto
from functools import cached_property
from itertools import count
from typing import Any

import sympy as sp

Coefficient = Any  # a SymPy expression in sizes and scalar data
Size = Any  # likewise
Shape = tuple[Size, ...]

_serial_numbers = count()


class Fact(Flag):
    """What is declared of an array."""

    NONE = 0
    NONNEGATIVE = auto()
    NONZERO = auto()
    SYMMETRIC = auto()
    SQUARES_TO_ONE = auto()
    ONE_IN_EACH_ROW = auto()  # and zeros elsewhere
    NO_NEGATIVE_EIGENVALUE = auto()
    INVERTIBLE = auto()

    POSITIVE = NONNEGATIVE | NONZERO
    SIGNS = SQUARES_TO_ONE | NONZERO
    ONE_HOT = ONE_IN_EACH_ROW | NONNEGATIVE
    SEMIDEFINITE = SYMMETRIC | NO_NEGATIVE_EIGENVALUE
    DEFINITE = SEMIDEFINITE | INVERTIBLE


class Scalar(sp.Dummy):  # type: ignore[misc]
    """A size or a scalar datum. It stands in the coefficients."""

    interval: tuple[Coefficient, Coefficient] | None = None  # open, if one is declared


def over_its_range(a: Coefficient) -> Coefficient:
    """In symbols of which SymPy knows all: what lies in an interval is (low + high t)/(1 + t)."""
    for scalar in (s for s in a.free_symbols if s.interval):
        (low, high), t = scalar.interval, sp.Dummy(positive=True)
        a = sp.factor(a.subs(scalar, (low + high * t) / (1 + t)))
    return a


def has_minus(a: Coefficient) -> bool:
    """Whether it is written with a minus sign in front. That of C(τ − 1) is, if τ < 1."""
    is_negative = over_its_range(a).is_negative if a.has(sp.Add) else None
    return bool(a.could_extract_minus_sign() if is_negative is None else is_negative)


def size_symbol(name: str) -> Scalar:
    return Scalar(name, positive=True, integer=True)


def is_size(symbol: Any) -> bool:
    """And not a datum or a variable."""
    return isinstance(symbol, Scalar) and bool(symbol.is_integer)


class Head:
    """A factor without its indices."""

    shape: Shape
    key: str  # equal just for equal heads; it orders them
    facts: Fact = Fact.NONE
    reciprocal_of: "Head | None" = None

    @property
    def symbols(self) -> frozenset["Symbol"]:
        return frozenset()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Head) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True, eq=False)
class Symbol(Head):
    """An array of data, or a variable. Two symbols are never equal, whatever they are called."""

    name: str
    shape: Shape = ()
    facts: Fact = Fact.NONE
    is_variable: bool = False
    gram: "Symbol | None" = None  # of features Φ, the matrix ΦΦᵀ
    key: str = field(default_factory=lambda: f"{next(_serial_numbers):012}", repr=False)

    @cached_property
    def symbols(self) -> frozenset["Symbol"]:
        return frozenset([self])


class Identity(Head):
    facts = Fact.DEFINITE | Fact.ONE_HOT

    def __init__(self, size: Size) -> None:
        self.shape, self.key = (size, size), "I"


class Selection(Head):
    """The rows from `start` to `stop` of the identity. With no `stop`, the one unit vector."""

    facts = Fact.ONE_HOT

    def __init__(self, size: Size, start: Size, stop: Size | None = None) -> None:
        self.start, self.stop = sp.S(start), sp.S(start + 1 if stop is None else stop)
        self.shape = (size,) if stop is None else (self.stop - self.start, size)
        self.key = (
            f"S{len(self.shape)}[{sp.srepr(self.start)}:{sp.srepr(self.stop)}]{sp.srepr(size)}"
        )

    def moved(self, by: Size, size: Size) -> "Selection":
        """The same range, counted along another axis."""
        return Selection(size, self.start + by, self.stop + by if len(self.shape) == 2 else None)

    def lies_in(self, other: "Selection") -> bool:
        ends = self.start - other.start, other.stop - self.stop
        return len(other.shape) >= len(self.shape) and all(end.is_nonnegative for end in ends)

    def precedes(self, other: "Selection") -> bool:
        return bool((other.start - self.stop).is_nonnegative)


class Vec(Head):
    """At (k, i, j) it is 1 if stacking a matrix's columns puts entry (i, j) in place k."""

    facts = Fact.NONNEGATIVE

    def __init__(self, rows: Size, columns: Size) -> None:
        self.shape = rows * columns, rows, columns
        self.key = f"V[{sp.srepr(rows)},{sp.srepr(columns)}]"


Factor = tuple[Head, tuple[int, ...]]

# In an expression with r axes, the indices below r are free, and the others are summed over.
Term = tuple[Factor, ...]
