"""Units in which a matrix's entries are about 1."""

import numpy as np
from scipy import sparse

from tikhonov.model import Array, Matrix

# Each pass halves the exponent of what is left to do.
PASSES = 8


def equilibrated(M: Matrix) -> tuple[Array, Array]:
    """Powers of two for the rows and the columns, after which each has a largest entry near 1.

    This is the method of Ruiz (2001). For a symmetric matrix the two are the same.
    """
    M = sparse.coo_array(M)
    rows, columns, sizes = np.ones(M.shape[0]), np.ones(M.shape[1]), np.abs(M.data)
    for _ in range(PASSES):
        scaled = sizes * rows[M.row] * columns[M.col]
        for scales, places in ((rows, M.row), (columns, M.col)):
            np.maximum.at(largest := np.zeros(len(scales)), places, scaled)
            scales /= np.sqrt(np.where(largest > 0, largest, 1))
    return np.ldexp(1.0, np.frexp(rows)[1] - 1), np.ldexp(1.0, np.frexp(columns)[1] - 1)
