from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Matrix = Any  # an Array or a scipy.sparse.csr_array
Progress = Callable[[str], None]  # told, in a few words, what a long computation is doing now

UNIT_ROUNDOFF = 2.0**-53


def silent(message: str) -> None:
    """The Progress that shows nothing."""
