import cvxpy as cp

from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._pieces import (
    cost,
    intercept,
    loss_argument,
    multiplier,
    row_weights,
    stated,
    weight_vector,
)
from tikhonov.model import Instance

FORMULA = "min C Σ wᵢ ξᵢ + ½‖f‖²  subject to  ξᵢ ≥ V(yᵢ, f(xᵢ) + b)"


def epigraph_primal(instance: Instance) -> Formulation:
    """The slack primal of any loss: one constraint for each affine piece, if it has pieces."""
    loss = instance.loss
    C, weights = cost(instance), row_weights(instance)
    w, b = weight_vector(instance), intercept(instance)
    xi = cp.Variable(instance.n, name="xi")
    f, norm = instance.Phi @ w, cp.sum_squares(w)

    t = loss_argument(instance, f + b)
    pieces = loss.pieces(t) or {"loss": loss.value(t, cp)}
    objective = cp.Minimize(C * (weights @ xi) + norm / 2)
    constraints = {name: xi >= piece for name, piece in pieces.items()}

    # Each piece contributes its slope, weighted by its multiplier.
    at_0, at_1 = loss.pieces(0.0), loss.pieces(1.0)
    slopes = sum((at_1[name] - at_0[name]) * multiplier(constraints[name]) for name in at_0)
    alpha = slopes if loss.regression else -slopes
    form = Formulation("slack_primal", stated(FORMULA, instance), instance, objective, constraints)
    return form.declare(C=C, weights=weights, w=w, b=b, xi=xi, alpha=alpha, values=f, norm=norm)
