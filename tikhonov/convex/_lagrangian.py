"""Constraints in one form, g(x) in a cone, so that L = f − Σ ⟨λ, g⟩ with λ in the dual cone."""

from typing import Any, Literal

import cvxpy as cp

from tikhonov.convex._atoms import EQUATIONS, INEQUALITIES, kind, require_known

Kind = Literal["equation", "inequality", "cone"]


def kind_of(constraint: cp.Constraint) -> Kind:
    require_known(constraint)
    if kind(constraint) in EQUATIONS:
        return "equation"
    return "inequality" if kind(constraint) in INEQUALITIES else "cone"


def parts_of(constraint: cp.Constraint) -> list[Any]:
    """g, with a part for each of the constraint's multipliers, in cvxpy's signs."""
    if kind_of(constraint) == "cone" or kind(constraint) == "nonneg":
        return list(constraint.args)
    return [-constraint.expr]


def minimised(problem: cp.Problem) -> Any:
    """f. cvxpy's multipliers of a maximum are those of the minimum of its negative."""
    objective = problem.objective
    return objective.expr if isinstance(objective, cp.Minimize) else -objective.expr
