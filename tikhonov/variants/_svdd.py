from dataclasses import dataclass
from typing import Any

import cvxpy as cp

from tikhonov._errors import InputError
from tikhonov.convex import number_of
from tikhonov.formulations import row_count, stated
from tikhonov.model import Array, BaseInstance
from tikhonov.variants._shared import Novelty, checked_nu, too_little_weight, without_labels
from tikhonov.variants._variant import Variant, VariantFormulation, takes

PRIMAL = "min R² + (1/(νn)) Σ wᵢ ξᵢ  subject to  ‖Φ(xᵢ) − a‖² ≤ R² + ξᵢ,  ξᵢ ≥ 0"
DUAL = "max Σ αᵢKᵢᵢ − αᵀKα  subject to  0 ≤ νn αᵢ ≤ wᵢ,  Σ αᵢ = 1"
PAPER = "Tax and Duin (2004)"


@takes("none")
def svdd(instance: BaseInstance, nu: float = 0.5) -> Variant:
    """The least ball around most of the data. It decides by R² − ‖Φ(x) − a‖². Labels are ignored.

    With b = R² − ‖a‖² in place of R², the constraints are linear, and the primal is a QP.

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
    nu_, diagonal = cp.Parameter(name="nu", value=checked_nu(nu), pos=True), instance.diagonal

    a, b = cp.Variable(instance.Phi.shape[1], name="a"), cp.Variable(name="b")
    xi = cp.Variable(instance.n, name="xi")
    objective = cp.Minimize(b + cp.sum_squares(a) + instance.weights @ xi / (nu_ * n))
    constraints = {"alpha": diagonal - 2 * (instance.Phi @ a) <= b + xi, "zeta": xi >= 0}
    primal = VariantFormulation(
        "primal", stated(PRIMAL, instance), instance, objective, constraints
    )
    primal.symbols = {"k": (diagonal, "the diagonal of the Gram matrix")}
    primal.declare(w=2 * a, b=b, xi=xi, alpha=constraints["alpha"])

    alpha = cp.Variable(instance.n, name="alpha")
    value = diagonal @ alpha - cp.quad_form(alpha, cp.psd_wrap(instance.K))
    box = instance.weights / (nu_ * n)
    constraints = {"lower": alpha >= 0, "upper": alpha <= box, "total": cp.sum(alpha) == 1}
    dual = VariantFormulation(
        "dual", stated(DUAL, instance), instance, cp.Maximize(value), constraints
    )
    dual.declare(c=2 * alpha, alpha=alpha, b=constraints["total"])

    def conditions(instance: Any, at: Any) -> dict[str, Any]:
        alpha, zeta, xi = at["alpha"], at["zeta"], at["xi"]
        room = at["b"] + xi - diagonal + 2 * (instance.Phi @ at["a"])
        return {
            "stationarity in a": at["a"] == instance.Phi.T @ alpha,
            "stationarity in R²": cp.sum(alpha) == 1,
            "stationarity in ξ": alpha + zeta == box,
            "complementary radius": cp.multiply(alpha, room) == 0,
            "complementary slack": cp.multiply(zeta, xi) == 0,
        }

    variant = Variant("svdd", primal, dual, conditions, PAPER).deciding_by(Ball)
    return variant.with_obstacle(lambda: too_little_weight(instance, number_of(nu_)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Ball(Novelty):
    """R² − ‖Φ(x) − a‖² is f(x) + b − K(x, x), where f = 2⟨a, Φ(·)⟩."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "decision_values", self.decision_values - self.instance.diagonal)

    def decision_function(self, X: Any) -> Array:
        if self.instance.kernel.is_precomputed:
            raise InputError("svdd needs K(x, x) at new points, which a precomputed kernel lacks.")
        own = self.instance.kernel.diagonal(self.instance.check_points(X))
        return super().decision_function(X) - own
