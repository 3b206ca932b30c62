"""The symbols of a builder, found by building it at several sizes and comparing the problems."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import Any

import cvxpy as cp
import numpy as np
import sympy as sp

from tikhonov._errors import InputError
from tikhonov.convex import kind, rule_of, settings_of, sketch
from tikhonov.model import dense
from tikhonov.symbols._algebra._expression import Expr, exact
from tikhonov.symbols._algebra._factors import Coefficient, Identity, Size, Symbol
from tikhonov.symbols._given import Given
from tikhonov.symbols._notation import letters
from tikhonov.symbols._notation._alphabet import Alphabet
from tikhonov.symbols._reading._arrays import described, plain_numbers, sign_of
from tikhonov.symbols._reading._prepared import Prepared
from tikhonov.symbols._reading._source import Axes, laid_out, shape_of

# A number is a formula in the sizes if it fits at each of them to this relative error.
ROUNDING = 1e-13


class NotInSymbols(InputError):
    """The builder can be tried on numbers, but says nothing that holds for every size and value."""


class EverySize:
    """`builds` are the builder's problems, each at its `sizes`. The first is read."""

    def __init__(
        self,
        builds: Sequence[Prepared],
        sizes: Sequence[Mapping[str, int]],
        symbols: Mapping[int, Any],
        given: Given,
        alphabet: Alphabet,
    ) -> None:
        self._symbols, self._alphabet = dict(symbols), alphabet  # by the id of a leaf
        self._samples = {
            symbol: np.array([each[n] for each in sizes]) for n, symbol in given.sizes.items()
        }
        self.values: dict[Any, Any] = {}
        self._lengths: dict[tuple[int, ...], Size] = {}
        walks = [[*build.nodes(), *build.constraints] for build in builds]
        if len({tuple(map(_outline, walk)) for walk in walks}) > 1:
            raise NotInSymbols(
                "the builder writes another problem at each size, as a loop over rows or classes "
                "does. Write it with matrices, or give that size as a whole number."
            )
        self._twins = {id(twins[0]): twins for twins in zip(*walks, strict=True)}
        for twins in self._twins.values():
            self._require_alike(twins)

    def axes(self, node: Any) -> Axes:
        sizes = (self._length(node, lambda twin, k=k: twin.shape[k]) for k in range(node.ndim))  # type: ignore[misc]
        return tuple(None if size == 1 else size for size in sizes)

    def bounds(self, index: Any, axis: int) -> tuple[Size, Size]:
        return (
            self._length(index, lambda twin: twin.key[axis].start),
            self._length(index, lambda twin: twin.key[axis].stop),
        )

    def called(self, value: Any) -> str | None:
        return None

    def require_fixed(self, atom: Any) -> None:
        sizes = [
            size for node in (atom, *atom.args) for size in self.axes(node) if size is not None
        ]
        if not all(size.is_Integer for size in sizes):
            raise NotInSymbols(
                f"we have no formula at every size for {kind(atom)} in `{sketch(atom)}`. Write it "
                "with slices and products, or give its sizes as whole numbers."
            )

    def datum(self, leaf: Any) -> Expr:
        shape = shape_of(self.axes(leaf))
        if id(leaf) in self._symbols:
            return Expr.of(self._symbols[id(leaf)])
        if isinstance(leaf, cp.Parameter):
            raise NotInSymbols(f"the parameter {leaf.name()} is not in given. Declare it there.")
        twins = self._twins[id(leaf)]
        plain = [found for twin in twins if (found := plain_numbers(twin.value)) is not None]
        if len(plain) == len(twins):
            a, b = (self._number(leaf, np.array(each)) for each in zip(*plain, strict=True))
            return Expr.of(b, shape) + (Expr.of(Identity(shape[0])) * a if a else 0)
        if not all(np.array_equal(dense(twin.value), dense(leaf.value)) for twin in twins):
            raise NotInSymbols(
                f"the array `{sketch(leaf)}` changes from one build to the next. Declare it in "
                "given, or compute it from the data with cvxpy's functions."
            )
        pool = letters.DATA_MATRICES if len(shape) == 2 else letters.DATA_VECTORS
        symbol = Symbol("", shape, sign_of(leaf.value))
        self._symbols[id(leaf)] = self._alphabet.invent(symbol, pool, lambda: described(leaf.value))
        self.values[symbol] = dense(leaf.value).reshape(
            laid_out(leaf.shape, self.axes(leaf)), order="F"
        )
        return Expr.of(symbol)

    def _require_alike(self, twins: tuple[Any, ...]) -> None:
        first = twins[0]
        if isinstance(first, cp.Parameter):
            is_alike = len({twin.name() for twin in twins}) == 1 or id(first) not in self._symbols
        elif isinstance(first, cp.atoms.atom.Atom) and rule_of(first).is_curved:
            is_uniform = kind(first) == "geo_mean" and all(len(set(twin.w)) == 1 for twin in twins)
            settings = {str(settings_of(twin)) for twin in twins}
            is_alike = is_uniform or len(settings) == 1 or kind(first) == "huber"
        else:
            return
        if not is_alike:
            raise NotInSymbols(
                f"`{sketch(first)}` changes with the sizes in a way that has no formula."
            )

    def _length(self, node: Any, read: Callable[[Any], int]) -> Size:
        found = tuple(int(read(twin)) for twin in self._twins[id(node)])
        if found not in self._lengths:
            rests = ((form, np.array(found) - values) for form, values in self._sums_and_products())
            fits = (form + int(rest[0]) for form, rest in rests if not np.ptp(rest))
            if (fit := next(fits, None)) is None:
                raise NotInSymbols(
                    f"a size in `{sketch(node)}` is no sum or product of the given ones."
                )
            self._lengths[found] = fit
        return self._lengths[found]

    def _sums_and_products(self) -> Iterator[tuple[Size, Any]]:
        yield sp.S.Zero, 0
        yield from self._samples.items()
        pairs = list(self._samples.items())
        for count in range(1, min(len(pairs), 3) + 1):
            for some, multiples in product(
                combinations(pairs, count), product((1, 2, -1, 3, 4), repeat=count)
            ):
                terms = list(zip(multiples, some, strict=True))
                yield sum(m * n for m, (n, _) in terms), sum(m * values for m, (_, values) in terms)
        for (n, a), (m, b) in product(pairs, pairs):
            yield n * m, a * b

    def _number(self, leaf: Any, found: Any) -> Coefficient:
        """Such as 1/n, or (k − 1)/k."""
        if not np.ptp(found):
            return exact(float(found[0]))
        bases: list[Any] = list(self._samples.items())
        bases += [(n - 1, a - 1) for n, a in self._samples.items()]
        bases += [(n + m, a + b) for (n, a), (m, b) in combinations(self._samples.items(), 2)]
        powers = [(base**e, values ** float(e)) for base, values in bases for e in (1, -1, 2, -2)]
        for (f, a), (g, b) in product([(sp.S.One, 1.0), *powers], powers):
            multiples = found / (a * b)
            if np.ptp(multiples) <= ROUNDING * abs(multiples[0]):
                return _shortest(float(multiples[0])) * f * g
        raise NotInSymbols(
            f"the number {found[0]:g} changes from one build to the next. Compute it from the data "
            'with cvxpy\'s functions; size("n") in given is that size as a number.'
        )


def _outline(node: Any) -> tuple[str, int, int]:
    return kind(node), len(node.args), node.ndim if isinstance(node, cp.Expression) else 0


def _shortest(number: float) -> Coefficient:
    """Without the rounding of the builder's own arithmetic."""
    fraction = sp.Rational(number).limit_denominator(1000)
    return (
        fraction
        if math.isclose(fraction, number, rel_tol=ROUNDING)
        else exact(float(f"{number:.14g}"))
    )
