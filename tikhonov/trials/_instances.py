"""The instances that a builder or a solver is tried on: the battery, or the user's own."""

from collections.abc import Iterable, Mapping
from typing import Any

from tikhonov._errors import InputError
from tikhonov.formulations import check_instance
from tikhonov.model import BaseInstance, Instance, Loss, positive
from tikhonov.trials._battery import KERNELS, Kernels, battery, resolve_kernels
from tikhonov.trials._instance_case import InstanceCase

Instances = Iterable[Instance] | Mapping[str, Instance]

# Solvers do not reach a finer tolerance, and a coarser one would hide real slips.
FINEST_RTOL, COARSEST_RTOL = 1e-10, 1e-2


def require_builder(builder: object, name: str) -> None:
    if not callable(builder):
        raise InputError(
            f"{name} must be a function from an instance to a cvxpy problem, not an object of type "
            f"{type(builder).__name__}: pass `builder`, not `builder(instance)`."
        )


def checked_rtol(rtol: float) -> float:
    if not FINEST_RTOL <= positive(rtol, "rtol") <= COARSEST_RTOL:
        raise InputError(f"rtol must lie between {FINEST_RTOL:g} and {COARSEST_RTOL:g}.")
    return float(rtol)


def chosen_instances(
    given: Any, loss: Loss | str, intercept: bool, weights: bool, kernels: Kernels, seed: int
) -> dict[str, InstanceCase]:
    if given is None:
        allowed = resolve_kernels(kernels)
        options = {"intercept": intercept, "weights": weights, "kernels": allowed}
        instances = battery(loss=loss, extreme=False, seed=seed, **options)  # type: ignore[arg-type]
        return {name: InstanceCase(instance, allowed) for name, instance in instances.items()}
    if (loss, intercept, weights, kernels, seed) != ("hinge", False, False, KERNELS, 0):
        raise InputError(
            "loss, intercept, weights, kernels and seed choose the battery, which `instances` "
            "replaces. Give one or the other."
        )
    given = [given] if isinstance(given, BaseInstance) or not isinstance(given, Iterable) else given
    pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
    instances = {key if isinstance(key, str) else f"instance {key}": i for key, i in pairs}
    if not instances:
        raise InputError("`instances` is empty. Leave it out to use the battery.")
    for name, instance in instances.items():
        if not isinstance(instance, BaseInstance):
            raise InputError(f"{name} must be a tk.Instance, not {type(instance).__name__}.")
        check_instance(instance, type(instance))
    allowed = tuple(instance.kernel for instance in instances.values())
    return {name: InstanceCase(instance, allowed) for name, instance in instances.items()}
