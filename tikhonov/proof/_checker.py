"""Recheck a certificate. There is no solver here: only weak duality, in ball arithmetic.

A certificate holds a problem, a function f with its intercept b, and a dual point u. If u is
feasible, then D(u) ≤ optimum ≤ P(f, b). A comparison of balls is true only if it is certain.
The code that found the certificate is not used; the loss's own two formulas are.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from tikhonov.model import BaseInstance, Counted, MulticlassInstance, Progress
from tikhonov.proof._arithmetic._atoms import evaluate
from tikhonov.proof._arithmetic._numbers import (
    BALLS,
    Numbers,
    balls,
    elementwise,
    power,
    rational,
    rationals,
    unpack,
)
from tikhonov.proof._arithmetic._semidefinite import is_proven_semidefinite


class Rejected(Exception):
    """The certificate does not prove what it claims."""


def confirm(lower: fmpq, upper: fmpq, dual: arb, primal: arb) -> None:
    if not lower <= dual:
        raise Rejected(f"its dual point proves only {dual.str(20)}, not its lower bound.")
    if not primal <= upper:
        raise Rejected(f"its function proves only {primal.str(20)}, not its upper bound.")
    if not lower <= upper:
        raise Rejected("its lower bound is above its upper bound, so its assumption is false.")


def dual_and_primal(
    instance: BaseInstance, witness: dict[str, Numbers], epsilon: float, progress: Progress
) -> tuple[arb, arb]:
    """D(u) and P(f, b). The witness is exact: u, b, and the c or the w of f, a column a class."""
    loss, u, b = instance.loss, witness["u"], witness["b"]
    weights, offset, sign, kappa = _terms(instance)
    cost, terms = rationals(weights) * rational(instance.exact_C), weights > 0
    given = instance.kernel.formula is None
    if given and not epsilon and not is_proven_semidefinite(instance.K):
        raise Rejected("it takes K as positive semidefinite, which cannot be proven.")

    # u is feasible: each slope −u/C is one of the loss's, and an intercept is balanced.
    slopes, (least, greatest) = -u[terms] / cost[terms], loss.slopes
    too_low = least > -np.inf and (slopes < rational(least)).any()
    too_high = greatest < np.inf and (slopes > rational(greatest)).any()
    if too_low or too_high or (u[~terms] != 0).any():
        raise Rejected("its dual point is outside the box.")
    if instance.intercept and (_centred((sign * u).sum(axis=0)) != 0).any():
        raise Rejected("its dual point is not balanced, as an intercept requires.")
    if not instance.intercept and (b != 0).any():
        raise Rejected("its function has an intercept, and its problem has none.")

    c = kappa * _centred(balls(sign * u))
    if "w" in witness:  # the linear kernel: f = ⟨w, ·⟩
        X, w = BALLS.pack(instance.X), _centred(balls(witness["w"]))
        values, squared_norm = unpack(X * BALLS.pack(w)), (w * w).sum()
        w_u = unpack(X.transpose() * BALLS.pack(c))
        dual_squared_norm = (w_u * w_u).sum()
    else:
        own = _centred(balls(witness["c"]))
        both = _kernel_product(instance, np.hstack([own, c]), epsilon, progress)
        values, dual_values = np.hsplit(both, 2)
        squared_norm, dual_squared_norm = (own * values).sum(), (c * dual_values).sum()

    t = offset + sign * (values + _centred(balls(b)))
    primal = cost[terms] @ balls(evaluate(loss.value, t[terms])) + squared_norm / (2 * kappa)
    conjugates = cost[terms] @ balls(evaluate(loss.conjugate, slopes))
    return -(offset * balls(u)).sum() - conjugates - dual_squared_norm / (2 * kappa), primal


def _terms(instance: BaseInstance) -> tuple[Any, Any, Any, int]:
    """The problem as Σ C weight φ(offset + sign f) + ‖f‖²/(2κ)."""
    if isinstance(instance, MulticlassInstance):
        return instance.class_weights, fmpq(instance.k - 2, instance.k - 1), -1, 2
    offset, sign = instance.loss.frame(instance.y[:, None])
    return instance.weights[:, None], rationals(offset), rationals(sign), 1


def _centred(table: Numbers) -> Numbers:
    """Several functions must sum to zero."""
    k = table.shape[-1]
    return table if k == 1 else table - table.sum(axis=-1, keepdims=True) / k


def _kernel_product(
    instance: BaseInstance, c: Numbers, epsilon: float, progress: Progress
) -> Numbers:
    """K′c, for every K′ between K − ε diag(K) and K + ε diag(K)."""
    column, total = _kernel_columns(instance), arb_mat(*c.shape)
    for j in np.flatnonzero(~(c == 0).all(axis=1)):
        progress(Counted(int(j) + 1, instance.n, "rechecking: point "))
        total += BALLS.pack(column(j)) * BALLS.pack(c[[j]])
    diagonal = balls(np.abs(instance.diagonal))[:, None]
    squares = diagonal * (diagonal * c * c).sum(axis=0)
    spread = elementwise(lambda x: x.abs_upper().sqrt())(squares) * (arb(0, 1) * epsilon)
    return np.asarray(unpack(total) + spread)


def _kernel_columns(instance: BaseInstance) -> Callable[[Any], Any]:
    formula = instance.kernel.formula
    if formula is None:
        return lambda j: instance.K[:, [j]]
    points = balls(instance.X)
    X, norms = BALLS.pack(points), (points * points).sum(axis=1, keepdims=True)

    def column(j: int) -> Any:
        inner = unpack(X * BALLS.pack(points[[j]].T))
        if formula.radial:
            return elementwise(arb.exp)((2 * inner - norms - norms[j]) * arb(formula.gamma))
        return power(inner * arb(formula.gamma) + arb(formula.coef0), formula.degree)

    return column
