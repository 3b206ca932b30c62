"""Our best effort with one solver: solve again and again, in better units, until told to stop."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex._program import ConeProgram, Point
from tikhonov.convex._solving import _solvers as solvers
from tikhonov.convex._solving._best import best_of
from tikhonov.convex._solving._correction import correction
from tikhonov.convex._solving._refinement import Zoomed
from tikhonov.convex._solving._scaling import Scaled
from tikhonov.convex._standard_form import StandardForm
from tikhonov.convex._values import Values
from tikhonov.model import UNIT_ROUNDOFF, Array

# Relative errors a hundred times below the default rtol: no reason to go on.
ACCURATE = 1e-8
# An answer with a larger error, in the units that it was solved in, is not one to build on.
SOUND = 1e-6
# Residuals that are all rounding.
EXHAUSTED = 1e-14
# A solver that has found the problem infeasible may yet stop somewhere, with residuals past this.
FAR = 1e-2

# One solve tells the optimum's size only down to this fraction of the size it assumed.
RESOLUTION = 1e-9
# The solvers do not mind a unit that is wrong by this factor.
UNIT_TOLERANCE = 16
MAX_RESCALINGS = 9
# In good units no unknown exceeds about the count of terms. This many times that calls for others.
LOPSIDED = 100
MAX_REBALANCINGS = 2
MAX_REFINEMENTS = 7
# A residual can understate the distance to the solution; after a failed refinement, look wider.
WIDER = 1e3
# A price this many units high keeps an interior-point method's iterates strictly feasible.
WALL = 1e4


class Answer(NamedTuple):
    """A point, and how well it solves its problem. This ranks answers; it judges none."""

    values: Values
    solver: str
    status: str  # the solver's word
    value: float  # of the objective, as the solver saw it
    size: float  # that the optimum was taken to have, which fixed the units
    error: float  # the largest KKT residual, in those units
    doubt: float  # how far that error can move the value
    curvature: float  # the least, likewise: the point may be off by error/curvature
    onward: Values | None = None  # a point toward a gain that the error hides

    @property
    def is_sound(self) -> bool:
        return self.error <= SOUND

    @property
    def is_settled(self) -> bool:
        """Whether the value has digits of its own, which an optimum of zero never has."""
        return self.doubt < SOUND * abs(self.value)

    @property
    def residual(self) -> float:
        """The error, relative to the value that was found."""
        return self.error * max(1, self.size / max(abs(self.value), self.size * RESOLUTION**2))


class Search:
    """Iterating gives successive answers.

    `size` is a guess at the optimum's size, which is a sum of about `terms` terms. A `brief`
    search gives up at the first setback, for a caller that has something else to try. With `units`,
    the sizes of those unknowns that are known, they and `size` are taken as they are. A `wary`
    search also allows for an optimum that is far away, at the cost of a factorization an answer.
    """

    def __init__(
        self,
        standard: StandardForm,
        solver: str,
        size: float = 1.0,
        terms: int = 1,
        *,
        brief: bool = False,
        units: Array | None = None,
        wary: bool = False,
    ) -> None:
        self.standard, self._units, self._wary = standard, units, wary
        self._solver, self._size, self._terms, self._brief = solver, size, terms, brief
        self._status = "no answer"
        self._objection = ""  # "infeasible" or "unbounded", once the solver has said so

    def __iter__(self) -> Iterator[Answer]:
        answered = False
        for answer in self._answers():
            if not self._objection or answer.residual < FAR:
                answered = True
                yield answer
        if not answered:
            kind = solvers.NoOptimum if self._objection else SolverError
            raise kind(status := self._objection or self._status, status)

    def _answers(self) -> Iterator[Answer]:
        """Find the optimum's size; refine; and last, try the solver's other settings."""
        has_cones = not self.standard.program.is_quadratic_program
        last = yield from self._rescale() if self._units is None else self._recentre()
        if last is not None:
            last = yield from self._rebalance(*last, solvers.TIGHT)
            if not has_cones:
                yield from self._refine(*last)
        for style in [] if self._brief else solvers.other_styles(self._solver, has_cones):
            scaled = self._scaled(style)
            if (point := self._solve(scaled.program, style)) is not None:
                yield self._read(scaled, point)
                yield from self._rebalance(scaled, point, style)
        if not self._brief:  # the solver's own units may suit the problem better
            scaled = self._scaled(solvers.TIGHT)
            if (point := self._solve(self.standard.program, solvers.UNSCALED)) is not None:
                scaled = scaled.around(scaled.mapped(point))
                yield self._read(scaled, scaled.mapped(point))

    def _rescale(self) -> Generator[Answer, None, tuple[Scaled, Point] | None]:
        last, style = None, solvers.FIRST
        for _ in range(MAX_RESCALINGS):
            scaled = self._scaled(style)
            point = self._solve(scaled.program, style)
            if point is None:
                if style.careful and (last is not None or self._brief):
                    break
                self._size *= RESOLUTION**0.5 if style.careful else 1
                style = solvers.TIGHT
                continue
            last = scaled, point
            yield (answer := self._read(scaled, point))
            found = abs(answer.value)
            if not style.careful and answer.error > SOUND:
                style = solvers.TIGHT
                self._size = min(self._size, max(found, self._size * RESOLUTION))
                continue
            is_in_its_units = self._size / UNIT_TOLERANCE <= found <= self._size * UNIT_TOLERANCE
            if is_in_its_units or (self._brief and answer.error > SOUND):
                break
            self._size = max(found, self._size * RESOLUTION)
        return last

    def _recentre(self) -> Generator[Answer, None, tuple[Scaled, Point] | None]:
        """In known units, an unknown that comes out huge holds a constant, as in t ≥ x + 1e9."""
        last = None
        for attempt in range(MAX_REBALANCINGS + 1):
            scaled = self._scaled(solvers.TIGHT)
            if (point := self._solve(scaled.program, solvers.TIGHT)) is None:
                return None
            last = scaled, point
            yield self._read(scaled, point)
            is_huge = (np.abs(point.x) > LOPSIDED * self._terms) & (self._units == 0)
            if not is_huge.any() or attempt == MAX_REBALANCINGS:
                break
            self.standard = self.standard.centred(np.where(is_huge, scaled.map_back(point).x, 0))
        return last

    def _rebalance(
        self, scaled: Scaled, point: Point, style: solvers.Style
    ) -> Generator[Answer, None, tuple[Scaled, Point]]:
        for _ in range(0 if self._brief else MAX_REBALANCINGS):
            unknowns = np.concatenate([point.x, point.z[: scaled.program.cones.zero]])
            if np.abs(unknowns).max() < LOPSIDED * self._terms:
                break
            balanced = scaled.around(point)
            if (again := self._solve(balanced.program, style)) is None:
                break
            scaled, point = balanced, again
            yield self._read(scaled, point)
        return scaled, point

    def _refine(self, scaled: Scaled, point: Point) -> Iterator[Answer]:
        error, setbacks = scaled.program.error(point), 0
        for _ in range(MAX_REFINEMENTS):
            radius = error * WIDER ** (setbacks // 2)
            if error <= EXHAUSTED**2 or radius > (SOUND if self._brief else 1):
                return
            # Either the residual is the distance to go, or a small curvature makes that longer.
            reach = radius if setbacks % 2 else min(radius / scaled.program.curvature, 1)
            zoomed = Zoomed(scaled.program, point, reach, radius)
            step = self._call(zoomed.program, solvers.REFINING)[1]
            refined = point if step is None else zoomed.map_back(step)
            before, after = error, scaled.program.error(refined)
            if after < before:
                point, error = refined, after
                yield self._read(scaled, point)
            setbacks = 0 if after < before / 10 else setbacks + 1
            if error <= EXHAUSTED or (self._brief and setbacks):
                return

    def _scaled(self, style: solvers.Style) -> Scaled:
        unit = self._size if style.whole_unit else self._size / self._terms
        wall = WALL if style.interior else 1.0
        return Scaled.naturally(self.standard.program, unit, wall, self._units)

    def _solve(self, program: ConeProgram, style: solvers.Style) -> Point | None:
        self._status, point = self._call(program, style)
        if self._status in cp.settings.INF_OR_UNB:
            self._objection = self._objection or self._status
        return point

    def _call(self, program: ConeProgram, style: solvers.Style) -> tuple[str, Point | None]:
        return solvers.solve(program, self._solver, style._replace(is_brief=self._brief))

    def _read(self, scaled: Scaled, point: Point) -> Answer:
        value, values = self.standard.map_back(scaled.map_back(point))
        error, curvature = scaled.program.error(point), scaled.program.curvature
        if self._solver != "CLARABEL":  # the only one that is given the cones' own rows
            cones = scaled.program.cones
            s, z = scaled.program.slack(point.x)[cones.linear :], point.z[cones.linear :]
            error = max(error, cones.miss(s), cones.miss(z, dual=True))
        weight = max(1, np.abs(np.concatenate(point)).sum() / self._terms)
        doubt = max(error, UNIT_ROUNDOFF) * weight * self._size
        doubt += self._size * min(scaled.program.unseen(point), 1)
        if self._units is not None:  # sizes that can be trusted allow a sharper figure
            doubt = scaled.unit * scaled.program.gap(point)
        answer = Answer(
            values, self._solver, self._status, value, self._size, error, doubt, curvature
        )
        if self._wary and answer.is_sound:
            gap, step = correction(scaled.program, point)
            if scaled.unit * gap > doubt:
                onward = scaled.map_back(Point(point.x + step, point.z))
                return answer._replace(
                    doubt=scaled.unit * gap, onward=self.standard.map_back(onward)[1]
                )
        return answer


def best_answer(
    problem: cp.Problem, size: float = 1.0, *, enough: float = 0.0, rtol: float = ACCURATE
) -> Answer:
    """From the default solvers in turn.

    It stops once the value is in doubt by no more than `rtol` of itself, or than `enough`. No
    answer to an optimum of zero meets the first, and the best is then the one that looked closest.
    """
    standard, terms = StandardForm(problem), sum(v.size for v in problem.variables())
    return best_of(
        (Search(standard, solver, size, terms) for solver in (*solvers.DEFAULT_SOLVERS, "SCS")),
        rank=lambda a: (not a.is_sound, a.doubt if a.is_sound else a.error),
        is_enough=lambda a: a.is_sound and a.doubt <= max(enough, rtol * abs(a.value)),
        is_acceptable=lambda a: a.doubt <= SOUND * a.size,
        believing=True,
    )
