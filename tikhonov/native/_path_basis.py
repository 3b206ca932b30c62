"""One linear piece of the path: which variables are free, and the equations that fix them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from tikhonov.model._types import UNIT_ROUNDOFF, Array
from tikhonov.native._path_dual import BoxDual

LOWER, FREE, UPPER = -1, 0, 1
States = NDArray[np.signedinteger[Any]]

# A slope's rounding error is estimated by solving again for random errors of rounding's size.
# The largest of three such answers, times 32, falls short of it about once in 100,000 times.
PROBES = 3
PROBE_ROUNDOFFS = 32

# Updates of the QR factors gather rounding, so they are computed afresh this often.
UPDATES_PER_FACTORIZATION = 100

# Below this many entries, factoring afresh costs no more than an update.
SMALL_FACTOR_ENTRIES = 4_000


class Piece(NamedTuple):
    """Column 0 of each array, plus C times column 1, is its value at C."""

    c: Array
    z: Array  # f in the coordinates of R: Rᵀc, without that sum's cancellation
    f: Array  # f(xⱼ), with b
    c_noise: Array  # a slope smaller than this may be zero
    f_noise: Array
    free: int  # how many variables are free, besides the anchor


class Basis:
    """The state of each variable, and a QR factorization of the free variables' rows of R.

    K itself is never factored: it has the square of R's condition number. With an intercept,
    one free variable is the anchor. The other rows are taken relative to its row, which
    eliminates both b and the constraint Σ c = 0.
    """

    def __init__(self, dual: BoxDual, state: States) -> None:
        self.dual, self.state = dual, state.astype(np.int8)
        self._magnitudes = np.abs(dual.R)
        self._probes = np.random.default_rng(0).normal(size=(2, max(dual.R.shape), PROBES))
        self._probes *= PROBE_ROUNDOFFS * UNIT_ROUNDOFF
        self._factor()

    def move(self, j: int, state: int) -> None:
        """Free variable j, or fix it at a bound."""
        self.state[j] = state
        self._updates += 1
        stale = self._updates > UPDATES_PER_FACTORIZATION
        if j == self._anchor or stale or self._Q.size < SMALL_FACTOR_ENTRIES:
            self._factor()
        elif state == FREE:
            self._insert(j)
        else:
            self._delete(self._free.index(j))

    def piece(self) -> Piece:
        dual, free, anchor = self.dual, self._free, self._anchor
        c = np.zeros((len(dual.g), 2))
        c[:, 1] = dual.upper * (self.state == UPPER) + dual.lower * (self.state == LOWER)
        if anchor is not None:
            c[anchor, 1] = -c[:, 1].sum()
        D = dual.R[free] - self._origin
        v = np.column_stack([np.zeros(D.shape[1]), c[:, 1] @ dual.R])
        g = np.column_stack([dual.g[free] - self._level, np.zeros(len(free))])

        z, x = self._solve(v, g)
        for _ in range(2):  # refinement gives small features their digits beside large ones
            dz, dx = self._solve(v + D.T @ x - z, g - D @ z)
            z, x = z + dz, x + dx
        c[free] = x
        if anchor is not None:
            c[anchor] -= x.sum(axis=0)

        v_error = np.abs(c[:, 1]) @ self._magnitudes
        f_error = self._magnitudes @ np.abs(z[:, 1]) + np.abs(self._origin) @ np.abs(z[:, 1])
        z_probes, x_probes = self._solve(
            v_error[:, None] * self._probes[0, : len(v)],
            (f_error[:, None] * self._probes[1, : len(c)])[free],
        )
        both = np.hstack([z, z_probes])
        f = dual.R @ both - self._origin @ both
        f[:, 0] += self._level

        rounding = PROBE_ROUNDOFFS * UNIT_ROUNDOFF
        c_noise = rounding * np.abs(c[:, 1])
        c_noise[free] += np.abs(x_probes).max(axis=1)
        if anchor is not None:
            c_noise[anchor] = np.abs(x_probes.sum(axis=0)).max() + rounding * np.abs(c[:, 1]).sum()
        f_noise = np.abs(f[:, 2:]).max(axis=1) + rounding * f_error
        return Piece(c, z, f[:, :2], c_noise, f_noise, len(free))

    def _solve(self, v: Array, g: Array) -> tuple[Array, Array]:
        """z and x with z = v + Dᵀx and Dz = g, where Dᵀ = QT holds the free rows."""
        Q, T = self._Q, self._T
        if not len(T):
            return v, g
        u = linalg.solve_triangular(T, g, trans="T", check_finite=False)
        step = u - Q.T @ v
        z = Q @ u if len(T) == len(Q) else v + Q @ step  # a square Q leaves nothing of v
        return z, linalg.solve_triangular(T, step, check_finite=False)

    def _factor(self) -> None:
        R, free = self.dual.R, np.flatnonzero(self.state == FREE)
        self._anchor: int | None = None
        self._origin, self._level = np.zeros(R.shape[1]), 0.0
        if self.dual.intercept:
            # The smallest row as the anchor costs the other rows the fewest digits.
            self._anchor = int(free[np.argmin(self._magnitudes[free].max(axis=1))])
            self._origin, self._level = R[self._anchor], self.dual.g[self._anchor]
            free = free[free != self._anchor]
        if len(free) > R.shape[1]:
            raise np.linalg.LinAlgError("the free rows are dependent")
        self._Q, self._T, order = linalg.qr(
            (R[free] - self._origin).T, mode="economic", pivoting=True, check_finite=False
        )
        self._free: list[int] = free[order].tolist()
        self._updates = 0

    def _insert(self, j: int) -> None:
        if len(self._T) == len(self._Q):
            raise np.linalg.LinAlgError("the free rows are dependent")
        row = self.dual.R[j] - self._origin
        try:
            self._Q, self._T = linalg.qr_insert(
                self._Q, self._T, row, len(self._free), "col", check_finite=False
            )
            self._free.append(j)
        except np.linalg.LinAlgError:  # the row is new only in its smallest features
            self._factor()

    def _delete(self, position: int) -> None:
        Q, T = linalg.qr_delete(
            self._Q, self._T, position, which="col", overwrite_qr=True, check_finite=False
        )
        del self._free[position]
        self._Q, self._T = Q[:, : len(self._free)], T[: len(self._free)]
