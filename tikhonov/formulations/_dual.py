import cvxpy as cp

from tikhonov.formulations._any_loss._fenchel_dual import fenchel_dual
from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import cost, row_weights, stated
from tikhonov.model import Instance, is_hinge

FORMULA = "max Σ αᵢ − ½ αᵀQα  subject to  0 ≤ αᵢ ≤ C wᵢ"


def dual(instance: Instance) -> Formulation:
    """The SVM's dual, whose multipliers are the primal's ξ and b.

    Parameters
    ----------
    instance : Instance
        The data, kernel, C, weights and intercept.

    Returns
    -------
    Formulation
        Its variable is ``alpha``. The constraints are ``lower``, ``upper`` and, with an intercept,
        ``balance``.
    """
    check_instance(instance)
    if not is_hinge(instance.loss):
        return fenchel_dual(instance)

    C, weights = cost(instance), row_weights(instance)
    alpha = cp.Variable(instance.n, name="alpha")
    norm = cp.quad_form(alpha, cp.psd_wrap(instance.Q))

    objective = cp.Maximize(cp.sum(alpha) - norm / 2)
    constraints = {"lower": alpha >= 0, "upper": alpha <= C * weights}
    if instance.intercept:
        constraints["balance"] = instance.y @ alpha == 0

    form = Formulation(
        "dual", stated(FORMULA, instance, with_b="Σ αᵢyᵢ = 0"), instance, objective, constraints
    )
    xi, b = constraints["upper"], constraints.get("balance")
    return form.declare(C=C, weights=weights, alpha=alpha, xi=xi, b=b, norm=norm)
