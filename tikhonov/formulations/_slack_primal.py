import cvxpy as cp

from tikhonov.formulations._any_loss._epigraph_primal import epigraph_primal
from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import cost, intercept, row_weights, stated, weight_vector
from tikhonov.model import Instance, is_hinge

FORMULA = "min C Σ wᵢ ξᵢ + ½‖f‖²  subject to  ξᵢ ≥ 1 − yᵢ (f(xᵢ) + b),  ξᵢ ≥ 0"


def slack_primal(instance: Instance) -> Formulation:
    """The soft-margin SVM over f = ⟨w, Φ(·)⟩.

    Parameters
    ----------
    instance : Instance
        The data, kernel, C, weights and intercept.

    Returns
    -------
    Formulation
        Its variables are ``w`` and ``xi``. The constraints ``margin`` and ``slack`` have the
        multipliers α and ζ.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> round(slack_primal(instance).solve().objective, 6)
    18.5
    """
    check_instance(instance)
    if not is_hinge(instance.loss):
        return epigraph_primal(instance)

    C, weights = cost(instance), row_weights(instance)
    w, b = weight_vector(instance), intercept(instance)
    xi = cp.Variable(instance.n, name="xi")
    f, norm = instance.Phi @ w, cp.sum_squares(w)

    objective = cp.Minimize(C * (weights @ xi) + norm / 2)
    margin = xi >= 1 - cp.multiply(instance.y, f + b)
    slack = xi >= 0

    constraints = {"margin": margin, "slack": slack}
    form = Formulation("slack_primal", stated(FORMULA, instance), instance, objective, constraints)
    return form.declare(
        C=C, weights=weights, w=w, b=b, xi=xi, alpha=margin, zeta=slack, values=f, norm=norm
    )
