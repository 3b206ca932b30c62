import cvxpy as cp

from tikhonov.formulations._any_loss._representer_tikhonov import representer_tikhonov
from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import cost, intercept, row_weights, stated
from tikhonov.model import Instance, is_hinge

FORMULA = "min C Σ wᵢ ξᵢ + ½ cᵀKc  subject to  ξᵢ ≥ 1 − yᵢ ((Kc)ᵢ + b),  ξᵢ ≥ 0"


def representer_primal(instance: Instance) -> Formulation:
    """The SVM over f = Σ cⱼ K(·, xⱼ).

    Parameters
    ----------
    instance : Instance
        The data, kernel, C, weights and intercept.

    Returns
    -------
    Formulation
        Its variables are ``c`` and ``xi``. The constraints ``margin`` and ``slack`` have the
        multipliers α and ζ.
    """
    check_instance(instance)
    if not is_hinge(instance.loss):
        return representer_tikhonov(instance)

    C, weights = cost(instance), row_weights(instance)
    K, b = cp.Constant(instance.K), intercept(instance)
    c = cp.Variable(instance.n, name="c")
    xi = cp.Variable(instance.n, name="xi")
    f, norm = K @ c, cp.quad_form(c, cp.psd_wrap(K))

    objective = cp.Minimize(C * (weights @ xi) + norm / 2)
    margin = xi >= 1 - cp.multiply(instance.y, f + b)
    slack = xi >= 0

    constraints = {"margin": margin, "slack": slack}
    form = Formulation(
        "representer_primal", stated(FORMULA, instance), instance, objective, constraints
    )
    return form.declare(
        C=C, weights=weights, c=c, b=b, xi=xi, alpha=margin, zeta=slack, values=f, norm=norm
    )
