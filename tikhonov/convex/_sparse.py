"""Row by row through a matrix in compressed rows."""

import numpy as np

from tikhonov.model import Array, Indices, Matrix


def row_of(M: Matrix) -> Indices:
    """For each stored entry."""
    return np.repeat(np.arange(M.shape[0]), np.diff(M.indptr))


def largest_by_row(M: Matrix, numbers: Array) -> Array:
    """Of numbers that stand where M's entries do; zero for an empty row."""
    is_filled, largest = np.diff(M.indptr) > 0, np.zeros(M.shape[0])
    largest[is_filled] = np.maximum.reduceat(numbers, M.indptr[:-1][is_filled])
    return largest
