"""The cases that a builder or a solver is tried on: those that we draw, or the user's own."""

from collections.abc import Iterable, Mapping
from typing import Any

from tikhonov._errors import InputError
from tikhonov.formulations import check_instance
from tikhonov.model import BaseInstance, Loss, positive
from tikhonov.symbols import Datum, Given
from tikhonov.trials._cases._battery import KERNELS, Kernels, battery, resolve_kernels
from tikhonov.trials._cases._data_case import DataCase
from tikhonov.trials._cases._draws import drawn
from tikhonov.trials._cases._instance_case import InstanceCase

Instances = Iterable[Any] | Mapping[str, Any]
BuilderCase = InstanceCase | DataCase

# Solvers do not reach a finer tolerance, and a coarser one would hide real slips.
FINEST_RTOL, COARSEST_RTOL = 1e-10, 1e-2


def checked_rtol(rtol: float) -> float:
    if not FINEST_RTOL <= positive(rtol, "rtol") <= COARSEST_RTOL:
        raise InputError(f"rtol must lie between {FINEST_RTOL:g} and {COARSEST_RTOL:g}.")
    return float(rtol)


def chosen_cases(
    builders: Mapping[str, Any],
    given: Mapping[str, Datum] | None,
    own: Any,
    loss: Loss | str,
    intercept: bool,
    weights: bool,
    kernels: Kernels,
    seed: int,
) -> Mapping[str, BuilderCase]:
    """For these builders, each under what messages call it."""
    if given is None:
        for who, builder in builders.items():
            if not callable(builder):
                raise InputError(
                    f"{who} must be a function, not an object of type {type(builder).__name__}: "
                    "pass `builder`, not `builder(instance)`."
                )
        return chosen_instances(own, loss, intercept, weights, kernels, seed)
    declared = Given(given)
    for who, builder in builders.items():
        declared.asked_by(builder, who)
    if (loss, intercept, weights, kernels) != ("hinge", False, False, KERNELS):
        raise InputError(
            "loss, intercept, weights and kernels choose instances of the SVM, which `given` "
            "replaces. Give one or the other."
        )
    if own is None:
        if not (cases := drawn(declared, seed)):
            raise InputError("no data fit given: some labels have fewer rows than classes.")
        return cases
    if seed:
        raise InputError("seed chooses the draws, which `instances` replaces. Give only one.")
    return _own_data(declared, own)


def _own_data(given: Given, own: Any) -> dict[str, DataCase]:
    is_one = isinstance(own, Mapping) and not all(isinstance(v, Mapping) for v in own.values())
    cases = {}
    for name, values in by_name([own] if is_one else own).items():
        if not isinstance(values, Mapping):
            raise InputError(f"with given, {name} must be a dict of the data by name.")
        try:
            whole = given.checked(values)
        except InputError as error:
            raise InputError(f"in {name}, {error}") from None
        free = (key for key, datum in given.data.items() if datum.kind != "size")
        cases[name] = DataCase(given, {key: whole[key] for key in free})
    return cases


def by_name(own: Any) -> dict[str, Any]:
    own = [own] if isinstance(own, BaseInstance | str) or not isinstance(own, Iterable) else own
    pairs = own.items() if isinstance(own, Mapping) else enumerate(own)
    if not (named := {key if isinstance(key, str) else f"instance {key}": i for key, i in pairs}):
        raise InputError("`instances` is empty. Leave it out, and they are drawn for you.")
    return named


def chosen_instances(
    own: Any, loss: Loss | str, intercept: bool, weights: bool, kernels: Kernels, seed: int
) -> dict[str, InstanceCase]:
    if own is None:
        allowed = resolve_kernels(kernels)
        options = {"intercept": intercept, "weights": weights, "kernels": allowed}
        instances = battery(loss=loss, extreme=False, seed=seed, **options)  # type: ignore[arg-type]
        return {name: InstanceCase(instance, allowed) for name, instance in instances.items()}
    if (loss, intercept, weights, kernels, seed) != ("hinge", False, False, KERNELS, 0):
        raise InputError(
            "loss, intercept, weights, kernels and seed choose the battery, which `instances` "
            "replaces. Give one or the other."
        )
    instances = by_name(own)
    for name, instance in instances.items():
        if not isinstance(instance, BaseInstance):
            raise InputError(f"{name} must be a tk.Instance, not {type(instance).__name__}.")
        check_instance(instance, type(instance))
    allowed = tuple(instance.kernel for instance in instances.values())
    return {name: InstanceCase(instance, allowed) for name, instance in instances.items()}
