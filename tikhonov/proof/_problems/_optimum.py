"""The proven optimum of a cvxpy problem, or a proof that it has none."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.convex import Names, Values
from tikhonov.model import Array, Progress, silent
from tikhonov.proof._arithmetic._numbers import precision, rational
from tikhonov.proof._bracket import Bracket
from tikhonov.proof._clock import Clock, OutOfTime
from tikhonov.proof._problems._bounds import Goal
from tikhonov.proof._problems._outcome import Outcome
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._reading._problem import ExactProblem
from tikhonov.proof._problems._residue import sensitivity, without_residue
from tikhonov.proof._problems._ridge import ONLY_BY_ROUNDING, convex_outcome

OUT_OF_TIME = "The time limit of {:g} s did not leave enough for the next step."
NO_POINT = (
    "No point was proven feasible. There may be none, or none strictly inside the cones; or the "
    "optimum may be huge or tiny in these units."
)
NO_MULTIPLIERS = (
    "No multipliers were proven feasible for the dual. It may have none strictly inside its cones, "
    "as when the optimum is not attained; or the optimum may be infinite, or huge in these units."
)
ZERO = "Zero lies between the bounds, so they have no digits in common. Look at their distance."
STALLED = (
    "The problem is too degenerate, or too ill-conditioned, for more digits. Other units may help."
)
BY_RESIDUE = (
    "It is infeasible only by rounding residue in its data. Without that, its optimum is between "
    "{} and {}."
)
UNBOUNDED_BUT_FOR_RESIDUE = (
    "It is infeasible only by rounding residue in its data. Without that, it is unbounded."
)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class ProblemBracket(Bracket):
    """Of a cvxpy problem, in its own units.

    Attributes
    ----------
    status : str
        "optimal", "infeasible" or "unbounded", each proven; or "undecided", with a side that is
        not. An infeasible minimum is +∞ and an unbounded one −∞, and a maximum is the other way.
    cause : str
        Why a side is not proven, or there are fewer digits than were asked for; or "".
    values, multipliers, ray : dict
        By name, and rounded to floats: a feasible point that attains its bound, multipliers that
        prove the other bound or infeasibility, and a direction in which it is unbounded.
    without_residue : ProblemBracket or None
        If it is infeasible only by rounding residue in its data: of the problem without that.
    """

    status: str
    cause: str = ""
    values: dict[str, Array] = field(default_factory=dict)
    multipliers: dict[str, Array] = field(default_factory=dict)
    ray: dict[str, Array] = field(default_factory=dict)
    without_residue: "ProblemBracket | None" = None
    answer: Values = field(default_factory=lambda: Values({}, {}))  # the same, by cvxpy's ids
    sensitivity: float = 0.0  # how far residue in the data could move the optimum
    is_ridged: bool = False  # P is semidefinite only but for rounding

    def to_dict(self) -> dict[str, Any]:
        """As plain data, with the bounds as decimals that are rounded outward."""
        lower, upper = self.decimal_bounds()
        arrays = {"values": self.values, "multipliers": self.multipliers, "ray": self.ray}
        is_exact = self.exact and self.status == "optimal"
        return {
            "status": self.status,
            "lower": lower,
            "upper": upper,
            "digits": self.digits,
            "exact": str(rational(self.lower)) if is_exact else None,
            "cause": self.cause or None,
            "assumptions": list(self.assumptions),
            **{key: {k: v.tolist() for k, v in each.items()} for key, each in arrays.items()},
            "without_residue": self.without_residue and self.without_residue.to_dict(),
        }

    def __repr__(self) -> str:
        lower, upper = self.decimal_bounds()
        cause = f", cause={self.cause!r}" if self.cause else ""
        return (
            f"Reference({self.status}, {lower=!s}, {upper=!s}{cause}, "
            f"assumptions={self.assumptions})"
        )


def proven_optimum(
    problem: cp.Problem,
    names: Names,
    digits: int,
    seconds: float,
    *,
    width: float = 0.0,
    is_brief: bool = False,
    progress: Progress = silent,
) -> ProblemBracket:
    """Of a problem from `convex_form`. Bounds within `width` of each other are enough."""
    goal, clock = Goal(digits, width, is_brief), Clock(seconds, progress)
    progress("reading the problem in exact arithmetic")
    try:
        exact = ExactProblem(problem, clock)
    except OutOfTime:
        cause = OUT_OF_TIME.format(seconds)
        return ProblemBracket(status="undecided", lower=-math.inf, upper=math.inf, cause=cause)

    def bracket(program: Program) -> ProblemBracket:
        try:
            found, assumed = convex_outcome(program, goal, clock)
        except OutOfTime:
            found, assumed = Outcome(is_out_of_time=True), ""
        is_cause = assumed == ONLY_BY_ROUNDING
        lower, upper, answer = found.lower, found.upper, exact.values(found.x, found.z)
        if isinstance(problem.objective, cp.Maximize):
            lower, upper = -upper, -lower
        return ProblemBracket(
            status=_status(found),
            lower=lower,
            upper=upper,
            cause=assumed if is_cause else _cause(found, goal, seconds),
            assumptions=(*exact.assumptions, *filter(None, [assumed])),
            values=names.by_name(problem, answer.variables),
            multipliers=names.multipliers_by_name(problem, answer.multipliers),
            ray=names.by_name(problem, exact.values(found.ray, None).variables),
            answer=answer,
            is_ridged=bool(assumed),
            sensitivity=sensitivity(program, found),
            _shown_digits=digits,
        )

    # A gap of 10⁻ᵈ is the product of numbers that each need d digits, and zero needs twice as many.
    with precision(192 + 8 * digits), np.errstate(all="ignore"):
        result = bracket(exact.program)
        is_suspect = result.status == "infeasible" and result.sensitivity
        if is_suspect and (meant := without_residue(exact.program)):
            other = bracket(meant)
            if other.status == "infeasible":
                return replace(result, sensitivity=other.sensitivity)
            if other.values:
                cause = BY_RESIDUE.format(*other.decimal_bounds())
                cause = UNBOUNDED_BUT_FOR_RESIDUE if other.status == "unbounded" else cause
                return replace(result, cause=cause, without_residue=other)
    return result


def _status(found: Outcome) -> str:
    if found.lower == math.inf:
        return "infeasible"
    if found.upper == -math.inf:
        return "unbounded"
    return "optimal" if -math.inf < found.lower and found.upper < math.inf else "undecided"


def _cause(found: Outcome, goal: Goal, seconds: float) -> str:
    if goal.is_met(found.lower, found.upper):
        return ""
    if found.is_out_of_time:
        return OUT_OF_TIME.format(seconds)
    sides = (NO_POINT, found.upper == math.inf), (NO_MULTIPLIERS, found.lower == -math.inf)
    if missing := " ".join(cause for cause, is_missing in sides if is_missing):
        return missing
    return ZERO if found.lower <= 0 <= found.upper else STALLED
