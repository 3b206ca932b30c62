"""Numbers that do not lie: exact rationals (fmpq) and balls (arb), in NumPy object arrays.

A ball is a midpoint and a radius, and an operation on balls encloses every possible result.
Mixing a rational with a ball gives a ball; mixing a rational with a float is an error.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz
from numpy.typing import NDArray

from tikhonov.model import Array

Numbers = NDArray[Any]

ZERO = fmpq(0)

# A ball holds exp(−10¹⁸) in a few bytes, a rational does not. Past 2^±this, round outward.
MAX_EXPONENT = 100_000

_precision_lock = threading.RLock()  # FLINT has one working precision for the whole process


@contextmanager
def precision(bits: int) -> Iterator[None]:
    with _precision_lock:
        before, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = before


def elementwise(function: Callable[..., Any], arguments: int = 1) -> Callable[..., Any]:
    each: Callable[..., Any] = np.frompyfunc(function, arguments, 1)
    return each


def rational(x: Any) -> fmpq:
    """The exact value of an integer, a float or a Fraction, or the midpoint of a ball.

    A midpoint that no workable rational holds becomes 0: it is only ever a guess.
    """
    if isinstance(x, fmpq):
        return x
    if isinstance(x, arb):
        mantissa, exponent = x.mid().man_exp() if x.mid().is_finite() else (fmpz(0), fmpz(0))
        workable = abs(exponent + mantissa.bit_length()) <= MAX_EXPONENT
        return mantissa * fmpq(2) ** int(exponent) if workable else ZERO
    return fmpq(*(x.item() if isinstance(x, np.generic) else x).as_integer_ratio())


def rationals(values: NDArray[Any]) -> Numbers:
    if values.dtype == object:
        return np.asarray(elementwise(rational)(values))
    distinct, position = np.unique(values, return_inverse=True)  # most αᵢ are 0 or C
    exact = (fmpq(*x.as_integer_ratio()) for x in distinct.tolist())
    return np.asarray(np.fromiter(exact, object, len(distinct))[position.reshape(values.shape)])


balls = elementwise(arb)
midpoints = elementwise(lambda x: arb(x).mid())


def power(x: Any, n: int) -> Any:
    """xⁿ for n ≥ 1, by products: FLINT's own power of a ball round zero is NaN."""
    if n == 1:
        return x
    half = power(x, n // 2)
    return half * half * x if n % 2 else half * half


def floats(values: Numbers) -> Array:
    """The nearest binary64 numbers, or infinities."""
    if values.dtype != object:
        return np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        return np.asarray(balls(values), dtype=float)


def zeros(*shape: int) -> Numbers:
    return np.full(shape, ZERO, dtype=object)


def at_most(x: Any) -> Fraction | None:
    """A rational that is at least every number in x, if there is one of a workable size."""
    if isinstance(x, arb):
        if not (x.is_finite() and abs(x) < arb(2) ** (MAX_EXPONENT // 2)):
            return None
        end, tiny = x.upper(), arb(2) ** (-MAX_EXPONENT // 2)
        x = tiny if end != 0 and abs(end) < tiny else end
    x = rational(x)
    return Fraction(int(x.p), int(x.q))


def at_least(x: Any) -> Fraction | None:
    bound = at_most(-x)
    return None if bound is None else -bound


class Arithmetic(NamedTuple):
    """How to compute: `numbers` converts an array, `matrix` is FLINT's matrix of those."""

    numbers: Callable[..., Any]
    matrix: Any

    def pack(self, values: NDArray[Any]) -> Any:
        entries = values if self.matrix is arb_mat else rationals(values)
        return self.matrix(*values.shape, entries.ravel().tolist())


BALLS = Arithmetic(balls, arb_mat)
EXACT = Arithmetic(rationals, fmpq_mat)


def unpack(matrix: Any) -> Numbers:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), object, shape[0] * shape[1]).reshape(shape)
