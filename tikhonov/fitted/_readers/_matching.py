"""Find a model's support vectors among the rows of the data."""

from collections import defaultdict

import numpy as np
from scipy import optimize, sparse

from tikhonov.fitted._claim import Fit, OtherData
from tikhonov.fitted._readers._data import Data
from tikhonov.model import Array, Indices, Matrix

# Two points are the same row if they differ by this share of each column's largest entry. It
# covers LIBSVM's eight printed digits, a cast to float32, and a transformer's rounding.
SAME_ROW = 2.0**-22


def same_rows(A: Matrix, B: Matrix) -> bool:
    """Whether two tables are the same, row for row."""
    if A.shape != B.shape:
        return False
    A, B = sparse.csr_array(A), sparse.csr_array(B)
    return not A.shape[0] or bool(abs((A - B).multiply(1 / _column_sizes(B))).max() <= SAME_ROW)


def find_support(fit: Fit, vectors: Matrix, owners: Indices, data: Data) -> Indices:
    """The row of each of LIBSVM's support vectors, from its coordinates and its class."""
    kept, what = data.weights > 0, "support vectors"
    if fit.classes is None:
        rows = np.flatnonzero(kept)
        c, y, costs = fit.coefficients[:, 0], data.targets()[rows, 0], fit.C * data.weights[rows]
        return rows[locate(vectors, c, data.X[rows], y, what, costs)]
    positions, sizes = data.positions(fit.classes), np.abs(fit.coefficients).max(axis=1)
    support = np.empty(len(owners), dtype=np.intp)
    for k, label in enumerate(fit.classes.tolist()):
        rows, mine = np.flatnonzero(kept & (positions == k)), np.flatnonzero(owners == k)
        X, whose = data.X[rows], f"{what} of class {label!r}"
        support[mine] = rows[locate(vectors[mine], sizes[mine], X, data.weights[rows], whose)]
    return support


def numbered_support(fit: Fit, rows: Indices, owners: Indices, data: Data) -> Indices:
    """Support vectors that are known by their numbers must still be of their classes."""
    if fit.classes is not None and (data.positions(fit.classes)[rows] != owners).any():
        raise OtherData("some of its support vectors have another label in these data")
    return rows


def locate(
    vectors: Matrix, c: Array, X: Matrix, ranks: Array, what: str, bounds: Array | None = None
) -> Indices:
    """A different row of X for each vector.

    Nothing tells equal rows apart, so the vectors take them as an optimum would: the coefficients
    `c` rise with the rows' `ranks`, as far as the rows' `bounds` on |c| allow.
    """
    found = np.empty(len(c), dtype=np.intp)
    for rows, takers in _groups(sparse.csr_array(vectors), sparse.csr_array(X), what):
        if bounds is not None and np.ptp(bounds[rows]):
            gains = np.outer(c[takers], ranks[rows])
            beyond = np.abs(c[takers, None]) > bounds[rows] * (1 + SAME_ROW)
            costs = beyond * (2 * np.abs(gains).sum() + 1) - gains
            found[takers] = rows[optimize.linear_sum_assignment(costs)[1]]
        else:
            rows, takers = rows[np.argsort(ranks[rows])], takers[np.argsort(c[takers])]
            low = int((c[takers] < 0).sum())
            found[takers] = np.append(rows[:low], rows[len(rows) - len(takers) + low :])
    return found


def _groups(vectors: Matrix, X: Matrix, what: str) -> list[tuple[Indices, Indices]]:
    """Sets of equal rows, each with the vectors that are nearest to it and find room in it."""
    scale = sparse.diags_array(1 / _column_sizes(X))
    vectors, X = vectors @ scale, X @ scale
    # Sorted along one direction, equal rows come together and a vector is compared with few.
    direction = np.random.default_rng(0).uniform(-1, 1, X.shape[1])
    keys, firsts, counts = np.unique(X @ direction, return_index=True, return_counts=True)
    copies = np.split(np.argsort(X @ direction, kind="stable"), np.cumsum(counts))
    reach = SAME_ROW * (np.diff(vectors.indptr) + np.diff(X.indptr).max())
    starts = np.searchsorted(keys, vectors @ direction - reach)
    stops = np.searchsorted(keys, vectors @ direction + reach, side="right")
    pairs = [(v, k) for v in range(len(reach)) for k in range(starts[v], stops[v])]
    left, right = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    distances = abs(vectors[left] - X[firsts[right]]).max(axis=1).toarray().ravel()
    takers, missing = defaultdict[int, list[int]](list), set(range(len(reach)))
    for distance, (v, k) in sorted(zip(distances, pairs, strict=True)):
        if distance <= SAME_ROW and v in missing and len(takers[k]) < counts[k]:
            takers[k].append(v)
            missing.remove(v)
    if missing:
        raise OtherData(f"the data lack {len(missing):,} of its {len(reach):,} {what}")
    return [(copies[k], np.array(mine)) for k, mine in takers.items()]


def _column_sizes(X: Matrix) -> Array:
    sizes = abs(X).max(axis=0).toarray().ravel()
    return np.where(sizes > 0, sizes, 1.0)
