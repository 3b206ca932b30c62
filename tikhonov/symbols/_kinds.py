"""The kinds of data that a formulation can be given."""

import math
from dataclasses import dataclass
from numbers import Integral

from tikhonov._errors import InputError
from tikhonov.model import number

Length = str | int


@dataclass(frozen=True)
class Datum:
    kind: str  # the name of the function that made it
    shape: tuple[Length, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    name: str = ""  # of the Gram matrix of features, or of the size that it is

    def __post_init__(self) -> None:
        if len(self.shape) > 2:
            raise InputError(f"a datum has at most two sizes, not {len(self.shape)}.")
        for length in self.shape:
            is_name = isinstance(length, str) and length.strip()
            if not (is_name or (isinstance(length, Integral) and length >= 1)):
                raise InputError(
                    f'a size is a name, such as "n", or a whole number, not {length!r}.'
                )


def real(*shape: Length) -> Datum:
    """Any real numbers.

    Parameters
    ----------
    *shape : str or int
        A size is a name or a whole number. With none, it is a scalar.

    Examples
    --------
    >>> given = {"X": real("n", "d"), "y": signs("n"), "C": positive()}
    """
    return Datum("real", shape)


def positive(*shape: Length) -> Datum:
    """Numbers above zero.

    Parameters
    ----------
    *shape : str or int
        As for `real`.
    """
    return Datum("positive", shape, low=0.0)


def between(low: float, high: float, *shape: Length) -> Datum:
    """Numbers strictly between two bounds.

    Parameters
    ----------
    low, high : float
    *shape : str or int
        As for `real`.
    """
    low, high = number(low, "low"), number(high, "high")
    if not low < high:
        raise InputError(f"between needs low < high, not {low:g} and {high:g}.")
    return Datum("between", shape, low, high)


def signs(*shape: Length) -> Datum:
    """Labels of +1 and −1, of which each occurs.

    Parameters
    ----------
    *shape : str or int
        As for `real`, with at least one size.
    """
    if not shape:
        raise InputError('signs needs a size, as in signs("n").')
    return Datum("signs", shape)


def one_hot(n: Length, k: Length) -> Datum:
    """A matrix with a 1 in each row, at that row's class or group. Each class occurs.

    Parameters
    ----------
    n, k : str or int
        The numbers of rows and of classes.
    """
    return Datum("one_hot", (n, k))


def semidefinite(n: Length) -> Datum:
    """A symmetric matrix that ``quad_form`` takes. It may be singular.

    Parameters
    ----------
    n : str or int
        Its order.
    """
    return Datum("semidefinite", (n, n))


def definite(n: Length) -> Datum:
    """A positive definite matrix. A dual may hold its inverse.

    Parameters
    ----------
    n : str or int
        Its order.
    """
    return Datum("definite", (n, n))


def features(n: Length, gram: str = "K") -> Datum:
    """Rows of any length, of which only the Gram matrix is known. A builder may ask for either.

    Parameters
    ----------
    n : str or int
        The number of rows.
    gram : str
        The name of the Gram matrix.
    """
    if not (isinstance(gram, str) and gram.isidentifier()):
        raise InputError(f'gram must be a name, such as "K", not {gram!r}.')
    return Datum("features", (n, f"rank {gram}"), name=gram)


def size(name: str) -> Datum:
    """One of the sizes as a number, as in ``cp.sum(xi) / n``.

    Parameters
    ----------
    name : str
        That which the other data give it.
    """
    if not isinstance(name, str):
        raise InputError(f'size takes the name of a size, such as "n", not {name!r}.')
    return Datum("size", low=0.0, name=name)
