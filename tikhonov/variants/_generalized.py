from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov.formulations import cost, intercept, loss_argument, multiplier, stated, weight_vector
from tikhonov.model import Instance, dense, finite_array
from tikhonov.variants._shared import conjugate_part, in_b, subgradient, with_explicit_features
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min C Σ wᵢ V(yᵢ, fᵢ) + ½‖Γ(w − w₀)‖²  subject to  f = Φw + b"
DUAL = "max −C Σ wᵢ V*(yᵢ, sᵢ) − cᵀΦw₀ − ½‖u‖²  subject to  cᵢ = −C wᵢ sᵢ,  Φᵀc = Γᵀu"
PAPER = "Tikhonov (1963)"


@takes("of its loss")
def generalized(instance: Instance, operator: Any = None, prior: Any = None) -> Variant:
    """Tikhonov's own form, with the penalty ½‖Γ(w − w₀)‖².

    Parameters
    ----------
    instance : Instance
        With explicit features.
    operator : array, optional
        Γ, whose null space is free. The default is the identity.
    prior : array, optional
        w₀. The default is zero.

    Returns
    -------
    Variant
    """
    C, Phi = cost(with_explicit_features(instance)), instance.Phi
    d = Phi.shape[1]
    Gamma = finite_array(np.eye(d) if operator is None else dense(operator), "operator")
    w0 = finite_array(np.zeros(d) if prior is None else prior, "prior")
    if Gamma.ndim != 2 or Gamma.shape[1] != d or w0.shape != (d,):
        raise InputError(
            f"there are {d} features, so operator needs {d} columns and prior {d} entries; their "
            f"shapes are {Gamma.shape} and {w0.shape}."
        )

    w, b, f = weight_vector(instance), intercept(instance), cp.Variable(instance.n, name="f")
    losses = instance.loss.value(loss_argument(instance, f), cp)
    objective = cp.Minimize(C * (instance.weights @ losses) + cp.sum_squares(Gamma @ (w - w0)) / 2)
    values = f == Phi @ w + b
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, objective, {"c": values}
    )
    primal.symbols = {"Gamma": (Gamma, "the operator"), "w0": (w0, "the prior")}
    primal.declare(C=C, w=w, b=b, alpha=cp.multiply(instance.coefficients(1.0), multiplier(values)))

    (c, value, constraints), u = conjugate_part(instance, C), cp.Variable(len(Gamma), name="u")
    constraints["range"] = Phi.T @ c == Gamma.T @ u
    maximum = cp.Maximize(value - (Phi @ w0) @ c - cp.sum_squares(u) / 2)
    dual = VariantFormulation(
        "dual", stated(DUAL, instance, with_b="Σ cᵢ = 0"), instance, maximum, constraints
    )
    dual.declare(C=C, w=w0 + multiplier(constraints["range"]), b=constraints.get("balance"))
    dual.declare(alpha=cp.multiply(instance.coefficients(1.0), c))

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        return {
            "stationarity in w": Gamma.T @ (Gamma @ (at["w"] - w0)) == Phi.T @ at["c"],
            **in_b(instance, at["c"]),
            "stationarity in f": subgradient(instance, at["f"], at["c"]),
        }

    return Variant("generalized", primal, dual, conditions, PAPER)
