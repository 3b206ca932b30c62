import cvxpy as cp
import numpy as np

from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import cost, multiplier, stated
from tikhonov.model import MulticlassInstance

FORMULA = "max Σ αᵢⱼ/(k − 1) − Σ aⱼᵀKaⱼ  subject to  0 ≤ αᵢⱼ ≤ C wᵢ,  αᵢⱼ = 0 at j = yᵢ"


def multiclass_dual(instance: MulticlassInstance) -> Formulation:
    """The multicategory dual. aⱼ is column j of α less the mean of the columns; c = −2a.

    Parameters
    ----------
    instance : MulticlassInstance

    Returns
    -------
    Formulation
        Its variable ``alpha`` has a column for each class.
    """
    check_instance(instance, MulticlassInstance)
    C, k, K = cost(instance), instance.k, cp.psd_wrap(instance.K)
    alpha = cp.Variable((instance.n, k), name="alpha")
    centring = np.eye(k) - 1 / k
    a = alpha @ centring
    norm = 4 * sum(cp.quad_form(a[:, j], K) for j in range(k))

    objective = cp.Maximize(cp.sum(alpha) / (k - 1) - norm / 4)
    constraints = {"lower": alpha >= 0, "upper": alpha <= C * instance.class_weights}
    b = None
    if instance.intercept:
        constraints["balance"] = cp.sum(a, axis=0) == 0
        b = -centring @ multiplier(constraints["balance"])

    form = Formulation(
        "multiclass_dual",
        stated(FORMULA, instance, with_b="Σᵢ aᵢⱼ = 0"),
        instance,
        objective,
        constraints,
    )
    return form.declare(C=C, alpha=alpha, xi=constraints["upper"], b=b, norm=norm)
