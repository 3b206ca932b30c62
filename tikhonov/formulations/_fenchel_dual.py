import math

import cvxpy as cp

from tikhonov.formulations._formulation import Formulation
from tikhonov.formulations._symbols import check_instance, parameter
from tikhonov.model import Instance

FORMULA = "max −C Σ V*(yᵢ, −cᵢ/C) − ½ cᵀKc"


def fenchel_dual(instance: Instance) -> Formulation:
    """The dual of any loss V = φ(offset + sign f), over c and the slopes s = −sign c/C of φ."""
    check_instance(instance)
    loss, weights = instance.loss, instance.weights
    offset, sign = loss.frame(instance.y)
    least, greatest = map(float, loss.slopes)
    C = parameter("C", instance.C)
    c = cp.Variable(instance.n, name="c")
    s = cp.Variable(instance.n, name="s")

    h = cp.multiply(offset, s) - loss.conjugate(s, cp)
    objective = cp.Maximize(C * (weights @ h) - cp.quad_form(c, cp.psd_wrap(instance.K)) / 2)
    constraints = {"slopes": c == -C * cp.multiply(weights * sign, s)}
    if least > -math.inf:
        constraints["lower"] = s >= least
    if greatest < math.inf:
        constraints["upper"] = s <= greatest
    if instance.intercept:
        constraints["balance"] = cp.sum(c) == 0
    return Formulation("dual", FORMULA, instance, objective, constraints)
