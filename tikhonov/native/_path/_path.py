"""The regularization path: the solution as a function of C."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from tikhonov._errors import InputError
from tikhonov._limits import MAX_EXACT_PATH_ROWS, MAX_PATH_GRID
from tikhonov.model import (
    Array,
    Indices,
    Instance,
    Progress,
    Solution,
    Terms,
    atoms,
    checked,
    silent,
)
from tikhonov.native._fit import prefixed, quiet_fit, solution_at, strict_json
from tikhonov.native._path._exact import RTOL_FRACTION, Breakpoint, Pieces

# Without `Cs`, a grid is these multiples of the instance's C: two a decade, three decades each way.
DEFAULT_GRID = np.logspace(-3, 3, 13)


@dataclass(frozen=True, eq=False)
class Path:
    """The solutions of one instance at every C. `at(C)` gives one.

    `objectives`, `gaps` and `support_sizes` are measured at `Cs`, which are the breakpoints of an
    exact path and otherwise the grid. A breakpoint's gap also covers the middle of the piece
    before it.
    """

    instance: Instance = field(repr=False)
    exact: bool
    status: str  # "optimal", or where accuracy was lost
    reach: float  # the breakpoints are complete up to this C: ∞ for a whole path, 0 for a grid
    Cs: Array = field(repr=False)
    objectives: Array = field(repr=False)
    gaps: Array = field(repr=False)
    support_sizes: Indices = field(repr=False)
    _solve: Callable[[float], Solution] = field(repr=False)

    @property
    def breakpoints(self) -> Array:
        """The C at which α has a kink, in increasing order. A grid knows of none."""
        return self.Cs if self.exact else self.Cs[:0]

    def at(self, C: float) -> Solution:
        """The solution at any C > 0. Its `gap` is measured there, and its `status` judges that."""
        return self._solve(checked.positive(C, "C"))

    def to_dict(self) -> dict[str, Any]:
        """The path as strict JSON values; `reach` is None for a whole path."""
        columns = (self.Cs, self.objectives, self.gaps, self.support_sizes)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return {
            "format": 1,
            "instance": self.instance.describe(),
            "exact": self.exact,
            "status": self.status,
            "reach": None if math.isinf(self.reach) else self.reach,
            "breakpoints": self.breakpoints.tolist(),
            "points": [strict_json(Breakpoint(*row)._asdict()) for row in rows],
        }


def point(solution: Solution) -> dict[str, Any]:
    """A solution as one of the "points" of `Path.to_dict`."""
    return strict_json(_row(solution)._asdict())


def path(
    instance: Instance, Cs: Any = None, *, rtol: float = 1e-6, progress: Progress = silent
) -> Path:
    """The solution for every C.

    Under a piecewise-linear loss it is followed exactly. Otherwise `fit` solves each C of a grid.

    Parameters
    ----------
    instance : Instance
    Cs : array, optional
        Solve on this grid.
    rtol : float
        A solution is "optimal" if its relative duality gap is at most this.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Path
        ``at(C)`` is a Solution, and ``breakpoints`` are the C at which α has a kink.
    """
    if not isinstance(instance, Instance):
        raise InputError(
            f"path takes a tk.Instance, of two classes or of real targets, not {instance!r}."
        )
    if checked.positive(rtol, "rtol") >= 1:
        raise InputError(f"rtol must be less than 1, not {rtol:g}.")
    if Cs is not None:
        return _grid_path(instance, checked_grid(Cs, "Cs"), rtol, progress)
    if instance.n > MAX_EXACT_PATH_ROWS or not instance.loss.is_piecewise_linear:
        return _grid_path(instance, instance.C * DEFAULT_GRID, rtol, progress)
    return _exact_path(instance, rtol, progress)


def _exact_path(instance: Instance, rtol: float, progress: Progress) -> Path:
    pieces = Pieces(instance)
    rows, reach = pieces.trace(rtol, progress)
    status = _status(rows, rtol)
    if status == "optimal" and reach < instance.C:
        status = f"binary64 cannot follow the path beyond C = {reach:.3g}. Standardize the data."
    elif status == "optimal":
        status = _interpolated(pieces, rtol, instance.C).status
    return Path(instance, True, status, reach, *_columns(rows), partial(_on_pieces, pieces, rtol))


def _on_pieces(pieces: Pieces, rtol: float, C: float) -> Solution:
    """From the path; where that ends or is inaccurate, from `fit` if it does better."""
    instance = pieces.instance.with_C(C)
    if pieces.corners[-1].C < C:
        return _fitted(instance, None, rtol)
    solution = _interpolated(pieces, rtol, C)
    if solution.status == "optimal":
        return solution
    return min(solution, _fitted(instance, solution, rtol), key=lambda s: _row(s).gap)


def _interpolated(pieces: Pieces, rtol: float, C: float) -> Solution:
    instance, found = pieces.instance.with_C(C), pieces.at(C)
    status = "optimal"
    if not found.gap <= rtol:
        status = (
            f"rounding leaves a relative gap of {found.gap:.1e} at C = {C:.3g}, "
            f"more than rtol = {rtol:g}. Standardize the data, or use a smaller C."
        )
    s, loss = solution_at(instance, found, status), instance.loss
    xi = loss.value(Terms.of(instance).argument(s.decision_values), atoms)
    width = float(loss.slopes[1] - loss.slopes[0])
    zeta = None if loss.regression else width * instance.costs - np.abs(s.c)
    return dataclasses.replace(s, solver="path", xi=xi, zeta=zeta)


def _grid_path(instance: Instance, Cs: Array, rtol: float, progress: Progress) -> Path:
    instances = [instance.with_C(C) for C in Cs]  # refuses a C out of range before any work
    solutions: list[Solution] = []
    for step, problem in enumerate(instances, 1):
        heading = f"path: C = {problem.C:.3g} ({step} of {len(Cs)})"
        progress(heading)
        before = solutions[-1] if solutions else None
        solutions.append(_fitted(problem, before, rtol, prefixed(f"{heading}: ", progress)))
    rows, solve = [_row(s) for s in solutions], partial(_on_grid, solutions, rtol)
    return Path(instance, False, _status(rows, rtol), 0.0, *_columns(rows), solve)


def _on_grid(solutions: list[Solution], rtol: float, C: float) -> Solution:
    near = min(solutions, key=lambda s: abs(math.log(s.instance.C) - math.log(C)))
    assert isinstance(near.instance, Instance)
    return near if near.instance.C == C else _fitted(near.instance.with_C(C), near, rtol)


def _fitted(
    instance: Instance, near: Solution | None, rtol: float, progress: Progress = silent
) -> Solution:
    # c in proportion to C: what was at a bound stays there, and Σ c stays zero.
    start = None if near is None else near.c * (instance.C / near.instance.C)
    solution = quiet_fit(instance, rtol * RTOL_FRACTION, start=start, progress=progress)
    return (
        dataclasses.replace(solution, status="optimal") if _row(solution).gap <= rtol else solution
    )


def _status(rows: list[Breakpoint], rtol: float) -> str:
    inaccurate = [(C, gap) for C, _, gap, _ in rows if not gap <= rtol]
    if not inaccurate:
        return "optimal"
    Cs, gaps = zip(*inaccurate, strict=True)
    return (
        f"the relative gap exceeds rtol = {rtol:g} at {len(Cs):,} of {len(rows):,} values "
        f"of C, from {Cs[0]:.3g} to {Cs[-1]:.3g}; the worst is "
        f"{max(gaps):.1e}. Standardize the data, or use smaller values."
    )


def _row(solution: Solution) -> Breakpoint:
    assert solution.gap is not None
    return Breakpoint(solution.instance.C, solution.objective, solution.gap, len(solution.support))


def _columns(rows: list[Breakpoint]) -> tuple[Array, Array, Array, Indices]:
    Cs, objectives, gaps, sizes = checked.frozen(np.array(rows, dtype=float).reshape(-1, 4).T)
    return Cs, objectives, gaps, sizes.astype(np.intp)


def checked_grid(values: Any, name: str) -> Array:
    """The different values, in increasing order."""
    grid = np.unique(checked.finite_array(values, name))
    if not 1 <= len(grid) <= MAX_PATH_GRID:
        raise InputError(f"{name} must hold 1 to {MAX_PATH_GRID:,} values, not {len(grid):,}.")
    checked.positive(grid[0], f"each of {name}")
    return grid
