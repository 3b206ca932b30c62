"""What can be seen of an array from its numbers."""

from enum import Enum, auto
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.model import dense
from tikhonov.symbols._algebra._blocks import MAX_PARTS
from tikhonov.symbols._algebra._expression import Expr
from tikhonov.symbols._algebra._factors import Fact, Identity, Shape
from tikhonov.symbols._notation._alphabet import Sentence


class Held(Enum):
    """How a leaf of a problem holds an array."""

    ITSELF = auto()
    TRANSPOSED = auto()
    ON_A_DIAGONAL = auto()


def how_held(array: Any, value: Any) -> Held | None:
    if callable(array) or isinstance(array, cp.Expression):
        return None
    own, there = ([n for n in np.shape(each) if n > 1] for each in (array, value))
    if len(own) >= 2:
        if _same(array, value):
            return Held.ITSELF
        return Held.TRANSPOSED if len(own) == 2 and _same(array.T, value) else None
    vector = np.ravel(dense(array))
    if own and there == own * 2:
        is_diagonal = (value != 0).sum() == np.count_nonzero(value.diagonal())
        return Held.ON_A_DIAGONAL if is_diagonal and _same(value.diagonal(), vector) else None
    return Held.ITSELF if own == there and _same(vector, np.ravel(dense(value))) else None


def plain_constant(value: Any, shape: Shape) -> Expr | None:
    """One number throughout, or one on the diagonal and another off it."""
    found = plain_numbers(value)
    if found is None or (found[0] and len(shape) != 2):
        return None
    a, b = found
    return Expr.of(b, shape) + (Expr.of(Identity(shape[0])) * a if a else 0)


def plain_numbers(value: Any) -> tuple[float, float] | None:
    """a and b, if it is aI + b."""
    is_square = np.ndim(value) == 2 and value.shape[0] == value.shape[1] > 1
    if sparse.issparse(value):
        first, count = float(value.diagonal()[0]), value.count_nonzero()
        is_identity = is_square and (value.diagonal() == first).all() and count == value.shape[0]
        return (first, 0.0) if not count or (first and is_identity) else None
    entries = np.ravel(value, "K")
    first, rest = float(entries[0]), float(value[0, 1] if is_square else entries[0])
    if (entries[:3] != first).any() and (entries[1:3] != rest).any():  # which spares a large array
        return None
    count = len(value) if first != rest else 0
    if np.count_nonzero(value != rest) != count or (count and (np.diagonal(value) != first).any()):
        return None
    return first - rest, rest


def sign_of(value: Any) -> Fact:
    numbers: Any = value.value if isinstance(value, cp.Expression) else value
    least = np.min(numbers)
    return Fact.POSITIVE if least > 0 else Fact.NONNEGATIVE if least == 0 else Fact.NONE


def described(value: Any) -> Sentence:
    if isinstance(value, cp.Parameter):
        return ("a parameter with no name",)
    if np.prod(np.shape(value)) > MAX_PARTS:
        return ("an array in the problem that has no name",)
    rows = dense(value) if np.ndim(value) == 2 else dense(value).reshape(-1, 1, order="F")
    return ("[" + "; ".join(", ".join(f"{a:.15g}" for a in row) for row in rows) + "]",)


def _same(a: Any, b: Any) -> bool:
    if np.shape(a) != np.shape(b) or not np.array_equal(_first_row(a), _first_row(b)):
        return False
    if sparse.issparse(a) or sparse.issparse(b):
        return not (sparse.csr_array(a) != sparse.csr_array(b)).nnz
    return bool(np.array_equal(a, b))


def _first_row(array: Any) -> Any:
    """It tells most arrays apart, however large they are."""
    return dense(sparse.csr_array(array)[:1]) if sparse.issparse(array) else array[:1]
