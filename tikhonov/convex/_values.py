"""An answer's numbers, apart from the problem: a solve returns them, and writes to no leaf."""

import warnings
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov.convex._atoms import Node
from tikhonov.convex._cvxpy import assign, multipliers, rewritten
from tikhonov.model import Array, dense


class Values(NamedTuple):
    """By cvxpy's ids, which a copy of a variable or constraint keeps."""

    variables: dict[int, Array]
    multipliers: dict[int, list[Array]]  # one for each part of the constraint


def values_of(problem: cp.Problem) -> Values:
    """What the problem holds. A variable or constraint with no value is left out."""
    with warnings.catch_warnings(action="ignore"):  # cvxpy would have a sparse one read otherwise
        variables = {v.id: v.value for v in problem.variables()}
    duals = {c.id: [part.value for part in multipliers(c)] for c in problem.constraints}
    return Values(
        {key: _array(value) for key, value in variables.items() if value is not None},
        {
            key: list(map(_array, parts))
            for key, parts in duals.items()
            if all(part is not None for part in parts)
        },
    )


def hold(problem: cp.Problem, values: Values) -> None:
    """Write the values to the problem's leaves, and clear those that have none."""
    for variable in problem.variables():
        assign(variable, values.variables.get(variable.id))
    for constraint in problem.constraints:
        parts = values.multipliers.get(constraint.id)
        for k, leaf in enumerate(multipliers(constraint)):
            assign(leaf, None if parts is None else parts[k])


def detached(problem: cp.Problem) -> cp.Problem:
    """The same problem, with leaves of its own that hold nothing."""
    twins = {
        v.id: cp.Variable(v.shape, v.name(), var_id=v.id, **v.attributes)
        for v in problem.variables()
    }
    return with_variables(problem, twins)


def with_variables(problem: cp.Problem, replacements: dict[int, Any]) -> cp.Problem:
    """With an expression in the place of each variable. The constraints keep their ids."""

    def replaced(node: Node) -> Any:
        return replacements.get(node.id) if isinstance(node, cp.Variable) else None

    constraints = [
        c.copy([rewritten(arg, replaced) for arg in c.args]) for c in problem.constraints
    ]
    return cp.Problem(rewritten(problem.objective, replaced), constraints)


def _array(value: Any) -> Array:
    return np.array(dense(value), dtype=float)


def number_of(scalar: cp.Expression | cp.Minimize | cp.Maximize) -> float:
    return float(np.asarray(scalar.value).item())
