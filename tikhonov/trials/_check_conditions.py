"""Judge a user's own KKT conditions and identities, at the optimum of their primal."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tikhonov import convex
from tikhonov._errors import InputError, SolverError
from tikhonov.duality import DerivedConditions
from tikhonov.model import Loss, Progress, silent
from tikhonov.report import Check, Report, Status
from tikhonov.symbols import Datum
from tikhonov.trials._builder import Builder, Unusable, build, describe_exception, require_steady
from tikhonov.trials._cases._battery import KERNELS, Kernels
from tikhonov.trials._cases._chosen import BuilderCase, Instances, checked_rtol, chosen_cases
from tikhonov.trials._cases._data_case import DataCase
from tikhonov.trials._cases._draws import ENOUGH_DRAWS
from tikhonov.trials._loop import SMALL, Case, Subject, run_trials, shrink
from tikhonov.verification import judge_conditions, named_leaves

Conditions = Callable[..., Mapping[str, Any]] | DerivedConditions

NECESSARY = (
    "The conditions hold at the optimum of {} instances. That shows them to be necessary, not "
    "sufficient: a list that lacks one would pass too."
)
PASSED_OVER = "On {} more, the problem has no optimum."
VACUOUS = "It speaks of no entry on any instance, so it was never tested. Pass other `instances`."
NOT_UNIQUE = (
    "The optimum does not fix {} here, so the miss may come from which optimum was found. The "
    "condition may hold at another, but it does not follow from optimality."
)


@dataclass(frozen=True)
class ConditionsTrial:
    """The conditions on one case."""

    case: BuilderCase
    checks: tuple[Check, ...] = ()
    names: tuple[str, ...] = ()  # also of the conditions that speak of no entry here
    at: Any = None  # the values that the conditions read
    unfixed: tuple[str, ...] = ()  # those of them that are not unique, if a condition failed

    def failed(self) -> list[str]:
        return [check.name for check in self.checks if check.status == Status.FAIL]

    @property
    def has_no_optimum(self) -> bool:
        return not (self.checks or self.names)

    @property
    def is_wrong(self) -> bool:
        return bool(self.failed())


@dataclass
class ConditionsOnTrial(Subject[ConditionsTrial]):
    builder: Builder
    conditions: Conditions
    rtol: float
    enough: float  # cases with an optimum

    def try_on(self, case: BuilderCase, earlier: Collection[ConditionsTrial]) -> ConditionsTrial:
        return _trial(self.builder, self.conditions, case, self.rtol)

    def is_worth_trying(self, case: Case, earlier: Collection[ConditionsTrial]) -> bool:
        return sum(not trial.has_no_optimum for trial in earlier) < self.enough

    def counterexample(self, wrong: list[ConditionsTrial]) -> ConditionsTrial:
        def as_wrong(case: BuilderCase, before: ConditionsTrial) -> ConditionsTrial | None:
            new = self.try_on(case, ())
            is_as_plain = before.unfixed or not new.unfixed
            return new if before.failed()[0] in new.failed() and is_as_plain else None

        return shrink(
            min(wrong, key=lambda t: (bool(t.unfixed), max(t.case.size, SMALL))), as_wrong
        )

    def report(
        self, trials: dict[str, ConditionsTrial], counterexample: ConditionsTrial | None
    ) -> Report:
        return _report(trials, counterexample, self.rtol)


def check_conditions(
    builder: Builder,
    conditions: Conditions,
    *,
    given: Mapping[str, Datum] | None = None,
    instances: Instances | None = None,
    loss: Loss | str = "hinge",
    intercept: bool = False,
    weights: bool = False,
    kernels: Kernels = KERNELS,
    rtol: float = 1e-6,
    seed: int = 0,
    progress: Progress = silent,
) -> Report:
    """Test whether conditions hold at the optimum of a formulation, on many instances.

    Parameters
    ----------
    builder : callable
        From an instance, or from the data of `given`, to a cvxpy problem or a Formulation.
    conditions : callable, or the ``conditions`` of a derivation
        ``conditions(instance, at)`` gives a dict of cvxpy comparisons by name, or of `implies`.
        ``at[name]`` is a variable, or a constraint's multiplier, at the optimum. With `given` it
        is called as ``conditions(at)``, and ``at`` has the data too.
    given, instances, loss, intercept, weights, kernels, seed, rtol, progress
        As for `check_formulation`.

    Returns
    -------
    Report
        If it is refuted, ``details["counterexample"]`` holds a small instance and its optimum.
    """
    if not (callable(conditions) or isinstance(conditions, DerivedConditions)):
        raise InputError(
            f"`conditions` must be a function or a derivation's, not {type(conditions).__name__}."
        )
    options = instances, loss, intercept, weights, kernels, seed
    cases = chosen_cases({"the builder": builder}, given, *options)
    enough = ENOUGH_DRAWS if given is not None and instances is None else math.inf
    subject = ConditionsOnTrial(builder, conditions, checked_rtol(rtol), enough)
    return run_trials(subject, cases, progress)


def _trial(
    builder: Builder, conditions: Conditions, case: BuilderCase, rtol: float
) -> ConditionsTrial:
    data = case.given.constants(case.data) if isinstance(case, DataCase) else {}

    def stopped(name: str, detail: str) -> ConditionsTrial:
        return ConditionsTrial(case, (Check(name, Status.INCONCLUSIVE, detail=detail),))

    def stated(at: Mapping[str, Any]) -> Any:
        try:
            if isinstance(conditions, DerivedConditions):
                return conditions.stated(problem.built, data, at)
            return conditions(at) if isinstance(case, DataCase) else conditions(case.instance, at)
        except Exception as error:
            raise InputError(describe_exception(error, case, "`conditions`")) from error

    try:
        problem = build(builder, case, "The builder")
        dual = None
        if isinstance(conditions, DerivedConditions):
            dual = conditions.companion(problem.built, data)
        judged = judge_conditions(stated, problem.built, problem.solvable, rtol, data, dual)
        if any(check.status == Status.FAIL for check in judged.checks):
            require_steady(problem, builder, case, "The builder")
    except Unusable as unusable:
        return stopped(unusable.check, str(unusable))
    except InputError as fault:
        return stopped("conditions", str(fault))
    except convex.NoOptimum:
        return ConditionsTrial(case)
    except SolverError as failure:
        return stopped("solved", f"No solver gave an answer: {failure}.")
    if not judged.is_sure:
        return stopped("solved", "No solver was accurate enough. Look for extreme constants.")
    checks = tuple(replace(check, solver=None) for check in judged.checks)
    trial = ConditionsTrial(case, checks, judged.names, judged.read)
    if not trial.failed():
        return trial
    leaves, count = named_leaves(problem.built), sum(v.size for v in problem.solvable.variables())
    convex.hold(problem.written, convex.what_is_unfixed(problem.solvable, judged.size / count))
    unfixed = (name for name in trial.at if name in leaves and np.any(leaves[name].value))
    return replace(trial, unfixed=tuple(unfixed))


def _report(
    trials: dict[str, ConditionsTrial], example: ConditionsTrial | None, rtol: float
) -> Report:
    """A check for each condition: on the counterexample if it fails there, else at its worst."""
    by_name: dict[str, list[tuple[str, Check]]] = {}
    for where, trial in trials.items():
        for check in trial.checks:
            by_name.setdefault(check.name, []).append((where, check))
    checks = []
    for name, results in by_name.items():
        where, worst = max(results, key=lambda pair: _badness(pair[1]))
        if worst.status != Status.PASS:
            count = sum(check.status == worst.status for _, check in results)
            if example and name in example.failed():
                where, worst = (
                    "the counterexample",
                    next(c for c in example.checks if c.name == name),
                )
            place = f"That is on {where}; it is so on {count} of {len(trials)} instances."
            worst = replace(worst, detail=f"{worst.detail} {place}")
        checks.append(worst)
    named = dict.fromkeys(name for trial in trials.values() for name in trial.names)
    checks += [Check(k, Status.INCONCLUSIVE, detail=VACUOUS) for k in named if k not in by_name]
    if not checks:
        detail = "The problem is infeasible or unbounded on every instance. Pass other `instances`."
        checks.append(Check("solved", Status.INCONCLUSIVE, detail=detail))
    details: dict[str, Any] = {"diagnosis": None, "counterexample": None}
    report = Report(tuple(checks), "check_conditions", rtol=rtol, details=details)
    if example is None:
        passed_over = sum(trial.has_no_optimum for trial in trials.values())
        notes = [NECESSARY.format(len(trials) - passed_over)]
        notes += [PASSED_OVER.format(passed_over)] if passed_over else []
        return replace(report, notes=tuple(notes)) if report.verdict == "verified" else report
    at = {name: np.asarray(value).tolist() for name, value in example.at.items()}
    details["counterexample"] = {
        **example.case.described(),
        "at": at,
        "not_unique": list(example.unfixed),
    }
    notes = [NOT_UNIQUE.format(" and ".join(example.unfixed))] if example.unfixed else []
    values = "".join(
        f"\n# {name} = {np.round(value, 6).tolist()}" for name, value in example.at.items()
    )
    notes.append(f"The counterexample, and its optimum:\n{example.case.code}{values}")
    return replace(report, instance=example.case.summary, notes=tuple(notes))


def _badness(check: Check) -> tuple[bool, bool, float]:
    share = check.value / check.tolerance if check.value and check.tolerance else 0.0
    return check.status == Status.FAIL, check.status != Status.PASS, share
