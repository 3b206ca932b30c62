"""The parts that several variants have in common."""

import math
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

from tikhonov._errors import InputError
from tikhonov.formulations import check_instance
from tikhonov.model import Array, BaseInstance, Instance, MulticlassInstance, Solution, positive


def checked_nu(nu: float) -> float:
    if positive(nu, "nu (ν)") > 1:
        raise InputError(f"nu (ν) is a share of the rows, so at most 1, not {nu:g}.")
    return float(nu)


def with_two_classes(instance: Instance) -> Instance:
    check_instance(instance)
    if instance.classes is None:
        raise InputError(
            f"this variant needs two classes, but {instance.loss.name} is a regression loss."
        )
    return instance


def with_many_classes(instance: BaseInstance) -> MulticlassInstance:
    """An instance with two classes will do."""
    if isinstance(instance, Instance):
        labels = with_two_classes(instance).classes[(instance.y > 0).astype(int)]  # type: ignore[index]
        instance = _like(MulticlassInstance, instance, labels, "hinge")
    check_instance(instance, MulticlassInstance)
    assert isinstance(instance, MulticlassInstance)
    return instance


def without_labels(instance: BaseInstance) -> Instance:
    if not isinstance(instance, MulticlassInstance):
        check_instance(instance)
    unlabelled: Instance = _like(Instance, instance, np.zeros(instance.n), "absolute")
    check_instance(unlabelled)
    return unlabelled


def with_explicit_features(instance: Instance) -> Instance:
    check_instance(instance)
    if not instance.has_workable_map:
        raise InputError(
            f"this variant weighs explicit features, and the {instance.kernel.name} kernel has "
            "none, or too many. Use the linear kernel, or a polynomial one of low degree."
        )
    return instance


def _like(kind: Any, instance: BaseInstance, y: Any, loss: str) -> Any:
    settings = instance.kernel, instance.C, None, instance.intercept, instance.weights
    return kind(instance.X, y, *settings, loss)


def balance(instance: BaseInstance, c: Any) -> dict[str, Any]:
    """Σ cᵢ = 0, the constraint of a dual whose multiplier is b."""
    return {"balance": cp.sum(c, axis=0) == 0} if instance.intercept else {}


def in_b(instance: BaseInstance, c: Any) -> dict[str, Any]:
    return {"stationarity in b": cp.sum(c, axis=0) == 0} if instance.intercept else {}


def values(instance: BaseInstance, at: Any) -> Any:
    """f(xᵢ) + b at a primal's optimum."""
    return instance.Phi @ at["w"] + (at["b"] if instance.intercept else 0)


def over_own_class(Y: Any, f: Any) -> Any:
    """fⱼ(xᵢ) − f_yᵢ(xᵢ), where row i of Y marks the class yᵢ."""
    return f - cp.sum(cp.multiply(Y, f), axis=1, keepdims=True)


def too_little_weight(instance: BaseInstance, nu: float) -> str | None:
    if nu <= (most := instance.weights.mean()):
        return None
    return f"ν = {nu:g} is too large. It can be at most the mean weight, {most:.6g}."


def conjugate_part(instance: Instance, C: Any) -> tuple[Any, Any, dict[str, Any]]:
    """c; −C Σ V*(yᵢ, −cᵢ/C); and the constraints that keep it finite and c balanced."""
    loss, (offset, sign) = instance.loss, instance.loss.frame(instance.y)
    least, greatest = map(float, loss.slopes)
    s = cp.Variable(instance.n, name="s")
    c = -C * cp.multiply(instance.weights, cp.multiply(sign, s))
    value = C * (instance.weights @ (cp.multiply(offset, s) - loss.conjugate(s, cp)))
    constraints = {"lower": s >= least} if least > -math.inf else {}
    constraints |= {"upper": s <= greatest} if greatest < math.inf else {}
    return c, value, constraints | balance(instance, c)


def subgradient(instance: Instance, f: Any, c: Any) -> Any:
    """−cᵢ/Cᵢ ∈ ∂V(yᵢ, fᵢ), as the Fenchel–Young equation."""
    loss, (offset, sign) = instance.loss, instance.loss.frame(instance.y)
    costs = np.where(instance.costs > 0, instance.costs, np.inf)
    least, greatest = map(float, loss.slopes)
    t, s = offset + cp.multiply(sign, f), np.clip(-sign * c.value / costs, least, greatest)
    terms = loss.value(t, cp) + loss.conjugate(cp.Constant(s), cp) - cp.multiply(s, t)
    return cp.multiply(instance.costs, terms) == 0


class Novelty(Solution):
    """It predicts +1 for a point like the data, and −1 for an outlier."""

    def predict(self, X: Any) -> NDArray[Any]:
        return np.where(self.decision_function(X) > 0, 1, -1)


def class_symbols(Y: Array) -> dict[str, tuple[Any, str]]:
    return {
        "Y": (Y, "1 at each row's own class"),
        "Delta": (1 - Y, "1 at each row's other classes"),
    }
