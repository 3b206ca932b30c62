"""An instance as a case: its code, and the simpler instances that shrinking tries."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.model import RBF, Instance, Linear, Polynomial, dense, is_built_in, vary
from tikhonov.trials._cases._battery import permits
from tikhonov.trials._loop import CHEAP, PLAIN_ENTRIES, literal, plainer_than, without_blocks
from tikhonov.trials._rounding import NUDGE, is_ill_conditioned

# Each list has the plainest first.
PLAIN_CS = (1.0, 2.0, 0.5, 10.0, 0.1, 100.0, 1000.0)
PLAIN_WEIGHTS = (1.0, 2.0)
PLAIN_KERNELS = (Linear(), RBF(1.0), Polynomial(2, 1.0, 1.0))

Changes = dict[str, Any]


@dataclass(frozen=True)
class InstanceCase:
    instance: Instance
    kernels: tuple[Any, ...] = ()  # that a simpler one may have

    @property
    def size(self) -> int:
        return self.instance.n

    @property
    def code(self) -> str:
        return _code(self.instance)

    @property
    def summary(self) -> dict[str, Any]:
        return self.instance.describe()

    @property
    def is_singular(self) -> bool:
        return is_ill_conditioned(self.instance.K)

    @property
    def noise(self) -> float:
        return float(NUDGE * max(1.0, self.instance.diagonal.max()) * max(1.0, self.instance.C))

    def call(self, builder: Callable[..., Any], who: str) -> Any:
        return builder(self.instance)

    def nudged(self, factor: float) -> "InstanceCase":
        return self.with_instance(vary(self.instance, X=self.instance.X * factor))

    def simpler(self) -> Iterator["InstanceCase"]:
        return map(self.with_instance, _simpler(self.instance, self.kernels))

    def with_instance(self, instance: Instance) -> "InstanceCase":
        return replace(self, instance=instance)

    def described(self) -> dict[str, Any]:
        data = {"X": dense(self.instance.X), "y": self.instance.y, "weights": self.instance.weights}
        lists = {name: values.tolist() for name, values in data.items()}
        return {**self.instance.describe(), **lists, "code": self.code}


def _code(instance: Instance) -> str:
    maker, y, C = (
        f"tk.{type(instance).__name__}",
        f"y={literal(instance.y)}",
        f"C={literal(instance.C)}",
    )
    if instance.kernel.is_opaque or instance.kernel.is_precomputed:
        maker, arguments = f"{maker}.from_gram", [f"K={literal(instance.K)}", y, C]
    else:
        arguments = [f"X={literal(dense(instance.X))}", y, f"kernel=tk.{instance.kernel!r}", C]
    if instance.intercept:
        arguments.append("intercept=True")
    if (instance.weights != 1).any():
        arguments.append(f"weights={literal(instance.weights)}")
    if str(instance.loss) != "hinge":
        arguments.append(f"loss={_loss_literal(instance)}")
    return f"import tikhonov as tk\ninstance = {maker}({', '.join(arguments)})"


def _loss_literal(instance: Instance) -> str:
    return f'"{instance.loss}"' if is_built_in(instance.loss) else repr(instance.loss)


def _simpler(instance: Instance, kernels: tuple[Any, ...]) -> Iterator[Instance]:
    moves = [_fewer_rows, _fewer_columns, _plainer_settings, _plainer_numbers]
    for move in moves[:1] if instance.kernel.is_precomputed else moves:
        for changes in move(instance):
            try:
                candidate = vary(instance, **changes)
            except InputError:  # such as one class only
                continue
            # A point that no f can reach makes a counterexample that teaches little.
            blind = instance.diagonal.all() and not candidate.diagonal.all()
            if permits(kernels, candidate.kernel) and not blind:
                yield candidate


def _fewer_rows(instance: Instance) -> Iterator[Changes]:
    for rows in without_blocks(instance.n):
        X = instance.X[rows][:, rows] if instance.kernel.is_precomputed else instance.X[rows]
        yield {"X": X, "y": instance.y[rows], "weights": instance.weights[rows]}


def _fewer_columns(instance: Instance) -> Iterator[Changes]:
    for columns in without_blocks(instance.X.shape[1]):
        yield {"X": instance.X[:, columns]}


def _plainer_settings(instance: Instance) -> Iterator[Changes]:
    yield from ({"kernel": kernel} for kernel in plainer_than(instance.kernel, PLAIN_KERNELS))
    yield from ({"C": C} for C in plainer_than(instance.C, PLAIN_CS))
    if (instance.weights != 1).any():
        yield {"weights": None}


def _plainer_numbers(instance: Instance) -> Iterator[Changes]:
    if sparse.issparse(instance.X):
        yield {"X": dense(instance.X)}
        return
    largest = np.abs(instance.X).max()
    if largest > 10 or 0 < largest < 0.1:
        yield {"X": np.round(instance.X / 10.0 ** math.floor(math.log10(largest)), 2)}
    yield from ({"X": np.round(instance.X, places)} for places in (0, 1, 2, 5))
    yield {"C": float(f"{instance.C:.1g}")}
    tables = {"X": PLAIN_ENTRIES, "weights": PLAIN_WEIGHTS}
    if instance.loss.regression:
        tables["y"] = PLAIN_ENTRIES
    if instance.n > CHEAP:
        return
    for name, plain in tables.items():
        array = getattr(instance, name)
        for index in np.ndindex(array.shape):
            for entry in plainer_than(array[index], plain):
                changed = array.copy()
                changed[index] = entry
                yield {name: changed}
