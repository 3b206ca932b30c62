"""A solver in the loop of trials: its answers, the plainest failure with its cause, and the report."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex import Solver, UnsupportedCone
from tikhonov.diagnosis import Cause
from tikhonov.report import Check, Report, Status, Verdict
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._loop import SMALL, Case, Subject, shrink, tally
from tikhonov.trials._solver._on_instances import OnInstances
from tikhonov.trials._solver._on_problems import OnProblems
from tikhonov.trials._solver._time_limit import TimedOut, stopped_after
from tikhonov.trials._solver._trial import Examiner, SolverTrial

# Stop after this many timeouts, as each costs a whole time limit.
ENOUGH_TIMEOUTS = 2

# An answer that is refuted at this rtol is plainly wrong, and not only inaccurate.
PLAIN = 1e-2

STATEMENTS = {
    "answer": "the solver gives an answer",
    "optimality": "the answer has the optimal value, and meets the KKT conditions",
}
ONLY_INACCURATE = (
    "None of these answers is refuted at rtol={:g}, so they may be only inaccurate. Tighten the "
    "solver's tolerance, or pass the rtol that it is meant to reach."
)


@dataclass
class SolverOnTrial(Subject[SolverTrial]):
    solver: str | Solver
    seconds: float
    rtol: float
    notes: list[str] = field(default_factory=list)
    diagnosis: str | None = None  # a cause that fits most of the wrong answers

    def try_on(self, case: Case, earlier: Collection[SolverTrial]) -> SolverTrial:
        return self._trial(case, self.rtol)

    def is_worth_trying(self, case: Case, earlier: Collection[SolverTrial]) -> bool:
        has_time = sum(trial.timed_out for trial in earlier) < ENOUGH_TIMEOUTS
        return has_time and super().is_worth_trying(case, earlier)

    def counterexample(self, wrong: list[SolverTrial]) -> SolverTrial:
        """Shrink while it fails in the same way and as badly, and the cause still fits."""
        level, plain = self._plainest(wrong)
        shrinkable = [new for trial in plain if (new := self._as_shrinkable(trial, level))]
        if not shrinkable:
            return self._judged_again(min(plain, key=lambda trial: trial.case.size), self.rtol)
        tiers = [self._causes(trial) for trial in shrinkable]
        key, timeouts = _common_cause(tiers), 0

        def others(causes: list[list[Cause]]) -> int | None:
            """How many fit beside the common one, if that does."""
            keys = [[cause.key for cause in tier] for tier in causes]
            return 0 if key is None else next((len(tier) - 1 for tier in keys if key in tier), None)

        def as_wrong(case: Case, before: SolverTrial) -> SolverTrial | None:
            nonlocal timeouts
            if timeouts == ENOUGH_TIMEOUTS:
                return None
            new, examiner = self._trial(case, level, is_hasty=True), self._examiner(case)
            timeouts += new.timed_out
            if not new.is_wrong or examiner.way_of_failing(new) != examiner.way_of_failing(before):
                return None
            count = others(self._causes(new, key) if key else [])
            return new if count is not None and count <= rivals else None

        fitting = [
            (k, t)
            for t, causes in zip(shrinkable, tiers, strict=True)
            if (k := others(causes)) is not None
        ]
        rivals, start = min(
            fitting,
            key=lambda pair: (pair[0] > 0, pair[1].answer is None, max(pair[1].case.size, SMALL)),
        )
        found = shrink(start, as_wrong)
        causes = [cause for tier in (self._causes(found, key) if key else []) for cause in tier]
        self.diagnosis = next((cause.text for cause in causes if cause.key == key), None)
        return self._judged_again(found, self.rtol)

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
            return Report(checks, "check_solver", rtol=self.rtol, notes=(note,), details=details)
        title = "The counterexample" if counterexample else "The first undecided instance"
        notes = [*notes, f"{title}:\n{shown.case.code}"]
        if counterexample:
            details["counterexample"], sentences = self._examiner(shown.case).described(shown)
            notes += sentences
        found = shown.report.checks_with(Status.FAIL if counterexample else Status.INCONCLUSIVE)
        return replace(
            shown.report,
            checks=(*checks, *(replace(check, formulation=title.lower()) for check in found)),
            kind="check_solver",
            instance=shown.case.instance.describe() if isinstance(shown.case, InstanceCase) else {},
            rtol=self.rtol,
            notes=tuple(notes),
            details=details,
        )

    def _examiner(self, case: Case) -> Examiner:
        return (
            OnInstances(self.solver) if isinstance(case, InstanceCase) else OnProblems(self.solver)
        )

    def _trial(self, case: Case, rtol: float, *, is_hasty: bool = False) -> SolverTrial:
        examiner = self._examiner(case)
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

    def _causes(self, trial: SolverTrial, only: str | None = None) -> list[list[Cause]]:
        """A cure runs the solver again."""
        try:
            with stopped_after(10 * self.seconds):
                return self._examiner(trial.case).causes(trial, self.rtol, only)
        except TimedOut:
            return []

    def _as_shrinkable(self, trial: SolverTrial, rtol: float) -> SolverTrial | None:
        """The fault may be in the way from the problem as written, and then goes with that."""
        case = self._examiner(trial.case).shrinkable(trial.case)
        new = trial if case is trial.case else case and self._trial(case, rtol)
        return new if new and new.is_wrong else None

    def _judged_again(self, trial: SolverTrial, rtol: float) -> SolverTrial:
        if trial.answer is None or trial.report.rtol == rtol:
            return trial
        return replace(
            trial, report=self._examiner(trial.case).judged(trial.case, trial.answer, rtol)
        )

    def _plainest(self, wrong: list[SolverTrial]) -> tuple[float, list[SolverTrial]]:
        """The loosest rtol at which answers are still refuted, and those. A note says if it is small."""
        for level in (PLAIN / 10**k for k in range(int(np.log10(PLAIN / self.rtol) + 0.5))):
            if plain := [new for t in wrong if (new := self._judged_again(t, level)).is_wrong]:
                return float(level), plain
            self.notes = [ONLY_INACCURATE.format(level)]
        return self.rtol, wrong


def _common_cause(tiers_of_each: list[list[list[Cause]]]) -> str | None:
    """The most telling one that fits most of the answers. On one small case, any can fit by chance."""
    for tier in range(max(map(len, tiers_of_each))):
        counts = Counter(
            cause.key
            for tiers in tiers_of_each
            for causes in tiers[tier : tier + 1]
            for cause in causes
        )
        for key, count in counts.most_common(1):
            if 2 * count > len(tiers_of_each):
                return key
    return None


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


def _unanswered(status: Status, detail: str) -> Report:
    return Report((Check("answer", status, detail=detail),))
