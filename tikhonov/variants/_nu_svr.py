from typing import Any

import cvxpy as cp

from tikhonov._errors import InputError
from tikhonov.formulations import (
    check_instance,
    cost,
    intercept,
    multiplier,
    row_count,
    stated,
    weight_vector,
)
from tikhonov.model import Instance
from tikhonov.variants._shared import balance, checked_nu, in_b, values
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min ½‖f‖² + C (nνε + Σ wᵢ ξᵢ)  subject to  |yᵢ − (f(xᵢ) + b)| ≤ ε + ξᵢ,  ξᵢ ≥ 0,  ε ≥ 0"
DUAL = "max yᵀc − ½ cᵀKc  subject to  |cᵢ| ≤ C wᵢ,  Σ |cᵢ| ≤ Cnν"
PAPER = "Schölkopf, Smola, Williamson and Bartlett (2000)"


@takes("real")
def nu_svr(instance: Instance, nu: float = 0.5) -> Variant:
    """Regression in a tube whose width ε is chosen so that at most a share ν lies outside it.

    Parameters
    ----------
    instance : Instance
    nu : float
        ν, above 0 and at most 1.

    Returns
    -------
    Variant
    """
    check_instance(instance)
    if not instance.loss.regression:
        raise InputError('nu_svr needs real targets: give the instance loss="epsilon_insensitive".')
    y, n, C = instance.y, row_count(instance), cost(instance)
    nu_ = cp.Parameter(name="nu", value=checked_nu(nu), pos=True)

    w, b = weight_vector(instance), intercept(instance)
    xi, epsilon = cp.Variable(instance.n, name="xi"), cp.Variable(name="epsilon")
    f, norm = instance.Phi @ w, cp.sum_squares(w)
    objective = cp.Minimize(norm / 2 + C * (n * nu_ * epsilon + instance.weights @ xi))
    above, below = y - (f + b) <= epsilon + xi, f + b - y <= epsilon + xi
    constraints = {"alpha": above, "beta": below, "zeta": xi >= 0, "delta": epsilon >= 0}
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, objective, constraints
    )
    c = multiplier(above) - multiplier(below)
    primal.declare(C=C, w=w, b=b, xi=xi, alpha=c, values=f, norm=norm)

    c = cp.Variable(instance.n, name="c")
    norm = cp.quad_form(c, cp.psd_wrap(instance.K))
    constraints = {"box": cp.abs(c) <= C * instance.weights, "total": cp.norm1(c) <= C * n * nu_}
    constraints |= balance(instance, c)
    dual = VariantFormulation(
        "dual",
        stated(DUAL, instance, with_b="Σ cᵢ = 0"),
        instance,
        cp.Maximize(y @ c - norm / 2),
        constraints,
    )
    dual.declare(C=C, alpha=c, b=constraints.get("balance"), norm=norm)

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        alpha, beta, zeta, xi = at["alpha"], at["beta"], at["zeta"], at["xi"]
        r, tube = y - values(instance, at), at["epsilon"] + xi
        return {
            "stationarity in w": at["w"] == instance.Phi.T @ (alpha - beta),
            **in_b(instance, alpha - beta),
            "stationarity in ξ": alpha + beta + zeta == C * instance.weights,
            "stationarity in ε": cp.sum(alpha + beta) + at["delta"] == C * n * nu_,
            "complementary above": cp.multiply(alpha, tube - r) == 0,
            "complementary below": cp.multiply(beta, tube + r) == 0,
            "complementary slack": cp.multiply(zeta, xi) == 0,
            "complementary ε": at["delta"] * at["epsilon"] == 0,
        }

    return Variant("nu_svr", primal, dual, conditions, PAPER)
