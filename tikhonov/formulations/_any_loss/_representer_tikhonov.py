import cvxpy as cp

from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._pieces import (
    cost,
    intercept,
    loss_argument,
    multiplier,
    row_weights,
    stated,
)
from tikhonov.model import Instance

FORMULA = "min C Σ wᵢ V(yᵢ, fᵢ) + ½ cᵀKc  subject to  f = Kc + b"


def representer_tikhonov(instance: Instance) -> Formulation:
    """The representer primal of any loss. The multiplier of "values" is the dual's c."""
    C, weights = cost(instance), row_weights(instance)
    K, b = instance.K, intercept(instance)
    c = cp.Variable(instance.n, name="c")
    f = cp.Variable(instance.n, name="f")
    Kc, norm = K @ c, cp.quad_form(c, cp.psd_wrap(K))

    losses = instance.loss.value(loss_argument(instance, f), cp)
    objective = cp.Minimize(C * (weights @ losses) + norm / 2)
    values = f == Kc + b

    alpha = cp.multiply(instance.coefficients(1.0), multiplier(values))
    form = Formulation(
        "representer_primal", stated(FORMULA, instance), instance, objective, {"values": values}
    )
    return form.declare(C=C, weights=weights, c=c, b=b, alpha=alpha, values=Kc, norm=norm)
