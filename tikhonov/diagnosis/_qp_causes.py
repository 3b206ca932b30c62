"""What a wrong answer to a quadratic program may be the right answer to.

Each candidate is a program and an answer. Only those that nearly meet its KKT conditions are given,
and a cause is stated only after that pair has passed the judge.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from tikhonov.convex import QP, QPAnswer, is_semidefinite
from tikhonov.diagnosis._causes import Cause
from tikhonov.model import Array

# Residuals within this share of their terms are worth the judge's time.
NEARLY = 1e-5

# An x of so many numbers is not the optimum of another program by chance.
TELLING = 4


class Reading(NamedTuple):
    cause: Cause
    qp: QP
    answer: QPAnswer


def other_programs(qp: QP, x: Array) -> Iterator[Reading]:
    """For an x that is not optimal. The one that says most comes first."""
    for witnesses, found in ((2, _named_programs(qp)), (3, _fitted_programs(qp, x))):
        for key, words, other in found:
            has_objective = other.P.any() or other.q.any()
            if has_objective and is_semidefinite(other.P) and is_nearly_optimal(other, QPAnswer(x)):
                cause = Cause(
                    key, f"x is the optimum {words}.", 1 if len(x) >= TELLING else witnesses
                )
                yield Reading(cause, other, QPAnswer(x))


def other_multipliers(qp: QP, answer: QPAnswer) -> Iterator[Reading]:
    """For an optimal x: the multipliers times a factor, or those of another objective."""
    given = {name: part for name in "zy" if (part := getattr(answer, name)) is not None}
    changes = {
        -1.0: "the wrong sign: Px + q + Gᵀz + Aᵀy must be 0, with z ≥ 0",
        2.0: "half the right size",
        0.5: "twice the right size",
    }
    for factor, words in changes.items():
        for names, subject in (("z", "z has"), ("y", "y has"), ("zy", "the multipliers have")):
            other = answer._replace(**{k: factor * given[k] for k in names if k in given})
            if given.keys() & set(names) and is_nearly_optimal(qp, other):
                yield Reading(
                    Cause(f"{factor} {names}", f"x is optimal, and {subject} {words}."), qp, other
                )
    pull, x = _pull(qp, answer), answer.x
    ridge = _with_ridge(qp, float(-(pull @ x) / (x @ x)) if x.any() else 0)
    for witnesses, found in ((2, _named_programs(qp)), (3, ridge)):
        for key, words, program in found:
            has_its_rows = all(map(np.array_equal, program[2:], qp[2:]))
            if has_its_rows and is_semidefinite(program.P) and is_nearly_optimal(program, answer):
                cause = Cause(
                    key, f"x is optimal, but its multipliers are right only {words}.", witnesses
                )
                yield Reading(cause, program, answer)


def fewer_multipliers(qp: QP, answer: QPAnswer) -> Iterator[Reading]:
    """For an optimal x: the answer without those that are wrong."""
    for names, which in (("z", " z"), ("y", " y"), ("zy", "")):
        other = QPAnswer(answer.x, *(None if k in names else getattr(answer, k) for k in "zy"))
        if any(getattr(answer, name) is not None for name in names) and is_nearly_optimal(
            qp, other
        ):
            text = f"x is optimal, and only the multipliers{which} are wrong."
            yield Reading(Cause(names, text), qp, other)


def is_nearly_optimal(qp: QP, answer: QPAnswer, share: float = NEARLY) -> bool:
    (P, q, G, h, A, b), (x, z, y) = qp, answer
    size = np.abs(x).max() or 1.0
    slack, room = h - G @ x, share * (np.abs(G).sum(axis=1) * size + np.abs(h))
    if (slack < -room).any() or (np.abs(A @ x - b) > share * np.abs(A).sum(axis=1) * size).any():
        return False
    terms = np.abs(P).sum(axis=1).max() * size + np.abs(q).max()
    if (
        z is not None
        and np.abs(G.T @ np.where(slack > room, z, z.clip(max=0))).max() > share * terms
    ):
        return False
    free = [G[slack <= room]] * (z is None) + [A, -A] * (y is None)
    return bool(_fit(_pull(qp, answer), free)[1] <= share * terms)


def _also(qp: QP, rows: Array, right: Array) -> QP:
    return qp._replace(G=np.vstack([qp.G, rows]), h=np.concatenate([qp.h, right]))


def _named_programs(qp: QP) -> Iterator[tuple[str, str, QP]]:
    P, q, G, h, A, b = qp
    no_equations, no_inequalities = qp._replace(A=A[:0], b=b[:0]), qp._replace(G=G[:0], h=h[:0])
    parts = {"": slice(0), "the last of ": slice(-1), "the first of ": slice(1, None)}
    for which, kept in parts.items():
        ignored = "is ignored" if which else "are ignored"
        yield (
            f"{which}A",
            f"if {which}the equations Ax = b {ignored}",
            qp._replace(A=A[kept], b=b[kept]),
        )
        yield (
            f"{which}G",
            f"if {which}the inequalities Gx ≤ h {ignored}",
            qp._replace(G=G[kept], h=h[kept]),
        )
    yield "A as G", "if Ax = b is read as Ax ≤ b", _also(no_equations, A, b)
    yield "A as −G", "if Ax = b is read as Ax ≥ b", _also(no_equations, -A, -b)
    as_equations = no_inequalities._replace(A=np.vstack([A, G]), b=np.concatenate([b, h]))
    yield "G as A", "if Gx ≤ h is read as Gx = h", as_equations
    yield "reversed", "if Gx ≤ h is read as Gx ≥ h", qp._replace(G=-G, h=-h)
    for name in "qhb":
        yield (
            f"−{name}",
            f"if {name} has the opposite sign",
            qp._replace(**{name: -getattr(qp, name)}),
        )
    yield "no q", "if q is ignored", qp._replace(q=0 * q)
    yield "2P", "if P is doubled, as when the ½ in ½xᵀPx is forgotten", qp._replace(P=2 * P)
    yield "P/2", "if P is halved", qp._replace(P=P / 2)
    diagonal = np.diag(P.diagonal())
    yield "diagonal", "if only the diagonal of P is used", qp._replace(P=diagonal)
    yield "triangle", "if only one triangle of P is used", qp._replace(P=(P + diagonal) / 2)
    yield "twice", "if P's entries off the diagonal count twice", qp._replace(P=2 * P - diagonal)
    yield "x ≥ 0", "if x ≥ 0 is added", _also(qp, -np.eye(len(q)), 0 * q)


def _fitted_programs(qp: QP, x: Array) -> Iterator[tuple[str, str, QP]]:
    """Each has a constant that comes from x. It is in the key, so that the answers must agree."""
    (P, q, G, h, A, _), identity = qp, np.eye(len(x))
    size, slack = np.abs(x).max(), h - G @ x
    active = G[slack <= NEARLY * (np.abs(G) @ np.abs(x) + np.abs(h))]
    yield from _with_ridge(qp, _fit(P @ x + q, [active, A, -A, x[None]])[0][-1])
    box = _also(qp, np.vstack([identity, -identity]), np.full(2 * len(q), size))
    yield f"box {size:.3g}", f"if each |xⱼ| is held to {size:.3g} at most", box
    if len(h) and (shift := -slack.min()):
        words = f"if h is {'raised' if shift > 0 else 'lowered'} by {abs(shift):.3g}"
        yield f"h + {shift:.2g}", words, qp._replace(h=h + shift)


def _with_ridge(qp: QP, ridge: float) -> Iterator[tuple[str, str, QP]]:
    if ridge > 0:
        words = f"if a ridge of {ridge:.3g} times the identity is added to P"
        yield f"ridge {ridge:.2g}", words, qp._replace(P=qp.P + ridge * np.eye(len(qp.q)))


def _pull(qp: QP, answer: QPAnswer) -> Array:
    """Px + q + Gᵀz + Aᵀy, with those that there are."""
    x, z, y = answer
    return qp.P @ x + qp.q + (0 if z is None else qp.G.T @ z) + (0 if y is None else qp.A.T @ y)


def _fit(pull: Array, blocks: list[Array]) -> tuple[Array, float]:
    """The weights ≥ 0 of these rows that best cancel `pull`, and what is left of it."""
    rows = np.vstack([0 * pull, *blocks])
    lengths = np.linalg.norm(rows, axis=1).clip(np.finfo(float).tiny)
    try:
        weights, left = nnls((rows / lengths[:, None]).T, -pull)
    except (RuntimeError, ValueError, np.linalg.LinAlgError):
        return np.zeros(len(rows)), np.inf
    return weights / lengths, left
