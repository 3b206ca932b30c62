"""Sparse Gaussian elimination: in floats to choose a basis, and in rationals to factor it."""

import heapq
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from tikhonov.model import Matrix
from tikhonov.proof._clock import Clock
from tikhonov.proof._problems._units import equilibrated

Row = dict[int, Any]  # coefficients, by variable

# In floats, a pivot is at least this share of its row, and a row that has fallen to the second
# share of what it was depends on the others.
THRESHOLD = 0.1
DEPENDENT = 1e-8

# Once a pivot would change this many entries, the rest is left to a dense method.
MAX_FILL = 400


class Pivot(NamedTuple):
    row: int
    column: int
    reduced: Row  # the row, less multiples of the earlier pivots' reduced rows
    multiples: Row  # those, by row


class Elimination:
    """`pivots` in their order. `core` has the rows that are left, less their `multiples`."""

    def __init__(self, rows: dict[int, Row], clock: Clock, *, is_exact: bool) -> None:
        self.core, self._is_exact = {i: dict(row) for i, row in rows.items()}, is_exact
        self.pivots: list[Pivot] = []
        self.multiples: dict[int, Row] = defaultdict(dict)
        self._users: dict[int, set[int]] = defaultdict(set)  # the rows that have each column
        for i, row in rows.items():
            for j in row:
                self._users[j].add(i)
        self._lonely = [j for j, users in self._users.items() if len(users) == 1]
        self._queue = sorted((len(row), i) for i, row in rows.items())
        while (pivot := self._next_pivot()) is not None:
            clock.tick()
            self._eliminate(*pivot)

    def _next_pivot(self) -> tuple[int, int] | None:
        """One that changes no other row; or else, in the shortest row, the shortest column."""
        while self._lonely:
            j = self._lonely.pop()
            if len(self._users[j]) == 1 and j in self._candidates(i := min(self._users[j])):
                return i, j
        while self._queue:
            length, i = heapq.heappop(self._queue)
            if i not in self.core or length != len(self.core[i]):
                continue
            if not (candidates := self._candidates(i)):
                self._removed(i)
                continue
            j = min(candidates, key=lambda j: len(self._users[j]))
            if (length - 1) * (len(self._users[j]) - 1) <= MAX_FILL:
                return i, j
        return None

    def _candidates(self, i: int) -> Any:
        row = self.core[i]
        if self._is_exact:
            return row
        least = max(THRESHOLD * max(map(abs, row.values()), default=0), DEPENDENT)
        return [j for j, a in row.items() if abs(a) >= least]

    def _eliminate(self, i: int, j: int) -> None:
        row = self._removed(i)
        self.pivots.append(Pivot(i, j, row, self.multiples.pop(i, {})))
        others = [(k, a) for k, a in row.items() if k != j]
        for user in self._users.pop(j):
            target = self.core[user]
            self.multiples[user][i] = factor = target.pop(j) / row[j]
            for k, a in others:
                if entry := target.get(k, 0) - factor * a:
                    target[k] = entry
                    self._users[k].add(user)
                else:
                    target.pop(k, None)
                    self._users[k].discard(user)
            heapq.heappush(self._queue, (len(target), user))

    def _removed(self, i: int) -> Row:
        for j in (row := self.core.pop(i)):
            self._users[j].discard(i)
            if len(self._users[j]) == 1:
                self._lonely.append(j)
        return row


def basis(M: Matrix, clock: Clock) -> tuple[list[int], list[int]]:
    """As many rows and columns as M's numerical rank, which meet in a well-conditioned part."""
    heights, widths = equilibrated(M)
    table = sparse.lil_array(M * widths * heights[:, None])
    given = {
        i: dict(zip(*row, strict=True))
        for i, row in enumerate(zip(table.rows, table.data, strict=True))
    }
    found = Elimination(given, clock, is_exact=False)
    rows, columns = [p.row for p in found.pivots], [p.column for p in found.pivots]
    if left := sorted({j for row in found.core.values() for j in row}):
        clock.tick(needing=len(left) * len(found.core) ** 2 / 1e9)
        core = np.array([[row.get(j, 0.0) for j in left] for row in found.core.values()])
        R, order = linalg.qr(core, mode="r", pivoting=True)
        order = order[: np.sum(np.abs(R.diagonal()) > DEPENDENT)]
        best_rows = linalg.qr(core[:, order].T, mode="r", pivoting=True)[1][: len(order)]
        rows += np.array(list(found.core))[best_rows].tolist()
        columns += np.array(left)[order].tolist()
    return rows, columns
