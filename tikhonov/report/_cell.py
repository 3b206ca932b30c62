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

# Answers are judged at an rtol of 10 to the minus this.
PASSING_DIGITS = 6.0

NO_OPTIMUM = ("infeasible", "unbounded", "infeasible_or_unbounded")
BY_RESIDUE = "infeasible by residue"  # the optimum is then that of the problem without it


@dataclass(frozen=True, kw_only=True)
class Solve:
    outcome: str  # "solved", "skipped" (it lacks the cones), "failed", "crashed" or "timed out"
    seconds: Finite
    status: str = ""  # the solver's word
    objective: Finite | None = None  # C-form
    digits: Finite | None = None  # of the objective, proven right
    kkt_digits: Finite | None = None  # 6 if the worst KKT residual just meets an rtol of 1e-6
    wrong_digits: Finite | None = None  # likewise, of the worst check that refutes it at that rtol
    spread: Finite = 0.0  # if runs differ, the digits are the worst, and the best had so many more
    iterations: int | None = None
    detail: str = ""


@dataclass(frozen=True, kw_only=True)
class Cell(Solve):
    """Its own fields are our best effort. With a solver of the user's, that is the plain solve."""

    data: str
    kernel: str  # empty for a cvxpy problem
    C: Finite  # zero for a problem that has none
    formulation: str
    solver: str
    options: str = ""  # of the plain solve
    optimum: Finite | None = None  # None if none was proven in time
    truth: str = ""  # "optimal", "infeasible" or "unbounded" if that is proven; or BY_RESIDUE
    plain: Solve | None = None  # None in a baseline of format 1

    @property
    def place(self) -> tuple[str, str, float, str, str]:
        return self.data, self.kernel, self.C, self.formulation, self.solver

    @property
    def label(self) -> str:
        return f"{self.solver}({self.options})" if self.options else self.solver

    @property
    def name(self) -> str:
        return ", ".join([*filter(None, self.problem_words), self.formulation, self.label])

    @property
    def problem_words(self) -> tuple[str, str, str]:
        """Its name, its kernel and its C. What it does not have is empty."""
        return self.data, self.kernel, f"C={repr(self.C).removesuffix('.0')}" if self.C else ""

    def false_status(self, solve: Solve) -> str:
        """What is untrue in the solver's word, if that can be shown."""
        truth = self.truth or ("" if self.optimum is None else "optimal")
        if solve.status in NO_OPTIMUM and truth == "optimal":
            known = "exist" if self.optimum is None else f"be {self.optimum:.10g}"
            return f'"{solve.status}", though the optimum is proven to {known}'
        if solve.status in NO_OPTIMUM and truth in NO_OPTIMUM and truth not in solve.status:
            return f'"{solve.status}", though it is proven to be {truth}'
        if solve.status != "optimal":
            return ""
        if truth in NO_OPTIMUM and solve.wrong_digits is not None:
            return f'"optimal", though it is proven to be {truth}'
        # An optimum that is a small difference of large terms has few digits in any answer.
        digits = solve.wrong_digits if solve.digits is None else solve.digits
        if (
            digits is not None
            and digits < FAR_OFF_DIGITS
            and (solve.kkt_digits or 0) < PASSING_DIGITS
        ):
            return f'"optimal" with {digits:.1f} right digits'
        return ""

    def is_rightly_unsolved(self, solve: Solve) -> bool:
        """Whether the solver said that there is no optimum, as is proven."""
        return self.truth in NO_OPTIMUM and self.truth in solve.status

    @property
    def is_failing(self) -> bool:
        """Whether the plain solve gave no answer, or a false status."""
        plain = self.plain or self
        is_answer = plain.outcome in ("solved", "skipped") or self.is_rightly_unsolved(plain)
        return not is_answer or bool(self.false_status(plain))


def shown(solve: Solve | None) -> str:
    """The proven digits, or why there are none."""
    if solve is None:
        return "–"
    if solve.outcome != "solved":
        return (
            solve.status.replace("infeasible_or_unbounded", "none")
            if solve.status in NO_OPTIMUM
            else solve.outcome
        )
    if solve.digits is None:
        return "unproven" if solve.kkt_digits is None else f"KKT {solve.kkt_digits:.1f}"
    return f"{solve.digits:.1f}"
