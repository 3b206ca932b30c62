from typing import Any

import cvxpy as cp

from tikhonov.convex import number_of
from tikhonov.formulations import row_count, stated, weight_vector
from tikhonov.model import BaseInstance
from tikhonov.variants._shared import Novelty, checked_nu, too_little_weight, without_labels
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min ½‖g‖² − ρ + (1/(νn)) Σ wᵢ ξᵢ  subject to  g(xᵢ) ≥ ρ − ξᵢ,  ξᵢ ≥ 0"
DUAL = "max −½ αᵀKα  subject to  0 ≤ νn αᵢ ≤ wᵢ,  Σ αᵢ = 1"
PAPER = "Schölkopf, Platt, Shawe-Taylor, Smola and Williamson (2001)"


@takes("none")
def one_class(instance: BaseInstance, nu: float = 0.5) -> Variant:
    """It decides by g − ρ, which is OneClassSVM's decision over νn. Labels are ignored.

    Parameters
    ----------
    instance : Instance
    nu : float
        ν, above 0 and at most 1.

    Returns
    -------
    Variant
    """
    instance, n = without_labels(instance), row_count(instance)
    nu_ = cp.Parameter(name="nu", value=checked_nu(nu), pos=True)

    w, xi, rho = (
        weight_vector(instance),
        cp.Variable(instance.n, name="xi"),
        cp.Variable(name="rho"),
    )
    g, norm = instance.Phi @ w, cp.sum_squares(w)
    objective = cp.Minimize(norm / 2 - rho + instance.weights @ xi / (nu_ * n))
    constraints = {"alpha": g >= rho - xi, "zeta": xi >= 0}
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, objective, constraints
    )
    primal.declare(w=w, b=-rho, xi=xi, alpha=constraints["alpha"], values=g, norm=norm)

    alpha = cp.Variable(instance.n, name="alpha")
    norm, box = cp.quad_form(alpha, cp.psd_wrap(instance.K)), instance.weights / (nu_ * n)
    constraints = {"lower": alpha >= 0, "upper": alpha <= box, "total": cp.sum(alpha) == 1}
    dual = VariantFormulation(
        "dual", stated(DUAL, instance), instance, cp.Maximize(-norm / 2), constraints
    )
    dual.declare(alpha=alpha, b=constraints["total"], norm=norm)

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        alpha, zeta, xi = at["alpha"], at["zeta"], at["xi"]
        return {
            "stationarity in w": at["w"] == instance.Phi.T @ alpha,
            "stationarity in ρ": cp.sum(alpha) == 1,
            "stationarity in ξ": alpha + zeta == box,
            "complementary margin": cp.multiply(alpha, instance.Phi @ at["w"] - at["rho"] + xi)
            == 0,
            "complementary slack": cp.multiply(zeta, xi) == 0,
        }

    variant = Variant("one_class", primal, dual, conditions, PAPER).deciding_by(Novelty)
    return variant.with_obstacle(lambda: too_little_weight(instance, number_of(nu_)))
