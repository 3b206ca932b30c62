from typing import Any

import cvxpy as cp

from tikhonov.convex import number_of
from tikhonov.formulations import intercept, row_count, stated, weight_vector
from tikhonov.model import Instance
from tikhonov.variants._shared import balance, checked_nu, in_b, values, with_two_classes
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min ½‖f‖² − νρ + (1/n) Σ wᵢ ξᵢ  subject to  yᵢ (f(xᵢ) + b) ≥ ρ − ξᵢ,  ξᵢ ≥ 0,  ρ ≥ 0"
DUAL = "max −½ αᵀQα  subject to  0 ≤ n αᵢ ≤ wᵢ,  Σ αᵢ ≥ ν"
PAPER = "Schölkopf, Smola, Williamson and Bartlett (2000)"


@takes("of its loss")
def nu_svc(instance: Instance, nu: float = 0.5) -> Variant:
    """At most a share ν of the rows lies inside the margin ρ. NuSVC's f is this one over ρ.

    Parameters
    ----------
    instance : Instance
    nu : float
        ν, above 0 and at most 1.

    Returns
    -------
    Variant
    """
    y, n = with_two_classes(instance).y, instance.n
    nu_ = cp.Parameter(name="nu", value=checked_nu(nu), pos=True)

    w, b = weight_vector(instance), intercept(instance)
    xi, rho = cp.Variable(n, name="xi"), cp.Variable(name="rho")
    f, norm = instance.Phi @ w, cp.sum_squares(w)
    objective = cp.Minimize(norm / 2 - nu_ * rho + instance.weights @ xi / row_count(instance))
    constraints = {"alpha": cp.multiply(y, f + b) >= rho - xi, "zeta": xi >= 0, "delta": rho >= 0}
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, objective, constraints
    )
    primal.declare(w=w, b=b, xi=xi, alpha=constraints["alpha"], values=f, norm=norm)

    alpha = cp.Variable(n, name="alpha")
    norm = cp.quad_form(alpha, cp.psd_wrap(instance.Q))
    constraints = {"lower": alpha >= 0, "upper": alpha <= instance.weights / row_count(instance)}
    constraints |= {"total": cp.sum(alpha) >= nu_} | balance(instance, cp.multiply(y, alpha))
    dual = VariantFormulation(
        "dual",
        stated(DUAL, instance, with_b="Σ αᵢyᵢ = 0"),
        instance,
        cp.Maximize(-norm / 2),
        constraints,
    )
    dual.declare(alpha=alpha, b=constraints.get("balance"), norm=norm)

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        alpha, zeta, xi = at["alpha"], at["zeta"], at["xi"]
        c, m = cp.multiply(y, alpha), cp.multiply(y, values(instance, at))
        return {
            "stationarity in w": at["w"] == instance.Phi.T @ c,
            **in_b(instance, c),
            "stationarity in ξ": alpha + zeta == instance.weights / n,
            "stationarity in ρ": cp.sum(alpha) - at["delta"] == nu_,
            "complementary margin": cp.multiply(alpha, m - at["rho"] + xi) == 0,
            "complementary slack": cp.multiply(zeta, xi) == 0,
            "complementary ρ": at["delta"] * at["rho"] == 0,
        }

    def too_large() -> str | None:
        sides = instance.weights[y > 0].sum(), instance.weights[y < 0].sum()
        most = (2 * min(sides) if instance.intercept else sum(sides)) / n
        what = "twice the smaller class's share" if instance.intercept else "the mean weight"
        return (
            f"ν = {number_of(nu_):g} is too large. It can be at most {what}, {most:.6g}."
            if number_of(nu_) > most
            else None
        )

    return Variant("nu_svc", primal, dual, conditions, PAPER).with_obstacle(too_large)
