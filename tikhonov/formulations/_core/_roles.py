"""What each part of a cvxpy problem means. A builder declares it; nothing is guessed from names."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov.formulations._core._pieces import multiplier
from tikhonov.model import Array


@dataclass(frozen=True, eq=False)
class Roles:
    """Each is a cvxpy expression, or None. A constraint stands for its multiplier."""

    C: Any = None  # the parameter of a problem in the C-form
    lam: Any = None  # or in the λ-form
    weights: Any = None  # the very node that holds the rows' weights

    w: Any = None  # f = ⟨w, Φ(·)⟩ + b
    c: Any = None  # or f = Σ cⱼ K(·, xⱼ) + b; with neither, f is f_α + b
    b: Any = None
    alpha: Any = None
    xi: Any = None
    zeta: Any = None

    # The very nodes of the problem, which a change of coordinates replaces.
    values: Any = None  # f(xᵢ), without b
    norm: Any = None  # ‖f‖²
    column_sum: Any = None  # of w, where that has a column a class

    def with_(self, **declared: Any) -> "Roles":
        known = [field.name for field in dataclasses.fields(self)]
        if unknown := [name for name in declared if name not in known]:
            raise InputError(f"there is no role {unknown[0]!r}. The roles are {', '.join(known)}.")
        return dataclasses.replace(self, **{k: _expression(k, v) for k, v in declared.items()})


def value_of(role: Any, present: set[int]) -> Array | None:
    """None if the role is not declared, has no value, or rests on what has left the problem."""
    if role is None or any(id(leaf) not in present for leaf in role.variables()):
        return None
    return None if (value := role.value) is None else np.array(value, dtype=float)


def _expression(name: str, role: Any) -> Any:
    if isinstance(role, cp.Constraint):
        return multiplier(role)
    if role is None or isinstance(role, cp.Expression):
        return role
    if isinstance(role, int | float):
        return cp.Constant(role) if role else None
    raise InputError(f"{name} must be a cvxpy expression or constraint, not {type(role).__name__}.")
