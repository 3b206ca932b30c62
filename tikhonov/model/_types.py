from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Matrix = Any  # an Array or a scipy.sparse.csr_array
Progress = Callable[[str], None]  # told, in a few words, what a long computation is doing now

UNIT_ROUNDOFF = 2.0**-53

# What a sum of a few hundred terms of size 1 can leave, where a zero was meant.
RESIDUE = 512 * UNIT_ROUNDOFF


def silent(message: str) -> None:
    """The Progress that shows nothing."""


class Counted(str):
    """A message for a Progress, with the count that it states. A bar can show that."""

    done: int
    total: int

    def __new__(cls, done: int, total: int, before: str = "", after: str = "") -> "Counted":
        message = super().__new__(cls, f"{before}{done:,} of {total:,}{after}")
        message.done, message.total = done, total
        return message
