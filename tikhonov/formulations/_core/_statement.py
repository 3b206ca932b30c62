"""A formulation as it stands at the moment of a solve."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.convex import Node, assign, leaves, nodes, substituted, values_kept
from tikhonov.formulations._core._roles import Roles, value_of
from tikhonov.model import Array, BaseInstance, Function, MulticlassInstance

# Two ways to sum 10,000 terms differ by less than this share of the terms' sizes.
SAME_SUM = 1e-11


@dataclass(frozen=True, eq=False)
class Statement:
    name: str
    instance: BaseInstance
    problem: Any
    roles: Roles
    is_as_built: bool  # so that what we know of the derivation's problems holds

    @property
    def to_C_form(self) -> float:
        return 1.0 if self.roles.lam is None else 1 / (2 * self.instance.lam)

    @property
    def is_dual(self) -> bool:
        """Whether f is only f_α."""
        return self.roles.w is None and self.roles.c is None

    @property
    def coefficients(self) -> Any:
        """The c of f, as an expression, unless f is given by w."""
        alpha, instance = self.roles.alpha, self.instance
        if not self.is_dual or alpha is None:
            return self.roles.c
        if isinstance(instance, MulticlassInstance):
            return alpha @ instance.coefficients(np.eye(instance.k))
        return cp.multiply(instance.coefficients(1.0), alpha)

    def value(self, role: Any) -> Array | None:
        return value_of(role, self._leaves)

    def has(self, node: Node) -> bool:
        return id(node) in self._nodes

    def function(self) -> Function | None:
        """f, from the values that the variables hold."""
        w, c = self.value(self.roles.w), self.value(self.coefficients)
        if w is not None:
            return Function(self.instance, w=w, Phi=self.instance.Phi)
        return None if c is None else Function(self.instance, c)

    def objective_value(self) -> float:
        """In the C-form, and without the cancellation in Kc and cᵀKc."""
        objective, roles = self.problem.objective.expr, self.roles
        if self.declarations_hold and (f := self.function()) is not None:
            exact = [(roles.norm, cp.Constant(f.squared_norm().middle))]
            if roles.values is not None:
                exact.append((roles.values, cp.Constant(f.values().middle)))
            objective = substituted(objective, exact)
        return self.to_C_form * float(objective.value)

    @cached_property
    def declarations_hold(self) -> bool:
        """Whether the nodes declared as f(xᵢ) and ‖f‖² are that, at a random point."""
        roles, random = self.roles, np.random.default_rng(0)
        variables = self.problem.variables()
        with values_kept(variables), np.errstate(all="ignore"):
            for variable in variables:
                assign(variable, random.uniform(-1, 1, variable.shape))
            if not self.has(roles.norm) or (f := self.function()) is None:
                return False
            declared = [(roles.norm, f.squared_norm(SAME_SUM)), (roles.values, f.values(SAME_SUM))]
            return all(
                self.value(node) is not None and truth.holds(node.value)
                for node, truth in declared
                if node is not None
            )

    @cached_property
    def _leaves(self) -> set[int]:
        return set(map(id, leaves(self.problem)))

    @cached_property
    def _nodes(self) -> set[int]:
        return set(map(id, nodes(self.problem)))
