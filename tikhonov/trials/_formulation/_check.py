"""Judge a user's formulation by its optimal value on a battery of instances."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from tikhonov.model import Loss, Progress, silent
from tikhonov.report import Report
from tikhonov.trials._battery import KERNELS, Kernels
from tikhonov.trials._builder import Builder, is_singular
from tikhonov.trials._formulation._diagnose import sentences_that_fit
from tikhonov.trials._formulation._report import formulation_report
from tikhonov.trials._formulation._trial import Convention, ValueTrial, ValueTrials
from tikhonov.trials._instance_case import InstanceCase
from tikhonov.trials._instances import Instances, checked_rtol, chosen_instances, require_builder
from tikhonov.trials._loop import ENOUGH_FAILURES, SMALL, Case, Subject, run_trials, shrink

# How many failing instances to shrink, at most, in search of one with few points.
MAX_STARTS = 2

# A miss of this relative size is plain to see. Shrinking may not wear one down far below it.
PLAIN_MISS = 1e-2


def check_formulation(
    builder: Builder,
    *,
    against: Builder | None = None,
    instances: Instances | None = None,
    loss: Loss | str = "hinge",
    intercept: bool = False,
    weights: bool = False,
    kernels: Kernels = KERNELS,
    rtol: float = 1e-6,
    seed: int = 0,
    progress: Progress = silent,
) -> Report:
    """Test whether a formulation has the right optimal value, on many instances.

    The value may be in the C-form or the λ-form, negated or not, but alike on every instance.

    Parameters
    ----------
    builder : callable
        From an instance to a cvxpy problem or a Formulation.
    against : callable, optional
        A builder of the right value, such as the primal. The default is the instance's own optimum.
    instances : list or dict, optional
        Your own, in place of those that are drawn.
    loss, intercept, weights, kernels, seed
        Which instances to draw, as for `tikhonov.testing.battery`.
    rtol : float
        How near two values must be.
    progress : callable, optional
        Given a line of text now and then.

    Returns
    -------
    Report
        If it is refuted, ``details["counterexample"]`` holds a small instance with its code.

    Examples
    --------
    >>> print(tk.check_formulation(dual, against=slack_primal, kernels="linear").verdict)
    verified
    """
    require_builder(builder, "the builder")
    require_builder(builder if against is None else against, "`against`")
    rtol = checked_rtol(rtol)
    cases = chosen_instances(instances, loss, intercept, weights, kernels, seed)
    attempt = ValueTrials(builder, against, rtol, next(iter(cases.values())).kernels)
    return run_trials(FormulationOnTrial(attempt), cases, progress)


@dataclass
class FormulationOnTrial(Subject[ValueTrial]):
    attempt: ValueTrials
    convention: Convention | None = None

    def try_on(self, case: InstanceCase, earlier: Collection[ValueTrial]) -> ValueTrial:
        """Only the first miss is confirmed in exact arithmetic. Later ones are just counted."""
        is_refuted = any(trial.is_wrong for trial in earlier)
        return (self.attempt.quickly if is_refuted else self.attempt)(case.instance)

    def is_worth_trying(self, case: Case, earlier: Collection[ValueTrial]) -> bool:
        failures = sum(trial.is_wrong or bool(trial.unusable) for trial in earlier)
        return case.size <= SMALL or failures < ENOUGH_FAILURES

    def review(self, trials: dict[str, ValueTrial]) -> dict[str, ValueTrial]:
        self.convention = _hold_to_one_convention(trials, self.attempt)
        return trials

    def counterexample(self, wrong: list[ValueTrial]) -> ValueTrial:
        return _smallest_counterexample(wrong, self.attempt)

    def report(self, trials: dict[str, ValueTrial], counterexample: ValueTrial | None) -> Report:
        attempt, diagnosis = self.attempt, []
        if counterexample:
            every = list(trials.values())
            diagnosis = [
                *sentences_that_fit(counterexample, every, attempt.quickly, attempt.kernels)
            ]
        return formulation_report(trials, self.convention, counterexample, diagnosis, attempt.rtol)


def _hold_to_one_convention(
    trials: dict[str, ValueTrial], try_on: ValueTrials
) -> Convention | None:
    """Find the convention that fits best, and try again where only another one fitted."""
    valued = [t for t in trials.values() if t.is_informative and math.isfinite(t.value)]
    if not valued:
        return None

    def misfit(convention: Convention) -> tuple[int, float]:
        errors = np.array([trial.error(convention) for trial in valued])
        ratios = [t.value / t.optimum / convention.factor(t.instance) for t in valued]
        distances = [abs(math.log(ratio)) if ratio > 0 else math.inf for ratio in ratios]
        return int((errors > try_on.rtol).sum()), float(np.median(distances))

    held = min(try_on.conventions, key=misfit)
    for name, trial in trials.items():
        if trial.outcome == "hit" and not trial.is_a_limit and trial.error(held) > try_on.rtol:
            is_refuted = any(other.is_wrong for other in trials.values())
            trials[name] = (try_on.quickly if is_refuted else try_on)(trial.instance, (held,))
    return held


def _smallest_counterexample(wrong: list[ValueTrial], try_on: ValueTrials) -> ValueTrial:
    def promise(trial: ValueTrial) -> tuple[int, ...]:
        """Sort key for shrinking: small, wrong in every convention, far off, well conditioned."""
        faint, size = trial.error() < math.sqrt(try_on.rtol), max(trial.instance.n, SMALL)
        has_two_optima = trial.is_informative and trial.outcome == "miss"
        return (
            size,
            len(trial.conventions) == 1,
            faint,
            not has_two_optima,
            is_singular(trial.instance),
        )

    def shrunk(start: ValueTrial, attempt: ValueTrials) -> ValueTrial:
        def as_wrong(case: InstanceCase, before: ValueTrial) -> ValueTrial | None:
            new = attempt(case.instance, before.conventions)
            is_alike = (new.outcome, new.is_informative) == (before.outcome, before.is_informative)
            is_plain = new.error() >= min(start.error() / 2, PLAIN_MISS)
            return new if new.is_wrong and is_alike and is_plain else None

        return try_on(shrink(start, as_wrong).instance, start.conventions)

    found: list[ValueTrial] = []
    for quick in sorted(wrong, key=promise):
        if (start := try_on(quick.instance, quick.conventions)).is_wrong:
            small = shrunk(start, try_on.quickly)
            found.append(small if small.is_wrong else shrunk(start, try_on))
            if len(found) == MAX_STARTS or not SMALL < found[-1].instance.n <= 4 * SMALL:
                break
    return min(found, key=lambda trial: trial.instance.n)
