"""Losses, one a file. A file added to this folder is found by its loss's name."""

import dataclasses
import pkgutil
from functools import cache
from importlib import import_module

from tikhonov._errors import InputError
from tikhonov.model.losses._hinge import Hinge
from tikhonov.model.losses._loss import Loss

__all__ = ["Loss"]


@cache
def built_in_losses() -> dict[str, type[Loss]]:
    modules = [import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)]
    return {
        kind.name: kind
        for module in modules
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Loss) and kind is not Loss
    }


def is_built_in(loss: Loss) -> bool:
    return built_in_losses().get(loss.name) is type(loss)


def is_hinge(loss: Loss) -> bool:
    return type(loss) is Hinge


def resolve_loss(loss: object) -> Loss:
    """A Loss from itself, its name, or its name and parameters: "huber:delta=2"."""
    if isinstance(loss, Loss):
        return loss
    if not isinstance(loss, str):
        raise InputError(f"loss must be a name or an object of a tk.Loss subclass, not {loss!r}.")
    name, _, settings = loss.partition(":")
    kind = built_in_losses().get(name.strip().lower().replace("-", "_"))
    if kind is None:
        raise InputError(f"unknown loss {name!r}. Choose from {', '.join(built_in_losses())}.")
    known = [f.name for f in dataclasses.fields(kind)]
    parameters = {}
    for setting in filter(None, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in known:
            has = ", ".join(f"{kind.name}:{k}=VALUE" for k in known) or "no parameter"
            raise InputError(f"the {kind.name} loss has no parameter {key!r}; it takes {has}.")
        try:
            parameters[key] = float(value)
        except ValueError:
            raise InputError(f"{key} must be a number, not {value!r}.") from None
    return kind(**parameters)
