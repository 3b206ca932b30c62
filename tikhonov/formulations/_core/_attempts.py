"""Successive answers of one solver to one formulation, and which of them is good enough."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex import (
    ACCURATE,
    EXHAUSTED,
    FAR,
    Answer,
    Search,
    StandardForm,
    Values,
    values_of,
)
from tikhonov.formulations._core._coordinates import Coordinates
from tikhonov.formulations._core._readout import read_solution
from tikhonov.model import UNIT_ROUNDOFF, Enclosure, Function, Solution, Terms

# A value this close, from residuals this small, is no reason to try another solver.
ACCEPTABLE_VALUE, ACCEPTABLE_RESIDUAL = 1e-7, 1e-4


class Attempt(NamedTuple):
    """An answer, and how well it solves its own problem. This ranks answers; it judges none."""

    solution: Solution
    variables: str  # in which it was solved
    program: tuple[int, ...]  # the fingerprint of what the solver was given
    values: Values  # of the problem's variables and multipliers
    doubt: float  # in the value, relatively, by the residuals of the problem's own KKT conditions
    is_sound: bool  # its residuals are small in the units in which it was solved
    residual: float
    value_error: float  # between the problem's own objective and the solver's
    f_error: float  # where the loss dwarfs ‖f‖², a small residual leaves f this much room

    @property
    def is_accurate(self) -> bool:
        """Functions agree only to the square root of the gap."""
        return max(self.residual, self.value_error, self.f_error**2) <= ACCURATE

    @property
    def is_acceptable(self) -> bool:
        return self.value_error <= ACCEPTABLE_VALUE and self.residual <= ACCEPTABLE_RESIDUAL

    @property
    def error(self) -> float:
        return max(self.residual, self.value_error)

    @property
    def rank(self) -> tuple[int, float]:
        """At an optimum of zero no relative error is small, so the absolute one decides."""
        if self.is_acceptable:
            return 0, self.residual
        if self.error <= FAR:
            return 1, self.error
        return (2, self.error * abs(self.solution.objective)) if self.is_sound else (3, self.error)


def attempts(coordinates: Coordinates, solver: str, size: float = 0.0) -> Iterator[Attempt]:
    """While one is current, the formulation's variables and constraints hold it.

    `size` is roughly the optimum's, if that is known. It chooses the first units, and no more.
    """
    statement = coordinates.statement
    terms = Terms.of(statement.instance)
    size = (size or abs(terms.objective(terms.offset, 0.0)) or 1.0) / statement.to_C_form
    standard = StandardForm(coordinates.problem)
    search = Search(standard, solver, size, statement.instance.n, brief=coordinates.has_fallback)
    try:
        for answer in search:
            with np.errstate(all="ignore"):  # a poor answer may lie outside the objective's domain
                coordinates.hold(answer.values)
                solution = read_solution(coordinates, solver, answer.status)
                errors = _errors(coordinates, answer, solution)
            values = values_of(statement.problem)
            program = standard.program.fingerprint
            doubt = answer.doubt / abs(answer.value) if answer.value else np.inf
            yield Attempt(
                solution, coordinates.name, program, values, doubt, answer.is_sound, *errors
            )
            if coordinates.has_fallback and errors[1] * UNIT_ROUNDOFF > ACCURATE * answer.error:
                return  # the value would be off even if the residuals were all rounding
    except SolverError as error:
        message = f"{solver} gave no answer to {statement.name}: {error}."
        raise type(error)(message, error.status) from error


def _errors(coordinates: Coordinates, answer: Answer, solution: Solution) -> list[float]:
    statement, residual, f_error = coordinates.statement, answer.residual, 0.0
    if residual > EXHAUSTED:
        f_error = 0.0 if statement.is_dual else residual / answer.curvature
        residual = max(residual, coordinates.drift())
    difference = abs(solution.objective / statement.to_C_form - answer.value)
    value_error = difference / abs(answer.value) if answer.value else difference
    if coordinates.has_fallback:
        # Where K is ill conditioned, small residuals in c or α do not make f accurate.
        residual = max(residual, _relative_gap(coordinates, solution))
    return [np.inf if np.isnan(error) else error for error in (residual, value_error, f_error)]


def _relative_gap(coordinates: Coordinates, solution: Solution) -> float:
    """Of the derivation's problem. For any other it is unknown, and the fallback has its turn."""
    statement, c = coordinates.statement, coordinates.dual_coefficients()
    if not statement.is_as_built or c is None:
        return ACCEPTABLE_RESIDUAL
    instance, terms = statement.instance, Terms.of(statement.instance)
    alpha = instance.coefficients(c) if solution.alpha is None else solution.alpha
    shares = terms.shares(alpha, Enclosure.of(terms.argument(solution.decision_values)))
    distance = Function(instance, solution.c, solution.w).distance(Function(instance, c))
    return float(terms.gap(shares, distance).lower / abs(np.float64(solution.objective)))
