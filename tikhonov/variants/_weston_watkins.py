from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.formulations import cost, intercept, stated, weight_vector
from tikhonov.model import BaseInstance
from tikhonov.variants._shared import (
    balance,
    class_symbols,
    in_b,
    over_own_class,
    values,
    with_many_classes,
)
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min C Σ_{j ≠ yᵢ} wᵢ ξᵢⱼ + ½ Σ ‖fⱼ‖²  subject to  ξᵢⱼ ≥ 1 + fⱼ(xᵢ) − f_yᵢ(xᵢ),  ξᵢⱼ ≥ 0"
DUAL = (
    "max Σ αᵢⱼ − ½ Σ cⱼᵀKcⱼ  subject to  0 ≤ αᵢⱼ ≤ C wᵢ,  αᵢⱼ = 0 at j = yᵢ,  "
    "cᵢⱼ = 1[j = yᵢ] Σₗ αᵢₗ − αᵢⱼ"
)
PAPER = "Weston and Watkins (1999)"


@takes("many classes")
def weston_watkins(instance: BaseInstance) -> Variant:
    """Many classes, each row paying for every rival that comes within the margin.

    Parameters
    ----------
    instance : Instance or MulticlassInstance

    Returns
    -------
    Variant
    """
    instance = with_many_classes(instance)
    C, Y, rivals = cost(instance), np.eye(instance.k)[instance.y], instance.class_weights

    def coefficients(alpha: Any) -> Any:
        return cp.multiply(Y, cp.sum(alpha, axis=1, keepdims=True)) - alpha

    w, b, xi = weight_vector(instance), intercept(instance), cp.Variable(Y.shape, name="xi")
    f, norm = instance.Phi @ w, cp.sum_squares(w)
    objective = cp.Minimize(C * cp.sum(cp.multiply(rivals, xi)) + norm / 2)
    constraints = {"alpha": xi >= 1 + over_own_class(Y, f + b), "zeta": xi >= 0}
    primal = VariantFormulation(
        "primal",
        stated(PRIMAL, instance, with_b="each f with its b"),
        instance,
        objective,
        constraints,
    )
    primal.symbols = class_symbols(Y)
    primal.declare(C=C, w=w, b=b, xi=xi, values=f, norm=norm)

    alpha = cp.Variable(Y.shape, name="alpha")
    c = coefficients(alpha)
    norm = cp.sum([cp.quad_form(c[:, j], cp.psd_wrap(instance.K)) for j in range(instance.k)])
    constraints = {"lower": alpha >= 0, "upper": alpha <= C * rivals} | balance(instance, c)
    dual = VariantFormulation(
        "dual",
        stated(DUAL, instance, with_b="Σᵢ cᵢⱼ = 0"),
        instance,
        cp.Maximize(cp.sum(alpha) - norm / 2),
        constraints,
    )
    dual.declare(C=C, c=c, b=constraints.get("balance"), norm=norm)

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        alpha, zeta, xi = at["alpha"], at["zeta"], at["xi"]
        room = xi - 1 - over_own_class(Y, values(instance, at))
        return {
            "stationarity in w": at["w"] == instance.Phi.T @ coefficients(alpha),
            **in_b(instance, coefficients(alpha)),
            "stationarity in ξ": alpha + zeta == C * rivals,
            "complementary margin": cp.multiply(alpha, room) == 0,
            "complementary slack": cp.multiply(zeta, xi) == 0,
        }

    return Variant("weston_watkins", primal, dual, conditions, PAPER)
