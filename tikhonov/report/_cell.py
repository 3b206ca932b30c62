"""One solver on one formulation of one problem, as plain data."""

import sys
from dataclasses import dataclass
from typing import Annotated

import msgspec

Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]

# A solver that stops one iteration earlier can lose most of a digit.
NOISE_DIGITS = 1.0

# An answer with fewer right digits is off by more than 1%, which no tolerance calls optimal.
FAR_OFF_DIGITS = 2.0


@dataclass(frozen=True, kw_only=True)
class Solve:
    outcome: str  # "solved", "skipped" (it lacks the cones), "failed", "crashed" or "timed out"
    seconds: Finite
    status: str = ""  # the solver's word
    objective: Finite | None = None  # C-form
    digits: Finite | None = None  # of the objective, proven right
    kkt_digits: Finite | None = None  # 6 if the worst KKT residual just meets an rtol of 1e-6
    spread: Finite = 0.0  # if runs differ, the digits are the worst, and the best had so many more
    iterations: int | None = None
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Cell(Solve):
    """Its own fields are our best effort. With a solver of the user's, that is the plain solve."""

    data: str
    kernel: str  # empty, like C, for a cvxpy problem
    C: Finite
    formulation: str
    solver: str
    options: str = ""  # of the plain solve
    optimum: Finite | None = None  # None if none was proven in time
    plain: Solve | None = None  # None in a baseline of format 1

    @property
    def place(self) -> tuple[str, str, float, str, str]:
        return self.data, self.kernel, self.C, self.formulation, self.solver

    @property
    def label(self) -> str:
        return f"{self.solver}({self.options})" if self.options else self.solver

    @property
    def name(self) -> str:
        problem = f"{self.kernel}, C={repr(self.C).removesuffix('.0')}, " if self.kernel else ""
        return f"{self.data}, {problem}{self.formulation}, {self.label}"

    def false_status(self, solve: Solve) -> str:
        """What is untrue in the solver's word, if that can be shown."""
        if self.optimum is not None and solve.status in (
            "infeasible",
            "unbounded",
            "infeasible_or_unbounded",
        ):
            return f'"{solve.status}", though the optimum is proven to be {self.optimum:.10g}'
        if solve.status == "optimal" and solve.digits is not None and solve.digits < FAR_OFF_DIGITS:
            return f'"optimal" with {solve.digits:.1f} right digits'
        return ""

    @property
    def is_failing(self) -> bool:
        """Whether the plain solve gave no answer, or a false status."""
        plain = self.plain or self
        return plain.outcome not in ("solved", "skipped") or bool(self.false_status(plain))


def shown(solve: Solve | None) -> str:
    """The proven digits, or why there are none."""
    if solve is None:
        return "–"
    if solve.outcome != "solved":
        return solve.outcome
    return "unproven" if solve.digits is None else f"{solve.digits:.1f}"
