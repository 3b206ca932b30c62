"""One case given to a solver, and what is particular to the SVM's cases and to other problems."""

from dataclasses import dataclass
from typing import Any, Protocol

from tikhonov.diagnosis import Cause
from tikhonov.report import Report, Verdict


@dataclass(frozen=True)
class SolverTrial:
    case: Any
    report: Report  # of the judge, or with the one check "answer"
    answer: Any = None
    timed_out: bool = False

    @property
    def stage(self) -> str:
        return "answer" if self.answer is None else "optimality"

    @property
    def is_wrong(self) -> bool:
        return self.report.verdict == Verdict.REFUTED


class Examiner(Protocol):
    """It puts cases of one kind to one solver."""

    def answer(self, case: Any) -> Any:
        """Or SolverError."""

    def judged(self, case: Any, answer: Any, rtol: float) -> Report: ...

    def is_plainly_right(self, case: Any, answer: Any) -> bool:
        """A quick test, which spares shrinking the judge. It may say no to anything."""

    def shrinkable(self, case: Any) -> Any:
        """The case in the form that has simpler ones and causes, or None."""

    def way_of_failing(self, trial: SolverTrial) -> Any:
        """What a simpler case must keep."""

    def causes(self, trial: SolverTrial, rtol: float, only: str | None = None) -> list[list[Cause]]:
        """Those that were tested, in tiers from the most telling. `only` one may be wanted."""

    def described(self, trial: SolverTrial) -> tuple[dict[str, Any], list[str]]:
        """A counterexample as JSON values, and sentences about it."""
