"""What a reader must be told: the size of each axis, and the symbol of each datum."""

import math
from typing import Any, Protocol

from tikhonov.symbols._algebra._expression import Expr
from tikhonov.symbols._algebra._factors import Shape, Size

Axes = tuple[Size | None, ...]  # None for an axis of length 1, which the algebra leaves out


class Source(Protocol):
    values: dict[Any, Any]  # of the symbols that have just one: an array, a parameter or a size

    def axes(self, node: Any) -> Axes: ...

    def bounds(self, index: Any, axis: int) -> tuple[Size, Size]:
        """Where a slice starts and stops."""

    def datum(self, leaf: Any) -> Expr:
        """Of a constant or a parameter."""

    def called(self, value: Any) -> str | None:
        """The user's name for an array."""

    def require_fixed(self, atom: Any) -> None:
        """An atom can be a matrix of numbers only if no size of it varies."""


def laid_out(shape: tuple[int, ...], axes: Axes) -> tuple[int, ...]:
    """The shape that an array has in the algebra. Past two axes, that is a vector, as by vec."""
    kept = tuple(length for length, size in zip(shape, axes, strict=True) if size is not None)
    return kept if len(kept) <= 2 else (math.prod(kept),)


def shape_of(axes: Axes) -> Shape:
    kept = tuple(size for size in axes if size is not None)
    return kept if len(kept) <= 2 else (math.prod(kept),)
