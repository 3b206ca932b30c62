"""What a variant is: a primal, its dual written by hand, and its KKT conditions."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

import numpy as np

from tikhonov.convex import SOUND, NoOptimum
from tikhonov.formulations import Formulation
from tikhonov.model import BaseInstance, Solution

Maker = TypeVar("Maker", bound=Callable[..., "Variant"])
Targets = Literal["of its loss", "real", "many classes", "none"]

# What each variant takes as y, for those who make its instance from a file.
TARGETS: dict[str, Targets] = {}


def takes(targets: Targets) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        TARGETS[maker.__name__] = targets
        return maker

    return register


class VariantFormulation(Formulation):
    """A variant's primal or dual. What we know of the derivation's own problems does not apply."""

    # Why the problem has no optimum, if the variant can tell.
    obstacle: Callable[[], str | None] = staticmethod(lambda: None)
    solution_type: type[Solution] = Solution

    @property
    def statement(self) -> Any:
        return replace(super().statement, is_as_built=False)

    def solve(self, solver: Any = None) -> Solution:
        if cause := self.obstacle():
            raise NoOptimum(f"{self.name} has no optimum: {cause}")
        found = super().solve(solver)
        sizes = found.c if found.alpha is None else found.alpha
        if sizes is None:
            return found
        sizes = np.abs(sizes).reshape(self.instance.n, -1).max(axis=1)
        fields = {f.name: getattr(found, f.name) for f in dataclasses.fields(found)}
        fields |= {"support": np.flatnonzero(sizes > SOUND * sizes.max())}
        return self.solution_type(**fields)


@dataclass(frozen=True)
class Variant:
    """A relative of the SVM, which `tikhonov.verify` checks.

    Attributes
    ----------
    primal, dual : Formulation
        Each is written by hand.
    conditions : callable
        The primal's KKT conditions, as `tikhonov.check_conditions` takes them.
    paper : str
    """

    name: str
    primal: VariantFormulation
    dual: VariantFormulation
    conditions: Callable[[BaseInstance, Mapping[str, Any]], dict[str, Any]] = field(repr=False)
    paper: str

    @property
    def instance(self) -> BaseInstance:
        return self.primal.instance

    def with_obstacle(self, obstacle: Callable[[], str | None]) -> "Variant":
        self.primal.obstacle = self.dual.obstacle = obstacle
        return self

    def deciding_by(self, solution_type: type[Solution]) -> "Variant":
        self.primal.solution_type = self.dual.solution_type = solution_type
        return self
