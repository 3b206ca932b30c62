"""A solver in the loop of trials, and its report."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tikhonov.report import Check, Report, Status, Verdict
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._cases._problem_case import ProblemCase
from tikhonov.trials._loop import Case, Subject, tally
from tikhonov.trials._solver._counterexample import counterexample
from tikhonov.trials._solver._examination import ENOUGH_TIMEOUTS, Examination
from tikhonov.trials._solver._trial import SolverTrial

# So many wrong answers to problems are enough to vote on a cause.
ENOUGH_WITNESSES = 10

STATEMENTS = {
    "answer": "the solver gives an answer",
    "optimality": "the answer has the optimal value, and meets the KKT conditions",
}


@dataclass
class SolverOnTrial(Subject[SolverTrial]):
    exam: Examination
    notes: list[str] = field(default_factory=list)
    diagnosis: str | None = None  # a cause that fits most of the wrong answers

    def try_on(self, case: Case, earlier: Collection[SolverTrial]) -> SolverTrial:
        return self.exam.trial(case, self.exam.rtol)

    def is_worth_trying(self, case: Case, earlier: Collection[SolverTrial]) -> bool:
        has_time = sum(trial.timed_out for trial in earlier) < ENOUGH_TIMEOUTS
        if isinstance(case, ProblemCase):  # nearly all are small, and each costs a proof
            return has_time and sum(trial.is_wrong for trial in earlier) < ENOUGH_WITNESSES
        return has_time and super().is_worth_trying(case, earlier)

    def counterexample(self, wrong: list[SolverTrial]) -> SolverTrial:
        found, self.diagnosis, self.notes = counterexample(self.exam, wrong)
        return found

    def report(self, trials: dict[str, SolverTrial], counterexample: SolverTrial | None) -> Report:
        outcomes = {name: str(trial.report.verdict) for name, trial in trials.items()}
        details: dict[str, Any] = {
            "diagnosis": self.diagnosis,
            "counterexample": None,
            "battery": outcomes,
        }
        checks, notes = tuple(_checks(trials)), self.notes
        unsettled = (trial for trial in trials.values() if trial.report.verdict != Verdict.VERIFIED)
        if (shown := counterexample or next(unsettled, None)) is None:
            note = f"The answer is right on all {len(trials)} instances."
            return Report(
                checks, "check_solver", rtol=self.exam.rtol, notes=(note,), details=details
            )
        title = "The counterexample" if counterexample else "The first undecided instance"
        notes = [*notes, f"{title}:\n{shown.case.code}"]
        if counterexample:
            details["counterexample"], sentences = self.exam.examiner(shown.case).described(shown)
            notes += sentences
        found = shown.report.checks_with(Status.FAIL if counterexample else Status.INCONCLUSIVE)
        return replace(
            shown.report,
            checks=(*checks, *(replace(check, formulation=title.lower()) for check in found)),
            kind="check_solver",
            instance=shown.case.instance.describe() if isinstance(shown.case, InstanceCase) else {},
            rtol=self.exam.rtol,
            notes=tuple(notes),
            details=details,
        )


def _checks(trials: dict[str, SolverTrial]) -> Iterator[Check]:
    """Optimality is checked on the instances that got an answer."""
    for stage, formula in STATEMENTS.items():
        check, own = Check(stage, Status.PASS, formula=formula), trials.items()
        for verdict, status in (
            (Verdict.INCONCLUSIVE, Status.INCONCLUSIVE),
            (Verdict.REFUTED, Status.FAIL),
        ):
            if names := [k for k, t in own if (t.stage, t.report.verdict) == (stage, verdict)]:
                detail = tally(names, len(trials), status == Status.FAIL)
                check = replace(check, status=status, detail=detail)
        if trials:
            yield check
        trials = {name: trial for name, trial in own if trial.answer is not None}
