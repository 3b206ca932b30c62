"""From a point that is nearly right to one that is exactly so.

The given point is exactly right for data that are moved by its residuals. That move is multiplied
by t, which goes from 1 to 0, and the point follows. Where a sign would break, a pivot keeps it.
"""

from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from tikhonov.proof._arithmetic._numbers import Numbers, floats, rationals
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._clock import Clock
from tikhonov.proof._problems._exact._elimination import Row, basis
from tikhonov.proof._problems._exact._tableau import Tableau
from tikhonov.proof._problems._interior._start import Iterate
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._units import equilibrated


class Found(NamedTuple):
    x: Numbers
    z: Numbers
    is_ray: bool  # then z shows that the program is infeasible, or the objective falls along x


def kkt_point(program: Program, start: Iterate, is_tight: Any, clock: Clock) -> Found:
    """Of a linear or quadratic program, by Lemke's method.

    The unknowns u = (x, z) have the partners v = (Px + q + Aᵀz, b − Ax). Either u is free and v is
    zero, or both are nonnegative and one is zero.
    """
    (m, n), A, (x, s, z) = program.A.shape, program.A, map(floats, start)
    M = Sparse.assembled((n + m, n + m), [(0, 0, program.P), (0, n, A.T), (n, 0, -A)])
    is_signed = np.arange(n + m) >= n + program.equations
    is_free = ~is_signed | np.r_[np.zeros(n, dtype=bool), is_tight]
    # Unequal values, so that no two reach zero at once.
    apart = np.where(is_signed, np.random.default_rng(0).uniform(1, 1.01, n + m), 1)
    u, v = apart * np.r_[x, z] * is_free, apart * np.r_[np.zeros(n), s] * ~is_free

    # Independent columns of a symmetric matrix are independent rows too.
    (free,) = np.nonzero(is_free)
    basic = free[basis(M.floats[free][:, free], clock)[1]]
    path = _Path(M, np.concatenate([program.q, program.b]), rationals(u), rationals(v), clock)
    path.start(basic, basic)
    pairs = n + m

    def floor(k: int) -> Any:
        """Whether a variable is held at zero, above it, or neither."""
        if not is_signed[k % pairs]:
            return _FREE if k < pairs else _ZERO
        return _ZERO if path.values[(k + pairs) % (2 * pairs)] else _NONNEGATIVE

    driving, direction = path.t, -1
    while True:
        changes = path.tableau.column(driving, direction)
        if (blocking := path.move(changes, floor)) is None:
            ray = np.array([changes.get(k, fmpq(0)) for k in range(pairs)])
            return Found(ray[:n], ray[n:], is_ray=True)
        if blocking == path.t:
            return Found(path.values[:n], path.values[n:pairs], is_ray=False)
        if blocking != driving:
            path.tableau.pivot(blocking, driving, path.tableau.row(blocking))
        driving, direction = (blocking + pairs) % (2 * pairs), -1 if changes[blocking] > 0 else 1


def feasible_point(program: Program, x: Numbers, is_zero: Any, clock: Clock) -> Numbers | None:
    """Near x, meeting the linear rows, and zero in the rows `is_zero`. Cones are not looked at."""
    (m, n), rows = program.A.shape, np.arange(len(program.b))
    is_inequality = (program.equations <= rows) & (rows < program.linear)
    slack = program.b - program.A @ x
    is_tight = is_zero | (rows < program.equations) | (is_inequality & (slack <= 0))
    (tight,) = np.nonzero(is_tight)
    independent, entering = basis(program.A.floats[tight], clock)
    leaving = tight[independent]
    # A row that is left basic starts inside, and can reach zero only at the end.
    start = np.where(is_tight, 0, floats(slack))
    least = np.abs(floats(slack[tight])).max(initial=0) * np.random.default_rng(0).uniform(1, 2, m)
    start[is_tight & is_inequality] = least[is_tight & is_inequality]
    start[leaving] = 0
    path = _Path(-program.A, program.b, x, np.where(is_tight, rationals(start), slack), clock)
    path.start(leaving, np.array(entering, dtype=int))
    kinds = np.where(is_inequality, _NONNEGATIVE, np.where(is_tight, _ZERO, _FREE))
    floors = [_FREE] * n + kinds.tolist()

    while (
        blocking := path.move(changes := path.tableau.column(path.t, -1), floors.__getitem__)
    ) != path.t:
        assert blocking is not None
        row, is_falling = path.tableau.row(blocking), changes[blocking] < 0
        able = [
            k
            for k, a in row.items()
            if k != path.t
            and (floors[k] == _FREE or (floors[k] == _NONNEGATIVE and (a > 0) == is_falling))
        ]
        if not able:
            return None
        path.tableau.pivot(blocking, max(able, key=lambda k: path.size(k, row[k])), row)
    return path.values[:n]


_FREE, _NONNEGATIVE, _ZERO = range(3)


class _Path:
    """The variables are u, then v = Mu + c + t × residual, then t."""

    def __init__(self, M: Sparse, c: Numbers, u: Numbers, v: Numbers, clock: Clock) -> None:
        self._M, self._residual, self._clock = M, v - M @ u - c, clock
        self.values, self.t, self._moves = np.concatenate([u, v, [fmpq(1)]]), len(u) + len(v), 0
        rows, columns = equilibrated(M.floats)
        self._units = np.concatenate([columns, 1 / rows])

    def start(self, leaving: Any, entering: Any) -> None:
        M, n = self._M, self._M.shape[1]
        columns, entries, starts = M.columns.tolist(), M.entries.tolist(), M.starts.tolist()
        definitions = {
            n + i: dict(zip(columns[a:b], entries[a:b], strict=True)) | {self.t: residual}
            for i, (a, b, residual) in enumerate(
                zip(starts, starts[1:], self._residual, strict=False)
            )
        }
        self.tableau = Tableau(definitions, (n + leaving).tolist(), entering.tolist(), self._clock)

    def size(self, k: int, coefficient: fmpq) -> arb:
        return abs(arb(coefficient)).mid() * float(self._units[k])

    def move(self, changes: Row, floor: Any) -> int | None:
        """Go as far as the signs allow. The variable that then blocks; or None, if none does."""
        self._moves += 1
        self._clock.tick(f"exact arithmetic, pivot {self._moves}")
        floors = {k: _NONNEGATIVE if k == self.t else floor(k) for k in changes}
        if held := [k for k, kind in floors.items() if kind == _ZERO]:
            return max(held, key=lambda k: abs(arb(changes[k])).mid() / float(self._units[k]))
        falling = [k for k, kind in floors.items() if kind == _NONNEGATIVE and changes[k] < 0]
        if not falling:
            return None
        # Balls tell most of the ratios apart, and cost far less.
        rough = {k: arb(self.values[k]) / -arb(changes[k]) for k in falling}
        most = min(ratio.upper() for ratio in rough.values())
        ratios = {k: self.values[k] / -changes[k] for k in falling if not rough[k] > most}
        blocking = min(ratios, key=lambda k: (ratios[k], k != self.t, k))
        if length := ratios[blocking]:
            for k, change in changes.items():
                self.values[k] += length * change
        return blocking
