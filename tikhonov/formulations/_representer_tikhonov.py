import cvxpy as cp

from tikhonov.formulations._formulation import Formulation
from tikhonov.formulations._symbols import intercept, loss_argument, parameter
from tikhonov.model import Instance

FORMULA = "min C Σ V(yᵢ, fᵢ) + ½ cᵀKc  subject to  f = Kc"


def representer_tikhonov(instance: Instance) -> Formulation:
    """The representer primal of any loss. The multiplier of "values" is the dual's c."""
    K = instance.K
    C = parameter("C", instance.C)
    c = cp.Variable(instance.n, name="c")
    f = cp.Variable(instance.n, name="f")
    b = intercept(instance)

    losses = instance.loss.value(loss_argument(instance, f), cp)
    objective = cp.Minimize(C * (instance.weights @ losses) + cp.quad_form(c, cp.psd_wrap(K)) / 2)
    constraints = {"values": f == K @ c + b}
    return Formulation("representer_primal", FORMULA, instance, objective, constraints)
