"""A formulation solved once by a `Solver`, with no change of variables or of scale."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError
from tikhonov.convex import Solver, StandardForm, Values, assign, hold, values_of
from tikhonov.formulations._core._attempts import Attempt
from tikhonov.formulations._core._coordinates import Coordinates
from tikhonov.formulations._core._readout import read_solution
from tikhonov.formulations._core._statement import Statement
from tikhonov.model import Instance, Solution, best_intercept, finite_array

NUMBERS = ("alpha", "c", "w", "b", "xi", "zeta")


class AsWritten(Coordinates):
    name = "as written"

    def __init__(self, statement: Statement) -> None:
        self.statement, self.problem, self._price = statement, statement.problem, None


def solve_as_written(statement: Statement, solver: Solver) -> Solution:
    if solver.is_function:
        return _from_function(statement, solver)
    hold(statement.problem, Values({}, {}))  # if it fails, nothing stale passes for its answer
    status, values = solver.solve(statement.problem)
    hold(statement.problem, values)
    with np.errstate(all="ignore"):  # a poor answer may lie outside the objective's domain
        solution = read_solution(AsWritten(statement), str(solver), status)
        b = statement.roles.b
        lacks_b = b is not None and statement.instance.intercept and b.value is None
        return _with_best_intercept(solution, statement) if lacks_b and solver.is_qp else solution


def _with_best_intercept(solution: Solution, statement: Statement) -> Solution:
    """In a dual, b is a multiplier, and a function need give none."""
    instance, f = statement.instance, solution.decision_values
    b = np.nan * solution.b
    if statement.is_as_built and isinstance(instance, Instance):
        b = float(best_intercept(instance, f))
    return replace(solution, b=b, decision_values=f if f is None else f + b)


def only_attempt(statement: Statement, solver: Solver) -> Attempt:
    """Nothing is known of how well it solves the problem, so a miss is never the problem's."""
    solution, problem = solve_as_written(statement, solver), statement.problem
    program = StandardForm(problem).program.fingerprint
    return Attempt(
        solution, AsWritten.name, program, values_of(problem), np.inf, False, np.inf, np.inf, np.inf
    )


def numbers_of(answer: Any) -> dict[str, Any]:
    """What a user's function returned, as keywords of `check_kkt`."""
    if isinstance(answer, Solution):
        return {name: getattr(answer, name) for name in NUMBERS}
    if not isinstance(answer, Mapping):
        answer = {"alpha": answer}
    if unknown := [key for key in answer if key not in NUMBERS]:
        raise InputError(f"the answer has the key {unknown[0]!r}, not one of {', '.join(NUMBERS)}.")
    return {name: answer.get(name) for name in NUMBERS}


def _from_function(statement: Statement, solver: Solver) -> Solution:
    if not statement.is_as_built:
        raise InputError(f"{solver} solves an instance's own problem, and this is another.")
    given = numbers_of(solver.answer(statement.instance))
    hold(statement.problem, Values({}, {}))
    for name in NUMBERS:
        role = getattr(statement.roles, name)
        if isinstance(role, cp.Variable) and given.get(name) is not None:
            if (value := finite_array(given[name], name)).size != role.size:
                raise InputError(f"{solver} gave {value.size} numbers for {name}, not {role.size}.")
            assign(role, value.reshape(role.shape))
    needed = {variable.name(): variable for variable in statement.problem.variables()}
    for name, part in (needed | {"b": statement.roles.b}).items():
        if part is not None and part.value is None:
            raise InputError(f"{solver} gave no {name}, which {statement.name} needs.")
    solution = read_solution(AsWritten(statement), str(solver), "optimal")
    return replace(solution, xi=given.get("xi"), zeta=given.get("zeta"))
