import cvxpy as cp

from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import (
    intercept,
    loss_argument,
    regularization,
    row_count,
    row_weights,
    stated,
    weight_vector,
)
from tikhonov.model import Instance

FORMULA = "min (1/n) Σ wᵢ V(yᵢ, f(xᵢ) + b) + λ‖f‖²"


def tikhonov_primal(instance: Instance) -> Formulation:
    """Tikhonov regularization with any loss, over f = ⟨w, Φ(·)⟩, in the λ-form.

    Parameters
    ----------
    instance : Instance
        The data, kernel, C, weights and intercept.

    Returns
    -------
    Formulation
        Its variable is ``w``, and its parameter ``lam``.
    """
    check_instance(instance)
    lam, weights = regularization(instance), row_weights(instance)
    w, b = weight_vector(instance), intercept(instance)
    f, norm = instance.Phi @ w, cp.sum_squares(w)

    losses = instance.loss.value(loss_argument(instance, f + b), cp)
    objective = cp.Minimize(weights @ losses / row_count(instance) + lam * norm)

    form = Formulation("tikhonov_primal", stated(FORMULA, instance), instance, objective, {})
    return form.declare(lam=lam, weights=weights, w=w, b=b, values=f, norm=norm)
