"""One solver's trials: run a case, judge it again at another rtol, and test its causes."""

from dataclasses import dataclass, replace

from tikhonov._errors import SolverError
from tikhonov.convex import Solver, UnsupportedCone
from tikhonov.diagnosis import Cause
from tikhonov.report import Check, Report, Status
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._loop import Case
from tikhonov.trials._solver._on_instances import OnInstances
from tikhonov.trials._solver._on_problems import OnProblems
from tikhonov.trials._solver._time_limit import TimedOut, stopped_after
from tikhonov.trials._solver._trial import Examiner, SolverTrial

# Stop after this many timeouts, as each costs a whole time limit.
ENOUGH_TIMEOUTS = 2


@dataclass(frozen=True)
class Examination:
    solver: str | Solver
    seconds: float
    rtol: float

    def examiner(self, case: Case) -> Examiner:
        kind = OnInstances if isinstance(case, InstanceCase) else OnProblems
        return kind(self.solver)

    def trial(self, case: Case, rtol: float, *, is_hasty: bool = False) -> SolverTrial:
        """In haste, an answer that is plainly right is not judged."""
        examiner = self.examiner(case)
        try:
            with stopped_after(self.seconds):
                answer = examiner.answer(case)
            if is_hasty and examiner.is_plainly_right(case, answer):
                return SolverTrial(case, Report(()), answer)
            return SolverTrial(case, examiner.judged(case, answer, rtol), answer)
        except TimedOut:
            detail = (
                f"It gave no answer within {self.seconds:g} s. If it is slow, raise time_limit."
            )
            return SolverTrial(case, _unanswered(Status.INCONCLUSIVE, detail), timed_out=True)
        except UnsupportedCone as error:
            return SolverTrial(case, _unanswered(Status.INCONCLUSIVE, str(error)))
        except SolverError as error:
            return SolverTrial(case, _unanswered(Status.FAIL, str(error)))

    def judged_again(self, trial: SolverTrial, rtol: float) -> SolverTrial:
        if trial.answer is None or trial.report.rtol == rtol:
            return trial
        return replace(
            trial, report=self.examiner(trial.case).judged(trial.case, trial.answer, rtol)
        )

    def causes(self, trial: SolverTrial, only: str | None = None) -> list[list[Cause]]:
        """Some are tested by running the solver again."""
        try:
            with stopped_after(10 * self.seconds):
                return self.examiner(trial.case).causes(trial, self.rtol, only)
        except TimedOut:
            return []


def _unanswered(status: Status, detail: str) -> Report:
    return Report((Check("answer", status, detail=detail),))
