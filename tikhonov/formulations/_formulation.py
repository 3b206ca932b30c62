"""A cvxpy problem together with the derivation's names for its parts."""

from typing import Any

import cvxpy as cp

from tikhonov.model import Solution
from tikhonov.model._instance import BaseInstance


class Formulation:
    """`problem` is the formula as written: inspect it, extend it, or solve it yourself."""

    def __init__(
        self,
        name: str,
        formula: str,
        instance: BaseInstance,
        objective: Any,
        constraints: dict[str, Any],
    ) -> None:
        self.name = name
        self.formula = formula
        self.instance = instance
        self.constraints = constraints
        self.problem = cp.Problem(objective, list(constraints.values()))

    @property
    def variables(self) -> dict[str, Any]:
        return {variable.name(): variable for variable in self.problem.variables()}

    @property
    def parameters(self) -> dict[str, Any]:
        return {parameter.name(): parameter for parameter in self.problem.parameters()}

    def solve(self, solver: str | None = None) -> Solution:
        raise NotImplementedError
