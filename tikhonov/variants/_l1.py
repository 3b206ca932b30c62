from typing import Any

import cvxpy as cp

from tikhonov.formulations import cost, intercept, loss_argument, multiplier, stated, weight_vector
from tikhonov.model import Instance
from tikhonov.variants._shared import conjugate_part, in_b, subgradient, with_explicit_features
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min C Σ wᵢ V(yᵢ, fᵢ) + ‖w‖₁  subject to  f = Φw + b"
DUAL = "max −C Σ wᵢ V*(yᵢ, sᵢ)  subject to  cᵢ = −C wᵢ sᵢ,  ‖Φᵀc‖∞ ≤ 1"
PAPER = "Bradley and Mangasarian (1998)"


@takes("of its loss")
def l1(instance: Instance) -> Variant:
    """The instance's loss with the 1-norm of w, which makes w sparse.

    Parameters
    ----------
    instance : Instance

    Returns
    -------
    Variant
    """
    C, Phi = cost(with_explicit_features(instance)), instance.Phi

    w, b, f = weight_vector(instance), intercept(instance), cp.Variable(instance.n, name="f")
    losses = instance.loss.value(loss_argument(instance, f), cp)
    objective, values = cp.Minimize(C * (instance.weights @ losses) + cp.norm1(w)), f == Phi @ w + b
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, objective, {"c": values}
    )
    primal.declare(C=C, w=w, b=b, alpha=cp.multiply(instance.coefficients(1.0), multiplier(values)))

    c, value, constraints = conjugate_part(instance, C)
    above, below = Phi.T @ c <= 1, Phi.T @ c >= -1
    constraints |= {"positive": above, "negative": below}
    dual = VariantFormulation(
        "dual", stated(DUAL, instance, with_b="Σ cᵢ = 0"), instance, cp.Maximize(value), constraints
    )
    dual.declare(C=C, w=multiplier(above) - multiplier(below), b=constraints.get("balance"))
    dual.declare(alpha=cp.multiply(instance.coefficients(1.0), c))

    return Variant("l1", primal, dual, conditions, PAPER)


def conditions(instance: Any, at: Any) -> dict[str, Any]:
    w, pull = at["w"], instance.Phi.T @ at["c"]
    return {
        "stationarity in w": cp.abs(pull) <= 1,
        "complementary w": cp.multiply(w, pull) == cp.abs(w),
        **in_b(instance, at["c"]),
        "stationarity in f": subgradient(instance, at["f"], at["c"]),
    }
