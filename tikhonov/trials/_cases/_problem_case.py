"""A cvxpy problem as a case, and the simpler quadratic programs that shrinking tries."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex import QP, StandardForm, is_semidefinite
from tikhonov.trials._loop import CHEAP, PLAIN_ENTRIES, literal, plainer_than, without_blocks

# A larger program is not shrunk or explained, since each try is a dense solve and a proof.
MAX_SHRUNK_UNKNOWNS = 200


@dataclass(frozen=True, eq=False)
class ProblemCase:
    """A user's problem, as written; or the problem of `qp`."""

    problem: cp.Problem
    name: str = ""
    qp: QP | None = None

    @classmethod
    def of(cls, qp: QP) -> "ProblemCase":
        return cls(qp.problem(), qp=qp)

    @property
    def size(self) -> int:
        return sum(variable.size for variable in self.problem.variables())

    @cached_property
    def code(self) -> str:
        if self.qp is None:
            return f"# your problem {self.name!r}, as you wrote it"
        arrays = zip(QP._fields, self.qp.arguments(), strict=True)
        lines = (
            f"{k} = {None if a is None else f'np.array({literal(a)}, float)'}" for k, a in arrays
        )
        return "\n".join(["import numpy as np", *lines])

    def described(self) -> dict[str, Any]:
        arrays = zip(QP._fields, self.qp.arguments(), strict=True) if self.qp else ()
        lists = {name: None if array is None else array.tolist() for name, array in arrays}
        return {"n": self.size, **lists, "code": self.code}

    def as_qp(self) -> "ProblemCase | None":
        """In the arrays of its standard form, if it is a small linear or quadratic program."""
        if self.qp is not None:
            return self
        with suppress(SolverError):
            if len((program := StandardForm(self.problem).program).q) <= MAX_SHRUNK_UNKNOWNS:
                return ProblemCase.of(QP.of(program))
        return None

    def simpler(self) -> Iterator["ProblemCase"]:
        if self.qp is None:
            return
        for move in (_fewer_rows, _fewer_unknowns, _plainer_arrays, _plainer_entries):
            for qp in move(self.qp):
                # A row of zeros, or an unknown that is nowhere, teaches little.
                is_new = any(not np.array_equal(*pair) for pair in zip(qp, self.qp, strict=True))
                if is_new and _blanks(qp) <= _blanks(self.qp) and is_semidefinite(qp.P):
                    yield ProblemCase.of(qp)


def _blanks(qp: QP) -> int:
    rows = np.vstack([qp.G, qp.A])
    is_used = rows.any(axis=0) | qp.P.any(axis=0) | (qp.q != 0)
    return int(np.sum(~rows.any(axis=1)) + np.sum(~is_used))


def _without_some(count: int) -> Iterator[Any]:
    yield np.arange(0)
    yield from without_blocks(count)


def _fewer_rows(qp: QP) -> Iterator[QP]:
    yield from (qp._replace(A=qp.A[rows], b=qp.b[rows]) for rows in _without_some(len(qp.b)))
    yield from (qp._replace(G=qp.G[rows], h=qp.h[rows]) for rows in _without_some(len(qp.h)))


def _fewer_unknowns(qp: QP) -> Iterator[QP]:
    """They are set to zero, and the rows that are left empty go too."""
    for kept in without_blocks(len(qp.q)):
        G, A = qp.G[:, kept], qp.A[:, kept]
        (i,), (j,) = np.nonzero(G.any(axis=1)), np.nonzero(A.any(axis=1))
        yield QP(qp.P[np.ix_(kept, kept)], qp.q[kept], G[i], qp.h[i], A[j], qp.b[j])


def _plainer_arrays(qp: QP) -> Iterator[QP]:
    P, n = qp.P, len(qp.q)
    if P.any():
        yield from (qp._replace(P=plain) for plain in (0 * P, np.eye(n), np.diag(P.diagonal())))
    yield QP(*map(np.sign, qp))
    yield QP(*map(np.round, qp))
    for name, array in qp._asdict().items():
        yield from (
            qp._replace(**{name: np.asarray(plain(array))}) for plain in (np.sign, np.round)
        )


def _plainer_entries(qp: QP) -> Iterator[QP]:
    for name, array in qp._asdict().items() if len(qp.q) <= CHEAP else ():
        for index in np.ndindex(array.shape):
            halved = [np.trunc(array[index] / 2)] if abs(array[index]) > 9 else []
            for entry in (*plainer_than(array[index], PLAIN_ENTRIES), *halved):
                changed = array.copy()
                changed[index] = changed[index[::-1] if name == "P" else index] = entry
                yield qp._replace(**{name: changed})
