"""Declared data as a case: its code, and the simpler data that shrinking tries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tikhonov.model import Array
from tikhonov.symbols import Data, Datum, Given
from tikhonov.trials._loop import literal, plainer_than, without_blocks
from tikhonov.trials._rounding import NUDGE, is_ill_conditioned

# Each list has the plainest first.
PLAIN_SCALARS = (1.0, 2.0, 0.5, 0.25, 10.0, 0.1, -1.0, 100.0)
PLAIN_ENTRIES = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5)

# With more numbers than this, they are not made plain one by one.
FEW_NUMBERS = 40

LABELS = "signs", "one_hot"
SYMMETRIC = "semidefinite", "definite"


@dataclass(frozen=True, eq=False)
class DataCase:
    """`own` has the values that do not follow from others."""

    given: Given
    own: Data
    is_extreme: bool = False  # so that it counts only as a counterexample

    @property
    def data(self) -> Data:
        return self.given.completed(self.own)

    @property
    def sizes(self) -> dict[str, int]:
        return self.given.sizes_of(self.own)

    @property
    def size(self) -> int:
        return max(self.sizes.values(), default=1)

    @property
    def code(self) -> str:
        def written(value: Array) -> str:
            return f"np.array({literal(value)}, float)" if value.ndim else literal(value)

        lines = [f"{name} = {written(value)}" for name, value in self.data.items()]
        entries = ", ".join(f"{name}={name}" for name in self.data)
        return "\n".join(["import numpy as np", *lines, f"data = dict({entries})"]) if lines else ""

    @property
    def summary(self) -> dict[str, Any]:
        return {}

    @property
    def is_singular(self) -> bool:
        return any(is_ill_conditioned(value) for value in self.data.values() if value.ndim == 2)

    @property
    def noise(self) -> float:
        largest = (float(np.abs(value).max()) for value in self.own.values())
        return NUDGE * max([1.0, *largest]) ** 2

    def call(self, builder: Callable[..., Any], who: str) -> Any:
        return self.given.built(builder, self.data, who)

    def nudged(self, factor: float) -> "DataCase":
        is_free = {name: self.given.kinds[name].kind not in LABELS for name in self.own}
        own = {k: v * factor if is_free[k] and v.ndim == 2 else v for k, v in self.own.items()}
        return replace(self, own=own)

    def described(self) -> dict[str, Any]:
        data = {name: value.tolist() for name, value in self.data.items()}
        return {"data": data, "sizes": self.sizes, "code": self.code}

    def simpler(self) -> Iterator["DataCase"]:
        for changes in (*self._smaller(), *self._plainer()):
            if self.given.admits(own := self.own | changes):
                yield replace(self, own=own)

    def _smaller(self) -> Iterator[Data]:
        for size, length in self.sizes.items():
            for kept in without_blocks(length):
                yield {k: _kept(self.given.kinds[k], v, size, kept) for k, v in self.own.items()}

    def _plainer(self) -> Iterator[Data]:
        numbers = {k: v for k, v in self.own.items() if self.given.kinds[k].kind not in LABELS}
        arrays = {name: value for name, value in numbers.items() if value.ndim}
        for name, value in arrays.items():
            yield from ({name: np.round(value, places)} for places in (0, 1))
            yield {name: np.round(value / (np.abs(value).max() or 1) * 2)}
        for name in (name for name in numbers if name not in arrays):
            scalar = float(numbers[name])
            plain = *plainer_than(scalar, PLAIN_SCALARS), float(f"{scalar:.1g}")
            yield from ({name: np.array(each)} for each in plain)
        if sum(value.size for value in arrays.values()) > FEW_NUMBERS:
            return
        for name, value in arrays.items():
            for index in np.ndindex(value.shape):
                for entry in plainer_than(value[index], PLAIN_ENTRIES):
                    changed = value.copy()
                    changed[index] = entry
                    if self.given.kinds[name].kind in SYMMETRIC:
                        changed[index[::-1]] = entry
                    yield {name: changed}


def _kept(datum: Datum, value: Array, size: str, kept: Any) -> Array:
    """The rows of a class that is dropped join the first."""
    for axis, length in enumerate(datum.shape):
        if length == size:
            value = np.take(value, kept, axis)
    return np.eye(value.shape[1])[value.argmax(axis=1)] if datum.kind == "one_hot" else value
