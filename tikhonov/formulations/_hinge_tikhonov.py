import cvxpy as cp

from tikhonov.formulations._any_loss._tikhonov_primal import tikhonov_primal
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
from tikhonov.model import Instance, is_hinge

FORMULA = "min (1/n) Σ wᵢ (1 − mᵢ)₊ + λ‖f‖²,  mᵢ = yᵢ (f(xᵢ) + b)"


def hinge_tikhonov(instance: Instance) -> Formulation:
    """Tikhonov regularization with the hinge loss, over f = ⟨w, Φ(·)⟩, in the λ-form.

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
    if not is_hinge(instance.loss):
        return tikhonov_primal(instance)

    lam, weights = regularization(instance), row_weights(instance)
    w, b = weight_vector(instance), intercept(instance)
    f, norm = instance.Phi @ w, cp.sum_squares(w)

    losses = cp.pos(1 - loss_argument(instance, f + b))
    objective = cp.Minimize(weights @ losses / row_count(instance) + lam * norm)

    form = Formulation("hinge_tikhonov", stated(FORMULA, instance), instance, objective, {})
    return form.declare(lam=lam, weights=weights, w=w, b=b, values=f, norm=norm)
