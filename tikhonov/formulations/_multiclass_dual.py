import cvxpy as cp
import numpy as np

from tikhonov.formulations._formulation import Formulation
from tikhonov.formulations._symbols import check_instance, parameter
from tikhonov.model import MulticlassInstance

FORMULA = "max Σ αᵢⱼ/(k − 1) − Σ aⱼᵀKaⱼ  subject to  0 ≤ αᵢⱼ ≤ C,  αᵢⱼ = 0 at j = yᵢ"


def multiclass_dual(instance: MulticlassInstance) -> Formulation:
    """The multicategory dual. aⱼ is column j of α less the mean of the columns; c = −2a."""
    check_instance(instance, MulticlassInstance)
    k, K = instance.k, cp.psd_wrap(instance.K)
    C = parameter("C", instance.C)
    alpha = cp.Variable((instance.n, k), name="alpha")

    a = alpha @ (np.eye(k) - 1 / k)
    objective = cp.Maximize(
        cp.sum(alpha) / (k - 1) - sum(cp.quad_form(a[:, j], K) for j in range(k))
    )
    constraints = {"lower": alpha >= 0, "upper": alpha <= C * instance.class_weights}
    if instance.intercept:
        constraints["balance"] = cp.sum(a, axis=0) == 0
    return Formulation("multiclass_dual", FORMULA, instance, objective, constraints)
