"""One solve of a problem as it is written, with exactly the user's options."""

import copy
import inspect
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError, SolverError
from tikhonov.convex._cvxpy import CvxpySolver
from tikhonov.convex._program import Point
from tikhonov.convex._solving._best import best_of
from tikhonov.convex._solving._qp_function import QP
from tikhonov.convex._solving._search import ACCURATE, Search
from tikhonov.convex._solving._solvers import (
    DEFAULT_SOLVERS,
    NoOptimum,
    UnsupportedCone,
    count,
    solver_name,
    spelled,
)
from tikhonov.convex._standard_form import StandardForm
from tikhonov.convex._values import Values, detached, values_of
from tikhonov.model import BaseInstance

FOR_A_QP = (
    "A function of (P, q, G, h, A, b) is given as tk.Solver.qp(function), or on the command line "
    "as qp:module:function."
)


class Solver:
    """One solve of the problem as written, with exactly these options and no help from us.

    Parameters
    ----------
    solver : str, cvxpy solver or callable
        A function takes an instance, and returns α, a dict of `check_kkt`'s keywords or a Solution.
        For a function of a quadratic program's arrays, use `Solver.qp`.
    **options
        For the solver; a function takes them as keywords. An unknown one is an InputError.

    Examples
    --------
    >>> instance = tk.Instance([[3], [1], [0.25], [-2], [0.5]], [1, 1, 1, -1, -1], "linear", C=8)
    >>> solution = dual(instance).solve(tk.Solver("OSQP", max_iter=200))
    >>> round(solution.objective, 3)
    18.5
    """

    solver: Any
    options: dict[str, Any]

    is_qp = False  # a function of a quadratic program's arrays

    def __init__(self, solver: Any, /, **options: Any) -> None:
        if isinstance(solver, Solver):
            self.is_qp = solver.is_qp
            solver, options = solver.solver, solver.options | options
        if isinstance(solver, type) and issubclass(solver, CvxpySolver):
            solver = solver()
        is_callable = callable(solver) and not isinstance(solver, CvxpySolver)
        self.is_function = is_callable and not self.is_qp  # of an instance
        if is_callable:
            named = getattr(solver, "func", solver)  # of a functools.partial
            self.name: str = getattr(named, "__name__", type(named).__name__)
        elif self.is_qp:
            raise InputError(f"Solver.qp takes a function of (P, q, G, h, A, b), not {solver!r}.")
        elif isinstance(solver, CvxpySolver):
            self.name = str(solver.name())
        else:
            self.name = solver = solver_name(solver)
        self.solver, self.options = solver, options
        self._check_function() if is_callable else self._check_options()

    @classmethod
    def qp(cls, function: Callable[..., Any], /, **options: Any) -> "Solver":
        """A solver of min ½ xᵀPx + qᵀx subject to Gx ≤ h and Ax = b.

        Parameters
        ----------
        function : callable
            Called as ``function(P, q, G, h, A, b, **options)`` with dense arrays, and with None for
            a pair that is absent. It returns x; or an object or a dict with ``x`` and the
            multipliers ``z`` and ``y``; or None to say that there is no optimum.
        **options
            For the function.
        """
        solver = cls.__new__(cls)
        solver.is_qp = True
        cls.__init__(solver, function, **options)
        return solver

    @classmethod
    def of(cls, solver: "str | Solver") -> "Solver":
        """For a name, the plain solve at the solver's defaults."""
        return solver if isinstance(solver, Solver) else cls(solver)

    def solve(self, problem: cp.Problem) -> tuple[str, Values]:
        """The solver's word and its answer to a cvxpy problem, which is left as it is."""
        if self.is_function:
            raise InputError(f"{self} is a function of an instance, and solves no cvxpy problem.")
        if self.is_qp:
            return cp.OPTIMAL, self._solve_as_qp(problem)
        fresh = detached(problem)
        try:
            self._call(fresh, self.options)
        except (Exception, SystemExit) as error:
            if isinstance(error, cp.SolverError) and fresh.compilation_time is None:
                raise UnsupportedCone(f"{self} cannot take this problem: {error}") from error
            raise failure(SolverError, self, cp.SOLVER_ERROR, error) from error
        count("iterations", fresh.solver_stats.num_iters)
        if fresh.status in cp.settings.INF_OR_UNB:
            raise failure(NoOptimum, self, fresh.status)
        values = values_of(fresh)
        if len(values.variables) < len(fresh.variables()):
            raise failure(SolverError, self, fresh.status)
        return str(fresh.status), values

    def answer(self, instance: BaseInstance) -> Any:
        """What a function returns for the instance."""
        try:
            return self.solver(instance, **self.options)
        except (Exception, SystemExit) as error:
            raise failure(SolverError, self, cp.SOLVER_ERROR, error) from error

    def _solve_as_qp(self, problem: cp.Problem) -> Values:
        standard = StandardForm(problem)
        try:
            qp = QP.of(standard.program)
        except UnsupportedCone as error:
            raise UnsupportedCone(f"{self} cannot take this problem: {error}.") from None
        arguments, start = qp.arguments(), time.monotonic()
        try:
            with warnings.catch_warnings(action="ignore"):  # such as that the arrays are dense
                returned = self.solver(*arguments, **self.options)
        except (Exception, SystemExit) as error:
            raise failure(SolverError, self, cp.SOLVER_ERROR, error) from error
        finally:
            count("seconds", time.monotonic() - start)
        try:
            answer = qp.answer(returned)
        except InputError as error:
            raise SolverError(f"{self} gave no usable answer: {error}", cp.SOLVER_ERROR) from error
        if answer is None:
            status = cp.settings.INFEASIBLE_OR_UNBOUNDED
            raise NoOptimum(f"{self} said that there is no optimum.", status)
        # A multiplier that was not given is NaN, and so are those that cvxpy makes of it.
        given = (answer.y, len(qp.b)), (answer.z, len(qp.h))
        z = np.concatenate(
            [np.full(size, np.nan) if part is None else part for part, size in given]
        )
        variables, multipliers = standard.map_back(Point(answer.x, z))[1]
        known = {k: parts for k, parts in multipliers.items() if not np.isnan(parts[0]).any()}
        return Values(variables, known)

    @property
    def settings(self) -> str:
        return ", ".join(f"{key}={value!r}" for key, value in sorted(self.options.items()))

    def __str__(self) -> str:
        is_bare = not self.options and not isinstance(self.solver, str)
        return self.name if is_bare else f"{self.name}({self.settings})"

    def __repr__(self) -> str:
        solver = repr(self.name) if isinstance(self.solver, str) else self.name
        return f"Solver{'.qp' * self.is_qp}({', '.join(filter(None, (solver, self.settings)))})"

    def _call(self, problem: cp.Problem, options: dict[str, Any]) -> None:
        with warnings.catch_warnings(action="ignore"):  # the status says what cvxpy would warn of
            problem.solve(solver=self.solver, **copy.deepcopy(spelled(self.solver, options)))

    def _check_function(self) -> None:
        given = list(QP._fields) if self.is_qp else ["instance"]
        try:
            with suppress(ValueError):  # a compiled function may have no signature
                inspect.signature(self.solver).bind(*given, **self.options)
        except TypeError as error:
            arguments = ", ".join([*given, *(f"{key}=…" for key in self.options)])
            advice = "" if self.is_qp else f" {FOR_A_QP}"
            raise InputError(f"cannot call {self.name}({arguments}): {error}.{advice}") from None

    def _check_options(self) -> None:
        """On a problem of one variable, since cvxpy hands options on without knowing them."""
        if not self.options or self._objection({}):
            return
        if objection := self._objection(self.options):
            raise InputError(f"{self.name} does not take {self.settings}: {objection}")
        if not self._objection({"no_such_option": 1}):
            warnings.warn(
                f"{self.name} ignores options that it does not know, so check the spelling of "
                f"{', '.join(self.options)}.",
                stacklevel=3,
            )

    def _objection(self, options: dict[str, Any]) -> str:
        x = cp.Variable(2)
        try:
            self._call(cp.Problem(cp.Minimize(cp.sum(x)), [x >= 1]), options)
        except Exception as error:
            cause = error.args[0] if isinstance(error, cp.SolverError) and error.args else error
            # cvxpy's own sentence says that the solver ran and failed, as it may on any options.
            return "" if isinstance(cause, str) else _summary(cause)
        return ""


def answer_of(problem: cp.Problem, solver: "str | Solver") -> tuple[str, Values]:
    """As `Solver.solve`; for a name, our best effort with it."""
    if isinstance(solver, Solver):
        return solver.solve(problem)
    terms = sum(variable.size for variable in problem.variables())
    best = best_of(
        [Search(StandardForm(problem), solver, terms=terms)],
        rank=lambda answer: answer.residual,
        is_enough=lambda answer: answer.residual <= ACCURATE,
        is_acceptable=lambda _: True,
    )
    return best.status, best.values


def failure(kind: type[SolverError], solver: Solver, status: str, cause: Any = None) -> SolverError:
    outcome = f"raised {_summary(cause)}" if cause else f"ended with {status}."
    return kind(f"{solver} {outcome}", status)


def _summary(error: BaseException) -> str:
    first_line = str(error).partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {first_line}."


def solvers_named(given: Any) -> list[str | Solver]:
    """Each solver once: a name as cvxpy spells it, or a Solver. "all" is the default ones."""
    found: dict[str, str | Solver] = {}
    for solver in _each(given):
        other = found.setdefault(str(solver), solver)
        if getattr(other, "solver", other) != getattr(solver, "solver", solver):
            raise InputError(
                f'two solvers are called {solver}. Name them, as in {{"new": solver}}.'
            )
    if not found:
        raise InputError("the list of solvers is empty. Pass None for the default ones.")
    return list(found.values())


def _each(given: Any) -> list[str | Solver]:
    if isinstance(given, str):
        return [*DEFAULT_SOLVERS] if given.lower() == "all" else [solver_name(given)]
    if isinstance(given, Mapping):
        return [_entry(name, value) for name, value in given.items()]
    if isinstance(given, Iterable) and not isinstance(given, bytes):
        return [solver for part in given for solver in _each(part)]
    return [given if isinstance(given, Solver) else Solver(given)]


def _entry(name: Any, value: Any) -> Solver:
    """{"OSQP": options}, or {"a name": solver}."""
    if isinstance(value, Mapping):
        return Solver(name, **{str(key): setting for key, setting in value.items()})
    if not isinstance(value, Solver | CvxpySolver) and not callable(value):
        raise InputError(f"the options of {name} must be a dict, not {value!r}.")
    solver = copy.copy(value) if isinstance(value, Solver) else Solver(value)
    solver.name = str(name)
    return solver
