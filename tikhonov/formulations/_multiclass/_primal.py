import cvxpy as cp

from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import cost, intercept, stated, weight_vector
from tikhonov.model import MulticlassInstance

FORMULA = (
    "min C Σ_{j ≠ yᵢ} wᵢ ξᵢⱼ + ¼ Σ ‖fⱼ‖²  subject to  ξᵢⱼ ≥ fⱼ(xᵢ) + b + 1/(k − 1),  ξ ≥ 0,  "
    "Σ fⱼ = 0"
)


def multiclass_primal(instance: MulticlassInstance) -> Formulation:
    """The multicategory SVM over fⱼ = ⟨wⱼ, Φ(·)⟩.

    Parameters
    ----------
    instance : MulticlassInstance

    Returns
    -------
    Formulation
        Its variables have a column for each class.
    """
    check_instance(instance, MulticlassInstance)
    C, w, b = cost(instance), weight_vector(instance), intercept(instance)
    xi = cp.Variable((instance.n, instance.k), name="xi")
    f, norm, total = instance.Phi @ w, cp.sum_squares(w), cp.sum(w, axis=1)

    objective = cp.Minimize(C * cp.sum(cp.multiply(instance.class_weights, xi)) + norm / 4)
    margin = xi >= f + b + 1 / (cp.Constant(instance.k, name="k") - 1)
    slack = xi >= 0
    constraints = {"margin": margin, "slack": slack, "sum": total == 0}
    if instance.intercept:
        constraints["sum of intercepts"] = cp.sum(b) == 0

    form = Formulation(
        "multiclass_primal",
        stated(FORMULA, instance, with_b="Σ bⱼ = 0"),
        instance,
        objective,
        constraints,
    )
    form.declare(values=f, norm=norm, column_sum=total)
    return form.declare(C=C, w=w, b=b, xi=xi, alpha=margin, zeta=slack)
