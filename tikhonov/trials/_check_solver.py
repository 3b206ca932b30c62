"""Judge a user's solver by its answers on a battery of instances."""

import signal
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tikhonov import formulations
from tikhonov._errors import InputError, SolverError
from tikhonov.convex import Solver, UnsupportedCone, solvers_named
from tikhonov.model import Instance, Loss, MulticlassInstance, Progress, positive, silent
from tikhonov.report import Check, Report, Status, Verdict
from tikhonov.trials._cases._battery import KERNELS, Kernels
from tikhonov.trials._cases._chosen import Instances, chosen_instances
from tikhonov.trials._cases._instance_case import InstanceCase
from tikhonov.trials._loop import SMALL, Case, Subject, run_trials, shrink, tally
from tikhonov.verification import check_answer, check_rtol

# Stop after this many timeouts, as each costs a whole time limit.
ENOUGH_TIMEOUTS = 2

# An answer that is refuted at this rtol is plainly wrong, and not only inaccurate.
PLAIN = 1e-2

STATEMENTS = {
    "answer": "the solver gives an answer",
    "optimality": "the answer has the optimal value, and meets the KKT conditions",
}


class _TimedOut(BaseException):
    """Not an Exception, so that a solver's own handlers let it through."""


@dataclass(frozen=True)
class SolverTrial:
    case: InstanceCase
    report: Report  # of check_kkt, or with the one check "answer"
    answer: Any = None
    timed_out: bool = False

    @property
    def stage(self) -> str:
        return "answer" if self.answer is None else "optimality"

    @property
    def is_wrong(self) -> bool:
        return self.report.verdict == Verdict.REFUTED

    @property
    def causes(self) -> list[str]:
        return list(self.report.details.get("causes", ()))


@dataclass
class SolverOnTrial(Subject[SolverTrial]):
    solver: str | Solver
    seconds: float
    rtol: float
    notes: list[str] = field(default_factory=list)
    cause: str | None = None  # that fits most of the wrong answers

    def try_on(self, case: InstanceCase, earlier: Collection[SolverTrial]) -> SolverTrial:
        return self._trial(case, self.rtol)

    def is_worth_trying(self, case: Case, earlier: Collection[SolverTrial]) -> bool:
        has_time = sum(trial.timed_out for trial in earlier) < ENOUGH_TIMEOUTS
        return has_time and super().is_worth_trying(case, earlier)

    def counterexample(self, wrong: list[SolverTrial]) -> SolverTrial:
        """Shrink while the same check fails as badly, and the diagnosis stays the same."""
        level = self._plainest_rtol(wrong)
        plain = [trial for trial in wrong if self._judged_again(trial, level).is_wrong]
        plain = [self._judged_again(trial, self.rtol, explain=True) for trial in plain]
        self.cause = cause = _common_cause(plain)
        timeouts = 0

        def as_wrong(case: InstanceCase, before: SolverTrial) -> SolverTrial | None:
            nonlocal timeouts
            if timeouts == ENOUGH_TIMEOUTS:
                return None
            new = self._trial(case, level)
            timeouts += new.timed_out
            if not new.is_wrong or new.stage != before.stage:
                return None
            new = self._judged_again(new, self.rtol, explain=cause is not None)
            return new if cause is None or new.causes == before.causes else None

        start = min(
            (trial for trial in plain if cause is None or cause in trial.causes),
            key=lambda t: (len(t.causes) > 1, t.answer is None, max(t.case.size, SMALL)),
        )
        return shrink(start, as_wrong)

    def report(self, trials: dict[str, SolverTrial], counterexample: SolverTrial | None) -> Report:
        return _report(trials, counterexample, self.cause, self.rtol, self.notes)

    def _trial(self, case: InstanceCase, rtol: float) -> SolverTrial:
        try:
            with _stopped_after(self.seconds):
                answer = self._answer(case.instance)
            return SolverTrial(case, check_answer(self.solver, case.instance, answer, rtol), answer)
        except _TimedOut:
            detail = (
                f"It gave no answer within {self.seconds:g} s. If it is slow, raise time_limit."
            )
            return SolverTrial(case, _unanswered(Status.INCONCLUSIVE, detail), timed_out=True)
        except UnsupportedCone:
            detail = f"{self.solver} cannot take this loss's cones."
            return SolverTrial(case, _unanswered(Status.INCONCLUSIVE, detail))
        except SolverError as error:  # every instance has an optimum
            return SolverTrial(case, _unanswered(Status.FAIL, str(error)))

    def _judged_again(
        self, trial: SolverTrial, rtol: float, *, explain: bool = False
    ) -> SolverTrial:
        if trial.answer is None:
            return trial
        report = check_answer(self.solver, trial.case.instance, trial.answer, rtol, explain=explain)
        return replace(trial, report=report)

    def _plainest_rtol(self, wrong: list[SolverTrial]) -> float:
        """The loosest rtol at which an answer is still refuted. A note says if all are small."""
        for level in (PLAIN / 10**k for k in range(int(np.log10(PLAIN / self.rtol) + 0.5))):
            if any(self._judged_again(trial, level).is_wrong for trial in wrong):
                return float(level)
            self.notes = [
                f"None of these answers is refuted at rtol={level:g}, so they may be only "
                "inaccurate. Tighten the solver's tolerance, or pass the rtol that it is meant to "
                "reach."
            ]
        return self.rtol

    def _answer(self, instance: Instance) -> Any:
        if isinstance(self.solver, Solver) and self.solver.is_function:
            return self.solver.answer(instance)
        if isinstance(instance, MulticlassInstance):
            return formulations.multiclass_dual(instance).solve(self.solver)
        return formulations.dual(instance).solve(self.solver)


def check_solver(
    solver: Any,
    *,
    instances: Instances | None = None,
    loss: Loss | str = "hinge",
    intercept: bool = False,
    weights: bool = False,
    kernels: Kernels = KERNELS,
    rtol: float = 1e-6,
    seed: int = 0,
    time_limit: float = 10.0,
    progress: Progress = silent,
) -> Report:
    """Test whether a solver's answers pass `check_kkt`, on many instances.

    Parameters
    ----------
    solver : Solver or callable
        A function takes an instance, and returns α, a dict of `check_kkt`'s keywords or a Solution.
        A cvxpy solver is given the dual.
    instances, loss, intercept, weights, kernels, seed, rtol, progress
        As for `check_formulation`.
    time_limit : float
        Processor seconds for one solve.

    Returns
    -------
    Report
        If it is refuted, ``details`` has a small ``counterexample``, and a ``diagnosis`` if one
        cause fits most of the wrong answers.
    """
    first, *others = solvers_named([solver])
    if others:
        raise InputError("check_solver takes one solver. tikhonov.testing.sweep compares several.")
    subject = SolverOnTrial(first, positive(time_limit, "time_limit"), check_rtol(rtol))
    cases = chosen_instances(instances, loss, intercept, weights, kernels, seed)
    return run_trials(subject, cases, progress)


def _common_cause(wrong: list[SolverTrial]) -> str | None:
    """On one small instance, a cause can fit by chance."""
    counts = Counter(cause for trial in wrong for cause in trial.causes)
    return next((cause for cause, count in counts.most_common(1) if 2 * count > len(wrong)), None)


def _report(
    trials: dict[str, SolverTrial],
    example: SolverTrial | None,
    cause: str | None,
    rtol: float,
    notes: list[str],
) -> Report:
    outcomes = {name: str(trial.report.verdict) for name, trial in trials.items()}
    details: dict[str, Any] = {"diagnosis": None, "counterexample": None, "battery": outcomes}
    checks = tuple(_checks(trials))
    unsettled = (trial for trial in trials.values() if trial.report.verdict != Verdict.VERIFIED)
    shown = example or next(unsettled, None)
    if shown is None:
        note = f"The answer is optimal on all {len(trials)} instances."
        return Report(checks, "check_solver", rtol=rtol, notes=(note,), details=details)
    if example:
        details["counterexample"] = example.case.described() | {"answer": _numbers(example.answer)}
        details["diagnosis"] = cause and example.report.details["diagnosis"]
    title = "The counterexample" if example else "The first undecided instance"
    found = shown.report.checks_with(Status.FAIL if example else Status.INCONCLUSIVE)
    return replace(
        shown.report,
        checks=(*checks, *(replace(check, formulation=title.lower()) for check in found)),
        kind="check_solver",
        instance=shown.case.instance.describe(),
        rtol=rtol,
        notes=(*notes, f"{title}:\n{shown.case.code}"),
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


def _unanswered(status: Status, detail: str) -> Report:
    return Report((Check("answer", status, detail=detail),))


def _numbers(answer: Any) -> dict[str, Any] | None:
    """As keywords of `check_kkt`."""
    if answer is None:
        return None
    given = formulations.numbers_of(answer)
    return {name: np.asarray(v, float).tolist() for name, v in given.items() if v is not None}


@contextmanager
def _stopped_after(seconds: float) -> Iterator[None]:
    """By a timer's signal, which only the main thread gets, and Windows lacks."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise _TimedOut

    # This timer counts the process's own time, and leaves the wall clock's to a test runner.
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, min(seconds, 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
