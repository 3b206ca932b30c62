"""An optimization problem in symbols."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy as sp

from derivations.machine.matrices import dot, substitute


@dataclass(frozen=True)
class Problem:
    sense: Literal["minimize", "maximize"]
    objective: Any
    nonnegative: dict[str, Any] = field(default_factory=dict)  # each ≥ 0, entry by entry
    zero: dict[str, Any] = field(default_factory=dict)  # each = 0

    def at(self, values: Mapping[Any, Any]) -> "Problem":
        """The problem after a change of variables."""
        return Problem(
            self.sense,
            substitute(self.objective, values),
            {name: substitute(g, values) for name, g in self.nonnegative.items()},
            {name: substitute(g, values) for name, g in self.zero.items()},
        )

    def lagrangian(self, multipliers: Mapping[str, Any]) -> Any:
        """What is minimised, less each inequality and plus each equation times its multiplier."""
        L = self.objective if self.sense == "minimize" else -self.objective
        for sign, constraints in (-1, self.nonnegative), (1, self.zero):
            for name, g in constraints.items():
                price = multipliers[name]
                L += sign * (dot(price, g) if isinstance(g, sp.MatrixExpr) else price * g)
        return L
