"""The Gram matrix as an operator: small blocks of it, and products with it, tile by tile."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov.model import (
    RBF,
    Array,
    Formula,
    Indices,
    Instance,
    Linear,
    Matrix,
    dense,
    only_columns,
)
from tikhonov.native._gap import SUM_ERROR
from tikhonov.native._machine import MAX_BLOCK_ROWS, Machine

# A tile of K has about this many rows and columns: it stays in the processor's cache.
TILE_ROWS, TILE_COLUMNS = 256, 512
# Points a compiled loop takes at once: long enough to vectorise, short enough for the L1 cache.
LANES = 128
# Operations in one compiled call: about a millisecond, which repays handing it to a thread.
OPERATIONS_PER_JOB = 10_000_000
# An exponential costs about as much as this many coordinates of a distance.
EXP_COST = 20
# With more columns than this, a matrix product beats the compiled differences.
MAX_COMPILED_COLUMNS = 200
# ‖x‖² + ‖x'‖² − 2⟨x, x'⟩ is a sum of size 2‖x‖² or so. Past this gamma ‖x‖², take differences.
MAX_CANCELLATION = 200
# Sparse X with a greater share of nonzeros than this is faster dense.
DENSE_SHARE = 0.05

Entries = Callable[[Indices, Indices], Array]


class GramOperator:
    """K from a function that gives any of its blocks."""

    def __init__(
        self, entries: Entries, diagonal: Array, machine: Machine, error: Array | float = SUM_ERROR
    ) -> None:
        self.entries, self.diagonal, self.machine, self.error = entries, diagonal, machine, error
        self.n = len(diagonal)

    def block(self, rows: Indices, columns: Indices) -> Array:
        return self.fill(np.empty((len(rows), len(columns))), rows, columns)

    def fill(self, K: Array, rows: Indices, columns: Indices) -> Array:
        def strip(part: slice) -> None:
            for start in range(0, len(columns), TILE_COLUMNS):
                some = slice(start, start + TILE_COLUMNS)
                K[part, some] = self.entries(rows[part], columns[some])

        self.machine.share(strip, len(rows), TILE_ROWS)
        return K

    def product(self, columns: Indices, c: Array) -> tuple[Array, Array]:
        """K[:, columns] @ c, and the rounding error to allow in each of its entries."""
        f, size, rows = np.zeros(self.n), np.zeros(self.n), np.arange(self.n)

        def add(part: slice) -> None:
            for start in range(0, len(columns), TILE_COLUMNS):
                terms = slice(start, start + TILE_COLUMNS)
                tile = self.entries(rows[part], columns[terms])
                f[part] += tile @ c[terms]
                size[part] += np.abs(tile, out=tile) @ np.abs(c[terms])

        self.machine.share(add, self.n, TILE_ROWS)
        return f, self.error * size

    def times(self, c: Array) -> tuple[Array, Array]:
        """Kc, and its rounding error."""
        columns = np.flatnonzero(c)
        return self.product(columns, c[columns])

    def restricted(self, rows: Indices) -> Callable[[Array], Array]:
        """The map v ↦ K[rows, rows] @ v."""
        if 2 * len(rows) ** 2 <= self.machine.entries and 0 < len(rows) <= MAX_BLOCK_ROWS:
            return self.block(rows, rows).dot
        return lambda v: self.product(rows, v)[0][rows]


class CachedGram(GramOperator):
    """Keeps the columns that products use, while there is room: they cost less to read again."""

    def __init__(self, entries: Entries, diagonal: Array, machine: Machine, error: Any) -> None:
        half = dataclasses.replace(machine, entries=machine.entries // 2)
        super().__init__(entries, diagonal, half, error)
        self.store = np.empty((min(half.entries // self.n, self.n), self.n))  # taken as it is used
        self.slot = np.full(self.n, -1)  # of each column, or −1

    def block(self, rows: Indices, columns: Indices) -> Array:
        K, slots = np.empty((len(rows), len(columns))), self.slot[rows]
        for i in np.flatnonzero(slots >= 0):
            K[i] = self.store[slots[i], columns]
        K[slots < 0] = super().block(rows[slots < 0], columns)
        return K

    def product(self, columns: Indices, c: Array) -> tuple[Array, Array]:
        used = self.slot.max() + 1
        new = columns[self.slot[columns] < 0][: len(self.store) - used]
        self.fill(self.store[used : used + len(new)], new, np.arange(self.n))
        self.slot[new] = used + np.arange(len(new))
        known = self.slot[columns] >= 0
        kept = GramOperator(
            lambda i, j: self.store[j, i[0] : i[-1] + 1].T, self.diagonal, self.machine
        )
        f, error = super().product(columns[~known], c[~known])
        kept_f, kept_error = kept.product(self.slot[columns[known]], c[known])
        return f + kept_f, error + kept_error * (self.error / kept.error)


class CompiledRBF(GramOperator):
    """Distances from differences, fused with the exponential and the sum."""

    def __init__(self, X: Array, gamma: float, machine: Machine) -> None:
        super().__init__(self.block, np.ones(len(X)), machine)
        assert machine.compiled is not None
        # The loops take four coordinates and two points at a time.
        self.X, self.gamma = np.pad(X, ((0, 0), (0, -X.shape[1] % 4))), gamma
        self.loops, self.tiles = machine.compiled, _transposed_tiles(self.X)
        self.entries_per_job = OPERATIONS_PER_JOB // (X.shape[1] + EXP_COST)

    def fill(self, K: Array, rows: Indices, columns: Indices) -> Array:
        def strip(part: slice) -> None:
            self.loops.rbf_block(tiles, self.X[_even(rows[part])], self.gamma, K[part])

        tiles = _transposed_tiles(self.X[columns])
        self.machine.share(strip, len(rows), self.entries_per_job // (4 * len(columns) + 1))
        return K

    def product(self, columns: Indices, c: Array) -> tuple[Array, Array]:
        f, size = np.zeros((2, len(self.tiles), LANES))
        Z, c = self.X[_even(columns)], _even(c)

        def add(part: slice) -> None:
            self.loops.rbf_product(self.tiles[part], Z, self.gamma, c, f[part], size[part])

        self.machine.share(add, len(f), self.entries_per_job // (LANES * max(len(Z), 1)))
        return f.ravel()[: self.n], self.error * size.ravel()[: self.n]


def _transposed_tiles(X: Array) -> Array:
    tiles = np.pad(X, ((0, -len(X) % LANES), (0, 0))).reshape(-1, LANES, X.shape[1])
    return tiles.transpose(0, 2, 1).copy()


def _even(values: Any) -> Any:
    return np.append(values, 0) if len(values) % 2 else values


def gram_of(instance: Instance, rows: Indices, machine: Machine) -> GramOperator:
    """The fastest accurate way to K[rows, rows]."""
    kernel, formula, diagonal = instance.kernel, instance.kernel.formula, instance.diagonal[rows]
    if formula is None and (kernel.is_precomputed or "K" in vars(instance)):
        return GramOperator(lambda i, j: instance.K[np.ix_(rows[i], rows[j])], diagonal, machine)
    X = instance.X if len(rows) == instance.n else instance.X[rows]
    if formula is None:  # a user's function need not be safe to call from two threads
        alone = dataclasses.replace(machine, pool=None)
        return CachedGram(lambda i, j: np.array(kernel(X[i], X[j])), diagonal, alone, SUM_ERROR)
    X = _compact(X, machine)
    is_wide = X.shape[1] > MAX_COMPILED_COLUMNS
    entries, error = _rbf(X, formula.gamma) if formula.radial else _polynomial(X, formula)
    by_differences = formula.radial and (np.ndim(error) == 0 or not is_wide)
    if by_differences and not sparse.issparse(X) and machine.compiled:
        return CompiledRBF(X, formula.gamma, machine)
    return (CachedGram if is_wide else GramOperator)(entries, diagonal, machine, error)


def _rbf(X: Matrix, gamma: float) -> tuple[Entries, Array | float]:
    """The entries and their error, which depends on the row only if inner products are used."""
    centred = X if sparse.issparse(X) else X - X.mean(axis=0)
    exponents = gamma * Linear().diagonal(centred)
    if not exponents.max() <= MAX_CANCELLATION:
        return lambda i, j: RBF(gamma)(X[i], X[j]), SUM_ERROR

    # The exponent is one inner product, of (2 gamma x, −gamma ‖x‖², −1) and (x′, 1, gamma ‖x′‖²).
    ends = np.column_stack([np.ones_like(exponents), exponents])

    def entries(i: Indices, j: Indices) -> Array:
        A, B = 2 * gamma * centred[i], centred[j]
        if sparse.issparse(X):
            K = dense(A @ B.T) - ends[i, ::-1] @ ends[j].T
        else:
            K = np.hstack([A, -ends[i, ::-1]]) @ np.hstack([B, ends[j]]).T
        return np.exp(K, out=K)

    return entries, SUM_ERROR * (1 + 2 * exponents)


def _polynomial(X: Matrix, formula: Formula) -> tuple[Entries, Array | float]:
    def entries(i: Indices, j: Indices) -> Array:
        base = formula.gamma * dense(X[i] @ X[j].T) + formula.coef0
        K = base.copy()
        for _ in range(formula.degree - 1):  # many times faster than NumPy's power
            K *= base
        return K

    return entries, SUM_ERROR * (1 + formula.degree) / 2


def _compact(X: Matrix, machine: Machine) -> Matrix:
    """Sparse X without its empty columns, and dense if that is faster and fits."""
    if not sparse.issparse(X):
        return X
    X = only_columns(X, np.unique(X.indices))
    entries = X.shape[0] * X.shape[1]
    worth_it = X.nnz > DENSE_SHARE * entries or X.shape[1] <= MAX_COMPILED_COLUMNS
    return X.toarray() if worth_it and 8 * entries <= machine.entries else X
