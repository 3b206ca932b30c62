"""A sparse matrix of exact rationals."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov._limits import MAX_PROVEN_ENTRIES
from tikhonov.model import Indices, Matrix
from tikhonov.proof._arithmetic._numbers import ZERO, Numbers, balls, floats, unpack

# With this share of its entries filled, a matrix of floats is factored quicker as a dense one.
DENSE = 0.1


@dataclass(frozen=True, eq=False)
class Sparse:
    """Its entries are sorted by row and column, and none is zero."""

    shape: tuple[int, int]
    rows: Indices
    columns: Indices
    entries: Numbers

    @classmethod
    def of(cls, shape: tuple[int, int], rows: Any, columns: Any, entries: Any) -> "Sparse":
        """Entries in the same place are added."""
        rows, columns = np.asarray(rows, np.intp), np.asarray(columns, np.intp)
        order = np.argsort(places := rows * shape[1] + columns, kind="stable")
        places = places[order]
        (starts,) = np.nonzero(places != np.concatenate([[-1], places[:-1]]))
        sums = np.add.reduceat(np.asarray(entries, object)[order], starts)
        kept = order[starts[is_kept := sums.astype(bool)]]
        return cls(shape, rows[kept], columns[kept], sums[is_kept])

    @classmethod
    def column(cls, entries: Numbers) -> "Sparse":
        count = len(entries)
        return cls.of((count, 1), np.arange(count), np.zeros(count), entries)

    @classmethod
    def assembled(
        cls, shape: tuple[int, int], blocks: Iterable[tuple[int, int, "Sparse"]] = ()
    ) -> "Sparse":
        """The sum of blocks, each given with its first row and its first column."""
        parts: list[Any] = [(M.rows + i, M.columns + j, M.entries) for i, j, M in blocks]
        return cls.of(shape, *map(np.concatenate, zip(([], [], []), *parts, strict=True)))

    @classmethod
    def stacked(cls, width: int, blocks: list["Sparse"]) -> "Sparse":
        starts = np.cumsum([0, *(M.shape[0] for M in blocks)]).tolist()
        return cls.assembled((starts[-1], width), zip(starts, [0] * len(blocks), blocks))  # noqa: B905

    @cached_property
    def T(self) -> "Sparse":
        order = np.argsort(self.columns, kind="stable")
        return Sparse(self.shape[::-1], self.columns[order], self.rows[order], self.entries[order])

    @cached_property
    def starts(self) -> Indices:
        """Where each row's entries begin, and where the last ends."""
        return np.searchsorted(self.rows, np.arange(self.shape[0] + 1))

    @cached_property
    def floats(self) -> Matrix:
        return sparse.csr_array((floats(self.entries), self.columns, self.starts), self.shape)

    def dense(self) -> Numbers:
        table = np.full(self.shape, ZERO)
        table[self.rows, self.columns] = self.entries
        return table

    def combined(self, height: int, targets: Any, sources: Any, factors: Any = None) -> "Sparse":
        """Row sources[k], times factors[k], is added into row targets[k] of a new matrix."""
        firsts, ends = (np.searchsorted(self.rows, sources, side) for side in ("left", "right"))
        counts = ends - firsts
        if (total := counts.sum()) > 2 * MAX_PROVEN_ENTRIES:
            raise InputError(
                f"multiplied out, an expression has {total:,} coefficients, and a proof takes "
                f"at most {2 * MAX_PROVEN_ENTRIES:,}. Give a part that is used many times a "
                "variable of its own."
            )
        which = np.repeat(np.arange(len(counts)), counts)
        places = np.arange(len(which)) + (firsts - np.cumsum(counts) + counts)[which]
        entries = self.entries[places] if factors is None else self.entries[places] * factors[which]
        return Sparse.of((height, self.shape[1]), targets[which], self.columns[places], entries)

    def __getitem__(self, rows: Any) -> "Sparse":
        picked = np.arange(self.shape[0])[rows]
        return self.combined(len(picked), np.arange(len(picked)), picked)

    def __neg__(self) -> "Sparse":
        return Sparse(self.shape, self.rows, self.columns, -self.entries)

    def __add__(self, other: "Sparse") -> "Sparse":
        return Sparse.assembled(self.shape, [(0, 0, self), (0, 0, other)])

    def __matmul__(self, x: Any) -> Any:
        """In the arithmetic of x: a Sparse, or a vector of floats, balls or rationals."""
        if isinstance(x, Sparse):
            return x.combined(self.shape[0], self.rows, self.columns, self.entries)
        if x.dtype != object:
            return self.floats @ x
        is_exact = not (len(x) and isinstance(x[0], arb))
        if 2 * len(self.entries) > self.shape[0] * self.shape[1]:  # FLINT is then quicker
            matrix = self._matrix if is_exact else self._ball_matrix
            return unpack(matrix * type(matrix)(len(x), 1, x.tolist()))[:, 0]
        terms = (self.entries if is_exact else self._balls) * x[self.columns]
        total = np.full(self.shape[0], fmpq(0) if is_exact else arb(0))
        (filled,) = np.nonzero(np.diff(self.starts))
        total[filled] = np.add.reduceat(terms, self.starts[filled])
        return total

    @cached_property
    def _balls(self) -> Numbers:
        return np.asarray(balls(self.entries))

    @cached_property
    def _matrix(self) -> fmpq_mat:
        return fmpq_mat(*self.shape, self.dense().ravel().tolist())

    @cached_property
    def _ball_matrix(self) -> arb_mat:
        return arb_mat(self._matrix)
