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

PRIMAL = "min C Σ wᵢ ξᵢ + ½ Σ ‖fⱼ‖²  subject to  ξᵢ ≥ 1[j ≠ yᵢ] + fⱼ(xᵢ) − f_yᵢ(xᵢ)"
DUAL = (
    "max Σ_{j ≠ yᵢ} αᵢⱼ − ½ Σ cⱼᵀKcⱼ  subject to  αᵢⱼ ≥ 0,  Σⱼ αᵢⱼ = C wᵢ,  "
    "cᵢⱼ = 1[j = yᵢ] Σₗ αᵢₗ − αᵢⱼ"
)
PAPER = "Crammer and Singer (2001)"


@takes("many classes")
def crammer_singer(instance: BaseInstance) -> Variant:
    """Many classes, each row paying for its nearest rival alone.

    Parameters
    ----------
    instance : Instance or MulticlassInstance

    Returns
    -------
    Variant
    """
    instance = with_many_classes(instance)
    C, n, Y = cost(instance), instance.n, np.eye(instance.k)[instance.y]

    w, b, xi = weight_vector(instance), intercept(instance), cp.Variable((n, 1), name="xi")
    f, norm = instance.Phi @ w, cp.sum_squares(w)
    objective = cp.Minimize(C * cp.sum(instance.weights @ xi) + norm / 2)
    margin = xi >= 1 - Y + over_own_class(Y, f + b)
    primal = VariantFormulation(
        "primal",
        stated(PRIMAL, instance, with_b="each f with its b"),
        instance,
        objective,
        {"alpha": margin},
    )
    primal.symbols = class_symbols(Y)
    primal.declare(C=C, w=w, b=b, values=f, norm=norm)

    alpha = cp.Variable(Y.shape, name="alpha")
    c = C * (instance.weights[:, None] * Y) - alpha
    norm = cp.sum([cp.quad_form(c[:, j], cp.psd_wrap(instance.K)) for j in range(instance.k)])
    constraints = {"lower": alpha >= 0, "total": cp.sum(alpha, axis=1) == C * instance.weights}
    constraints |= balance(instance, c)
    maximum = cp.Maximize(cp.sum(cp.multiply(1 - Y, alpha)) - norm / 2)
    dual = VariantFormulation(
        "dual", stated(DUAL, instance, with_b="Σᵢ cᵢⱼ = 0"), instance, maximum, constraints
    )
    dual.declare(C=C, c=c, b=constraints.get("balance"), norm=norm)

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        alpha = at["alpha"]
        c = C * (instance.weights[:, None] * Y) - alpha
        room = at["xi"] - (1 - Y) - over_own_class(Y, values(instance, at))
        return {
            "stationarity in w": at["w"] == instance.Phi.T @ c,
            **in_b(instance, c),
            "stationarity in ξ": cp.sum(alpha, axis=1) == C * instance.weights,
            "complementary margin": cp.multiply(alpha, room) == 0,
        }

    return Variant("crammer_singer", primal, dual, conditions, PAPER)
