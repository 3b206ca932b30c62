import math

import cvxpy as cp

from tikhonov.formulations._core._formulation import Formulation
from tikhonov.formulations._core._input import check_instance
from tikhonov.formulations._core._pieces import cost, row_weights, stated
from tikhonov.model import Instance

FORMULA = "max −C Σ wᵢ V*(yᵢ, sᵢ) − ½ cᵀKc  subject to  cᵢ = −C wᵢ sᵢ"


def fenchel_dual(instance: Instance) -> Formulation:
    """The dual of any loss V = φ(offset + sign f), over c and the slopes s = −sign c/C of φ.

    Parameters
    ----------
    instance : Instance
        The data, kernel, C, weights and intercept.

    Returns
    -------
    Formulation
        Its variables are ``c`` and ``s``.
    """
    check_instance(instance)
    C, loss, weights = cost(instance), instance.loss, row_weights(instance)
    offset, sign = loss.frame(instance.y)
    least, greatest = map(float, loss.slopes)
    c = cp.Variable(instance.n, name="c")
    s = cp.Variable(instance.n, name="s")
    norm = cp.quad_form(c, cp.psd_wrap(instance.K))

    h = cp.multiply(offset, s) - loss.conjugate(s, cp)
    objective = cp.Maximize(C * (weights @ h) - norm / 2)
    constraints = {"slopes": c == -C * cp.multiply(weights, cp.multiply(sign, s))}
    if least > -math.inf:
        constraints["lower"] = s >= least
    if greatest < math.inf:
        constraints["upper"] = s <= greatest
    if instance.intercept:
        constraints["balance"] = cp.sum(c) == 0

    alpha = cp.multiply(instance.coefficients(1.0), c)
    form = Formulation(
        "dual", stated(FORMULA, instance, with_b="Σ cᵢ = 0"), instance, objective, constraints
    )
    return form.declare(C=C, weights=weights, alpha=alpha, b=constraints.get("balance"), norm=norm)
