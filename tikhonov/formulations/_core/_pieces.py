"""The symbols that builders share."""

from typing import Any

import cvxpy as cp
from scipy import sparse

from tikhonov.convex import multipliers
from tikhonov.model import BaseInstance, Instance


def cost(instance: BaseInstance) -> Any:
    """C, as a parameter that can be set again without rebuilding.

    Parameters
    ----------
    instance : Instance or MulticlassInstance

    Returns
    -------
    cvxpy.Parameter
    """
    return cp.Parameter(name="C", value=instance.C, pos=True)


def regularization(instance: BaseInstance) -> Any:
    """λ, as a parameter that can be set again without rebuilding.

    Parameters
    ----------
    instance : Instance or MulticlassInstance

    Returns
    -------
    cvxpy.Parameter
    """
    return cp.Parameter(name="lam", value=instance.lam, pos=True)


def row_weights(instance: BaseInstance) -> Any:
    """The wᵢ, as one node, which `Formulation.set_weights` can replace.

    Parameters
    ----------
    instance : Instance

    Returns
    -------
    cvxpy.Constant
    """
    return cp.Constant(instance.weights)


def weight_vector(instance: BaseInstance) -> Any:
    """w, which weighs `instance.Phi`. With many classes it has a column a class.

    Parameters
    ----------
    instance : Instance or MulticlassInstance

    Returns
    -------
    cvxpy.Variable
    """
    return cp.Variable((instance.Phi.shape[1], *instance.box.shape[1:]), name="w")


def intercept(instance: BaseInstance) -> Any:
    """The unpenalised b, or zero if the instance has none. With many classes it is a row.

    Parameters
    ----------
    instance : Instance or MulticlassInstance

    Returns
    -------
    cvxpy.Variable or 0
    """
    classes = instance.box.shape[1:]
    return cp.Variable((1, *classes) if classes else (), name="b") if instance.intercept else 0


def loss_argument(instance: Instance, f: Any) -> Any:
    """The margin y f(x) or, under a regression loss, the residual y − f(x).

    Parameters
    ----------
    instance : Instance
    f : cvxpy.Expression
        f(xᵢ) + b on the training rows.

    Returns
    -------
    cvxpy.Expression
    """
    # Inside `cp.pos`, cvxpy 1.9 and 1.10 infer wrong bounds from `cp.multiply(y, f)`.
    return instance.y - f if instance.loss.regression else sparse.diags_array(instance.y) @ f


def multiplier(constraint: cp.Constraint) -> Any:
    """An expression whose value, after a solve, is the constraint's multiplier.

    Parameters
    ----------
    constraint : cvxpy.Constraint

    Returns
    -------
    cvxpy.Expression
        For `Formulation.declare`.
    """
    (variable,) = multipliers(constraint)
    return variable


def stated(formula: str, instance: BaseInstance, with_b: str = "") -> str:
    """The formula of this very problem: without weights wᵢ or an intercept b, if it has none.

    `with_b` is what an intercept adds at the end.
    """
    if (instance.weights == 1).all():
        formula = formula.replace("≤ wᵢ", "≤ 1").replace(" wᵢ", "")
    if not instance.intercept:
        return formula.replace(" + b", "")
    return f"{formula},  {with_b}" if with_b else formula


def row_count(instance: BaseInstance) -> cp.Constant:
    """n, which `derive` then prints as n."""
    return cp.Constant(instance.n, name="n")
