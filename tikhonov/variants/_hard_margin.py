from functools import cache
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.optimize import nnls

from tikhonov.formulations import intercept, multiplier, stated, weight_vector
from tikhonov.model import Instance
from tikhonov.variants._shared import balance, in_b, values, with_two_classes
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min ½‖f‖²  subject to  yᵢ (f(xᵢ) + b) ≥ 1"
DUAL = "max Σ αᵢ − ½ αᵀQα  subject to  αᵢ ≥ 0"
PAPER = "Boser, Guyon and Vapnik (1992)"

# Of a mixture of features that are each at most 1.
ROUNDING = 1e-12


@takes("of its loss")
def hard_margin(instance: Instance) -> Variant:
    """The widest margin that no point lies inside. A row of weight zero is left out.

    Parameters
    ----------
    instance : Instance

    Returns
    -------
    Variant
    """
    y, counts = with_two_classes(instance).y, 1.0 * (instance.weights > 0)

    w, b = weight_vector(instance), intercept(instance)
    f, norm = instance.Phi @ w, cp.sum_squares(w)
    margin = cp.multiply(y if counts.all() else counts * y, f + b) >= (
        1 if counts.all() else counts
    )
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, cp.Minimize(norm / 2), {"alpha": margin}
    )
    primal.declare(w=w, b=b, alpha=cp.multiply(counts, multiplier(margin)), values=f, norm=norm)

    alpha = cp.Variable(instance.n, name="alpha")
    norm = cp.quad_form(alpha, cp.psd_wrap(instance.Q))
    constraints = {"lower": alpha >= 0} | balance(instance, cp.multiply(y, alpha))
    if not counts.all():
        constraints["left out"] = alpha[counts == 0] == 0
    dual = VariantFormulation(
        "dual",
        stated(DUAL, instance, with_b="Σ αᵢyᵢ = 0"),
        instance,
        cp.Maximize(cp.sum(alpha) - norm / 2),
        constraints,
    )
    dual.declare(alpha=alpha, b=constraints.get("balance"), norm=norm)

    variant = Variant("hard_margin", primal, dual, conditions, PAPER)
    return variant.with_obstacle(cache(lambda: _overlap(instance)))


def conditions(instance: Any, at: Any) -> dict[str, Any]:
    alpha = cp.multiply(instance.weights > 0, at["alpha"])
    c, m = cp.multiply(instance.y, alpha), cp.multiply(instance.y, values(instance, at))
    return {
        "stationarity in w": at["w"] == instance.Phi.T @ c,
        **in_b(instance, c),
        "complementary margin": cp.multiply(alpha, m - 1) == 0,
    }


def _overlap(instance: Instance) -> str | None:
    """No margin is hard if some mixture of the yᵢΦ(xᵢ) is zero, to within its rounding."""
    rows = np.flatnonzero(instance.weights)
    y, R = instance.y[rows], instance.features.span.R[rows]
    if R.shape[1] == instance.n:
        return None  # the features are independent
    R = R - R.mean(axis=0) * instance.intercept
    R = R / np.where(R.any(axis=0), np.abs(R).max(axis=0), 1)
    totals = np.array([y > 0, y < 0]) if instance.intercept else np.ones((1, len(y)))
    wanted = np.r_[np.zeros(R.shape[1]), np.ones(len(totals))]
    share, distance = nnls(np.vstack([R.T * y, totals]), wanted, maxiter=30 * len(y))
    if distance > ROUNDING:
        return None
    first, second = (
        " + ".join(f"{share[k]:.6g} Φ(row {rows[k]})" for k in np.flatnonzero(side)) or 0
        for side in (share > ROUNDING) & np.array([y > 0, y < 0])
    )
    hulls = "a point lies in the convex hulls of both classes"
    place = hulls if instance.intercept else "with no intercept"
    return f"to within rounding, the data are not separable: {place}, as {first} = {second}."
