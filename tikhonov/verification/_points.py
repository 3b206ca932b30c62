"""Sort the points by where they lie."""

import numpy as np

from tikhonov.model import Array, Claim, Indices, MulticlassInstance, is_hinge
from tikhonov.report import Points
from tikhonov.verification._conditions._budget import Budget
from tikhonov.verification._conditions._checks import VISIBLE
from tikhonov.verification._conditions._quantities import STORAGE

# A multiplier this near its bound, relatively, counts as at it.
AT_BOUND = 1e-6


def sort_points(name: str, claim: Claim, support: Indices, budget: Budget) -> Points:
    instance, alpha, box = claim.instance, claim.alpha, claim.instance.box
    t = claim.terms.argument(claim.values().middle)
    slip = np.minimum(budget.margin + claim.values(STORAGE).radius, VISIBLE * budget.unit)
    if isinstance(instance, MulticlassInstance):
        # A point lies where its nearest rival class puts it.
        others = np.where(instance.y[:, None] == np.arange(instance.k), np.inf, t)
        nearest = np.arange(instance.n), others.argmin(axis=1)
        t, alpha, slip, box = t[nearest], alpha[nearest], slip[nearest], box[nearest]

    if is_hinge(instance.loss):
        is_support = np.isin(np.arange(instance.n), support)
        # What little is left of m − 1 at a free support vector is the solver's.
        is_free = is_support & (alpha < box * (1 - AT_BOUND)) & (np.abs(t - 1) <= VISIBLE)
        on = is_free | (np.abs(t - 1) <= slip)
        groups = {"outside": ~on & (t > 1), "on": on, "inside": ~on & (t < 1)}
    else:
        groups = {
            r.name: (r.lower + slip < t) & (t < r.upper - slip) for r in instance.loss.conditions
        }
        if (between := ~np.any(list(groups.values()), axis=0)).any():
            groups["on a boundary"] = between
    return Points(
        formulation=name,
        margins=_floats(t),
        alpha=_floats(alpha),
        support=tuple(support.tolist()),
        groups={key: tuple(np.flatnonzero(rows).tolist()) for key, rows in groups.items()},
    )


def _floats(values: Array) -> tuple[float, ...]:
    return tuple(values.tolist())
