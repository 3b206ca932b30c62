"""A cone program in exact rationals, and those that are made from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from tikhonov.proof._arithmetic._numbers import ZERO, Numbers, rationals, zeros
from tikhonov.proof._arithmetic._sparse import Sparse
from tikhonov.proof._problems._cones import Cone, Nonnegative


@dataclass(frozen=True, eq=False)
class Program:
    """min ½ xᵀPx + qᵀx + r  subject to  b − Ax = 0 in the first rows, and in the cones after."""

    P: Sparse
    q: Numbers
    r: fmpq
    A: Sparse
    b: Numbers
    equations: int
    cones: tuple[Cone, ...]  # the nonnegative ones first

    @property
    def linear(self) -> int:
        """The number of rows that are equations or inequalities."""
        return self.equations + sum(c.count for c in self.cones if isinstance(c, Nonnegative))

    @property
    def is_polyhedral(self) -> bool:
        return self.linear == len(self.b)

    @cached_property
    def centre(self) -> Numbers:
        """A slack that is well inside the cones."""
        parts = (np.tile(cone.centre, cone.count) for cone in self.cones)
        return rationals(np.concatenate([np.zeros(self.equations), *parts]))

    def by_cone(self, rows: Any) -> Iterator[tuple[Cone, Any]]:
        """A number for each row, as an array for each run of cones."""
        start = self.equations
        for cone in self.cones:
            yield (
                cone,
                rows[start : (start := start + cone.count * cone.size)].reshape(-1, cone.size),
            )

    def without(self, is_dropped: Any) -> "Program":
        """Less some of its inequalities."""
        count = self.linear - self.equations - int(is_dropped.sum())
        curved = tuple(cone for cone in self.cones if not isinstance(cone, Nonnegative))
        cones = (Nonnegative(count, 1), *curved) if count else curved
        return replace(self, A=self.A[~is_dropped], b=self.b[~is_dropped], cones=cones)

    @cached_property
    def dual(self) -> "Program":
        """min ½ wᵀPw + bᵀz − r  subject to  Pw + Aᵀz + q = 0, with z in the dual cones.

        Its unknowns are (w, z). If P is semidefinite, the negative of its objective at any
        feasible point is a lower bound on this program's optimum.
        """
        m, n = self.A.shape
        blocks, start = [(0, 0, self.P), (0, n, self.A.T)], self.equations
        for cone in self.cones:
            blocks.append((n + start - self.equations, n + start, -cone.from_dual))
            start += cone.count * cone.size
        return Program(
            P=Sparse.assembled((n + m, n + m), [(0, 0, self.P)]),
            q=np.concatenate([zeros(n), self.b]),
            r=-self.r,
            A=Sparse.assembled((n + m - self.equations, n + m), blocks),
            b=np.concatenate([-self.q, zeros(m - self.equations)]),
            equations=n,
            cones=self.cones,
        )

    @cached_property
    def feasibility(self) -> "Program":
        """With no objective. A lower bound above zero proves that there is no feasible point."""
        return replace(self, P=Sparse.assembled(self.P.shape), q=zeros(len(self.q)), r=ZERO)

    @cached_property
    def violation(self) -> "Program":
        """min t ≥ −1, where b has moved the share t of the way to the centre.

        It is strictly feasible at t = 1, and is this program at t = 0.
        """
        (m, n), moved = self.A.shape, Sparse.column(self.b - self.centre)
        A = Sparse.assembled((m, n + 1), [(0, 0, self.A), (0, n, moved)])
        return _above_minus_one(
            rationals(np.append(np.zeros(n), 1)), A, self.b, self.equations, self.cones
        )

    @cached_property
    def descent(self) -> "Program":
        """min qᵀd ≥ −1 over the rays d that are feasible, and along which P is zero."""
        flat = self.P[np.unique(self.P.rows)]
        A = Sparse.stacked(len(self.q), [flat, self.A])
        equations = flat.shape[0] + self.equations
        return _above_minus_one(self.q, A, zeros(A.shape[0]), equations, self.cones)


def _above_minus_one(
    q: Numbers, A: Sparse, b: Numbers, equations: int, cones: tuple[Cone, ...]
) -> Program:
    """min qᵀx, with qᵀx ≥ −1 as the first inequality."""
    rows = Sparse.stacked(len(q), [A[:equations], -Sparse.column(q).T, A[equations:]])
    P, b = Sparse.assembled((len(q), len(q))), np.insert(b, equations, zeros(1) + 1)
    return Program(P, q, ZERO, rows, b, equations, (Nonnegative(1, 1), *cones))
