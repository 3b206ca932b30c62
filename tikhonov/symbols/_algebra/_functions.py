"""The functions that are not polynomials, as factors."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp

from tikhonov.symbols._algebra._expression import Expr, contracted, total_of
from tikhonov.symbols._algebra._factors import Fact, Head, Identity, Shape, Symbol
from tikhonov.symbols._algebra._signs import is_nonnegative, is_nonzero, is_positive, magnitude


class Acts(Enum):
    ENTRYWISE = auto()
    ON_ROWS = auto()  # a vector gives a number, and a matrix one for each row
    ON_ALL = auto()  # its first argument gives one number
    ON_A_MATRIX = auto()  # and gives a matrix


class Signature(NamedTuple):
    acts: Acts
    curvature: int = 1  # convex, or −1 for concave; 0 if it stands only in conditions
    facts: Fact = Fact.NONE


SIGNATURES = {
    "abs": Signature(Acts.ENTRYWISE, facts=Fact.NONNEGATIVE),
    "maximum": Signature(Acts.ENTRYWISE),
    "minimum": Signature(Acts.ENTRYWISE, -1),
    "square": Signature(Acts.ENTRYWISE, facts=Fact.NONNEGATIVE),
    "square_over": Signature(Acts.ENTRYWISE, facts=Fact.NONNEGATIVE),  # u²/t
    "power": Signature(Acts.ENTRYWISE, facts=Fact.NONNEGATIVE),  # its setting is the exponent
    "exp": Signature(Acts.ENTRYWISE, facts=Fact.POSITIVE),
    "log": Signature(Acts.ENTRYWISE, -1),
    "xlogx": Signature(Acts.ENTRYWISE),
    "rel_entr": Signature(Acts.ENTRYWISE),
    "logistic": Signature(Acts.ENTRYWISE, facts=Fact.POSITIVE),
    "huber": Signature(Acts.ENTRYWISE, facts=Fact.NONNEGATIVE),
    "reciprocal": Signature(Acts.ENTRYWISE, 0, Fact.NONZERO),
    "norm": Signature(Acts.ON_ROWS, facts=Fact.NONNEGATIVE),  # its setting is p
    "max": Signature(Acts.ON_ROWS),
    "min": Signature(Acts.ON_ROWS, -1),
    "log_sum_exp": Signature(Acts.ON_ROWS),
    "frobenius": Signature(Acts.ON_ALL, facts=Fact.NONNEGATIVE),
    "sum_largest": Signature(Acts.ON_ALL),  # its setting is k
    "geo_mean": Signature(Acts.ON_ALL, -1, Fact.NONNEGATIVE),  # its setting is any weights
    "quad_form": Signature(Acts.ON_ALL, facts=Fact.NONNEGATIVE),  # Σ uᵀPu over the columns u
    "nuclear": Signature(Acts.ON_ALL, facts=Fact.NONNEGATIVE),
    "spectral": Signature(Acts.ON_ALL, facts=Fact.NONNEGATIVE),
    "lambda_max": Signature(Acts.ON_ALL),
    "lambda_sum_largest": Signature(Acts.ON_ALL),
    "log_det": Signature(Acts.ON_ALL, -1),
    "inverse": Signature(Acts.ON_A_MATRIX, 0, Fact.DEFINITE),
    "root": Signature(Acts.ON_A_MATRIX, 0, Fact.SEMIDEFINITE),
}

WITH_A_DOMAIN = "log", "xlogx", "rel_entr", "power", "square_over", "geo_mean", "log_det"
NORMS = "abs", "norm", "frobenius", "nuclear", "spectral"

_OF_NUMBERS = {"abs": sp.Abs, "maximum": sp.Max, "minimum": sp.Min, "exp": sp.exp, "log": sp.log}


class Applied(Head):
    """`bends` has the curvature of each argument, which is 0 for an affine one."""

    def __init__(
        self, function: str, arguments: Sequence[Expr], setting: Any, bends: Sequence[int]
    ) -> None:
        self.function, self.arguments, self.setting = function, tuple(arguments), setting
        self.bends = tuple(bends) or (0,) * len(arguments)
        acts, self.curvature, self.facts = SIGNATURES[function]
        self.acts, u = acts, arguments[0]
        self.shape = {Acts.ON_ROWS: u.shape[:-1], Acts.ON_ALL: ()}.get(acts, u.shape)
        spelled = ",".join(each.key for each in arguments)
        self.key = (
            f"~{function}{setting or ''}({spelled}){'' if acts is Acts.ENTRYWISE else u.shape}"
        )
        if function == "power" and 0 < setting < 1:
            self.curvature = -1
        if function == "reciprocal":
            self.reciprocal_of = u.head
        if function in ("reciprocal", "power") and is_positive(u):
            self.facts = Fact.POSITIVE
        if function == "maximum" and any(map(is_nonnegative, arguments)):
            self.facts = Fact.NONNEGATIVE

    @cached_property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*(each.symbols for each in self.arguments))

    @property
    def has_a_domain(self) -> bool:
        """Whether it keeps a variable from some values."""
        return self.function in WITH_A_DOMAIN and any(u.variables for u in self.arguments)

    @property
    def positive_part_of(self) -> Expr | None:
        """u, if it is max(u, 0)."""
        rest = [each for each in self.arguments if each]
        is_pos = self.function == "maximum" and len(self.arguments) == 2 and len(rest) == 1
        return rest[0] if is_pos else None


def applied(function: str, *given: Any, setting: Any = None, bends: Sequence[int] = ()) -> Expr:
    arguments = [Expr.of(each) for each in given]
    if function == "quad_form" and not any(bends):
        return _quadratic_form(*arguments)
    if function in NORMS and function != "abs" and arguments[0] and not any(bends):
        a = arguments[0].content
        if size := magnitude(a):
            return Expr.of(Applied(function, [arguments[0].scaled(1 / a)], setting, ())).scaled(
                size
            )
    if SIGNATURES[function].acts is not Acts.ENTRYWISE:
        return Expr.of(Applied(function, arguments, setting, bends))
    shape = next((each.shape for each in arguments if each.shape), ())
    arguments = [Expr.of(each, shape) for each in arguments]
    axes = sorted({axis for each in arguments for axis in axes_of(each)})
    if len(axes) < len(shape):  # it is the same all along the others
        arguments = [on_axes(each, axes) for each in arguments]
        return applied(function, *arguments, setting=setting, bends=bends).repeated(shape, axes)
    return _entrywise(function, arguments, setting, bends)


def divided(dividend: Any, divisor: Any) -> Expr:
    """Entry by entry."""
    above, below = Expr.of(dividend), Expr.of(divisor)
    has_a_sum = any(i >= below.rank for t in below.terms for _, at in t for i in at)
    if len(below.terms) != 1 or has_a_sum:
        return above * applied("reciprocal", below)
    ((term, a),) = below.terms.items()
    inverses = [(_reciprocal(head), indices) for head, indices in term]
    return above * contracted(inverses, range(below.rank), below.shape).scaled(1 / a)


def axes_of(e: Expr) -> set[int]:
    """Those along which it may vary."""
    return {index for term in e.terms for _, at in term for index in at if index < e.rank}


def on_axes(e: Expr, axes: Sequence[int]) -> Expr:
    """Without the other axes, along which it must not vary."""
    shape: Shape = tuple(e.shape[axis] for axis in axes)
    parts = (
        contracted([(Expr.of(head), at) for head, at in term], axes, shape) * a
        for term, a in e.terms.items()
    )
    return total_of(parts, shape)


def _entrywise(function: str, arguments: list[Expr], setting: Any, bends: Sequence[int]) -> Expr:
    u, numbers = arguments[0], [each.coefficient for each in arguments]
    if function in _OF_NUMBERS and None not in numbers:
        value = _OF_NUMBERS[function](*numbers)
        if value.is_Rational or value in numbers:
            return Expr.of(value)
    if function == "power" and numbers[0] is not None and (setting.is_Integer or numbers[0] == 1):
        return Expr.of(numbers[0] ** setting)
    if function == "xlogx" and numbers[0] in (0, 1):
        return Expr.of(0)
    if function == "power" and setting == 2:
        function, setting = "square", None
    if (
        function == "rel_entr"
        and numbers[1] in (1, u.content if u else 1)
        and is_positive(arguments[1])
    ):
        return applied("xlogx", divided(u, arguments[1])) * arguments[1]
    if function == "rel_entr" and is_positive(u):
        return -u * applied("log", divided(arguments[1], u), bends=bends[1:])
    if function == "square_over" and not arguments[1].variables and is_nonzero(arguments[1]):
        return divided(applied("square", u, bends=bends[:1]), arguments[1])
    if function == "square":
        return _square(u, bends)
    if function == "abs" and not u.variables and (is_nonnegative(u) or is_nonnegative(-u)):
        return u if is_nonnegative(u) else -u
    if function == "abs" and not any(bends):
        a, u = _content(u)
        if size := magnitude(a):
            return Expr.of(Applied(function, [u], None, ())).scaled(size)
    return Expr.of(Applied(function, arguments, setting, bends))


def _square(u: Expr, bends: Sequence[int]) -> Expr:
    if not u or u.coefficient is not None:
        return u * u
    inside = u.head
    if isinstance(inside, Applied) and inside.function == "abs":
        return applied("square", *inside.arguments, bends=inside.bends)
    if isinstance(inside, Applied) and (inside.function == "frobenius" or _is_length(inside)):
        squares = applied("square", *inside.arguments, bends=inside.bends)
        return squares.summed_to(range(len(inside.shape)))
    if any(bends):
        return Expr.of(Applied("square", [u], None, bends))
    a, u = _content(u)
    if not u.variables and Fact.SIGNS in getattr(u.head, "facts", Fact.NONE):
        return (u * u).scaled(a**2)
    return Expr.of(Applied("square", [u], None, ())).scaled(a**2)


def _quadratic_form(u: Expr, P: Expr) -> Expr:
    if not (u and P):
        return Expr.of(0)
    a, b = u.content, P.content
    if not is_positive(Expr.of(b)):
        b = sp.S.One
    u, P = u * (1 / a), P * (1 / b)
    if isinstance(P.head, Identity):
        return applied("square", u).summed_to().scaled(a**2 * b)
    return Expr.of(Applied("quad_form", [u, P], None, ())).scaled(a**2 * b)


def _is_length(head: Applied) -> bool:
    return head.function == "norm" and head.setting == 2


def _content(u: Expr) -> tuple[Any, Expr]:
    """a and v such that u is av but for the signs of its entries, with v as plain as may be."""
    a = u.content
    for head, at in next(iter(u.terms)):
        is_common = all((head, at) in term for term in u.terms) and max(at, default=0) < u.rank
        if Fact.SIGNS in head.facts and is_common and u.variables:
            u = u * Expr.of(head).repeated(u.shape, at)
    return a, u * (1 / a)


def _reciprocal(head: Head) -> Expr:
    if Fact.SIGNS in head.facts:
        return Expr.of(head)
    if isinstance(head, Applied) and head.function == "reciprocal":
        return head.arguments[0]
    return Expr.of(Applied("reciprocal", [Expr.of(head)], None, ()))
