"""A cvxpy problem, with the derivation's names and roles for its parts."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError, SolverError
from tikhonov.convex import (
    DEFAULT_SOLVERS,
    Names,
    Solver,
    best_of,
    hold,
    leaves,
    multipliers,
    record,
    solvers_named,
    substituted,
)
from tikhonov.formulations._core._as_written import solve_as_written
from tikhonov.formulations._core._attempts import Attempt, attempts
from tikhonov.formulations._core._coordinates import Coordinates, coordinates
from tikhonov.formulations._core._pieces import row_weights
from tikhonov.formulations._core._roles import Roles
from tikhonov.formulations._core._statement import Statement
from tikhonov.model import BaseInstance, Solution

UNKNOWN_F = "f is unknown in {}: say what it is with declare(c=…, b=…)."
WEIGHTED = ",  with each row weighted by wᵢ"


class Formulation:
    """A cvxpy problem over an instance, with names for its parts.

    Parameters
    ----------
    name, formula : str
        What reports call it, and the problem as text.
    instance : Instance or MulticlassInstance
    objective : cvxpy.Minimize or cvxpy.Maximize
    constraints : dict
        cvxpy constraints by name.

    Attributes
    ----------
    problem : cvxpy.Problem
        The formula as written: inspect it, extend it, or solve it yourself.
    variables, constraints, parameters : dict
        By name.
    f : cvxpy.Expression
        f(xᵢ) + b on the training rows.
    """

    def __init__(
        self,
        name: str,
        formula: str,
        instance: BaseInstance,
        objective: cp.Minimize | cp.Maximize,
        constraints: dict[str, cp.Constraint],
    ) -> None:
        self.name, self.formula = name, formula
        self.constraints = constraints
        self.problem = cp.Problem(objective, list(constraints.values()))
        self.roles = Roles()
        self.symbols: dict[str, tuple[Any, str]] = {}  # for `derive`: arrays, and what they are
        self._as_built = self._as_declared = self.problem
        self._instance, self._parameter_value = instance, None

    def declare(self, **roles: Any) -> Self:
        """Say what parts of the problem mean: C or lam; weights; w or c, and b; alpha, xi and zeta.

        Each is a cvxpy expression, or a constraint, which stands for its multiplier.
        """
        self._instance, self.roles = self.instance, self.roles.with_(**roles)
        self._parameter_value = None if self._parameter is None else self._parameter.value
        if roles.keys() & {"w", "c"}:
            self.roles = self.roles.with_(**{"w": None, "c": None} | roles)
        if roles.keys() & {"w", "c", "b", "alpha"}:
            self._as_declared = self.problem
        return self

    @property
    def variables(self) -> dict[str, Any]:
        """By name. A variable that was added later does not displace one of the same name."""
        present = self.problem.variables()
        built = set(map(id, self._as_built.variables()))
        named = {variable.name(): variable for variable in present}
        return named | {v.name(): v for v in present if id(v) in built}

    @property
    def parameters(self) -> dict[str, Any]:
        """C or, in the λ-form, lam. Set its value and solve again."""
        return {parameter.name(): parameter for parameter in self.problem.parameters()}

    @property
    def instance(self) -> BaseInstance:
        """The instance, at the C that the problem has now."""
        parameter = self._parameter
        if parameter is not None and parameter.value not in (self._parameter_value, None):
            value = self._parameter_value = parameter.value
            C = value if parameter is self.roles.C else 1 / (2 * value * self._instance.n)
            self._instance = self._instance.with_C(float(C))
        return self._instance

    @property
    def f(self) -> Any:
        """f(xᵢ) + b on the training rows, as a cvxpy expression."""
        roles, c = self.roles, self.statement.coefficients
        if roles.values is not None:
            values = roles.values
        elif roles.w is not None:
            values = self.instance.Phi @ roles.w
        elif c is not None:
            values = self.instance.K @ c
        else:
            raise InputError(UNKNOWN_F.format(self.name))
        return values if roles.b is None else values + roles.b

    def f_at(self, X: Any) -> Any:
        """f(x) + b at each row x of X, as a cvxpy expression."""
        roles, c, instance = self.roles, self.statement.coefficients, self.instance
        X = instance.check_points(X)
        if roles.w is not None:
            values = instance.features_at(X) @ roles.w
        elif c is not None:
            values = instance.kernel_values(X, np.arange(instance.n)) @ c
        else:
            raise InputError(UNKNOWN_F.format(self.name))
        return values if roles.b is None else values + roles.b

    @property
    def to_C_form(self) -> float:
        """The factor that takes this problem's objective to the C-form."""
        return self.statement.to_C_form

    @property
    def statement(self) -> Statement:
        is_as_built = self.problem is self._as_built
        return Statement(self.name, self.instance, self.problem, self.roles, is_as_built)

    def set_C(self, C: float) -> None:
        """Change C, or λ = 1/(2Cn), without rebuilding."""
        if self._parameter is None:
            raise InputError(f"{self.name} has no parameter C or lam. Build it again.")
        self._instance = self._instance.with_C(C)
        value = self._instance.C if self._parameter is self.roles.C else self._instance.lam
        self._parameter.value = self._parameter_value = value  # type: ignore[assignment]

    def set_weights(self, weights: Any) -> None:
        """Change the rows' weights. The variables stay, and so does all that was added."""
        if not self.statement.has(self.roles.weights):
            raise InputError(f"{self.name} declares no weights that could change. Build it again.")
        before, self._instance = self.instance, self.instance.with_weights(weights)
        if (before.weights == 1).all():
            self.formula = self.formula.removesuffix(WEIGHTED) + WEIGHTED
        old, pairs = self.problem, [(self.roles.weights, row_weights(self._instance))]
        new = {id(c): substituted(c, pairs) for c in old.constraints}
        self.problem = cp.Problem(substituted(old.objective, pairs), list(new.values()))
        for c in (c for c in old.constraints if new[id(c)] is not c):
            pairs += zip(multipliers(c), multipliers(new[id(c)]), strict=True)
        self.constraints |= {name: new.get(id(c), c) for name, c in self.constraints.items()}
        declared = {name: role for name, role in vars(self.roles).items() if role is not None}
        self.roles = Roles(**{name: substituted(role, pairs) for name, role in declared.items()})
        if self._as_built is old:
            self._as_built = self.problem
        if self._as_declared is old:
            self._as_declared = self.problem

    def add_constraint(self, constraint: cp.Constraint, name: str | None = None) -> None:
        """Add a cvxpy constraint to `problem` and to `constraints`."""
        if not isinstance(constraint, cp.Constraint):
            raise InputError(f"expected a cvxpy constraint, not {type(constraint).__name__}.")
        if name is None:
            names = (f"added {k}" for k in range(len(self.constraints), 2**62))
            name = next(name for name in names if name not in self.constraints)
        if name in self.constraints:
            raise InputError(f"there is a constraint named {name!r} already.")
        self._change(self.problem.objective, [*self.problem.constraints, constraint])
        self.constraints[name] = constraint

    def remove_constraint(self, name: str) -> None:
        """Take a constraint out of `problem` and `constraints`."""
        if name not in self.constraints:
            names = ", ".join(map(repr, self.constraints)) or "none"
            raise InputError(f"{self.name} has no constraint {name!r}. It has {names}.")
        gone = self.constraints.pop(name)
        self._change(self.problem.objective, [c for c in self.problem.constraints if c is not gone])

    def add_term(self, expression: cp.Expression) -> None:
        """Add a scalar to the objective, as it is written and in the problem's own units."""
        if not isinstance(expression, cp.Expression) or not expression.is_scalar():
            raise InputError("a term must be a scalar cvxpy expression, such as cp.sum(...).")
        objective = type(self.problem.objective)(self.problem.objective.expr + expression)
        self._change(objective, self.problem.constraints)

    def coordinates(self) -> Iterator[Coordinates]:
        """The variables in which to solve it, its own first."""
        return coordinates(self.statement)

    def solve(self, solver: Any = None) -> Solution:
        """Solve it. Afterwards `variables` and `constraints` hold the answer, in its own units.

        Parameters
        ----------
        solver : str or Solver, optional
            A name gets our best effort, and a Solver one solve of the problem as written. By
            default Clarabel, ECOS and OSQP are tried until one is accurate.

        Returns
        -------
        Solution
            In the C-form. It is not judged.
        """
        if not self.problem.is_dcp() or self.problem.is_mixed_integer():
            raise InputError(f"{self.name} is no longer convex by cvxpy's rules (DCP).")
        if unset := [name for name, p in self.parameters.items() if p.value is None]:
            raise InputError(f"the parameter {unset[0]} has no value.")
        named: list[Any] = [*DEFAULT_SOLVERS] if solver is None else solvers_named(solver)
        if solver is not None and len(named) > 1:
            raise InputError("solve takes one solver. tikhonov.verify compares several.")
        if isinstance(named[0], Solver):
            solution = solve_as_written(self.statement, named[0])
            doubt = f"its status is {solution.status}" if solution.status != "optimal" else ""
        else:
            solution = (best := self._best_attempt(tuple(named))).solution
            doubt = "" if best.is_acceptable else f"its relative residual is {best.error:.1g}"
        if doubt:
            warnings.warn(
                f"{solution.solver}'s answer to {self.name} may be inaccurate: {doubt}. "
                "tikhonov.verify says how good it is.",
                RuntimeWarning,
                stacklevel=2,
            )
        record(self.problem, solution.status, solution.objective / self.to_C_form)
        if self._knows_f():
            return solution
        return replace(solution, c=None, w=None, decision_values=None)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"<{self.name}: {self.formula}>"

    @property
    def _parameter(self) -> Any:
        return self.roles.lam if self.roles.C is None else self.roles.C

    def _change(self, objective: Any, constraints: list[Any]) -> None:
        problem = cp.Problem(objective, constraints)
        variables = set(map(id, self.problem.variables()))
        duals = {id(leaf) for leaf in leaves(self.problem)} - variables
        if duals & set(map(id, problem.variables())):
            raise InputError(
                f"in {self.name}, b is a multiplier, so f + b can be read but not constrained. "
                "Extend a primal instead."
            )
        self.problem = problem

    def _best_attempt(self, solvers: tuple[str, ...]) -> Attempt:
        """The variables and constraints are left holding it."""

        def in_all_coordinates(solver: str) -> Iterator[Attempt]:
            """Attempts in each choice of variables. Only the last one's failure is raised."""
            for variables in self.coordinates():
                with suppress(*[SolverError] if variables.has_fallback else []):
                    yield from attempts(variables, solver)

        best = best_of(
            map(in_all_coordinates, solvers),
            rank=lambda attempt: attempt.rank,
            is_enough=lambda attempt: attempt.is_accurate,
            is_acceptable=lambda attempt: attempt.is_acceptable,
        )
        hold(self.problem, best.values)
        return best

    def _knows_f(self) -> bool:
        """Whether the declared f still holds: its node is in the problem, or no variable is new."""
        statement, roles, before = self.statement, self.roles, self._as_declared
        anchor = roles.norm if statement.is_dual else roles.values
        has_new_variables = set(map(id, self.problem.variables())) - set(map(id, leaves(before)))
        has_new_constraints = set(map(id, self.problem.constraints)) - set(
            map(id, before.constraints)
        )
        if roles.b is not None and statement.value(roles.b) is None and has_new_constraints:
            return False  # one of them may be what gave b
        if statement.has(anchor) or self.problem is before:
            return True
        if statement.is_dual and not has_new_variables:
            warnings.warn(
                f"the objective of {self.name} was replaced; f is taken to be Σ αⱼyⱼ K(·, xⱼ) "
                "still. Say what it is with declare(c=…).",
                RuntimeWarning,
                stacklevel=3,
            )
        return not has_new_variables


def named_problem(problem: Any, names: Mapping[str, Any] | None = None) -> tuple[cp.Problem, Names]:
    """The cvxpy problem, and what its parts are called."""
    if isinstance(problem, Formulation):
        present = set(map(id, problem.problem.constraints))
        own = {name: c for name, c in problem.constraints.items() if id(c) in present}
        problem, names = problem.problem, own | dict(Names(problem.problem, names).given)
    if not isinstance(problem, cp.Problem):
        raise InputError(
            f"expected a cvxpy problem or a Formulation, not {type(problem).__name__}."
        )
    return problem, Names(problem, names)
