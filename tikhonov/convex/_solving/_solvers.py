"""The one place where a solver is called, with the settings at which each gives its best."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov._errors import InputError, SolverError
from tikhonov.convex._cvxpy import BACKEND
from tikhonov.convex._program import ConeProgram, Point
from tikhonov.convex._solving._clarabel import call_clarabel

DEFAULT_SOLVERS = ("CLARABEL", "ECOS", "OSQP")
CONIC_SOLVERS = ("ECOS", "ECOS_BB", "CVXOPT", "MOSEK")  # they take no quadratic objective

_work: ContextVar[dict[str, float]] = ContextVar("work")


class UnsupportedCone(SolverError):
    """The solver cannot take a problem of this kind."""


class NoOptimum(SolverError):
    """The solver found the problem infeasible or unbounded."""


def solver_name(name: object) -> str:
    """cvxpy's spelling of an installed solver."""
    if isinstance(name, str) and (name.upper() in DEFAULT_SOLVERS or name.upper() in _installed()):
        return name.upper()
    raise InputError(f"unknown solver {name!r}. Installed: {', '.join(_installed())}.")


def spelled(solver: object, options: dict[str, Any]) -> dict[str, Any]:
    """The options as this release spells them: before 1.0, OSQP's `polishing` was `polish`."""
    if solver == "OSQP" and "polishing" in options and _osqp_is_old():
        return {"polish" if key == "polishing" else key: value for key, value in options.items()}
    return options


@contextmanager
def counted_work() -> Iterator[dict[str, float]]:
    """The solves within it add up their "iterations" and their own "seconds", where known."""
    token = _work.set(work := dict[str, float]())
    try:
        yield work
    finally:
        _work.reset(token)


def count(what: str, amount: float | None) -> None:
    if amount is not None and (work := _work.get(None)) is not None:
        work[what] = work.get(what, 0) + amount


class Style(NamedTuple):
    """How to run a solver on a program whose solution is of size 1."""

    gap: float  # the relative duality gap at which to stop
    # Stop while the margins are strictly beyond 1. Under a loss written with no slack, a huge C
    # times a rounding error in a margin can exceed the whole optimum.
    interior: bool = False
    # Static regularization keeps Clarabel stable on degenerate problems, but hides curvature
    # that is smaller than itself.
    regularization: float = 1e-8
    # Refining each linear solve takes a quarter of the time, and most problems do not need it.
    careful: bool = True
    # Make the whole optimum 1, not each row's share. Exponential cones that end near their
    # boundary then stall later.
    whole_unit: bool = False
    is_scaled: bool = True  # already, so that the solver need not
    is_brief: bool = False  # an interior-point method that needs many steps has stalled


TIGHT = Style(gap=1e-13)  # about the best that binary64 allows
# With less regularization it stalls on a singular K.
FIRST = Style(gap=1e-12, regularization=1e-7, careful=False)
REFINING = Style(gap=1e-10)
UNSCALED = Style(gap=1e-10, is_scaled=False)


def other_styles(solver: str, has_cones: bool) -> list[Style]:
    if has_cones:
        # Asked for more than it can give, a solver may stall at a worse point than it has passed.
        return [TIGHT._replace(whole_unit=True), Style(gap=1e-10), Style(gap=1e-8)]
    interior = [Style(gap, interior=True) for gap in (1e-9, 1e-7)]
    if solver == "CLARABEL":
        return [*interior, TIGHT._replace(regularization=1e-12)]
    return interior if solver == "ECOS" else []


def settings(solver: str, style: Style) -> dict[str, Any]:
    gap = style.gap
    if solver == "CLARABEL":
        return {
            "tol_gap_abs": gap,
            "tol_gap_rel": gap,
            "tol_feas": gap,
            "max_iter": 50 if style.is_brief else 200,
            "max_step_fraction": 0.8 if style.interior else 0.99,  # do not overshoot the gap
            "equilibrate_enable": not style.is_scaled,
            "static_regularization_constant": style.regularization,
            "iterative_refinement_enable": style.careful,
            "iterative_refinement_reltol": 1e-15,
            "iterative_refinement_abstol": 1e-15,
            "direct_solve_method": "faer",  # supernodal, so quick on dense blocks
            "max_threads": 1,  # the same digits from run to run
        }
    if solver == "ECOS":
        return {"abstol": gap, "reltol": gap, "feastol": gap, "max_iters": 200}
    if solver == "OSQP":
        # A first-order method gains its digits from polishing and refinement, not from waiting.
        return {
            "eps_abs": 1e-7,
            "eps_rel": 1e-7,
            "eps_prim_inf": 1e-12,
            "eps_dual_inf": 1e-12,
            "max_iter": 10_000,
            "polishing": True,
            "polish_refine_iter": 10,
            "adaptive_rho_interval": 50,  # the default may go by the clock
        }
    if solver == "SCS":
        return {"eps_abs": 1e-8, "eps_rel": 1e-8, "max_iters": 10_000}
    if solver == "HIGHS":
        from highspy import HighsOptions

        # Its active-set method can cycle for ever. Older releases can stop it only by the clock.
        can_count = hasattr(HighsOptions, "qp_iteration_limit")
        return {"qp_iteration_limit": 100_000} if can_count else {"time_limit": 60.0}
    return {}


def solve(program: ConeProgram, solver: str, style: Style) -> tuple[str, Point | None]:
    """The solver's word for the outcome, and its answer if it has a usable one."""
    point: Point | None
    if solver == "CLARABEL" and not style.interior:
        status, point, _, steps = call_clarabel(program, settings(solver, style))
        count("iterations", steps)
    else:
        status, point = _through_cvxpy(program, solver, style)
    usable = point is not None and all(np.abs(part).max(initial=0) < 1e100 for part in point)
    return status, point if usable and status not in cp.settings.INF_OR_UNB else None


def _through_cvxpy(program: ConeProgram, solver: str, style: Style) -> tuple[str, Point | None]:
    P, A, b, cones = program.P, program.A, program.b, program.cones
    x = cp.Variable(len(program.q))
    objective, curved = program.q @ x, np.flatnonzero(P.diagonal() > 0)
    if (style.interior or solver in CONIC_SOLVERS) and 0 < len(curved) == P.count_nonzero():
        # For a solver that knows only cones, cvxpy would factor P and drop its small pivots.
        objective += cp.sum_squares(cp.multiply(np.sqrt(P.diagonal()[curved] / 2), x[curved]))
    elif P.nnz:
        objective += cp.quad_form(x, P, assume_PSD=True) / 2

    rows, s = [], None
    if cones.zero:
        rows.append(A[: cones.zero] @ x == b[: cones.zero])
    if cones.nonneg:
        rows.append(A[cones.zero : cones.linear] @ x <= b[cones.zero : cones.linear])
    if not program.is_quadratic_program:
        s = cp.Variable(len(b) - cones.linear)
        rows.append(A[cones.linear :] @ x + s == b[cones.linear :])
    problem = cp.Problem(cp.Minimize(objective), [*rows, *cones.constraints(s)])

    options = spelled(solver, settings(solver, style))
    if solver == "CLARABEL":  # its start for cone programs stays feasible
        options["use_quad_obj"] = False
    # Accuracy is measured afterwards, so "may be inaccurate" is noise. OSQP prints unasked.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        try:
            problem.solve(solver=solver, warm_start=False, canon_backend=BACKEND, **options)
        except cp.SolverError as error:
            if problem.compilation_time is None:
                raise UnsupportedCone(f"{solver} cannot take this problem: {error}") from error
            return "solver error", None
        except (ValueError, ArithmeticError) as error:
            return f"solver error ({error})", None
    count("iterations", problem.solver_stats.num_iters)
    if x.value is None or any(row.dual_value is None for row in rows):
        return str(problem.status), None
    z = np.concatenate([np.zeros(0), *(np.ravel(row.dual_value) for row in rows)])
    return str(problem.status), Point(np.array(x.value), z)


@cache
def _osqp_is_old() -> bool:
    return metadata.version("osqp").startswith("0.")


@cache
def _installed() -> tuple[str, ...]:
    return tuple(cp.installed_solvers())
