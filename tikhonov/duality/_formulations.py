"""The data of a Formulation, under the derivation's own names."""

from typing import Any

from tikhonov import convex
from tikhonov.formulations import Formulation
from tikhonov.model import Instance, MulticlassInstance
from tikhonov.symbols import Datum, one_hot, positive, real, semidefinite, signs, size, spelled


def declared_data(form: Any) -> dict[str, tuple[Datum, Any, str]]:
    """By name: its kind, its value or a function that computes that, and what it is."""
    if not isinstance(form, Formulation):
        return {}
    instance, at_hand = form.instance, vars(form.instance)
    data: dict[str, tuple[Datum, Any, str]] = {}
    for name, (value, meaning) in form.symbols.items():
        is_classes = name == "Y" and isinstance(instance, MulticlassInstance)
        data[name] = one_hot("n", "k") if is_classes else real(), value, meaning
    features = Datum("features", ("n", "d"), name="K")
    if "features" in at_hand:
        data["Phi"] = features, instance.Phi, "the matrix of features"
    else:
        data["Phi"] = features, lambda: instance.Phi, ""
    data["K"] = semidefinite("n"), at_hand.get("K", lambda: instance.K), "the Gram matrix"
    if isinstance(instance, MulticlassInstance):
        meaning = "each row's weight, but 0 at its own class"
        data["Omega"] = positive("n", "k"), instance.class_weights, meaning
    elif isinstance(instance, Instance):
        kind, what = (real, "targets") if instance.loss.regression else (signs, "labels")
        data["y"] = kind("n"), instance.y, f"the vector of {what}"
        data["Q"] = semidefinite("n"), at_hand.get("Q", lambda: instance.Q), "diag(y) K diag(y)"
    if (instance.weights != 1).any():
        data["omega"] = positive("n"), instance.weights, "the vector of the rows' weights"
    for constant in form.problem.constants():
        if constant.size == 1 and constant.name() in ("n", "k"):
            data[constant.name()] = size(constant.name()), constant, ""
    return data


def multiplier_letter(form: Formulation, constraint: Any, name: str | None) -> str | None:
    """α for the multiplier that is declared to be α. A key that is a word is no letter."""
    for role in ("alpha", "zeta", "xi", "b"):
        if convex.multipliers(constraint)[0] is getattr(form.roles, role):
            return role
    return name if name and not spelled(name).is_word else None
