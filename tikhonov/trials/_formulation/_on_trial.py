"""Judge a user's formulation by its optimal value on many cases."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tikhonov.duality import Comparison
from tikhonov.report import Report
from tikhonov.trials._cases._chosen import BuilderCase
from tikhonov.trials._cases._data_case import DataCase
from tikhonov.trials._cases._draws import ENOUGH_DRAWS
from tikhonov.trials._formulation._diagnose import sentences_that_fit
from tikhonov.trials._formulation._report import (
    AGREEING_FOR_EACH_LEFT_OUT,
    Findings,
    formulation_report,
)
from tikhonov.trials._formulation._trial import Convention, ValueTrial, ValueTrials
from tikhonov.trials._formulation._wrong_term import factor_that_fits, wrong_terms
from tikhonov.trials._loop import ENOUGH_FAILURES, SMALL, Case, Subject, shrink

# How many failing instances to shrink, at most, in search of one with few points.
MAX_STARTS = 2

# A miss of this relative size is plain to see. Shrinking may not wear one down far below it.
PLAIN_MISS = 1e-2


@dataclass
class FormulationOnTrial(Subject[ValueTrial]):
    attempt: ValueTrials
    is_drawn: bool  # the cases are ours, so one that is too hard for solvers may be left out
    enough: float = math.inf  # cases that tell something
    comparison: Comparison | str = ""  # or why there is none
    seeks_a_cause: bool = True
    convention: Convention | None = None

    def try_on(self, case: BuilderCase, earlier: Collection[ValueTrial]) -> ValueTrial:
        """Only the first miss is confirmed in exact arithmetic. Later ones are just counted."""
        is_refuted = any(trial.is_wrong for trial in earlier)
        return (self.attempt.quickly if is_refuted else self.attempt)(case)

    def is_worth_trying(self, case: Case, earlier: Collection[ValueTrial]) -> bool:
        failures = sum(trial.is_wrong or bool(trial.unusable) for trial in earlier)
        if isinstance(case, DataCase) and self.is_drawn:
            undecided = sum(trial.outcome == "undecided" for trial in earlier)
            if AGREEING_FOR_EACH_LEFT_OUT * undecided > ENOUGH_DRAWS:
                return False
            if case.is_extreme:
                return not failures
            telling = sum(trial.is_informative for trial in earlier)
            return telling < self.enough and failures < ENOUGH_FAILURES
        return case.size <= SMALL or failures < ENOUGH_FAILURES

    def review(self, trials: dict[str, ValueTrial]) -> dict[str, ValueTrial]:
        trials = {
            name: trial
            for name, trial in trials.items()
            if not getattr(trial.case, "is_extreme", False)
            or trial.outcome in ("miss", "infeasible", "unbounded")
        }
        self.convention = _hold_to_one_convention(trials, self.attempt)
        return trials

    def counterexample(self, wrong: list[ValueTrial]) -> ValueTrial:
        return _smallest_counterexample(wrong, self.attempt)

    def report(self, trials: dict[str, ValueTrial], counterexample: ValueTrial | None) -> Report:
        every, quickly, diagnosis = list(trials.values()), self.attempt.quickly, []
        if counterexample and isinstance(counterexample.case, DataCase):
            witnesses = [counterexample, *every]
            if isinstance(self.comparison, Comparison):
                diagnosis = wrong_terms(self.comparison, witnesses, quickly)
            diagnosis = diagnosis or factor_that_fits(witnesses)
        elif counterexample and self.seeks_a_cause:
            diagnosis = list(sentences_that_fit(counterexample, every, quickly))
        findings = Findings(trials, self.convention, counterexample, diagnosis, self.comparison)
        return formulation_report(findings, self.attempt.rtol, self.is_drawn)


def _hold_to_one_convention(
    trials: dict[str, ValueTrial], try_on: ValueTrials
) -> Convention | None:
    """Find the convention that fits best, and try again where only another one fitted."""
    valued = [t for t in trials.values() if t.is_informative and math.isfinite(t.value)]
    if not valued:
        return None

    def misfit(convention: Convention) -> tuple[int, float]:
        errors = np.array([trial.error(convention) for trial in valued])
        ratios = [t.value / t.optimum / convention.factor(t.case) for t in valued]
        distances = [abs(math.log(ratio)) if ratio > 0 else math.inf for ratio in ratios]
        return int((errors > try_on.rtol).sum()), float(np.median(distances))

    held = min(try_on.conventions, key=misfit)
    for name, trial in trials.items():
        if trial.outcome == "hit" and not trial.is_a_limit and trial.error(held) > try_on.rtol:
            is_refuted = any(other.is_wrong for other in trials.values())
            trials[name] = (try_on.quickly if is_refuted else try_on)(trial.case, (held,))
    return held


def _smallest_counterexample(wrong: list[ValueTrial], try_on: ValueTrials) -> ValueTrial:
    def promise(trial: ValueTrial) -> tuple[int, ...]:
        """Sort key for shrinking: small, wrong in every convention, far off, well conditioned."""
        faint, size = trial.error() < math.sqrt(try_on.rtol), max(trial.case.size, SMALL)
        has_two_optima = trial.is_informative and trial.outcome == "miss"
        return (
            isinstance(trial.case, DataCase) and not has_two_optima,  # all of those shrink well
            size,
            len(trial.conventions) == 1,
            faint,
            not has_two_optima,
            trial.case.is_singular,
        )

    def shrunk(start: ValueTrial, attempt: ValueTrials) -> ValueTrial:
        def as_wrong(case: BuilderCase, before: ValueTrial) -> ValueTrial | None:
            new = attempt(case, before.conventions)
            is_alike = new.outcome == before.outcome and new.is_informative >= before.is_informative
            is_plain = new.error() >= min(start.error() / 2, PLAIN_MISS)
            is_as_sure = new.is_settled >= before.is_settled
            return new if new.is_wrong and is_alike and is_plain and is_as_sure else None

        return try_on(shrink(start, as_wrong).case, start.conventions)

    found: list[ValueTrial] = []
    for quick in sorted(wrong, key=promise):
        if (start := try_on(quick.case, quick.conventions)).is_wrong:
            small = shrunk(start, try_on.quickly)
            found.append(small if small.is_wrong else shrunk(start, try_on))
            if len(found) == MAX_STARTS or not SMALL < found[-1].case.size <= 4 * SMALL:
                break
    return min(found, key=lambda trial: trial.case.size)
