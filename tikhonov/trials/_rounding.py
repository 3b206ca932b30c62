"""Where rounding, and not a formula, may decide what a builder gives."""

import numpy as np

from tikhonov.model import Array

# A relative change of the data that is too small to move the optimum, yet rounds all afresh.
NUDGE = 1e-13

# Past this condition number, a matrix that a builder derives from one may be mostly rounding.
WELL_CONDITIONED = 1e6


def is_ill_conditioned(matrix: Array) -> bool:
    singular_values = np.linalg.svd(matrix, compute_uv=False)
    return bool(singular_values[-1] * WELL_CONDITIONED <= singular_values[0])
